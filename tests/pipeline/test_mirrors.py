import shutil
import tempfile
from pathlib import Path

import pytest

from infoatoms.errors import InputError
from infoatoms.experiment.results import collect
from infoatoms.experiment.sealed import verified_seal
from infoatoms.experiment.units import Workspace, finished_steps, units_of
from infoatoms.pipeline import mirrors
from infoatoms.pipeline.compute import compute
from infoatoms.pipeline.run import open_run
from infoatoms.report.figures import save_exhibits
from infoatoms.studies.gates.settings import GateStudy
from tests.support import in_this_process, stored_units, tiny, write_params

FEW, MORE = (units_of("tiny", GateStudy.model_validate(tiny(seeds=seeds))) for seeds in (1, 2))


def no_work(*_):
    pytest.fail("a stored unit was made again")


def mirrored(workspace, kind="activations"):
    return sorted(path.name.rpartition("-")[0] for path in (workspace.data / kind / "tiny").iterdir())


@pytest.fixture
def workspace(tmp_path):
    compute(Workspace(tmp_path), FEW + MORE, in_this_process)
    return Workspace(tmp_path)


def test_a_folder_of_release_0_1_keeps_all_its_units_once_it_has_been_opened(workspace):
    units = stored_units(workspace.root)
    shutil.rmtree(workspace.store)  # 0.1 had only what are now the mirrors
    mirrors.adopt_new(workspace)
    for kind in ("checkpoints", "activations", "measures"):
        shutil.rmtree(workspace.data / kind)
    compute(workspace, FEW + MORE, no_work)
    assert stored_units(workspace.root) == units
    assert mirrored(workspace) == ["seed0", "seeds0-1"]


def test_a_stage_that_works_ahead_leaves_the_later_ones_only_their_mirrors(tmp_path):
    workspace = Workspace(tmp_path)
    compute(workspace, FEW, in_this_process, "train", ahead=True)
    assert not (workspace.data / "activations").exists()
    compute(workspace, FEW, no_work)
    assert mirrored(workspace, "measures") == ["seed0"]


def test_a_failure_in_a_step_taken_ahead_is_left_to_its_own_stage(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("infoatoms.studies.gates.steps.record", lambda job: 1 / 0)
    workspace = Workspace(tmp_path)
    assert compute(workspace, FEW, in_this_process, "train", ahead=True) == []
    assert "seed0 done" in capsys.readouterr().err
    assert mirrored(workspace, "checkpoints") == ["seed0"]
    ((_, reason),) = compute(workspace, FEW, in_this_process, "record", ahead=True)
    assert "ZeroDivisionError" in reason


def test_dvc_is_shown_only_the_units_of_its_own_run(workspace):
    units = stored_units(workspace.root)
    mirrors.show_only(workspace, FEW, "record")
    (workspace.root / "dvc.lock").write_text("outs:\n- path: data/activations/tiny\n")
    compute(workspace, MORE, no_work)
    assert mirrored(workspace) == ["seed0"]
    assert stored_units(workspace.root) == units


def test_a_mirror_that_holds_a_file_of_the_users_is_not_removed(workspace):
    (notes := next(workspace.data.glob("activations/tiny/seeds0-1-*")) / "notes.txt").write_text("mine")
    mirrors.show_only(workspace, FEW, "record")
    assert notes.read_text() == "mine"


@pytest.mark.parametrize("folder", ["checkpoints", "units/checkpoints"])
def test_the_store_and_its_mirror_mend_each_other(workspace, folder):
    (weights := next(workspace.data.glob(f"{folder}/tiny/seed0-*/*.safetensors"))).unlink()
    compute(workspace, FEW, no_work)
    assert verified_seal(weights.parent)


@pytest.mark.parametrize("link", ["data", "data/units", "data/checkpoints", "results"])
def test_a_folder_can_be_a_link_to_another_disk(tmp_path, link):
    if not Path("/dev/shm").is_dir() or Path("/dev/shm").stat().st_dev == tmp_path.stat().st_dev:
        pytest.skip("needs a second file system")
    workspace = Workspace(tmp_path)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as elsewhere:
        (tmp_path / link).parent.mkdir(exist_ok=True)
        (tmp_path / link).symlink_to(elsewhere)
        compute(workspace, FEW, in_this_process)
        results = collect(workspace, FEW)
        save_exhibits(results.folder, [])
        assert finished_steps(workspace, FEW[0]) == ("train", "record", "measure")
        assert (mirrored(workspace, "checkpoints"), results.seeds) == (["seed0"], [0])


def test_a_link_that_dvc_cannot_follow_is_refused_with_the_remedy(tmp_path):
    lab = write_params(tmp_path / "lab")
    (lab / ".git").mkdir()
    (lab / "data").symlink_to(tmp_path)
    with open_run(lab / "params.yaml", lab) as run, pytest.raises(InputError, match="link data/units"):
        run.write_plans()
