"""Estimates from a sample: bias, nulls, tests and intervals."""
