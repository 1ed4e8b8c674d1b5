"""PPO agents: a compiled trainer, curricula, checkpoints, and recordings of play."""

import lazy_loader

from infoatoms.optional import require_whole_product

require_whole_product(__name__, "torch", "stable_baselines3", "sb3_contrib", "safetensors", "yaml")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
