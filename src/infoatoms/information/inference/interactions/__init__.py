"""Dependence within groups, without a target."""
