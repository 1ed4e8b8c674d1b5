"""`mlruns/mlflow.db`: created, upgraded to the installed MLflow, and repaired after a move."""

from __future__ import annotations

import sqlite3
import tempfile
from contextlib import closing
from functools import cache
from pathlib import Path

from filelock import FileLock

from infoatoms.errors import NewerFormatError
from infoatoms.files import atomic_path


def local_store_uri(root: Path) -> str:
    database = root.resolve() / "mlruns" / "mlflow.db"
    database.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(database.with_suffix(".lock")):
        if not database.exists():
            with atomic_path(database) as scratch:
                _migrate(scratch)
        elif (schema := _schema(database)) != _known_schemas()[0]:
            _upgrade(database, schema)
        _point_artifacts_here(database)
    return _sqlite_uri(database)


def _sqlite_uri(database: Path) -> str:
    return "sqlite:///" + database.as_posix().replace("%", "%25").replace("?", "%3F")


def _connection(database: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(database, timeout=20))


def _schema(database: Path) -> str | None:
    """None if MLflow has not written to the file yet."""
    with _connection(database) as connection:
        if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'").fetchone():
            return None
        return connection.execute("SELECT max(version_num) FROM alembic_version").fetchone()[0]


@cache
def _known_schemas() -> list[str]:
    """Those that the installed MLflow can migrate from, with its own first."""
    from alembic.script import ScriptDirectory
    from mlflow.store import db_migrations

    scripts = ScriptDirectory(str(Path(db_migrations.__file__).parent))
    return [script.revision for script in scripts.walk_revisions()]


def _upgrade(database: Path, schema: str | None) -> None:
    """Monitors' runs are stored nowhere else, so the database is carried forward, and its old form kept."""
    if schema and schema not in _known_schemas():
        raise NewerFormatError(f"{database} was written by a newer MLflow. Upgrade MLflow to open it.")
    with atomic_path(database.with_name(f"mlflow-before-upgrade-{schema or 'empty'}.db")) as backup:
        _copy(database, backup)
    _migrate(database)


def _migrate(database: Path) -> None:
    """MLflow's migrations leave a broken database if interrupted, so they run on a copy."""
    from mlflow.db import upgrade
    from mlflow.store.tracking.dbmodels.initial_models import Base
    from sqlalchemy import Engine, NullPool, create_engine, event

    def skip_disk_syncs(connection: object, _: object) -> None:
        if isinstance(connection, sqlite3.Connection):
            connection.execute("PRAGMA synchronous=OFF")  # most of the migrations' time

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        draft = Path(folder) / "mlflow.db"
        _copy(database, draft)
        event.listen(Engine, "connect", skip_disk_syncs)
        try:
            if _schema(draft) is None:  # an older MLflow's migrations expect its first tables to exist
                Base.metadata.create_all(create_engine(_sqlite_uri(draft), poolclass=NullPool))
            upgrade.callback(_sqlite_uri(draft))  # type: ignore[misc]
        finally:
            event.remove(Engine, "connect", skip_disk_syncs)
        _copy(draft, database)


def _copy(source: Path, target: Path) -> None:
    """In one transaction, so that it is whole even if interrupted, or if another process has either open."""
    with _connection(source) as reading, _connection(target) as writing:
        reading.backup(writing)


def _point_artifacts_here(database: Path) -> None:
    """MLflow stores absolute artifact locations, which go stale when the folder is moved."""
    here = (database.parent / "artifacts").as_uri()
    with _connection(database) as connection, connection:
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
