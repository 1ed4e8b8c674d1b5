import shutil
from collections import Counter
from types import SimpleNamespace

import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread

from infoatoms.experiment.results import collect
from infoatoms.experiment.robustness.stored import IMPORTANCE, SHARES, TRIALS
from infoatoms.experiment.timing import Timing, save_timing
from infoatoms.experiment.units import Workspace, complete, units_of
from infoatoms.report.exhibits import Exhibit
from infoatoms.report.figures import DOTS_PER_INCH, save_exhibits
from infoatoms.studies.gates.settings import GateStudy
from infoatoms.studies.word_repetition.settings import WordRepetitionStudy
from infoatoms.tracking import studies
from infoatoms.tracking.points import TITLE_LENGTH
from infoatoms.tracking.store import DESCRIPTION_TAG, open_tracker
from infoatoms.tracking.studies import TRAINING_SECONDS, StudyLogger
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

    def interrupt(run, **_):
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


def assert_titles_differ(runs):
    for run in runs:
        assert len({name[:TITLE_LENGTH] for name in run.data.metrics}) == len(run.data.metrics)


def test_a_parent_has_each_conditions_means_under_titles_that_differ(logger):
    measure = {"measures": ["imin", "mmi"], "orders": [2, "full"]}
    results = results_in(Workspace(logger.root), train={"widths": [4, 4]}, measure=measure)
    logger.log(results)
    runs = shown(logger)
    assert_titles_differ(runs.values())
    name = "syn xor-p0.5/input_to_layer1 imin_order_2 synergy xor-p0.5"
    rows = results.metrics.query(
        "condition == 'xor-p0.5' and quantity == 'synergy' and target == 'layer1'"
        " and measure == 'imin' and order == '2' and binning == 'main'"
    )
    logged = {
        each.step: each.value for each in logger.client.get_metric_history(runs["tiny"].info.run_id, name)
    }
    assert logged == pytest.approx(rows.groupby("training_step")["value"].mean().to_dict())


def test_runs_have_descriptions_and_last_as_long_as_their_training(logger):
    results = results_in(Workspace(logger.root), seeds=1)
    save_timing(logger.root / results.description["units"][0]["checkpoints"], Timing(1e9, 42.0))
    logger.log(results)
    for run in shown(logger).values():
        assert (run.info.end_time - run.info.start_time, run.data.metrics[TRAINING_SECONDS]) == (42_000, 42)
        assert "study tiny" in run.data.tags[DESCRIPTION_TAG]
    assert next(iter(shown(logger))) == "tiny"  # the UI lists the latest first
    assert "chart view" in logger.client.get_experiment(logger.experiment_id).tags[DESCRIPTION_TAG]


def test_a_parent_without_means_gains_them_once_and_keeps_its_children_and_notes(logger, monkeypatch):
    results = results_in(Workspace(logger.root), seeds=1)
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(GateStudy, "metric_renames", {"^": "old/"})
        earlier_release.setattr(studies, "study_means", lambda points: points[:0])
        parent = logger.log(results).info.run_id
    logger.client.set_tag(parent, DESCRIPTION_TAG, "mine")
    contents = [mlflow_contents(logger.root)]
    for _ in range(2):  # the second as after an interruption
        logger.client.delete_tag(parent, studies.MEANS_TAG)
        logger.log(results)
        contents.append(mlflow_contents(logger.root))
    before, upgraded, again = contents
    assert (upgraded[1:], upgraded) == (before[1:], again)
    assert "train xor-p0.5/loss train xor-p0.5" in shown(logger)["tiny"].data.metrics
    assert shown(logger)["tiny"].data.tags[DESCRIPTION_TAG] == "mine"


def test_a_figure_is_logged_whole_under_its_title(logger):
    results = results_in(Workspace(logger.root), seeds=1)
    save_exhibits(results.folder, [Exhibit("blank", "A long title " * 9, "", pd.DataFrame(), Figure((3, 1)))])
    logger.attach_figures(logger.log(results), results)
    (path,) = logger.root.glob("mlruns/artifacts/*/*/figures/blank.png")
    is_inked = (imread(path) < 1).any(axis=2)
    assert is_inked[:-DOTS_PER_INCH].any()
    assert not is_inked[-DOTS_PER_INCH:].any()
    assert not is_inked[:, -1].any()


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
        assert runs[group].data.metrics["redundancy/mean published"] == pytest.approx(mean)
    assert "redundancy/by_trial published" in runs["control_Y"].data.metrics
    assert_titles_differ(runs.values())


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
