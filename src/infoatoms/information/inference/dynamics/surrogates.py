"""Reorderings of one unit's transitions that uncouple it from another and leave its own dynamics whole.

A step moves together with its successor, and each is used once. So what a unit tells about its own future is
exactly the data's, whatever the seams. No transition stays where it was, if it has anywhere to go.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from infoatoms.errors import InputError
from infoatoms.information.data.episodes import Episodes

# Episodes are exchanged within groups of at least this many, if there are as many.
_GROUP = 10
_MOST_UNMOVED = 0.2
_LEAST_TURN = 0.1  # of an episode
# A pattern is clear if it beats this many reorderings, in this many units.
_REORDERINGS, _UNITS_CHECKED = 100, 32


class Uncoupling(NamedTuple):
    """For each transition, its episode and its step in that. `groups` has each episode's, for exchanges.

    "episode" exchanges episodes step for step, which keeps a time course that all of them share. "shift"
    turns each episode by itself. Episodes that `drift` stay in their order, and so beside their neighbours.
    """

    name: str
    episodes: np.ndarray
    steps: np.ndarray
    groups: np.ndarray
    drift: bool = False

    @property
    def description(self) -> str:
        if self.name == "shift":
            return "one unit is shifted in time, within each episode"
        in_order = ", keeping their order, as neighbours are alike" if self.drift else ""
        return f"one unit is read from another episode{in_order}"

    @property
    def least_p_value(self) -> float:
        """A handful of episodes has only so many orders."""
        n_episodes = len(self.groups)
        is_few = self.name == "episode" and n_episodes < _GROUP - 2
        return 1 / float(np.arange(1, n_episodes + 1).prod()) if is_few else 0.0

    def part(self, keep: np.ndarray) -> "Uncoupling":
        """The same, among some of the transitions."""
        return self._replace(episodes=self.episodes[keep], steps=self.steps[keep])

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """An order of the transitions."""
        if self.name == "shift":
            sizes = np.bincount(self.episodes)
            return _turned(sizes, rng.uniform(_LEAST_TURN, 1 - _LEAST_TURN, len(sizes)))
        # A group stands in a ring, and each episode reads a later one of those that last until that step.
        n_episodes, rings = len(self.groups), self.groups[self.episodes] * len(self.steps) + self.steps
        places = self.episodes if self.drift else rng.permutation(n_episodes)[self.episodes]
        by_ring = np.lexsort((places, rings))
        sizes = np.diff(np.flatnonzero(np.diff(rings[by_ring], prepend=-1, append=-1)))
        turn = rng.uniform(_LEAST_TURN, 1 - _LEAST_TURN) if self.drift else 0.0
        return Episodes(by_ring, sizes).pairing(_turned(sizes, turn))

    def seams_per_step(self, rng: np.random.Generator) -> float:
        """How often a surrogate parts neighbours that are alike."""
        are_alike = (np.diff(self.episodes) == 0) | self.drift
        return np.count_nonzero(are_alike & (np.diff(self.draw(rng)) != 1)) / len(self.steps)


def _turned(sizes: np.ndarray, shares: np.ndarray | float) -> np.ndarray:
    """Consecutive rings of these sizes, each turned by a share of itself and by one place at least."""
    rings, turns = Episodes(np.arange(sizes.sum()), sizes), 1 + (shares * (sizes - 1)).astype(np.int64)
    return rings.starts.repeat(sizes) + (rings.steps + turns.repeat(sizes)) % sizes.repeat(sizes)


def choose_uncoupling(
    kind: Any, past: np.ndarray, episodes: Episodes, rng: np.random.Generator
) -> Uncoupling:
    """The surrogates asked for, or those that suit the episodes of these (transitions, units) values."""
    lengths = episodes.lengths
    if kind is not None and not (isinstance(kind, str) and kind in ("episode", "shift")):
        raise InputError(f"The surrogates of ΦID are 'episode' or 'shift', not {kind!r}.")
    if kind == "episode" and len(lengths) == 1:
        raise InputError("surrogates='episode' needs several episodes; pass their ids as episodes=.")
    if kind == "shift" and lengths.max() == 1:
        raise InputError("Episodes of one transition cannot be shifted; leave surrogates out.")
    numbers = np.arange(len(lengths))
    shift = Uncoupling("shift", numbers.repeat(lengths), episodes.steps, 0 * numbers)
    if kind == "shift" or len(lengths) == 1:
        return shift
    exchange = shift._replace(name="episode", groups=_groups(lengths))
    if kind == "episode":
        return exchange
    if np.mean(exchange.draw(rng) == episodes.rows) > _MOST_UNMOVED:
        return shift
    units = past[:, :: -(-past.shape[1] // _UNITS_CHECKED)].astype(float)
    units -= units.mean(axis=0)
    if len(lengths) < _GROUP:
        return exchange if _share_a_course(units, episodes, rng) else shift
    return shift._replace(name="episode", drift=True) if _drift(units, episodes, rng) else exchange


def _groups(lengths: np.ndarray) -> np.ndarray:
    """Groups of episodes of like lengths, as small as `_GROUP` and ties allow."""
    _, levels, counts = np.unique(lengths, return_inverse=True, return_counts=True)
    groups, group, filled, left = [], 0, 0, len(lengths)
    for count in counts.tolist():
        if min(filled, left) >= _GROUP:
            group, filled = group + 1, 0
        groups.append(group)
        filled, left = filled + count, left - count
    return np.array(groups)[levels]


def _share_a_course(units: np.ndarray, episodes: Episodes, rng: np.random.Generator) -> bool:
    """Whether the episodes' mean course is larger than it is once each episode is turned."""
    by_step = np.argsort(episodes.steps, kind="stable")
    firsts = np.flatnonzero(np.diff(episodes.steps[by_step], prepend=-1))
    return _is_clear(
        lambda order: np.sum(np.add.reduceat(units[order[by_step]], firsts) ** 2),
        lambda: _turned(episodes.lengths, rng.random(len(episodes.lengths))),
    )


def _drift(units: np.ndarray, episodes: Episodes, rng: np.random.Generator) -> bool:
    """Whether an episode's sum resembles the next one's, as in trials cut from one recording."""
    sums = np.add.reduceat(units, episodes.starts)
    return _is_clear(
        lambda order: np.vdot(sums[order[1:]], sums[order[:-1]]), lambda: rng.permutation(len(sums))
    )


def _is_clear(statistic: Callable[[np.ndarray], float], reordering: Callable[[], np.ndarray]) -> bool:
    observed = statistic(np.sort(reordering()))
    return all(statistic(reordering()) < observed for _ in range(_REORDERINGS))
