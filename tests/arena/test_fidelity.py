"""The simulator against 1,340 episodes recorded in the Unity player."""

import numpy as np
import pytest

from infoatoms.arena import ArenaEnv
from tests.arena import fidelity

FOLDERS = {
    "unq2": "2_bit_COPY",
    "xor2": "2_bit_XOR",
    "xor3": "3_bit_XOR",
    "xor2-d10": "2_bit_XOR_L10",
    "xor2-d20": "2_bit_XOR_L20",
    "xor2-d30": "2_bit_XOR_L30",
}
# Every episode of seed 0's last checkpoint on the short platforms, as Alexandra Proca recorded them in Unity
# (github.com/aproca/PID_multitask, MIT): task, arena, actions, position before the last step, total reward.
EPISODES = [
    ("unq2", 0, "5555555555555", (19.33, 4.45, 22.77), 3.9656),
    ("unq2", 1, "6666555555555", (20.06, 4.44, 17.76), 3.9656),
    ("unq2", 2, "5555555555555", (19.33, 4.45, 22.77), 3.9656),
    ("unq2", 3, "665666555555555", (20.16, 4.37, 17.95), 3.9608),
    ("xor2", 0, "4444114444444", (20.49, 4.45, 22.39), 3.9656),
    ("xor2", 1, "6666686222222", (20.06, 4.44, 17.33), 3.9664),
    ("xor2", 2, "111111111111111411411444411444444444444", (21.83, 3.50, 16.16), 3.9040),
    ("xor2", 3, "4441444444444", (20.54, 4.45, 22.31), 3.9648),
    ("xor3", 0, "3333555555555", (20.00, 4.45, 22.67), 3.9664),
    ("xor3", 1, "7787875555555", (19.64, 4.45, 17.36), 3.9664),
    ("xor3", 2, "6666635555555", (20.00, 4.45, 17.33), 3.9664),
    ("xor3", 3, "7778637555555", (19.51, 4.44, 17.38), 3.9656),
    ("xor3", 4, "3535755555555", (19.86, 4.45, 22.24), 3.9656),
    ("xor3", 5, "337333755555555", (20.16, 4.37, 22.05), 3.9608),
    ("xor3", 6, "3333555555555", (20.01, 4.44, 22.68), 3.9664),
    ("xor3", 7, "7787835555555", (19.64, 4.45, 17.36), 3.9664),
]


@pytest.fixture(scope="module")
def agreement(reference):
    return fidelity.fidelity(reference / "animalai")


@pytest.mark.parametrize(
    ("check", "platform", "least"),
    [
        ("same success", "short", 0.95),
        ("same success", "long", 0.82),
        ("same ending", "short", 0.98),
        ("same ending", "long", 0.85),
        ("same length", "short", 0.95),
        ("same length", "long", 0.50),  # friction on one axis reaches 0.45
        ("same tag", "short", 0.94),
        ("same tag", "long", 0.91),
    ],
)
def test_the_simulator_agrees_with_unity(agreement, check, platform, least):
    assert agreement.loc[platform, "episodes"] > 500
    assert agreement.loc[platform, check] >= least


@pytest.mark.parametrize(("task", "arena", "actions", "position", "reward"), EPISODES)
def test_a_replayed_episode_ends_where_and_when_it_did_in_unity(task, arena, actions, position, reward):
    env = ArenaEnv(task)
    steps = np.array(trajectory(env, arena, map(int, actions)))
    assert len(steps) >= len(actions)  # it starts with the reset, so it may end one step early
    assert steps[len(actions) - 1, env.layout.position] == pytest.approx(position, abs=0.25)
    assert steps[:, -1].sum() == pytest.approx(reward, abs=0.0025)  # a step costs 0.0024


def test_the_first_observation_is_unitys():
    env = ArenaEnv("xor2")
    observation, _ = env.reset()
    assert observation[env.layout.health :] == pytest.approx(
        [99.92, 0, -0.1915, 0, 20, 5.50617, 20], abs=1e-4
    )


def trajectory(env, arena, actions):
    rows = [[*env.reset(options={"arena": arena})[0], 0]]
    for action in actions:
        observation, reward, terminated, _, _ = env.step(action)
        rows.append([*observation, reward])
        if terminated:
            break
    return rows


@pytest.mark.parametrize(("name", "folder"), FOLDERS.items())
def test_a_generated_task_plays_exactly_as_the_authors_files(reference, name, folder):
    files = reference / "animalai" / "arenas" / folder
    ours, all_theirs = ArenaEnv(name), fidelity.quiet_env(files / f"{folder}-all.yml")
    assert len(ours.task.arenas) == len(all_theirs.task.arenas)
    random = np.random.default_rng(0)
    for arena in range(len(ours.task.arenas)):
        theirs = fidelity.quiet_env(files / f"{folder}-{arena}.yml")
        for favourite in (3, 6, 3, 6, 4, 8):
            actions = np.where(random.random(417) < 0.7, favourite, random.integers(0, 9, 417))
            expected = trajectory(theirs, 0, actions)
            assert trajectory(ours, arena, actions) == expected
            assert trajectory(all_theirs, arena, actions) == expected
