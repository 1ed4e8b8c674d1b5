"""Compiled counts and covariances, and the information that follows from them."""
