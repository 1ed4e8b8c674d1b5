"""Animal-AI arenas: a compiled simulator, and the Unity player behind the same interface."""

import lazy_loader

from infoatoms.optional import require_whole_product

require_whole_product(__name__, "gymnasium", "yaml", "PIL")

import gymnasium  # noqa: E402

# The public names are listed in __init__.pyi and load on first use: numba, torch and matplotlib are slow.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

gymnasium.register("infoatoms/Arena-v0", entry_point="infoatoms.arena:ArenaEnv", kwargs={"task": "xor2"})
