"""Each item's behaviour, in arenas made to show it. Expected values follow from Animal-AI's constants."""

from dataclasses import replace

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


@pytest.mark.parametrize("ground", [0, 2])
@pytest.mark.parametrize("clearance", [0.55, 0.75, 0.9])
@pytest.mark.parametrize("start", [5, 5.1, 5.2, 5.3, 17])
def test_an_overhang_that_is_too_low_stops_the_agent(ground, clearance, start):
    platform = [item("Wall", 20, 20, (20, ground, 38))] if ground else []
    posts = [item("Wall", x, 22, (1, clearance, 4), y=ground) for x in (17, 23)]
    roof = item("Wall", 20, 22, (8, 1, 4), y=ground + clearance)
    env, _ = started(item("Agent", 20, start, y=ground), *platform, *posts, roof)
    _, y, z = np.array([env.step(FORWARD)[0][X:] for _ in range(60)]).T
    assert y.min() > ground + 0.48
    assert z[-1] == pytest.approx(20 - np.sqrt(0.25 - (clearance - 0.5) ** 2), abs=0.02)


@pytest.mark.parametrize("name", ["Wall", "Cardbox2"])
@pytest.mark.parametrize("edge", [0.05, 0.3, 0.55, 0.7, 0.9])
def test_an_item_that_falls_on_a_cornered_agent_presses_it_into_neither_floor_nor_wall(name, edge):
    env, _ = started(item("Agent", 0.5, 5), item(name, edge + 2, 5, 4, y=3))
    x, y, _ = np.array([env.step(NONE)[0][X:] for _ in range(60)]).T
    assert min(x.min(), y.min()) > 0.48


def test_a_frozen_agent_neither_moves_nor_pays_while_the_arena_runs_on():
    env, first = started(replace(AGENT, frozen_seconds=1.22), item("GoodGoal", 20, 10, 1, y=3))
    observation, rewards, _ = drive(env, FORWARD + RIGHT, 20)  # with the reset's tick, 61 ticks
    assert (sum(rewards), observation[HEALTH], observation[X], observation[Z]) == (0, 100, 20, 5)
    assert [each[env.layout.ray_flags(0)].argmax() for each in (first, observation)] == [0, 3]  # it fell
    observation, reward, *_ = env.step(FORWARD)
    assert (reward, observation[Z] > 5) == (pytest.approx(-0.0024), True)


def test_an_item_dropped_from_far_above_arrives_late():
    _, rewards, outcome = drive(started(AGENT, item("GoodGoal", 20, 5, 1, y=1500))[0], NONE, 400)
    assert (len(rewards) * 0.06, outcome) == (pytest.approx(np.sqrt(2 * 1499 / 9.81), abs=0.07), "goal")


def ball_path(*items, steps):
    """The x, lowest y and z of the last item after each step."""
    env, _ = started(item("Agent", 1, 39), *items, t=0)
    path = []
    for _ in range(steps):
        env.step(NONE)
        path.append(env.simulation.bodies[0, len(items) - 1][["x", "bottom", "z"]].tolist())
    return np.array(path)


@pytest.mark.parametrize(("rotation", "size"), [(0, 1), (30, 3), (90, 0.5)])
def test_a_moving_goal_slides_until_it_rolls_at_five_sevenths_of_its_speed(rotation, size):
    path = ball_path(item("GoodGoalBounce", 5, 5, size, rotation=rotation), steps=50)
    forward = np.array([np.sin(np.radians(rotation)), 0, np.cos(np.radians(rotation))])
    velocity = np.diff(path, axis=0) / 0.06
    assert velocity[2] == pytest.approx((10 - 0.6 * 9.81 * 0.24) * forward, abs=0.01)
    assert velocity[9] == pytest.approx(50 / 7 * forward, abs=0.06)
    # Angular drag acts on the two sevenths of its momentum that are spin.
    assert velocity[-1] == pytest.approx(velocity[9] * np.exp(-0.05 * 2 / 7 * 39 * 0.06), abs=0.01)


@pytest.mark.parametrize(("walls", "z"), [([], 39.5), ([item("Wall", 20, 30, (9, 3, 0.1))], 29.45)])
def test_a_moving_goal_stops_at_a_wall_without_bouncing(walls, z):
    path = ball_path(*walls, item("GoodGoalBounce", 20, 20, 1), steps=200)
    assert path[:, 2].max() < z + 0.01
    assert path[-1] == pytest.approx([20, -0.01, z], abs=1)  # its spin makes it hop, and it may creep back
    assert path[-1] == pytest.approx(path[-2], abs=0.01)


def test_a_moving_goal_climbs_a_ramp_and_rolls_back():
    ramp = item("Ramp", 20, 28, (6, 6, 20), rotation=180)
    path = ball_path(ramp, item("GoodGoalBounce", 20, 5, 1), steps=150)
    assert path[:, 1].max() == pytest.approx(0.7 * 7**2 / 9.81, rel=0.15)  # its energy, spin included
    assert path[-1, 2] < 18


@pytest.mark.parametrize("name", ["Cardbox1", "GoodGoal", "BadGoalBounce"])
def test_a_moving_goal_pushes_what_is_light(name):
    other = item(name, 20, 12, 1, rotation=180)
    env, _ = started(item("Agent", 1, 39), other, item("GoodGoalBounce", 20, 9, 1))
    drive(env, NONE, 12)
    pushed, ball = env.simulation.bodies[0, :2]["z"]
    assert pushed - ball > 0.98
    assert ball == pytest.approx(10, abs=0.3) if "Bounce" in name else pushed > 13


@pytest.mark.parametrize(
    ("name", "reward", "outcome"),
    [
        ("GoodGoalBounce", 1.998, "goal"),
        ("GoodGoalMultiBounce", 1.998, "goal"),
        ("BadGoalBounce", -1.998, "bad goal"),
    ],
)
def test_a_moving_goal_looks_and_pays_as_its_still_twin(name, reward, outcome):
    env, seen = started(AGENT, item(name, 20, 20, 2, rotation=180), t=0)
    assert seen[:7].tolist() == started(AGENT, item(name.removesuffix("Bounce"), 20, 20, 2))[1][:7].tolist()
    _, rewards, found = drive(env, NONE, 50)
    assert (sum(rewards), found) == (pytest.approx(reward), outcome)


def test_a_moving_goal_without_a_rotation_is_aimed_afresh_at_each_reset():
    env, _ = started(AGENT, item("GoodGoalBounce", 20, 20, 1, rotation=-1))
    assert len({(env.reset(), env.simulation.bodies[0, 0]["x"])[1] for _ in range(5)}) == 5
