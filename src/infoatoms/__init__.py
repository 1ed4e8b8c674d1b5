"""Synergy, redundancy and degeneracy in learning systems."""

from infoatoms.optional import lazy_names

__version__ = "0.2.0"

# The public names are listed in __init__.pyi and load on first use, which keeps the import instant.
__getattr__, __dir__ = lazy_names(__name__, __file__)
