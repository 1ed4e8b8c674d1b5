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
    """Profile a model on the same batches as its training goes, and log the profiles to MLflow.

    Use it in a `with` block, and call `log` from your loop. Without MLflow installed it warns once, and
    only keeps its `history`.

    Parameters
    ----------
    model, batches, layers, options
        As for `profile_layers`.
    every
        Profile when `log` is given a step at least this far from the last one profiled.
    experiment, run_name
        Metrics go to your active MLflow run. If there is none, the monitor starts a run of this name in
        this experiment. With `experiment=None` it logs nothing, and only keeps its `history`.
    root
        The folder whose `mlruns/` holds the monitor's own run, unless `MLFLOW_TRACKING_URI` is set.
        `infoatoms ui` shows it.

    Notes
    -----
    The metric `synergy/<layer>` is the bias-corrected value in bits, and likewise for `redundancy`, `unique`
    and `mutual_information`. Beside it are `synergy_plugin/<layer>` (uncorrected), `synergy_chance/<layer>`
    (the mean over surrogates) and `synergy_p_value/<layer>`. The settings are the run's parameters
    `analysis.measure`, `analysis.bins` and so on; a run keeps those of its first monitor.

    Training gives the same weights with or without a monitor, unless the monitored batches draw on random
    numbers other than torch's default ones.

    A sample too small to analyse gives a warning, and so does any failure of MLflow. A server that is down
    or silent holds training for five seconds once, and again at the end. Meanwhile profiles are sent in the
    background, and `history` keeps them all.

    Examples
    --------
    >>> import torch
    >>> x = torch.randn(400, 2, generator=torch.Generator().manual_seed(0))
    >>> model = torch.nn.Sequential(torch.nn.Linear(2, 4), torch.nn.Tanh(), torch.nn.Linear(4, 2))
    >>> with Monitor(model, (x, (x[:, 0] > 0).long()), ["1"], every=10, experiment=None) as monitor:
    ...     for step in range(21):  # your training loop
    ...         profile = monitor.log(step)
    >>> monitor.history["step"].unique().tolist()
    [0, 10, 20]
    """

    def __init__(
        self,
        model: Any,
        batches: Any,
        layers: str | Iterable[str] | None = None,
        *,
        every: int = 1,
        experiment: str | None = "monitors",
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
        """Take a profile and log it, if one is due.

        Parameters
        ----------
        step
            How far training has come, in any unit of yours.
        metrics
            Numbers of your own, such as `loss=0.3`. They go to MLflow with the profile, and not to `history`.

        Returns
        -------
        Profile or None
            None if no profile was due, or the sample was too small.
        """
        if self._last_step is not None and abs(step - self._last_step) < self._every:
            return None
        self._last_step = step
        return self._add(step, self._measure, metrics)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self.close("FINISHED" if failure is None else "FAILED")
