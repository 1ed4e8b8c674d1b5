"""A lab made by release 0.1 opens whole.

The archive is what `infoatoms run` and `infoatoms sweep` of commit 11d102e left, less the pictures and the
report, which are redrawn. It has logic gates, agents, word repetition, a sweep and MLflow runs.
"""

import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from infoatoms import Recording
from infoatoms.agents import load_policy
from infoatoms.networks.ensemble import load_history
from tests.support import metrics_of, shell

pytestmark = pytest.mark.system

STUDIES = ("logic-gates", "curriculum", "word-repetition")


def unpacked(folder):
    with tarfile.open(Path(__file__).with_name("lab-of-0.1.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


def verdicts(lab):
    """Of the claims that this lab has the data for."""
    entries = json.loads((lab / "results" / "claims.json").read_text())
    return {entry["name"]: entry["verdict"] for entry in entries if entry["verdict"] != "not estimable"}


def logged_values(lab):
    with closing(sqlite3.connect(lab / "mlruns" / "mlflow.db")) as connection:
        return set(connection.execute("SELECT run_uuid, key, step, value FROM metrics"))


def trainings(folder, study):
    return {path.name for path in (folder / "checkpoints" / study).iterdir()}


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    """The lab as it was left, which no test changes."""
    return unpacked(tmp_path_factory.mktemp("old"))


def test_its_checkpoints_and_recordings_load(old):
    policy = load_policy(next(old.glob("data/checkpoints/curriculum/*/stage2-end.safetensors")))
    assert policy.predict(policy.observation_space.sample())[0] in range(9)
    history = load_history(next(old.glob("data/checkpoints/logic-gates/*/xor-p0.0-seed0.safetensors")))
    assert max(history) == 200
    recording = Recording.load(next(old.glob("data/activations/curriculum/*/balanced.parquet")))
    assert recording["layer1"].shape[1] == 10


def test_it_is_reported_as_it_was_and_then_runs_on_without_retraining_or_losing_anything(old, tmp_path):
    lab = unpacked(tmp_path)
    shell(lab, "infoatoms", "report")
    for study in STUDIES:
        pd.testing.assert_frame_equal(metrics_of(lab, study), metrics_of(old, study))
    assert verdicts(lab) == verdicts(old) != {}
    report = (lab / "results" / "report.html").read_text()
    assert all(name in report for name in [*STUDIES, "training-raises-redundancy"])

    shell(lab, "infoatoms", "run")
    assert "4 trials" in shell(lab, "infoatoms", "sweep").stdout
    units = lab / "data" / "units"
    for study in ("logic-gates", "curriculum"):  # word repetition has a new free energy, so it runs again
        assert trainings(units, study) == trainings(old / "data", study)
    for path in old.glob("data/*/*/*/*"):
        assert (units / path.relative_to(old / "data")).read_bytes() == path.read_bytes()
    assert logged_values(lab) >= logged_values(old) != set()
    for path in old.glob("mlruns/artifacts/**/*.safetensors"):
        assert (lab / path.relative_to(old)).is_file()
