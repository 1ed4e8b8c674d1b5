"""Dirichlet counts: adding a trial's experience to them, and turning them into probabilities."""

import numpy as np

from .arrays import Counts, Layout, Parameters, helper, kernel, multiply_out


@helper
def _normalise(
    counts: np.ndarray, start: int, stride: int, n: int, out: np.ndarray, out_start: int, out_stride: int
) -> None:
    """Scale `n` counts to a sum of 1, or make them uniform if they are all zero."""
    total = 0.0
    for i in range(n):
        total += counts[start + i * stride]
    for i in range(n):
        out[out_start + i * out_stride] = counts[start + i * stride] / total if total > 0 else 1 / n


@kernel
def normalise_counts(layout: Layout, counts: Counts, parameters: Parameters) -> None:
    n_states = counts.likelihood.shape[2]
    for subject in range(len(counts.initial)):
        seen, likelihood = counts.likelihood[subject].reshape(-1), parameters.likelihood[subject].reshape(-1)
        for g in range(len(layout.outcomes) - 1):
            first, n = layout.outcomes[g] * n_states, layout.outcomes[g + 1] - layout.outcomes[g]
            for column in range(first, first + n_states):
                _normalise(seen, column, n_states, n, likelihood, column, n_states)
        moves, forward, backward = (
            counts.transitions[subject],
            parameters.forward[subject],
            parameters.backward[subject],
        )
        for f in range(len(layout.levels) - 1):
            first, n = layout.levels[f], layout.levels[f + 1] - layout.levels[f]
            _normalise(counts.initial[subject], first, 1, n, parameters.initial[subject], first, 1)
            for matrix in range(layout.entries[f], layout.entries[f + 1], n * n):
                for s in range(n):
                    _normalise(moves, matrix + s, n, n, forward, matrix + s, n)
                    _normalise(moves, matrix + s * n, 1, n, backward, matrix + s, n)


@helper
def _reinforce(counts: np.ndarray, weight: float, experience: np.ndarray) -> None:
    """Add to the counts that are not zero: a connection that is absent stays absent."""
    for s in range(len(counts)):
        counts[s] += weight * experience[s] if counts[s] > 0 else 0.0


@kernel
def learn_likelihood(
    layout: Layout, rate: float, outcomes: np.ndarray, beliefs: np.ndarray, counts: np.ndarray
) -> None:
    """Credit each outcome to the states believed in. `beliefs` are (subject, epoch, level)."""
    joint = np.empty(counts.shape[2])
    for subject in range(len(counts)):
        for t in range(outcomes.shape[1]):
            multiply_out(layout.levels, beliefs[subject, t], joint)
            for g in range(outcomes.shape[2]):
                _reinforce(counts[subject, layout.outcomes[g] + outcomes[subject, t, g]], rate, joint)


@kernel
def learn_transitions(
    layout: Layout, rate: float, posteriors: np.ndarray, beliefs: np.ndarray, counts: np.ndarray
) -> None:
    """Credit each policy's moves, by its (epoch, subject, policy) posterior when the move had been seen."""
    for subject in range(len(counts)):
        for t in range(1, len(posteriors)):
            for policy in range(posteriors.shape[2]):
                weight = rate * posteriors[t, subject, policy]
                if weight == 0:
                    continue
                before, after = beliefs[subject, policy, t - 1], beliefs[subject, policy, t]
                for f in range(len(layout.levels) - 1):
                    first, n = layout.levels[f], layout.levels[f + 1] - layout.levels[f]
                    matrix = layout.entries[f] + layout.policies[t - 1, policy, f] * n * n
                    for s in range(n):
                        row = counts[subject, matrix + s * n : matrix + (s + 1) * n]
                        _reinforce(row, weight * after[first + s], before[first:])
