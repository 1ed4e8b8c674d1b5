"""A numba value of sixteen float32 lanes, with arithmetic on all of them at once.

LLVM does not keep a tile of a matrix product in registers, or vectorise `exp`, from plain loops. With this
type the kernels say so themselves, and LLVM maps it onto whatever vector unit the machine has. A plain
number is accepted wherever lanes are, and fills every lane. Memory is reached through float32 pointers,
which carry no reference counts and no bounds: callers pad rows to a multiple of `LANES`.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16

Lanes = Any
Pointer = Any

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_FLOATS, _INTS = ir.VectorType(_FLOAT, LANES), ir.VectorType(_INT, LANES)
_POINTER = types.CPointer(types.float32)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="lanes")


_LANES = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: _LanesType) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def padded(count: int) -> int:
    """`count`, rounded up to whole lanes."""
    return -(-count // LANES) * LANES


def aligned_zeros(*shape: int) -> np.ndarray:
    """Float32 zeros that start on a cache line, so that no load straddles two."""
    size = math.prod(shape)
    memory = np.zeros(size + LANES, np.float32)
    start = -memory.ctypes.data // memory.itemsize % LANES
    return memory[start : start + size].reshape(shape)


def _shuffle(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INT, len(order)), order))


def _as_lanes(context: Any, builder: Any, value: Any, numba_type: Any) -> Any:
    if numba_type == _LANES:
        return value
    number = context.cast(builder, value, numba_type, types.float32)
    first = builder.insert_element(ir.Constant(_FLOATS, None), number, _INT(0))
    return _shuffle(builder, first, first, [0] * LANES)


def _lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_as_lanes(context, builder, value, kind) for value, kind in pairs))

    return lower


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *values: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS] * len(values))
        return builder.call(get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32"), values)

    return emit


def _define_operator(function: Callable[..., Any], emit: Callable[..., Any]) -> None:
    type_callable(function)(lambda context: lambda left, right: _LANES if _LANES in (left, right) else None)
    for operands in [(_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType)]:
        lower_builtin(function, *operands)(_lowering(emit))


_define_operator(operator.add, ir.IRBuilder.fadd)
_define_operator(operator.sub, ir.IRBuilder.fsub)
_define_operator(operator.mul, ir.IRBuilder.fmul)
_define_operator(operator.truediv, ir.IRBuilder.fdiv)


@intrinsic
def fill(typing: Any, number: Any) -> Any:
    return _LANES(number), _lowering(lambda builder, value: value)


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
def total(typing: Any, value: Any) -> Any:
    """The sum of the lanes."""

    def emit(builder: Any, value: Any) -> Any:
        while (count := value.type.count) > 1:
            low, high = list(range(count // 2)), list(range(count // 2, count))
            value = builder.fadd(_shuffle(builder, value, value, low), _shuffle(builder, value, value, high))
        return builder.extract_element(value, _INT(0))

    return types.float32(value), _lowering(emit)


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
        rows = [_shuffle(builder, quads[index], quads[index + 4], list(range(8))) for index in range(4)]
        # Two rounds of interleaving transpose the 4 x 4 block in each half.
        weaves = [0, 8, 1, 9, 4, 12, 5, 13], [2, 10, 3, 11, 6, 14, 7, 15]
        for _ in range(2):
            rows = [
                _shuffle(builder, rows[pair], rows[pair + 2], weave) for pair in (0, 1) for weave in weaves
            ]
        for index, value in enumerate(rows):
            builder.store(value, row(values[2], values[3], index, 8), align=4)

    return types.void(_POINTER, types.intp, _POINTER, types.intp), lower
