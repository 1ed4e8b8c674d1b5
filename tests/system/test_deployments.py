import re
import shlex
import sys

import httpx
import pytest

from tests.robustness.lab import write_lab
from tests.support import (
    REPOSITORY,
    free_port,
    listening_addresses,
    mlflow_contents,
    press_ctrl_c,
    shell,
    stored_units,
    tiny,
    wait_until,
    write_params,
)

pytestmark = pytest.mark.system


def write_profiles(home, others=""):
    """As in a Prefect home from before profiles had settings: the active one is an empty `default`."""
    home.mkdir()
    (home / "profiles.toml").write_text(text := f'active = "default"\n[profiles.default]\n{others}')
    return text


@pytest.fixture
def serve(start, tmp_path):
    """Serves in a terminal, where Prefect would ask for a profile, or switch to one that names the server."""

    def serve_folder(lab, has_matching_profile):
        port, home = free_port(), tmp_path / "prefect"
        api = f"http://127.0.0.1:{port}/api"
        others = f'[profiles.other]\nPREFECT_API_URL = "{api}"\n' if has_matching_profile else ""
        profiles = write_profiles(home, others)
        variables = {"TERM": "xterm", "COLUMNS": 200, "PREFECT_HOME": home}
        serving = start(lab, "infoatoms", "serve", "--port", port, in_terminal=True, **variables)
        wait_until(lambda: re.search(b"polling for scheduled runs|How would you", serving.log.read_bytes()))
        assert b"How would you" not in serving.log.read_bytes()
        assert (home / "profiles.toml").read_text() == profiles
        return serving, api

    return serve_folder


def test_the_guides_deployment_run_ends_with_results_in_mlflow(tmp_path, serve):
    lab = write_params(tmp_path / "lab", {"logic-gates": tiny()})
    serving, api = serve(lab, has_matching_profile=False)
    flows = {flow["name"] for flow in httpx.post(f"{api}/flows/filter").json()}
    assert flows == {"train", "evaluate", "sweep", "reproduce"}
    assert listening_addresses(serving) == {"127.0.0.1"}

    guide = (REPOSITORY / "docs" / "pipeline.md").read_text()
    line = re.search(r"^prefect deployment run .*--watch", guide, re.MULTILINE)
    shell(tmp_path, *shlex.split(line.group()), PREFECT_API_URL=api)

    seeds = int(re.search(r"seeds=(\d+)", line.group()).group(1))
    assert [status for _, status, *_ in mlflow_contents(lab)] == ["FINISHED"] * (1 + 2 * seeds)
    (artifact,) = httpx.post(f"{api}/artifacts/filter").json()
    assert "xor-p0.5" in artifact["data"]
    assert "/#/experiments/1/runs/" in artifact["data"]

    write_params(lab, {"endless": tiny(train={"epochs": 1_000_000})})
    deployment = httpx.get(f"{api}/deployments/name/reproduce/local").json()
    assert all(each["description"] for each in deployment["parameter_openapi_schema"]["properties"].values())
    run = httpx.post(f"{api}/deployments/{deployment['id']}/create_flow_run", json={}).json()["id"]
    wait_until(lambda: list(lab.glob("data/units/checkpoints/endless/.partial-*")))
    httpx.post(f"{api}/flow_runs/{run}/set_state", json={"state": {"type": "CANCELLING"}})
    wait_until(lambda: httpx.get(f"{api}/flow_runs/{run}").json()["state_type"] == "CANCELLED")
    assert b"Traceback" not in serving.log.read_bytes()
    press_ctrl_c(serving)


def test_training_evaluation_and_the_sweep_each_run_as_a_deployment(tmp_path, serve):
    lab = write_lab(tmp_path / "lab")
    serving, api = serve(lab, has_matching_profile=True)

    def run(flow):
        command = "prefect", "deployment", "run", f"{flow}/local", "--watch", "--watch-interval", 1
        return shell(tmp_path, *command, check=False, PREFECT_API_URL=api).returncode

    assert run("evaluate") == 1
    wait_until(lambda: "tiny seeds0-1 failed: it has not been trained" in serving.log.read_text())
    assert (run("train"), len(stored_units(lab))) == (0, 2)
    assert (run("evaluate"), len(mlflow_contents(lab))) == (0, 5)
    assert run("sweep") == 0
    assert sum(name.startswith("small trial") for name, *_ in mlflow_contents(lab)) == 8
    tables = {each["key"]: each["data"] for each in httpx.post(f"{api}/artifacts/filter").json()}
    assert "informative" in tables["sweep"]
    press_ctrl_c(serving)


def test_flows_need_no_server_started_by_hand(tmp_path):
    lab = write_params(tmp_path / "lab")
    write_profiles(tmp_path / "prefect")
    script = (
        "from prefect import flow\n"  # which fixes its settings before infoatoms has had a say
        "from pathlib import Path; from infoatoms.pipeline.flows import evaluate, train\n"
        "train(); assert not Path('data/measures').exists(); evaluate()"
    )
    shell(lab, sys.executable, "-c", script, PREFECT_HOME=tmp_path / "prefect")
    assert len(stored_units(lab)) == 3
    assert len(mlflow_contents(lab)) == 5
