"""The Gymnasium and Stable-Baselines3 interfaces."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from stable_baselines3.common import env_checker
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv

from infoatoms.arena import ArenaEnv, ArenaVecEnv, engine, make_env
from infoatoms.errors import InputError
from tests.arena.building import FORWARD, NONE, X, drive, item, merged_task, task_of

RANDOM_TASK = task_of(item("GoodGoal", size=5), item("Cardbox1", size=2, rotation=-1), t=20)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("task", ["xor2", RANDOM_TASK])
def test_the_registered_environment_passes_both_checkers(task):
    env = gymnasium.make("infoatoms/Arena-v0", task=task, render_mode="rgb_array").unwrapped
    check_env(env)
    env_checker.check_env(env, skip_render_check=False)


def test_resets_cycle_through_the_arenas_unless_one_is_chosen():
    env = ArenaEnv("xor2")
    calls = [{}, {}, {}, {}, {}, {"options": {"arena": 2}}, {}, {"seed": 5}]
    assert [env.reset(**call)[1]["arena"] for call in calls] == [0, 1, 2, 3, 0, 2, 3, 0]


def test_a_seed_reproduces_every_later_episode():
    def starts(seed):
        env = make_env(RANDOM_TASK, seed=seed)
        return [tuple(env.reset()[0]) for _ in range(5)]

    assert starts(1) == starts(1)
    assert len({*starts(1), *starts(2)}) == 10


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_carries_on_by_itself(duplicate):
    env = ArenaEnv(RANDOM_TASK)
    env.reset(seed=0)
    other = duplicate(env)
    assert other.reset()[0].tolist() == env.reset()[0].tolist()
    assert drive(other, FORWARD, 9)[0].tolist() == drive(env, FORWARD, 9)[0].tolist()


@pytest.mark.parametrize("task", ["xor3", RANDOM_TASK])
def test_the_vector_environment_is_a_dummy_vec_env_of_single_ones(task):
    ours, theirs = ArenaVecEnv(task, 3), DummyVecEnv([lambda: Monitor(ArenaEnv(task))] * 3)
    for env in (ours, theirs):
        env.seed(7)
        env.set_options({"arena": 0})
    assert ours.reset().tolist() == theirs.reset().tolist()
    endings = 0
    for actions in np.random.default_rng(0).integers(0, 9, (300, 3)):
        (*found, infos), (*expected, expected_infos) = ours.step(actions), theirs.step(actions)
        np.testing.assert_equal(found, expected)
        assert ours.reset_infos == theirs.reset_infos
        for env in np.flatnonzero(found[2]):
            endings += 1
            del expected_infos[env]["episode"]["t"]
            assert infos[env].pop("episode") == pytest.approx(expected_infos[env].pop("episode"), abs=1e-6)
            np.testing.assert_equal(infos[env], expected_infos[env])
    assert endings > 10


def test_compiled_and_python_steps_share_one_state():
    mixed, plain = ArenaVecEnv("xor2"), ArenaVecEnv("xor2")
    observation = mixed.reset()[0]
    plain.reset()
    for _ in range(40):
        engine.step_and_reset(mixed.simulation, 0, FORWARD, observation)
        assert observation.tolist() == plain.step([FORWARD])[0][0].tolist()
        np.testing.assert_equal(mixed.step([FORWARD]), plain.step([FORWARD]))


def test_copies_start_in_different_arenas():
    env = ArenaVecEnv("xor2", 6)
    env.reset()
    assert [info["arena"] for info in env.reset_infos] == [0, 1, 2, 3, 0, 1]


def test_a_goal_carries_the_episode_and_its_health_into_a_merged_arena():
    env = ArenaEnv(merged_task())
    env.reset(options={"arena": 4})
    drive(env, NONE, 400)
    reward = 0
    while reward <= 0:
        before = env.simulation.agents["health"][0]
        observation, reward, terminated, _, _ = env.step(FORWARD)
    assert not terminated
    assert observation[X:] == pytest.approx([10, 0.5, 5], abs=0.01)
    assert observation[env.layout.health] == pytest.approx(min(before + 100 * reward, 100))
    assert drive(env, FORWARD, 50)[2] == "goal"


@pytest.mark.parametrize(("action", "goals"), [(FORWARD, [1, 3, 2]), (NONE, [0, 0, 0])])
def test_the_cycle_passes_over_merged_arenas_whether_or_not_they_were_reached(action, goals):
    env = ArenaVecEnv(merged_task(), 2)
    assert env.reset()[:, X].tolist() == [5, 6]
    endings = []
    while len(endings) < 4:
        _, _, dones, infos = env.step([action] * 2)
        endings += infos[:1] * int(dones[0])
    assert [info["arena"] for info in endings] == [0, 1, 4, 0]
    assert [max(round(info["episode"]["r"]), 0) for info in endings[:3]] == goals


@pytest.mark.parametrize("action", [torch.tensor(3), torch.tensor([[3]]), np.array(3), np.uint8(3)])
def test_a_scalar_of_any_library_is_an_action(action):
    single, vector = ArenaEnv("xor2"), ArenaVecEnv("xor2")
    single.reset()
    vector.reset()
    observation = single.step(action)[0]
    assert observation[single.layout.velocity][2] > 0
    assert observation.tolist() == vector.step(action)[0][0].tolist()


@pytest.mark.parametrize(
    "action", [9, -1, 1.5, "forward", None, np.array([1, 2]), torch.tensor([1, 2]), torch.tensor(0.5)]
)
def test_a_bad_action_is_refused(action):
    single, vector = ArenaEnv("xor2"), ArenaVecEnv("xor2")
    single.reset()
    vector.reset()
    with pytest.raises(InputError, match="action"):
        single.step(action)
    with pytest.raises(InputError, match="action"):
        vector.step([action])


def test_stepping_before_a_reset_is_refused():
    with pytest.raises(gymnasium.error.ResetNeeded):
        ArenaEnv("xor2").step(0)
    with pytest.raises(gymnasium.error.ResetNeeded):
        ArenaVecEnv("xor2").step([0])


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: ArenaEnv("xor2").reset(options={"arena": 4}), "from 0 to 3"),
        (lambda: ArenaEnv("xor2", rays_per_side=-1), "rays_per_side"),
        (lambda: ArenaEnv("xor2", ray_max_degrees=float("nan")), "ray_max_degrees"),
        (lambda: ArenaEnv("xor2", render_mode="human"), "rgb_array"),
        (lambda: ArenaVecEnv("xor2", 0), "n_envs"),
        (lambda: ArenaVecEnv("xor2", seed=-1).reset(), "seed is -1"),
    ],
)
def test_a_bad_setting_is_named(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()
