"""Elementary functions on lanes, by series, which need no library and so run on any platform.

LLVM's own `exp` and `log` would call the C library once for each lane.
"""

import math
from typing import Any

from llvmlite import ir
from numba import njit
from numba.extending import intrinsic, overload

from infoatoms.compiled.lanes import DOUBLES, SINGLES, Lanes, fill64, if_less, multiply_add

_LN2 = 0.6931471805599453
_LN2_HIGH = 0.693359375  # Few enough bits that multiplying by an exponent is exact.
_MANTISSA = 2.0**23
_EXPONENT_BIAS = 127.0
_INTS = ir.VectorType(ir.IntType(32), SINGLES.width)

_LN2_LOW = -2.1219444005469058e-4  # ln 2 less _LN2_HIGH
_DOUBLE_BIAS = 2.0**52 + 1023  # Adding it rounds a double, and leaves it in the lowest bits as an exponent.
_LONGS = ir.VectorType(ir.IntType(64), DOUBLES.width)
_EXP_SERIES = tuple(1 / math.factorial(k) for k in reversed(range(14)))
_LOG_SERIES = tuple(2 / (2 * k + 1) for k in reversed(range(10)))

_INLINED = {"forceinline": True, "error_model": "numpy", "_nrt": False}
_inlined = njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_INLINED)


def exp(value: Lanes) -> Lanes:
    raise TypeError("Lanes exist only inside compiled code.")


def log(value: Lanes) -> Lanes:
    raise TypeError("Lanes exist only inside compiled code.")


@overload(exp, jit_options=_INLINED)
def _choose_exp(value: Any) -> Any:
    return _exp_of_singles if value == SINGLES else _exp_of_doubles


@overload(log, jit_options=_INLINED)
def _choose_log(value: Any) -> Any:
    return _log_of_singles if value == SINGLES else _log_of_doubles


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


def _exp_of_singles(value: Lanes) -> Lanes:
    """Accurate to float32 between -60 and 80, and constant beyond, which keeps clear of slow denormals."""
    x = clamp(value, -60.0, 80.0)
    exponent = _nearest_whole(x * (1 / _LN2))
    r = multiply_add(exponent, _LN2_HIGH - _LN2, multiply_add(exponent, -_LN2_HIGH, x))
    square = r * r
    high = multiply_add(multiply_add(r, 1 / 5040, 1 / 720), square, multiply_add(r, 1 / 120, 1 / 24))
    series = multiply_add(multiply_add(high, square, multiply_add(r, 1 / 6, 1 / 2)), square, r) + 1.0
    return series * _power_of_two(exponent)


def _log_of_singles(value: Lanes) -> Lanes:
    """Of positive numbers, by the series of 2 artanh((m - 1) / (m + 1)) for a mantissa m near one."""
    exponent = _nearest_whole(multiply_add(_to_bits(value), 1 / _MANTISSA, -_EXPONENT_BIAS))
    mantissa = value * _power_of_two(0.0 - exponent)
    z = (mantissa - 1.0) / (mantissa + 1.0)
    square = z * z
    high = multiply_add(multiply_add(square, 2 / 9, 2 / 7), square, 2 / 5)
    series = multiply_add(multiply_add(high, square, 2 / 3), square, 2.0)
    return multiply_add(exponent, _LN2, series * z)


@intrinsic
def _bits_to_exponent(typing: Any, value: Any) -> Any:
    """Move each double's lowest bits into its exponent."""

    def emit(builder: Any, lanes: Any) -> Any:
        return builder.bitcast(builder.shl(builder.bitcast(lanes, _LONGS), _LONGS(52)), DOUBLES.vector)

    return DOUBLES(value), DOUBLES.lowering(emit)


@intrinsic
def _exponent_to_bits(typing: Any, value: Any) -> Any:
    """Move each positive double's exponent into the lowest bits of 2 ** 52."""

    def emit(builder: Any, lanes: Any) -> Any:
        exponent = builder.lshr(builder.bitcast(lanes, _LONGS), _LONGS(52))
        return builder.bitcast(builder.or_(exponent, _LONGS((1023 + 52) << 52)), DOUBLES.vector)

    return DOUBLES(value), DOUBLES.lowering(emit)


@_inlined
def _polynomial(x: Lanes, coefficients: tuple[float, ...]) -> Lanes:
    """Highest power first. Odd and even powers are summed apart, which halves the wait for the result."""
    square, odd, even = x * x, fill64(coefficients[0]), fill64(coefficients[1])
    for i in range(2, len(coefficients), 2):
        odd, even = odd * square + coefficients[i], even * square + coefficients[i + 1]
    return odd * x + even


def _exp_of_doubles(value: Lanes) -> Lanes:
    """Accurate to float64 between -700 and 700, and constant beyond."""
    x = clamp(value, -700.0, 700.0)
    biased = x * (1 / _LN2) + _DOUBLE_BIAS
    exponent = biased - _DOUBLE_BIAS
    r = (x - exponent * _LN2_HIGH) - exponent * _LN2_LOW
    return _polynomial(r, _EXP_SERIES) * _bits_to_exponent(biased)


def _log_of_doubles(value: Lanes) -> Lanes:
    """Of numbers from 1e-300 to 1e300, by the same series as for singles."""
    exponent = _exponent_to_bits(value * math.sqrt(2)) - _DOUBLE_BIAS
    power = _bits_to_exponent(exponent + _DOUBLE_BIAS)
    z = (value - power) / (value + power)
    return exponent * _LN2 + z * _polynomial(z * z, _LOG_SERIES)
