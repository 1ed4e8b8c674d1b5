"""Expected free energy, and the posterior over policies with its precision."""

import math
from typing import NamedTuple

import numpy as np

from .arrays import FLOOR, ITERATIONS, TINY, dot, helper, kernel, multiply_out
from .lanes import WIDTH, add_lanes, aligned_rows, load, log, spread


class Prospects(NamedTuple):
    """What each joint state promises. It depends on the counts alone, so a trial computes it at most once.

    The tables are (subject, group * joint state, WIDTH): a group holds `WIDTH` columns, padded with zeros.
    """

    likelihood: np.ndarray  # a column for each outcome
    novelty: np.ndarray  # likewise; zero if the likelihood has no counts
    joint_likelihood: np.ndarray  # a column for each joint outcome
    negative_ambiguity: np.ndarray  # (subject, joint state)


def allocate_prospects(subjects: int, n_states: int, n_outcomes: tuple[int, ...]) -> Prospects:
    def table(columns: int) -> np.ndarray:
        return aligned_rows(subjects * math.ceil(columns / WIDTH) * n_states).reshape(subjects, -1, WIDTH)

    single, joint = sum(n_outcomes), math.prod(n_outcomes)
    return Prospects(table(single), table(single), table(joint), np.empty((subjects, n_states)))


@helper
def _novelty(count: float, total: float) -> float:
    """How much one more observation would teach about a probability of count / total."""
    return 0.5 * (1 / (count + TINY) - 1 / total)


@helper
def _floored_total(counts: np.ndarray) -> float:
    total = 0.0
    for i in range(len(counts)):
        total += counts[i] + TINY
    return total


@kernel
def weigh_initial_novelty(levels: np.ndarray, counts: np.ndarray, novelty: np.ndarray) -> None:
    for subject in range(len(counts)):
        for f in range(len(levels) - 1):
            total = _floored_total(counts[subject, levels[f] : levels[f + 1]])
            for s in range(levels[f], levels[f + 1]):
                novelty[subject, s] = _novelty(counts[subject, s], total)


@kernel
def survey_states(
    starts: np.ndarray, counts: np.ndarray, curious: bool, likelihood: np.ndarray, prospects: Prospects
) -> None:
    """Fill in the prospects, from the (subject, outcome, joint state) likelihood and its counts."""
    n_states = likelihood.shape[2]
    joint = np.empty(prospects.joint_likelihood.shape[1] // n_states * WIDTH)
    for subject in range(len(likelihood)):
        for s in range(n_states):
            joint[0], size = 1.0, 1
            for g in range(len(starts) - 1):
                total = _floored_total(counts[subject, starts[g] : starts[g + 1], s])
                for o in range(starts[g + 1] - 1, starts[g] - 1, -1):
                    chance, count, row = (
                        likelihood[subject, o, s],
                        counts[subject, o, s],
                        o // WIDTH * n_states + s,
                    )
                    prospects.likelihood[subject, row, o % WIDTH] = chance
                    prospects.novelty[subject, row, o % WIDTH] = (
                        _novelty(count, total) if curious and count else 0
                    )
                    block = joint[(o - starts[g]) * size :]
                    for i in range(size):
                        block[i] = chance * joint[i]
                size *= starts[g + 1] - starts[g]
            expected = 0.0
            for i in range(size):
                prospects.joint_likelihood[subject, i // WIDTH * n_states + s, i % WIDTH] = joint[i]
                if joint[i] > 0:
                    expected += joint[i] * math.log(joint[i] + FLOOR)
            prospects.negative_ambiguity[subject, s] = expected


@helper
def _expected_worth(
    likelihood: np.ndarray, novelty: np.ndarray, preferences: np.ndarray, belief: np.ndarray
) -> float:
    """The preference for each outcome plus its novelty, averaged over the outcomes that `belief` predicts."""
    total = spread(0.0)
    for group in range(len(preferences)):
        predicted, worth, first = spread(0.0), load(preferences, group), group * len(belief)
        for s in range(len(belief)):
            predicted = predicted + spread(belief[s]) * load(likelihood, first + s)
            worth = worth + spread(belief[s]) * load(novelty, first + s)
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
    total = spread(0.0)
    for first in range(0, len(joint), len(belief)):
        predicted = spread(0.0)
        for i in range(n_kept):
            predicted = predicted + spread(belief[kept[i]]) * load(joint, first + kept[i])
        total = total + predicted * log(predicted + spread(FLOOR))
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
            value += _expected_worth(likelihood[subject], novelty[subject], log_preferences[j], belief)
            value += _information_gain(joint[subject], negative_ambiguity[subject], belief, kept)
        values[subject, policy] = value


@helper
def _softmax(live: np.ndarray, values: np.ndarray) -> None:
    largest, total = -math.inf, 0.0
    for k in range(len(live)):
        if live[k] and values[k] > largest:
            largest = values[k]
    for k in range(len(live)):
        values[k] = math.exp(values[k] - largest) if live[k] else 0.0
        total += values[k]
    for k in range(len(live)):
        values[k] /= total


@kernel
def weigh_policies(
    log_prior: np.ndarray,
    prior_rate: float,
    live: np.ndarray,
    log_evidence: np.ndarray,
    values: np.ndarray,
    rates: np.ndarray,
    posteriors: np.ndarray,
    precisions: np.ndarray,
    total_evidence: np.ndarray,
) -> None:
    """Update each subject's policy posterior and its precision's rate together.

    Every step is kept: `posteriors` is (subject, iteration, policy) and `precisions` (subject, iteration).
    """
    prior = np.empty(len(log_prior))
    for subject in range(len(live)):
        evidence, value = log_evidence[subject], values[subject]
        for i in range(ITERATIONS):
            posterior = posteriors[subject, i]
            for k in range(len(prior)):
                prior[k] = log_prior[k] + value[k] / rates[subject]
                posterior[k] = prior[k] + evidence[k]
            _softmax(live[subject], prior)
            _softmax(live[subject], posterior)
            error = rates[subject] - prior_rate
            for k in range(len(prior)):
                error += (posterior[k] - prior[k]) * value[k]
            rates[subject] -= error / 2
            precisions[subject, i] = 1 / rates[subject]
        total_evidence[subject] = 0.0
        for k in range(len(prior)):
            divergence = math.log((posterior[k] + TINY) / (prior[k] + TINY))
            total_evidence[subject] += posterior[k] * (evidence[k] - divergence)
