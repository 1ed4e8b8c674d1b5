"""Elementary functions on lanes. LLVM's own `exp` and `log` call the C library once for each lane.

In single precision a short series is enough. In double precision they are the C library's: four lanes a
call where glibc's vector functions can run, and otherwise one.
"""

from typing import Any

from llvmlite import binding, ir
from numba import njit
from numba.extending import intrinsic, overload

from infoatoms.compiled.lanes import DOUBLES, SINGLES, Lanes, call, halves, if_less, multiply_add, shuffle

_LN2 = 0.6931471805599453
_LN2_HIGH = 0.693359375  # Few enough bits that multiplying by an exponent is exact.
_MANTISSA = 2.0**23
_EXPONENT_BIAS = 127.0
_INTS = ir.VectorType(ir.IntType(32), SINGLES.width)

_INLINED = {"forceinline": True, "error_model": "numpy", "_nrt": False}
_inlined = njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_INLINED)


def exp(value: Lanes) -> Lanes:
    raise TypeError("Lanes exist only inside compiled code.")


def log(value: Lanes) -> Lanes:
    raise TypeError("Lanes exist only inside compiled code.")


@overload(exp, jit_options=_INLINED)
def _choose_exp(value: Any) -> Any:
    return _exp_by_series if value == SINGLES else _exp_by_library


@overload(log, jit_options=_INLINED)
def _choose_log(value: Any) -> Any:
    return _log_by_series if value == SINGLES else _log_by_library


@_inlined
def maximum(first: Lanes, second: Lanes) -> Lanes:
    """NaN in `first` survives, here and in `clamp`, so that divergence is seen."""
    return if_less(first, second, second, first)


@_inlined
def clamp(value: Lanes, low: float, high: float) -> Lanes:
    return if_less(high, value, high, if_less(value, low, low, value))


@intrinsic
def _to_bits(typing: Any, value: Any) -> Any:
    """Each lane's bit pattern, read as a whole number."""

    def emit(builder: Any, lanes: Any) -> Any:
        return builder.sitofp(builder.bitcast(lanes, _INTS), SINGLES.vector)

    return SINGLES(value), SINGLES.lowering(emit)


@intrinsic
def _from_bits(typing: Any, value: Any) -> Any:
    def emit(builder: Any, lanes: Any) -> Any:
        return builder.bitcast(builder.fptosi(lanes, _INTS), SINGLES.vector)

    return SINGLES(value), SINGLES.lowering(emit)


@_inlined
def _nearest_whole(value: Lanes) -> Lanes:
    return (value + 1.5 * _MANTISSA) - 1.5 * _MANTISSA


@_inlined
def _power_of_two(exponent: Lanes) -> Lanes:
    return _from_bits(multiply_add(exponent, _MANTISSA, _EXPONENT_BIAS * _MANTISSA))


def _exp_by_series(value: Lanes) -> Lanes:
    """Accurate to float32 between -60 and 80, and constant beyond, which keeps clear of slow denormals."""
    x = clamp(value, -60.0, 80.0)
    exponent = _nearest_whole(x * (1 / _LN2))
    r = multiply_add(exponent, _LN2_HIGH - _LN2, multiply_add(exponent, -_LN2_HIGH, x))
    square = r * r
    high = multiply_add(multiply_add(r, 1 / 5040, 1 / 720), square, multiply_add(r, 1 / 120, 1 / 24))
    series = multiply_add(multiply_add(high, square, multiply_add(r, 1 / 6, 1 / 2)), square, r) + 1.0
    return series * _power_of_two(exponent)


def _log_by_series(value: Lanes) -> Lanes:
    """Of positive numbers, by the series of 2 artanh((m - 1) / (m + 1)) for a mantissa m near one."""
    exponent = _nearest_whole(multiply_add(_to_bits(value), 1 / _MANTISSA, -_EXPONENT_BIAS))
    mantissa = value * _power_of_two(0.0 - exponent)
    z = (mantissa - 1.0) / (mantissa + 1.0)
    square = z * z
    high = multiply_add(multiply_add(square, 2 / 9, 2 / 7), square, 2 / 5)
    series = multiply_add(multiply_add(high, square, 2 / 3), square, 2.0)
    return multiply_add(exponent, _LN2, series * z)


def _load_vector_library() -> bool:
    try:
        binding.load_library_permanently("libmvec.so.1")
    except RuntimeError:
        return False
    return True


_HAS_VECTOR_LIBRARY = _load_vector_library()


@intrinsic(prefer_literal=True)
def _call_library(typing: Any, name: Any, value: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes, features = values[1], context.codegen().magic_tuple()[2].split(",")
        if not (value == DOUBLES and _HAS_VECTOR_LIBRARY and "+avx2" in features):
            return value.llvm_function(name.literal_value)(builder, lanes)
        symbol = f"_ZGVdN4v_{name.literal_value}"
        low, high = (call(builder, symbol, half.type, half) for half in halves(builder, lanes))
        return shuffle(builder, low, high, range(value.width))

    return value(name, value), lower


def _exp_by_library(value: Lanes) -> Lanes:
    return _call_library("exp", value)


def _log_by_library(value: Lanes) -> Lanes:
    return _call_library("log", value)
