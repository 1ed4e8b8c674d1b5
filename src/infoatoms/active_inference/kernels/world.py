"""Everything that is drawn at random: states, outcomes and actions. An entry of -1 is still to be drawn."""

import math
from typing import NamedTuple

import numpy as np

from .arrays import ONE, ZERO, Layout, Parameters, helper, kernel, modality_block

_TIED = 1 - 1e-9  # rounding must not decide between equally good choices


class Events(NamedTuple):
    """One trial, and each subject's supply of uniform random numbers."""

    states: np.ndarray  # (subject, epoch, factor)
    outcomes: np.ndarray  # (subject, epoch, modality)
    actions: np.ndarray  # (subject, step, factor)
    uniforms: np.ndarray  # (subject, draw)
    used: np.ndarray  # (subject,)


@helper
def _draw(events: Events, subject: int, probabilities: np.ndarray, start: int, stride: int, n: int) -> int:
    """The first of `n` options whose cumulative probability exceeds the subject's next random number."""
    uniform = events.uniforms[subject, events.used[subject]]
    events.used[subject] += 1
    total, possible = 0.0, 0
    for option in range(n):
        probability = probabilities[start + option * stride]
        total += probability
        if probability > 0:
            possible = option  # the answer if rounding leaves the total just short of 1
        if total > uniform:
            break
    return possible


@kernel
def advance_world(layout: Layout, world: Parameters, now: int, events: Events) -> None:
    """Draw each factor's state at this epoch, then each modality's outcome."""
    likelihood = world.likelihood.reshape(-1)
    for subject in range(len(events.used)):
        states, outcomes = events.states[subject, now], events.outcomes[subject, now]
        for f in range(len(states)):
            n = layout.levels[f + 1] - layout.levels[f]
            if states[f] < 0 and now == 0:
                states[f] = _draw(events, subject, world.initial[0], layout.levels[f], ONE, n)
            elif states[f] < 0:
                matrix = layout.entries[f] + events.actions[subject, now - 1, f] * n * n
                column = matrix + events.states[subject, now - 1, f]
                states[f] = _draw(events, subject, world.forward[0], column, n, n)
        for g in range(len(outcomes)):
            if outcomes[g] < 0:
                column, n, n_states = modality_block(layout, g)
                for f in range(len(states)):
                    column += states[f] * layout.strides[g, f]
                outcomes[g] = _draw(events, subject, likelihood, column, n_states, n)


@helper
def _sharpen(weights: np.ndarray, precision: float) -> None:
    """Raise weights to a power, and normalise them. An infinite power leaves the first of the largest."""
    largest, total = 0.0, 0.0
    for i in range(len(weights)):
        largest = max(largest, weights[i])
    for i in range(len(weights)):
        if precision == math.inf:
            weights[i] = 1.0 if total == 0 and weights[i] >= largest * _TIED else 0.0
        else:
            weights[i] = (weights[i] / largest) ** precision if weights[i] > 0 else 0.0
        total += weights[i]
    for i in range(len(weights)):
        weights[i] /= total


@kernel
def choose_actions(
    options: np.ndarray,
    option_of_policy: np.ndarray,
    posterior: np.ndarray,
    precisions: np.ndarray,
    by_policy: bool,
    now: int,
    events: Events,
    probabilities: np.ndarray,
) -> None:
    """Draw one of this step's (option, factor) joint actions, by the posterior mass of its policies."""
    for subject in range(len(posterior)):
        mass, weights = probabilities[subject, : len(options)], posterior[subject]
        if by_policy:
            weights = weights.copy()
            _sharpen(weights, precisions[subject])
        for option in range(len(options)):
            mass[option] = 0.0
        for policy in range(len(option_of_policy)):
            mass[option_of_policy[policy]] += weights[policy]
        if not by_policy:
            _sharpen(mass, precisions[subject])
        if events.actions[subject, now, 0] < 0:
            chosen = _draw(events, subject, mass, ZERO, ONE, len(options))
            for f in range(options.shape[1]):
                events.actions[subject, now, f] = options[chosen, f]
