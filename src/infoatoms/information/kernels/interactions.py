"""How much the members of many groups depend on each other, from a correlation matrix or from counts."""

import numpy as np

from infoatoms.information.kernels.devices import backend_for_counts
from infoatoms.information.kernels.gaussian import SINGULAR
from infoatoms.information.kernels.sparse import extend
from infoatoms.information.kernels.states import kernel, renumber
from infoatoms.information.kernels.threads import run_in_slices

_LANES = 128
_ENTRIES_IN_CACHE = 1 << 17
# So many pivots above SINGULAR have a product that a float can hold.
_FACTORS_PER_LOGARITHM = 16


def gaussian_dependence(correlation: np.ndarray, groups: np.ndarray, noise: float, out: np.ndarray) -> None:
    """Fill `out` with bits, as (total correlation | dual total correlation, group).

    A group with a duplicate would hold infinitely many, so its members each get the variance `noise`.
    """
    order = groups.shape[1]
    lanes = max(1, min(_LANES, len(groups), _ENTRIES_IN_CACHE // order**2))
    run_in_slices(
        lambda part: _sweep(correlation, groups[part], lanes, out[0, part], out[1, part]),
        len(groups),
        steps=len(groups) * (10 + order**3 / 10),
    )
    if noise and (is_singular := np.isnan(out[0])).any():
        columns, renumbered = np.unique(groups[is_singular], return_inverse=True)
        blurred = (correlation[np.ix_(columns, columns)] + noise * np.eye(len(columns))) / (1 + noise)
        again = np.empty((2, np.count_nonzero(is_singular)))
        gaussian_dependence(blurred, renumbered.reshape(-1, order), 0.0, again)
        out[:, is_singular] = again


@kernel
def _sweep(
    correlation: np.ndarray, groups: np.ndarray, lanes: int, total: np.ndarray, dual: np.ndarray
) -> None:
    """Invert the lower triangles of `lanes` groups at once, so that the innermost loops are vector code.

    The pivots multiply to the determinant. The inverse's diagonal tells what the others know of each member.
    """
    order = groups.shape[1]
    matrix, column = np.zeros((order, order, lanes)), np.empty((order, lanes))
    inverse, product, logs = np.empty(lanes), np.ones(lanes), np.empty((2, lanes))
    for first in range(0, len(groups), lanes):
        batch = groups[first : first + lanes]
        count = len(batch)
        for a in range(order):
            for lane in range(count):
                matrix[a, a, lane] = 1.0
            for b in range(a):
                for lane in range(count):
                    matrix[a, b, lane] = correlation[np.uint64(batch[lane, b]), np.uint64(batch[lane, a])]
        logs[:] = 0.0
        for pivot in range(order):
            for lane in range(count):
                variance = matrix[pivot, pivot, lane]
                product[lane] *= variance if variance > SINGULAR else np.nan
                inverse[lane] = 1 / variance
            _eliminate(matrix, pivot, inverse, column, count)
            _take_logarithms(product, logs[0], pivot, order)
        for a in range(order):
            for lane in range(count):
                product[lane] *= -matrix[a, a, lane]
            _take_logarithms(product, logs[1], a, order)
        for lane in range(count):
            total[first + lane] = -logs[0, lane] / 2
            dual[first + lane] = (logs[0, lane] + logs[1, lane]) / 2


@kernel
def _eliminate(matrix: np.ndarray, pivot: int, inverse: np.ndarray, column: np.ndarray, count: int) -> None:
    """One step of the sweep operator, which after every pivot leaves minus the inverse."""
    for a in range(len(matrix)):
        row, place = max(a, pivot), min(a, pivot)
        for lane in range(count):
            column[a, lane] = matrix[row, place, lane]
    for a in range(len(matrix)):
        if a == pivot:
            continue
        for b in range(a + 1):
            if b != pivot:
                for lane in range(count):
                    matrix[a, b, lane] -= column[a, lane] * column[b, lane] * inverse[lane]
        row, place = max(a, pivot), min(a, pivot)
        for lane in range(count):
            matrix[row, place, lane] = column[a, lane] * inverse[lane]
    for lane in range(count):
        matrix[pivot, pivot, lane] = -inverse[lane]


@kernel
def _take_logarithms(product: np.ndarray, logs: np.ndarray, factor: int, n_factors: int) -> None:
    if factor + 1 == n_factors or (factor + 1) % _FACTORS_PER_LOGARITHM == 0:
        for lane in range(len(product)):
            logs[lane] += np.log2(product[lane])
            product[lane] = 1.0


def counted_entropies(
    columns: np.ndarray, sizes: np.ndarray, groups: np.ndarray, logs: np.ndarray
) -> np.ndarray:
    """(estimator, group) joint entropies of (variables, samples) symbols, with `logs` of each estimator."""
    n_samples, radix = columns.shape[1], int(sizes.max())
    if backend := backend_for_counts(groups, radix, n_samples):
        one_hot, counts = backend.one_class(columns, radix), np.arange(logs.shape[1])
        sums = np.array([one_hot.sums(groups, counts * each).of(groups) for each in logs])
        return logs[:, n_samples, None] - sums / n_samples
    out = np.empty((len(groups), len(logs)))
    run_in_slices(
        lambda part: _entropies(columns, sizes, groups[part], logs, out[part]),
        len(groups),
        steps=len(groups) * columns.shape[1],
    )
    return out.T


@kernel
def _entropies(
    columns: np.ndarray, sizes: np.ndarray, groups: np.ndarray, logs: np.ndarray, out: np.ndarray
) -> None:
    """Neighbouring groups mostly differ in their last member alone, and then share the others' joint code."""
    n_samples, last = columns.shape[1], groups.shape[1] - 1
    codes, counts, bound = np.zeros((3, n_samples), np.int64), np.zeros(n_samples, np.uint32), 1
    for g in range(len(groups)):
        is_new = g == 0
        for member in range(last):
            is_new = is_new or groups[g, member] != groups[g - 1, member]
        if is_new:
            bound = extend(codes[0], np.int64(1), columns, sizes, groups[g, :last], codes[1])
        size = extend(codes[1], bound, columns, sizes, groups[g, last:], codes[2])
        if size > n_samples:
            size = renumber(codes[2])
        for i in range(n_samples):
            counts[np.uint64(codes[2, i])] += 1
        for estimator in range(len(logs)):
            total = 0.0
            for state in range(size):
                total += counts[state] * logs[estimator, counts[state]]
            out[g, estimator] = logs[estimator, n_samples] - total / n_samples
        counts[:size] = 0
