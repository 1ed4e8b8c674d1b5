"""Activations and transposition on lanes. From plain loops, LLVM would not vectorise `exp`."""

from infoatoms.agents.kernels.compiling import part
from infoatoms.compiled.elementary import exp, maximum
from infoatoms.compiled.lanes import LANES32, Lanes, fill32, if_less, magnitude
from infoatoms.compiled.memory import Pointer, at, load, store, transpose_block

RELU, TANH, LEAKY_RELU, ELU, SIGMOID = range(5)
LEAK = 0.01


@part
def _overwrite(values: Pointer, index: int, new: Lanes) -> None:
    """Store lanes of which some keep their old value.

    Adding zero stops LLVM from choosing a masked store, which is several times slower on AMD's cores.
    """
    store(values, index, new + 0.0)


@part
def activate(kind: int, values: Pointer, count: int) -> None:
    """Apply an activation function in place."""
    if kind == RELU:
        for i in range(0, count, LANES32):
            _overwrite(values, i, maximum(load(values, i), fill32(0.0)))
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
        _overwrite(values, i, y)


@part
def back_through_activation(kind: int, outputs: Pointer, gradients: Pointer, count: int) -> None:
    """Multiply gradients in place by the activation's slope, which follows from its output."""
    if kind == RELU:
        for i in range(0, count, LANES32):
            _overwrite(gradients, i, if_less(0.0, load(outputs, i), load(gradients, i), 0.0))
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
def transpose(source: Pointer, rows: int, columns: int, target: Pointer) -> None:
    """Transpose a contiguous matrix whose sides are both padded."""
    for row in range(0, rows, 8):
        for column in range(0, columns, 4):
            transpose_block(
                at(source, row * columns + column), columns, at(target, column * rows + row), rows
            )
