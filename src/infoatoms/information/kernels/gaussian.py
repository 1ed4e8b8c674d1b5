"""Mutual information of Gaussian variables, from covariances that may be singular."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from infoatoms.information.kernels.devices import inner_products
from infoatoms.information.kernels.states import kernel
from infoatoms.information.kernels.threads import run_in_slices

# A variable with less unexplained variance than this is constant, or repeats others.
SINGULAR = 1e-10
# The logarithm of a variance with fewer degrees of freedom is mostly noise.
FEWEST_DEGREES = 2


class GaussianModel(NamedTuple):
    """The covariance of the sources, first by itself and then given the target, in each of its classes.

    `counts` are the samples behind each, and `degrees` their degrees of freedom. No group tells more than
    `ceiling`.
    """

    covariances: np.ndarray
    counts: np.ndarray
    degrees: np.ndarray
    log_means: np.ndarray
    ceiling: float = np.inf

    def information(self, groups: np.ndarray) -> np.ndarray:
        """Bits that each row of column numbers tells about the target; -1 pads a row."""
        out = np.empty(len(groups))
        run_in_slices(
            lambda part: _information(*self[:-1], groups[part], out[part]),
            len(groups),
            steps=groups.size * (10 + groups.shape[1] ** 2 / 6) * len(self.counts),
        )
        return np.minimum(out, self.ceiling)

    def informations(self, groups: np.ndarray) -> np.ndarray:
        """As (case, group), like the models that hold several cases."""
        return self.information(groups)[None]


def covariance_of(scores: np.ndarray, others: np.ndarray | None = None) -> np.ndarray:
    """The covariance of (variables, samples) normal scores with themselves or with others."""
    n_samples = scores.shape[1]
    sums = scores @ np.ones(n_samples)
    others, other_sums = (scores, sums) if others is None else (others, others.sum(axis=1))
    return (inner_products(scores, others) - np.outer(sums, other_sums) / n_samples) / max(n_samples - 1, 1)


def row_products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The inner products along the last axis, as `np.vecdot` gives them from NumPy 2 on."""
    return (first[..., None, :] @ second[..., None])[..., 0, 0]


def residual_covariance(
    covariance: np.ndarray, cross: np.ndarray, target_covariance: np.ndarray, n_samples: int
) -> tuple[np.ndarray, int]:
    """What a Gaussian target leaves of the sources' covariance, and the target's rank.

    A target that fixes a source would hold infinite information. It gets the noise of one stray sample.
    """
    variances, axes = np.linalg.eigh(target_covariance)
    variances, projected = variances[variances > SINGULAR], cross @ axes[:, variances > SINGULAR]
    noise = fixes_a_source(covariance.diagonal(), cross, target_covariance) / n_samples
    explained = projected / np.sqrt(variances + noise)
    return covariance - explained @ explained.T, len(variances)


def fixes_a_source(variances: np.ndarray, cross: np.ndarray, target_covariance: np.ndarray) -> bool:
    """Whether a Gaussian target explains the whole of any of these variances."""
    explained = row_products(cross @ np.linalg.pinv(target_covariance, SINGULAR, hermitian=True), cross)
    return bool(((variances > SINGULAR) & (variances - explained < SINGULAR)).any())


@lru_cache(maxsize=2)
def chi_squared_logs(n_samples: int, unbiased: bool) -> np.ndarray:
    """The mean logarithm of a chi-squared variable by degrees of freedom; empty if no bias is to go."""
    from scipy.special import digamma

    return digamma(np.arange(n_samples + 1).clip(1) / 2) + np.log(2) if unbiased else np.empty(0)


@kernel
def explained_bits(
    covariances: np.ndarray,
    counts: np.ndarray,
    degrees: np.ndarray,
    log_means: np.ndarray,
    columns: np.ndarray,
    factors: np.ndarray,
    kept: np.ndarray,
) -> float:
    """The entropy of some columns, less its mean over the classes. `factors` and `kept` are scratch space.

    The covariances are factorised a variable at a time, leaving out those that add nothing. A class with too
    few samples for one more variable learns nothing from it.
    """
    rank, total = 0, 0.0
    for signed in columns:
        if signed < 0:
            continue
        column, own, own_log = np.uint64(signed), 0.0, 0.0
        for c in range(len(counts)):
            if degrees[c] - rank < FEWEST_DEGREES:
                continue
            variance = covariances[c, column, column]
            for i in range(rank):
                entry = covariances[c, column, kept[i]]
                for j in range(i):
                    entry -= factors[c, rank, j] * factors[c, i, j]
                factors[c, rank, i] = entry / factors[c, i, i]
                variance -= factors[c, rank, i] ** 2
            if c == 0:
                own = variance
            if own < SINGULAR:
                break
            if variance < SINGULAR:  # the class fixes this variable, but for a stray sample yet to be seen
                variance = own / counts[c]
            factors[c, rank, rank] = np.sqrt(variance)
            if len(log_means):
                log = np.log(variance * (counts[c] - 1)) - log_means[degrees[c] - rank]
            else:
                log = np.log(variance)
            if c == 0:
                own_log = log
            total += counts[c] * (own_log - log)
        if own >= SINGULAR:
            kept[rank] = column
            rank += 1
    return total / (2 * np.log(2) * counts[0])


@kernel
def _information(
    covariances: np.ndarray,
    counts: np.ndarray,
    degrees: np.ndarray,
    log_means: np.ndarray,
    groups: np.ndarray,
    out: np.ndarray,
) -> None:
    width = groups.shape[1]
    factors, kept = np.empty((len(counts), width, width)), np.empty(width, np.uint64)
    for g in range(len(groups)):
        out[g] = explained_bits(covariances, counts, degrees, log_means, groups[g], factors, kept)
