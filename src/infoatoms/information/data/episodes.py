"""Which rows follow one another in time."""

from typing import Any, NamedTuple

import numpy as np

from infoatoms.information.data.symbols import as_symbols
from infoatoms.information.data.tables import require_same_length


class Episodes(NamedTuple):
    """`rows` lists the samples episode by episode, in time order; `lengths` says how many each has."""

    rows: np.ndarray
    lengths: np.ndarray

    @property
    def starts(self) -> np.ndarray:
        """Where each episode begins in `rows`."""
        return np.cumsum(self.lengths) - self.lengths

    @property
    def steps(self) -> np.ndarray:
        """For each entry of `rows`, its step within its episode."""
        return np.arange(len(self.rows)) - self.starts.repeat(self.lengths)

    def stretches(self, shortest: float) -> tuple[np.ndarray, np.ndarray]:
        """Each stretch's episode and length, once episodes are cut into stretches of `shortest` or more."""
        cuts = np.maximum(self.lengths // shortest, 1).astype(np.int64)
        owners = np.arange(len(cuts)).repeat(cuts)
        number = np.arange(len(owners)) - (np.cumsum(cuts) - cuts)[owners]
        return owners, (self.lengths[owners] + number) // cuts[owners]

    def by_row(self, values: np.ndarray) -> np.ndarray:
        """Values that are listed as `rows` is, put back in the order of the data."""
        ordered = np.empty_like(values)
        ordered[self.rows] = values
        return ordered

    def pairing(self, places: np.ndarray) -> np.ndarray:
        """The row order in which `rows[i]` meets `rows[places[i]]`."""
        return self.by_row(self.rows[places])


def as_episodes(ids: Any, n_samples: int) -> Episodes:
    """Group rows by episode, which may be interleaved. Without ids, all rows are one episode."""
    if ids is None:
        return Episodes(np.arange(n_samples, dtype=np.int64), np.array([n_samples], np.int64))
    numbers, _ = as_symbols(ids, "episodes").joint()
    require_same_length(episodes=len(numbers), data=n_samples)
    return Episodes(np.argsort(numbers, kind="stable"), np.bincount(numbers))
