"""Eight float64 lanes, for message passing.

That is thousands of loops over a handful of states, too short for the compiler to vectorise. With one
(subject, policy) pair in each lane, the same loops serve eight problems. `exp` and `log` are the C
library's: four lanes a call where glibc's vector functions can run, and otherwise one.
"""

from typing import Any

import numpy as np
from llvmlite import binding
from numba import types
from numba.extending import intrinsic

from infoatoms.compiled.lanes import LanesType, aligned_zeros, call, halves, shuffle

_LANES = LanesType(types.float64, contracts=True)
_TABLE = types.float64[:, ::1]

WIDTH: int = _LANES.width
spread = _LANES.filler()


def aligned_rows(count: int) -> np.ndarray:
    """A (count, WIDTH) array of zeros, whose every row is one cache line."""
    return aligned_zeros(count, WIDTH, dtype=np.float64)


def _row_address(context: Any, builder: Any, table: Any, row: Any) -> Any:
    data = context.make_array(_TABLE)(context, builder, table).data
    return builder.bitcast(builder.gep(data, [builder.mul(row, row.type(WIDTH))]), _LANES.vector.as_pointer())


@intrinsic
def load(typing: Any, table: Any, row: Any) -> Any:
    """One row of a C-ordered (rows, WIDTH) array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_row_address(context, builder, *arguments), align=8, typ=_LANES.vector)

    return _LANES(_TABLE, types.intp), generate


@intrinsic
def store(typing: Any, table: Any, row: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _row_address(context, builder, *arguments[:2]), align=8)

    return types.void(_TABLE, types.intp, _LANES), generate


def _load_vector_library() -> bool:
    try:
        binding.load_library_permanently("libmvec.so.1")
    except RuntimeError:
        return False
    return True


_HAS_VECTOR_LIBRARY = _load_vector_library()


def _define_function(name: str, avx2_symbol: str | None = None) -> Any:
    @intrinsic
    def apply(typing: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            (lanes,), features = arguments, context.codegen().magic_tuple()[2].split(",")
            if not (avx2_symbol and _HAS_VECTOR_LIBRARY and "+avx2" in features):
                return _LANES.llvm_function(name)(builder, lanes)
            low, high = (call(builder, avx2_symbol, half.type, half) for half in halves(builder, lanes))
            return shuffle(builder, low, high, range(WIDTH))

        return _LANES(_LANES), generate

    return apply


sqrt = _define_function("sqrt")
exp = _define_function("exp", "_ZGVdN4v_exp")
log = _define_function("log", "_ZGVdN4v_log")
