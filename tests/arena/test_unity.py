"""The real `animalai` client, over its real protocol, against a stand-in player."""

import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from gymnasium.utils.env_checker import check_env

from infoatoms.arena import ArenaEnv, make_env
from infoatoms.errors import InfoatomsError, InputError
from tests.arena import stand_in_player
from tests.arena.building import arena_file, item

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
    ArenaEnv("xor2").reset()  # compiled here, so that the stand-in answers in time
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
