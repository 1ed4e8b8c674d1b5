import socket

import httpx
import pytest
from mlflow import MlflowClient

from tests.support import free_port, shell, wait_until, write_params

pytestmark = pytest.mark.system


def is_up(address):
    try:
        return httpx.get(f"{address}/health").is_success
    except httpx.TransportError:
        return False


def test_results_wait_for_a_tracking_server_that_is_down(tmp_path, start):
    lab, home, port = write_params(tmp_path / "lab"), tmp_path / "server", free_port()
    address = f"http://127.0.0.1:{port}"
    with socket.create_server(("127.0.0.1", port)):  # it accepts, and never answers
        limits = {"MLFLOW_HTTP_REQUEST_TIMEOUT": 3600, "MLFLOW_HTTP_REQUEST_MAX_RETRIES": 0}
        run = start(lab, "infoatoms", "run", MLFLOW_TRACKING_URI=address, **limits)
        wait_until((lab / "results" / "report.html").exists)
    assert run.wait(180) == 0
    assert "`infoatoms track` logs them" in run.log.read_text()

    home.mkdir()
    options = ["--port", port, "--workers", 1, "--backend-store-uri", "sqlite:///mlflow.db"]
    start(home, "mlflow", "server", *options, MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false")
    wait_until(lambda: is_up(address))
    for _ in range(2):
        shell(lab, "infoatoms", "track", MLFLOW_TRACKING_URI=address)

    client = MlflowClient(address)
    runs = client.search_runs([client.get_experiment_by_name("gates").experiment_id])
    assert [run.info.status for run in runs] == ["FINISHED"] * 5
    assert len(list(home.rglob("*.safetensors"))) == 4
    assert list(home.rglob("synergy-xor-imin.png"))
    assert not (lab / "mlruns").exists()
