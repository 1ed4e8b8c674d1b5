"""A block of subjects going through trials together: the scheme of active inference, step by step."""

from collections.abc import Collection

import numpy as np

from . import packing
from .kernels.arrays import ITERATIONS, Counts
from .kernels.decomposition import decompose_as_published, decompose_by_policy
from .kernels.learning import learn_likelihood, learn_transitions, normalise_counts
from .kernels.perception import allocate_batch, pass_messages, reset_beliefs
from .kernels.planning import (
    allocate_prospects,
    tabulate_likelihood,
    value_policies,
    weigh_initial_novelty,
    weigh_likelihood_novelty,
)
from .kernels.selection import prune_policies, weigh_policies
from .kernels.world import Events, advance_world, choose_actions
from .model import Model


class Cohort:
    """The subjects' counts, which are updated in place, and everything about their latest trial.

    Arrays that are filled an epoch at a time have the axes (epoch, subject, ...).
    """

    def __init__(self, model: Model, counts: Counts, traces: Collection[str]) -> None:
        self.model, self.counts, self.layout = model, counts, packing.layout_of(model)
        self.world = packing.parameters_of(self.layout, packing.pack_counts(model, of_world=True))
        self.parameters = packing.parameters_of(self.layout, counts)
        self.log_preferences = packing.log_preferences_of(model)
        self.log_policy_prior = packing.log_policy_prior_of(model)
        self.options = packing.action_options(model)
        self.uniform = np.repeat(1 / np.array(model.n_levels), model.n_levels)
        self.batch = allocate_batch(model.n_levels, model.n_epochs)

        n, _, n_states = counts.likelihood.shape
        self.prospects = allocate_prospects(n, n_states, model.n_outcomes)
        self.initial_novelty = np.zeros_like(counts.initial)
        self.joint_outcomes = np.indices(model.n_outcomes).reshape(len(model.modalities), -1).T.copy()
        self._survey(likelihood_changed=True)
        self._allocate_trial(n, traces)

    def _allocate_trial(self, n: int, traces: Collection[str]) -> None:
        model = self.model
        epochs, n_policies, n_levels = model.n_epochs, len(model.policy_prior), len(self.uniform)
        self.equal_odds, self.live = np.ones((n, n_policies)), np.empty((n, n_policies), bool)
        self.pairs = np.empty((n * n_policies, 2), np.int64)
        self.policy_beliefs = np.empty((n, n_policies, epochs, n_levels))
        self.beliefs = np.empty((n, epochs, n_levels))
        self.log_evidence, self.values, self.posterior = np.empty((3, epochs, n, n_policies))
        self.total_evidence = np.empty((epochs, n))
        self.posterior_updates = np.empty((epochs, n, ITERATIONS, n_policies))
        self.precision_updates = np.empty((epochs, n, ITERATIONS))
        self.option_probabilities = np.zeros((epochs - 1, n, n_policies))
        self.running_beliefs = np.empty((epochs, n if "beliefs" in traces else 0, epochs, n_levels))
        signals = "signals" in traces
        self.policy_signals = np.zeros((n if signals else 0, n_policies, ITERATIONS, 2, epochs * n_levels))
        self.signals = np.empty((epochs, n if signals else 0, ITERATIONS, 2, epochs * n_levels))
        self.default_terms = np.empty((n, epochs, 2 * len(model.factors) + len(model.modalities)))
        self.published_terms = np.empty((n, epochs, 3 * len(model.factors)))

    def run_trial(self, events: Events, measure: bool) -> None:
        """Draw whatever `events` leaves open, learn, and if asked to `measure`, decompose free energy."""
        self.policy_beliefs[:, :, 0] = self.parameters.initial[:, None]
        self.policy_beliefs[:, :, 1:] = self.uniform
        self.log_evidence[:] = self.values[:] = 0
        rates = np.full(len(self.beliefs), self.model.settings.precision_rate)
        for now in range(self.model.n_epochs):
            advance_world(self.layout, self.world, now, events)
            pairs = self._prune(now)
            self._perceive(now, pairs, events)
            self._plan(now, pairs, rates)
            if now < len(self.options):
                self._act(now, events)
        np.einsum("nk,nkjs->njs", self.posterior[-1], self.policy_beliefs, out=self.beliefs)
        if measure:
            self._measure_by_policy(events)
        self._learn(events)
        if measure:  # the paper's table used the counts from after the trial
            self._measure_as_published(events)

    def _prune(self, now: int) -> np.ndarray:
        """The (subject, policy) pairs still live. A pruned policy keeps a posterior of 0, so stays out."""
        posterior = self.posterior[now - 1] if now else self.equal_odds
        return self.pairs[
            : prune_policies(posterior, self.model.settings.pruning_window, self.live, self.pairs)
        ]

    def _perceive(self, now: int, pairs: np.ndarray, events: Events) -> None:
        settings, (n, n_policies, _, n_levels) = self.model.settings, self.policy_beliefs.shape
        reset_beliefs(self.layout.levels, settings.belief_reset, self.policy_beliefs.reshape(-1, n_levels))
        beliefs = self.policy_beliefs.reshape(n, n_policies, -1)
        pass_messages(
            self.layout, self.parameters, pairs, events.outcomes, now, settings.time_constant, self.batch,
            beliefs, self.log_evidence[now], self.policy_signals,
        )  # fmt: skip

    def _plan(self, now: int, pairs: np.ndarray, rates: np.ndarray) -> None:
        value_policies(
            self.layout.levels, self.prospects, self.initial_novelty, self.log_preferences, pairs,
            self.policy_beliefs, now, self.values[now],
        )  # fmt: skip
        weigh_policies(
            self.log_policy_prior, self.model.settings.precision_rate, self.live, self.log_evidence[now],
            self.values[now], rates, self.posterior_updates[now], self.precision_updates[now],
            self.total_evidence[now],
        )  # fmt: skip
        self.posterior[now] = self.posterior_updates[now, :, -1]
        if self.running_beliefs.size:
            np.einsum("nk,nkjs->njs", self.posterior[now], self.policy_beliefs, out=self.running_beliefs[now])
        if self.signals.size:
            np.einsum("nk,nkivs->nivs", self.posterior[now], self.policy_signals, out=self.signals[now])

    def _act(self, now: int, events: Events) -> None:
        (options, taken), precision = self.options[now], self.model.settings.action_precision
        choose_actions(
            options, taken, self.posterior[now], precision, now, events, self.option_probabilities[now]
        )

    def _learn(self, events: Events) -> None:
        model, rate = self.model, self.model.settings.learning_rate
        if likelihood_changed := bool(model.likelihood_counts and rate):
            learn_likelihood(self.layout, rate, events.outcomes, self.beliefs, self.counts.likelihood)
        if transitions_changed := bool(model.transition_counts and rate):
            learn_transitions(self.layout, rate, self.posterior, self.policy_beliefs, self.counts.transitions)
        if model.initial_counts:  # SPM applies no learning rate to these
            self.counts.initial[:] += self.beliefs[:, 0] * (self.counts.initial > 0)
        if likelihood_changed or transitions_changed or model.initial_counts:
            normalise_counts(self.layout, self.counts, self.parameters)
            self._survey(likelihood_changed)

    def _survey(self, likelihood_changed: bool) -> None:
        """Bring the prospects up to date with the counts."""
        layout, counts = self.layout, self.counts
        if likelihood_changed:
            tabulate_likelihood(
                layout.outcomes, self.joint_outcomes, self.parameters.likelihood, self.prospects
            )
        if likelihood_changed and self.model.likelihood_counts:
            weigh_likelihood_novelty(layout.outcomes, counts.likelihood, self.prospects.novelty)
        if self.model.initial_counts:
            weigh_initial_novelty(layout.levels, counts.initial, self.initial_novelty)

    def _measure_by_policy(self, events: Events) -> None:
        self.default_terms[:] = 0
        decompose_by_policy(
            self.layout, self.parameters, events.outcomes, self.posterior[-1], self.policy_beliefs,
            self.default_terms,
        )  # fmt: skip

    def _measure_as_published(self, events: Events) -> None:
        self.published_terms[:] = 0
        decompose_as_published(
            self.layout, self.parameters.likelihood, self.counts.transitions, self.world.initial[0],
            events.outcomes, events.actions, self.beliefs, self.published_terms,
        )  # fmt: skip
