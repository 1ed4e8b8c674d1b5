"""Torch models: recording, profiling and lesioning any network, and training small ones in ensembles."""

from infoatoms.optional import lazy_names

__getattr__, __dir__ = lazy_names(__name__, __file__)
