import json
from itertools import product

import pandas as pd
import pytest

from infoatoms.errors import InfoatomsError, NewerFormatError
from infoatoms.experiment.results import collect, stored_results
from infoatoms.experiment.units import Workspace, complete, finished_steps, units_of
from infoatoms.files import write_csv
from infoatoms.studies.agents.settings import AgentStudy
from infoatoms.studies.gates.settings import GateStudy
from tests.support import stored_units, tiny


def unit_with(**changes):
    return units_of("tiny", GateStudy.model_validate(tiny(**changes)))[0]


def damaged(manifest, key, value):
    return {name: each for name, each in {**manifest, key: value}.items() if each != "absent"}


@pytest.fixture
def workspace(tmp_path):
    complete(Workspace(tmp_path), unit_with())
    return Workspace(tmp_path)


def test_a_finished_unit_is_not_redone(workspace):
    before = stored_units(workspace.root)
    complete(workspace, unit_with())
    assert len(before) == 3
    assert stored_units(workspace.root) == before


def test_changed_bins_are_measured_anew_from_the_same_recordings(workspace):
    before, rebinned = stored_units(workspace.root), unit_with(measure={"binning": {"edges": [0.0, 0.1]}})
    assert finished_steps(workspace, rebinned) == ("train", "record")
    complete(workspace, rebinned)
    after = stored_units(workspace.root)
    assert before.items() < after.items()
    assert [name.split("/")[1] for name in after.keys() - before.keys()] == ["measures"]


def test_changed_training_shares_nothing(workspace):
    assert finished_steps(workspace, unit_with(train={"epochs": 41})) == ()


@pytest.mark.parametrize(
    ("step", "pattern"), [("train", "*.safetensors"), ("record", "*.parquet"), ("measure", "manifest.json")]
)
def test_a_truncated_file_is_made_again_as_it_was(workspace, step, pattern):
    path = next(workspace.folder(unit_with(), step).glob(pattern))
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2])
    assert step not in finished_steps(workspace, unit_with())
    complete(workspace, unit_with())
    assert path.read_bytes() == whole


@pytest.mark.parametrize("key", ["format_version", "files", "digest"])
@pytest.mark.parametrize("value", ["absent", None, [], {}])
def test_a_step_with_an_incomplete_manifest_is_made_again(workspace, key, value):
    path = workspace.folder(unit_with(), "measure") / "manifest.json"
    whole = json.loads(path.read_text())
    path.write_text(json.dumps(damaged(whole, key, value)))
    assert finished_steps(workspace, unit_with()) == ("train", "record")
    complete(workspace, unit_with())
    assert json.loads(path.read_text()) == whole


def test_results_with_an_incomplete_manifest_are_left_out_until_they_are_joined_again(workspace):
    folder = collect(workspace, [unit_with()]).folder
    whole = json.loads((folder / "manifest.json").read_text())
    for key, value in product(["settings", "quick", "units", "inputs", "digest"], ["absent", None, [1]]):
        (folder / "manifest.json").write_text(json.dumps(damaged(whole, key, value)))
        assert stored_results(folder) is None
        collect(workspace, [unit_with()])
        assert stored_results(folder).description == whole


def test_a_unit_that_uses_nothing_of_the_users_keeps_its_name_from_release_0_1(tmp_path):
    (agent,) = units_of(
        "poles", AgentStudy(seeds=1, train={"stages": [{"task": {"gymnasium": "CartPole-v1"}}]})
    )
    names = [Workspace(tmp_path).folder(unit, "record").name for unit in (unit_with(), agent)]
    assert names == ["seeds0-1-29b4edf2420fa49a", "seed0-8d9d5cc6d79e05c3"]


def test_a_unit_of_a_newer_format_is_refused_and_left_alone(workspace):
    path = workspace.folder(unit_with(), "train") / "manifest.json"
    newer = json.dumps({**json.loads(path.read_text()), "format_version": 99})
    path.write_text(newer)
    with pytest.raises(NewerFormatError, match="Upgrade infoatoms"):
        complete(workspace, unit_with())
    assert path.read_text() == newer


def test_a_step_that_fails_stores_nothing(tmp_path):
    with pytest.raises(InfoatomsError, match="diverged"):
        complete(Workspace(tmp_path), unit_with(train={"learning_rate": 1e30}))
    assert not list(tmp_path.rglob("*.safetensors")) + list(tmp_path.rglob("*.json"))


def test_rebuilding_results_keeps_the_files_that_a_user_put_there(workspace):
    results = collect(workspace, [unit_with()])
    (results.folder / "notes.txt").write_text("mine")
    complete(workspace, unit_with(seeds=1))
    assert collect(workspace, [unit_with(seeds=1)]).seeds == [0]
    assert (results.folder / "notes.txt").read_text() == "mine"


def test_text_in_a_csv_stays_text_and_numbers_stay_numbers(tmp_path):
    write_csv(tmp_path / "table.csv", pd.DataFrame({"=a": ["=1+1", "@b", "c"], "value": [-1.5, 0, 2]}))
    assert (tmp_path / "table.csv").read_text().split() == ["'=a,value", "'=1+1,-1.5", "'@b,0.0", "c,2.0"]
