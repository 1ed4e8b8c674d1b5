"""Sixteen float32 lanes, for the networks' passes.

LLVM does not keep a tile of a matrix product in registers, or vectorise `exp`, from plain loops. With lanes
the kernels say so themselves. Memory is reached through float32 pointers, which carry no reference counts
and no bounds: callers pad rows to a multiple of `LANES`.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from infoatoms.compiled.lanes import LanesType, shuffle

_LANES = LanesType(types.float32, contracts=False)
_POINTER = types.CPointer(types.float32)
_FLOAT, _FLOATS, _INTS = ir.FloatType(), _LANES.vector, ir.VectorType(ir.IntType(32), _LANES.width)
_lowering, _llvm = _LANES.lowering, _LANES.llvm_function

LANES: int = _LANES.width
Pointer = Any
fill = _LANES.filler()


def padded(count: int) -> int:
    """`count`, rounded up to whole lanes."""
    return -(-count // LANES) * LANES


@intrinsic
def multiply_add(typing: Any, left: Any, right: Any, addend: Any) -> Any:
    return _LANES(left, right, addend), _lowering(_llvm("fmuladd"))


@intrinsic
def square_root(typing: Any, value: Any) -> Any:
    return _LANES(value), _lowering(_llvm("sqrt"))


@intrinsic
def magnitude(typing: Any, value: Any) -> Any:
    return _LANES(value), _lowering(_llvm("fabs"))


@intrinsic
def if_less(typing: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where `left < right`, and `otherwise` in the rest, NaN included."""

    def emit(builder: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", left, right), then, otherwise)

    return _LANES(left, right, then, otherwise), _lowering(emit)


@intrinsic
def to_bits(typing: Any, value: Any) -> Any:
    """Each lane's bit pattern, read as a whole number."""
    return _LANES(value), _lowering(lambda builder, x: builder.sitofp(builder.bitcast(x, _INTS), _FLOATS))


@intrinsic
def from_bits(typing: Any, value: Any) -> Any:
    """The inverse of `to_bits`."""
    return _LANES(value), _lowering(lambda builder, x: builder.bitcast(builder.fptosi(x, _INTS), _FLOATS))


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


def _vector_at(builder: Any, pointer: Any, offset: Any, count: int = LANES) -> Any:
    return builder.bitcast(builder.gep(pointer, [offset]), ir.VectorType(_FLOAT, count).as_pointer())


@intrinsic
def load(typing: Any, pointer: Any, offset: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_vector_at(builder, *values), align=4, typ=_FLOATS)

    return _LANES(_POINTER, types.intp), lower


@intrinsic
def store(typing: Any, pointer: Any, offset: Any, value: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _vector_at(builder, values[0], values[1]), align=4)

    return types.void(_POINTER, types.intp, _LANES), lower


@intrinsic
def transpose_block(typing: Any, source: Any, source_stride: Any, target: Any, target_stride: Any) -> Any:
    """Copy eight rows of four numbers into four rows of eight."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def row(pointer: Any, stride: Any, index: int, count: int) -> Any:
            return _vector_at(builder, pointer, builder.mul(stride, stride.type(index)), count)

        quad = ir.VectorType(_FLOAT, 4)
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
