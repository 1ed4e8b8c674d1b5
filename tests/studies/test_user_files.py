"""Whatever of the user's decides a unit is in its hash."""

import json
import shutil
from pathlib import Path

import pytest

from infoatoms.errors import InfoatomsError, InputError
from infoatoms.experiment.base import STEPS
from infoatoms.experiment.units import Workspace, complete, units_of
from infoatoms.experiment.user_files import UserInputs, unchanged
from infoatoms.pipeline.run import open_run
from infoatoms.studies.agents.settings import AgentStudy
from tests.support import write_params

ENVIRONMENT = """
import runpy
from pathlib import Path
import numpy as np
from gymnasium.envs.classic_control import CartPoleEnv
from .rewards import REWARD
import installed_from_an_index, installed_from_a_folder

class Maze(CartPoleEnv):
    def __init__(self, level=None):
        super().__init__()
        self.walls = np.loadtxt(Path(__file__).with_name("walls.txt"))
        np.random.default_rng().choice(list(Path("rooms").glob("*.csv"))).read_text()
        runpy.run_path("script.py")
        with open("log.txt", "a") as log:
            log.write("made")
        Path("log.txt").read_text()

    def at_the_end(self):
        from shared import scoring
"""
FILES = {
    "mazes/__init__.py": "import gymnasium\ngymnasium.register('Maze-v0', f'{__name__}.envs:Maze')",
    "mazes/envs.py": ENVIRONMENT,
    "mazes/rewards.py": "REWARD = 1",
    "mazes/walls.txt": "1 2",
    "mazes/plots.py": "",
    "shared/scoring.py": "import late_helper",
    "late_helper.py": "",
    "script.py": "",
    "rooms/a.csv": "",
    "rooms/b.csv": "",
    "rooms/notes.md": "",
    "level.xml": "",
    "meshes/deep/wall.stl": "",
    "site-packages/installed_from_an_index.py": "",
    "site-packages/installed_from_a_folder.py": "",
    "site-packages/mine-1.dist-info/RECORD": "installed_from_a_folder.py,,",
    "site-packages/mine-1.dist-info/direct_url.json": '{"url": "file:///mine", "dir_info": {}}',
}
TASK = {"gymnasium": "mazes:Maze-v0", "options": {"level": "level.xml"}, "files": ["meshes"]}
TRAINED_ON = {"kind": "agents", "seeds": 1, "train": {"stages": [{"task": TASK}]}}


@pytest.fixture
def enter(monkeypatch):
    def enter_lab(folder):
        monkeypatch.chdir(folder)
        monkeypatch.syspath_prepend(folder / "site-packages")
        monkeypatch.syspath_prepend(folder)
        return folder

    return enter_lab


@pytest.fixture
def lab(tmp_path, enter):
    for name, text in FILES.items():
        (tmp_path / "lab" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "lab" / name).write_text(text)
    return enter(tmp_path / "lab")


def unit_of(settings):
    return units_of("maze", AgentStudy.model_validate(settings))[0]


def folders(unit):
    return {step: Workspace(Path()).folder(unit, step) for step in STEPS}


def test_the_hash_holds_what_an_environment_imports_and_reads_and_not_where_it_lies(lab, tmp_path, enter):
    unit = unit_of(TRAINED_ON)
    assert {name for name, _ in unit.user_files["train"]} == {
        *("mazes", "mazes.envs", "mazes.rewards", "shared.scoring", "late_helper", "installed_from_a_folder"),
        *("walls.txt", "script.py", "a.csv", "b.csv", "level.xml", "deep/wall.stl"),
    }
    enter(shutil.copytree(lab, tmp_path / "moved"))
    assert folders(unit_of(TRAINED_ON)) == folders(unit)


def test_an_edit_redoes_only_the_steps_that_use_the_code_and_tells_dvc(lab):
    train, record = {"stages": [{"task": {"gymnasium": "CartPole-v1"}}]}, {"test_sets": {"mine": [TASK]}}
    tested_on = {"kind": "agents", "seeds": 1, "train": train, "record": record}
    sweep = {"groups": {"all": {"studies": ["maze"]}}}
    write_params(lab, extra_studies={"maze": tested_on}, sweep=sweep)

    def state():
        with open_run() as run:
            run.write_plans()
        plans = {step: json.loads((lab / f"data/plans/maze/{step}.json").read_text()) for step in STEPS}
        return folders(unit_of(tested_on)), plans

    before = state()
    (lab / "mazes/rewards.py").write_text("REWARD = -5")
    for old, new in zip(before, state(), strict=True):
        assert [step for step in STEPS if old[step] != new[step]] == ["record", "measure"]


def test_a_unit_is_not_made_from_other_files_than_it_was_planned_with(lab):
    unit = unit_of(TRAINED_ON)
    (lab / "level.xml").write_text("edited")
    with pytest.raises(InfoatomsError, match=r"level\.xml changed since the run started"):
        complete(Workspace(lab), unit)


def test_a_process_refuses_a_file_that_changes_under_it_and_every_later_version(lab):
    inputs = UserInputs(("script.py",))
    with pytest.raises(InfoatomsError, match="changed since"), unchanged(inputs, inputs.checksums()):
        (lab / "script.py").write_text("edited")
    with pytest.raises(InfoatomsError, match="Restart the workers"), unchanged(inputs, inputs.checksums()):
        pass


def test_code_that_cannot_be_loaded_has_a_hash_of_its_own(lab):
    assert UserInputs(rehearsal="absent:make").checksums()


def test_a_listed_file_that_is_missing_is_named(lab):
    shutil.rmtree(lab / "meshes")
    with pytest.raises(InputError, match="depends on meshes, which is not there"):
        unit_of(TRAINED_ON)
