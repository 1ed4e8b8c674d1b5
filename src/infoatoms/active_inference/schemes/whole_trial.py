"""SPM's scheme: each policy spans the trial, and has its own beliefs about every epoch of it."""

from collections.abc import Collection, Sequence

import numpy as np

from .. import packing
from ..kernels.arrays import ITERATIONS, Counts
from ..kernels.decomposition import decompose_as_published, decompose_by_policy
from ..kernels.learning import learn_likelihood, learn_transitions
from ..kernels.messages import allocate_matrices
from ..kernels.perception import allocate_batch, pass_messages, reset_beliefs
from ..kernels.planning import (
    allocate_prospects,
    tabulate_likelihood,
    value_policies,
    weigh_initial_novelty,
    weigh_likelihood_novelty,
)
from ..kernels.selection import prune_policies, weigh_policies
from ..kernels.world import Events
from ..model import Model
from .cohort import Cohort


class WholeTrial(Cohort):
    """The agent infers its own actions from what follows, and learns once a trial is over."""

    def __init__(self, models: Sequence[Model], counts: Counts, traces: Collection[str]) -> None:
        super().__init__(models, counts)
        model = self.model
        self.log_preferences = packing.stack_distinct(models, "preferences", packing.lanes_of_preferences)
        self.uniform = np.repeat(1 / np.array(model.n_levels), model.n_levels)
        self.batch = allocate_batch(model.n_levels, model.n_epochs)
        self.forward = allocate_matrices(self.layout, self.parameters.forward)
        self.backward = allocate_matrices(self.layout, self.parameters.backward)

        n, _, n_states = counts.likelihood.shape
        self.prospects = allocate_prospects(n, n_states, model.n_outcomes)
        self.initial_novelty = np.zeros_like(counts.initial)
        self.joint_outcomes = np.indices(model.n_outcomes).reshape(len(model.modalities), -1).T.copy()
        self._update_tables(likelihood_changed=True)
        self._allocate_trial(n, traces)

    def _allocate_trial(self, n: int, traces: Collection[str]) -> None:
        model = self.model
        epochs, n_policies, n_levels = model.n_epochs, len(model.policy_prior), len(self.uniform)
        self.equal_odds, self.live = np.ones((n, n_policies)), np.empty((n, n_policies), bool)
        self.pairs = np.empty((n * n_policies, 2), np.int64)
        self.policy_beliefs = np.empty((n, n_policies, epochs, n_levels))
        self.beliefs = np.empty((n, epochs, n_levels))
        self.log_evidence = np.empty((epochs, n, n_policies))
        self.total_evidence = np.empty((epochs, n))
        self.posterior_updates = np.empty((epochs, n, ITERATIONS, n_policies))
        self.precision_updates = np.empty((epochs, n, ITERATIONS))
        self.precision = self.precision_updates[:, :, -1].T
        self.running_beliefs = np.empty((epochs, n if "beliefs" in traces else 0, epochs, n_levels))
        signals = "signals" in traces
        self.policy_signals = np.zeros((n if signals else 0, n_policies, ITERATIONS, 2, epochs * n_levels))
        self.signals = np.empty((epochs, n if signals else 0, ITERATIONS, 2, epochs * n_levels))
        self.published_terms = np.empty((n, epochs, 3 * len(model.factors)))

    def begin_trial(self) -> None:
        self.policy_beliefs[:, :, 0] = self.parameters.initial[:, None]
        self.policy_beliefs[:, :, 1:] = self.uniform
        self.log_evidence[:] = self.values[:] = 0
        self.rates = self.traits.precision_rate.copy()

    def observe(self, now: int, events: Events) -> None:
        pairs = self._prune(now)
        self._perceive(now, pairs, events)
        self._plan(now, pairs)

    def end_trial(self, epochs: int, events: Events, measure: bool) -> None:
        np.einsum("nk,nkjs->njs", self.posterior[epochs - 1], self.policy_beliefs, out=self.beliefs)
        if measure:
            self.measure(epochs, events)
        if self.learned:
            self._learn(epochs, events)

    def present_beliefs(self, now: int) -> np.ndarray:
        return np.einsum("nk,nks->ns", self.posterior[now], self.policy_beliefs[:, :, now])

    def run_trial(self, events: Events, measure: bool) -> None:
        super().run_trial(events, measure)
        if measure:  # the paper's table used the counts from after the trial
            self._measure_as_published(events)

    def _prune(self, now: int) -> np.ndarray:
        """The (subject, policy) pairs still live. A pruned policy keeps a posterior of 0, so stays out."""
        posterior = self.posterior[now - 1] if now else self.equal_odds
        return self.pairs[: prune_policies(posterior, self.traits.pruning_window, self.live, self.pairs)]

    def _perceive(self, now: int, pairs: np.ndarray, events: Events) -> None:
        settings, (n, n_policies, _, n_levels) = self.model.settings, self.policy_beliefs.shape
        reset_beliefs(self.layout.levels, settings.belief_reset, self.policy_beliefs.reshape(-1, n_levels))
        beliefs = self.policy_beliefs.reshape(n, n_policies, -1)
        pass_messages(
            self.layout, self.parameters, pairs, events.outcomes, now, settings.time_constant, self.batch,
            self.forward, self.backward, beliefs, self.log_evidence[now], self.policy_signals,
        )  # fmt: skip

    def _plan(self, now: int, pairs: np.ndarray) -> None:
        value_policies(
            self.layout.levels, self.prospects, self.initial_novelty, self.log_preferences, pairs,
            self.policy_beliefs, now, self.values[now],
        )  # fmt: skip
        weigh_policies(
            self.parameters.log_habits, self.traits.precision_rate, self.live, self.log_evidence[now],
            self.values[now], self.rates, self.posterior_updates[now], self.precision_updates[now],
            self.total_evidence[now],
        )  # fmt: skip
        self.posterior[now] = self.posterior_updates[now, :, -1]
        if self.running_beliefs.size:
            np.einsum("nk,nkjs->njs", self.posterior[now], self.policy_beliefs, out=self.running_beliefs[now])
        if self.signals.size:
            np.einsum("nk,nkivs->nivs", self.posterior[now], self.policy_signals, out=self.signals[now])

    def _learn(self, epochs: int, events: Events) -> None:
        rates, counts = self.traits.learning_rate, self.counts
        self._forget(self.learned)
        if "likelihood" in self.learned:
            seen = np.ascontiguousarray(events.outcomes[:, :epochs])
            learn_likelihood(self.layout, rates, seen, self.beliefs, counts.likelihood)
        if "transitions" in self.learned:
            learn_transitions(
                self.layout, rates, self.posterior[:epochs], self.policy_beliefs, counts.transitions
            )
        if "initial" in self.learned:
            self._reinforce_initial(self.beliefs[:, 0])
        if "habits" in self.learned:
            self._reinforce_habits(epochs - 1)
        self._normalise()
        self._update_tables("likelihood" in self.learned)

    def _update_tables(self, likelihood_changed: bool) -> None:
        """Bring the prospects up to date with the counts."""
        layout, counts, curiosity = self.layout, self.counts, self.traits.curiosity
        if likelihood_changed:
            tabulate_likelihood(
                layout.outcomes, self.joint_outcomes, self.parameters.likelihood, self.prospects
            )
        if likelihood_changed and self.model.likelihood_counts:
            weigh_likelihood_novelty(layout.outcomes, curiosity, counts.likelihood, self.prospects.novelty)
        if self.model.initial_counts:
            weigh_initial_novelty(layout.levels, curiosity, counts.initial, self.initial_novelty)

    def measure(self, epochs: int, events: Events) -> None:
        """Fill in the default terms of the first `epochs`, by the beliefs held after them."""
        self.default_terms[:] = 0
        decompose_by_policy(
            self.layout, self.parameters, np.ascontiguousarray(events.outcomes[:, :epochs]),
            self.posterior[epochs - 1], self.policy_beliefs, self.default_terms,
        )  # fmt: skip

    def _measure_as_published(self, events: Events) -> None:
        self.published_terms[:] = 0
        decompose_as_published(
            self.layout, self.parameters.likelihood, self.counts.transitions, self.world.initial[0],
            events.outcomes, events.actions, self.beliefs, self.published_terms,
        )  # fmt: skip
