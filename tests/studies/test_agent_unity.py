"""An agent study on the Unity backend, through the real client and a stand-in player."""

import sys

import psutil
import pytest

from infoatoms.experiment.results import collect
from infoatoms.experiment.units import Workspace, complete, units_of
from infoatoms.recordings import Recording
from infoatoms.studies.agents.settings import AgentStudy
from tests.arena import stand_in_player


@pytest.mark.skipif(sys.version_info < (3, 14), reason="animalai needs Python 3.14")
def test_a_curriculum_runs_on_the_unity_backend_and_leaves_no_player(tmp_path):
    training = {
        "backend": "unity",
        "player": str(stand_in_player.install(tmp_path)),
        "stages": [{"task": "xor2"}, {"task": "xor2-d10"}],
        "max_steps": 64,
        "max_test_steps": 15,
        "ppo": {"n_steps": 64, "n_epochs": 1},
    }
    recording = {"checkpoints": ["end"], "episodes": 2, "rows_per_episode": 5}
    study = AgentStudy.model_validate({"seeds": 1, "train": training, "record": recording})
    workspace, (unit,) = Workspace(tmp_path), units_of("unity", study)
    complete(workspace, unit)

    balanced = Recording.load(workspace.folder(unit, "record") / "balanced.parquet")
    assert balanced["observation"].shape[0] == 8 * 2 * 5
    assert balanced["observation"].shape[1] > 31  # This player has more tags than the simulator.
    metrics = collect(workspace, [unit]).metrics
    assert list(metrics["source"].unique()) == ["ray-ray", "ray-position", "layer1", "layer2"]
    players = [int(pid) for pid in (tmp_path / "pids").read_text().split()]
    assert players
    assert not any(map(psutil.pid_exists, players))
