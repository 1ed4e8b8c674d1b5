"""A discrete generative model, and the world that it describes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from infoatoms.errors import InputError

from .checks import (
    Axis,
    as_array,
    as_arrays,
    check_indices,
    check_shape,
    check_size,
    checked_names,
    checked_numbers,
)
from .settings import Settings

Arrays = Sequence[ArrayLike]
Names = Mapping[str, Sequence[str]] | Sequence[str]


class Model:
    """A partially observed Markov decision process with several state factors and outcome modalities.

    The first three arguments are the world. The agent believes the same, except where it is given Dirichlet
    counts: those it normalises, learns, and is curious about. Weights need not sum to 1, and everything
    counts from 0. The model keeps read-only copies; `replace` makes a changed model.

    Args:
        likelihood: For each modality, (outcome, level of factor 0, level of factor 1, ...). SPM's `A`.
        transitions: For each factor, (next level, current level, action), or one matrix. `B`.
        initial_states: For each factor, (level,). `D`.
        policies: (step, policy, factor) actions. A trial has one more epoch than steps. `V`.
        preferences: For each modality, log preferences by (outcome, epoch) or (outcome,). `C`.
        policy_prior: (policy,) weights; uniform by default. `E`.
        likelihood_counts, transition_counts, initial_counts: Shaped like the world's arrays. `a`, `b`, `d`.
        settings: Hyperparameters.
        factors, modalities: Their names, or a mapping from each name to the names of its levels.

    >>> model = Model(
    ...     likelihood=[np.eye(2)], transitions=[np.eye(2)], initial_states=[[1, 1]], policies=[[[0]]],
    ...     factors={"coin": ["heads", "tails"]}, modalities=["sight"],
    ... )
    >>> model
    Model(factors={'coin': 2}, modalities={'sight': 2}, policies=1, epochs=2)
    """

    def __init__(
        self,
        *,
        likelihood: Arrays,
        transitions: Arrays,
        initial_states: Arrays,
        policies: ArrayLike,
        preferences: Arrays | None = None,
        policy_prior: ArrayLike | None = None,
        likelihood_counts: Arrays | None = None,
        transition_counts: Arrays | None = None,
        initial_counts: Arrays | None = None,
        settings: Settings | None = None,
        factors: Names | None = None,
        modalities: Names | None = None,
    ) -> None:
        if not isinstance(settings, Settings | None):
            raise InputError(f"settings is a {type(settings).__name__}; expected Settings(...).")
        self.settings = settings or Settings()
        levels = _lengths("initial_states", as_arrays("initial_states", initial_states, "factor"), "level")
        outcomes = _lengths("likelihood", as_arrays("likelihood", likelihood, "modality"), "outcome")
        check_size(levels, outcomes)
        self.factors = checked_names("factors", factors, "factor", levels)
        self.modalities = checked_names("modalities", modalities, "modality", outcomes)

        self.initial_states = self._checked_initial("initial_states", initial_states)
        self.likelihood = self._checked_likelihood("likelihood", likelihood)
        self.transitions = self._checked_transitions("transitions", transitions, [None] * len(levels))
        self.policies = self._checked_policies(policies)
        self.preferences = self._checked_preferences(preferences)
        n_policies = self.policies.shape[1]
        prior = np.ones(n_policies) if policy_prior is None else as_array("policy_prior", policy_prior)
        self.policy_prior = checked_numbers("policy_prior", prior, [("policy", n_policies)])

        self.likelihood_counts = self.transition_counts = self.initial_counts = None
        if likelihood_counts is not None:
            self.likelihood_counts = self._checked_likelihood("likelihood_counts", likelihood_counts)
        if transition_counts is not None:
            self.transition_counts = self._checked_transitions(
                "transition_counts", transition_counts, self.n_actions
            )
        if initial_counts is not None:
            self.initial_counts = self._checked_initial("initial_counts", initial_counts)

    @property
    def n_levels(self) -> tuple[int, ...]:
        return tuple(map(len, self.factors.values()))

    @property
    def n_outcomes(self) -> tuple[int, ...]:
        return tuple(map(len, self.modalities.values()))

    @property
    def n_actions(self) -> tuple[int, ...]:
        return tuple(array.shape[2] for array in self.transitions)

    @property
    def n_epochs(self) -> int:
        return len(self.policies) + 1

    def replace(self, **changes: Any) -> Model:
        """A model with some of the constructor's arguments changed."""
        return Model(**(vars(self) | changes))

    def __repr__(self) -> str:
        factors = dict(zip(self.factors, self.n_levels, strict=True))
        modalities = dict(zip(self.modalities, self.n_outcomes, strict=True))
        return f"Model({factors=}, {modalities=}, policies={len(self.policy_prior)}, epochs={self.n_epochs})"

    def _checked_initial(self, name: str, given: Arrays) -> tuple[np.ndarray, ...]:
        arrays = as_arrays(name, given, "factor", len(self.factors))
        return _checked_each(name, arrays, [[("level", n)] for n in self.n_levels])

    def _checked_likelihood(self, name: str, given: Arrays) -> tuple[np.ndarray, ...]:
        arrays = as_arrays(name, given, "modality", len(self.modalities))
        states = [(f"'{factor}' level", len(levels)) for factor, levels in self.factors.items()]
        return _checked_each(name, arrays, [[("outcome", n), *states] for n in self.n_outcomes])

    def _checked_transitions(
        self, name: str, given: Arrays, n_actions: Sequence[int | None]
    ) -> tuple[np.ndarray, ...]:
        arrays = [
            a[..., None] if a.ndim == 2 else a for a in as_arrays(name, given, "factor", len(self.factors))
        ]
        sizes = zip(self.n_levels, n_actions, strict=True)
        return _checked_each(
            name, arrays, [[("next level", n), ("current level", n), ("action", u)] for n, u in sizes]
        )

    def _checked_policies(self, given: ArrayLike) -> np.ndarray:
        array = as_array("policies", given)
        steps = len(array) if array.ndim else None
        check_shape("policies", array, [("step", steps), ("policy", None), ("factor", len(self.factors))])
        check_indices(
            "policies", array, ["step", "policy"], dict(zip(self.factors, self.n_actions, strict=True))
        )
        policies = np.array(array, dtype=np.int64, order="C")
        policies.flags.writeable = False
        return policies

    def _checked_preferences(self, given: Arrays | None) -> tuple[np.ndarray, ...]:
        given = [np.zeros(n) for n in self.n_outcomes] if given is None else given
        arrays = [
            np.tile(array.reshape(-1, 1), self.n_epochs)
            if array.ndim and array.shape[1:] in ((), (1,))
            else array
            for array in as_arrays("preferences", given, "modality", len(self.modalities))
        ]
        axes = [[("outcome", n), ("epoch", self.n_epochs)] for n in self.n_outcomes]
        return _checked_each("preferences", arrays, axes, signed=True)


def _lengths(name: str, arrays: list[np.ndarray], meaning: str) -> list[int]:
    for i, array in enumerate(arrays):
        if array.ndim == 0 or len(array) == 0:
            raise InputError(f"{name}[{i}] has shape {array.shape}; expected at least 1 {meaning} on axis 0.")
    return [len(array) for array in arrays]


def _checked_each(
    name: str, arrays: list[np.ndarray], axes: Sequence[Sequence[Axis]], signed: bool = False
) -> tuple[np.ndarray, ...]:
    return tuple(checked_numbers(f"{name}[{i}]", array, axes[i], signed) for i, array in enumerate(arrays))
