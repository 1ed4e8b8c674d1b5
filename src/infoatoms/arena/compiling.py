"""How the simulator's kernels are compiled and cached."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

# Kernels allocate nothing, so their arrays need no reference counts (`_nrt`). None of the fast-math
# shortcuts changes a rounding, so a trajectory is the same whoever calls the kernel.
OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"nnan", "ninf", "nsz"},
    "_nrt": False,
    "no_cfunc_wrapper": True,
}
CHECKSUM = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))

# Only other kernels may call these: with no wrapper for Python, they compile sooner.
HELPER_OPTIONS: dict[str, Any] = {**OPTIONS, "no_cpython_wrapper": True}
helper = numba.njit(**HELPER_OPTIONS)
inlined = numba.njit(forceinline=True, **HELPER_OPTIONS)


def kernel(function: Callable[..., Any], inline: bool = False) -> Any:
    """numba's cache would miss a change in another file, so the package's checksum goes into its name."""
    function.__qualname__ += f"_{CHECKSUM:x}"
    return numba.njit(cache=True, forceinline=inline, **OPTIONS)(function)


def inlined_kernel(function: Callable[..., Any]) -> Any:
    """For what runs at every step, where a call would copy the whole `Simulation` tuple."""
    return kernel(function, inline=True)
