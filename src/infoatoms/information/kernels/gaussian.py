"""Mutual information of jointly Gaussian variables, from covariances that may be singular."""

from typing import NamedTuple

import numpy as np

from infoatoms.information.kernels.counting import write_atoms
from infoatoms.information.kernels.states import kernel, sort_by_class
from infoatoms.information.kernels.threads import run_in_slices

# A variable with less unexplained variance than this is constant, or repeats others.
_SINGULAR = 1e-10
# Normal scores of which over half are tied have less variance than this.
_MOSTLY_TIED = 0.85


class GaussianModel(NamedTuple):
    """The covariance of the sources, first by itself and then given the target.

    A continuous target has one conditional covariance, a class target one for each class. `weights` sums
    their entropies to the information; `counts` are the samples behind each; `bias[d]` is subtracted from the
    information of d independent variables, which cannot exceed `ceiling`. Variable j adds at most
    `limits[j]`.
    """

    covariances: np.ndarray
    weights: np.ndarray
    counts: np.ndarray
    bias: np.ndarray
    ceiling: float
    limits: np.ndarray

    def information(self, groups: np.ndarray) -> np.ndarray:
        """Bits that each row of column numbers tells about the target; -1 pads a row."""
        out = np.empty(len(groups))
        run_in_slices(
            lambda part: _information(
                self.covariances, self.weights, self.counts, self.bias, self.limits, groups[part], out[part]
            ),
            len(groups),
            steps=groups.size * (10 + groups.shape[1] ** 2 / 6) * len(self.weights),
        )
        return np.minimum(out, self.ceiling)


def continuous_model(
    covariance: np.ndarray, cross: np.ndarray, target_covariance: np.ndarray, n_samples: int, unbiased: bool
) -> GaussianModel:
    """The model for a Gaussian target, `cross` being its (sources, target) covariance with the sources."""
    variances, axes = np.linalg.eigh(target_covariance)
    explained = cross @ axes[:, variances > _SINGULAR] / np.sqrt(variances[variances > _SINGULAR])
    covariances = np.stack((covariance, covariance - explained @ explained.T))
    bias = np.zeros(len(covariance) + 1)
    if unbiased:
        rank = explained.shape[1]
        entropy = _entropy_bias(len(covariance) + rank, n_samples)
        bias = entropy[: len(bias)] + entropy[rank] - entropy[rank:]
    limits = np.full(len(covariance), np.inf)
    return GaussianModel(covariances, np.array([1.0, -1.0]), np.full(2, n_samples), bias, np.inf, limits)


def class_model(
    covariance: np.ndarray, scores: np.ndarray, classes: np.ndarray, width: int, unbiased: bool
) -> GaussianModel:
    """The model for a class target. A class too small for `width` variables counts as uninformative."""
    rows, starts = sort_by_class(classes, int(classes.max()) + 1)
    sizes = np.diff(starts)
    prior, usable = sizes / len(rows), np.flatnonzero(sizes > width + 1)
    within = [covariance_of(scores.take(rows[starts[t] : starts[t + 1]], axis=1)) for t in usable]
    weights, counts = np.append(prior[usable].sum(), -prior[usable]), np.append(len(rows), sizes[usable])
    bias = weights @ [_entropy_bias(width, count) for count in counts] if unbiased else np.zeros(width + 1)
    limits = _tie_limits(scores, covariance.diagonal(), len(sizes))
    ceiling = -prior @ np.log2(prior)
    return GaussianModel(np.stack((covariance, *within)), weights, counts, bias, ceiling, limits)


def _tie_limits(scores: np.ndarray, variances: np.ndarray, n_classes: int) -> np.ndarray:
    """The most bits that each variable can tell: whether it has its usual value and, if not, the class.

    A rarely active unit is silent in some classes by chance, which a Gaussian takes for bits of information.
    """
    from scipy.special import entr

    limits, tied = np.full(len(scores), np.inf), np.flatnonzero(variances < _MOSTLY_TIED)
    active = np.array([np.mean(scores[row] != np.median(scores[row])) for row in tied])
    limits[tied] = (entr(active) + entr(1 - active)) / np.log(2) + active * np.log2(n_classes)
    return limits


def covariance_of(scores: np.ndarray, others: np.ndarray | None = None) -> np.ndarray:
    """The covariance of (variables, samples) normal scores with themselves or with others."""
    n_samples = scores.shape[1]
    sums = scores @ np.ones(n_samples)
    others, other_sums = (scores, sums) if others is None else (others, others.sum(axis=1))
    return (scores @ others.T - np.outer(sums, other_sums) / n_samples) / (n_samples - 1)


def _entropy_bias(most: int, n_samples: int) -> np.ndarray:
    """The bias in bits of a Gaussian entropy in 0 to `most` dimensions."""
    from scipy.special import digamma

    degrees = np.maximum(n_samples - np.arange(1, most + 1), 1)
    return np.append(0, np.cumsum(np.log(2 / (n_samples - 1)) + digamma(degrees / 2))) / (2 * np.log(2))


@kernel
def _information(
    covariances: np.ndarray,
    weights: np.ndarray,
    counts: np.ndarray,
    bias: np.ndarray,
    limits: np.ndarray,
    groups: np.ndarray,
    out: np.ndarray,
) -> None:
    """Factorise each group's covariances a variable at a time, leaving out those that add nothing."""
    width = groups.shape[1]
    factors, kept = np.empty((len(weights), width, width)), np.empty(width, np.uint64)
    for g in range(len(groups)):
        rank, total = 0, 0.0
        for place in range(width):
            if groups[g, place] < 0:
                continue
            column, own, added = np.uint64(groups[g, place]), 0.0, 0.0
            for c in range(len(weights)):
                variance = covariances[c, column, column]
                for i in range(rank):
                    entry = covariances[c, column, kept[i]]
                    for j in range(i):
                        entry -= factors[c, rank, j] * factors[c, i, j]
                    factors[c, rank, i] = entry / factors[c, i, i]
                    variance -= factors[c, rank, i] ** 2
                if c == 0:
                    own = variance
                    if own < _SINGULAR:
                        break
                elif variance < _SINGULAR:
                    # The target fixes this variable. Allow the variance that one stray sample would give.
                    variance = own / counts[c]
                factors[c, rank, rank] = np.sqrt(variance)
                added += weights[c] * np.log(variance)
            if own >= _SINGULAR:
                total += min(added / (2 * np.log(2)), limits[column])
                kept[rank] = column
                rank += 1
        out[g] = total - bias[rank]


@kernel
def write_mmi_atoms(
    joint: np.ndarray,
    singles: np.ndarray,
    subsets: np.ndarray,
    others: np.ndarray,
    rest: np.ndarray,
    out: np.ndarray,
) -> None:
    """`write_atoms` for each subset, with mutual informations as the shares of a single class."""
    for s in range(len(subsets)):
        write_atoms(joint[s], singles, subsets[s], others, rest[s], out[s])
