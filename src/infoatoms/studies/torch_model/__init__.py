"""A torch model of the user's own, given as the functions `build`, `train` and `probe`."""
