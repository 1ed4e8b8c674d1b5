"""The simulator's state: a few record arrays, of one numba type whatever the task."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from infoatoms.arena.files.catalogue import KINDS, is_random, rotation, spawn_order
from infoatoms.arena.files.description import Item, Task

Record: TypeAlias = Any  # one row of a record array

TICK = 0.02  # seconds
FOR_EVER = 2**62  # ticks


def _record(**names_by_type: str) -> np.dtype:
    return np.dtype(
        [(name, kind) for kind, names in names_by_type.items() for name in names.split()], align=True
    )


# An item as its file gives it; negative numbers are drawn at each reset.
ITEM = np.dtype(
    [
        *((name, "f8", (3,)) for name in ("position", "size", "smallest", "largest")),
        *((name, "f8") for name in ("rotation", "mass", "speed")),
        *((name, "i8") for name in ("role", "shape_id", "tag", "times_dropped")),
    ],
    align=True,
)
# A spawned item: its bounds along the world's axes, then its centre and its own axes. `slide_x` and
# `slide_z` are speeds along its own axes; `tested` and `wedged` hold a bit for each way it can be pushed.
# A ball that `rolls` has the world's axes, and its spins are its radius times its angular velocity.
BODY = _record(
    f8="min_x max_x min_z max_z bottom top x z half_x half_y half_z cos sin mass slide_x slide_z fall",
    f4="spin_x spin_y spin_z",
    i2="item",
    i1="role shape_id tag tested wedged queued moving rolls",
)
# An arena's place in `items`. Once spawned, one with nothing random keeps the result, from `first` in
# `layouts` and in the `start_` fields. The episode after this one begins in the arena `following`.
ARENA = _record(
    f8="tick_reward start_x start_y start_z start_cos start_sin",
    i8="first n_items n_bodies is_random is_stored frozen_ticks merges_next following",
)
# An environment's agent and episode. `near` was listed when the agent stood at `near_x`, `near_y`, `near_z`.
AGENT_STATE = _record(
    f8="x y z vx vy vz cos sin health tick_reward near_x near_y near_z episode_reward last_reward",
    i8="grounded ticks frozen_ticks n_bodies n_near goals_left restless "
    "arena first_arena episode_steps last_steps last_arena",
    u8="random_state",
)
# A normal and two friction axes, with the impulse so far along each.
CONTACT = _record(
    f8="nx ny nz ax ay az bx by bz impulse friction_a friction_b gap friction surface_speed", i8="body"
)


class Simulation(NamedTuple):
    agents: np.ndarray  # (environment,)
    bodies: np.ndarray  # (environment, body)
    near: np.ndarray  # (environment, body): the bodies that the agent may be touching
    arenas: np.ndarray
    items: np.ndarray  # every arena's, end to end
    layouts: np.ndarray
    rays: np.ndarray  # (ray, 2): cosine and sine of its angle from forward
    contacts: np.ndarray  # scratch
    sights: np.ndarray  # scratch
    queue: np.ndarray  # scratch


def build_simulation(task: Task, n_envs: int, ray_degrees: np.ndarray) -> Simulation:
    arenas = np.zeros(len(task.arenas), ARENA)
    items: list[Item] = []
    for row, arena in zip(arenas, task.arenas, strict=True):
        ordered = spawn_order(arena)
        row["first"], row["n_items"] = len(items), len(ordered)
        row["tick_reward"] = -1 / (5 * arena.time_limit) if arena.time_limit else 0
        row["is_random"] = is_random(arena)
        seconds = next(item.frozen_seconds for item in ordered if item.name == "Agent")
        row["frozen_ticks"] = round(min(seconds / TICK, FOR_EVER))
        items += ordered
    starts = task.starts
    arenas["merges_next"][:-1] = [arena.merges_next for arena in task.arenas[:-1]]
    arenas["following"] = np.repeat([*starts[1:], 0], np.diff([*starts, len(arenas)]))
    most = int(arenas["n_items"].max())
    radians = np.radians(ray_degrees)
    return Simulation(
        agents=np.zeros(n_envs, AGENT_STATE),
        bodies=np.zeros((n_envs, most), BODY),
        near=np.zeros((n_envs, most), np.uint16),
        arenas=arenas,
        items=np.array([_item_row(item) for item in items], ITEM),
        layouts=np.zeros(len(items), BODY),
        rays=np.column_stack([np.cos(radians), np.sin(radians)]),
        contacts=np.zeros(most + 5, CONTACT),  # the floor and the outer walls are not bodies
        sights=np.zeros((5, most)),
        queue=np.zeros(most, np.uint16),
    )


def _item_row(item: Item) -> tuple[Any, ...]:
    kind = KINDS[item.name]
    x, y, z = item.position
    vectors = ((x, max(y, 0.0), z), item.size, kind.smallest, kind.largest)
    return (*vectors, rotation(item), kind.mass, kind.speed, kind.role, kind.shape, kind.tag, 0)
