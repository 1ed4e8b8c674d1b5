"""How the simulator's kernels are compiled and cached."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numba
from llvmlite.ir import FunctionType
from numba.extending import intrinsic

from infoatoms.compiled.caching import cached

_ARENA = Path(__file__).parents[1]
# What a kernel is compiled from: the engine, the physics, and the constants of the catalogue.
SOURCES = (_ARENA, _ARENA / "physics", _ARENA / "files")

# Kernels allocate nothing, so their arrays need no reference counts (`_nrt`). None of the fast-math
# shortcuts changes a rounding, so a trajectory is the same whoever calls the kernel.
OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"nnan", "ninf", "nsz"},
    "_nrt": False,
    "no_cfunc_wrapper": True,
}

# Only other kernels may call these: with no wrapper for Python, they compile sooner.
HELPER_OPTIONS: dict[str, Any] = {**OPTIONS, "no_cpython_wrapper": True}
helper = numba.njit(**HELPER_OPTIONS)
inlined = numba.njit(forceinline=True, **HELPER_OPTIONS)

kernel = cached(*SOURCES, **OPTIONS)
# For what runs at every step, where a call would copy the whole `Simulation` tuple.
inlined_kernel = cached(*SOURCES, forceinline=True, **OPTIONS)


@intrinsic
def rarely(typing_context: Any, condition: Any) -> Any:
    """The condition, marked as seldom true, so that its branch takes no registers from the usual path."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (flag,) = arguments
        expect = builder.module.declare_intrinsic(
            "llvm.expect", [flag.type], FunctionType(flag.type, [flag.type] * 2)
        )
        return builder.call(expect, [flag, flag.type(0)])

    return numba.boolean(numba.boolean), generate
