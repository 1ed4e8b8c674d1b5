"""Lanes to and from memory.

Single lanes are reached through float32 pointers, which carry no reference counts: callers pad rows to a
multiple of `LANES32`. Double lanes are the rows of a C-ordered (rows, `LANES64`) table. Neither has bounds.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from infoatoms.compiled.lanes import CACHE_LINE, DOUBLES, LANES32, LANES64, SINGLES, shuffle

_POINTER = types.CPointer(types.float32)
_TABLE = types.float64[:, ::1]

Pointer = Any  # exists only inside compiled code


def padded(count: int) -> int:
    """`count`, rounded up to whole single lanes."""
    return -(-count // LANES32) * LANES32


def aligned_zeros(*shape: int, dtype: type = np.float32) -> np.ndarray:
    """Zeros that start on a cache line, so that no load straddles two."""
    size = math.prod(shape)
    memory: np.ndarray = np.zeros(size + CACHE_LINE // np.dtype(dtype).itemsize, dtype)
    start = -memory.ctypes.data % CACHE_LINE // memory.itemsize
    return memory[start : start + size].reshape(shape)


def aligned_rows(count: int) -> np.ndarray:
    """A table of zeros, whose every row is one cache line."""
    return aligned_zeros(count, LANES64, dtype=np.float64)


@intrinsic
def at(typing: Any, memory: Any, offset: Any) -> Any:
    """A pointer `offset` numbers into a pointer, or into a contiguous array that the caller keeps alive."""
    is_array = isinstance(memory, types.Array)
    if memory.dtype != types.float32 or (is_array and memory.layout != "C"):
        return None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = context.make_array(memory)(context, builder, values[0]).data if is_array else values[0]
        return builder.gep(start, [values[1]])

    return _POINTER(memory, types.intp), lower


def _vector_at(builder: Any, pointer: Any, offset: Any, vector: Any) -> Any:
    return builder.bitcast(builder.gep(pointer, [offset]), vector.as_pointer())


def _lanes_at(context: Any, builder: Any, kind: Any, memory: Any, index: Any) -> Any:
    if kind == _POINTER:
        return _vector_at(builder, memory, index, SINGLES.vector)
    start = context.make_array(_TABLE)(context, builder, memory).data
    return _vector_at(builder, start, builder.mul(index, index.type(LANES64)), DOUBLES.vector)


@intrinsic
def load(typing: Any, memory: Any, index: Any) -> Any:
    """The lanes that start at `memory[index]`, in a pointer or a table."""
    kind, lanes = (_POINTER, SINGLES) if memory == _POINTER else (_TABLE, DOUBLES)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _lanes_at(context, builder, kind, *values)
        return builder.load(address, align=lanes.number.bitwidth // 8, typ=lanes.vector)

    return lanes(kind, types.intp), lower


@intrinsic
def store(typing: Any, memory: Any, index: Any, value: Any) -> Any:
    kind, lanes = (_POINTER, SINGLES) if memory == _POINTER else (_TABLE, DOUBLES)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _lanes_at(context, builder, kind, *values[:2])
        builder.store(values[2], address, align=lanes.number.bitwidth // 8)

    return types.void(kind, types.intp, lanes), lower


@intrinsic
def transpose_block(typing: Any, source: Any, source_stride: Any, target: Any, target_stride: Any) -> Any:
    """Copy eight rows of four numbers into four rows of eight."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def row(pointer: Any, stride: Any, index: int, count: int) -> Any:
            offset = builder.mul(stride, stride.type(index))
            return _vector_at(builder, pointer, offset, ir.VectorType(ir.FloatType(), count))

        quad = ir.VectorType(ir.FloatType(), 4)
        quads = [builder.load(row(values[0], values[1], index, 4), align=4, typ=quad) for index in range(8)]
        rows = [shuffle(builder, quads[index], quads[index + 4], list(range(8))) for index in range(4)]
        # Two rounds of interleaving transpose the 4 x 4 block in each half.
        weaves = [0, 8, 1, 9, 4, 12, 5, 13], [2, 10, 3, 11, 6, 14, 7, 15]
        for _ in range(2):
            rows = [
                shuffle(builder, rows[pair], rows[pair + 2], weave) for pair in (0, 1) for weave in weaves
            ]
        for index, value in enumerate(rows):
            builder.store(value, row(values[2], values[3], index, 8), align=4)

    return types.void(_POINTER, types.intp, _POINTER, types.intp), lower
