"""Opens the MLflow store: SQLite under `mlruns/`, or the server that MLFLOW_TRACKING_URI names."""

from __future__ import annotations

import errno
import logging
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from infoatoms.errors import InfoatomsError
from infoatoms.tracking.database import local_store_uri

# MLflow's own, of seven retries and two minutes for each, would hold a run for twenty minutes.
HTTP_LIMITS = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1", "MLFLOW_HTTP_REQUEST_TIMEOUT": "10"}
UI_PORT = 5000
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
    folder: Path | None  # mlruns/, unless the user named another store

    def experiment_id(self, name: str) -> str:
        """Find the experiment, or create it."""
        if experiment := self.client.get_experiment_by_name(name):
            if experiment.lifecycle_stage == "deleted":
                self.client.restore_experiment(experiment.experiment_id)
            return experiment.experiment_id
        artifacts = (self.folder / "artifacts").as_uri() if self.folder else None
        try:
            return self.client.create_experiment(name, artifacts, EXPERIMENT_TAGS)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":  # another process was first
                raise
            return self.experiment_id(name)

    @property
    def ui_address(self) -> str:
        uri = without_credentials(self.client.tracking_uri)
        return uri.rstrip("/") if uri.startswith("http") else f"http://127.0.0.1:{UI_PORT}"


def open_tracker(root: Path) -> Tracker:
    """The store for the workspace at `root`, created or repaired as needed."""
    logging.getLogger("mlflow").setLevel(logging.WARNING)
    logging.getLogger("mlflow.store.db.utils").setLevel(logging.CRITICAL)  # it raises what it logs, too
    os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
    if uri := os.environ.get("MLFLOW_TRACKING_URI"):
        return Tracker(MlflowClient(uri), None)
    return Tracker(MlflowClient(local_store_uri(root)), root.resolve() / "mlruns")
