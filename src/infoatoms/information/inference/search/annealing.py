"""Finding the best group of k among many: an exhaustive start, greedy growth, and annealing.

Every step scores a batch of groups at once, so the search knows nothing of the measure.
"""

from collections.abc import Callable
from math import comb
from typing import NamedTuple

import numpy as np

from infoatoms.information.data.subsets import choose_subsets
from infoatoms.progress import step, steps

_BEAM = 8
_CHAINS = 8
_PROPOSALS = 128
_STEPS_PER_MEMBER = 2
# As shares of the best score: a swap that loses this much is taken about one time in three.
_HOTTEST, _COLDEST = 0.05, 0.01
_MOST_POLISHES = 50
_GROUPS_PER_BATCH = 1 << 17

SCORE, GUIDE = range(2)


class Objective(NamedTuple):
    """`evaluate` gives (SCORE | GUIDE, group) for rows of variable numbers, of any one size.

    The score is to be highest. The guide is high for parts of good groups, whose own score may not be.
    `scan` is a rougher and quicker `evaluate`, which can afford `most_scanned` groups. `hints` are groups of
    the full size to try. `score_by_chance` is about the highest that noise alone would reach.
    """

    evaluate: Callable[[np.ndarray], np.ndarray]
    scan: Callable[[np.ndarray], np.ndarray]
    most_scanned: int
    hints: np.ndarray | None = None
    score_by_chance: float = 0.0


class Found(NamedTuple):
    """A group's sorted members, its score, and up to which size every group was tried."""

    members: np.ndarray
    score: float
    scanned: int


def best_group(objective: Objective, n_variables: int, size: int, rng: np.random.Generator) -> Found:
    """The group with the highest score that the search can find."""
    beams, scanned = {}, 2
    while scanned < size and comb(n_variables, scanned + 1) <= objective.most_scanned:
        scanned += 1
    if comb(n_variables, size) <= objective.most_scanned:
        scanned = size
    with step(0.7):
        for order in [size] if scanned == size else range(2, scanned + 1):
            beams[order] = _scan(objective, n_variables, order)
    with step(0.15):
        for order in range(scanned + 1, size + 1):
            groups = _grown(beams, order, n_variables)
            beams[order] = _promising(groups, objective.evaluate(groups), n_variables)
    groups = beams[size] if objective.hints is None else np.vstack((beams[size], objective.hints))
    scores = objective.evaluate(groups)[SCORE]
    best = np.argsort(-scores)[:_CHAINS]
    members, score = groups[best[0]], scores[best[0]]
    if scanned < size:
        with step(0.15):
            members, score = _anneal(objective, groups[best], scores[best], n_variables, rng)
        members, score = _polish(objective, members, score, n_variables)
    return Found(np.sort(members), float(score), scanned)


def _scan(objective: Objective, n_variables: int, order: int) -> np.ndarray:
    groups = choose_subsets(n_variables, order)
    batches = np.array_split(groups, -(-len(groups) // _GROUPS_PER_BATCH))
    values = np.hstack([objective.scan(batch) for batch in steps(batches, len(batches))])
    return _promising(groups, values, n_variables)


def _promising(groups: np.ndarray, values: np.ndarray, n_variables: int) -> np.ndarray:
    """By score and by guide, the best groups, and the best of those that most of their members like best.

    The latter overlap little, which keeps one strong cluster from filling the beam.
    """
    kept = []
    for row in values:
        highest = np.full(n_variables, -np.inf)
        for members in groups.T:
            np.maximum.at(highest, members, row)
        votes = sum(highest[members] == row for members in groups.T)
        for numbers, count in (
            (np.flatnonzero(votes), _BEAM // 4),
            (np.flatnonzero(2 * votes > groups.shape[1]), _BEAM),
        ):
            kept.append(numbers[np.argsort(-row[numbers])[:count]])
    distinct = dict.fromkeys(map(tuple, np.sort(groups[np.concatenate(kept)]).tolist()))
    return np.array(list(distinct))


def _grown(beams: dict[int, np.ndarray], order: int, n_variables: int) -> np.ndarray:
    """Groups with one more member, and unions of two groups, whose members may be of no use one by one."""
    unions = [_unions(beams[order - 1], np.arange(n_variables)[:, None], n_variables)]
    return np.vstack(
        unions
        + [_unions(beams[order - part], beams[part], n_variables) for part in (2, 3) if 2 * part <= order]
    )


def _unions(first: np.ndarray, second: np.ndarray, n_variables: int) -> np.ndarray:
    """Of each row of `first` with each row of `second` that shares no member with it."""
    left, right = np.nonzero(~_holds(first, n_variables)[:, second].any(axis=2))
    return np.hstack((first.take(left, axis=0), second.take(right, axis=0)))


def _holds(groups: np.ndarray, n_variables: int) -> np.ndarray:
    holds = np.zeros((len(groups), n_variables), bool)
    holds[np.arange(len(groups))[:, None], groups] = True
    return holds


def _anneal(
    objective: Objective, groups: np.ndarray, scores: np.ndarray, n_variables: int, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """At each step a chain weighs several swaps of one member, and takes one by its Boltzmann weight."""
    (n_chains, size), chains = groups.shape, np.arange(len(groups))
    best, highest = groups[0].copy(), scores[0]
    temperatures = abs(highest) * np.geomspace(_HOTTEST, _COLDEST, _STEPS_PER_MEMBER * size)
    for temperature in steps(temperatures, len(temperatures)):
        newcomers = rng.integers(n_variables, size=(n_chains, _PROPOSALS))
        places = rng.integers(size, size=(n_chains, 1))
        # The first proposal, and any that would repeat a member, leaves the chain as it is.
        stays = _holds(groups, n_variables)[chains[:, None], newcomers]
        stays[:, 0] = True
        proposals = groups[:, None].repeat(_PROPOSALS, axis=1)
        proposals[chains, :, places[:, 0]] = np.where(stays, groups[chains[:, None], places], newcomers)
        values = objective.evaluate(proposals.reshape(-1, size))[SCORE].reshape(n_chains, _PROPOSALS)
        if values.max() > highest:
            best, highest = proposals.reshape(-1, size)[values.argmax()].copy(), values.max()
        groups = proposals[chains, (values + temperature * rng.gumbel(size=values.shape)).argmax(axis=1)]
    return best, highest


def _polish(
    objective: Objective, members: np.ndarray, score: float, n_variables: int
) -> tuple[np.ndarray, float]:
    """Make the best swap of one member, while any helps."""
    others = ~np.eye(len(members), dtype=bool)
    for _ in range(_MOST_POLISHES):
        parts = np.broadcast_to(members, others.shape)[others].reshape(len(members), -1)
        groups = _unions(parts, np.arange(n_variables)[:, None], n_variables)
        scores = objective.evaluate(groups)[SCORE]
        if scores.max() <= score + 1e-9:
            break
        members, score = groups[scores.argmax()], scores.max()
    return members, score
