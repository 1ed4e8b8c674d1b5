"""Mutual information of variables that have point masses, and are Gaussian apart from them.

A group's *stratum* S says which of its members sit on which point mass, and X holds the members' scores. The
target has a class C, which includes its own point masses, and may have scores Y. By the chain rule,

    I(S, X; C, Y) = I(S; C) + I(S; Y | C) + I(X; C, Y | S).

The first term is counted. The others are Gaussian, and a score on a point mass drops out as a constant.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from infoatoms.information.kernels.gaussian import FEWEST_DEGREES, SINGULAR
from infoatoms.information.kernels.states import inlined, loop


class Entropies(NamedTuple):
    """The estimator: `count_logs` stands for log2 of a count, and `noise` keeps a copied target finite."""

    count_logs: np.ndarray
    log_means: np.ndarray
    noise: float

    def information(self, moments: np.ndarray, cases: np.ndarray, n_targets: int, width: int) -> np.ndarray:
        """Bits as (case, group), from (group, label, stratum, moment) moments.

        Each row of `cases` gives each label a class, or leaves it out with -1.
        """
        out, cells = np.empty((len(cases), len(moments))), np.empty((cases.max() + 1, *moments.shape[2:]))
        leading, variables = (0,) * (1 + n_targets), (0,) * (1 + n_targets + width)
        _information(moments.ravel(), cases, cells.ravel(), cells.shape, leading, variables, *self, out)
        return out


@loop
def _information(
    moments: np.ndarray,
    cases: np.ndarray,
    cells: np.ndarray,
    shape: tuple[int, int, int],
    leading: tuple[int, ...],
    variables: tuple[int, ...],
    count_logs: np.ndarray,
    log_means: np.ndarray,
    noise: float,
    out: np.ndarray,
) -> None:
    """The tuples are as long as (1, Y) and (1, Y, X). `cells` is room for a case of this `shape`."""
    (n_classes, n_strata, length), n_labels = shape, cases.shape[1]
    run = n_strata * length
    for g in range(out.shape[1]):
        for case in range(len(cases)):
            for i in range(len(cells)):
                cells[i] = 0.0
            for label in range(n_labels):
                if cases[case, label] >= 0:
                    read, write = np.uint64((g * n_labels + label) * run), np.uint64(cases[case, label] * run)
                    for i in range(np.uint64(run)):
                        cells[write + i] += moments[read + i]
            total, n_samples = 0.0, 0
            for c in range(n_classes):
                places = c * run, length, n_strata
                count = _uncertainty(cells, places, count_logs)[0]
                total, n_samples = total - count * count_logs[count], n_samples + count
                if len(leading) > 1 and n_strata > 1:
                    total += _explained(cells, places, (0,), leading, len(leading), log_means, noise)
            for s in range(n_strata):
                places = s * length, run, n_classes
                uncertainty = _uncertainty(cells, places, count_logs)[1]  # of the class, in this stratum
                gaussian = _explained(cells, places, leading, variables, len(leading), log_means, noise)
                if len(leading) == 1:  # no more can be learnt of a class than is open
                    gaussian = min(gaussian, max(uncertainty, 0.0))
                total += gaussian - uncertainty
            out[case, g] = total / n_samples + count_logs[n_samples]


@inlined
def _uncertainty(
    cells: np.ndarray, places: tuple[int, int, int], count_logs: np.ndarray
) -> tuple[int, float]:
    """The rows in some cells, and that many times the entropy of their cell."""
    (first, step, n_cells), n_rows, total = places, 0, 0.0
    for c in range(n_cells):
        count = int(cells[np.uint64(first + c * step)])
        n_rows, total = n_rows + count, total + count * count_logs[np.uint64(count)]
    return n_rows, n_rows * count_logs[n_rows] - total


@inlined
def _explained(
    cells: np.ndarray,
    places: tuple[int, int, int],
    given: tuple[int, ...],
    variables: tuple[int, ...],
    n_noisy: int,
    log_means: np.ndarray,
    noise: float,
) -> float:
    """What knowing the cell and the `given` variables takes from the entropy of the rest, summed over rows.

    `places` are the first cell's start, the step and the number of cells. The rules for variables that add
    nothing and for thin cells are those of `explained_bits`.
    """
    (first, step, n_cells), size, total = places, len(variables), 0.0
    work, own, own_bias = _on_stack(variables), _on_stack(variables), _on_stack(variables)
    for i in range(_entry(size, 0)):
        work[i] = 0.0
    for c in range(n_cells):
        for i in range(_entry(size, 0)):
            work[i] += cells[np.uint64(first + c * step + i)]
    n_rows, rank = int(work[0]), 0
    _centre(work, size, n_noisy, noise)
    for v in range(len(given), size):
        scatter, degrees, own[v] = work[_entry(v, v)], n_rows - 1 - rank, 0.0
        if degrees >= FEWEST_DEGREES and scatter >= SINGULAR * (n_rows - 1):
            own[v], own_bias[v] = scatter, log_means[degrees] if len(log_means) else 0.0
            _eliminate(work, size, v, scatter)
            rank += 1
    for c in range(n_cells if rank else 0):
        for i in range(_entry(size, 0)):
            work[i] = cells[np.uint64(first + c * step + i)]
        count = int(work[0])
        if count <= FEWEST_DEGREES:
            continue
        _centre(work, size, n_noisy, noise)
        degrees, least, before, after, bias = count - 1, SINGULAR * (count - 1), 1.0, 1.0, 0.0
        for v in range(1, len(given)):
            if work[_entry(v, v)] > least:
                _eliminate(work, size, v, work[_entry(v, v)])
                degrees -= 1
        for v in range(len(given), size):
            if own[v] > 0 and degrees >= FEWEST_DEGREES:
                scatter = work[_entry(v, v)]
                if scatter < least:  # the cell fixes this variable, but for a stray sample yet to be seen
                    scatter = own[v] / (n_rows - 1) * (count - 1) / count
                _eliminate(work, size, v, scatter)
                before, after = before * own[v], after * scatter
                if len(log_means):
                    bias += log_means[np.uint64(degrees)] - own_bias[v]
                else:
                    before, after = before * (count - 1), after * (n_rows - 1)
                degrees -= 1
        total += count * (_log_ratio(before, after) + bias)
    return total / (2 * np.log(2))


@inlined
def _entry(row: int, column: int) -> int:
    return row * (row + 1) // 2 + column


@inlined
def _centre(moments: np.ndarray, size: int, n_noisy: int, noise: float) -> None:
    """Take the means out, and add noise to the first variables if they vary."""
    _eliminate(moments, size, 0, moments[0])
    for v in range(1, n_noisy):
        if moments[_entry(v, v)] > SINGULAR * (moments[0] - 1):
            moments[_entry(v, v)] += noise * (moments[0] - 1)


@inlined
def _eliminate(moments: np.ndarray, size: int, variable: int, scatter: float) -> None:
    """Leave of the later variables' moments what this one does not explain."""
    inverse = 1 / scatter
    for a in range(variable + 1, size):
        slope = moments[_entry(a, variable)] * inverse
        for b in range(variable + 1, a + 1):
            moments[_entry(a, b)] -= slope * moments[_entry(b, variable)]


@inlined
def _log_ratio(above: float, below: float) -> float:
    """Most ratios are near one, where a short series is as good as the library's call, and faster."""
    gap = (above - below) / (above + below)
    square = gap * gap
    if square > 0.04:
        return np.log(above / below)
    fourth = square * square
    low = 1 + square * (1 / 3) + fourth * (1 / 5 + square * (1 / 7))
    high = 1 / 9 + square * (1 / 11) + fourth * (1 / 13 + square * (1 / 15))
    return 2 * gap * (low + fourth * fourth * high)


@intrinsic
def _on_stack(typing_context: Any, variables: Any) -> Any:
    """Room for a square matrix of the variables, which the compiler can then keep in registers."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return cgutils.alloca_once(builder, context.get_value_type(types.float64), (len(variables) + 1) ** 2)

    return types.CPointer(types.float64)(variables), generate
