"""Each item's behaviour, in arenas made to show it. Expected values follow from Animal-AI's constants."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from infoatoms.arena import ArenaEnv
from infoatoms.arena.files.catalogue import KINDS
from tests.arena.building import BACKWARD, FORWARD, LEFT, NONE, RIGHT, X, Y, Z, drive, item, started, task_of

AGENT = item("Agent", 20, 5)
HEALTH = -7


def test_the_time_limit_counts_five_ticks_per_unit():
    _, rewards, outcome = drive(started(AGENT)[0], NONE, 1000)
    assert (len(rewards), outcome) == (417, "time-out")
    assert rewards == pytest.approx([-0.0024] * 416 + [-0.0008])


def test_a_time_limit_of_zero_costs_nothing_and_never_ends():
    observation, rewards, outcome = drive(started(AGENT, t=0)[0], NONE, 3000)
    assert (sum(rewards), outcome, observation[HEALTH]) == (0, None, 100)


@pytest.mark.parametrize(("turn", "x"), [(RIGHT, 39.5), (LEFT, 0.5)])
def test_fifteen_turns_make_a_right_angle_and_the_outer_walls_hold(turn, x):
    env, _ = started(AGENT)
    drive(env, turn, 15)
    assert drive(env, FORWARD, 100)[0][X:] == pytest.approx([x, 0.49, 5], abs=1e-3)


@pytest.mark.parametrize(
    ("name", "reward", "outcome"),
    [("GoodGoal", 1.998, "goal"), ("BadGoal", -1.998, "bad goal"), ("DeathZone", -1, "death zone")],
)
def test_an_ending_pays_its_reward(name, reward, outcome):
    _, rewards, found = drive(started(AGENT, item(name, 20, 10, 2), t=0)[0], FORWARD, 50)
    assert (sum(rewards), found) == (pytest.approx(reward), outcome)


@pytest.mark.parametrize(("size", "reward"), [(0.1, 0.4995), (9, 4.995)])
def test_sizes_are_clamped_then_shrunk(size, reward):
    assert sum(
        drive(started(AGENT, item("GoodGoal", 20, 15, size), t=0)[0], FORWARD, 50)[1]
    ) == pytest.approx(reward)


def test_multi_goals_vanish_and_end_the_episode_when_no_good_goal_is_left():
    goals = [item("GoodGoalMulti", 20, z, 1) for z in (10, 20)]
    env, _ = started(AGENT, *goals, t=0)
    for _ in range(2):  # a reset brings them back
        _, rewards, outcome = drive(env, FORWARD, 100)
        assert ([reward for reward in rewards if reward], outcome) == (pytest.approx([0.999] * 2), "goal")
        env.reset()
    env, _ = started(AGENT, *goals, item("GoodGoal", 5, 5, 1))
    observation, _, outcome = drive(env, FORWARD, 100)
    assert outcome is None
    assert observation[HEALTH] > 100 - 100 * 0.24  # the goals restored some


@pytest.mark.parametrize(("t", "a_tick"), [(250, -0.0008 - 0.008), (5000, -0.00004 - 0.001)])
def test_a_hot_zone_costs_extra_each_tick(t, a_tick):
    env, _ = started(AGENT, item("HotZone", 20, 5, (4, 0, 4)), t=t)
    assert drive(env, NONE, 5)[1] == pytest.approx([3 * a_tick] * 5)


@pytest.mark.parametrize("name", ["Wall", "WallTransparent"])
@pytest.mark.parametrize("rotation", [0, 20, 160, 180])
def test_a_wall_stops_the_agent_at_any_rotation(name, rotation):
    env, _ = started(AGENT, item(name, 20, 20, (35, 3, 0.1), rotation=rotation))
    x, _, z = drive(env, FORWARD, 60)[0][X:]
    normal = np.sin(np.radians(rotation)), np.cos(np.radians(rotation))
    assert z < 20 + abs(x - 20)
    assert abs((x - 20) * normal[0] + (z - 20) * normal[1]) == pytest.approx(0.55, abs=0.01)


@pytest.mark.parametrize(("rotation", "y", "z"), [(180, 2.488, 39.5), (0, 0.49, 11.504)])
def test_a_ramp_is_climbed_from_its_foot_only(rotation, y, z):
    ramp, platform = item("Ramp", 20, 16, (4, 2, 8), rotation=rotation), item("Wall", 20, 30, (10, 2, 20))
    assert drive(started(AGENT, ramp, platform)[0], FORWARD, 150)[0][Y:] == pytest.approx([y, z], abs=0.01)


def test_a_heavier_cardbox_is_harder_to_push():
    reached = [
        drive(started(AGENT, item(name, 20, 7, 2))[0], FORWARD, 25)[0][Z]
        for name in ("Wall", "Cardbox2", "Cardbox1", "HotZone")
    ]
    assert (np.diff(reached) > 2).all()


def test_a_row_of_cardboxes_moves_until_it_is_wedged_and_a_reset_puts_it_back():
    boxes = [item("Cardbox1", 20, z, 2) for z in (8, 10, 15)]
    env, first = started(AGENT, *boxes, item("Wall", 20, 30.5, (10, 3, 1)))
    assert drive(env, FORWARD, 200)[0][Z] == pytest.approx(30 - 3 * 2 - 0.5, abs=0.15)
    assert env.reset()[0].tolist() == first.tolist()


def test_a_cardbox_pushed_off_a_platform_falls():
    env, _ = started(
        item("Agent", 20, 5, y=3), item("Wall", 20, 5, (4, 3, 8)), item("Cardbox1", 20, 8, 1, y=3)
    )
    drive(env, FORWARD, 12)
    drive(env, BACKWARD, 40)
    assert env.simulation.bodies[0, 1]["bottom"] == pytest.approx(-0.01)


def test_a_goal_falls_onto_the_agent_from_above():
    _, rewards, outcome = drive(started(AGENT, item("GoodGoal", 20, 5, 1, y=6))[0], NONE, 50)
    assert outcome == "goal"
    assert len(rewards) * 0.06 == pytest.approx(np.sqrt(2 * 5 / 9.81), abs=0.07)


@pytest.mark.filterwarnings("ignore::infoatoms.arena.ArenaWarning")
@given(st.lists(st.sampled_from(sorted(KINDS)), max_size=25), st.integers(0, 2**32))
def test_in_any_arena_observations_stay_in_their_space(names, seed):
    random = np.random.default_rng(seed)
    items = [
        item(name, size=random.uniform(0.5, 6), y=random.choice([0, 0, 4]), rotation=-1) for name in names
    ]
    env = ArenaEnv(task_of(*items), rays_per_side=3)
    env.reset(seed=seed)
    for action in np.where(random.random(200) < 0.6, FORWARD, random.integers(0, 9, 200)):
        observation, _, terminated, _, _ = env.step(action)
        assert env.observation_space.contains(observation)
        if terminated:
            env.reset()


def test_a_cardbox_that_falls_on_the_agent_rests_there_until_it_drives_out():
    env, _ = started(AGENT, item("Cardbox1", 20, 5, 4, y=5))
    assert drive(env, NONE, 40)[0][X:] == pytest.approx([20, 0.49, 5], abs=0.01)
    assert drive(env, FORWARD, 30)[0][Z] > 10
    assert env.simulation.bodies[0, 0]["bottom"] == pytest.approx(-0.01)


@pytest.mark.parametrize("rotation", [5, 15, 30])
def test_a_cardbox_that_meets_another_at_a_slant_pushes_it_aside(rotation):
    slanted = item("Cardbox2", 22.2, 16, (2, 2, 10), rotation=360 - rotation)
    env, _ = started(AGENT, item("Cardbox1", 20, 7, 2), slanted)
    for _ in range(100):
        _, y, z = env.step(FORWARD)[0][X:]
        assert y > 0.45
        assert env.simulation.bodies[0, 0]["z"] - z > 1.2  # touching is 1.5
    assert z > 30


def test_a_cardbox_stops_the_agent_when_its_slanted_neighbour_cannot_give_way():
    slanted = item("Cardbox2", 22.2, 16, (2, 2, 10), rotation=330)
    beside_it = item("Wall", 26.08, 20, (1, 2, 38))  # touches its corner
    env, _ = started(AGENT, item("Cardbox1", 20, 7, 2), slanted, beside_it)
    observation = drive(env, FORWARD, 200)[0]
    assert env.simulation.bodies[0, 0]["z"] - observation[Z] == pytest.approx(1.5, abs=0.05)
    assert np.abs(observation[env.layout.velocity]).max() < 0.1
