"""Opens the MLflow store: SQLite under `mlruns/`, or the server that MLFLOW_TRACKING_URI names."""

from __future__ import annotations

import errno
import logging
import os
import re
import socket
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from infoatoms.errors import InfoatomsError
from infoatoms.files import atomic_path
from infoatoms.tracking.database import local_store_uri

# MLflow's own, of seven retries and two minutes for each, would hold a run for twenty minutes.
HTTP_LIMITS = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1", "MLFLOW_HTTP_REQUEST_TIMEOUT": "10"}
UI_HOST, UI_PORTS = "127.0.0.1", range(5000, 5100)
DESCRIPTION_TAG = "mlflow.note.content"
UI_VIEW = "workflowType=machine_learning"
# Without this tag, and that view in its address, the UI opens on its pages for language models.
EXPERIMENT_TAGS = {"mlflow.experimentKind": "custom_model_development"}


class TrackingError(InfoatomsError):
    """MLflow could not be written to. The results on disk are unaffected."""


@contextmanager
def reporting_failure() -> Iterator[None]:
    """Within the block MLflow soon gives up on a server, and all but a full disk is a TrackingError."""
    # Only for the block, since the user's own calls to MLflow are to keep their patience.
    limits = {name: value for name, value in HTTP_LIMITS.items() if name not in os.environ}
    os.environ.update(limits)
    try:
        yield
    except Exception as error:  # MLflow passes on those of its database drivers and artifact stores
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL:
            raise OSError(errno.ENOSPC, str(error)) from error
        raise TrackingError(
            f"MLflow is not up to date: {without_credentials(str(error) or repr(error))[:300]}\n"
            f"The results are stored. {_remedy(error)}; then `infoatoms track` logs them."
        ) from error
    finally:
        for name in limits:
            os.environ.pop(name, None)


def _remedy(error: Exception) -> str:
    if os.environ.get("MLFLOW_TRACKING_URI"):
        return "Check the store that MLFLOW_TRACKING_URI names"
    if getattr(error, "sqlite_errorcode", None) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return "As mlruns/ is damaged, restore it from a backup, or rename it and do without its monitor runs"
    return "Put that right"


def without_credentials(text: str) -> str:
    return re.sub(r"//[^/@\s]*@", "//", text)


@dataclass(frozen=True)
class Tracker:
    client: MlflowClient
    folder: Path  # mlruns/
    is_ours: bool  # whether the store is there, or is another that the user named

    def experiment_id(self, name: str, description: str = "") -> str:
        """Find the experiment, or create it. A description that it has is kept, as it may be the user's."""
        if experiment := self.client.get_experiment_by_name(name):
            if experiment.lifecycle_stage == "deleted":
                self.client.restore_experiment(experiment.experiment_id)
            if description and DESCRIPTION_TAG not in experiment.tags:
                self.client.set_experiment_tag(experiment.experiment_id, DESCRIPTION_TAG, description)
            return experiment.experiment_id
        artifacts = (self.folder / "artifacts").as_uri() if self.is_ours else None
        try:
            self.client.create_experiment(name, artifacts, EXPERIMENT_TAGS)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":  # another process was first
                raise
        return self.experiment_id(name, description)

    @property
    def is_server(self) -> bool:
        return self.client.tracking_uri.startswith("http")

    @property
    def ui_port(self) -> int:
        """Where this folder's UI last ran, or else a free port. It is kept, so that links stay true."""
        with suppress(FileNotFoundError, ValueError):
            if 0 < (port := int((self.folder / "ui-port").read_bytes())) < 2**16:
                return port
        self.keep_ui_port(port := next(filter(_is_free, UI_PORTS), UI_PORTS[0]))
        return port

    def keep_ui_port(self, port: int) -> None:
        with atomic_path(self.folder / "ui-port") as scratch:
            scratch.write_text(f"{port}\n", encoding="utf-8")

    @property
    def ui_address(self) -> str:
        if self.is_server:
            return without_credentials(self.client.tracking_uri).rstrip("/")
        return f"http://{UI_HOST}:{self.ui_port}"

    def link(self, run_id: str, artifact: str = "") -> str:
        """The address of a run's page in the UI, or of one of its files."""
        page = f"experiments/{self.client.get_run(run_id).info.experiment_id}/runs/{run_id}"
        return f"{self.ui_address}/#/{page}{f'/artifacts/{artifact}' if artifact else ''}?{UI_VIEW}"


def _is_free(port: int) -> bool:
    with suppress(OSError), socket.socket() as probe:
        probe.bind((UI_HOST, port))
        return True
    return False


def open_tracker(root: Path) -> Tracker:
    """The store for the workspace at `root`, created or repaired as needed."""
    logging.getLogger("mlflow").setLevel(logging.WARNING)
    logging.getLogger("mlflow.store.db.utils").setLevel(logging.CRITICAL)  # it raises what it logs, too
    os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
    uri = os.environ.get("MLFLOW_TRACKING_URI")
    return Tracker(MlflowClient(uri or local_store_uri(root)), root.resolve() / "mlruns", is_ours=not uri)
