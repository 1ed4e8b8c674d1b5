import warnings

import numpy as np
import pytest

from infoatoms.arena import ArenaEnv, ArenaVecEnv, ArenaWarning
from tests.arena.building import NONE, X, Y, drive, item, started, task_of

AGENT = item("Agent", 20, 5)
WALL = item("Wall", 20, 20, (10, 2, 1), rotation=45)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (WALL, item("GoodGoal", 23, 17, 1)),
        (item("GoodGoal", 20, 17, 4), item("GoodGoal", 20, 14, 4)),
        (item("Ramp", 20, 20, 4), item("GoodGoal", 20, 19, 1, y=1)),
        (item("Wall", 5, 5, 1), item("Wall", 20, 5.5, 1)),  # on the agent, though that is listed last
    ],
)
def test_an_overlapping_item_is_dropped_and_reported(first, second):
    with pytest.warns(ArenaWarning, match=f"drop this {second.name}"):
        env, _ = started(first, second, AGENT)
    assert env.dropped_items == [second]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("first", "second"),
    [
        (WALL, item("GoodGoal", 23, 23, 1)),  # inside its bounds along the world's axes only
        (WALL, item("GoodGoal", 20, 20, 1, y=2)),
        (WALL, item("DeathZone", 20, 20, 5)),
        (item("HotZone", 20, 20, 5), WALL),
        (item("Ramp", 20, 20, 4), item("GoodGoal", 20, 21.5, 1, y=1.5)),
        (item("Wall", 10, 20, 10), item("Wall", 20, 20, 10)),
    ],
)
def test_items_that_do_not_overlap_a_solid_are_kept(first, second):
    assert started(AGENT, first, second)[0].dropped_items == []


def test_a_second_agent_is_reported():
    with pytest.warns(ArenaWarning, match="one agent"):
        _, observation = started(AGENT, item("Agent", 30, 30))
    assert observation[X] == 20


def test_a_drop_that_comes_by_chance_is_reported_once_from_a_vector_environment():
    env = ArenaVecEnv(task_of(item("Agent"), item("Wall", 20, 20, 8), t=1), seed=0)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        env.reset()
        for _ in range(600):
            env.step([NONE])
    assert env.simulation.items["times_dropped"].sum() > 1
    assert len(caught) == 1


def test_random_values_cover_their_ranges_and_the_agent_avoids_everything():
    env = ArenaEnv(task_of(item("DeathZone", 10, 20, (20, 1, 40)), item("Cardbox1", rotation=-1)))
    env.reset(seed=0)
    xs, boxes = [], []
    for _ in range(500):
        xs.append(env.reset()[0][X])
        boxes.append(env.simulation.bodies[0, 1].copy())
    boxes = np.array(boxes)
    assert 20.4 < min(xs) < 22 < 38 < max(xs) <= 39.5
    assert np.quantile(2 * boxes["half_y"], [0, 0.5, 1]) == pytest.approx([0.5, 5.25, 10], abs=0.5)
    assert np.histogram(np.arctan2(boxes["sin"], boxes["cos"]), 4)[0].min() > 90
    assert 0 <= boxes["min_x"].min() < 1 < 39 < boxes["max_x"].max() <= 40


def test_an_agent_with_no_free_spot_starts_on_top():
    env, _ = started(item("Wall", 20, 20, (40, 2, 40)))
    assert drive(env, NONE, 5)[0][Y] == pytest.approx(2.488, abs=1e-3)
