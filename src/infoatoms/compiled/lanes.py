"""Numba values that hold a cache line of floats, with arithmetic on all of them at once.

LLVM maps them onto whatever vector registers the machine has. A plain number is accepted wherever lanes
are, and fills every lane. `benchmarks/lanes.py` measures what each use of them gains over plain loops.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function, int32_t
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

CACHE_LINE = 64  # bytes

Lanes = Any  # exists only inside compiled code


class LanesType(types.Type):
    """With `contracts`, LLVM may fuse a product with the sum that follows it."""

    def __init__(self, number: Any, contracts: bool) -> None:
        self.number, self.contracts, self.width = number, contracts, 8 * CACHE_LINE // number.bitwidth
        super().__init__(name=f"lanes({number}, {contracts})")

    @property
    def vector(self) -> Any:
        return ir.VectorType(ir.FloatType() if self.number == types.float32 else ir.DoubleType(), self.width)

    def lowering(self, emit: Callable[..., Any]) -> Callable[..., Any]:
        """Code generation that calls `emit(builder, *operands)`, with every operand as lanes."""

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            def as_lanes(value: Any, kind: Any) -> Any:
                if kind == self:
                    return value
                number = context.cast(builder, value, kind, self.number)
                first = builder.insert_element(self.vector(None), number, int32_t(0))
                return shuffle(builder, first, first, [0] * self.width)

            return emit(builder, *map(as_lanes, values, signature.args))

        return lower

    def filler(self) -> Any:
        """A compiled function that puts one number in every lane."""

        @intrinsic
        def fill(typing: Any, number: Any) -> Any:
            return self(number), self.lowering(lambda builder, value: value)

        return fill

    def llvm_function(self, name: str) -> Callable[..., Any]:
        """What emits one of LLVM's own functions, such as `sqrt`."""
        symbol = f"llvm.{name}.v{self.width}f{self.number.bitwidth}"
        return lambda builder, *values: call(builder, symbol, self.vector, *values)


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: LanesType) -> None:
        super().__init__(manager, numba_type, numba_type.vector)


SINGLES = LanesType(types.float32, contracts=False)  # a minibatch, or a layer's units, in PPO's networks
DOUBLES = LanesType(types.float64, contracts=True)  # (subject, policy) pairs in active inference
LANES32: int = SINGLES.width
LANES64: int = DOUBLES.width
fill32, fill64 = SINGLES.filler(), DOUBLES.filler()


def _lanes_among(*operands: Any) -> Any:
    return next((kind for kind in operands if isinstance(kind, LanesType)), None)


def call(builder: Any, symbol: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(get_or_insert_function(builder.module, kind, symbol), values)


def shuffle(builder: Any, first: Any, second: Any, order: Sequence[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(int32_t, len(order))(list(order)))


def halves(builder: Any, value: Any) -> tuple[Any, Any]:
    count = value.type.count
    return (
        shuffle(builder, value, value, range(count // 2)),
        shuffle(builder, value, value, range(count // 2, count)),
    )


@intrinsic
def total(typing: Any, value: Any) -> Any:
    """The sum of the lanes."""

    def emit(builder: Any, lanes: Any) -> Any:
        while lanes.type.count > 1:
            lanes = builder.fadd(*halves(builder, lanes))
        return builder.extract_element(lanes, int32_t(0))

    return value.number(value), value.lowering(emit)


@intrinsic
def square_root(typing: Any, value: Any) -> Any:
    return value(value), value.lowering(value.llvm_function("sqrt"))


@intrinsic
def magnitude(typing: Any, value: Any) -> Any:
    return value(value), value.lowering(value.llvm_function("fabs"))


@intrinsic
def multiply_add(typing: Any, left: Any, right: Any, addend: Any) -> Any:
    lanes = _lanes_among(left, right, addend)
    return lanes(left, right, addend), lanes.lowering(lanes.llvm_function("fmuladd"))


@intrinsic
def if_less(typing: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where `left < right`, and `otherwise` in the rest, NaN included."""

    def emit(builder: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", left, right), then, otherwise)

    lanes = _lanes_among(left, right, then, otherwise)
    return lanes(left, right, then, otherwise), lanes.lowering(emit)


def _define_operator(function: Callable[..., Any], instruction: Callable[..., Any]) -> None:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = signature.return_type
        flags = ["contract"] if lanes.contracts else []
        emit = lanes.lowering(lambda builder, left, right: instruction(builder, left, right, flags=flags))
        return emit(context, builder, signature, values)

    type_callable(function)(lambda context: lambda left, right: _lanes_among(left, right))
    for operands in [(LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType)]:
        lower_builtin(function, *operands)(lower)


_define_operator(operator.add, ir.IRBuilder.fadd)
_define_operator(operator.sub, ir.IRBuilder.fsub)
_define_operator(operator.mul, ir.IRBuilder.fmul)
_define_operator(operator.truediv, ir.IRBuilder.fdiv)
