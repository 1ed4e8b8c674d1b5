"""Activations and matrix products on lanes.

From plain loops LLVM neither keeps a tile of a product in registers nor vectorises `exp`.
"""

from infoatoms.agents.kernels.compiling import part
from infoatoms.compiled.elementary import exp, maximum
from infoatoms.compiled.lanes import LANES32, fill32, if_less, magnitude, multiply_add
from infoatoms.compiled.memory import Pointer, at, load, store, transpose_block

RELU, TANH, LEAKY_RELU, ELU, SIGMOID = range(5)
LEAK = 0.01


@part
def activate(kind: int, values: Pointer, count: int) -> None:
    """Apply an activation function in place."""
    if kind == RELU:
        for i in range(0, count, LANES32):
            store(values, i, maximum(load(values, i), fill32(0.0)))
        return
    for i in range(0, count, LANES32):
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
        for i in range(0, count, LANES32):
            store(gradients, i, if_less(0.0, load(outputs, i), load(gradients, i), 0.0))
        return
    for i in range(0, count, LANES32):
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
        for column in range(0, columns, LANES32):
            sum0, sum1, sum2 = fill32(offsets[r0]), fill32(offsets[r1]), fill32(offsets[r2])
            sum3, sum4 = fill32(offsets[r3]), fill32(offsets[r4])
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
