"""Reorderings of the target that break its tie to the sources and keep as much else as they can."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from infoatoms.errors import InputError
from infoatoms.information.data.symbols import as_symbols
from infoatoms.information.data.tables import require_count, require_same_length
from infoatoms.information.kernels.states import kernel

SURROGATES = ("permutation", "shift", "circular", "blocks")
MAX_SURROGATES = 1_000_000
_BLOCKS_PER_EPISODE = 5

Draw = Callable[[np.random.Generator], np.ndarray]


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

    def pairing(self, places: np.ndarray) -> np.ndarray:
        """The row order in which `rows[i]` meets `rows[places[i]]`."""
        order = np.empty_like(self.rows)
        order[self.rows] = self.rows[places]
        return order


def as_episodes(ids: Any, n_samples: int) -> Episodes:
    """Group rows by episode, which may be interleaved. Without ids, all rows are one episode."""
    if ids is None:
        return Episodes(np.arange(n_samples), np.array([n_samples]))
    numbers, _ = as_symbols(ids, "episodes").joint()
    require_same_length(episodes=len(numbers), data=n_samples)
    return Episodes(np.argsort(numbers, kind="stable"), np.bincount(numbers))


class Surrogates(NamedTuple):
    """A named supply of row orders for the target."""

    name: str
    n_draws: int
    draw: Draw


def choose_surrogates(
    kind: Any, count: int, episodes: Episodes, timed: bool, target: np.ndarray, block_length: int | None
) -> Surrogates:
    """The surrogates asked for, or those that suit the data. `target` has the samples on its last axis."""
    n_samples = len(episodes.rows)
    count = require_count(count, "n_surrogates", 1, MAX_SURROGATES)
    if block_length is not None and not (isinstance(kind, str) and kind == "blocks"):
        raise InputError("block_length applies only with surrogates='blocks'.")
    if callable(kind):
        return Surrogates("custom", count, lambda rng: _checked(kind(rng), n_samples))
    if kind is not None and not isinstance(kind, str):
        if not hasattr(kind, "__len__") or not len(kind):
            raise InputError("surrogates takes a name, function or row orders; n_surrogates is their number.")
        given = iter(kind)
        return Surrogates("custom", len(kind), lambda rng: _checked(next(given), n_samples))
    if kind is not None and kind not in SURROGATES:
        raise InputError(
            f"Unknown surrogates {kind!r}; choose from {', '.join(SURROGATES)}, or pass your own."
        )
    if kind == "permutation" or (kind is None and not timed):
        return Surrogates("permutation", count, lambda rng: rng.permutation(n_samples))
    if len(episodes.lengths) > 1 and _constant_within(episodes, target):
        # Nothing that moves the target within an episode would change it.
        return Surrogates("episode", count, _swapping(episodes))
    if kind == "blocks":
        return Surrogates("blocks", count, _shuffling_blocks(episodes, block_length))
    shift = _shifting(episodes, mirrored=kind != "circular")
    return Surrogates(kind or "shift", count, lambda rng: episodes.pairing(shift(rng)))


def _constant_within(episodes: Episodes, target: np.ndarray) -> bool:
    first_rows = episodes.rows[episodes.starts].repeat(episodes.lengths)
    return np.array_equal(target[..., episodes.rows], target[..., first_rows])


def _swapping(episodes: Episodes) -> Draw:
    starts = episodes.starts
    return lambda rng: episodes.pairing(rng.permutation(starts).repeat(episodes.lengths))


def _shifting(episodes: Episodes, mirrored: bool) -> Draw:
    """Places after moving each episode in time by its own amount, zero included.

    What runs off the end comes round from the start, across a seam that lacks the series' autocorrelation. On
    short episodes that doubles the false alarms. Running back from the end instead errs as much the other
    way, so with `mirrored` each episode does one or the other at random.
    """
    lengths = episodes.lengths
    return lambda rng: _moved(lengths, rng.integers(2 * lengths), mirrored & (rng.random(len(lengths)) < 0.5))


@kernel
def _moved(lengths: np.ndarray, shifts: np.ndarray, reflect: np.ndarray) -> np.ndarray:
    """Read each episode from a loop that holds it twice, the second time backwards if it is to reflect."""
    places, start = np.empty(lengths.sum(), np.int64), 0
    for episode in range(len(lengths)):
        length, step = lengths[episode], shifts[episode]
        for i in range(length):
            second_lap = 2 * length - 1 - step if reflect[episode] else step - length
            places[start + i] = start + (step if step < length else second_lap)
            step = step + 1 if step + 1 < 2 * length else 0
        start += length
    return places


def _shuffling_blocks(episodes: Episodes, block_length: int | None) -> Draw:
    """Turn each episode, cut it into blocks, and shuffle those."""
    if block_length is None:
        spans = (-(-episodes.lengths // _BLOCKS_PER_EPISODE)).repeat(episodes.lengths)
    else:
        spans = np.array(require_count(block_length, "block_length", 1))
    firsts = np.flatnonzero(episodes.steps % spans == 0)
    sizes = np.diff(firsts, append=len(episodes.rows))
    owners, shift = np.searchsorted(episodes.starts, firsts, "right"), _shifting(episodes, mirrored=True)

    def draw(rng: np.random.Generator) -> np.ndarray:
        order = np.lexsort((rng.random(len(firsts)), owners))
        moves = firsts[order] - (np.cumsum(sizes[order]) - sizes[order])
        return episodes.pairing(shift(rng)[np.arange(len(episodes.rows)) + moves.repeat(sizes[order])])

    return draw


def _checked(order: Any, n_samples: int) -> np.ndarray:
    order = np.asarray(order)
    if (
        order.shape != (n_samples,)
        or order.dtype.kind not in "iu"
        or (np.sort(order) != np.arange(n_samples)).any()
    ):
        raise InputError(
            f"Each of your surrogates must be an order of the target's rows, holding each of 0 to "
            f"{n_samples - 1} once, as rng.permutation({n_samples}) does. Pass row numbers, not values."
        )
    return order
