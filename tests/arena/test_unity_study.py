"""The same agent study on both backends."""

import sys

import pytest

from infoatoms.experiment.units import Workspace, complete, units_of
from infoatoms.recordings import Recording
from infoatoms.studies.agents.settings import AgentStudy
from tests.arena import stand_in_player


def greedy_recording(folder, **backend):
    short = {"max_steps": 64, "max_test_steps": 20, "ppo": {"n_steps": 64}, "trainer": "stock"}
    record = {"checkpoints": ["initial"], "episodes": 2}
    (unit,) = units_of("xor2", AgentStudy(seeds=1, train=short | backend, record=record))
    complete(Workspace(folder), unit)
    return Recording.load(Workspace(folder).folder(unit, "record") / "greedy.parquet")


@pytest.mark.system
@pytest.mark.skipif(sys.version_info < (3, 14), reason="animalai needs Python 3.14")
def test_a_player_with_the_simulators_tags_gives_the_simulators_recording(tmp_path):
    player = stand_in_player.install(tmp_path, "--tags", "6")
    simulated, played = (
        greedy_recording(tmp_path),
        greedy_recording(tmp_path, backend="unity", player=str(player)),
    )
    assert (tmp_path / "pids").read_text()
    assert (list(played), list(played.labels)) == (list(simulated), list(simulated.labels))
    assert played.episodes.tolist() == simulated.episodes.tolist()
    for name, expected in simulated.items():
        assert played[name].dtype == expected.dtype
        assert played[name] == pytest.approx(expected, abs=1e-3)
