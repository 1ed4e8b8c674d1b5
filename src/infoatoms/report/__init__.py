"""Figures and the HTML report, drawn from stored files."""

from infoatoms.optional import lazy_names

__getattr__, __dir__ = lazy_names(__name__, __file__)
