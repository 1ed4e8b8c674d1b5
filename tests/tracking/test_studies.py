import shutil
from collections import Counter
from types import SimpleNamespace

import pandas as pd
import pytest

from infoatoms.experiment.results import collect
from infoatoms.experiment.robustness.stored import IMPORTANCE, SHARES, TRIALS
from infoatoms.experiment.units import Workspace, complete, units_of
from infoatoms.studies.gates.settings import GateStudy
from infoatoms.studies.word_repetition.settings import WordRepetitionStudy
from infoatoms.tracking.store import open_tracker
from infoatoms.tracking.studies import StudyLogger
from infoatoms.tracking.sweep import SweepLogger
from tests.support import mlflow_contents, tiny


def results_in(workspace, quick=False, **changes):
    units = units_of("tiny", GateStudy.model_validate(tiny(**changes)))
    complete(workspace, units[0])
    return collect(workspace, units, quick)


@pytest.fixture(scope="module")
def interrupted(tmp_path_factory, empty_store):
    """Logging that stopped when a network's points were written, and its run not yet closed."""
    workspace = Workspace(tmp_path_factory.mktemp("interrupted"))
    empty_store(workspace.root)
    logger = StudyLogger(workspace.root, "gates")

    def interrupt(run):
        raise KeyboardInterrupt

    logger.finish = interrupt
    with pytest.raises(KeyboardInterrupt):
        logger.log(results_in(workspace))
    assert [status for _, status, *_ in mlflow_contents(workspace.root)] == ["RUNNING"] * 2
    return workspace.root


def test_interrupted_logging_resumes_without_repeating_a_point(interrupted, tmp_path):
    workspace = Workspace(shutil.copytree(interrupted, tmp_path / "lab"))
    StudyLogger(workspace.root, "gates").log(results_in(workspace))
    _parent, *children = mlflow_contents(workspace.root)
    assert len(children) == 4
    assert len({child[1:] for child in children}) == 1
    assert children[0][1] == "FINISHED"


def test_interrupted_logging_of_abandoned_settings_is_closed(interrupted, tmp_path):
    workspace = Workspace(shutil.copytree(interrupted, tmp_path / "lab"))
    StudyLogger(workspace.root, "gates").log(results_in(workspace, seeds=1, train={"epochs": 5}))
    statuses = [status for _, status, *_ in mlflow_contents(workspace.root)]
    assert sorted(statuses) == ["FINISHED"] * 3 + ["KILLED"] * 2


@pytest.fixture
def logger(empty_store, tmp_path):
    empty_store(tmp_path)
    return StudyLogger(tmp_path, "studies")


def shown(logger):
    """The runs that the UI shows, by name. No name may occur twice."""
    runs = logger.client.search_runs([logger.experiment_id])
    assert set(Counter(run.info.run_name for run in runs).values()) == {1}
    return {run.info.run_name: run for run in runs}


def test_a_run_with_more_seeds_takes_over_the_networks_that_are_logged(logger):
    logger.log(results_in(Workspace(logger.root), quick=True, seeds=1))
    first = shown(logger)["xor-p0.5 seed 0"]
    logger.client.set_tag(first.info.run_id, "infoatoms.key", "as release 0.1 made them")
    parent = logger.log(results_in(Workspace(logger.root), seeds=2))
    runs = shown(logger)
    assert runs.pop("tiny").data.params["seeds"] == "2"
    assert len(runs) == 4
    assert {(run.data.tags["mlflow.parentRunId"], run.data.tags["scale"]) for run in runs.values()} == {
        (parent.info.run_id, "full")
    }
    assert runs["xor-p0.5 seed 0"].info.run_id == first.info.run_id


def test_runs_made_by_other_code_are_kept_for_comparison(logger):
    for checksum in ("before", "after"):
        results = results_in(Workspace(logger.root), seeds=1)
        results.description |= {"inputs": checksum, "user_files": {"train": [["env.py", checksum]]}}
        logger.log(results)
    runs = logger.client.search_runs([logger.experiment_id])
    assert set(Counter(run.info.run_name for run in runs).values()) == {2}


def test_a_groups_mean_over_more_subjects_replaces_the_earlier_one(logger):
    workspace = Workspace(logger.root)
    record = {"trials": 1, "dose_response": {"extrinsic": [], "intrinsic": []}}
    for seeds in (1, 2):
        study = WordRepetitionStudy.model_validate({"seeds": seeds, "train": {"trials": 2}, "record": record})
        (unit,) = units_of("words", study)
        complete(workspace, unit)
        logger.log(results := collect(workspace, [unit]))
    rows = results.metrics.query("measure == 'published' and quantity == 'redundancy' and sample == 'all'")
    runs = shown(logger)
    for group, mean in rows.groupby("condition")["value"].mean().items():
        assert runs[group].data.metrics["redundancy/published"] == pytest.approx(mean)


@pytest.mark.parametrize("names", [["xor-p0.5 seed 0"], ["tiny", "xor-p0.0 seed 0", "xor-p0.5 seed 0"]])
def test_deleted_runs_are_restored_rather_than_logged_again(logger, names):
    logger.log(results := results_in(Workspace(logger.root), seeds=1))
    before = {name: run.info.run_id for name, run in shown(logger).items()}
    for name in names:
        logger.client.delete_run(before[name])
    logger.log(results)
    assert {name: run.info.run_id for name, run in shown(logger).items()} == before


def test_a_sweeps_deleted_runs_are_restored(logger):
    for name in (TRIALS, SHARES, IMPORTANCE):
        (logger.root / name).touch()
    group = SimpleNamespace(
        name="small",
        folder=logger.root,
        description={"trials_digest": "", "studies": {"tiny": 3}, "factors": {"width": [4]}},
        settings=[{"width": 4}],
        trials=pd.DataFrame([{"trial": 0, "claim": "mine", "effect": 0.5, "verdict": "supported"}]),
    )
    logger = SweepLogger(logger.root, "sweeps")
    logger.log(group)
    before = {run.info.run_id for run in shown(logger).values()}
    for run_id in before:
        logger.client.delete_run(run_id)
    logger.log(group)
    assert {run.info.run_id for run in shown(logger).values()} == before


def test_a_password_in_the_tracking_address_stays_out_of_links(monkeypatch, tmp_path):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "http://someone:secret@127.0.0.1:1/")
    assert open_tracker(tmp_path).ui_address == "http://127.0.0.1:1"
