"""Between a model's lists of arrays and the packed arrays that the kernels use."""

from collections.abc import Sequence

import numpy as np

from infoatoms.compiled.lanes import LANES64

from .kernels.arrays import TINY, Counts, Layout, Parameters
from .kernels.learning import normalise_counts
from .model import Model


def layout_of(model: Model) -> Layout:
    def starts(sizes: Sequence[int]) -> np.ndarray:
        return np.cumsum([0, *sizes], dtype=np.int64)

    entries = [array.size for array in model.transitions]
    return Layout(starts(model.n_levels), starts(model.n_outcomes), starts(entries), model.policies.copy())


def pack_counts(model: Model, of_world: bool = False) -> Counts:
    """One subject's counts. The world's arrays stand in for any that the agent lacks."""
    likelihood = (not of_world and model.likelihood_counts) or model.likelihood
    transitions = (not of_world and model.transition_counts) or model.transitions
    initial = (not of_world and model.initial_counts) or model.initial_states
    return Counts(
        np.concatenate([array.reshape(len(array), -1) for array in likelihood])[None],
        np.concatenate([array.transpose(2, 0, 1).ravel() for array in transitions])[None],
        np.concatenate(initial)[None],
    )


def unpack_counts(model: Model, counts: Counts) -> dict[str, list[np.ndarray]]:
    """The counts that `model` has, under its names for them and with any leading axes kept."""
    layout, leading = layout_of(model), counts.initial.shape[:-1]
    likelihood = np.split(counts.likelihood, layout.outcomes[1:-1], axis=-2)
    transitions = zip(
        np.split(counts.transitions, layout.entries[1:-1], axis=-1), model.n_levels, strict=True
    )
    unpacked = {
        "likelihood_counts": [array.reshape(*leading, -1, *model.n_levels) for array in likelihood],
        "transition_counts": [
            np.moveaxis(array.reshape(*leading, -1, n, n), -3, -1) for array, n in transitions
        ],
        "initial_counts": np.split(counts.initial, layout.levels[1:-1], axis=-1),
    }
    return {name: arrays for name, arrays in unpacked.items() if getattr(model, name) is not None}


def parameters_of(layout: Layout, counts: Counts) -> Parameters:
    likelihood, transitions, initial = counts
    parameters = Parameters(*map(np.empty_like, (likelihood, transitions, transitions, initial)))
    normalise_counts(layout, counts, parameters)
    return parameters


def log_preferences_of(model: Model) -> np.ndarray:
    """(epoch, group, LANES64) log probabilities of the outcomes, padded with zeros."""
    scaled = [np.exp(array - np.logaddexp.reduce(array)) for array in model.preferences]
    logs = np.log(np.concatenate(scaled) + TINY).T
    return np.pad(logs, [(0, 0), (0, -logs.shape[1] % LANES64)]).reshape(len(logs), -1, LANES64).copy()


def log_policy_prior_of(model: Model) -> np.ndarray:
    weights = model.policy_prior if model.policy_prior.any() else np.ones_like(model.policy_prior)
    return np.log(weights / weights.sum() + TINY)


def action_options(model: Model) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each step, the distinct (option, factor) joint actions, and which of them each policy takes.

    Options are in the order of the draw, in which the first factor's action varies fastest.
    """
    steps = []
    for actions in model.policies:
        reversed_options, taken = np.unique(actions[:, ::-1], axis=0, return_inverse=True)
        steps.append((reversed_options[:, ::-1].copy(), taken.ravel()))
    return steps
