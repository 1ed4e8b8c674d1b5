"""Surrogates that keep the target's tie to what is given, by exchanging rows only within its strata."""

from collections.abc import Callable

import numpy as np

from infoatoms.information.data.episodes import Episodes


def permuting_within(groups: np.ndarray) -> Callable[[np.random.Generator], np.ndarray]:
    """Random orders in which each item is replaced by one of its own group."""
    members = np.argsort(groups, kind="stable")

    def draw(rng: np.random.Generator) -> np.ndarray:
        order = np.empty_like(members)
        order[members] = np.argsort(groups + rng.random(len(groups)) / 2)
        return order

    return draw


def snapping_to(
    strata: np.ndarray, episodes: Episodes
) -> Callable[[np.ndarray, np.random.Generator], np.ndarray]:
    """Moves the places that a series' surrogate reads to the next ones in the reader's own stratum.

    Each run of one stratum reads on from there, through that stratum's steps of one episode, and so the
    target keeps its memory whether the strata change quickly or slowly.
    """
    strata, n_rows = strata[episodes.rows], len(strata)
    owners = np.arange(len(episodes.lengths)).repeat(episodes.lengths)
    members = np.argsort(strata, kind="stable")
    keys, segments = strata[members] * n_rows + members, strata[members] * n_rows + owners[members]
    firsts = np.flatnonzero((episodes.steps == 0) | (np.diff(strata, prepend=-1) != 0))
    lengths, bases = np.diff(firsts, append=n_rows), strata[firsts] * n_rows
    lowest, highest = np.searchsorted(keys, bases), np.searchsorted(keys, bases + n_rows)
    segment_starts, segment_ends = (np.searchsorted(segments, segments, side) for side in ("left", "right"))
    steps = np.arange(n_rows) - firsts.repeat(lengths)

    def snap(places: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        wanted = places[firsts]
        found = np.searchsorted(keys, bases + wanted)
        # Past a stratum's last step in an episode, reading starts again from its first there.
        overshot = (found > lowest) & (segments[found - 1] == bases + owners[wanted])
        overshot &= segments[found.clip(max=n_rows - 1)] != segments[found - 1]
        found = np.where(overshot, segment_starts[found - 1], np.where(found == highest, lowest, found))
        start, size = segment_starts[found], segment_ends[found] - segment_starts[found]
        # Or else many runs would begin at the same step, the first after a gap.
        offset = found - start + (members[found] != wanted) * rng.integers(lengths)
        return members[start.repeat(lengths) + (offset.repeat(lengths) + steps) % size.repeat(lengths)]

    return snap
