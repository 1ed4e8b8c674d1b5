"""Carries a monitor's metrics to MLflow on another thread, so that training never depends on it."""

from __future__ import annotations

import os
import threading
import time
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import mlflow
from mlflow.entities import Metric, Param

from infoatoms.tracking.keys import metric_key
from infoatoms.tracking.store import DESCRIPTION_TAG, open_tracker, without_credentials

# How long training waits for a store that has been working. A local one may have to be created first.
SERVER_SECONDS, LOCAL_SECONDS = 5.0, 60.0
DESCRIPTION = "Layer profiles in bits, taken by infoatoms during training. The `analysis` parameters say how."


@dataclass
class Destination:
    """A run, and the metrics meant for it. Our own run has neither `uri` nor `run_id` until it is started."""

    uri: str | None = None
    run_id: str | None = None
    metrics: list[Metric] = field(default_factory=list)
    n_sent: int = 0


class Outbox:
    """Sends to the user's active run or, without one, to a run of its own. It warns, and never raises."""

    def __init__(self, experiment: str, run_name: str | None, root: Path, parameters: dict[str, str]) -> None:
        self._parameters = parameters
        self._experiment, self._run_name, self._root = experiment, run_name, root
        self._own = self.latest = Destination()
        self._users: dict[str, Destination] = {}
        self._starting = threading.Lock()
        self._sender: threading.Thread | None = None
        self._problem: str | None = None  # why the last delivery failed
        self._is_open = False

    def send(self, values: Mapping[str, float], step: int) -> None:
        """Wait for the delivery while MLflow works. Once it has failed, try again without waiting."""
        self.latest, self._is_open = self._own, True
        if active := mlflow.active_run():  # which only the user's own thread can tell
            run_id = active.info.run_id
            self.latest = self._users.setdefault(run_id, Destination(mlflow.get_tracking_uri(), run_id))
        now = int(time.time() * 1000)
        self.latest.metrics += [Metric(metric_key(name), value, now, step) for name, value in values.items()]
        if not self._problem:
            if problem := self._dispatch(None, self._patience()):
                message = (
                    f"MLflow was not written to; training goes on, and each profile tries again. {problem}"
                )
                warnings.warn(message, stacklevel=4)
        elif not (self._sender and self._sender.is_alive()):
            self._dispatch(None, 0)

    def close(self, status: str = "FINISHED") -> None:
        """Send what is left, and end our own run. An earlier attempt may be stuck, so this is a fresh one."""
        self._is_open = False
        if problem := self._dispatch(status, self._patience()):
            message = f"MLflow is incomplete. The monitor's `history` has every profile. {problem}"
            warnings.warn(message, stacklevel=3)

    def close_if_open(self) -> None:
        if self._is_open:
            self.close()

    def _patience(self) -> float:
        uri = self.latest.uri or os.environ.get("MLFLOW_TRACKING_URI") or "sqlite:"
        return LOCAL_SECONDS if uri.startswith("sqlite:") else SERVER_SECONDS

    def _dispatch(self, status: str | None, seconds: float) -> str | None:
        """Start a delivery, and wait for as long as it gets further within `seconds`. Gives its problem."""
        self._problem = "It does not answer."
        # A daemon, or a request that is never answered would keep the user's program from ending.
        self._sender = threading.Thread(target=self._deliver, args=[status], daemon=True)
        self._sender.start()
        while self._sender.is_alive():
            before = self._progress()
            self._sender.join(seconds)
            if self._progress() == before:
                break
        return self._problem

    def _progress(self) -> list[tuple[str | None, int]]:
        return [(each.run_id, each.n_sent) for each in (self._own, *self._users.values())]

    def _deliver(self, status: str | None) -> None:
        problem = None
        for destination in [*self._users.values(), self._own]:
            try:
                self._write(destination)
                if status and destination is self._own and destination.run_id:
                    mlflow.MlflowClient(destination.uri).set_terminated(destination.run_id, status)
            except Exception as error:  # no fault of the server, database or disk may end the training
                problem = without_credentials(str(error) or repr(error))[:300]
        if threading.current_thread() is self._sender:
            self._problem = problem

    def _write(self, destination: Destination) -> None:
        """Two deliveries may overlap, but MLflow drops a point that it already has."""
        while batch := destination.metrics[(first := destination.n_sent) : first + 1000]:
            run_id = destination.run_id or self._start_own_run()
            client = mlflow.MlflowClient(destination.uri)
            # MLflow refuses to change a parameter, such as one that another monitor logged to this run.
            taken = self._parameters if first else client.get_run(run_id).data.params
            parameters = [Param(*each) for each in self._parameters.items() if each[0] not in taken]
            client.log_batch(run_id, batch, parameters, synchronous=True)
            destination.n_sent = max(destination.n_sent, first + len(batch))

    def _start_own_run(self) -> str:
        tracker = open_tracker(self._root)
        # An experiment by another name may hold the user's other work.
        description = DESCRIPTION if self._experiment == "monitors" else ""
        experiment_id = tracker.experiment_id(self._experiment, description)
        with self._starting:
            if self._own.run_id is None:
                self._own.uri = tracker.client.tracking_uri
                self._own.run_id = tracker.client.create_run(
                    experiment_id, tags={DESCRIPTION_TAG: DESCRIPTION}, run_name=self._run_name
                ).info.run_id
            return self._own.run_id
