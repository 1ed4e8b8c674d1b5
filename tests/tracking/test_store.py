import os
import socket
import sqlite3
from contextlib import closing

import pytest
import sqlalchemy
from alembic import command
from mlflow.store.db.utils import _get_alembic_config
from mlflow.store.tracking.dbmodels.initial_models import Base

from infoatoms.tracking import database
from infoatoms.tracking import store as store_module
from infoatoms.tracking.store import HTTP_LIMITS, TrackingError, open_tracker, reporting_failure
from tests.support import free_port

RUN = "0" * 32


def query(path, *statements):
    with closing(sqlite3.connect(path)) as connection, connection:
        return [connection.execute(statement).fetchall() for statement in statements][-1]


@pytest.fixture
def store(tmp_path):
    (tmp_path / "mlruns").mkdir()
    return tmp_path / "mlruns" / "mlflow.db"


def test_the_database_of_an_older_mlflow_is_upgraded_with_its_monitor_runs(store, tmp_path, monkeypatch):
    older, engine = database._known_schemas()[10], sqlalchemy.create_engine(f"sqlite:///{store}")
    Base.metadata.create_all(engine)
    with engine.begin() as connection:
        connection.exec_driver_sql("PRAGMA synchronous=OFF")
        config = _get_alembic_config(str(engine.url))
        config.attributes["connection"] = connection
        command.upgrade(config, older)
    query(
        store,
        "INSERT INTO experiments (experiment_id, name, lifecycle_stage) VALUES (1, 'monitors', 'active')",
        f"INSERT INTO runs (run_uuid, experiment_id, status, lifecycle_stage)"
        f" VALUES ('{RUN}', 1, 'FINISHED', 'active')",
        f"INSERT INTO metrics (key, value, timestamp, run_uuid, step, is_nan)"
        f" VALUES ('loss', 0.5, 1, '{RUN}', 7, 0)",
    )

    def interrupt(config, _):
        config.attributes["connection"].exec_driver_sql("DROP TABLE metrics")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(command, "upgrade", interrupt)
        open_tracker(tmp_path)
    (point,) = open_tracker(tmp_path).client.get_metric_history(RUN, "loss")
    assert (point.step, point.value) == (7, 0.5)
    backup = store.with_name(f"mlflow-before-upgrade-{older}.db")
    assert query(backup, "SELECT version_num, value FROM alembic_version, metrics") == [(older, 0.5)]


def test_the_database_of_a_newer_mlflow_is_left_alone(store, tmp_path):
    query(store, "CREATE TABLE alembic_version AS SELECT 'future' AS version_num")
    before = store.read_bytes()
    with pytest.raises(TrackingError, match="Upgrade MLflow") as raised, reporting_failure():
        open_tracker(tmp_path)
    assert "damaged" not in str(raised.value)
    assert store.read_bytes() == before


def test_a_silent_server_is_given_up_on_without_shortening_the_users_own_calls(tmp_path, monkeypatch):
    monkeypatch.setitem(HTTP_LIMITS, "MLFLOW_HTTP_REQUEST_TIMEOUT", "1")
    monkeypatch.setitem(HTTP_LIMITS, "MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(TrackingError, match="ReadTimeout"), reporting_failure():
            open_tracker(tmp_path).experiment_id("gates")
    assert not HTTP_LIMITS.keys() & os.environ.keys()


def test_links_keep_to_a_free_port_until_the_ui_runs_on_another(tmp_path, empty_store, monkeypatch):
    empty_store(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        free = free_port()
        monkeypatch.setattr(store_module, "UI_PORTS", [taken.getsockname()[1], free])
        assert open_tracker(tmp_path).ui_port == free
    assert open_tracker(tmp_path).ui_port == free
    open_tracker(tmp_path).keep_ui_port(6123)
    assert open_tracker(tmp_path).ui_address == "http://127.0.0.1:6123"
