"""What is settled before a trial starts: the values fixed in advance, and the random numbers for the rest."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike

from infoatoms.errors import InputError

from .checks import as_array, check_indices
from .kernels.world import Events
from .model import Model

DRAWN = -1
_TRIALS_PER_REFILL = 64

Seed = int | RandomState


class Schedule(NamedTuple):
    """(subject, trial, epoch or step, factor or modality) values, broadcast so that they take no room."""

    states: np.ndarray
    outcomes: np.ndarray
    actions: np.ndarray


def checked_seeds(seeds: Any) -> list[Seed]:
    listed = list(seeds) if isinstance(seeds, Iterable) else []
    if not listed:
        raise InputError(
            f"seeds is {seeds!r}; expected a list with one seed for each subject, such as [1, 2, 3]."
        )
    for seed in listed:
        is_number = isinstance(seed, int | np.integer) and 0 <= seed < 2**32
        if not is_number and not isinstance(seed, RandomState):
            raise InputError(f"A seed is {seed!r}; expected a whole number from 0 to {2**32 - 1}.")
    generators = [id(seed) for seed in listed if isinstance(seed, RandomState)]
    if len(set(generators)) < len(generators):
        raise InputError("seeds holds the same RandomState twice; each subject needs its own.")
    return listed


def make_schedule(
    model: Model,
    shape: tuple[int, int],
    states: ArrayLike | None,
    outcomes: ArrayLike | None,
    actions: ArrayLike | None,
) -> Schedule:
    """Check the fixed values, and spread them over `shape`, which is (subjects, trials)."""
    levels = dict(zip(model.factors, model.n_levels, strict=True))
    sights = dict(zip(model.modalities, model.n_outcomes, strict=True))
    moves = dict(zip(model.factors, model.n_actions, strict=True))
    epochs, steps = (*shape, model.n_epochs), (*shape, model.n_epochs - 1)
    fixed_states = _checked("states", states, epochs, ("epoch", "factor"), levels)
    fixed_outcomes = _checked("outcomes", outcomes, epochs, ("epoch", "modality"), sights)
    fixed_actions = _completed(_checked("actions", actions, steps, ("step", "factor"), moves), model)
    return Schedule(
        np.broadcast_to(fixed_states, (*epochs, len(levels))),
        np.broadcast_to(fixed_outcomes, (*epochs, len(sights))),
        np.broadcast_to(fixed_actions, (*steps, len(moves))),
    )


def _checked(
    name: str,
    given: ArrayLike | None,
    leading: tuple[int, ...],
    axes: tuple[str, str],
    counts: Mapping[str, int],
) -> np.ndarray:
    shape, meanings = (*leading, len(counts)), ("subject", "trial", *axes)
    if given is None:
        return np.full(shape[2:], DRAWN)
    array = as_array(name, given)
    fits = 2 <= array.ndim <= 4 and array.shape[-2:] == shape[-2:]
    if not fits or any(n not in (1, full) for n, full in zip(array.shape[::-1], shape[::-1], strict=False)):
        raise InputError(
            f"{name} has shape {array.shape}; expected ({', '.join(meanings)}) = {shape}, "
            "or that without its first one or two axes."
        )
    check_indices(name, array, meanings[-array.ndim : -1], counts, lowest=DRAWN)
    return array.astype(np.int64)


def _completed(actions: np.ndarray, model: Model) -> np.ndarray:
    """One draw settles all factors' actions, so a step is fixed as a whole or not at all."""
    has_choice = np.array(model.n_actions) > 1
    fixed = actions != DRAWN
    step_fixed = fixed[..., has_choice | ~has_choice.any()].any(axis=-1, keepdims=True)
    if (step_fixed & ~fixed & has_choice).any():
        raise InputError(
            "actions fixes a step for some factors and leaves others at -1. Fix every factor that has "
            "more than one action, or none."
        )
    return np.where(step_fixed, np.maximum(actions, 0), DRAWN)


def trial_events(schedule: Schedule, seeds: Sequence[Seed]) -> Iterator[Events]:
    """Each trial's events. A subject's generator yields exactly one number for each value left open."""
    generators = [seed if isinstance(seed, RandomState) else RandomState(seed) for seed in seeds]
    for start in range(0, schedule.states.shape[1], _TRIALS_PER_REFILL):
        states, outcomes, actions = (array[:, start : start + _TRIALS_PER_REFILL] for array in schedule)
        draws = (states == DRAWN, outcomes == DRAWN, actions[..., :1] == DRAWN)
        needed = np.sum([drawn.sum(axis=(1, 2, 3)) for drawn in draws], axis=0)
        uniforms, used = np.empty((len(seeds), needed.max())), np.zeros(len(seeds), np.int64)
        for row, generator, count in zip(uniforms, generators, needed, strict=True):
            row[:count] = generator.random_sample(count)
        for trial in range(states.shape[1]):
            yield Events(
                states[:, trial].copy(), outcomes[:, trial].copy(), actions[:, trial].copy(), uniforms, used
            )
