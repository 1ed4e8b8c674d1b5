"""Everything that is drawn at random: states, outcomes and actions. An entry of -1 is still to be drawn."""

from typing import NamedTuple

import numpy as np

from .arrays import Layout, Parameters, helper, kernel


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
    likelihood, n_states = world.likelihood.reshape(-1), world.likelihood.shape[2]
    for subject in range(len(events.used)):
        states, outcomes, joint = events.states[subject, now], events.outcomes[subject, now], 0
        for f in range(len(states)):
            n = layout.levels[f + 1] - layout.levels[f]
            if states[f] < 0 and now == 0:
                states[f] = _draw(events, subject, world.initial[0], layout.levels[f], 1, n)
            elif states[f] < 0:
                matrix = layout.entries[f] + events.actions[subject, now - 1, f] * n * n
                column = matrix + events.states[subject, now - 1, f]
                states[f] = _draw(events, subject, world.forward[0], column, n, n)
            joint = joint * n + states[f]
        for g in range(len(outcomes)):
            if outcomes[g] < 0:
                first, n = layout.outcomes[g], layout.outcomes[g + 1] - layout.outcomes[g]
                outcomes[g] = _draw(events, subject, likelihood, first * n_states + joint, n_states, n)


@kernel
def choose_actions(
    options: np.ndarray,
    option_of_policy: np.ndarray,
    posterior: np.ndarray,
    action_precision: float,
    now: int,
    events: Events,
    probabilities: np.ndarray,
) -> None:
    """Draw one of this step's (option, factor) joint actions, by the posterior mass of its policies."""
    for subject in range(len(posterior)):
        mass, largest, total = probabilities[subject], 0.0, 0.0
        for option in range(len(options)):
            mass[option] = 0.0
        for policy in range(len(option_of_policy)):
            mass[option_of_policy[policy]] += posterior[subject, policy]
            largest = max(largest, mass[option_of_policy[policy]])
        for option in range(len(options)):
            mass[option] = (mass[option] / largest) ** action_precision if mass[option] > 0 else 0.0
            total += mass[option]
        for option in range(len(options)):
            mass[option] /= total
        if events.actions[subject, now, 0] < 0:
            chosen = _draw(events, subject, mass, 0, 1, len(options))
            for f in range(options.shape[1]):
                events.actions[subject, now, f] = options[chosen, f]
