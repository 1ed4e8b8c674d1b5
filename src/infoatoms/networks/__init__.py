"""Torch models: recording, profiling and lesioning any network, and training small ones in ensembles."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
