"""Discrete active inference, and the redundancy and degeneracy of its beliefs."""

from infoatoms.optional import lazy_names

__getattr__, __dir__ = lazy_names(__name__, __file__)
