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
