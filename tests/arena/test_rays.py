"""Rays against known answers, and against a sphere moved in small steps."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from infoatoms.arena import ArenaEnv
from infoatoms.arena.envs.layout import ray_angles
from infoatoms.arena.files.catalogue import BALL, BOX
from tests.arena.building import FORWARD, NONE, drive, item, started, task_of

AGENT = item("Agent", 20, 5)


def reading(env, observation, ray=0):
    flags = env.layout.ray_flags(ray)
    names = [name.split("_")[1] for name in np.array(env.layout.column_names)[flags][observation[flags] == 1]]
    return names, pytest.approx(200 * observation[env.layout.ray_distance(ray)], abs=0.01)


@pytest.mark.parametrize(
    ("name", "tags"),
    [
        ("Wall", ["Immovable"]),
        ("WallTransparent", ["Immovable"]),
        ("Ramp", ["Immovable"]),
        ("Cardbox1", ["Movable"]),
        ("HeavyBlock", ["Movable"]),
        ("DeathZone", ["badGoal"]),
        ("HotZone", []),
    ],
)
def test_a_ray_reports_the_tag_and_how_far_its_sphere_travels(name, tags):
    assert reading(*started(AGENT, item(name, 20, 15, 4))) == (tags, 7.5)


@pytest.mark.parametrize("name", ["GoodGoal", "GoodGoalMulti", "BadGoal"])
def test_each_goal_has_its_own_tag(name):
    assert reading(*started(AGENT, item(name, 20, 15, 1))) == ([name[0].lower() + name[1:]], 9)


def test_rays_go_centre_then_right_and_left_outwards():
    env, observation = started(item("Agent", 10, 5), rays_per_side=2, ray_max_degrees=90)
    expected = [34.5, 29.5 * 2**0.5, 9.5 * 2**0.5, 29.5, 9.5]
    assert [reading(env, observation, ray) for ray in range(5)] == [(["arena"], far) for far in expected]


def test_a_ray_skips_what_the_agent_is_pressed_against():
    env, _ = started(AGENT, item("Wall", 20, 10, (4, 4, 1)), item("Cardbox1", 20, 20, 2))
    assert reading(env, drive(env, FORWARD, 40)[0]) == (["Movable"], 9.5)
    env, _ = started(AGENT)
    assert reading(env, drive(env, FORWARD, 100)[0]) == (["nothing"], 200)


def distance_to(body, points):
    offset = points - [body["x"], body["bottom"] + body["half_y"], body["z"]]
    if body["shape_id"] == BALL:
        return np.linalg.norm(offset, axis=1) - body["half_x"]
    x, y, z = (offset @ [[body["cos"], 0, body["sin"]], [0, 1, 0], [-body["sin"], 0, body["cos"]]]).T
    half_y, half_z = body["half_y"], body["half_z"]
    if body["shape_id"] == BOX:
        section = np.hypot(np.maximum(abs(y) - half_y, 0), np.maximum(abs(z) - half_z, 0))
    else:  # the nearest of the triangle's three edges, with points as complex numbers
        point, corners = (
            z + 1j * y,
            np.array([-half_z + 1j * half_y, -half_z - 1j * half_y, half_z - 1j * half_y]),
        )
        edges = zip(corners, np.roll(corners, 1) - corners, strict=True)
        section = np.min(
            [abs(point - a - d * np.clip(((point - a) / d).real, 0, 1)) for a, d in edges], axis=0
        )
        section[(y > -half_y) & (z > -half_z) & (y * half_z + z * half_y < 0)] = 0
    return np.hypot(np.maximum(abs(x) - body["half_x"], 0), section)


@pytest.mark.filterwarnings("ignore::infoatoms.arena.ArenaWarning")
@given(st.integers(0, 2**32), st.sampled_from([0, 1, 2.5]))
def test_distances_match_a_sphere_moved_in_small_steps(seed, height):
    random = np.random.default_rng(seed)
    names = ["Wall", "Ramp", "GoodGoal", "Cardbox1"] * 3
    items = [item(name, size=tuple(random.uniform(0.5, [5, 3, 5])), rotation=-1) for name in names]
    env = ArenaEnv(
        task_of(item("Agent", y=height, rotation=-1), *items), rays_per_side=4, ray_max_degrees=160
    )
    env.reset(seed=seed)
    observation, agent = env.step(NONE)[0], env.simulation.agents[0]
    travel = np.arange(0, 60, 0.02)
    for ray, angle in enumerate(np.radians(ray_angles(4, 160)) + np.arctan2(agent["sin"], agent["cos"])):
        points = observation[-3:] + np.outer(travel, [np.sin(angle), 0, np.cos(angle)])
        gaps = [distance_to(body, points) for body in env.simulation.bodies[0, : agent["n_bodies"]]]
        gap = np.min([*gaps, 20 - abs(points[:, ::2] - 20).max(axis=1)], axis=0) - 0.5
        found = 200 * observation[env.layout.ray_distance(ray)]
        assert travel[np.argmax(gap < 0.002)] - 0.03 <= found <= travel[np.argmax(gap < -0.002)] + 1e-3
