"""Dirichlet counts: adding a trial's experience to them, and turning them into probabilities."""

import math

import numpy as np

from .arrays import ONE, TINY, ZERO, Counts, Layout, Parameters, helper, kernel, modality_block, multiply_some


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
    for subject in range(len(counts.initial)):
        seen, likelihood = counts.likelihood[subject].reshape(-1), parameters.likelihood[subject].reshape(-1)
        for g in range(len(layout.outcomes) - 1):
            first, n, n_states = modality_block(layout, g)
            for column in range(first, first + n_states):
                _normalise(seen, column, n_states, n, likelihood, column, n_states)
        moves = counts.transitions[subject]
        forward, backward = parameters.forward[subject], parameters.backward[subject]
        for f in range(len(layout.levels) - 1):
            first, n = layout.levels[f], layout.levels[f + 1] - layout.levels[f]
            _normalise(counts.initial[subject], first, ONE, n, parameters.initial[subject], first, ONE)
            for matrix in range(layout.entries[f], layout.entries[f + 1], n * n):
                for s in range(n):
                    _normalise(moves, matrix + s, n, n, forward, matrix + s, n)
                    if len(backward):
                        _normalise(moves, matrix + s * n, ONE, n, backward, matrix + s, n)
        habits = parameters.log_habits[subject]
        _normalise(counts.habits[subject], ZERO, ONE, len(habits), habits, ZERO, ONE)
        for policy in range(len(habits)):
            habits[policy] = math.log(habits[policy] + TINY)


@helper
def _reinforce(counts: np.ndarray, weight: float, experience: np.ndarray) -> None:
    """Add to the counts that are not zero: a connection that is absent stays absent."""
    for s in range(len(counts)):
        counts[s] += weight * experience[s] if counts[s] > 0 else 0.0


@kernel
def learn_likelihood(
    layout: Layout, rates: np.ndarray, outcomes: np.ndarray, beliefs: np.ndarray, counts: np.ndarray
) -> None:
    """Credit each outcome to the states believed in. `beliefs` are (subject, epoch, level)."""
    joint = np.empty(counts.shape[2])
    for subject in range(len(counts)):
        cells = counts[subject].reshape(-1)
        for t in range(outcomes.shape[1]):
            for g in range(outcomes.shape[2]):
                first, _, size = modality_block(layout, g)
                row = first + outcomes[subject, t, g] * size
                multiply_some(layout.levels, layout.strides[g], beliefs[subject, t], joint)
                _reinforce(cells[row : row + size], rates[subject], joint)


@helper
def _credit_move(
    layout: Layout,
    actions: np.ndarray,
    weight: float,
    before: np.ndarray,
    after: np.ndarray,
    counts: np.ndarray,
) -> None:
    for f in range(len(actions)):
        first, n = layout.levels[f], layout.levels[f + 1] - layout.levels[f]
        matrix = layout.entries[f] + actions[f] * n * n
        for s in range(n):
            _reinforce(
                counts[matrix + s * n : matrix + (s + 1) * n], weight * after[first + s], before[first:]
            )


@kernel
def learn_transitions(
    layout: Layout, rates: np.ndarray, posteriors: np.ndarray, beliefs: np.ndarray, counts: np.ndarray
) -> None:
    """Credit each policy's moves, by its (epoch, subject, policy) posterior when the move had been seen."""
    for subject in range(len(counts)):
        for t in range(1, len(posteriors)):
            for policy in range(posteriors.shape[2]):
                weight = rates[subject] * posteriors[t, subject, policy]
                if weight != 0:
                    before, after = beliefs[subject, policy, t - 1], beliefs[subject, policy, t]
                    _credit_move(
                        layout, layout.policies[t - 1, policy], weight, before, after, counts[subject]
                    )


@kernel
def learn_move(
    layout: Layout,
    rates: np.ndarray,
    actions: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Credit one move to the (subject, factor) `actions`, which the subjects know that they took."""
    for subject in range(len(counts)):
        _credit_move(
            layout, actions[subject], rates[subject], before[subject], after[subject], counts[subject]
        )
