"""Animal-AI arenas: a compiled simulator, and the Unity player behind the same interface."""

import gymnasium
import lazy_loader

# The public names are listed in __init__.pyi and load on first use: numba, torch and matplotlib are slow.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

gymnasium.register("infoatoms/Arena-v0", entry_point="infoatoms.arena:ArenaEnv", kwargs={"task": "xor2"})
