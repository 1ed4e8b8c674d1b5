"""The items that the simulator knows, with their facts from Animal-AI 2.2.3."""

from __future__ import annotations

from typing import NamedTuple

from infoatoms.arena.files.description import Arena, Item, Vector

BOX, WEDGE, BALL = range(3)

# What touching an item does. Those up to BAD_GOAL take up room; zones do not.
SOLID, GOOD_GOAL, MULTI_GOAL, BAD_GOAL, DEATH_ZONE, HOT_ZONE, AGENT = range(7)

TAGS = ("arena", "Immovable", "Movable", "goodGoal", "goodGoalMulti", "badGoal")
ARENA_TAG, NO_TAG = 0, -1

FRICTION = 0.6
CARDBOX_FRICTION = 0.425
LAUNCH_SPEED = 10.0


class Kind(NamedTuple):
    role: int
    shape: int
    tag: int
    smallest: Vector
    largest: Vector
    mass: float = 0.0  # 0 for what cannot be pushed
    speed: float = 0.0  # at the start, along its own forward direction


def _cardbox(mass: float) -> Kind:
    return Kind(SOLID, BOX, TAGS.index("Movable"), (0.5, 0.5, 0.5), (10, 10, 10), mass)


def _goal(role: int, tag: str, speed: float = 0.0) -> Kind:
    return Kind(role, BALL, TAGS.index(tag), (0.5, 0.5, 0.5), (5, 5, 5), mass=1, speed=speed)


_WALL = Kind(SOLID, BOX, TAGS.index("Immovable"), (0.1, 0.1, 0.1), (40, 10, 40))

KINDS = {
    "Agent": Kind(AGENT, BALL, NO_TAG, (1, 1, 1), (1, 1, 1)),
    "Wall": _WALL,
    "WallTransparent": _WALL,
    "Ramp": Kind(SOLID, WEDGE, TAGS.index("Immovable"), (0.5, 0.1, 0.5), (40, 10, 40)),
    "Cardbox1": _cardbox(1),
    "Cardbox2": _cardbox(2),
    "LightBlock": _cardbox(1),
    "HeavyBlock": _cardbox(2),
    "GoodGoal": _goal(GOOD_GOAL, "goodGoal"),
    "GoodGoalMulti": _goal(MULTI_GOAL, "goodGoalMulti"),
    "BadGoal": _goal(BAD_GOAL, "badGoal"),
    "GoodGoalBounce": _goal(GOOD_GOAL, "goodGoal", LAUNCH_SPEED),
    "GoodGoalMultiBounce": _goal(MULTI_GOAL, "goodGoalMulti", LAUNCH_SPEED),
    "BadGoalBounce": _goal(BAD_GOAL, "badGoal", LAUNCH_SPEED),
    "DeathZone": Kind(DEATH_ZONE, BOX, TAGS.index("badGoal"), (1, 0.5, 1), (40, 10, 40)),
    "HotZone": Kind(HOT_ZONE, BOX, NO_TAG, (1, 0.5, 1), (40, 10, 40)),
}


def spawn_order(arena: Arena) -> list[Item]:
    """A listed agent is placed first; without one, an agent is placed at random after everything else."""
    for index, item in enumerate(arena.items):
        if item.name == "Agent":
            return [item, *arena.items[:index], *arena.items[index + 1 :]]
    return [*arena.items, Item("Agent")]


def rotation(item: Item) -> float:
    is_still_ball = _is_goal(item) and not KINDS[item.name].speed
    return 0.0 if is_still_ball else item.rotation


def is_random(arena: Arena) -> bool:
    """Whether anything that matters is drawn afresh at each reset."""
    for item in spawn_order(arena):
        sizes = () if item.name == "Agent" else item.size[:1] if _is_goal(item) else item.size
        if min(item.position[0], item.position[2], rotation(item), *sizes) < 0:
            return True
    return False


def _is_goal(item: Item) -> bool:
    return item.name in KINDS and KINDS[item.name].role in (GOOD_GOAL, MULTI_GOAL, BAD_GOAL)
