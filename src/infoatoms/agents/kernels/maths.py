"""Elementary functions, activations and matrix products on lanes."""

from infoatoms.agents.kernels.compiling import part, small_part
from infoatoms.agents.kernels.lanes import (
    LANES,
    Pointer,
    at,
    fill,
    from_bits,
    if_less,
    load,
    magnitude,
    multiply_add,
    store,
    to_bits,
    transpose_block,
)
from infoatoms.compiled.lanes import Lanes

RELU, TANH, LEAKY_RELU, ELU, SIGMOID = range(5)
LEAK = 0.01

_LN2 = 0.6931471805599453
_LN2_HIGH = 0.693359375  # Few enough bits that multiplying by an exponent is exact.
_MANTISSA = 2.0**23
_EXPONENT_BIAS = 127.0


@small_part
def maximum(first: Lanes, second: Lanes) -> Lanes:
    """NaN in `first` survives, here and in `clamp`, so that divergence is seen."""
    return if_less(first, second, second, first)


@small_part
def clamp(value: Lanes, low: float, high: float) -> Lanes:
    return if_less(high, value, high, if_less(value, low, low, value))


@small_part
def _nearest_whole(value: Lanes) -> Lanes:
    return (value + 1.5 * _MANTISSA) - 1.5 * _MANTISSA


@small_part
def _power_of_two(exponent: Lanes) -> Lanes:
    return from_bits(multiply_add(exponent, _MANTISSA, _EXPONENT_BIAS * _MANTISSA))


@small_part
def exp(value: Lanes) -> Lanes:
    """Accurate to float32 between -60 and 80, and constant beyond, which keeps clear of slow denormals."""
    x = clamp(value, -60.0, 80.0)
    exponent = _nearest_whole(x * (1 / _LN2))
    r = multiply_add(exponent, _LN2_HIGH - _LN2, multiply_add(exponent, -_LN2_HIGH, x))
    square = r * r
    high = multiply_add(multiply_add(r, 1 / 5040, 1 / 720), square, multiply_add(r, 1 / 120, 1 / 24))
    series = multiply_add(multiply_add(high, square, multiply_add(r, 1 / 6, 1 / 2)), square, r) + 1.0
    return series * _power_of_two(exponent)


@small_part
def log(value: Lanes) -> Lanes:
    """Of positive numbers, by the series of 2 artanh((m - 1) / (m + 1)) for a mantissa m near one."""
    exponent = _nearest_whole(multiply_add(to_bits(value), 1 / _MANTISSA, -_EXPONENT_BIAS))
    mantissa = value * _power_of_two(0.0 - exponent)
    z = (mantissa - 1.0) / (mantissa + 1.0)
    square = z * z
    high = multiply_add(multiply_add(square, 2 / 9, 2 / 7), square, 2 / 5)
    series = multiply_add(multiply_add(high, square, 2 / 3), square, 2.0)
    return multiply_add(exponent, _LN2, series * z)


@part
def activate(kind: int, values: Pointer, count: int) -> None:
    """Apply an activation function in place."""
    if kind == RELU:
        for i in range(0, count, LANES):
            store(values, i, maximum(load(values, i), fill(0.0)))
        return
    for i in range(0, count, LANES):
        x = load(values, i)
        if kind == TANH:
            y = 1.0 - 2.0 / (exp(2.0 * magnitude(x)) + 1.0)  # Rounds best on the positive side.
            y = if_less(x, 0.0, 0.0 - y, y)
        elif kind == LEAKY_RELU:
            y = maximum(x, x * LEAK)
        elif kind == ELU:
            y = if_less(x, 0.0, exp(x) - 1.0, x)
        else:
            y = 1.0 / (exp(0.0 - x) + 1.0)
        store(values, i, y)


@part
def back_through_activation(kind: int, outputs: Pointer, gradients: Pointer, count: int) -> None:
    """Multiply gradients in place by the activation's slope, which follows from its output."""
    if kind == RELU:
        for i in range(0, count, LANES):
            store(gradients, i, if_less(0.0, load(outputs, i), load(gradients, i), 0.0))
        return
    for i in range(0, count, LANES):
        y = load(outputs, i)
        if kind == TANH:
            slope = 1.0 - y * y
        elif kind == LEAKY_RELU:
            slope = if_less(0.0, y, 1.0, LEAK)
        elif kind == ELU:
            slope = if_less(0.0, y, 1.0, y + 1.0)
        else:
            slope = y * (1.0 - y)
        store(gradients, i, load(gradients, i) * slope)


@part
def multiply(
    out: Pointer,
    left: Pointer,
    left_strides: tuple[int, int],
    right: Pointer,
    shape: tuple[int, int, int],
    offsets: Pointer,
) -> None:
    """`out = left @ right + offsets[:, None]`, for a `shape` of (rows, inner, padded columns).

    Five rows at a time fill the registers of AVX2. Past the last row, a tile repeats that row.
    """
    rows, inner, columns = shape
    row_stride, inner_stride = left_strides
    last = rows - 1
    for r0 in range(0, rows, 5):
        r1, r2, r3, r4 = min(r0 + 1, last), min(r0 + 2, last), min(r0 + 3, last), min(r0 + 4, last)
        left0, left1 = at(left, r0 * row_stride), at(left, r1 * row_stride)
        left2, left3 = at(left, r2 * row_stride), at(left, r3 * row_stride)
        left4 = at(left, r4 * row_stride)
        for column in range(0, columns, LANES):
            sum0, sum1, sum2 = fill(offsets[r0]), fill(offsets[r1]), fill(offsets[r2])
            sum3, sum4 = fill(offsets[r3]), fill(offsets[r4])
            for k in range(inner):
                values, i = load(right, k * columns + column), k * inner_stride
                sum0 = multiply_add(left0[i], values, sum0)
                sum1 = multiply_add(left1[i], values, sum1)
                sum2 = multiply_add(left2[i], values, sum2)
                sum3 = multiply_add(left3[i], values, sum3)
                sum4 = multiply_add(left4[i], values, sum4)
            store(out, r0 * columns + column, sum0)
            store(out, r1 * columns + column, sum1)
            store(out, r2 * columns + column, sum2)
            store(out, r3 * columns + column, sum3)
            store(out, r4 * columns + column, sum4)


@part
def transpose(source: Pointer, rows: int, columns: int, target: Pointer) -> None:
    """Transpose a contiguous matrix whose sides are both padded."""
    for row in range(0, rows, 8):
        for column in range(0, columns, 4):
            transpose_block(
                at(source, row * columns + column), columns, at(target, column * rows + row), rows
            )
