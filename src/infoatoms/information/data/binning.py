"""Real values to symbols. Edges are fitted across samples, so a unit's symbol depends on its value alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from infoatoms.errors import InputError
from infoatoms.information.data.tables import as_numbers, require_count
from infoatoms.information.kernels.states import count_below

METHODS = ("quantile", "uniform", "distinct")
MAX_BINS = 65_536
_CELLS_PER_CHUNK = 1 << 16
_FOLDED_CELLS = 512
_MOST_COMPARED = 80
_COLUMNS_PER_COPY, _ROWS_PER_COPY = 16, 512


@dataclass(frozen=True, eq=False)
class Binning:
    """Bin edges from `fit_binning`, to apply to any sample of the same units.

    Bins are closed on the right: a value's symbol is the number of edges below it.

    Attributes
    ----------
    edges
        One increasing array for each unit, or a single one that all units share.
    description
        How the edges were chosen, in words.

    Examples
    --------
    >>> binning = fit_binning([1.0, 2.0, 3.0, 4.0], bins=2)
    >>> binning.description, binning.edges[0].tolist()
    ('2 quantile bins per unit', [2.0])
    """

    edges: tuple[np.ndarray, ...]
    description: str

    def apply(self, values: Any) -> np.ndarray:
        """Turn values into symbols.

        Parameters
        ----------
        values
            (samples, units) numbers, or a vector for one unit.

        Returns
        -------
        numpy.ndarray
            The symbols, in the same shape and the smallest unsigned type that holds them.
        """
        matrix = as_numbers(values, "values")
        if len(self.edges) not in (1, matrix.shape[1]):
            raise InputError(
                f"This binning has edges for {len(self.edges)} units, but the values have {matrix.shape[1]}."
            )
        symbols = self.digitize(matrix)
        return symbols[:, 0] if matrix.shape[1] == 1 and np.ndim(values) == 1 else symbols

    def unit_edges(self, values: np.ndarray) -> tuple[np.ndarray, ...]:
        """The edges of each unit, also where all share them.

        Parameters
        ----------
        values
            A (samples, units) array, of which only the width is used.
        """
        return self.edges * values.shape[1] if len(self.edges) == 1 else self.edges

    def digitize(self, matrix: np.ndarray) -> np.ndarray:
        """`apply` without its checks.

        Parameters
        ----------
        matrix
            A (samples, units) array of finite numbers.
        """
        most = max(map(len, self.edges))
        symbols = np.zeros(matrix.shape, np.min_scalar_type(most))
        if most > _MOST_COMPARED or matrix.dtype.kind != "f":
            for unit, edges in enumerate(self.unit_edges(matrix)):
                symbols[:, unit] = np.searchsorted(edges, matrix[:, unit])
            return symbols
        # Comparisons on a chunk that stays in cache beat a binary search several times over.
        fold = max(1, _FOLDED_CELLS // matrix.shape[1])  # short rows lie side by side, to fill vectors
        levels = np.full((most, matrix.shape[1]), np.inf)
        for unit, edges in enumerate(self.unit_edges(matrix)):
            levels[: len(edges), unit] = edges
        if matrix.dtype == np.float32:  # compared as they are, with edges that are rounded down
            with np.errstate(over="ignore"):
                rounded = levels.astype(np.float32)
            levels = np.where(rounded > levels, np.nextafter(rounded, -np.inf), rounded)
        levels, step = np.tile(levels, fold), fold * max(1, _CELLS_PER_CHUNK // (fold * matrix.shape[1]))
        for first in range(0, len(matrix), step):
            chunk = np.require(matrix[first : first + step], levels.dtype, ["C", "W"])
            count_below(chunk.ravel(), levels, symbols[first : first + step].ravel())
        return symbols


def fit_binning(
    values: Any,
    edges: Any = None,
    *,
    bins: int | None = None,
    method: str | None = None,
    per: str = "unit",
    zero_bin: bool | None = None,
) -> Binning:
    """Choose bin edges from one sample, to apply to it or to others.

    Parameters
    ----------
    values
        (samples, units) numbers, or a vector for one unit.
    edges
        Fixed increasing edges, shared by all units or as one list for each. Nothing is then fitted.
    bins
        The most symbols that a unit gets, a bin of zeros included: from 2 to 65,536. The default is 4.
    method
        "quantile" (the default) makes bins equally full, as far as ties allow, and "uniform" equally wide.
        "distinct" does no binning: each distinct value is a symbol.
    per
        "unit" fits edges to each column, and "layer" one set to all values at once.
    zero_bin
        Whether a unit that is never negative keeps its exact zeros in a bin of their own, as suits a ReLU.
        By default it does when zero occurs more than once.

    Returns
    -------
    Binning
        The edges, with `apply` to use them.

    Examples
    --------
    >>> from infoatoms import fit_binning
    >>> binning = fit_binning([1.0, 2.0, 3.0, 4.0], bins=2)
    >>> binning.apply([0.5, 2.0, 2.1, 9.0]).tolist()
    [0, 0, 1, 1]
    """
    if edges is not None:
        if bins is not None or method is not None:
            raise InputError("Pass either fixed edges, or bins and a method to fit them, not both.")
        return _fixed(edges)
    method = "quantile" if method is None else method
    if method not in METHODS:
        raise InputError(f"Unknown binning method {method!r}; choose from {', '.join(METHODS)}.")
    if per not in ("unit", "layer"):
        raise InputError(f"per must be 'unit' or 'layer', not {per!r}.")
    bins = require_count(4 if bins is None else bins, "bins", 2, MAX_BINS)
    matrix = as_numbers(values, "values")
    pools = _sorted_columns(matrix) if per == "unit" else [np.sort(matrix, axis=None)]
    fitted, has_zero_bin = [], False
    for ordered in pools:
        fitted.append(_fit_edges(ordered, bins, method, zero_bin))
        has_zero_bin |= ordered[0] == 0 and fitted[-1][:1].tolist() == [0]
    kind = "distinct values" if method == "distinct" else f"{bins} {method} bins"
    return Binning(tuple(fitted), f"{kind} per {per}" + (", exact zeros apart" if has_zero_bin else ""))


def discretize(
    values: Any,
    edges: Any = None,
    *,
    bins: int | None = None,
    method: str | None = None,
    per: str = "unit",
    zero_bin: bool | None = None,
) -> np.ndarray:
    """Turn real values into symbols.

    Edges are fitted across samples, so a unit's symbol depends on its own value alone. Bins are closed on
    the right, so an edge at 0 gives a ReLU's exact zeros a symbol of their own.

    Parameters
    ----------
    values
        (samples, units) numbers, or a vector for one unit.
    edges, bins, method, per, zero_bin
        As for `fit_binning`. The default is four equally full bins for each unit.

    Returns
    -------
    numpy.ndarray
        Whole numbers from 0 that rise with the values, in the same shape.

    Examples
    --------
    >>> from infoatoms import discretize
    >>> discretize([0.0, 1e-7, 2.5, 4.0, 9.0], edges=[0, 2.5, 5]).tolist()
    [0, 1, 1, 2, 3]
    """
    return fit_binning(values, edges, bins=bins, method=method, per=per, zero_bin=zero_bin).apply(values)


def _sorted_columns(matrix: np.ndarray) -> Iterator[np.ndarray]:
    """A few are copied at once, so that each line of the cache is read once."""
    for first in range(0, matrix.shape[1], _COLUMNS_PER_COPY):
        some = matrix[:, first : first + _COLUMNS_PER_COPY]
        columns = np.empty(some.shape[::-1], some.dtype)
        for row in range(0, len(some), _ROWS_PER_COPY):
            columns[:, row : row + _ROWS_PER_COPY] = some[row : row + _ROWS_PER_COPY].T
        columns.sort()
        yield from columns


def _fixed(edges: Any) -> Binning:
    advice = (
        "edges must be finite, strictly increasing numbers such as [0, 2.5, 5], or one such list per unit."
    )
    try:
        lists = tuple(np.array(row, np.float64) for row in (edges if np.ndim(edges[0]) else [edges]))
    except (TypeError, ValueError, LookupError) as error:
        raise InputError(advice) from error
    if not all(row.ndim == 1 and np.isfinite(row).all() and (row[1:] > row[:-1]).all() for row in lists):
        raise InputError(advice)
    shown = ", ".join(f"{edge:g}" for edge in lists[0].tolist()) if len(lists) == 1 else "per unit"
    return Binning(lists, f"fixed edges {shown}")


def _fit_edges(ordered: np.ndarray, bins: int, method: str, zero_bin: bool | None) -> np.ndarray:
    """Edges for one sorted pool of values."""
    if method == "quantile" and ordered[0] != 0 and bins < len(ordered):
        ranks = _even_ranks(len(ordered), bins)
        if ((values := ordered[ranks - 1]) < ordered[ranks]).all():  # no ties in the way, as is usual
            return values
    steps = ordered[1:] != ordered[:-1]
    if method == "distinct" or (method == "quantile" and np.count_nonzero(steps) < bins):
        return ordered[:-1][steps]
    zeros = int(np.searchsorted(ordered, ordered[0], "right")) if ordered[0] == 0 else 0
    has_zero_bin = zeros > 1 if zero_bin is None else zero_bin and zeros > 0
    fractions = np.arange(bins - 1) / (bins - 1) if has_zero_bin else np.arange(1, bins) / bins
    if method == "uniform":
        low, high = float(ordered[0]), float(ordered[-1])
        edges = 2 * (low / 2 + fractions * (high / 2 - low / 2))  # halved, or the range could overflow
        return np.unique(edges[edges < high])
    first = zeros if has_zero_bin else 0
    return _quantile_edges(ordered, np.rint(first + fractions * (len(ordered) - first)).astype(np.int64))


@lru_cache(maxsize=4)
def _even_ranks(n_values: int, bins: int) -> np.ndarray:
    return np.rint(np.arange(1, bins) / bins * n_values).astype(np.int64)


def _quantile_edges(ordered: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Cut as near to each rank as ties allow, so that a saturated unit does not fall into one bin."""
    values = ordered[ranks - 1]
    if (values < ordered[ranks]).all():
        return values
    below, above = np.searchsorted(ordered, values), np.searchsorted(ordered, values, "right")
    go_down = (above == len(ordered)) | ((ranks - below < above - ranks) & (below > 0))
    return np.unique(ordered[np.where(go_down, below, above) - 1])
