"""The observation: rays, health, velocity and position."""

from __future__ import annotations

import math

import numpy as np

from infoatoms.arena.catalogue import ARENA_TAG, NO_TAG, TAGS
from infoatoms.arena.description import ARENA_SIZE
from infoatoms.arena.geometry import FAR, RADIUS, TINY, surface
from infoatoms.arena.state import Record, Simulation, kernel

RAY_LENGTH = 200.0
NOTHING = len(TAGS)  # the flag that follows a ray's tags
RAY_COLUMNS = len(TAGS) + 2
GRAZE = 0.001  # a ray passes over what reaches less than this into its path, such as the ground
ARRIVED = 1e-6
MAX_ADVANCES = 32


@kernel
def observe(sim: Simulation, env: int, observation: np.ndarray) -> None:
    agent = sim.agents[env]
    bodies = sim.bodies[env, : agent.n_bodies]
    x, y, z, cos, sin = agent.x, agent.y, agent.z, agent.cos, agent.sin
    start = 0
    for ray in range(len(sim.rays)):
        ray_cos, ray_sin = sim.rays[ray, 0], sim.rays[ray, 1]
        distance, flag = _cast(bodies, x, y, z, sin * ray_cos + cos * ray_sin, cos * ray_cos - sin * ray_sin)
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


@kernel
def _cast(bodies: np.ndarray, x: float, y: float, z: float, dx: float, dz: float) -> tuple[float, int]:
    """How far a sphere travels along (dx, dz), and the flag of what stops it."""
    per_x, per_z = 1 / math.copysign(max(abs(dx), TINY), dx), 1 / math.copysign(max(abs(dz), TINY), dz)
    nearest, flag = RAY_LENGTH, NOTHING
    inner = ARENA_SIZE / 2 - RADIUS
    for offset, per in ((ARENA_SIZE / 2 - x, per_x), (ARENA_SIZE / 2 - z, per_z)):
        distance = offset * per + inner * abs(per)
        if 0 <= distance < nearest:
            nearest, flag = distance, ARENA_TAG
    low, high = y - (RADIUS - GRAZE), y + (RADIUS - GRAZE)
    for index in range(len(bodies)):
        body = bodies[index]
        x0, x1 = (body.min_x - (x + RADIUS)) * per_x, (body.max_x - (x - RADIUS)) * per_x
        z0, z1 = (body.min_z - (z + RADIUS)) * per_z, (body.max_z - (z - RADIUS)) * per_z
        enter = max(max(min(x0, x1), min(z0, z1)), 0.0)
        leave = min(min(max(x0, x1), max(z0, z1)), nearest)
        if min(leave - enter, min(body.top - low, high - body.bottom)) > 0:
            distance = _sweep(body, x, y, z, dx, dz, enter, leave)
            if distance < nearest:
                nearest, flag = distance, body.tag
    return nearest, flag


@kernel
def _sweep(
    body: Record, x: float, y: float, z: float, dx: float, dz: float, travelled: float, limit: float
) -> float:
    """Newton's method on the gap. Bodies are convex, so it never overshoots, and it is exact on a face."""
    for _ in range(MAX_ADVANCES):
        distance, nx, _, nz = surface(body, x + travelled * dx, y, z + travelled * dz)
        gap, closing = distance - RADIUS, -(nx * dx + nz * dz)
        if closing < TINY or (travelled == 0 and gap < 0):  # Unity skips what the sphere starts inside
            return FAR
        if gap < ARRIVED:
            return travelled
        travelled += gap / closing
        if travelled > limit:
            return FAR
    return FAR
