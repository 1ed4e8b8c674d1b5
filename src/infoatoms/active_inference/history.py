"""What happened in a simulation, as arrays and as labelled tables."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from infoatoms.errors import InputError

from .checks import find
from .kernels.arrays import ITERATIONS, Counts
from .model import Model
from .packing import action_options, learned_model, unpack_counts
from .recorder import WHOLE_TRIAL_ONLY
from .terms import READINGS, Terms, labelled_table, terms_of

if TYPE_CHECKING:
    import pandas as pd


class History:
    """The result of `simulate`. Every array starts with the axes (subject, trial); the rest are given below.

    Properties that say which trace they need exist only if `simulate` was asked for it. Those that are
    lists have one array for each factor. A moving horizon has no signals, `running_beliefs` or
    `policy_beliefs`, no free energy of policies but the expected one, and no published reading.

    Attributes
    ----------
    model
        The model as it started (the first subject's, if each had its own).
    subjects
        The seeds, which label the subjects.
    trials
        The numbers of the trials that were kept, counted from 0.
    states
        (epoch, factor): what was true.
    outcomes
        (epoch, modality): what was observed.
    actions
        (step, factor): what was done.
    precision
        (epoch,): the expected precision of policies.

    Examples
    --------
    >>> import numpy as np
    >>> from infoatoms.active_inference import Model, simulate
    >>> same = np.eye(2)
    >>> coin = Model(likelihood=[same], transitions=[same], initial_states=[[1, 1]], policies=[[[0]]])
    >>> history = simulate(coin, trials=3, seeds=[1, 2], traces=["beliefs"])
    >>> history.outcomes.shape, history.beliefs[0].shape
    ((2, 3, 2, 1), (2, 3, 2, 2))
    """

    def __init__(
        self,
        _models: Sequence[Model],
        subjects: list[int],
        trials: range,
        _arrays: Mapping[str, np.ndarray],
        _counts: Counts,
    ) -> None:
        self.model, self.subjects, self.trials = _models[0], subjects, trials
        self._models, self._arrays, self._final_counts = _models, _arrays, _counts
        self.states, self.outcomes, self.actions = _arrays["states"], _arrays["outcomes"], _arrays["actions"]
        self.precision = _arrays["precision"]

    def __repr__(self) -> str:
        return f"History(subjects={len(self.subjects)}, trials={len(self.trials)}, model={self.model})"

    def terms(self, reading: str = "default") -> Terms:
        """Free energy and its parts.

        Parameters
        ----------
        reading
            "default" follows the equations of Sajid et al. (2020), and "published" the calculation behind
            their table. `Terms` describes both.

        Returns
        -------
        Terms
            The terms of every subject, trial and epoch.
        """
        if reading not in READINGS:
            raise InputError(f"There is no reading {reading!r}. Choose from {list(READINGS)}.")
        return terms_of(self.model, reading, self._trace(reading, reading), self._labels())

    def learned_models(self) -> list[Model]:
        """Each subject's model, with the counts that it holds after the last trial."""
        own_counts = (Counts(*counts) for counts in zip(*self._final_counts, strict=True))
        return list(map(learned_model, self._models, own_counts))

    def to_frame(self) -> pd.DataFrame:
        """A row for each epoch: states, outcomes, the actions that followed (-1 at the end) and precision."""
        columns: dict[str, Any] = {}
        for kind, values, names in (
            ("state", self.states, self.model.factors),
            ("outcome", self.outcomes, self.model.modalities),
        ):
            for i, (name, levels) in enumerate(names.items()):
                columns[f"{kind}: {name}"] = np.array(levels, dtype=object)[values[..., i].ravel()]
        actions = np.pad(self.actions, [(0, 0), (0, 0), (0, 1), (0, 0)], constant_values=-1)
        for f, name in enumerate(self.model.factors):
            if self.model.n_actions[f] > 1:
                columns[f"action: {name}"] = actions[..., f].ravel()
        return labelled_table(self._labels(), columns | {"precision": self.precision.ravel()})

    def beliefs_frame(self, factor: int | str) -> pd.DataFrame:
        """One factor's `beliefs` as a table. Needs "beliefs".

        Parameters
        ----------
        factor
            Its name or number.

        Returns
        -------
        pandas.DataFrame
            A row for each (subject, trial, epoch), and a column for each level.
        """
        f = find("factor", factor, self.model.factors)
        levels, beliefs = list(self.model.factors.values())[f], self.beliefs[f]
        return labelled_table(
            self._labels(), {level: beliefs[..., s].ravel() for s, level in enumerate(levels)}
        )

    @property
    def beliefs(self) -> list[np.ndarray]:
        """(epoch, level): final beliefs about each epoch, averaged over policies. Needs "beliefs".

        With a moving horizon, they are those held at that epoch.
        """
        return self._by_factor(self._trace("beliefs", "beliefs"))

    @property
    def running_beliefs(self) -> list[np.ndarray]:
        """(epoch, epoch believed about, level): `beliefs` as they stood after each epoch. Needs "beliefs"."""
        return self._by_factor(self._trace("beliefs", "running_beliefs"))

    @property
    def policy_beliefs(self) -> list[np.ndarray]:
        """(policy, epoch, level): final beliefs under each policy. Needs "policies"."""
        return self._by_factor(self._trace("policies", "policy_beliefs"))

    @property
    def policy_posterior(self) -> np.ndarray:
        """(epoch, policy), 0 once a policy is pruned. Needs "policies"."""
        return self._trace("policies", "posterior")

    @property
    def policy_free_energy(self) -> np.ndarray:
        """(epoch, policy), 0 once pruned. Lower is better: it is minus SPM's `F`. Needs "policies"."""
        return -self._trace("policies", "log_evidence")

    @property
    def expected_free_energy(self) -> np.ndarray:
        """(epoch, policy), 0 once pruned. Minus SPM's `G`. Needs "policies"."""
        return -self._trace("policies", "values")

    @property
    def total_free_energy(self) -> np.ndarray:
        """(epoch,): the policies' average plus their own complexity. Minus SPM's `H`. Needs "policies"."""
        return -self._trace("policies", "total_evidence")

    @property
    def action_probabilities(self) -> np.ndarray:
        """(step, action of factor 0, action of factor 1, ...). Needs "policies"."""
        chances = self._trace("policies", "option_probabilities")[:, :, :-1]
        grid = np.zeros(chances.shape[:3] + self.model.n_actions)
        steps = action_options(self.model)
        for step in range(self.model.n_epochs - 1):
            options, _ = steps[0 if self.model.depth else step]
            grid[:, :, step][(..., *options.T)] = chances[:, :, step, : len(options)]
        return grid

    @property
    def firing_rates(self) -> list[np.ndarray]:
        """(epoch, iteration, epoch believed about, level): beliefs as they are updated. Needs "signals"."""
        return self._signal(0)

    @property
    def prediction_errors(self) -> list[np.ndarray]:
        """Like `firing_rates`: what drives each update, less its mean over levels. Needs "signals"."""
        return [errors - errors.mean(axis=-1, keepdims=True) for errors in self._signal(1)]

    @property
    def field_potentials(self) -> list[np.ndarray]:
        """Like `firing_rates`: their change per iteration (1/64 s), within each epoch. Needs "signals"."""
        return [np.gradient(rates, axis=3) for rates in self.firing_rates]

    @property
    def posterior_updates(self) -> np.ndarray:
        """(epoch, iteration, policy): the policy posterior as it is updated. Needs "signals"."""
        return self._trace("signals", "posterior_updates")

    @property
    def precision_updates(self) -> np.ndarray:
        """(epoch, iteration): precision as it is updated. Needs "signals"."""
        return self._trace("signals", "precision_updates")

    @property
    def dopamine(self) -> np.ndarray:
        """(epoch, iteration): phasic plus tonic precision. Needs "signals"."""
        precision = self.precision_updates.reshape(*self.precision.shape[:2], -1)
        return (8 * np.gradient(precision, axis=-1) + precision / 8).reshape(self.precision_updates.shape)

    @property
    def counts(self) -> dict[str, Any]:
        """The model's counts after each trial, under the names that `Model` has for them. Needs "counts"."""
        return unpack_counts(self.model, Counts(*(self._trace("counts", name) for name in Counts._fields)))

    def _labels(self) -> dict[str, Sequence[Any]]:
        return {"subject": self.subjects, "trial": self.trials, "epoch": range(self.model.n_epochs)}

    def _trace(self, trace: str, name: str) -> np.ndarray:
        if self.model.depth and name in WHOLE_TRIAL_ONLY:
            raise InputError("Only a model whose policies span the trial has this; this one has a depth.")
        if name not in self._arrays:
            raise InputError(
                f"This history has no such trace. Run simulate(..., traces=[{trace!r}]) to keep it."
            )
        return self._arrays[name]

    def _by_factor(self, array: np.ndarray) -> list[np.ndarray]:
        return np.split(array, np.cumsum(self.model.n_levels[:-1], dtype=int), axis=-1)

    def _signal(self, kind: int) -> list[np.ndarray]:
        signal = self._trace("signals", "signals")[..., kind, :]
        return self._by_factor(signal.reshape(*self.precision.shape, ITERATIONS, self.model.n_epochs, -1))
