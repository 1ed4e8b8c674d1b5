"""The parts of free energy, in both readings. Each kernel fills (subject, epoch, part) `terms`.

The parts are each factor's degeneracy, then each factor's cost, then the accuracies.
"""

import math

import numpy as np

from .arrays import FLOOR, Layout, Parameters, dot, helper, kernel, multiply_out, weigh_states


@helper
def _add_degeneracy_and_cost(
    layout: Layout,
    initial: np.ndarray,
    transitions: np.ndarray,
    actions: np.ndarray,
    beliefs: np.ndarray,
    weight: float,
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
                terms[t, f] -= weight * belief * math.log(belief + FLOOR)
                terms[t, n_factors + f] -= weight * belief * math.log(expected + FLOOR)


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
    n_states, first_accuracy = parameters.likelihood.shape[2], 2 * (len(layout.levels) - 1)
    joint, mixture = np.empty(n_states), np.empty(n_states)
    for subject in range(len(terms)):
        initial, forward = parameters.initial[subject], parameters.forward[subject]
        for policy in range(posterior.shape[1]):
            weight = posterior[subject, policy]
            if weight > 0:
                actions, held = layout.policies[:, policy], beliefs[subject, policy]
                _add_degeneracy_and_cost(
                    layout, initial, forward, actions, held, weight, joint, terms[subject]
                )
        for t in range(outcomes.shape[1]):
            for s in range(n_states):
                mixture[s] = 0.0
            for policy in range(posterior.shape[1]):
                weight = posterior[subject, policy]
                if weight > 0:
                    multiply_out(layout.levels, beliefs[subject, policy, t], joint)
                    for s in range(n_states):
                        mixture[s] += weight * joint[s]
            for g in range(outcomes.shape[2]):
                row = parameters.likelihood[subject, layout.outcomes[g] + outcomes[subject, t, g]]
                for s in range(n_states):
                    terms[subject, t, first_accuracy + g] += mixture[s] * math.log(row[s] + FLOOR)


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
        _add_degeneracy_and_cost(layout, initial, moves, actions[subject], held, 1.0, others, terms[subject])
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
