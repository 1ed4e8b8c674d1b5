"""Keeps the profiles taken during a user's training, and writes them to MLflow."""

from __future__ import annotations

import re
import time
import warnings
import weakref
from collections.abc import Callable, Mapping
from pathlib import Path

import mlflow
import pandas as pd
from mlflow.entities import Metric

from infoatoms.information import TooFewSamplesError
from infoatoms.networks import Profile
from infoatoms.tracking.store import open_tracker

SUFFIXES = {"value": "", "chance": "_chance", "plugin": "_plugin", "p_value": "_p_value"}


class ProfileLog:
    """Writes to the user's active MLflow run or, without one, to its own, which `infoatoms ui` shows."""

    def __init__(self, experiment: str, run_name: str | None, root: str | Path) -> None:
        super().__init__()
        self._experiment, self._run_name, self._root = experiment, run_name, Path(root).resolve()
        self._frames: list[pd.DataFrame] = []
        self._own_run: tuple[mlflow.MlflowClient, str] | None = None
        self._unsent: list[Metric] = []
        self.run_id: str | None = None  # the MLflow run last written to

    @property
    def history(self) -> pd.DataFrame:
        """Every profile so far: a row per step, layer and quantity."""
        if not self._frames:
            return pd.DataFrame(columns=["step", "layer", "quantity", *SUFFIXES])
        return pd.concat(self._frames, ignore_index=True)

    def _add(self, step: int, measure: Callable[[], Profile], metrics: Mapping[str, float]) -> Profile | None:
        """Take a profile and log it. A sample that cannot support one costs a warning, not the training."""
        values, profile = {_metric_key(name): float(value) for name, value in metrics.items()}, None
        try:
            profile = measure()
        except TooFewSamplesError as error:
            warnings.warn(f"No profile at step {step}. {error}", stacklevel=3)
        else:
            frame = profile.to_frame()
            frame.insert(0, "step", step)
            self._frames.append(frame)
            for row in frame.to_dict("records"):
                for column, suffix in SUFFIXES.items():
                    values[_metric_key(f"{row['quantity']}{suffix}/{row['layer']}")] = row[column]
        now = int(time.time() * 1000)
        self._unsent += [Metric(key, value, now, int(step)) for key, value in values.items()]
        self._send()
        return profile

    def _send(self) -> None:
        is_first = self.run_id is None
        try:
            client, self.run_id = self._run()
            client.log_batch(self.run_id, metrics=self._unsent)
            self._unsent = []
        except mlflow.MlflowException as error:
            if is_first:
                raise  # a wrong setting: better to learn of it before training than after
            warnings.warn(f"MLflow was not written to; the next profile tries again. {error}", stacklevel=4)

    def _run(self) -> tuple[mlflow.MlflowClient, str]:
        if active := mlflow.active_run():
            return mlflow.MlflowClient(), active.info.run_id
        if self._own_run is None:
            tracker = open_tracker(self._root)
            run = tracker.client.create_run(tracker.experiment_id(self._experiment), run_name=self._run_name)
            self._own_run = tracker.client, run.info.run_id
            self._ending = weakref.finalize(self, tracker.client.set_terminated, run.info.run_id)
        return self._own_run

    def close(self, status: str = "FINISHED") -> None:
        """End our own run. The user's is theirs to end."""
        if self._unsent:
            self._send()
        if self._own_run is not None:
            self._ending.detach()
            client, run_id = self._own_run
            client.set_terminated(run_id, status)


def _metric_key(name: str) -> str:
    """MLflow takes letters, digits, spaces and `_-./` on every system."""
    return re.sub(r"[^\w\-./ ]", "-", name.replace("#", "-call-"))
