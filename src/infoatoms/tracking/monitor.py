"""A layer profile at intervals of a plain training loop, logged to MLflow."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, Self

from infoatoms.errors import InputError
from infoatoms.networks import Profile, profile_layers
from infoatoms.tracking.monitor_log import ProfileLog


class Monitor(ProfileLog):
    """Profiles a model on the same batches as training goes, without changing the training.

    Metrics such as `synergy/fc1` go to the active MLflow run. Without one, the monitor starts a run in
    `experiment`, under `root`/mlruns or wherever MLflow's tracking URI points.

    Parameters
    ----------
    model, batches, layers, options
        As for `profile_layers`.
    every
        Profile when `log` is given a step at least this far from the last one profiled.
    """

    def __init__(
        self,
        model: Any,
        batches: Any,
        layers: str | Iterable[str] | None = None,
        *,
        every: int = 1,
        experiment: str = "monitors",
        run_name: str | None = None,
        root: str | Path = ".",
        **options: Any,
    ) -> None:
        if every < 1:
            raise InputError(f"`every` must be at least 1, not {every}.")
        batches, layers = (list(part) if isinstance(part, Iterator) else part for part in (batches, layers))
        self._measure = partial(profile_layers, model, batches, layers, **options)
        super().__init__(experiment, run_name, root, {"layers": layers, "every": every, **options})
        self._every = every
        self._last_step: int | None = None

    def log(self, step: int, **metrics: float) -> Profile | None:
        """If a profile is due, take it, log it with your own `metrics` and return it."""
        if self._last_step is not None and abs(step - self._last_step) < self._every:
            return None
        self._last_step = step
        return self._add(step, self._measure, metrics)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self.close("FINISHED" if failure is None else "FAILED")
