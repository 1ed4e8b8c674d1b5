import json
import re
import shutil
import signal
import subprocess

import pandas as pd
import pytest
from mlflow import MlflowClient

from infoatoms.experiment.checking import merged
from infoatoms.tracking.store import local_store_uri
from tests.robustness.lab import CLAIM, SWEEP, write_lab
from tests.support import (
    commit_all,
    environment,
    mlflow_contents,
    shell,
    stored_units,
    tiny,
    wait_until,
    write_params,
)


def trials_of(folder):
    return pd.read_parquet(folder / "results" / "sweep" / "small" / "trials.parquet")


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    folder = write_lab(tmp_path_factory.mktemp("sweep") / "my lab")
    return folder, shell(folder, "infoatoms", "sweep", "--against", "informative").stdout


def test_a_sweep_finds_where_a_claim_holds_and_what_it_depends_on(swept):
    folder, output = swept
    verdicts = trials_of(folder).groupby("range")["verdict"].agg(list).to_dict()
    assert verdicts == {"0 to 1": ["supported"] * 4, "50 to 60": ["not estimable"] * 4}
    assert pd.read_csv(folder / "results/sweep/small/shares.csv")["supported"].tolist() == [0.5]
    assert "informative" in output
    report = (folder / "results" / "report.html").read_text()
    assert "Specification curve: informative" in report
    assert "Adversarial search" in report


def test_trials_that_differ_only_in_analysis_share_their_recordings(swept):
    def count(kind):
        return sum("seeds0-5" in name for name in stored_units(swept[0], [kind]))

    assert (count("checkpoints"), count("activations"), count("measures")) == (2, 2, 4)


def test_the_adversary_confirms_on_seeds_that_the_sweep_never_used(swept):
    attack = json.loads((swept[0] / "results/sweep/small/adversary.json").read_text())["informative"]
    assert (attack["fresh"]["n_seeds"], attack["overturned"]) == (8, False)
    assert any("seeds10000-10007" in name for name in stored_units(swept[0]))


def test_each_trial_is_an_mlflow_run_with_its_choices_and_effects(swept):
    client = MlflowClient(local_store_uri(swept[0]))
    experiment = client.get_experiment_by_name("infoatoms-sweep").experiment_id
    runs = {run.info.run_name: run.data for run in client.search_runs([experiment], "tags.level = 'trial'")}
    assert len(runs) == 8
    for row in trials_of(swept[0]).dropna(subset="effect").itertuples():
        run = runs[f"small trial {row.trial}"]
        assert (run.params["width"], run.params["measure"]) == (row.width, row.measure)
        assert run.metrics["effect/informative"] == row.effect


@pytest.mark.system
def test_a_killed_sweep_resumes_and_ends_as_an_uninterrupted_one(swept, tmp_path):
    folder = write_lab(tmp_path)

    def is_logging():
        return (folder / "mlruns" / "mlflow.db").exists() and len(mlflow_contents(folder)) > 1

    finished = {}
    for moment in (lambda: stored_units(folder), lambda: stored_units(folder, ["measures"]), is_logging):
        with subprocess.Popen(["infoatoms", "sweep"], cwd=folder, env=environment()) as process:
            wait_until(moment)
            process.send_signal(signal.SIGKILL)
        finished = stored_units(folder) | finished
    shell(folder, "infoatoms", "sweep")
    assert finished.items() <= stored_units(folder).items()
    pd.testing.assert_frame_equal(trials_of(folder), trials_of(swept[0]))
    assert mlflow_contents(folder) == mlflow_contents(swept[0])


@pytest.mark.system
def test_the_sweeps_views_are_rebuilt_and_its_search_is_kept(swept, tmp_path):
    folder = shutil.copytree(swept[0], tmp_path / "moved")
    shutil.rmtree(folder / "mlruns")
    shutil.rmtree(folder / "results" / "sweep" / "figures")
    shell(folder, "infoatoms", "track")
    assert mlflow_contents(folder) == mlflow_contents(swept[0])
    assert (folder / "results/sweep/figures/small.shares.png").exists()
    assert "Adversarial search" in shell(folder, "infoatoms", "sweep").stdout
    assert mlflow_contents(folder) == mlflow_contents(swept[0])


@pytest.mark.system
def test_an_architecture_that_diverges_is_left_out_and_the_rest_are_judged(tmp_path):
    space = {"groups": {"small": {"architectures": {"width": [6], "optimiser": ["adam", "sgd"]}}}}
    sections = {"claims": {"contrasts": {"informative": CLAIM}}, "sweep": merged(SWEEP, space)}
    write_params(tmp_path, {"tiny": tiny(train={"learning_rate": 1e12})}, **sections)
    assert "is left out of its trials: training diverged" in shell(tmp_path, "infoatoms", "sweep").stdout
    reasons = trials_of(tmp_path).groupby("optimiser")["reason"].agg(set)
    assert reasons["sgd"] == {"training failed in every seed"}
    assert not reasons["adam"] & reasons["sgd"]


@pytest.mark.system
def test_dvc_sweeps_only_when_asked(tmp_path):
    shell(tmp_path, "infoatoms", "init", ".")
    commit_all(write_lab(tmp_path))
    assert "sweep" not in shell(tmp_path, "dvc", "stage", "list", "--name-only").stdout  # of a plain repro
    shell(tmp_path, "dvc", "repro", "sweep/dvc.yaml")
    assert len(trials_of(tmp_path)) == 8
    again = shell(tmp_path, "dvc", "repro", "sweep/dvc.yaml").stdout
    assert re.findall(r"Running stage '(.*)'", again) == ["plan"]  # which looks at the user's own files


@pytest.mark.system
def test_the_prefect_flow_gives_the_same_trials(swept, tmp_path):
    shell(write_lab(tmp_path), "python", "-c", "from infoatoms.pipeline.flows import sweep; sweep()")
    pd.testing.assert_frame_equal(trials_of(tmp_path), trials_of(swept[0]))
