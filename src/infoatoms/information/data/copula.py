"""The Gaussian copula: each variable is replaced by the normal quantile of its rank (Ince et al. 2017)."""

from functools import lru_cache

import numpy as np

from infoatoms.information.kernels.states import kernel
from infoatoms.information.kernels.threads import run_in_slices

_CELLS_PER_TILE = 1 << 15


def normal_scores(values: np.ndarray) -> np.ndarray:
    """The scores of (samples, variables) values, as (variables, samples). Ties share their mean rank."""
    n_samples, n_columns = values.shape
    scores = np.empty((n_columns, n_samples))
    quantiles = _quantiles(n_samples)
    row_mask = (1 << n_samples.bit_length()) - 1

    step = max(64, _CELLS_PER_TILE // n_columns)
    for first in range(0, n_samples, step):
        scores[:, first : first + step] = values[first : first + step].T

    def transform(part: slice) -> None:
        keys = np.empty(n_samples, np.int64)
        for column in scores[part]:
            # Sorting keys that carry their row number is several times faster than an argsort.
            _write_keys(column, row_mask, keys)
            keys.view(np.float64).sort()
            exact = keys if _ties_are_real(column, row_mask, keys) else _exact_keys(column, row_mask, keys)
            _write_scores(column, row_mask, exact, quantiles)

    run_in_slices(transform, n_columns, steps=10 * values.size)
    return scores


def untied_scores(n_samples: int) -> np.ndarray:
    """The scores of a variable without ties, in increasing order."""
    return _quantiles(n_samples)[::2]


@lru_cache(maxsize=1)
def _quantiles(n_samples: int) -> np.ndarray:
    """The normal quantiles of the ranks 1, 1.5, 2, ... N."""
    from scipy.special import ndtri

    return ndtri(np.arange(2, 2 * n_samples + 1) / (2 * n_samples + 2))


@kernel
def _write_keys(column: np.ndarray, row_mask: int, keys: np.ndarray) -> None:
    """Integers that sort like the values, but for their lowest bits, which hold the row number.

    They are also the bit patterns of ordinary positive floats, which NumPy sorts fastest.
    """
    patterns = column.view(np.int64)
    for row in range(len(keys)):
        magnitude = patterns[row] & 0x7FFFFFFFFFFFFFFF
        signed = -magnitude if patterns[row] < 0 else magnitude
        keys[row] = ((signed >> 2) + (1 << 62)) & ~row_mask | row


def _exact_keys(column: np.ndarray, row_mask: int, keys: np.ndarray) -> np.ndarray:
    """Sorted keys that also tell apart values which differ only in their lowest bits."""
    rows = keys & row_mask
    rows = rows[np.argsort(column[rows], kind="stable")]  # quick, as they are all but sorted
    ordered = column[rows]
    return np.append(0, np.cumsum(ordered[1:] != ordered[:-1], dtype=np.int64)) * (row_mask + 1) + rows


@kernel
def _ties_are_real(column: np.ndarray, row_mask: int, keys: np.ndarray) -> bool:
    for i in range(1, len(keys)):
        key, previous = keys[i], keys[i - 1]
        if (key ^ previous) <= row_mask and column[key & row_mask] != column[previous & row_mask]:
            return False
    return True


@kernel
def _write_scores(column: np.ndarray, row_mask: int, keys: np.ndarray, quantiles: np.ndarray) -> None:
    """Overwrite the values with their scores, given the sorted keys."""
    first = np.uint64(0)
    for last in range(np.uint64(0), np.uint64(len(keys))):
        following = last + np.uint64(1)
        if following == len(keys) or (keys[following] ^ keys[last]) > row_mask:
            column[np.uint64(keys[last] & row_mask)] = score = quantiles[first + last]
            while first < last:
                column[np.uint64(keys[first] & row_mask)] = score
                first += np.uint64(1)
            first = following
