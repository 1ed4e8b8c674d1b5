"""Between a model's lists of arrays and the packed arrays that the kernels use."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from infoatoms.compiled.lanes import LANES64

from .kernels.arrays import TINY, Counts, Layout, Parameters
from .kernels.learning import normalise_counts
from .model import Model


class Traits(NamedTuple):
    """The settings that may differ within a cohort, as (subject,) arrays."""

    action_precision: np.ndarray
    precision_rate: np.ndarray
    learning_rate: np.ndarray
    pruning_window: np.ndarray
    forgetting_rate: np.ndarray
    curiosity: np.ndarray


def traits_of(models: Sequence[Model]) -> Traits:
    return Traits(*(np.array([getattr(model.settings, name) for model in models]) for name in Traits._fields))


def stack_distinct(models: Sequence[Model], source: str, pack: Callable[[Model], np.ndarray]) -> np.ndarray:
    """Stack what `pack` makes of each model, calling it once for all that share the attribute `source`."""
    distinct = {id(getattr(model, source)): model for model in models}
    packed = {key: pack(model) for key, model in distinct.items()}
    return np.array([packed[id(getattr(model, source))] for model in models], order="C")


def layout_of(model: Model) -> Layout:
    def starts(sizes: Sequence[int]) -> np.ndarray:
        return np.cumsum([0, *sizes], dtype=np.int64)

    entries, cells = ([array.size for array in arrays] for arrays in (model.transitions, model.likelihood))
    shapes = [array.shape[1:] for array in model.likelihood]
    strides = [[math.prod(shape[f + 1 :]) * (n > 1) for f, n in enumerate(shape)] for shape in shapes]
    levels, outcomes = starts(model.n_levels), starts(model.n_outcomes)
    return Layout(
        levels, outcomes, starts(entries), starts(cells), np.array(strides, np.int64), model.policies.copy()
    )


def pack_counts(model: Model, of_world: bool = False) -> Counts:
    """One subject's counts. The world's arrays stand in for any that the agent lacks."""
    likelihood = (not of_world and model.likelihood_counts) or model.likelihood
    transitions = (not of_world and model.transition_counts) or model.transitions
    initial = (not of_world and model.initial_counts) or model.initial_states
    rows = 1 if model.depth else sum(model.n_outcomes)
    return Counts(
        np.concatenate([array.ravel() for array in likelihood]).reshape(1, rows, -1),
        np.concatenate([array.transpose(2, 0, 1).ravel() for array in transitions])[None],
        np.concatenate(initial)[None],
        np.array([model.policy_prior if model.policy_counts is None else model.policy_counts]),
    )


def stack_counts(models: Sequence[Model]) -> Counts:
    packed = {key: pack_counts(model) for key, model in {id(model): model for model in models}.items()}
    return Counts(*map(np.concatenate, zip(*(packed[id(model)] for model in models), strict=True)))


def unpack_counts(model: Model, counts: Counts) -> dict[str, Any]:
    """The counts that `model` has, under its names for them and with any leading axes kept."""
    layout, leading = layout_of(model), counts.initial.shape[:-1]
    likelihood = np.split(counts.likelihood.reshape(*leading, -1), layout.cells[1:-1], axis=-1)
    transitions = zip(
        np.split(counts.transitions, layout.entries[1:-1], axis=-1), model.n_levels, strict=True
    )
    unpacked = {
        "likelihood_counts": [
            array.reshape(*leading, *world.shape)
            for array, world in zip(likelihood, model.likelihood, strict=True)
        ],
        "transition_counts": [
            np.moveaxis(array.reshape(*leading, -1, n, n), -3, -1) for array, n in transitions
        ],
        "initial_counts": np.split(counts.initial, layout.levels[1:-1], axis=-1),
        "policy_counts": counts.habits,
    }
    return {name: arrays for name, arrays in unpacked.items() if getattr(model, name) is not None}


def learned_model(model: Model, counts: Counts) -> Model:
    """`model` with one subject's counts. If it forgets, it goes on returning to where it started."""
    baseline = model.baseline or (model if model.settings.forgetting_rate else None)
    return model.replace(**unpack_counts(model, counts), baseline=baseline)


def parameters_of(layout: Layout, counts: Counts, backward: bool = False) -> Parameters:
    likelihood, transitions, initial, habits = counts
    reversed_moves = transitions if backward else transitions[:, :0]
    parameters = Parameters(*map(np.empty_like, (likelihood, transitions, reversed_moves, initial, habits)))
    normalise_counts(layout, counts, parameters)
    return parameters


def log_preferences_of(model: Model) -> np.ndarray:
    """(epoch or step ahead, outcome) log probabilities."""
    return np.concatenate([array - np.logaddexp.reduce(array) for array in model.preferences]).T


def lanes_of_preferences(model: Model) -> np.ndarray:
    """(epoch, group, LANES64) log probabilities of the outcomes, floored as in SPM and padded with zeros."""
    logs = np.log(np.exp(log_preferences_of(model)) + TINY)
    padding = np.zeros((len(logs), -logs.shape[1] % LANES64))
    return np.hstack([logs, padding]).reshape(len(logs), -1, LANES64)


def action_options(model: Model) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each step that acts, the distinct (option, factor) joint actions, and which each policy takes.

    A moving horizon acts on its first step alone. Options are in the order of the draw, in which the first
    factor's action varies fastest.
    """
    steps = []
    for actions in model.policies[: 1 if model.depth else None]:
        codes = np.ravel_multi_index(tuple(actions.T), model.n_actions, order="F")
        _, examples, taken = np.unique(codes, return_index=True, return_inverse=True)
        steps.append((actions[examples], taken))
    return steps


def most_options(model: Model) -> int:
    return min(len(model.policy_prior), math.prod(model.n_actions))
