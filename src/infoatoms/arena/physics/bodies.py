"""Items that move: they slide along their own axes when pushed, and fall straight down. None turns."""

from __future__ import annotations

import math

import numpy as np

from infoatoms.arena.files.catalogue import BAD_GOAL, CARDBOX_FRICTION, SOLID, WEDGE
from infoatoms.arena.files.description import ARENA_SIZE
from infoatoms.arena.physics.compiling import helper
from infoatoms.arena.physics.geometry import (
    FAR,
    FLOOR,
    GRAVITY,
    RADIUS,
    footprint_edge,
    footprints_overlap,
    height_under,
    overlap_interval,
    set_bounds,
)
from infoatoms.arena.physics.state import TICK, Record

SNUG = 0.05  # a box with less play than this is wedged
TOUCHING = 1e-6


@helper
def shove(
    bodies: np.ndarray, queue: np.ndarray, index: int, dx: float, dz: float, speed: float, mass: float
) -> float:
    """Run a mass into a body along (dx, dz), without bounce. Returns the body's new speed that way.

    The body gives way along whichever of its own axes is nearer to the push, unless it is wedged there.
    One that rolls gives way in any direction.
    """
    body = bodies[index]
    along_x, along_z = dx * body.cos - dz * body.sin, dx * body.sin + dz * body.cos
    way = _nearest_way(body, dx, dz)
    on_z = way >= 2
    share = along_z if on_z else along_x
    current = body.slide_x * along_x + body.slide_z * along_z
    if speed <= current:
        return current
    if body.rolls:
        gain = (speed - current) / (body.mass / mass + dx * dx + dz * dz)
        body.slide_x, body.slide_z = body.slide_x + gain * dx, body.slide_z + gain * dz
        return current + gain * (dx * dx + dz * dz)
    if _is_wedged(bodies, queue, index, way):
        return 0.0
    gain = (speed - current) * share / (body.mass / mass + share * share)
    if on_z:
        body.slide_z += gain
    else:
        body.slide_x += gain
    body.moving = True
    return current + gain * share


@helper
def move_bodies(agent: Record, bodies: np.ndarray, queue: np.ndarray) -> bool:
    """Advance the moving bodies by a tick, except those that roll. Returns whether any body is moving."""
    any_moved = False
    for index in range(len(bodies)):
        body = bodies[index]
        if not body.moving:
            continue
        any_moved = True
        if body.slide_x != 0 or body.slide_z != 0 or body.fall != 0:
            _wake_riders(bodies, index)
        if body.rolls:
            continue
        # Numba would compile a function anew for each literal argument.
        body.slide_x = _slide(bodies, queue, index, np.int64(0), body.slide_x)
        body.slide_z = _slide(bodies, queue, index, np.int64(2), body.slide_z)
        _fall(agent, bodies, index)
        body.moving = body.slide_x != 0 or body.slide_z != 0 or body.fall != 0
    for index in range(len(bodies)):
        bodies[index].tested = 0
    return any_moved


@helper
def _direction(body: Record, way: int) -> tuple[float, float]:
    """Ways 0 to 3 are the body's own +x, -x, +z and -z."""
    sign = -1.0 if way % 2 else 1.0
    return (sign * body.sin, sign * body.cos) if way >= 2 else (sign * body.cos, -sign * body.sin)


@helper
def _nearest_way(body: Record, dx: float, dz: float) -> int:
    along_x, along_z = dx * body.cos - dz * body.sin, dx * body.sin + dz * body.cos
    return 2 + (along_z < 0) if abs(along_z) > abs(along_x) else int(along_x < 0)


@helper
def _room_to_edge(body: Record, dx: float, dz: float) -> float:
    room = FAR
    if abs(dx) > TOUCHING:
        room = ((ARENA_SIZE - body.max_x) if dx > 0 else -body.min_x) / dx
    if abs(dz) > TOUCHING:
        room = min(room, ((ARENA_SIZE - body.max_z) if dz > 0 else -body.min_z) / dz)
    return max(room, 0.0)


@helper
def _room_to(body: Record, other: Record, dx: float, dz: float, wanted: float) -> float:
    """How far `body` can slide before it meets `other`; FAR if that is well over `wanted`."""
    apart_x = max(other.min_x - body.max_x, body.min_x - other.max_x)
    apart_z = max(other.min_z - body.max_z, body.min_z - other.max_z)
    shared_height = min(body.top, other.top) - max(body.bottom, other.bottom)
    if max(apart_x, apart_z) > wanted or shared_height < TOUCHING or other.role > BAD_GOAL:
        return FAR
    enter, leave, _, _ = overlap_interval(body, other, dx, dz)
    return max(enter - TOUCHING, 0.0) if -TOUCHING < enter < leave else FAR


@helper
def _is_wedged(bodies: np.ndarray, queue: np.ndarray, index: int, way: int) -> bool:
    """Whether a row of snug neighbours ends at something fixed. The answer is kept until a body moves."""
    body, bit = bodies[index], 1 << way
    if body.tested & bit:
        return body.wedged & bit != 0
    queue[0], body.queued = index, way + 1  # each member of the row has its own way to go
    done, count, wedged = 0, 1, False
    while done < count and not wedged:
        member = bodies[queue[done]]
        dx, dz = _direction(member, member.queued - 1)
        done += 1
        wedged = member.mass == 0 or _room_to_edge(member, dx, dz) < SNUG
        for neighbour in range(0 if wedged else len(bodies)):
            other = bodies[neighbour]
            if not other.queued and _room_to(member, other, dx, dz, SNUG) < SNUG:
                _, _, nx, nz = overlap_interval(member, other, dx, dz)
                queue[count], other.queued = neighbour, _nearest_way(other, nx, nz) + 1
                count += 1
    for place in range(count):
        bodies[queue[place]].queued = 0
    body.tested |= bit
    body.wedged = body.wedged | bit if wedged else body.wedged & ~bit
    return wedged


@helper
def _slide(bodies: np.ndarray, queue: np.ndarray, index: int, axis: int, velocity: float) -> float:
    """Move a body along one of its axes as far as it can go this tick. Returns its new velocity."""
    if velocity == 0:
        return 0.0
    body, speed = bodies[index], abs(velocity)
    dx, dz = _direction(body, axis + (velocity < 0))
    travel, blocker = min(speed * TICK, _room_to_edge(body, dx, dz)), np.int64(-1)
    for other in range(len(bodies)):
        room = _room_to(body, bodies[other], dx, dz, travel) if other != index else FAR
        if room < travel:
            travel, blocker = room, np.int64(other)
    if blocker >= 0 and bodies[blocker].mass > 0:
        # Only giving way across the face that they meet at makes room, however glancing the blow.
        _, _, nx, nz = overlap_interval(body, bodies[blocker], dx, dz)
        share = dx * nx + dz * nz
        speed = min(speed, shove(bodies, queue, blocker, nx, nz, speed * share, body.mass / share**2) / share)
    elif travel < speed * TICK:
        speed = 0.0
    body.x += dx * travel
    body.z += dz * travel
    set_bounds(body)
    return math.copysign(max(speed - CARDBOX_FRICTION * GRAVITY * TICK, 0.0), velocity)


@helper
def _fall(agent: Record, bodies: np.ndarray, index: int) -> None:
    body, ground = bodies[index], FLOOR
    for other in range(len(bodies)):
        support = bodies[other]
        level = support.bottom if support.shape_id == WEDGE else support.top
        is_below = other != index and support.role <= BAD_GOAL and level < body.bottom + TOUCHING
        if is_below and footprints_overlap(body, support):
            ground = max(ground, height_under(body, support))
    beside, resting = max(footprint_edge(body, agent.x, agent.z)[0], 0.0), 0.0
    if body.role == SOLID and beside < RADIUS:
        head = agent.y + math.sqrt(RADIUS**2 - beside**2)  # the agent's highest point beneath it
        if ground < head < body.bottom + SNUG:
            ground, resting = head, TOUCHING  # it counts as moving, so it falls on when the agent leaves
    body.fall += GRAVITY * TICK
    body.bottom -= body.fall * TICK
    if body.bottom <= ground:
        body.bottom, body.fall = ground, resting
    set_bounds(body)


@helper
def _wake_riders(bodies: np.ndarray, index: int) -> None:
    """Whatever lies on a body that is about to move may lose its support."""
    body = bodies[index]
    for other in range(len(bodies)):
        rider = bodies[other]
        if rider.role <= BAD_GOAL and rider.bottom > body.bottom and footprints_overlap(rider, body):
            rider.moving = True
