"""The best group of a size, judged on rows that the search did not see."""
