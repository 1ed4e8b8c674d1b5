"""How a model's ragged arrays are packed for compiled code, and the arithmetic that the kernels share.

The levels of all factors lie end to end on one *level* axis, and the outcomes of all modalities on one
*outcome* axis. A *joint state* counts through the factors in C order. Transition matrices lie end to end
on one *entry* axis, by factor, action, next state and current state. Likelihoods lie end to end on one *cell*
axis, by modality, outcome and joint state of the factors that the modality depends on. Policies that span a
trial have each depend on all, and shape the cells as (outcome, joint state); a moving horizon has (1, cell).
"""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from infoatoms.compiled.caching import cached

TINY = 1e-16  # the floor under the logarithms of belief updating
FLOOR = math.exp(-16)  # the floor under those of information gain and of the free-energy terms
ITERATIONS = 16  # of message passing, and of precision updating, in each epoch
ZERO, ONE = np.int64(0), np.int64(1)  # as arguments, for which a literal would compile a helper once more

_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc"},
    "no_cfunc_wrapper": True,
}
kernel = cached(Path(__file__).parent, nogil=True, **_OPTIONS)
# Helpers allocate nothing, so they skip reference counting, which would cost more than their loops.
# Only kernels call them, so they need neither a cache of their own nor a wrapper for Python.
helper = njit(_nrt=False, forceinline=True, no_cpython_wrapper=True, **_OPTIONS)


class Layout(NamedTuple):
    """Where each factor or modality starts on a packed axis; the last element is the axis's length."""

    levels: np.ndarray
    outcomes: np.ndarray
    entries: np.ndarray
    cells: np.ndarray
    strides: np.ndarray  # (modality, factor): a level's step in the modality's joint state; 0 if it has none
    policies: np.ndarray  # (step, policy, factor) actions


class Counts(NamedTuple):
    likelihood: np.ndarray  # (subject, outcome, joint state)
    transitions: np.ndarray  # (subject, entry)
    initial: np.ndarray  # (subject, level)
    habits: np.ndarray  # (subject, policy)


class Parameters(NamedTuple):
    """Counts, normalised into probabilities."""

    likelihood: np.ndarray
    forward: np.ndarray
    backward: np.ndarray  # empty for a moving horizon
    initial: np.ndarray
    log_habits: np.ndarray


@helper
def dot(left: np.ndarray, right: np.ndarray) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@helper
def softmax_in_place(values: np.ndarray) -> None:
    largest, total = -math.inf, 0.0
    for i in range(len(values)):
        largest = max(largest, values[i])
    for i in range(len(values)):
        values[i] = math.exp(values[i] - largest) if values[i] > largest - 700 else 0.0  # no slow denormals
        total += values[i]
    for i in range(len(values)):
        values[i] /= total


@helper
def fill_lane(table: np.ndarray, start: int, lane: int, values: np.ndarray) -> None:
    rows = table[start:]
    for i in range(len(values)):
        rows[i, lane] = values[i]


@helper
def modality_block(layout: Layout, g: int) -> tuple[int, int, int]:
    """A modality's first cell, its number of outcomes, and its number of joint states."""
    n = layout.outcomes[g + 1] - layout.outcomes[g]
    return layout.cells[g], n, (layout.cells[g + 1] - layout.cells[g]) // n


@helper
def multiply_some(levels: np.ndarray, used: np.ndarray, marginals: np.ndarray, joint: np.ndarray) -> None:
    """Fill `joint` with the product of the `marginals` of the factors for which `used` is not 0."""
    joint[0] = 1.0
    size = 1
    for f in range(len(used) - 1, -1, -1):
        if used[f]:
            for s in range(levels[f + 1] - levels[f] - 1, -1, -1):
                weight, block = marginals[levels[f] + s], joint[s * size :]
                for i in range(size):
                    block[i] = weight * joint[i]
            size *= levels[f + 1] - levels[f]


@helper
def multiply_out(levels: np.ndarray, marginals: np.ndarray, joint: np.ndarray) -> None:
    multiply_some(levels, levels[1:], marginals, joint)  # no factor ends at 0, so all are used


@helper
def weigh_states(starts: np.ndarray, likelihood: np.ndarray, seen: np.ndarray, evidence: np.ndarray) -> None:
    """Fill `evidence` with the probability, in each joint state, of all the outcomes `seen`."""
    for s in range(len(evidence)):
        evidence[s] = 1.0
    for g in range(len(seen)):
        row = likelihood[starts[g] + seen[g]]
        for s in range(len(evidence)):
            evidence[s] *= row[s]
