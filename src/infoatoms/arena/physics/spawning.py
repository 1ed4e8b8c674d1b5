"""Animal-AI's spawn rules."""

from __future__ import annotations

import math

import numpy as np

from infoatoms.arena.files.catalogue import AGENT, BAD_GOAL, BALL, DEATH_ZONE, HOT_ZONE
from infoatoms.arena.files.description import ARENA_SIZE
from infoatoms.arena.physics.compiling import helper
from infoatoms.arena.physics.geometry import (
    FLOOR,
    RADIUS,
    TINY,
    extent,
    footprints_overlap,
    height_under,
    set_bounds,
)
from infoatoms.arena.physics.state import Record, Simulation

SHRINK = 0.999
LIFT = 0.01  # items appear this much above their given height
ZONE_CENTRE = -0.15
ATTEMPTS, AGENT_ATTEMPTS = 20, 100


@helper
def spawn(sim: Simulation, env: int, arena: Record) -> None:
    """Place the arena's items in order, dropping each one that finds no free spot."""
    agent, bodies = sim.agents[env], sim.bodies[env]
    count, agent_slot = np.int64(0), np.int64(-1)
    for index in range(arena.n_items):
        item, body = sim.items[arena.first + index], bodies[count]
        body.item = index
        if item.role == AGENT and agent_slot < 0:
            if not _place(agent, item, bodies, count):
                _lift_clear(bodies, count)
            agent_slot = count
            count += 1
        elif item.role != AGENT and _place(agent, item, bodies, count):
            count += 1
        else:
            item.times_dropped += 1
    start = bodies[agent_slot]
    arena.start_x, arena.start_y, arena.start_z = start.x, start.bottom + RADIUS, start.z
    arena.start_cos, arena.start_sin = start.cos, start.sin
    arena.n_bodies = count - 1
    for index in range(arena.n_bodies):
        bodies[index] = bodies[index + (index >= agent_slot)]
        _let_go(bodies[index])


@helper
def _let_go(body: Record) -> None:
    if body.role > BAD_GOAL:
        return
    body.moving = body.bottom > LIFT or body.rolls != 0
    if body.bottom <= LIFT:
        body.bottom = FLOOR
        set_bounds(body)


@helper
def _place(agent: Record, item: Record, bodies: np.ndarray, slot: int) -> bool:
    body = bodies[slot]
    body.role, body.shape_id, body.tag, body.mass = item.role, item.shape_id, item.tag, item.mass
    body.rolls = item.speed > 0
    body.slide_x = body.slide_z = body.fall = body.spin_x = body.spin_y = body.spin_z = 0.0
    body.tested = body.wedged = body.queued = body.moving = 0
    for _ in range(AGENT_ATTEMPTS if item.role == AGENT else ATTEMPTS):
        before = agent.random_state
        _propose(agent, item, body)
        if item.role in (DEATH_ZONE, HOT_ZONE) or _is_free(bodies, slot):
            return True
        if agent.random_state == before:  # nothing was drawn, so another attempt would be the same
            break
    return False


@helper
def _propose(agent: Record, item: Record, body: Record) -> None:
    if item.role == AGENT:
        body.half_x = body.half_y = body.half_z = RADIUS
    elif item.shape_id == BALL:
        body.half_x = body.half_y = body.half_z = _half_size(agent, item, 0)
    else:
        body.half_x = _half_size(agent, item, 0)
        body.half_y = _half_size(agent, item, 1)
        body.half_z = _half_size(agent, item, 2)
    yaw = math.radians(item.rotation if item.rotation >= 0 else _uniform(agent, 0.0, 360.0))
    body.cos, body.sin = math.cos(yaw), math.sin(yaw)
    if body.rolls:  # its rotation only aims it
        body.slide_x, body.slide_z = item.speed * body.sin, item.speed * body.cos
        body.cos, body.sin = 1.0, 0.0
    body.x = _coordinate(agent, item.position[0], extent(body, 1.0, 0.0))
    body.z = _coordinate(agent, item.position[2], extent(body, 0.0, 1.0))
    is_zone = item.role in (DEATH_ZONE, HOT_ZONE)
    body.bottom = ZONE_CENTRE - body.half_y if is_zone else item.position[1] + LIFT
    set_bounds(body)


@helper
def _half_size(agent: Record, item: Record, axis: int) -> float:
    given, smallest, largest = item.size[axis], item.smallest[axis], item.largest[axis]
    size = _uniform(agent, smallest, largest) if given < 0 else min(max(given, smallest), largest)
    return size * SHRINK / 2


@helper
def _coordinate(agent: Record, given: float, reach: float) -> float:
    margin = min(reach, ARENA_SIZE / 2)
    return given if given >= 0 else _uniform(agent, margin, ARENA_SIZE - margin)


@helper
def _uniform(agent: Record, low: float, high: float) -> float:
    """SplitMix64: each environment's whole generator is one word of its state."""
    agent.random_state += np.uint64(0x9E3779B97F4A7C15)
    bits = agent.random_state
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return low + (high - low) * ((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@helper
def _is_free(bodies: np.ndarray, slot: int) -> bool:
    """Whether the bounding box of the body in `slot` is clear of the earlier ones."""
    body = bodies[slot]
    for index in range(slot):
        other = bodies[index]
        if other.role in (DEATH_ZONE, HOT_ZONE) and body.role != AGENT:
            continue
        if footprints_overlap(body, other) and _meets(body, other):
            return False
    return True


@helper
def _meets(box: Record, other: Record) -> bool:
    """Whether a box meets a body whose footprint it overlaps."""
    if other.shape_id != BALL:
        return box.bottom < height_under(box, other) - TINY and other.bottom < box.top - TINY
    dx, dz = other.x - box.x, other.z - box.z
    out_x = max(abs(dx * box.cos - dz * box.sin) - box.half_x, 0.0)
    out_z = max(abs(dx * box.sin + dz * box.cos) - box.half_z, 0.0)
    out_y = max(abs(other.bottom + other.half_y - box.bottom - box.half_y) - box.half_y, 0.0)
    return math.sqrt(out_x * out_x + out_y * out_y + out_z * out_z) < other.half_x - TINY


@helper
def _lift_clear(bodies: np.ndarray, slot: int) -> None:
    """An episode needs its agent, so one that found no free spot starts on top of what is there."""
    body = bodies[slot]
    for index in range(slot):
        if footprints_overlap(body, bodies[index]):
            body.bottom = max(body.bottom, height_under(body, bodies[index]) + LIFT)
    set_bounds(body)
