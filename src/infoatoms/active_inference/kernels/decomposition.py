"""The parts of free energy, in both readings. Each kernel fills (subject, epoch, part) `terms`.

The parts are each factor's degeneracy, then each factor's cost, then the accuracies.
"""

import math

import numpy as np

from .arrays import FLOOR, TINY, Layout, Parameters, dot, helper, kernel, multiply_out, weigh_states

_SCALINGS = 256  # at most; stopping early moves the beliefs a little, and never breaks the bound
_MATCHED = 1e-8
_STALLED = 0.999


@helper
def entropy(belief: np.ndarray) -> float:
    total = 0.0
    for s in range(len(belief)):
        if belief[s] > 0:
            total -= belief[s] * math.log(belief[s])
    return total


@helper
def expected_log(belief: np.ndarray, probabilities: np.ndarray) -> float:
    total = 0.0
    for s in range(len(belief)):
        total += belief[s] * math.log(max(probabilities[s], FLOOR))
    return total


@helper
def _span(row: np.ndarray) -> tuple[int, int]:
    """The part of a row between the zeros at its ends."""
    low, high = 0, len(row)
    while low < high and row[low] == 0:
        low += 1
    while low < high and row[high - 1] == 0:
        high -= 1
    return low, high


@helper
def _join(
    matrix: np.ndarray, before: np.ndarray, after: np.ndarray, work: np.ndarray, spans: np.ndarray
) -> float:
    """Join two epochs' beliefs into the joint belief nearest to a transition matrix, by Sinkhorn's scaling.

    Returns its divergence from the matrix. Its marginals are `after` and `before`, which is changed in place
    if no possible moves lead from the one to the other.
    """
    n, misplaced = len(before), math.inf
    rows, columns, sums = work[0, :n], work[1, :n], work[2, :n]
    lows, highs = spans[0], spans[1]
    for s in range(n):
        columns[s] = before[s]
        lows[s], highs[s] = _span(matrix[s * n : (s + 1) * n])
    for scaling in range(_SCALINGS):
        leak, spread = 0.0, 0.0  # what a floor of TINY under the matrix adds to each row, and to each column
        for s in range(n):
            leak += TINY * columns[s]
            sums[s] = 0.0
        for r in range(n):
            row, reached = matrix[r * n + lows[r] : r * n + highs[r]], sums[lows[r] :]
            scale = rows[r] = after[r] / (dot(row, columns[lows[r] :]) + leak)
            spread += TINY * scale
            for s in range(len(row)):
                reached[s] += scale * row[s]
        previous, misplaced = misplaced, 0.0
        for s in range(n):
            sums[s] += spread
            misplaced += abs(columns[s] * sums[s] - before[s])
        if not _MATCHED < misplaced < _STALLED * previous or scaling == _SCALINGS - 1:
            break
        for s in range(n):
            columns[s] = before[s] / sums[s]
    divergence = 0.0
    for s in range(n):
        before[s] = columns[s] * sums[s]
        divergence += after[s] * math.log(rows[s]) if rows[s] > 0 else 0.0
        divergence -= before[s] * math.log(sums[s])
    return divergence


@helper
def _add_path_terms(
    layout: Layout,
    initial: np.ndarray,
    forward: np.ndarray,
    policy: int,
    weight: float,
    beliefs: np.ndarray,
    work: np.ndarray,
    spans: np.ndarray,
    terms: np.ndarray,
) -> None:
    """Add one policy's degeneracy and cost, joining its (epoch, level) `beliefs` from last to first."""
    n_factors = len(layout.levels) - 1
    for f in range(n_factors):
        first, end = layout.levels[f], layout.levels[f + 1]
        for t in range(len(beliefs)):
            degeneracy = weight * entropy(beliefs[t, first:end])
            terms[t, f] += degeneracy
            terms[t, n_factors + f] += degeneracy
        for t in range(len(beliefs) - 1, 0, -1):
            matrix = forward[layout.entries[f] + layout.policies[t - 1, policy, f] * (end - first) ** 2 :]
            before, after = beliefs[t - 1, first:end], beliefs[t, first:end]
            terms[t, n_factors + f] += weight * _join(matrix, before, after, work, spans)
        start = beliefs[0, first:end]
        terms[0, n_factors + f] -= weight * (entropy(start) + expected_log(start, initial[first:]))


@kernel
def decompose_by_policy(
    layout: Layout,
    parameters: Parameters,
    outcomes: np.ndarray,
    posterior: np.ndarray,
    beliefs: np.ndarray,
    terms: np.ndarray,
) -> None:
    """The paper's equations: the posterior mean of each policy's terms. Accuracy is by modality."""
    n_epochs, n_states = outcomes.shape[1], parameters.likelihood.shape[2]
    first_accuracy, work = 2 * (len(layout.levels) - 1), np.empty((3, layout.levels[-1]))
    spans = np.empty((2, layout.levels[-1]), np.int64)
    joint, mixture = np.empty(n_states), np.empty((n_epochs, n_states))
    for subject in range(len(terms)):
        initial, forward = parameters.initial[subject], parameters.forward[subject]
        mixture.fill(0.0)
        for policy in range(posterior.shape[1]):
            weight = posterior[subject, policy]
            if weight > 0:
                path = beliefs[subject, policy, :n_epochs].copy()
                _add_path_terms(layout, initial, forward, policy, weight, path, work, spans, terms[subject])
                for t in range(n_epochs):
                    multiply_out(layout.levels, path[t], joint)
                    for s in range(n_states):
                        mixture[t, s] += weight * joint[s]
        for t in range(n_epochs):
            for g in range(outcomes.shape[2]):
                row = parameters.likelihood[subject, layout.outcomes[g] + outcomes[subject, t, g]]
                terms[subject, t, first_accuracy + g] = expected_log(mixture[t], row)


@helper
def _add_degeneracy_and_cost(
    layout: Layout,
    initial: np.ndarray,
    transitions: np.ndarray,
    actions: np.ndarray,
    beliefs: np.ndarray,
    prior: np.ndarray,
    terms: np.ndarray,
) -> None:
    """Score (epoch, level) `beliefs` against the priors of (step, factor) `actions`. `prior` is scratch."""
    n_factors = len(layout.levels) - 1
    for t in range(len(beliefs)):
        for f in range(n_factors):
            first, n = layout.levels[f], layout.levels[f + 1] - layout.levels[f]
            total = 0.0
            for s in range(n):
                if t == 0:
                    prior[s] = initial[first + s]
                else:
                    row = layout.entries[f] + (actions[t - 1, f] * n + s) * n
                    prior[s] = dot(transitions[row : row + n], beliefs[t - 1, first:])
                total += prior[s]
            for s in range(n):
                belief, expected = beliefs[t, first + s], prior[s] / total if total > 0 else 1 / n
                terms[t, f] -= belief * math.log(belief + FLOOR)
                terms[t, n_factors + f] -= belief * math.log(expected + FLOOR)


@kernel
def decompose_as_published(
    layout: Layout,
    likelihood: np.ndarray,
    transition_counts: np.ndarray,
    initial: np.ndarray,
    outcomes: np.ndarray,
    actions: np.ndarray,
    beliefs: np.ndarray,
    terms: np.ndarray,
) -> None:
    """The paper's table: averaged beliefs against the action really taken. Accuracy is by factor."""
    levels, n_factors, n_states = layout.levels, len(layout.levels) - 1, likelihood.shape[2]
    evidence, others, marginals = np.empty(n_states), np.empty(n_states), np.empty(len(initial))
    for subject in range(len(terms)):
        moves, held = transition_counts[subject], beliefs[subject]
        _add_degeneracy_and_cost(layout, initial, moves, actions[subject], held, others, terms[subject])
        for t in range(len(held)):
            weigh_states(layout.outcomes, likelihood[subject], outcomes[subject, t], evidence)
            run = n_states  # how many joint states in a row share this factor's level
            for f in range(n_factors):
                n = levels[f + 1] - levels[f]
                run //= n
                for s in range(len(marginals)):
                    marginals[s] = 1.0 if levels[f] <= s < levels[f + 1] else held[t, s]
                multiply_out(levels, marginals, others)
                for s in range(n):
                    seen = 0.0
                    for start in range(s * run, n_states, n * run):
                        seen += dot(evidence[start : start + run], others[start:])
                    terms[subject, t, 2 * n_factors + f] += held[t, levels[f] + s] * math.log(seen + FLOOR)
