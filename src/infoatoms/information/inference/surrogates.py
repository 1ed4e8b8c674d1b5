"""Reorderings of the target that break its tie to the sources and keep as much else as they can."""

from collections.abc import Callable
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from infoatoms.errors import InputError
from infoatoms.information.data.episodes import Episodes
from infoatoms.information.data.given import Given
from infoatoms.information.data.tables import require_count
from infoatoms.information.inference.dependence import N_BLOCKS, Rows
from infoatoms.information.inference.determined import NEIGHBOURS
from infoatoms.information.inference.stratified import matching_quantiles, permuting_within
from infoatoms.information.kernels.states import kernel

SURROGATES = ("permutation", "episode", "shift", "circular", "blocks")
MAX_SURROGATES = 1_000_000
_BLOCKS_PER_EPISODE = 5
_MEMORIES_PER_STRETCH = 60

Draw = Callable[[np.random.Generator], np.ndarray]


class Surrogates(NamedTuple):
    """A named supply of row orders for the target. If any permutations will do, there is a shortcut.

    Those that `may_forget` lose some of the target's memory, or of its tie to what is given, and so cannot
    settle a test by themselves.
    """

    name: str
    n_draws: int
    draw: Draw
    are_any_permutations: bool = False
    may_forget: bool = False


def choose_surrogates(
    kind: Any,
    count: int,
    rows: Rows,
    classes: np.ndarray,
    block_length: int | None,
    given: Given | None = None,
) -> Surrogates:
    """The surrogates asked for, or those that suit the rows. They keep each row within its stratum."""
    strata = None if given is None else given.strata
    n_samples, episodes = rows.n_samples, rows.episodes
    count = require_count(count, "n_surrogates", 1, MAX_SURROGATES)
    if block_length is not None and not (isinstance(kind, str) and kind == "blocks"):
        raise InputError("block_length applies only with surrogates='blocks'.")
    if callable(kind):
        return Surrogates("custom", count, lambda rng: _checked(kind(rng), n_samples, strata))
    if kind is not None and not isinstance(kind, str):
        if not hasattr(kind, "__len__") or not len(kind):
            raise InputError("surrogates takes a name, function or row orders; n_surrogates is their number.")
        orders = cycle(kind)
        return Surrogates("custom", len(kind), lambda rng: _checked(next(orders), n_samples, strata))
    if kind is not None and kind not in SURROGATES:
        raise InputError(
            f"Unknown surrogates {kind!r}; choose from {', '.join(SURROGATES)}, or pass your own."
        )
    if episodes is not None:
        return _for_series(kind, count, rows, episodes, classes, block_length, given)
    if given is not None:
        draw = permuting_within(given.neighbourhoods(NEIGHBOURS))
        return Surrogates("permutation", count, draw, may_forget=len(given.scores) > 0)
    return Surrogates("permutation", count, lambda rng: rng.permutation(n_samples), True)


def _for_series(
    kind: str | None,
    count: int,
    rows: Rows,
    episodes: Episodes,
    classes: np.ndarray,
    block_length: int | None,
    given: Given | None,
) -> Surrogates:
    # Nothing that moves the target within an episode would change it, if it is constant there.
    if len(episodes.lengths) > 1 and (kind is None or _constant_within(episodes, classes)):
        kind = "episode"
    groups, match = np.zeros(len(episodes.lengths), np.int64), None
    if given is not None and all(_constant_within(episodes, each) for each in (given.strata, *given.scores)):
        firsts = episodes.rows[episodes.starts]
        per_episode = Given(given.strata[firsts], given.scores[:, firsts], given.n_predictions)
        groups = per_episode.neighbourhoods(NEIGHBOURS)
    elif given is not None:
        strata = given.neighbourhoods(NEIGHBOURS * rows.memory)[episodes.rows]
        match = matching_quantiles(strata, classes[episodes.rows], rows.memory)
        classes = classes * len(classes) + given.strata
    stretch = max(_MEMORIES_PER_STRETCH * max(rows.memory, rows.source_memory), rows.n_samples / N_BLOCKS)
    if kind == "blocks":
        move = _shuffling_blocks(episodes, block_length)
    else:
        exchange = permuting_within(groups) if kind == "episode" else None
        move = _shifting(episodes, kind or "shift", np.inf if kind == "circular" else stretch, exchange)
    held = _run_starts(episodes, classes) if rows.has_unmarked_trials else slice(None)

    def draw(rng: np.random.Generator) -> np.ndarray:
        places = move(rng)
        return episodes.pairing((places if match is None else match(places, rng))[held])

    has_quantities = given is not None and len(given.scores) > 0
    return Surrogates(kind or "shift", count, draw, may_forget=match is not None or has_quantities)


def _run_starts(episodes: Episodes, classes: np.ndarray) -> np.ndarray:
    """Where each step's run of one class began. A surrogate held over runs stays in step with trials."""
    is_first = (episodes.steps == 0) | (np.diff(classes[episodes.rows], prepend=-1) != 0)
    return np.flatnonzero(is_first)[np.cumsum(is_first) - 1]


def _constant_within(episodes: Episodes, classes: np.ndarray) -> bool:
    first_rows = episodes.rows[episodes.starts].repeat(episodes.lengths)
    return np.array_equal(classes[episodes.rows], classes[first_rows])


def _shifting(episodes: Episodes, kind: str, stretch: float = np.inf, exchange: Draw | None = None) -> Draw:
    """Places after each episode reads the target from a random step: its own or, in `exchange`, another's.

    What runs off the end comes round from the start, across a seam that lacks the series' autocorrelation. On
    short episodes that doubles the false alarms. Running back from the end instead errs as much the other
    way, so each episode does one or the other at random, unless it is to be "circular".

    A periodic target would come back into step with itself, so a long episode moves in several stretches.
    """
    lengths, starts = episodes.lengths, episodes.starts
    owners, sizes = episodes.stretches(stretch)

    def draw(rng: np.random.Generator) -> np.ndarray:
        read = owners if exchange is None else exchange(rng)[owners]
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
    """Places after each episode is turned, cut into blocks, and those are shuffled."""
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
        return shift(rng)[np.arange(len(episodes.rows)) + moves.repeat(sizes[order])]

    return draw


def _checked(order: Any, n_samples: int, strata: np.ndarray | None) -> np.ndarray:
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
    if strata is not None and (strata[order] != strata).any():
        raise InputError(
            "With `given`, your surrogates may only exchange rows that have the same value of it."
        )
    return order
