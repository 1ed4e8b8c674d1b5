"""Opens the MLflow store: SQLite under `mlruns/`, or the server that MLFLOW_TRACKING_URI names."""

from __future__ import annotations

import logging
import os
import re
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from infoatoms.errors import InfoatomsError
from infoatoms.files import atomic_path

CREDENTIALS = re.compile(r"//[^/@\s]*@")  # in an address; never printed or stored
UI_PORT = 5000
UI_VIEW = "workflowType=machine_learning"
# Without this tag, and that view in its address, the UI opens on its pages for language models.
EXPERIMENT_TAGS = {"mlflow.experimentKind": "custom_model_development"}


class TrackingError(InfoatomsError):
    """MLflow could not be written to. The results on disk are unaffected."""


@contextmanager
def reporting_failure() -> Iterator[None]:
    try:
        yield
    except (MlflowException, sqlite3.Error) as error:
        raise TrackingError(
            f"MLflow is not up to date: {CREDENTIALS.sub('//', str(error))[:300]}\n"
            "The results are stored. Start the tracking server or, if mlruns/ is damaged, move it away; "
            "then `infoatoms track` logs them."
        ) from error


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
        uri = CREDENTIALS.sub("//", self.client.tracking_uri)
        return uri.rstrip("/") if uri.startswith("http") else f"http://127.0.0.1:{UI_PORT}"


def open_tracker(root: Path) -> Tracker:
    """The store for the workspace at `root`, created or repaired as needed."""
    logging.getLogger("mlflow").setLevel(logging.WARNING)
    logging.getLogger("mlflow.store.db.utils").setLevel(logging.CRITICAL)  # it raises what it logs, too
    os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
    if uri := os.environ.get("MLFLOW_TRACKING_URI"):
        # MLflow's own seven retries would keep a run waiting four minutes for a server that is down.
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
        return Tracker(MlflowClient(uri), None)
    return Tracker(MlflowClient(local_store_uri(root)), root.resolve() / "mlruns")


def local_store_uri(root: Path) -> str:
    database = root.resolve() / "mlruns" / "mlflow.db"
    database.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(database.with_suffix(".lock")):
        if not database.exists():
            _create_database(database)
        _point_artifacts_here(database)
    return _sqlite_uri(database)


def _sqlite_uri(database: Path) -> str:
    return "sqlite:///" + database.as_posix().replace("%", "%25").replace("?", "%3F")


def _create_database(database: Path) -> None:
    """MLflow's migrations leave a broken database if interrupted, so they run elsewhere first."""
    from sqlalchemy import Engine, event

    def skip_disk_syncs(connection: sqlite3.Connection, _: object) -> None:
        connection.execute("PRAGMA synchronous=OFF")  # most of the migrations' time

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, atomic_path(database) as scratch:
        draft = Path(folder) / database.name
        event.listen(Engine, "connect", skip_disk_syncs)
        try:
            MlflowClient(_sqlite_uri(draft)).search_experiments()
        finally:
            event.remove(Engine, "connect", skip_disk_syncs)
        shutil.copyfile(draft, scratch)


def _point_artifacts_here(database: Path) -> None:
    """MLflow stores absolute artifact locations, which go stale when the folder is moved."""
    here = (database.parent / "artifacts").as_uri()
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        stale = connection.execute(
            "SELECT DISTINCT artifact_location FROM experiments"
            " WHERE artifact_location LIKE '%/mlruns/artifacts' AND artifact_location != ?",
            [here],
        ).fetchall()
        for (there,) in stale:
            connection.execute(
                "UPDATE experiments SET artifact_location = ? WHERE artifact_location = ?", [here, there]
            )
            connection.execute("UPDATE runs SET artifact_uri = replace(artifact_uri, ?, ?)", [there, here])
