"""Expected free energy: what each policy promises in preferred outcomes, information and novelty."""

import math
from typing import Any, NamedTuple

import numpy as np

from infoatoms.compiled.elementary import log
from infoatoms.compiled.lanes import LANES64, fill64
from infoatoms.compiled.lanes import total as add_lanes
from infoatoms.compiled.memory import aligned_rows, load

from .arrays import FLOOR, TINY, dot, fill_lane, helper, kernel, multiply_out, weigh_states


class Prospects(NamedTuple):
    """What each joint state promises. It depends on the counts alone, so a trial computes it at most once.

    The tables are (subject, group * joint state, LANES64): a group has a column a lane, padded with zeros.
    """

    likelihood: np.ndarray  # a column for each outcome
    novelty: np.ndarray  # likewise; zero if the likelihood has no counts
    joint_likelihood: np.ndarray  # a column for each joint outcome
    negative_ambiguity: np.ndarray  # (subject, joint state)


def allocate_prospects(subjects: int, n_states: int, n_outcomes: tuple[int, ...]) -> Prospects:
    def table(columns: int) -> np.ndarray:
        return aligned_rows(subjects * math.ceil(columns / LANES64) * n_states).reshape(subjects, -1, LANES64)

    single, joint = sum(n_outcomes), math.prod(n_outcomes)
    return Prospects(table(single), table(single), table(joint), np.empty((subjects, n_states)))


@helper
def novelty_of(count: Any, total: Any) -> Any:
    """How much one more observation would teach about a probability of count / total."""
    return 0.5 * (total - (count + TINY)) / (total * (count + TINY))


@kernel
def weigh_initial_novelty(
    levels: np.ndarray, curiosity: np.ndarray, counts: np.ndarray, novelty: np.ndarray
) -> None:
    for subject in range(len(counts)):
        for f in range(len(levels) - 1):
            total = 0.0
            for s in range(levels[f], levels[f + 1]):
                total += counts[subject, s] + TINY
            for s in range(levels[f], levels[f + 1]):
                novelty[subject, s] = curiosity[subject] * novelty_of(counts[subject, s], total)


@helper
def _fill_column(table: np.ndarray, column: int, values: np.ndarray) -> None:
    fill_lane(table, column // LANES64 * len(values), column % LANES64, values)


@kernel
def weigh_likelihood_novelty(
    starts: np.ndarray, curiosity: np.ndarray, counts: np.ndarray, novelty: np.ndarray
) -> None:
    totals, weights = np.empty(counts.shape[2]), np.empty(counts.shape[2])
    for subject in range(len(counts)):
        for g in range(len(starts) - 1):
            for s in range(len(totals)):
                totals[s] = 0.0
            for o in range(starts[g], starts[g + 1]):
                for s in range(len(totals)):
                    totals[s] += counts[subject, o, s] + TINY
            for o in range(starts[g], starts[g + 1]):
                for s in range(len(totals)):
                    count = counts[subject, o, s]
                    weights[s] = curiosity[subject] * novelty_of(count, totals[s]) if count > 0 else 0.0
                _fill_column(novelty[subject], o, weights)


@kernel
def tabulate_likelihood(
    starts: np.ndarray, joint_outcomes: np.ndarray, likelihood: np.ndarray, prospects: Prospects
) -> None:
    """Fill in all prospects but novelty. `joint_outcomes` has a row for each, and a column per modality."""
    n_states = likelihood.shape[2]
    chances = np.empty(n_states)
    for subject in range(len(likelihood)):
        for o in range(likelihood.shape[1]):
            _fill_column(prospects.likelihood[subject], o, likelihood[subject, o])
        joint = prospects.joint_likelihood[subject]
        for i in range(len(joint_outcomes)):
            weigh_states(starts, likelihood[subject], joint_outcomes[i], chances)
            _fill_column(joint, i, chances)
        for s in range(n_states):
            total = fill64(0.0)
            for row in range(s, len(joint), n_states):
                total = total + load(joint, row) * log(load(joint, row) + fill64(FLOOR))
            prospects.negative_ambiguity[subject, s] = add_lanes(total)


@helper
def _expected_worth(
    likelihood: np.ndarray, novelty: np.ndarray, preferences: np.ndarray, belief: np.ndarray
) -> float:
    """The preference for each outcome plus its novelty, averaged over the outcomes that `belief` predicts."""
    total = fill64(0.0)
    for group in range(len(preferences)):
        predicted, worth, first = fill64(0.0), load(preferences, group), group * len(belief)
        for s in range(len(belief)):
            predicted = predicted + fill64(belief[s]) * load(likelihood, first + s)
            worth = worth + fill64(belief[s]) * load(novelty, first + s)
        total = total + predicted * worth
    return add_lanes(total)


@helper
def _information_gain(
    joint: np.ndarray, negative_ambiguity: np.ndarray, belief: np.ndarray, kept: np.ndarray
) -> float:
    """The mutual information of states and outcomes, over the states that are not negligible."""
    gain, n_kept = 0.0, 0
    for s in range(len(belief)):
        kept[n_kept] = s
        n_kept += belief[s] > FLOOR
    for i in range(n_kept):
        gain += belief[kept[i]] * negative_ambiguity[kept[i]]
    total = fill64(0.0)
    for first in range(0, len(joint), len(belief)):
        predicted = fill64(0.0)
        for i in range(n_kept):
            predicted = predicted + fill64(belief[kept[i]]) * load(joint, first + kept[i])
        total = total + predicted * log(predicted + fill64(FLOOR))
    return gain - add_lanes(total)


@kernel
def value_policies(
    levels: np.ndarray,
    prospects: Prospects,
    initial_novelty: np.ndarray,
    log_preferences: np.ndarray,
    pairs: np.ndarray,
    beliefs: np.ndarray,
    now: int,
    values: np.ndarray,
) -> None:
    """Write the negative expected free energy of the live (subject, policy) `pairs` to `values`."""
    likelihood, novelty, joint, negative_ambiguity = prospects
    belief, kept = np.empty(negative_ambiguity.shape[1]), np.empty(negative_ambiguity.shape[1], np.uint32)
    for pair in range(len(pairs)):
        subject, policy = pairs[pair, 0], pairs[pair, 1]
        value = dot(initial_novelty[subject], beliefs[subject, policy, 0])
        for j in range(now, beliefs.shape[2]):
            multiply_out(levels, beliefs[subject, policy, j], belief)
            value += _expected_worth(
                likelihood[subject], novelty[subject], log_preferences[subject, j], belief
            )
            value += _information_gain(joint[subject], negative_ambiguity[subject], belief, kept)
        values[subject, policy] = value
