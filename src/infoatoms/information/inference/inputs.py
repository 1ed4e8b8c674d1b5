"""Checking what users pass to the `analyze` family, and making a sample of it."""

from typing import Any, NamedTuple

import numpy as np

from infoatoms.errors import InputError
from infoatoms.information.data.episodes import as_episodes
from infoatoms.information.data.given import Given
from infoatoms.information.data.preparation import BinOptions
from infoatoms.information.data.sparsity import FEWEST_SAMPLES, TooFewSamplesError
from infoatoms.information.data.subsets import Selection
from infoatoms.information.data.tables import as_numbers, read_blocks
from infoatoms.information.display import count_of
from infoatoms.information.inference.dependence import Rows, find_rows
from infoatoms.information.inference.determined import without_determined
from infoatoms.information.inference.samples import Sample, binned_sample, gaussian_sample
from infoatoms.information.inference.series_detection import centred
from infoatoms.information.measures.catalogue import GAUSSIAN


class Method(NamedTuple):
    """The measures, and how the sources and the target are binned. With `discrete`, both are symbols."""

    measures: tuple[str, ...]
    binning: tuple[BinOptions, BinOptions]
    discrete: bool

    def checked(self) -> "Method":
        refuse_unused_binning(self.discrete or GAUSSIAN in self.measures, *self.binning)
        return self

    def read_sources(self, sources: Any) -> list[np.ndarray]:
        if GAUSSIAN in self.measures:
            return [as_numbers(sources, "sources")]
        return read_blocks(sources, "sources")

    def sample(
        self, sources: list[np.ndarray], target: list[np.ndarray], selection: Selection, given: Given | None
    ) -> Sample:
        sources, in_sources = without_determined(sources, given)
        target, in_target = without_determined(target, given)
        if GAUSSIAN in self.measures:
            sample = gaussian_sample(sources[0], target, selection, given)
        else:
            binning = None if self.discrete else self.binning
            sample = binned_sample(sources, target, selection, self.measures, binning, given)
        for count, side in (in_sources, "source"), (in_target, "target"):
            if count:
                sample.description += f"; what is given determines {count_of(count, f'{side} column')}"
        return sample


def refuse_unused_binning(is_unbinned: bool, *options: BinOptions) -> None:
    """Binning options that would be ignored are a mistake."""
    if is_unbinned and not all(each.are_default for each in options):
        raise InputError(
            "Nothing is binned with discrete=True or a Gaussian measure; drop the binning options."
        )


def lagged_rows(lag: Any, episode_ids: Any, n_samples: int) -> tuple[Any, Any, Any]:
    """The rows of the sources, those of the target `lag` steps later in the same episode, and their ids."""
    if isinstance(lag, bool) or not isinstance(lag, int | np.integer):
        raise InputError(f"lag is a whole number of rows, not {lag!r}.")
    if lag == 0:
        return slice(None), slice(None), episode_ids
    episodes = as_episodes(episode_ids, n_samples)
    distance = abs(int(lag))
    later = np.flatnonzero(episodes.steps >= distance)
    if len(later) < FEWEST_SAMPLES:
        raise TooFewSamplesError(
            f"Only {len(later)} rows have another {distance} row(s) away in the same episode; lower the lag, "
            "or record longer episodes."
        )
    ids = None if episode_ids is None else np.arange(len(episodes.lengths)).repeat(episodes.lengths)[later]
    first, second = episodes.rows[later - distance], episodes.rows[later]
    return (first, second, ids) if lag > 0 else (second, first, ids)


def rows_of(sample: Sample, episode_ids: Any, surrogates: Any) -> Rows:
    """How the rows are related. A pattern in time that only follows what is given is none."""
    sources = sample.sources
    if sample.given is not None:
        sources = np.array([centred(column, sample.given.strata) for column in sources.T], np.float32).T
    return find_rows(sources, sample.classes, sample.is_quantity, episode_ids, surrogates)
