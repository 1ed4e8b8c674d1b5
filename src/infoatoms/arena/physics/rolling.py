"""The moving goals: solid balls that slide until friction makes them roll. Nothing bounces."""

from __future__ import annotations

import math

import numpy as np

from infoatoms.arena.files.catalogue import BAD_GOAL, FRICTION
from infoatoms.arena.files.description import ARENA_SIZE
from infoatoms.arena.physics.bodies import shove
from infoatoms.arena.physics.compiling import helper
from infoatoms.arena.physics.geometry import FAR, FLOOR, GRAVITY, TINY, is_within, set_bounds, surface
from infoatoms.arena.physics.state import TICK, Record

SPIN_DAMPING = 1 - 0.05 * TICK
INERTIA = 2 / 5  # of a solid ball, over its mass and its radius squared
PASSES = 4  # lets the contacts in a corner correct each other
MAX_EJECTION = 0.05  # how far an overlap moves the ball in one pass
MIDDLE = ARENA_SIZE / 2

# The gap to a surface, its normal, and the speed at which it retreats.
Contact = tuple[float, float, float, float, float]


@helper
def roll_balls(bodies: np.ndarray, queue: np.ndarray) -> None:
    """Advance the balls that roll by a tick."""
    for index in range(len(bodies)):
        ball = bodies[index]
        if not (ball.rolls and ball.moving):
            continue
        ball.fall += GRAVITY * TICK
        ball.spin_x *= SPIN_DAMPING
        ball.spin_y *= SPIN_DAMPING
        ball.spin_z *= SPIN_DAMPING
        # How far it may be from the middle. One that starts beyond the outer walls is not pulled in.
        room = MIDDLE - ball.half_x if max(ball.x, ball.z) <= ARENA_SIZE else FAR
        n_surfaces = len(bodies) + 3  # the nearer outer walls and the floor follow the items
        for turn in range(PASSES * n_surfaces):
            place = turn % n_surfaces
            if place >= len(bodies):
                contact = _touch_arena(ball, place - len(bodies), room)
            elif place != index and _may_reach(ball, bodies[place]):
                contact = _touch_item(ball, bodies, queue, place)
            else:
                continue
            _meet(ball, *contact)
        ball.x = min(max(ball.x + ball.slide_x * TICK, MIDDLE - room), MIDDLE + room)
        ball.z = min(max(ball.z + ball.slide_z * TICK, MIDDLE - room), MIDDLE + room)
        ball.bottom = max(ball.bottom - ball.fall * TICK, FLOOR)
        set_bounds(ball)


@helper
def _touch_arena(ball: Record, side: int, room: float) -> Contact:
    if side == 0:
        return room - abs(ball.x - MIDDLE), math.copysign(1.0, MIDDLE - ball.x), 0.0, 0.0, 0.0
    if side == 1:
        return room - abs(ball.z - MIDDLE), 0.0, 0.0, math.copysign(1.0, MIDDLE - ball.z), 0.0
    return ball.bottom - FLOOR, 0.0, 1.0, 0.0, 0.0


@helper
def _may_reach(ball: Record, other: Record) -> bool:
    reach = ball.half_x + TICK * (abs(ball.slide_x) + abs(ball.fall) + abs(ball.slide_z))
    return other.role <= BAD_GOAL and is_within(other, ball.x, ball.bottom + ball.half_y, ball.z, reach)


@helper
def _touch_item(ball: Record, bodies: np.ndarray, queue: np.ndarray, index: int) -> Contact:
    distance, nx, ny, nz = surface(bodies[index], ball.x, ball.bottom + ball.half_y, ball.z)
    gap, retreat = distance - ball.half_x, 0.0
    if bodies[index].mass > 0 and abs(ny) < 0.9:  # not lying on it
        approach = -(ball.slide_x * nx - ball.fall * ny + ball.slide_z * nz) - max(gap, 0.0) / TICK
        retreat = shove(bodies, queue, index, -nx, -nz, approach, ball.mass)
    return gap, nx, ny, nz, retreat


@helper
def _meet(ball: Record, gap: float, nx: float, ny: float, nz: float, retreat: float) -> None:
    """Stop the ball at a surface that it would reach within the tick, and apply Coulomb friction there."""
    ejection = min(max(-gap, 0.0), MAX_EJECTION)
    ball.x, ball.bottom, ball.z = ball.x + ejection * nx, ball.bottom + ejection * ny, ball.z + ejection * nz
    vx, vy, vz = ball.slide_x, -ball.fall, ball.slide_z
    outwards = vx * nx + vy * ny + vz * nz
    push = -outwards - retreat - max(gap, 0.0) / TICK
    if push <= 0:
        return
    # How the touching point slips over the surface.
    slip_x = vx - outwards * nx - (ball.spin_y * nz - ball.spin_z * ny)
    slip_y = vy - outwards * ny - (ball.spin_z * nx - ball.spin_x * nz)
    slip_z = vz - outwards * nz - (ball.spin_x * ny - ball.spin_y * nx)
    slip = math.sqrt(slip_x * slip_x + slip_y * slip_y + slip_z * slip_z)
    grip = min(INERTIA / (1 + INERTIA), FRICTION * push / max(slip, TINY))
    ball.slide_x += push * nx - grip * slip_x
    ball.fall -= push * ny - grip * slip_y
    ball.slide_z += push * nz - grip * slip_z
    ball.spin_x += grip / INERTIA * (ny * slip_z - nz * slip_y)
    ball.spin_y += grip / INERTIA * (nz * slip_x - nx * slip_z)
    ball.spin_z += grip / INERTIA * (nx * slip_y - ny * slip_x)
