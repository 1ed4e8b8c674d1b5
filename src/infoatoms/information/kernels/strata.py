"""Mutual information of variables that have point masses, and are Gaussian apart from them.

A group's *stratum* S says which of its members sit on which point mass, and X holds the members' scores. The
target has a class C, which includes its own point masses, and may have scores Y. By the chain rule,

    I(S, X; C, Y) = I(S; C) + I(S; Y | C) + I(X; C, Y | S).

The first term is counted. The others are Gaussian, and a score on a point mass drops out as a constant.
"""

from typing import NamedTuple

import numpy as np

from infoatoms.information.kernels.gaussian import SINGULAR, explained_bits
from infoatoms.information.kernels.states import kernel
from infoatoms.information.kernels.threads import run_in_slices

_MOMENTS_PER_BATCH = 1 << 18


class StratifiedModel(NamedTuple):
    """`scores`, `levels` and `target` are (variables, samples), and level j is below `sizes[j]`.

    `count_logs` stands for log2 of a count, and `noise` is the variance that keeps a copied target finite.
    """

    scores: np.ndarray
    levels: np.ndarray
    sizes: np.ndarray
    classes: np.ndarray
    target: np.ndarray
    count_logs: np.ndarray
    log_means: np.ndarray
    noise: float

    def information(self, groups: np.ndarray) -> np.ndarray:
        """Bits that each row of column numbers tells about the target; -1 pads a row."""
        n_strata = int(np.append(self.sizes, 1)[groups].prod(axis=1).max())
        size = 1 + len(self.target) + groups.shape[1]
        shape = n_strata, int(self.classes.max()) + 1, size, size
        step, out = max(1, _MOMENTS_PER_BATCH // int(np.prod(shape))), np.empty(len(groups))
        # The length of a tuple is known when compiling, which unrolls the innermost loops.
        variables = tuple(range(size))

        def work(part: slice) -> None:
            for first in range(part.start, part.stop, step):
                batch = slice(first, min(first + step, part.stop))
                moments = np.zeros((len(groups[batch]), *shape))
                _add_moments(*self[:5], groups[batch], variables, moments)
                _information(moments, len(self.target), *self[5:], out[batch])

        run_in_slices(work, len(groups), steps=len(groups) * len(self.classes) * size)
        return out


@kernel
def _add_moments(
    scores: np.ndarray,
    levels: np.ndarray,
    sizes: np.ndarray,
    classes: np.ndarray,
    target: np.ndarray,
    groups: np.ndarray,
    variables: tuple[int, ...],
    moments: np.ndarray,
) -> None:
    """Sum the products of (1, Y, X), in the lower triangle of (group, stratum, class, variable, variable)."""
    size, first_source, n_samples = len(variables), 1 + len(target), len(classes)
    rows, cells = np.ones((size, n_samples)), np.empty(n_samples, np.uint64)
    for j in range(len(target)):
        for i in range(n_samples):
            rows[1 + j, i] = target[j, i]
    for g in range(len(groups)):
        for i in range(n_samples):
            cells[i] = classes[i] * size * size
        stride = moments.shape[2] * size * size
        for place in range(groups.shape[1]):
            column, row = groups[g, place], rows[first_source + place]
            if column < 0:
                row[:] = 0.0
                continue
            for i in range(n_samples):
                row[i] = scores[column, i]
                cells[i] += np.uint64(levels[column, i] * stride)
            stride *= sizes[column]
        sums = moments[g].ravel()
        for i in range(n_samples):
            cell = cells[i]
            for a in range(size):
                value = rows[a, i]
                for b in range(a + 1):
                    sums[cell + np.uint64(a * size + b)] += value * rows[b, i]


@kernel
def _covariances(
    cells: np.ndarray, n_given: int, noise: float, n_targets: int, out: np.ndarray, tallies: np.ndarray
) -> None:
    """Covariances of all `cells` together, then of each given its first `n_given` scores.

    `tallies` gets the counts, and below them the degrees of freedom.
    """
    size = cells.shape[1]
    for c in range(len(cells) + 1):
        matrix = out[c]
        for a in range(size):
            for b in range(a + 1):
                moment = 0.0
                for cell in range(len(cells)) if c == 0 else range(c - 1, c):
                    moment += cells[cell, a, b]
                matrix[a, b] = moment
        count = int(matrix[0, 0])
        tallies[0, c], tallies[1, c] = count, count - 1
        if count < 2:
            continue
        for a in range(1, size):
            for b in range(1, a + 1):
                matrix[a, b] = (matrix[a, b] - matrix[a, 0] * matrix[b, 0] / count) / (count - 1)
            if a <= n_targets and matrix[a, a] > SINGULAR:
                matrix[a, a] += noise
        for given in range(1, 1 + (n_given if c else 0)):
            if matrix[given, given] > SINGULAR:
                tallies[1, c] -= 1
                for a in range(given + 1, size):
                    for b in range(given + 1, a + 1):
                        matrix[a, b] -= matrix[a, given] * matrix[b, given] / matrix[given, given]


@kernel
def _information(
    moments: np.ndarray,
    n_targets: int,
    count_logs: np.ndarray,
    log_means: np.ndarray,
    noise: float,
    out: np.ndarray,
) -> None:
    n_strata, n_classes, size = moments.shape[1:4]
    most = 1 + max(n_strata, n_classes)
    covariances, factors = np.empty((most, size, size)), np.empty((most, size, size))
    tallies, kept, columns = np.empty((2, most), np.int64), np.empty(size, np.uint64), np.arange(size)
    for g in range(len(moments)):
        total, n_samples = 0.0, 0
        for c in range(n_classes):
            _covariances(moments[g, :, c], 0, noise, n_targets, covariances, tallies)
            counts, degrees = tallies[0, : 1 + n_strata], tallies[1, : 1 + n_strata]
            n_samples += counts[0]
            total -= counts[0] * count_logs[counts[0]]
            if counts[0]:
                targets = columns[1 : 1 + n_targets]
                total += counts[0] * explained_bits(
                    covariances, counts, degrees, log_means, targets, factors, kept
                )
        for s in range(n_strata):
            _covariances(moments[g, s], n_targets, noise, n_targets, covariances, tallies)
            counts, degrees = tallies[0, : 1 + n_classes], tallies[1, : 1 + n_classes]
            if counts[0]:
                uncertainty = counts[0] * count_logs[counts[0]]  # of the class, in this stratum
                for count in counts[1:]:
                    uncertainty -= count * count_logs[count]
                sources = columns[1 + n_targets :]
                told = counts[0] * explained_bits(
                    covariances, counts, degrees, log_means, sources, factors, kept
                )
                total += (told if n_targets else min(told, max(uncertainty, 0.0))) - uncertainty
        out[g] = total / n_samples + count_logs[n_samples]
