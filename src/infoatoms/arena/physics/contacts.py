"""The agent's response to what it touches: impulses without bounce, and friction on two axes.

Each axis has the full friction limit to itself. The first lies along the sliding velocity before gravity
is added, so an agent that drives along a wall in mid-air is held up by the second.
"""

from __future__ import annotations

import math

import numpy as np

from infoatoms.arena.physics.compiling import helper, inlined
from infoatoms.arena.physics.geometry import FAR, RADIUS, footprint_edge
from infoatoms.arena.physics.state import TICK, Record

GAP_CLOSED = 0.8  # the share of a gap, or of an overlap, that one tick removes
MAX_EJECTION = 10.0
SLOWEST_SLIDE = 0.01  # below this speed, the friction axes are fixed ones
OVERLAPPING = -1e-9
PARALLEL = 1e-3  # the sine of an angle
TIGHT_FIT = 0.02  # the agent passes under what is this much too low

Velocity = tuple[float, float, float]


@inlined
def separation(contact: Record) -> float:
    """The least speed along the normal that a contact allows."""
    return min(contact.gap * (-GAP_CLOSED / TICK), MAX_EJECTION)


@helper
def turn_ceilings_aside(agent: Record, bodies: np.ndarray, contacts: np.ndarray, count: int) -> None:
    """Make what presses from above push along the ground, which cannot give way."""
    highest = 0
    for index in range(count):
        if contacts[index].ny > contacts[highest].ny:
            highest = index
    gx, gy, gz = contacts[highest].nx, contacts[highest].ny, contacts[highest].nz
    for index in range(count):
        c = contacts[index]
        into = c.nx * gx + c.ny * gy + c.nz * gz
        if c.ny < 0 and gy <= 0:  # in the air it only stops the agent, or it would throw it into the ground
            c.gap = max(c.gap, 0.0)
        elif c.ny < 0 and into < 0:
            x, y, z = c.nx - into * gx, c.ny - into * gy, c.nz - into * gz
            share = math.sqrt(x * x + y * y + z * z)
            if share > PARALLEL:
                c.nx, c.ny, c.nz = x / share, y / share, z / share
                c.gap, c.surface_speed = c.gap / share, c.surface_speed / share
            elif c.gap > -TIGHT_FIT:
                c.gap = FAR
            else:  # under a level ceiling that is too low, the way out is its nearest edge
                inside, c.nx, c.nz = footprint_edge(bodies[c.body], agent.x, agent.z)
                c.ny, c.gap = 0.0, max(inside + c.gap, -RADIUS)


@inlined
def resolve(agent: Record, contacts: np.ndarray, count: int, gravity: float) -> None:
    """Add `gravity` to the agent's velocity, apply its contacts, and move it."""
    for index in range(count):
        _choose_axes(contacts[index], agent.vx, agent.vy, agent.vz)
    velocity = (agent.vx, agent.vy + gravity, agent.vz)
    for index in range(count):
        velocity = _apply(contacts[index], velocity, separation(contacts[index]))
    agent.x += velocity[0] * TICK
    agent.y += velocity[1] * TICK
    agent.z += velocity[2] * TICK
    # A second pass lets contacts correct each other, and takes back the speed that pushed the agent out.
    if count > 1 or (count == 1 and contacts[0].gap < OVERLAPPING):
        for index in range(count):
            velocity = _apply(contacts[index], velocity, min(separation(contacts[index]), 0.0))
    agent.vx, agent.vy, agent.vz = velocity


@inlined
def _choose_axes(c: Record, vx: float, vy: float, vz: float) -> None:
    normal = vx * c.nx + vy * c.ny + vz * c.nz
    x, y, z = vx - normal * c.nx, vy - normal * c.ny, vz - normal * c.nz
    if x * x + y * y + z * z <= SLOWEST_SLIDE**2:
        x, y, z = (0.0, -c.nz, c.ny) if c.nx * c.nx < 0.5 else (-c.ny, c.nx, 0.0)
    scale = 1 / math.sqrt(x * x + y * y + z * z)
    c.ax, c.ay, c.az = x * scale, y * scale, z * scale
    c.bx, c.by, c.bz = c.ny * c.az - c.nz * c.ay, c.nz * c.ax - c.nx * c.az, c.nx * c.ay - c.ny * c.ax
    c.impulse = c.friction_a = c.friction_b = 0.0


@inlined
def _apply(c: Record, velocity: Velocity, target: float) -> Velocity:
    """Correct a contact's three impulses, which act at right angles to each other."""
    vx, vy, vz = velocity
    push = max(target + c.surface_speed - (vx * c.nx + vy * c.ny + vz * c.nz), -c.impulse)
    limit = c.friction * (c.impulse + push)
    a = min(max(c.friction_a - (vx * c.ax + vy * c.ay + vz * c.az), -limit), limit) - c.friction_a
    b = min(max(c.friction_b - (vx * c.bx + vy * c.by + vz * c.bz), -limit), limit) - c.friction_b
    c.impulse, c.friction_a, c.friction_b = c.impulse + push, c.friction_a + a, c.friction_b + b
    return (
        (vx + push * c.nx) + (a * c.ax + b * c.bx),
        (vy + push * c.ny) + (a * c.ay + b * c.by),
        (vz + push * c.nz) + (a * c.az + b * c.bz),
    )
