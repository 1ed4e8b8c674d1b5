"""The word-repetition experiments of Sajid et al. (2020): learning, structure learning and lesions."""
