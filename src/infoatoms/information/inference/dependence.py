"""Whether rows depend on their neighbours, over how many steps, and which blocks of them are independent."""

from typing import NamedTuple

import numpy as np

from infoatoms.information.data.episodes import Episodes

N_BLOCKS = 16
FEWEST_BLOCKS = 4
_MEMORIES_PER_BLOCK = 5
_FALSE_NOTICE = 0.001
# With no more runs than this, a class was put in place and did not come and go.
_RUNS_PER_SORTED_CLASS = 4
_ROWS_PER_SORTED_VALUE = 8
_SLOWEST_SOURCES = 4


class Rows(NamedTuple):
    """How a sample's rows are related. `episodes` is None if they are independent.

    `memory` is how many steps are worth one independent sample of the sources' tie to the target, and
    `source_memory` how many are of the sources alone.
    """

    n_samples: int
    description: str
    episodes: Episodes | None = None
    memory: float = 1.0
    source_memory: float = 1.0

    def blocks(self, rng: np.random.Generator) -> np.ndarray:
        """A block for each row: 16 that are about independent and equally large, or 8 or 4 if need be."""
        if self.episodes is None:
            return (rng.permutation(self.n_samples) % N_BLOCKS).astype(np.uint8)
        lengths = self.episodes.lengths
        room = max(len(lengths), self.n_samples / (_MEMORIES_PER_BLOCK * self.memory), FEWEST_BLOCKS)
        n_blocks = min(N_BLOCKS, 2 ** int(np.log2(room)))
        if len(lengths) < n_blocks:
            in_time = np.arange(self.n_samples) * n_blocks // self.n_samples
        else:
            by_length = np.lexsort((rng.random(len(lengths)), lengths))
            in_time = (np.argsort(by_length) % n_blocks).repeat(lengths)
        return self.episodes.by_row(in_time.astype(np.uint8))


def is_series(sources: np.ndarray, classes: np.ndarray, is_quantity: bool) -> bool:
    """Whether both the target and a source resemble their last row. If either does not, rows may be permuted.

    Sorted or cycling classes put a pattern into any source that tells of them, so there a source must
    resemble its last row even given the class.
    """
    from scipy.special import ndtri

    n_samples, frequencies = len(classes), np.bincount(classes) / len(classes)
    n_runs, same = 1 + np.count_nonzero(np.diff(classes)), frequencies @ frequencies
    variance = same + same**2 - 2 * np.sum(frequencies**3)
    persistence = (1 - n_runs / n_samples - same) / np.sqrt(variance / n_samples) if same < 1 else np.inf
    given = np.zeros_like(classes)
    if max(abs(float(persistence)), _lag_scores(classes[:, None], given).item()) < -ndtri(_FALSE_NOTICE / 2):
        return False
    if is_quantity and n_runs == len(frequencies):
        given = np.arange(n_samples) // _ROWS_PER_SORTED_VALUE
    elif not is_quantity and (persistence <= 0 or n_runs <= _RUNS_PER_SORTED_CLASS * len(frequencies)):
        given = classes
    return bool(_lag_scores(sources, given).max() > -ndtri(_FALSE_NOTICE / 2 / sources.shape[1]))


def memories(sources: np.ndarray, classes: np.ndarray, episodes: Episodes) -> tuple[float, float]:
    """`Rows.memory` and `source_memory`: by what time inflates the variance of the slowest covariances."""
    sources, classes = sources[episodes.rows], classes[episodes.rows]
    slowest = np.argsort(_lag_scores(sources, classes))[-_SLOWEST_SOURCES:]
    own = np.array([_autocorrelation(_centred(sources[:, j], classes)) for j in slowest])
    joint, alone = (
        max(1.0, 2 * np.cumsum((own * other).mean(axis=0)).max() - 1)
        for other in (_autocorrelation(classes - classes.mean()), own)
    )
    return joint, alone


def _centred(column: np.ndarray, classes: np.ndarray) -> np.ndarray:
    return column - (np.bincount(classes, column) / np.bincount(classes).clip(1))[classes]


def _lag_scores(sources: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """For each column, in standard errors, how far its autocorrelation within classes is from chance."""
    counts, scores = np.bincount(classes)[classes], np.zeros(sources.shape[1])
    # Centring makes neighbours of one class correlate negatively.
    chance = np.where((np.diff(classes) == 0) & (counts[1:] > 1), -1 / (counts[1:] - 1).clip(1), 0)
    for j, column in enumerate(sources.T):
        centred = _centred(column.astype(float), classes)
        squares = centred**2
        products = centred[1:] * centred[:-1] - chance * (squares[1:] + squares[:-1]) / 2
        # Rare or bursting values make the products more variable than the squares suggest.
        variance = max(products @ products, squares.sum() ** 2 / len(squares))
        scores[j] = abs(products.sum()) / np.sqrt(variance) if variance > 1e-12 else 0.0
    return scores


def _autocorrelation(centred: np.ndarray) -> np.ndarray:
    """At the lags from 0 to a quarter of the series; zeros for a constant."""
    from scipy.fft import irfft, next_fast_len, rfft

    n_lags = len(centred) // 4
    size = next_fast_len(len(centred) + n_lags, real=True)
    covariance = irfft(np.abs(rfft(centred, size)) ** 2, size)[:n_lags]
    return covariance / max(covariance[0], 1e-12)
