"""Whether rows are a time series, and not independent or merely sorted."""

import numpy as np

from infoatoms.information.data.binning import discretize
from infoatoms.information.data.episodes import Episodes
from infoatoms.information.data.sparsity import FEWEST_SAMPLES
from infoatoms.information.data.symbols import as_symbols

# The sources decide. A target that is wrongly thought slow costs nothing, so faint signs of that suffice.
_SOURCES_LEVEL, _TARGET_LEVEL = 0.002, 0.1
_LAGS = (1, 2)
_CLEAR_JUMP = 3.5  # standard errors
# Means over this many stretches show drift that is faint from row to row, and series that are interleaved.
_STRETCHES = (8, 32, 128)
# With no more runs than this, a class was put in place and did not come and go.
_RUNS_PER_SORTED_CLASS = 4
_ROWS_PER_SORTED_VALUE = 8


def is_series(sources: np.ndarray, classes: np.ndarray, is_quantity: bool) -> bool:
    """Whether both the target and a source resemble their past. If either does not, rows may be permuted.

    Sorted or cycling classes put a pattern into any source that tells of them, so there a source must
    resemble its past even given the class.
    """
    frequencies, n_runs = np.bincount(classes) / len(classes), _count_runs(classes)
    n_classes, given = np.count_nonzero(frequencies), np.zeros_like(classes)
    # Numbering may hide a pattern among many classes, so the commonest is looked at by itself too.
    target = np.column_stack((classes, classes == frequencies.argmax()))
    if n_classes > 1 and not _depend_on_time(target, given, _TARGET_LEVEL):
        return False
    if is_quantity and n_runs == n_classes:
        given = np.arange(len(classes)) // _ROWS_PER_SORTED_VALUE
    elif not is_quantity and n_runs <= _RUNS_PER_SORTED_CLASS * n_classes:
        given = _conditions(sources, classes)
    elif not is_quantity and n_runs >= (1 - frequencies @ frequencies) * len(classes):
        given = classes
    return _depend_on_time(sources, given, _SOURCES_LEVEL) and not _are_sorted(sources)


def episodes_are_series(
    sources: np.ndarray, classes: np.ndarray, is_quantity: bool, episodes: Episodes
) -> bool:
    """Whether each episode resembles the last, as trials cut from one drifting recording do."""
    if len(episodes.lengths) < FEWEST_SAMPLES:
        return False
    means = [
        np.add.reduceat(column[episodes.rows], episodes.starts, dtype=float) / episodes.lengths
        for column in (*sources.T, classes)
    ]
    target = means.pop()
    are_labels = not is_quantity and np.array_equal(target, np.rint(target))
    coded = target if are_labels else discretize(target)
    return is_series(np.column_stack(means), coded.astype(np.int64), not are_labels)


def change_together(sources: np.ndarray, classes: np.ndarray, episodes: Episodes) -> bool:
    """Whether within episodes the sources jump where the target changes, as between unmarked trials."""
    within = episodes.steps[1:] > 0
    changes = np.diff(classes[episodes.rows])[within] != 0
    if not 0 < changes.sum() < len(changes) / 2:
        return False
    squares = (np.diff(column[episodes.rows].astype(float))[within] ** 2 for column in sources.T)
    jumps = sum(squares, np.zeros(len(changes)))
    return bool(jumps[changes].mean() - jumps.mean() > _CLEAR_JUMP * jumps.std() / np.sqrt(changes.sum()))


def _time_p_values(columns: np.ndarray, given: np.ndarray) -> np.ndarray:
    """For each column, the least p-value of its tests for being independent over time within classes."""
    from scipy.special import chdtrc

    n_rows, counts = len(given), np.bincount(given)[given]
    # Centring makes rows of one class correlate negatively.
    chances = [-1 * (given[lag:] == given[:-lag]) / (counts[lag:] - 1).clip(1) for lag in _LAGS]
    starts = [np.arange(count) * n_rows // count for count in _STRETCHES if 2 * count <= n_rows]
    sizes = [np.diff(firsts, append=n_rows) for firsts in starts]
    scores = np.zeros((columns.shape[1], len(_LAGS) + len(starts)))
    for score, column in zip(scores, columns.T, strict=True):
        values = centred(column, given)
        squares = values**2
        if (variance := squares.sum() / max(n_rows - np.sum(1 / counts), 1)) < 1e-12:
            continue
        for test, (lag, chance) in enumerate(zip(_LAGS, chances, strict=True)):
            products = values[lag:] * values[:-lag] - chance * (squares[lag:] + squares[:-lag]) / 2
            # Rare or bursting values make the products more variable than the variance suggests.
            score[test] = products.sum() ** 2 / max(products @ products, n_rows * variance**2)
        for test, (firsts, size) in enumerate(zip(starts, sizes, strict=True), start=len(_LAGS)):
            score[test] = np.sum(np.add.reduceat(values, firsts) ** 2 / size) / variance
    degrees = [1] * len(_LAGS) + [len(firsts) - 1 for firsts in starts]
    return chdtrc(degrees, scores).min(axis=1) * len(degrees)


def centred(column: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """A column less the mean of each row's class."""
    return column - (np.bincount(classes, column) / np.bincount(classes).clip(1))[classes]


def _depend_on_time(columns: np.ndarray, given: np.ndarray, level: float) -> bool:
    return bool(_time_p_values(columns, given).min() * columns.shape[1] < level)


def _count_runs(states: np.ndarray) -> int:
    return 1 + int(np.count_nonzero(np.diff(states)))


def _are_sorted(sources: np.ndarray) -> bool:
    """Whether the rows list every combination of the sources in turn, as a repeated truth table does."""
    n_runs = 1 + np.count_nonzero((sources[1:] != sources[:-1]).any(axis=1))
    if n_runs > len(sources) / 2:
        return False
    symbols = as_symbols(discretize(sources, method="distinct"), "sources")
    return n_runs == symbols.joint()[1] == symbols.sizes.prod(dtype=float)


def _conditions(sources: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Each run of a class, cut where a source mostly varies by one step: two conditions share a label."""
    is_first = np.diff(classes, prepend=-1) != 0
    firsts = np.flatnonzero(is_first)
    for first, rows in zip(firsts, np.split(sources, firsts[1:]), strict=True):
        if len(rows) >= 2 * FEWEST_SAMPLES:
            before, explained = np.arange(1, len(rows)), np.zeros(len(rows) - 1)
            for column in rows.T:
                sums = np.cumsum(column - column.mean())[:-1]
                explained = np.maximum(
                    explained, sums**2 / (before * before[::-1] * max(column.var(), 1e-12))
                )
            is_first[first + 1 + explained.argmax()] = explained.max() > 0.5
    return np.cumsum(is_first) - 1
