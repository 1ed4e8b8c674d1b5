import json
import shutil
import sys

import pytest
from mlflow import MlflowClient

from infoatoms.pipeline.run import run_studies
from infoatoms.privacy import QUIET_ENVIRONMENT
from infoatoms.tracking.store import local_store_uri
from tests.support import (
    REPOSITORY,
    commit_all,
    metrics_of,
    mlflow_contents,
    shell,
    stored_units,
    tiny,
    write_params,
)


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = write_params(tmp_path_factory.mktemp("run") / "my lab")
    shell(folder, "git", "init", "--quiet")
    commit_all(folder)
    return folder, shell(folder, "infoatoms", "run").stdout


@pytest.fixture
def lab(first_run, tmp_path):
    """A finished run, in a folder that has since been moved."""
    return shutil.copytree(first_run[0], tmp_path / "moved lab")


def runs_in(folder):
    client = MlflowClient(local_store_uri(folder))
    runs = client.search_runs([client.get_experiment_by_name("gates").experiment_id])
    return client, {run.info.run_name: run for run in runs}


def test_a_run_ends_with_a_summary_and_the_path_of_the_report(first_run):
    folder, output = first_run
    assert "xor-p0.5" in output
    assert output.rstrip().endswith(f"Report: {folder / 'results' / 'report.html'}")
    assert "Figure 5.4" in (folder / "results" / "report.html").read_text()
    assert (
        "xor-p0.5/synergy/imin/input/layer1"
        in json.loads((folder / "results" / "summary.json").read_text())["tiny"]
    )


def test_mlflow_has_a_parent_for_the_study_and_a_child_for_each_network(first_run):
    folder, _ = first_run
    client, runs = runs_in(folder)
    parent, child = runs["tiny"], runs["xor-p0.5 seed 1"]
    assert len(runs) == 5
    assert child.data.tags["mlflow.parentRunId"] == parent.info.run_id
    assert (
        child.data.tags["mlflow.source.git.commit"]
        == shell(folder, "git", "rev-parse", "HEAD").stdout.strip()
    )
    recording = json.loads(next(folder.glob("data/activations/tiny/*/manifest.json")).read_text())
    assert child.data.tags["dataset_hash"] == recording["digest"]
    assert {"dropout": "0.5", "seed": "1", "train.epochs": "40"}.items() <= child.data.params.items()
    stored = metrics_of(folder).query("condition == 'xor-p0.5' and seed == 1 and quantity == 'synergy'")
    logged = client.get_metric_history(child.info.run_id, "synergy/input_to_layer1 imin_order_2")
    assert {point.step: point.value for point in logged} == dict(
        stored.query("target == 'layer1'")[["training_step", "value"]].to_numpy()
    )
    assert len(client.get_metric_history(child.info.run_id, "train/loss")) > 10
    assert client.list_artifacts(child.info.run_id, "checkpoints")[0].path.endswith("seed1.safetensors")
    assert "figures/synergy-xor-imin.png" in [
        file.path for file in client.list_artifacts(parent.info.run_id, "figures")
    ]


def test_running_again_redoes_and_duplicates_nothing_even_after_a_move(lab):
    units, logged = stored_units(lab), mlflow_contents(lab)
    shell(lab, "infoatoms", "run")
    assert (stored_units(lab), mlflow_contents(lab)) == (units, logged)
    client, runs = runs_in(lab)
    assert runs["tiny"].info.artifact_uri.startswith(lab.as_uri())
    assert client.list_artifacts(runs["tiny"].info.run_id, "figures")


def test_python_gets_the_results_of_its_own_run_even_beside_a_larger_one(lab):
    results = run_studies(["tiny"], quick=True, params=lab / "params.yaml", out=lab)
    assert (results["tiny"].quick, results["tiny"].folder) == (True, lab / "results/_smaller/tiny")
    assert results["tiny"].metrics.equals(metrics_of(lab))


def test_one_command_rebuilds_a_deleted_mlruns(lab):
    logged = mlflow_contents(lab)
    shutil.rmtree(lab / "mlruns")
    shell(lab, "infoatoms", "track")
    assert mlflow_contents(lab) == logged


def test_a_quick_run_is_shown_beside_a_full_one_unless_told_to_replace_it(lab):
    def views():
        files = "claims.json", "summary.json", "report.html", "tiny/metrics.parquet"
        return [(lab / "results" / name).read_bytes() for name in files], mlflow_contents(lab)

    full, units = views(), stored_units(lab)
    write_params(lab, quick={"tiny": {"seeds": 1, "train": {"epochs": 7}}})
    assert "results/_smaller/report.html" in shell(lab, "infoatoms", "run", "--quick").stdout
    assert set(metrics_of(lab, "_smaller/tiny")["training_step"]) == {0, 7}
    assert views() == full
    shell(lab, "infoatoms", "run", "--quick", "--replace")
    assert set(metrics_of(lab)["training_step"]) == {0, 7}
    assert units.items() < stored_units(lab).items()
    assert [name for name, *_ in mlflow_contents(lab) if name.startswith("tiny")] == ["tiny", "tiny (quick)"]


def test_a_unit_that_diverges_fails_the_run_but_not_the_others(lab):
    shutil.copytree(lab / "results/tiny", lab / "results/wild")  # as if it had run under other settings
    write_params(lab, {"tiny": tiny(), "wild": tiny(train={"learning_rate": 1e30})})
    done = shell(lab, "infoatoms", "run", check=False)
    assert done.returncode == 1
    assert "wild seeds0-1 failed: training diverged" in done.stdout
    assert "Report:" in done.stdout
    assert list(json.loads((lab / "results/summary.json").read_text())) == ["tiny"]
    assert "Traceback" not in done.stdout


def test_a_report_from_elsewhere_finds_the_folders_settings_and_names_what_it_leaves_out(lab, tmp_path):
    shutil.copytree(lab / "results/tiny", lab / "results/forgotten")
    output = shell(tmp_path, "infoatoms", "report", "--out", lab).stdout
    assert list(json.loads((lab / "results/summary.json").read_text())) == ["tiny"]
    assert "do not name them: forgotten." in output


def test_an_agent_that_diverges_fails_alone(tmp_path):
    task = {"gymnasium": "tests.pipeline.faulty_env:FaultyCartPole-v0"}
    study = {
        "kind": "agents",
        "first_seed": 100,
        "seeds": 3,
        "train": {"stages": [{"task": task}], "max_steps": 128, "ppo": {"n_steps": 64, "n_epochs": 1}},
        "record": {"episodes": 2},
        "measure": {"samples": ["greedy"]},
    }
    lab = write_params(tmp_path, {"poles": study})
    done = shell(lab, "infoatoms", "run", check=False, PYTHONPATH=REPOSITORY)
    assert done.returncode == 1
    assert "poles seed101 failed: Training diverged to NaN" in done.stdout
    assert set(metrics_of(lab, "poles")["seed"]) == {100, 102}
    assert "Another 1 failed" in (lab / "results/report.html").read_text()


@pytest.mark.parametrize(
    ("studies", "arguments", "message"),
    [
        ({"tiny": tiny(), "other": tiny(seeds=-1)}, ["run", "tiny"], "studies.other.seeds"),
        (None, ["run", "tinny"], "Did you mean tiny?"),
        (None, ["run", "--params", "absent.yaml"], "no such file"),
    ],
)
def test_a_mistake_stops_the_run_before_any_work(tmp_path, studies, arguments, message):
    done = shell(write_params(tmp_path, studies), "infoatoms", *arguments, check=False)
    assert (done.returncode, message in done.stdout, "Traceback" in done.stdout) == (1, True, False)
    assert [path.name for path in tmp_path.iterdir()] == ["params.yaml"]


def test_importing_the_package_and_asking_for_help_load_nothing_heavy(tmp_path):
    imports = shell(tmp_path, sys.executable, "-X", "importtime", "-m", "infoatoms", "--help").stdout
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"torch", "mlflow", "prefect", "numpy", "pandas", "numba"}


@pytest.mark.parametrize("package", ["tracking", "pipeline"])
def test_telemetry_is_turned_off_before_the_tools_load(tmp_path, monkeypatch, package):
    for name in QUIET_ENVIRONMENT:
        monkeypatch.delenv(name)
    code = f"import json, os, infoatoms.{package}; print(json.dumps(dict(os.environ)))"
    assert QUIET_ENVIRONMENT.items() <= json.loads(shell(tmp_path, sys.executable, "-c", code).stdout).items()
