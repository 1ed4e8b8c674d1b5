"""Estimators of entropy that differ only in what stands for the logarithm of a count.

Each is H = L(N) - sum(n L(n)) / N over the counts n, so one table of L turns the kernels into that estimator.
"""

from functools import lru_cache

import numpy as np

_ADJUSTED_COUNTS = 6
_VARIANCE_PENALTY = 0.002


@lru_cache(maxsize=4)
def count_logs(n_samples: int, unbiased: bool = False) -> np.ndarray:
    """L(0) to L(N), in bits: log2 itself, which is exact for the empirical distribution, or `unbiased`.

    That is the digamma function, all but unbiased for cells that expect three samples or more, with its first
    values adjusted for cells that expect less than one.
    """
    if not unbiased:
        return np.log2(np.arange(n_samples + 1.0).clip(1))
    logs = _digamma_logs(n_samples)
    logs[1 : _ADJUSTED_COUNTS + 1] += _adjustments()[:n_samples]
    return logs


def _digamma_logs(n_samples: int) -> np.ndarray:
    harmonic = np.concatenate(([0.0, 0.0], np.cumsum(1 / np.arange(1, n_samples))))
    return (harmonic - np.euler_gamma) / np.log(2)


@lru_cache(maxsize=1)
def _adjustments() -> np.ndarray:
    """Minimise the squared bias of n L(n), plus a penalty on variance, over Poisson means from 0.15 to 12."""
    means, counts = np.geomspace(0.15, 12, 60), np.arange(1, 60)
    chances = np.exp(-means)[:, None] * np.cumprod(means[:, None] / counts, axis=1)
    bias = chances @ (counts * _digamma_logs(len(counts))[1:]) - means * np.log2(means)
    design = (chances * counts)[:, :_ADJUSTED_COUNTS]
    penalty = _VARIANCE_PENALTY * np.diag((design * counts[:_ADJUSTED_COUNTS]).sum(axis=0))
    return np.linalg.solve(design.T @ design + penalty, -design.T @ bias)
