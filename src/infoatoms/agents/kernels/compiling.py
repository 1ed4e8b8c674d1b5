"""How the kernels are compiled and cached."""

from pathlib import Path

from numba import njit

from infoatoms.arena.physics.compiling import SOURCES as ARENA_SOURCES
from infoatoms.compiled.caching import cached

_HERE = Path(__file__).parent
# Kernels allocate nothing, so their arrays need no reference counts.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}

kernel = cached(_HERE, **_OPTIONS)
arena_kernel = cached(_HERE, *ARENA_SOURCES, **_OPTIONS)

# A part is called only from compiled code, and is cached inside the kernels that use it.
part = njit(no_cpython_wrapper=True, **_OPTIONS)
