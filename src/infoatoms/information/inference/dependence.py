"""Over how many steps the rows of a series depend on each other, and which blocks of them do not."""

from typing import Any, NamedTuple

import numpy as np

from infoatoms.information.data.episodes import Episodes, as_episodes
from infoatoms.information.display import count_of
from infoatoms.information.inference.series_detection import (
    centred,
    change_together,
    episodes_are_series,
    is_series,
)

N_BLOCKS = 16
FEWEST_BLOCKS = 4
_MEMORIES_PER_BLOCK = 5
_SLOWEST_SOURCES = 4


class Rows(NamedTuple):
    """How a sample's rows are related. `episodes` is None if they are independent.

    `memory` is how many steps are worth one independent sample of the sources' tie to the target, and
    `source_memory` how many are of the sources alone. Unmarked trials show only in the target's changes.
    """

    n_samples: int
    description: str
    episodes: Episodes | None = None
    memory: float = 1.0
    source_memory: float = 1.0
    has_unmarked_trials: bool = False

    @property
    def least_p_value(self) -> float:
        """One series has as many different shifts as it has memories; a random walk has a handful."""
        return self.memory / self.n_samples if self.episodes and len(self.episodes.lengths) == 1 else 0.0

    def blocks(self, rng: np.random.Generator, most: int = N_BLOCKS) -> np.ndarray:
        """A block for each row: `most` that are about independent and equally large, or as few as 4."""
        if self.episodes is None:
            return (rng.permutation(self.n_samples) % most).astype(np.uint8)
        lengths, shortest = self.episodes.lengths, _MEMORIES_PER_BLOCK * self.memory
        room = max(len(lengths), self.n_samples / shortest, FEWEST_BLOCKS)
        n_blocks = min(most, 2 ** int(np.log2(room)))
        if len(lengths) < n_blocks:
            in_time = np.arange(self.n_samples) * n_blocks // self.n_samples
        else:
            lengths = self.episodes.stretches(max(shortest, self.n_samples / most))[1]
            by_length = np.lexsort((rng.random(len(lengths)), lengths))
            in_time = (np.argsort(by_length) % n_blocks).repeat(lengths)
        return self.episodes.by_row(in_time.astype(np.uint8))


def find_rows(
    sources: np.ndarray, classes: np.ndarray, is_quantity: bool, episode_ids: Any, surrogates: Any = None
) -> Rows:
    """Independent rows or a time series: as the user's ids or kind of surrogates say, or as the data show."""
    n_samples, data = len(classes), (sources, classes, is_quantity)
    kind = surrogates if isinstance(surrogates, str) else None
    episodes, is_open = as_episodes(episode_ids, n_samples), episode_ids is None and kind is None
    if kind == "permutation" or (is_open and not is_series(*data)):
        return Rows(n_samples, "independent")
    description = f"a time series of {count_of(len(episodes.lengths), 'episode')}"
    if is_open:
        description = "a time series, as neighbours are alike (permutation surrogates override this)"
    elif kind is None and episodes_are_series(*data, episodes):
        description = "one time series, as neighbouring episodes are alike (episode surrogates override this)"
        episodes = episodes._replace(lengths=np.array([n_samples]))
    series = sources, classes, episodes
    return Rows(
        n_samples, description, episodes, *memories(*series), kind is None and change_together(*series)
    )


def memories(sources: np.ndarray, classes: np.ndarray, episodes: Episodes) -> tuple[float, float]:
    """`Rows.memory` and `source_memory`: by what time inflates the variance of the slowest covariances."""
    sources, classes = sources[episodes.rows], classes[episodes.rows]
    slowest = np.argsort(-_variance_between_stretches(sources, classes))[:_SLOWEST_SOURCES]
    own = np.array([_autocorrelation(centred(sources[:, j], classes)) for j in slowest])
    joint, alone = (
        max(1.0, 2 * np.cumsum((own * other).mean(axis=0)).max() - 1)
        for other in (_autocorrelation(classes - classes.mean()), own)
    )
    return joint, alone


def _variance_between_stretches(sources: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Each source's share of variance that lies between stretches of time, rather than within them."""
    firsts = np.arange(0, len(classes), int(np.sqrt(len(classes))))
    columns = (centred(column, classes) for column in sources.T)
    return np.array(
        [np.sum(np.add.reduceat(each, firsts) ** 2) / max(each @ each, 1e-12) for each in columns]
    )


def _autocorrelation(values: np.ndarray) -> np.ndarray:
    """Of centred values, at the lags from 0 to a quarter of the series; zeros for a constant."""
    from scipy.fft import irfft, next_fast_len, rfft

    n_lags = len(values) // 4
    size = next_fast_len(len(values) + n_lags, real=True)
    covariance = irfft(np.abs(rfft(values, size)) ** 2, size)[:n_lags]
    return covariance / max(covariance[0], 1e-12)
