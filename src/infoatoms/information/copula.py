"""The Gaussian copula: each variable is replaced by the normal quantile of its rank (Ince et al. 2017)."""

from functools import lru_cache

import numpy as np

from infoatoms.information.states import kernel
from infoatoms.information.threads import run_in_slices

_COLUMNS_PER_PASS = 8


def normal_scores(values: np.ndarray) -> np.ndarray:
    """Centred scores of (samples, variables) values, as (variables, samples). Ties share their mean rank."""
    n_samples, n_columns = values.shape
    scores = np.empty((n_columns, n_samples))
    quantiles = _quantiles(n_samples)
    row_mask = (1 << n_samples.bit_length()) - 1

    def transform(part: slice) -> None:
        keys = np.empty(n_samples, np.int64)
        for first in range(part.start, part.stop, _COLUMNS_PER_PASS):
            columns = slice(first, min(first + _COLUMNS_PER_PASS, part.stop))
            scores[columns] = values[:, columns].T
            for column in scores[columns]:
                # Sorting keys that carry their row number is several times faster than an argsort.
                _write_keys(column, row_mask, keys)
                keys.sort()
                _write_scores(column, row_mask, keys, quantiles)

    run_in_slices(transform, n_columns, steps=10 * values.size)
    return scores


@lru_cache(maxsize=1)
def _quantiles(n_samples: int) -> np.ndarray:
    """The normal quantiles of the ranks 1, 1.5, 2, ... N."""
    from scipy.special import ndtri

    return ndtri(np.arange(2, 2 * n_samples + 1) / (2 * n_samples + 2))


@kernel
def _write_keys(column: np.ndarray, row_mask: int, keys: np.ndarray) -> None:
    """Integers that sort like the values, but for their lowest bits, which hold the row number."""
    patterns = column.view(np.int64)
    for row in range(len(keys)):
        magnitude = patterns[row] & 0x7FFFFFFFFFFFFFFF
        keys[row] = (-magnitude if patterns[row] < 0 else magnitude) & ~row_mask | row


@kernel
def _write_scores(column: np.ndarray, row_mask: int, keys: np.ndarray, quantiles: np.ndarray) -> None:
    """Overwrite the values with their scores, given the sorted keys."""
    first, total = 0, 0.0
    while first < len(keys):
        last = first + 1
        while last < len(keys) and keys[last] | row_mask == keys[first] | row_mask:
            last += 1
        if last == first + 1:
            column[np.uint64(keys[first] & row_mask)] = quantiles[2 * first]
            total += quantiles[2 * first]
        else:
            total += _score_close_values(column, keys[first:last] & row_mask, quantiles[2 * first :])
        first = last
    for row in range(len(column)):
        column[row] -= total / len(column)


@kernel
def _score_close_values(column: np.ndarray, rows: np.ndarray, quantiles: np.ndarray) -> float:
    """Score values that are tied, or differ only in the bits that the keys lack; return the scores' sum."""
    for row in rows:
        if column[row] != column[rows[0]]:
            rows = rows[np.argsort(column[rows], kind="mergesort")]
            break
    first, total = 0, 0.0
    for last in range(1, len(rows) + 1):
        if last == len(rows) or column[rows[last]] != column[rows[first]]:
            for row in rows[first:last]:
                column[row] = quantiles[first + last - 1]
            total += (last - first) * quantiles[first + last - 1]
            first = last
    return total
