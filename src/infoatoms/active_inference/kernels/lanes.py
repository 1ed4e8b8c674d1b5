"""A numba value that holds `WIDTH` floats and does arithmetic on them all at once.

Message passing is thousands of loops over a handful of states, too short for the compiler to vectorise.
With one (subject, policy) pair in each lane, the same loops serve eight problems. LLVM maps the type to
whatever vector registers the processor has. `exp` and `log` are the C library's: four lanes a call where
glibc's vector functions can run, and otherwise one.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 8

Lanes = Any  # exists only inside compiled code

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_TABLE = types.float64[:, ::1]
_instruction: Any = intrinsic  # untyped, as callers do not pass the first parameter, the typing context


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = LanesType()


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: LanesType) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def aligned_rows(count: int) -> np.ndarray:
    """A (count, WIDTH) array of zeros, whose every row is one cache line."""
    memory = np.zeros((count + 1) * WIDTH)
    start = -memory.ctypes.data // memory.itemsize % WIDTH
    return memory[start : start + count * WIDTH].reshape(count, WIDTH)


def _row_address(context: Any, builder: Any, table: Any, row: Any) -> Any:
    data = context.make_array(_TABLE)(context, builder, table).data
    return builder.bitcast(builder.gep(data, [builder.mul(row, row.type(WIDTH))]), _VECTOR.as_pointer())


@_instruction
def load(typing: Any, table: Any, row: Any) -> Any:
    """One row of a C-ordered (rows, WIDTH) array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_row_address(context, builder, *arguments), align=8, typ=_VECTOR)

    return _LANES(_TABLE, types.intp), generate


@_instruction
def store(typing: Any, table: Any, row: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _row_address(context, builder, *arguments[:2]), align=8)

    return types.void(_TABLE, types.intp, _LANES), generate


@_instruction
def spread(typing: Any, number: Any) -> Any:
    """The same number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))

    return _LANES(types.float64), generate


@_instruction
def add_lanes(typing: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = [builder.extract_element(arguments[0], ir.IntType(32)(lane)) for lane in range(WIDTH)]
        return functools.reduce(builder.fadd, lanes)

    return types.float64(_LANES), generate


def _define_operator(function: Callable[..., Any], instruction: str) -> None:
    @type_callable(function)
    def result_type(context: Any) -> Any:
        return lambda left, right: _LANES if left == right == _LANES else None

    @lower_builtin(function, LanesType, LanesType)
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments, flags=["contract"])


def _load_vector_library() -> bool:
    try:
        binding.load_library_permanently("libmvec.so.1")
    except RuntimeError:
        return False
    return True


_HAS_VECTOR_LIBRARY = _load_vector_library()


def _call(builder: Any, name: str, value: Any) -> Any:
    kind = ir.FunctionType(value.type, [value.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [value])


def _pick(builder: Any, first: Any, second: Any, lanes: range) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(lanes))(list(lanes)))


def _define_function(name: str, avx2_symbol: str | None = None) -> Any:
    @_instruction
    def apply(typing: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            (lanes,), features = arguments, context.codegen().magic_tuple()[2].split(",")
            if not (avx2_symbol and _HAS_VECTOR_LIBRARY and "+avx2" in features):
                return _call(builder, f"llvm.{name}.v{WIDTH}f64", lanes)
            halves = (_pick(builder, lanes, lanes, half) for half in (range(4), range(4, WIDTH)))
            low, high = (_call(builder, avx2_symbol, half) for half in halves)
            return _pick(builder, low, high, range(WIDTH))

        return _LANES(_LANES), generate

    return apply


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
sqrt = _define_function("sqrt")
exp = _define_function("exp", "_ZGVdN4v_exp")
log = _define_function("log", "_ZGVdN4v_log")
