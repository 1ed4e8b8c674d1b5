"""PPO agents: a compiled trainer, curricula, checkpoints, and recordings of play."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
