"""Copying what is wanted of each trial into (subject, trial, ...) arrays."""

import math
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import numpy as np

from infoatoms.errors import InputError

from .checks import check_memory
from .kernels.arrays import ITERATIONS
from .kernels.world import Events
from .model import Model
from .packing import most_options

TRACES = ("beliefs", "policies", "signals", "counts")
WHOLE_TRIAL_ONLY = (
    "published", "running_beliefs", "policy_beliefs", "log_evidence", "total_evidence", "signals",
    "posterior_updates", "precision_updates",
)  # fmt: skip

Cohort = Any  # of either scheme


class _Column(NamedTuple):
    trace: str | None  # None if it is always kept
    shape: tuple[int, ...]
    read: Callable[[Cohort, Events], np.ndarray]
    dtype: type = np.float64


def _by_subject(name: str) -> Callable[[Cohort, Events], np.ndarray]:
    return lambda cohort, _: getattr(cohort, name).swapaxes(0, 1)


def _columns(model: Model) -> dict[str, _Column]:
    epochs, policies, levels = model.n_epochs, len(model.policy_prior), sum(model.n_levels)
    factors, modalities = len(model.factors), len(model.modalities)
    rows = 1 if model.depth else sum(model.n_outcomes)
    likelihood = (rows, sum(array.size for array in model.likelihood) // rows)
    entries = sum(array.size for array in model.transitions)
    by_epoch = {
        "running_beliefs": ("beliefs", (epochs, epochs, levels)),
        "log_evidence": ("policies", (epochs, policies)),
        "values": ("policies", (epochs, policies)),
        "posterior": ("policies", (epochs, policies)),
        "total_evidence": ("policies", (epochs,)),
        "option_probabilities": ("policies", (epochs, most_options(model))),
        "signals": ("signals", (epochs, ITERATIONS, 2, epochs * levels)),
        "posterior_updates": ("signals", (epochs, ITERATIONS, policies)),
        "precision_updates": ("signals", (epochs, ITERATIONS)),
    }
    columns = {
        "states": _Column(None, (epochs, factors), lambda _, events: events.states, np.int32),
        "outcomes": _Column(None, (epochs, modalities), lambda _, events: events.outcomes, np.int32),
        "actions": _Column(None, (epochs - 1, factors), lambda _, events: events.actions, np.int32),
        "precision": _Column(None, (epochs,), lambda cohort, _: cohort.precision),
        "default": _Column(None, (epochs, 2 * factors + modalities), lambda cohort, _: cohort.default_terms),
        "published": _Column(None, (epochs, 3 * factors), lambda cohort, _: cohort.published_terms),
        "beliefs": _Column("beliefs", (epochs, levels), lambda cohort, _: cohort.beliefs),
        "policy_beliefs": _Column(
            "policies", (policies, epochs, levels), lambda cohort, _: cohort.policy_beliefs
        ),
        "likelihood": _Column("counts", likelihood, lambda cohort, _: cohort.counts.likelihood),
        "transitions": _Column("counts", (entries,), lambda cohort, _: cohort.counts.transitions),
        "initial": _Column("counts", (levels,), lambda cohort, _: cohort.counts.initial),
        "habits": _Column("counts", (policies,), lambda cohort, _: cohort.counts.habits),
        **{name: _Column(trace, shape, _by_subject(name)) for name, (trace, shape) in by_epoch.items()},
    }
    return {name: c for name, c in columns.items() if not (model.depth and name in WHOLE_TRIAL_ONLY)}


class Recorder:
    def __init__(self, model: Model, subjects: int, trials: int, traces: Collection[str] | bool) -> None:
        if isinstance(traces, bool):
            traces = TRACES if traces else ()
        self.traces = {traces} if isinstance(traces, str) else set(traces)
        if unknown := self.traces.difference(TRACES):
            raise InputError(f"There is no trace {unknown.pop()!r}. Choose from {list(TRACES)}.")
        self.columns = {name: c for name, c in _columns(model).items() if c.trace in {None, *self.traces}}
        per_trial = sum(math.prod(c.shape) * np.dtype(c.dtype).itemsize for c in self.columns.values())
        task = f"Keeping {trials:,} trials of {subjects:,} subjects"
        check_memory(task, subjects * trials * per_trial, "Ask for fewer traces, or set keep_last.")
        self.arrays: dict[str, np.ndarray] = {
            name: np.empty((subjects, trials, *c.shape), c.dtype) for name, c in self.columns.items()
        }

    def record(self, subjects: slice, trial: int, cohort: Cohort, events: Events) -> None:
        for name, column in self.columns.items():
            self.arrays[name][subjects, trial] = column.read(cohort, events)
