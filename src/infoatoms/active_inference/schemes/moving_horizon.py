"""Filtering, with a fresh plan at every step. The agent knows its own actions, and learns as it goes."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy.special import entr

from .. import packing
from ..checks import check_memory
from ..kernels.arrays import TINY, Counts
from ..kernels.filtering import filter_states
from ..kernels.learning import learn_likelihood, learn_move
from ..kernels.lookahead import look_ahead
from ..kernels.planning import novelty_of
from ..kernels.world import Events
from ..model import Model
from .cohort import Cohort
from .tree import grow_tree, tables_of


class MovingHorizon(Cohort):
    """`now` is only a place in the arrays. `Agent` has events of one epoch, whose place it reuses."""

    def __init__(self, models: Sequence[Model], counts: Counts, traces: Collection[str]) -> None:
        super().__init__(models, counts, keep_epochs="policies" in traces)
        n, model = len(models), self.model
        self.curious = model.likelihood_counts is not None and bool(self.traits.curiosity.any())
        self.groups = tables_of(model, self.layout, self.curious)
        self.tree = grow_tree(model, self.layout, self.groups)
        check_memory(
            f"Looking {model.depth} steps ahead", 8 * self.tree.size, "Look less far, or list fewer policies."
        )
        self.results = np.ones(self.tree.size)  # one subject's at a time
        self.leaders = np.empty(len(model.modalities), np.int64)
        for group in self.groups:
            self.leaders[group.modalities] = group.modalities[0]
        starts = self.layout.outcomes
        order = [
            o for group in self.groups for g in group.modalities for o in range(starts[g], starts[g + 1])
        ]
        log_preferences = packing.stack_distinct(models, "preferences", packing.log_preferences_of)
        self.log_preferences = log_preferences.take(order, axis=-1)
        self.present, self.previous = np.empty((2, n, sum(model.n_levels)))
        self.beliefs = np.empty((n, model.n_epochs, sum(model.n_levels)))
        self.precision = np.broadcast_to(1 / self.traits.precision_rate[:, None], (n, model.n_epochs))
        self._update_tables()

    def begin_trial(self) -> None:
        self.started = False
        self.path: list[tuple[np.ndarray, np.ndarray]] = []  # beliefs, and the actions that led to them

    def observe(self, now: int, events: Events) -> None:
        self.present, self.previous = self.previous, self.present
        filter_states(
            self.layout, self.parameters, self.leaders, events.outcomes, events.actions, now,
            self.started, self.previous, self.present, self.default_terms,
        )  # fmt: skip
        self.beliefs[:, now] = self.present
        if self.learned:
            self._learn(now, events)
        self.started = True
        look_ahead(
            self.tree, self.parameters, self.tables, self.curious, self.log_preferences,
            self.traits.precision_rate, self.present, self.results, self.values[now], self.posterior[now],
        )  # fmt: skip

    def act(self, now: int, events: Events) -> None:
        super().act(now, events)
        if "habits" in self.learned:
            self._forget({"habits"})
            self._reinforce_habits(now)
            self._normalise()

    def end_trial(self, epochs: int, events: Events, measure: bool) -> None:
        if "initial" in self.learned:
            self._forget({"initial"})
            self._reinforce_initial(self._first_state_in_hindsight())
            self._normalise()

    def present_beliefs(self, now: int) -> np.ndarray:
        return self.present

    def _learn(self, now: int, events: Events) -> None:
        rates = self.traits.learning_rate
        actions = events.actions[:, now - 1].copy() if self.started else np.empty(0)
        if "initial" in self.learned:
            self.path.append((self.present.copy(), actions))
        if changing := self.learned & {"likelihood", "transitions"}:
            self._forget(changing)
            if "transitions" in changing and self.started:
                learn_move(self.layout, rates, actions, self.previous, self.present, self.counts.transitions)
            if "likelihood" in changing:
                seen = events.outcomes[:, now : now + 1].copy()
                learn_likelihood(
                    self.layout, rates, seen, self.present[:, None].copy(), self.counts.likelihood
                )
            self._normalise()
            if "likelihood" in changing:
                self._update_tables()

    def _update_tables(self) -> None:
        """Bring the `tables` up to date with the counts."""
        tables, n_factors = [], len(self.model.factors)
        for group in self.groups:
            rows = [self._cells(self.parameters.likelihood, g) for g in group.modalities]
            rows.append(entr(np.concatenate(rows, axis=1)).sum(axis=1, keepdims=True))
            for g in group.modalities if self.curious else ():
                counts = self._cells(self.counts.likelihood, g)
                totals = (counts + TINY).sum(axis=1, keepdims=True)
                novelty = novelty_of.py_func(counts, totals) * (counts > 0)
                rows.append((novelty.T * self.traits.curiosity).T)
            unused = [f for f in range(n_factors) if f not in group.factors]
            axes = [2 + f for f in (*unused, *group.factors)]
            tables.append(np.concatenate(rows, axis=1).transpose(0, 1, *axes).reshape(len(self.present), -1))
        self.tables = np.ascontiguousarray(np.concatenate(tables, axis=1))

    def _cells(self, packed: np.ndarray, g: int) -> np.ndarray:
        """A modality's (subject, outcome, level of factor 0, ...) part."""
        first, end = self.layout.cells[g : g + 2]
        return packed[:, 0, first:end].reshape(-1, *self.model.likelihood[g].shape)

    def _first_state_in_hindsight(self) -> np.ndarray:
        """Smooth each factor's beliefs back to the first epoch, since a context is often seen only later."""
        (levels, entries), subjects = (self.layout.levels, self.layout.entries), np.arange(len(self.present))
        smoothed = self.present.copy()
        for f, n in enumerate(self.model.n_levels):
            own = slice(levels[f], levels[f + 1])
            matrices = self.parameters.forward[:, entries[f] : entries[f + 1]].reshape(
                len(subjects), -1, n, n
            )
            for (before, _), (_, actions) in zip(self.path[-2::-1], self.path[:0:-1], strict=True):
                joint = matrices[subjects, actions[:, f]] * before[:, None, own] + np.finfo(float).tiny
                smoothed[:, own] = np.einsum("nrs,nr->ns", joint, smoothed[:, own] / joint.sum(axis=2))
        return smoothed
