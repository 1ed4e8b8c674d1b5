"""A block of subjects going through trials together, and what both schemes do alike."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence

import numpy as np
from numpy.lib.stride_tricks import as_strided

from .. import packing
from ..kernels.arrays import Counts, Parameters
from ..kernels.learning import normalise_counts
from ..kernels.world import Events, advance_world, choose_actions
from ..model import COUNTS, Model


def cohort_key(model: Model) -> Hashable:
    """What the subjects of a cohort must share, beyond their shapes and policies."""
    settings, learned = model.settings, [getattr(model, name) is not None for name in COUNTS]
    return settings.time_constant, settings.belief_reset, settings.choice, *learned


def learned_counts(models: Sequence[Model]) -> set[str]:
    """The fields of `Counts` that can change in a cohort of these models."""
    forgets = any(model.settings.forgetting_rate for model in models)
    learns = any(model.settings.learning_rate for model in models)
    distinct = {id(model): model for model in models}.values()
    return {
        field
        for field, name in zip(Counts._fields, COUNTS, strict=True)
        if getattr(models[0], name) is not None
        and (forgets or field == "initial" or (learns and not all(_is_certain(m, name) for m in distinct)))
    }


def _is_certain(model: Model, name: str) -> bool:
    """Whether counts are too large for experience to move, as a lesion's are if the agent had none."""
    return name != "policy_counts" and all(array.sum(axis=0).min() > 1e25 for array in getattr(model, name))


class Cohort(ABC):
    """The subjects' counts, which are updated in place, and everything about their latest trial.

    Arrays that are filled an epoch at a time have the axes (epoch, subject, ...).
    """

    def __init__(self, models: Sequence[Model], counts: Counts, keep_epochs: bool = True) -> None:
        self.model, self.counts, self.layout = models[0], counts, packing.layout_of(models[0])
        self.parameters = packing.parameters_of(self.layout, counts, backward=not self.model.depth)
        self.options = packing.action_options(self.model)
        self.traits = packing.traits_of(models)
        self.baseline = None
        if self.traits.forgetting_rate.any():
            self.baseline = packing.stack_counts([model.baseline or model for model in models])
        self.learned = learned_counts(models)
        n, epochs, n_policies = len(models), self.model.n_epochs, len(self.model.policy_prior)
        by_policy = np.zeros((2, epochs if keep_epochs else 1, n, n_policies))
        if not keep_epochs:  # every epoch then has the same memory
            strides = (by_policy.strides[0], 0, *by_policy.strides[2:])
            by_policy = as_strided(by_policy, (2, epochs, n, n_policies), strides)
        self.values, self.posterior = by_policy
        self.default_terms = np.empty((n, epochs, 2 * len(self.model.factors) + len(self.model.modalities)))
        self.option_probabilities = np.zeros((epochs, n, packing.most_options(self.model)))

    @functools.cached_property
    def world(self) -> Parameters:
        return packing.parameters_of(self.layout, packing.pack_counts(self.model, of_world=True))

    def run_trial(self, events: Events, measure: bool) -> None:
        """Draw whatever `events` leaves open, learn, and if asked to `measure`, decompose free energy."""
        self.begin_trial()
        for now in range(self.model.n_epochs):
            advance_world(self.layout, self.world, now, events)
            self.observe(now, events)
            if now < self.model.n_epochs - 1:
                self.act(now, events)
        self.end_trial(self.model.n_epochs, events, measure)

    @abstractmethod
    def begin_trial(self) -> None:
        """Return to the prior beliefs."""

    @abstractmethod
    def observe(self, now: int, events: Events) -> None:
        """Update the beliefs about states and policies, given this epoch's outcomes."""

    @abstractmethod
    def end_trial(self, epochs: int, events: Events, measure: bool) -> None:
        """Learn from a trial that lasted this many epochs."""

    @abstractmethod
    def present_beliefs(self, now: int) -> np.ndarray:
        """(subject, level) beliefs about the epoch just observed."""

    def act(self, now: int, events: Events) -> None:
        options, taken = self.options[0 if self.model.depth else now]
        choose_actions(
            options, taken, self.posterior[now], self.traits.action_precision,
            self.model.settings.choice == "policy", now, events, self.option_probabilities[now],
        )  # fmt: skip

    def _forget(self, fields: set[str]) -> None:
        if self.baseline is not None:
            for field in fields:
                counts, rates = getattr(self.counts, field), self.traits.forgetting_rate
                excess = (counts - getattr(self.baseline, field)) * (counts > 0)
                counts -= (excess.T * rates).T

    def _reinforce_habits(self, now: int) -> None:
        experience = self.traits.learning_rate[:, None] * self.posterior[now]
        self.counts.habits[:] += experience * (self.counts.habits > 0)

    def _reinforce_initial(self, beliefs: np.ndarray) -> None:
        self.counts.initial[:] += beliefs * (self.counts.initial > 0)  # SPM applies no learning rate to these

    def _normalise(self) -> None:
        normalise_counts(self.layout, self.counts, self.parameters)
