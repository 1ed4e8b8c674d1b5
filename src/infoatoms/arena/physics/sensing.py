"""The observation: rays, health, velocity and position."""

from __future__ import annotations

import math

import numpy as np

from infoatoms.arena.files.catalogue import ARENA_TAG, BALL, NO_TAG, TAGS, WEDGE
from infoatoms.arena.files.description import ARENA_SIZE
from infoatoms.arena.physics.compiling import helper, inlined, inlined_kernel, rarely
from infoatoms.arena.physics.geometry import FAR, RADIUS, TINY, surface
from infoatoms.arena.physics.state import Record, Simulation

RAY_LENGTH = 200.0
NOTHING = len(TAGS)  # the flag that follows a ray's tags
RAY_COLUMNS = len(TAGS) + 2
GRAZE = 0.001  # a ray passes over what reaches less than this into its path, such as the ground
ARRIVED = 1e-6
MAX_ADVANCES = 32
MIN_X, MAX_X, MIN_Z, MAX_Z, ENTER = range(5)  # the rows of `Simulation.sights`


@inlined_kernel
def observe(sim: Simulation, env: int, observation: np.ndarray) -> None:
    agent = sim.agents[env]
    bodies = sim.bodies[env, : agent.n_bodies]
    x, y, z, cos, sin = agent.x, agent.y, agent.z, agent.cos, agent.sin
    count = _list_visible(bodies, x, y, z, sim.sights, sim.queue)
    start = 0
    for ray in range(len(sim.rays)):
        ray_cos, ray_sin = sim.rays[ray, 0], sim.rays[ray, 1]
        dx, dz = sin * ray_cos + cos * ray_sin, cos * ray_cos - sin * ray_sin
        distance, flag = _cast(bodies, sim.sights, sim.queue[:count], x, y, z, dx, dz)
        for column in range(NOTHING + 1):
            observation[start + column] = 0
        if flag != NO_TAG:
            observation[start + flag] = 1
        observation[start + NOTHING + 1] = distance * (1 / RAY_LENGTH)
        start += RAY_COLUMNS
    observation[start] = agent.health
    observation[start + 1] = agent.vx * cos - agent.vz * sin
    observation[start + 2] = agent.vy
    observation[start + 3] = agent.vx * sin + agent.vz * cos
    observation[start + 4] = x
    observation[start + 5] = y
    observation[start + 6] = z


@inlined
def _list_visible(
    bodies: np.ndarray, x: float, y: float, z: float, sights: np.ndarray, visible: np.ndarray
) -> int:
    """List the bodies at the rays' height, with their bounds from the agent, widened by the sphere."""
    count = np.uint64(0)  # an unsigned index is not checked for wrapping round
    low, high = y - (RADIUS - GRAZE), y + (RADIUS - GRAZE)
    for index in range(len(bodies)):
        body = bodies[index]
        visible[count] = index
        sights[MIN_X, count], sights[MAX_X, count] = body.min_x - (x + RADIUS), body.max_x - (x - RADIUS)
        sights[MIN_Z, count], sights[MAX_Z, count] = body.min_z - (z + RADIUS), body.max_z - (z - RADIUS)
        count += np.uint64((body.top > low) & (body.bottom < high))
    return int(count)


@inlined
def _inverse(rate: float) -> float:
    return 1 / math.copysign(max(abs(rate), TINY), rate)


@inlined
def _cast(
    bodies: np.ndarray,
    sights: np.ndarray,
    visible: np.ndarray,
    x: float,
    y: float,
    z: float,
    dx: float,
    dz: float,
) -> tuple[float, int]:
    """How far a sphere travels along (dx, dz), and the flag of what stops it."""
    per_x, per_z = _inverse(dx), _inverse(dz)
    nearest = min(_to_outer_wall(x, per_x), _to_outer_wall(z, per_z))
    flag = ARENA_TAG if nearest < RAY_LENGTH else NOTHING
    near_x, far_x = np.uint64(MIN_X + (per_x < 0)), np.uint64(MAX_X - (per_x < 0))
    near_z, far_z = np.uint64(MIN_Z + (per_z < 0)), np.uint64(MAX_Z - (per_z < 0))
    first = nearest
    for place in range(len(visible)):
        enter = max(max(sights[near_x, place] * per_x, sights[near_z, place] * per_z), 0.0)
        leave = min(sights[far_x, place] * per_x, sights[far_z, place] * per_z)
        sights[ENTER, place] = enter if enter < leave else FAR
        first = min(first, sights[ENTER, place])
    # The bounds that the ray enters first nearly always hold what it hits, and that rules out the rest.
    for horizon in (first + TINY, FAR):
        if nearest <= first + TINY:
            break
        for place in range(len(visible)):
            if sights[ENTER, place] < min(horizon, nearest):
                sights[ENTER, place] = FAR
                body = bodies[visible[place]]
                if rarely(body.shape_id == WEDGE):
                    distance = _sweep_ramp(body, x, y, z, dx, dz)
                else:
                    distance = _sweep(body, x, y, z, dx, dz)
                if distance < nearest:
                    nearest, flag = distance, body.tag
    return nearest, flag


@inlined
def _to_outer_wall(coordinate: float, per: float) -> float:
    gap = ARENA_SIZE - RADIUS - coordinate if per > 0 else coordinate - RADIUS
    return min(gap * abs(per), RAY_LENGTH) if gap >= TINY else RAY_LENGTH


@inlined
def _sweep(body: Record, x: float, y: float, z: float, dx: float, dz: float) -> float:
    """At the ray's height, the sphere's centre meets a box or a ball as a rectangle with rounded corners."""
    core = body.half_x if body.shape_id == BALL else 0.0
    half_x, half_z = body.half_x - core, body.half_z - core
    rise = max(abs(y - body.bottom - body.half_y) - (body.half_y - core), 0.0)
    radius = RADIUS + core if rise == 0 else math.sqrt((RADIUS + core) ** 2 - rise * rise)
    x, z = x - body.x, z - body.z
    x, z = x * body.cos - z * body.sin, x * body.sin + z * body.cos
    dx, dz = dx * body.cos - dz * body.sin, dx * body.sin + dz * body.cos
    per_x, per_z = _inverse(dx), _inverse(dz)
    span_x, span_z = (half_x + radius) * abs(per_x), (half_z + radius) * abs(per_z)
    enter = max(max(-x * per_x - span_x, -z * per_z - span_z), 0.0)
    if enter >= min(span_x - x * per_x, span_z - z * per_z):
        return FAR
    at_x, at_z = x + enter * dx, z + enter * dz
    if min(abs(at_x) - half_x, abs(at_z) - half_z) >= 0:  # beside a corner
        x, z = x - math.copysign(half_x, at_x), z - math.copysign(half_z, at_z)
        room = radius * radius - (x * dz - z * dx) ** 2
        enter = -(x * dx + z * dz) - math.sqrt(room) if room > 0 else FAR
    return enter if enter >= TINY else FAR  # Unity skips what the sphere starts against


@helper
def _sweep_ramp(body: Record, x: float, y: float, z: float, dx: float, dz: float) -> float:
    """Newton's method on the gap. A ramp is convex, so it never overshoots, and it is exact on a face."""
    travelled = 0.0
    for _ in range(MAX_ADVANCES):
        distance, nx, _, nz = surface(body, x + travelled * dx, y, z + travelled * dz)
        gap, closing = distance - RADIUS, -(nx * dx + nz * dz)
        if closing < TINY or (travelled == 0 and gap < TINY):
            break
        if gap < ARRIVED:
            return travelled
        travelled += gap / closing
    return FAR
