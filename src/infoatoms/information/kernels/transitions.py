"""What a pair of units tells about its own future, from covariances or from counts.

A unit's transitions are a (2, n) array: its values, and those a lag later. Each result is a (3, 3, pairs)
table of I(past; future) in bits, for the first unit, the second and both.
"""

import numpy as np

from infoatoms.information.kernels.devices import backend_for_counts
from infoatoms.information.kernels.gaussian import SINGULAR
from infoatoms.information.kernels.states import kernel
from infoatoms.information.kernels.threads import run_in_slices


def gaussian_information(
    first: np.ndarray, second: np.ndarray, cross: np.ndarray, pairs: np.ndarray, n_samples: int
) -> np.ndarray:
    """From each side's own (units, 2, 2) covariances, and the (units, 2, units, 2) ones between the sides."""
    ratios = np.empty((3, 3, len(pairs)))
    _write_ratios(first, second, cross, pairs, 1 / n_samples, ratios)
    return np.multiply(np.log2(ratios, out=ratios), 0.5, out=ratios)


@kernel
def _write_ratios(
    first: np.ndarray, second: np.ndarray, cross: np.ndarray, pairs: np.ndarray, stray: float, out: np.ndarray
) -> None:
    """The past's generalised variance, over what the future leaves of it."""
    for p in range(len(pairs)):
        i, j = np.uint64(pairs[p, 0]), np.uint64(pairs[p, 1])
        past = first[i, 0, 0], cross[i, 0, j, 0], second[j, 0, 0]
        x = first[i, 0, 1], cross[i, 1, j, 0], first[i, 1, 1]
        y = cross[i, 0, j, 1], second[j, 0, 1], second[j, 1, 1]
        out[0, 0, p], out[1, 0, p], out[2, 0, p] = _ratios(past, x, (0.0, 0.0, 0.0), 0.0, stray)
        out[0, 1, p], out[1, 1, p], out[2, 1, p] = _ratios(past, y, (0.0, 0.0, 0.0), 0.0, stray)
        out[0, 2, p], out[1, 2, p], out[2, 2, p] = _ratios(past, x, y, cross[i, 1, j, 1], stray)


Triple = tuple[float, float, float]


@kernel
def _ratios(past: Triple, one: Triple, other: Triple, between: float, stray: float) -> Triple:
    """For x, y and both. `past` is (xx, xy, yy); a future is its covariances with x and y, and its variance.

    A future that fixes the past would hold infinite information. It gets the noise of one `stray` sample.
    """
    xx, xy, yy = past
    left_x, left_xy, left_y = _residual(past, one, other, between, 0.0)
    if (xx > SINGULAR > left_x) or (yy > SINGULAR > left_y):
        left_x, left_xy, left_y = _residual(past, one, other, between, stray)
    of_y = _ratio(yy, left_y, stray)
    if xx < SINGULAR:
        return 1.0, of_y, of_y
    of_x = _ratio(xx, left_x, stray)
    return of_x, of_y, of_x * _ratio(yy - xy * xy / xx, left_y - left_xy * left_xy * of_x / xx, stray)


@kernel
def _residual(past: Triple, one: Triple, other: Triple, between: float, noise: float) -> Triple:
    """The past's covariance given two futures, leaving out one that is constant or repeats the other."""
    weight = 1 / (one[2] + noise) if one[2] > SINGULAR else 0.0
    slope = between * weight
    x, y, variance = other[0] - slope * one[0], other[1] - slope * one[1], other[2] + noise - slope * between
    rest = 1 / variance if variance > SINGULAR else 0.0
    return (
        past[0] - one[0] * one[0] * weight - x * x * rest,
        past[1] - one[0] * one[1] * weight - x * y * rest,
        past[2] - one[1] * one[1] * weight - y * y * rest,
    )


@kernel
def _ratio(variance: float, left: float, stray: float) -> float:
    if variance < SINGULAR:
        return 1.0
    return variance / left if left >= SINGULAR else 1 / stray


def count_pairs(first: np.ndarray, second: np.ndarray, pairs: np.ndarray, size: int) -> np.ndarray:
    """The (size, size, pairs) joint counts of a row of `first` and one of `second`, which hold bytes."""
    if backend := backend_for_counts(pairs, size, first.shape[1]):
        tables = backend.one_class(np.vstack((first, second)), size).tables(pairs + np.array([0, len(first)]))
        return np.ascontiguousarray(tables[..., 0].transpose(1, 2, 0), np.int32)
    counts = np.zeros((len(pairs), size * size), np.int32)
    run_in_slices(
        lambda part: _count(first, second, pairs[part], size, counts[part]),
        len(pairs),
        steps=len(pairs) * first.shape[1],
    )
    return np.ascontiguousarray(counts.T).reshape(size, size, -1)


@kernel
def _count(first: np.ndarray, second: np.ndarray, pairs: np.ndarray, size: int, out: np.ndarray) -> None:
    for p in range(len(pairs)):
        x, y, counts = first[pairs[p, 0]], second[pairs[p, 1]], out[p]
        for i in range(len(x)):
            counts[np.uint64(x[i]) * np.uint64(size) + np.uint64(y[i])] += 1


def margin_entropies(counts: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """From (x, x later, y, y later, pairs) counts, the sums of `terms[count]` over each of their margins.

    The result is (2, 2, 2, 2, pairs), with 1 where a variable is kept.
    """
    margins = [counts]
    for axis in range(4):
        margins = [each for kept in margins for each in (kept.sum(axis, np.int32, keepdims=True), kept)]
    n_pairs = counts.shape[-1]
    sums = [terms.take(margin.reshape(-1, n_pairs)).sum(axis=0) for margin in margins]
    return np.reshape(sums, (2, 2, 2, 2, n_pairs))


def information_of(entropies: np.ndarray) -> np.ndarray:
    """The table, from `margin_entropies`. A constant added to all of them changes nothing."""
    by_group = entropies.transpose(2, 0, 3, 1, 4).reshape(4, 4, -1)
    return by_group[1:, :1] + by_group[:1, 1:] - by_group[1:, 1:] - by_group[0, 0]
