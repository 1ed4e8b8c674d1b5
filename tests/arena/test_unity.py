"""The real `animalai` client, over its real protocol, against a stand-in player."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from gymnasium.utils.env_checker import check_env

from infoatoms.arena import ArenaEnv, ArenaWarning, make_env
from infoatoms.arena.envs.player_logs import empty_logs, private_player
from infoatoms.errors import InfoatomsError, InputError
from tests.arena import stand_in_player
from tests.arena.building import FORWARD, NONE, X, arena_file, drive, item, merged_task, started

real_client = pytest.mark.skipif(sys.version_info < (3, 14), reason="animalai needs Python 3.14")


def players(folder):
    pids = folder / "pids"
    return [int(pid) for pid in pids.read_text().split()] if pids.exists() else []


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture(scope="module")
def unity(tmp_path_factory):
    drive(started()[0], NONE, 1)  # compiled here, so that the stand-in answers in time
    with make_env("xor2", "unity", stand_in_player.install(tmp_path_factory.mktemp("player"))) as env:
        yield env


@pytest.mark.parametrize("player", [None, "", "no/such/player.x86_64"])
def test_a_missing_player_says_where_to_get_one(player):
    with pytest.raises(InputError, match=r"no Animal-AI player.*releases"):
        make_env("xor2", "unity", player)


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="this Python is new enough")
def test_an_old_python_says_how_to_get_a_new_one(tmp_path):
    with pytest.raises(InputError, match=r"needs Python 3\.14.*python=3\.14"):
        make_env("xor2", "unity", stand_in_player.install(tmp_path))


def test_a_backend_is_never_guessed():
    with pytest.raises(InputError, match="no backend 'Unity3D'"):
        make_env("xor2", "Unity3D")
    with pytest.raises(InputError, match="would ignore the player"):
        make_env("xor2", player="AnimalAI.x86_64")


@real_client
def test_the_layout_comes_from_the_length_of_the_observation(unity):
    assert (unity.layout.n_tags, unity.layout.size) == (12, 49)
    assert unity.observation_space.contains(unity.reset()[0])


@real_client
def test_episodes_match_the_simulator_behind_the_player(unity):
    simulator, random = ArenaEnv("xor2"), np.random.default_rng(0)

    def shared_columns(env, observation):
        rays = [observation[env.layout.ray_flags(ray)][[*range(6), -1]] for ray in range(3)]
        distances = [observation[env.layout.ray_distance(ray)] for ray in range(3)]
        return np.concatenate([*rays, distances, observation[env.layout.health :]]).tolist()

    successes = []
    for reset in [{"seed": 1}, {}, {}, {}, {}, {"options": {"arena": 3}}, {}]:
        (theirs, their_info), (ours, our_info) = unity.reset(**reset), simulator.reset(**reset)
        assert their_info == our_info
        done = False
        while not done:
            assert shared_columns(unity, theirs) == shared_columns(simulator, ours)
            action = np.array(random.choice([3, 3, 4, 5, 0, 7]))
            theirs, their_reward, their_done, _, their_info = unity.step(action)
            ours, reward, done, _, our_info = simulator.step(action)
            assert (their_reward, their_done) == (pytest.approx(reward), done)
        assert their_info == {"arena": our_info["arena"], "is_success": our_info["is_success"]}
        successes.append(their_info["is_success"])
    assert set(successes) == {True, False}


@real_client
def test_it_passes_the_gymnasium_checker(unity):
    check_env(unity, skip_render_check=True)


@real_client
def test_it_listens_on_loopback_only(unity):
    listening = [c.laddr.ip for c in psutil.Process().net_connections() if c.status == psutil.CONN_LISTEN]
    assert listening
    assert set(listening) <= {"127.0.0.1", "::ffff:127.0.0.1"}


@real_client
def test_a_seed_reaches_the_player(tmp_path):
    path = arena_file(tmp_path, item("GoodGoal"))
    with make_env(path, "unity", stand_in_player.install(tmp_path), seed=1, rays_per_side=4) as env:
        first, other, again = (env.reset(seed=seed)[0].tolist() for seed in (1, 2, 1))
    assert env.layout.n_rays == 9
    assert first == again != other
    assert not any(map(is_running, players(tmp_path)))


@real_client
def test_merged_arenas_start_at_their_beginning_and_the_log_is_kept_small_and_apart(tmp_path, monkeypatch):
    monkeypatch.setattr("infoatoms.arena.envs.unity.LOGGED_STEPS", 10)
    with make_env(merged_task(), "unity", stand_in_player.install(tmp_path, "--agents", "2")) as env:
        for chosen, x, goals in [(None, 5, 1), (None, 6, 3), (None, 9, 2), (4, 9, 2), (1, 6, 3), (2, 7, 2)]:
            assert env.reset(options={"arena": chosen})[0][X] == x
            drive(env, NONE, 1)
            assert env.reset(options={"arena": x - 5})[0][X] == x  # after an episode that was cut short
            assert sum(reward > 0 for reward in drive(env, FORWARD, 100)[1]) == goals
        (log,) = [Path(f.path) for f in psutil.Process(players(tmp_path)[0]).open_files() if ".csv" in f.path]
        assert 0 < len(log.read_text().splitlines()) <= 10
    assert not log.exists()
    assert not (tmp_path / "ObservationLogs").exists()


def test_a_private_player_finds_its_data_and_cannot_reach_the_users_logs(tmp_path):
    home, private = tmp_path / "home", tmp_path / "private"
    for name in ("player_Data/level0", "UnityPlayer.so", "ObservationLogs/mine.csv"):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text("kept")
    (tmp_path / "shortcut").symlink_to(stand_in_player.install(home))
    assert private_player(tmp_path / "shortcut", private).resolve().parent == private
    assert (private / "player_Data/level0").read_text() == (private / "UnityPlayer.so").read_text() == "kept"
    logs = private / "player_Data/../ObservationLogs"
    logs.mkdir()
    (logs / "mine.csv").write_text("a row")
    empty_logs(private)
    assert [(folder / "ObservationLogs/mine.csv").read_text() for folder in (home, private)] == ["kept", ""]


def test_a_launcher_script_runs_where_it_is_with_a_warning(tmp_path):
    launcher = stand_in_player.install(tmp_path).rename(tmp_path / "launch.sh")
    with pytest.warns(ArenaWarning, match="ObservationLogs"):
        assert private_player(launcher, tmp_path / "private") == launcher


@real_client
def test_a_player_that_dies_is_an_error_and_closing_again_is_harmless(tmp_path):
    env = make_env("xor2", "unity", stand_in_player.install(tmp_path))
    env.reset()
    psutil.Process(players(tmp_path)[0]).kill()
    with pytest.raises(InfoatomsError, match="SIGKILL"):
        env.step(0)
    env.close()
    with pytest.raises(InfoatomsError, match="has been closed"):
        env.reset()


@real_client
@pytest.mark.parametrize(("fault", "message"), [("crash", "return code 3"), ("silent", "did not answer")])
def test_a_player_that_fails_to_start_is_not_left_behind(tmp_path, monkeypatch, fault, message):
    monkeypatch.setattr("infoatoms.arena.envs.unity.TIMEOUT_SECONDS", 3)
    before = set(psutil.Process().children())
    with pytest.raises(InfoatomsError, match=message):
        make_env("xor2", "unity", stand_in_player.install(tmp_path, "--fault", fault))
    assert set(psutil.Process().children()) == before


USER_SCRIPT = """
import select, signal, sys
from infoatoms.arena import make_env
signal.signal(signal.SIGINT, signal.default_int_handler)
env = make_env("xor2", "unity", sys.argv[1])
env.reset()
print("running", flush=True)
# Python misses a signal that lands just before a blocking read, so wait in short turns.
while not select.select([sys.stdin], [], [], 0.05)[0]:
    pass
raise RuntimeError("the user's own code fails, and never closes the environment")
"""


@real_client
@pytest.mark.parametrize(
    ("fault", "ending"),
    [
        ("stubborn", "error"),
        ("stubborn", signal.SIGINT),
        ("stubborn", signal.SIGKILL),
        ("silent", signal.SIGINT),
    ],
)
def test_no_player_outlives_its_program(tmp_path, fault, ending):
    command = [sys.executable, "-c", USER_SCRIPT, stand_in_player.install(tmp_path, "--fault", fault)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:
        try:
            wait_until(lambda: players(tmp_path))
            if fault == "stubborn":
                assert program.stdout.readline() == b"running\n"
            assert is_running(players(tmp_path)[0])
            program.stdin.close() if ending == "error" else program.send_signal(ending)
            program.wait(30)
        finally:
            program.kill()
    wait_until(lambda: not is_running(players(tmp_path)[0]), seconds=10)
