"""Reorderings of the target that break its tie to the sources and keep as much else as they can."""

from collections.abc import Callable
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from infoatoms.errors import InputError
from infoatoms.information.data.episodes import Episodes
from infoatoms.information.data.tables import require_count
from infoatoms.information.inference.dependence import N_BLOCKS, Rows
from infoatoms.information.kernels.states import kernel

SURROGATES = ("permutation", "episode", "shift", "circular", "blocks")
MAX_SURROGATES = 1_000_000
_BLOCKS_PER_EPISODE = 5
_MEMORIES_PER_STRETCH = 60

Draw = Callable[[np.random.Generator], np.ndarray]


class Surrogates(NamedTuple):
    """A named supply of row orders for the target. If any permutations will do, there is a shortcut."""

    name: str
    n_draws: int
    draw: Draw
    are_any_permutations: bool = False


def choose_surrogates(
    kind: Any, count: int, rows: Rows, classes: np.ndarray, block_length: int | None
) -> Surrogates:
    """The surrogates asked for, or those that suit the rows."""
    n_samples, episodes = rows.n_samples, rows.episodes
    count = require_count(count, "n_surrogates", 1, MAX_SURROGATES)
    if block_length is not None and not (isinstance(kind, str) and kind == "blocks"):
        raise InputError("block_length applies only with surrogates='blocks'.")
    if callable(kind):
        return Surrogates("custom", count, lambda rng: _checked(kind(rng), n_samples))
    if kind is not None and not isinstance(kind, str):
        if not hasattr(kind, "__len__") or not len(kind):
            raise InputError("surrogates takes a name, function or row orders; n_surrogates is their number.")
        given = cycle(kind)
        return Surrogates("custom", len(kind), lambda rng: _checked(next(given), n_samples))
    if kind is not None and kind not in SURROGATES:
        raise InputError(
            f"Unknown surrogates {kind!r}; choose from {', '.join(SURROGATES)}, or pass your own."
        )
    if episodes is None:
        return Surrogates("permutation", count, lambda rng: rng.permutation(n_samples), True)
    # Nothing that moves the target within an episode would change it, if it is constant there.
    if len(episodes.lengths) > 1 and (kind is None or _constant_within(episodes, classes)):
        kind = "episode"
    if kind == "blocks":
        return Surrogates("blocks", count, _shuffling_blocks(episodes, block_length))
    stretch = max(_MEMORIES_PER_STRETCH * max(rows.memory, rows.source_memory), n_samples / N_BLOCKS)
    shift = _shifting(episodes, kind or "shift", np.inf if kind == "circular" else stretch)
    held = _run_starts(episodes, classes) if rows.has_unmarked_trials else slice(None)
    return Surrogates(kind or "shift", count, lambda rng: episodes.pairing(shift(rng)[held]))


def _run_starts(episodes: Episodes, classes: np.ndarray) -> np.ndarray:
    """Where each step's run of one class began. A surrogate held over runs stays in step with trials."""
    is_first = (episodes.steps == 0) | (np.diff(classes[episodes.rows], prepend=-1) != 0)
    return np.flatnonzero(is_first)[np.cumsum(is_first) - 1]


def _constant_within(episodes: Episodes, classes: np.ndarray) -> bool:
    first_rows = episodes.rows[episodes.starts].repeat(episodes.lengths)
    return np.array_equal(classes[episodes.rows], classes[first_rows])


def _shifting(episodes: Episodes, kind: str, stretch: float = np.inf) -> Draw:
    """Places after each episode reads the target from a random step: its own or, for "episode", another's.

    What runs off the end comes round from the start, across a seam that lacks the series' autocorrelation. On
    short episodes that doubles the false alarms. Running back from the end instead errs as much the other
    way, so each episode does one or the other at random, unless it is to be "circular".

    A periodic target would come back into step with itself, so a long episode moves in several stretches.
    """
    lengths, starts = episodes.lengths, episodes.starts
    owners, sizes = episodes.stretches(stretch)

    def draw(rng: np.random.Generator) -> np.ndarray:
        read = rng.permutation(len(lengths))[owners] if kind == "episode" else owners
        reflect = (kind != "circular") & (rng.random(len(read)) < 0.5)
        return _read(sizes, starts[read], lengths[read], rng.integers(2 * lengths[read]), reflect)

    return draw


@kernel
def _read(
    sizes: np.ndarray, starts: np.ndarray, lengths: np.ndarray, shifts: np.ndarray, reflect: np.ndarray
) -> np.ndarray:
    """Fill each stretch from a loop that holds an episode twice, the second time backwards if it reflects."""
    places, filled = np.empty(sizes.sum(), np.int64), 0
    for stretch in range(len(sizes)):
        length, step = lengths[stretch], shifts[stretch]
        for i in range(sizes[stretch]):
            second_lap = 2 * length - 1 - step if reflect[stretch] else step - length
            places[filled + i] = starts[stretch] + (step if step < length else second_lap)
            step = step + 1 if step + 1 < 2 * length else 0
        filled += sizes[stretch]
    return places


def _shuffling_blocks(episodes: Episodes, block_length: int | None) -> Draw:
    """Turn each episode, cut it into blocks, and shuffle those."""
    if block_length is None:
        spans = (-(-episodes.lengths // _BLOCKS_PER_EPISODE)).repeat(episodes.lengths)
    else:
        spans = np.array(require_count(block_length, "block_length", 1))
    firsts = np.flatnonzero(episodes.steps % spans == 0)
    sizes = np.diff(firsts, append=len(episodes.rows))
    owners, shift = np.searchsorted(episodes.starts, firsts, "right"), _shifting(episodes, "shift")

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
