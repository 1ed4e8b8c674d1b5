"""Reorderings of one unit's transitions that uncouple it from another and leave its own dynamics whole.

A step moves together with its successor, and each is used once. So what a unit tells about its own future is
exactly the data's, whatever the seams. No transition stays where it was, if it has anywhere to go.
"""

from typing import Any, NamedTuple

import numpy as np

from infoatoms.errors import InputError
from infoatoms.information.data.episodes import Episodes
from infoatoms.information.inference.noticing import episodes_are_series

# Episodes are exchanged within groups of at least this many, if there are as many.
_GROUP = 10
_MOST_UNMOVED = 0.2
_LEAST_TURN = 0.1  # of an episode
_CLEAR_STANDARD_ERRORS = 3
_TRIAL_TURNS, _UNITS_CHECKED = 20, 128


class Uncoupling(NamedTuple):
    """For each transition, its episode and its step in that. `groups` has each episode's, for exchanges.

    "episode" exchanges episodes step for step, which keeps a time course that all of them share. "shift"
    turns each episode by itself. If episodes `drift`, a group is neighbours; otherwise it is of like lengths.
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
        partner = "a nearby episode, as neighbours are alike" if self.drift else "another episode"
        return f"one unit is read from {partner}"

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
            turns = rng.uniform(_LEAST_TURN, 1 - _LEAST_TURN, len(sizes))
            return _turned(sizes, 1 + (turns * (sizes - 1)).astype(np.int64))
        # A group stands in a ring, and each episode reads the next one that lasts until that step.
        rings = self.groups[self.episodes] * (self.steps.max() + 1) + self.steps
        by_ring = np.argsort(rings * len(self.groups) + rng.permutation(len(self.groups))[self.episodes])
        sizes = np.diff(np.flatnonzero(np.diff(rings[by_ring], prepend=-1, append=-1)))
        return Episodes(by_ring, sizes).pairing(_turned(sizes, np.ones_like(sizes)))

    def seams_per_step(self, rng: np.random.Generator) -> float:
        """How often a surrogate parts neighbours that are alike."""
        are_alike = (np.diff(self.episodes) == 0) | self.drift
        return np.count_nonzero(are_alike & (np.diff(self.draw(rng)) != 1)) / len(self.steps)


def _turned(sizes: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """Consecutive rings of these sizes, each turned."""
    rings = Episodes(np.arange(sizes.sum()), sizes)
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
    drift = kind is None and episodes_are_series(past, np.zeros(len(past), np.int64), False, episodes)
    exchange = shift._replace(name="episode", groups=_groups(numbers if drift else lengths), drift=drift)
    if kind == "episode":
        return exchange
    if np.mean(exchange.draw(rng) == episodes.rows) > _MOST_UNMOVED:
        return shift
    return exchange if len(lengths) >= _GROUP or _share_a_course(past, exchange, shift, rng) else shift


def _groups(keys: np.ndarray) -> np.ndarray:
    """Groups of episodes with neighbouring keys, as small as `_GROUP` and ties allow."""
    _, levels, counts = np.unique(keys, return_inverse=True, return_counts=True)
    groups, group, filled, left = [], 0, 0, len(keys)
    for count in counts.tolist():
        if min(filled, left) >= _GROUP:
            group, filled = group + 1, 0
        groups.append(group)
        filled, left = filled + count, left - count
    return np.array(groups)[levels]


def _share_a_course(
    past: np.ndarray, exchange: Uncoupling, shift: Uncoupling, rng: np.random.Generator
) -> bool:
    """Whether units resemble themselves in other episodes more at the same step than at others."""
    units = past[:, :: -(-past.shape[1] // _UNITS_CHECKED)].astype(float)
    units -= units.mean(axis=0)
    order = exchange.draw(rng)
    moved = units * (order != np.arange(len(order)))[:, None]
    turned = [np.vdot(moved, units[shift.draw(rng)[order]]) for _ in range(_TRIAL_TURNS)]
    return bool(np.vdot(moved, units[order]) > np.mean(turned) + _CLEAR_STANDARD_ERRORS * np.std(turned))
