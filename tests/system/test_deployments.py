import re
import shlex
import sys

import httpx
import pytest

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


def test_the_readmes_deployment_run_ends_with_results_in_mlflow(tmp_path, start):
    lab, port = write_params(tmp_path / "lab", {"logic-gates": tiny()}), free_port()
    api = f"http://127.0.0.1:{port}/api"
    serving = start(lab, "infoatoms", "serve", "--port", port, PYTHONUNBUFFERED=1)
    wait_until(lambda: "polling for scheduled runs" in serving.log.read_text())
    flows = {flow["name"] for flow in httpx.post(f"{api}/flows/filter").json()}
    assert flows == {"train", "evaluate", "sweep", "reproduce"}
    assert listening_addresses(serving) == {"127.0.0.1"}

    line = re.search(
        r"^prefect deployment run .*--watch", (REPOSITORY / "README.md").read_text(), re.MULTILINE
    )
    shell(tmp_path, *shlex.split(line.group()), PREFECT_API_URL=api)

    seeds = int(re.search(r"seeds=(\d+)", line.group()).group(1))
    assert [status for _, status, *_ in mlflow_contents(lab)] == ["FINISHED"] * (1 + 2 * seeds)
    artifacts = {each["type"]: each["data"] for each in httpx.post(f"{api}/artifacts/filter").json()}
    assert "xor-p0.5" in artifacts["table"]
    assert "/#/experiments/1/runs/" in artifacts["markdown"]
    press_ctrl_c(serving)


def test_flows_need_no_server_started_by_hand(tmp_path):
    lab = write_params(tmp_path / "lab")
    script = (
        "from pathlib import Path; from infoatoms.pipeline.flows import evaluate, train\n"
        "train(); assert not Path('data/measures').exists(); evaluate()"
    )
    shell(lab, sys.executable, "-c", script, PREFECT_HOME=tmp_path / "prefect")
    assert len(stored_units(lab)) == 3
    assert len(mlflow_contents(lab)) == 5
