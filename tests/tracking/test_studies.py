import shutil

import pytest

from infoatoms.studies.gates.settings import GateStudy
from infoatoms.studies.results import collect
from infoatoms.studies.units import Workspace, complete, units_of
from infoatoms.tracking.store import open_tracker
from infoatoms.tracking.studies import StudyLogger
from tests.support import mlflow_contents, tiny


def results_in(workspace, **changes):
    units = units_of("tiny", GateStudy.model_validate(tiny(**changes)))
    complete(workspace, units[0])
    return collect(workspace, units)


@pytest.fixture(scope="module")
def interrupted(tmp_path_factory):
    """Logging that stopped when a network's points were written, and its run not yet closed."""
    workspace = Workspace(tmp_path_factory.mktemp("interrupted"))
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
    StudyLogger(workspace.root, "gates").log(results_in(workspace, seeds=1))
    statuses = [status for _, status, *_ in mlflow_contents(workspace.root)]
    assert sorted(statuses) == ["FINISHED"] * 3 + ["KILLED"] * 2


def test_a_password_in_the_tracking_address_stays_out_of_links(monkeypatch, tmp_path):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "http://someone:secret@127.0.0.1:1/")
    assert open_tracker(tmp_path).ui_address == "http://127.0.0.1:1"
