"""A subject's observed trials, and how likely each of several models finds them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from infoatoms.errors import InputError

from ..checks import as_array, check_indices, check_shape
from ..kernels.world import Events
from ..model import Model
from ..packing import action_options, most_options, stack_counts
from ..schemes import check_working_memory, make_cohort, subjects_per_block
from ..schemes.cohort import Cohort, cohort_key, learned_counts
from ..terms import TERMS, terms_of

MISSING = -1


class _Trials(NamedTuple):
    """Trials of one length, which are replayed side by side."""

    outcomes: np.ndarray  # (trial, epoch, modality)
    actions: np.ndarray  # (trial, step, factor)
    tally: np.ndarray  # (trial, step, option): how often each was chosen in trials like this one
    repeats: np.ndarray  # (trial,)


def by_subject(name: str, given: Any) -> list[np.ndarray]:
    """Each subject's (trial, epoch or step, modality or factor) array. Their lengths may differ."""
    if isinstance(given, list | tuple) and given and as_array(f"{name}[0]", given[0]).ndim == 3:
        return [as_array(f"{name}[{i}]", each) for i, each in enumerate(given)]
    array = as_array(name, given)
    if array.ndim not in (3, 4) or not len(array):
        inner = "epoch, modality" if name == "outcomes" else "step, factor"
        raise InputError(
            f"{name} has shape {array.shape}; expected (subject, trial, {inner}), or one subject's."
        )
    return list(array) if array.ndim == 4 else [array]


class Responses:
    """One subject's outcomes and actions, checked against a model that stands for all those to be tried."""

    def __init__(self, model: Model, outcomes: np.ndarray, actions: np.ndarray, subject: int) -> None:
        self.subject, self.depth = subject, model.depth
        self.outcomes, self.lengths = self._checked_outcomes(model, outcomes)
        self.actions = self._checked_actions(model, actions)
        options = [each for each, _ in action_options(model)] * (self.actions.shape[1] if model.depth else 1)
        self.n_options = np.array([len(each) for each in options])
        self.chosen = np.zeros((*self.actions.shape[:2], most_options(model)))
        for step, each in enumerate(options):
            self.chosen[:, step, : len(each)] = (self.actions[:, step, None] == each).all(axis=-1)
        self._refuse(
            "actions", self.known & ~self.chosen.any(axis=-1), "an action that no policy takes there"
        )
        self.n_choices = int((self.known & (self.n_options > 1)).sum())
        if not self.n_choices:
            raise InputError(
                f"Subject {subject} has no action that was a choice, so there is nothing to fit."
            )
        self._batches: dict[tuple[bool, bool], list[_Trials]] = {}

    @property
    def known(self) -> np.ndarray:
        return (self.actions != MISSING).all(axis=-1)

    def _refuse(self, name: str, wrong: np.ndarray, problem: str) -> None:
        if wrong.any():
            trial, step = np.argwhere(wrong)[0]
            raise InputError(
                f"{name} of subject {self.subject}, at (trial {trial}, step {step}), has {problem}."
            )

    def _checked_outcomes(self, model: Model, outcomes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        name, counts = f"outcomes[{self.subject}]", dict(zip(model.modalities, model.n_outcomes, strict=True))
        epochs = None if model.depth else model.n_epochs
        check_shape(name, outcomes, [("trial", None), ("epoch", epochs), ("modality", len(counts))])
        check_indices(name, outcomes, ["trial", "epoch"], counts, lowest=MISSING)
        lengths = np.cumprod((outcomes != MISSING).all(axis=-1), axis=1).sum(axis=1)
        over = np.arange(outcomes.shape[1]) >= lengths[:, None]
        self._refuse(
            "outcomes", over & (outcomes != MISSING).any(axis=-1), "a gap. Only a trial's end may be -1"
        )
        return outcomes.astype(np.int64), lengths

    def _checked_actions(self, model: Model, actions: np.ndarray) -> np.ndarray:
        name, counts = f"actions[{self.subject}]", dict(zip(model.factors, model.n_actions, strict=True))
        trials, epochs, _ = self.outcomes.shape
        steps = epochs if model.depth and actions.shape[1:2] == (epochs,) else epochs - 1
        check_shape(name, actions, [("trial", trials), ("step", steps), ("factor", len(counts))])
        check_indices(name, actions, ["trial", "step"], counts, lowest=MISSING)
        has_choice, given = np.array(model.n_actions) > 1, actions != MISSING
        known, left = given[..., has_choice].all(axis=-1), self.lengths[:, None] - np.arange(steps)
        self._refuse("actions", given[..., has_choice].any(axis=-1) & ~known, "-1 for only some factors")
        self._refuse("actions", known & (left < 1), "an action, though the outcomes have ended")
        if model.depth:
            self._refuse("actions", ~known & (left > 1), "-1, but a moving horizon needs every action")
        return np.where(known[..., None], np.maximum(actions, 0), MISSING).astype(np.int64)

    def _batched(self, in_order: bool, whole: bool) -> list[_Trials]:
        """A learner's trials one by one. Otherwise those that look alike are replayed once, and unless
        they are wanted `whole`, only up to the last action.
        """
        if (in_order, whole) not in self._batches:
            groups: dict[Any, dict[bytes, list[int]]] = defaultdict(lambda: defaultdict(list))
            for trial in np.flatnonzero(self.lengths).tolist():
                epochs = self.lengths[trial] if whole else min(self.lengths[trial], self.actions.shape[1])
                steps = min(epochs, self.actions.shape[1])
                if self.depth and not self.known[trial, steps - 1]:
                    steps -= 1
                seen = self.outcomes[trial, :epochs].tobytes()
                done = self.actions[trial].tobytes() if self.depth else b""
                groups[epochs, steps, trial if in_order else None][seen + done].append(trial)
            self._batches[in_order, whole] = [
                self._merged(list(alike.values()), epochs, steps)
                for (epochs, steps, _), alike in groups.items()
            ]
        return self._batches[in_order, whole]

    def _merged(self, alike: list[list[int]], epochs: int, steps: int) -> _Trials:
        examples = [trials[0] for trials in alike]
        tally = np.array([self.chosen[trials, :steps].sum(axis=0) for trials in alike])
        actions = np.maximum(self.actions[examples, :steps], 0)  # so that nothing is drawn
        return _Trials(
            self.outcomes[examples, :epochs], actions, tally, np.array([len(each) for each in alike])
        )

    def _replays(self, models: Sequence[Model], measure: bool) -> Iterator[tuple[list[int], Cohort, _Trials]]:
        """Some of the models, by position, and a cohort in which each has just been through some trials."""
        keys, most = [cohort_key(model) for model in models], subjects_per_block(models[0])
        for key in dict.fromkeys(keys):
            alike = [i for i, other in enumerate(keys) if other == key]
            for block in (alike[start : start + most] for start in range(0, len(alike), most)):
                for cohort, trials in self._replay_alike([models[i] for i in block], measure):
                    yield block, cohort, trials

    def _replay_alike(self, models: list[Model], measure: bool) -> Iterator[tuple[Cohort, _Trials]]:
        """The cohorts have a subject for each model and trial."""
        if self.depth:  # the first model sets the sizes
            models = [models[0].replace(epochs=self.outcomes.shape[1]), *models[1:]]
        check_working_memory(models[0], len(models))
        if learned_counts(models):
            cohort = make_cohort(models, stack_counts(models))
            for trials in self._batched(in_order=True, whole=True):
                yield _replay(cohort, trials, measure), trials
            return
        size = max(4 * subjects_per_block(models[0]) // len(models), 1)
        for batch in self._batched(in_order=False, whole=measure):
            for start in range(0, len(batch.repeats), size):
                trials = _Trials(*(array[start : start + size] for array in batch))
                subjects = [model for model in models for _ in trials.repeats]
                yield _replay(make_cohort(subjects, stack_counts(subjects)), trials, measure), trials

    def log_likelihoods(self, models: Sequence[Model], lapses: np.ndarray) -> np.ndarray:
        """For each model, the log probability of the actions, if a share `lapses` of them are random."""
        totals = np.zeros(len(models))
        for block, cohort, trials in self._replays(models, measure=False):
            steps, lapse = trials.tally.shape[1], lapses[block, None, None, None]
            chances = cohort.option_probabilities[:steps].swapaxes(0, 1)
            chances = chances.reshape(len(block), *trials.tally.shape)
            chances = (1 - lapse) * chances + lapse / self.n_options[:steps, None]
            totals[block] += (trials.tally * np.log(np.maximum(chances, 1e-300))).sum(axis=(1, 2, 3))
        return totals

    def mean_terms(self, models: Sequence[Model]) -> dict[str, np.ndarray]:
        """For each model, a trial's free energy and its parts, averaged over the subject's trials."""
        totals = np.zeros((len(models), 2 * len(models[0].factors) + len(models[0].modalities)))
        for block, cohort, trials in self._replays(models, measure=True):
            parts = cohort.default_terms[:, : trials.outcomes.shape[1]].sum(axis=1)
            totals[block] += trials.repeats @ parts.reshape(len(block), len(trials.repeats), -1)
        terms = terms_of(models[0], "default", totals[:, None, None] / np.count_nonzero(self.lengths), {})
        return {name: terms.total(name)[:, 0] for name in TERMS}


def _replay(cohort: Cohort, trials: _Trials, measure: bool) -> Cohort:
    copies = len(cohort.counts.initial) // len(trials.repeats)
    outcomes, actions = (np.concatenate([array] * copies) for array in (trials.outcomes, trials.actions))
    events = Events(actions, outcomes, actions, np.empty((0, 0)), np.empty(0, np.int64))  # states go unread
    cohort.begin_trial()
    for now in range(outcomes.shape[1]):
        cohort.observe(now, events)
        if now < actions.shape[1]:
            cohort.act(now, events)
    cohort.end_trial(outcomes.shape[1], events, measure)
    return cohort
