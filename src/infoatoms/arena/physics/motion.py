"""One physics tick of the agent: a sphere of mass 1 that slides without rolling."""

from __future__ import annotations

import math

import numpy as np

from infoatoms.arena.files.catalogue import CARDBOX_FRICTION, FRICTION, SOLID
from infoatoms.arena.files.description import ARENA_SIZE
from infoatoms.arena.physics.bodies import move_bodies, shove
from infoatoms.arena.physics.compiling import inlined, rarely
from infoatoms.arena.physics.contacts import resolve, separation, turn_ceilings_aside
from infoatoms.arena.physics.geometry import FAR, FLOOR, GRAVITY, RADIUS, is_within, surface
from infoatoms.arena.physics.rolling import roll_balls
from infoatoms.arena.physics.state import TICK, Record, Simulation

PUSH = 0.6  # speed gained in a tick
TURN_COS, TURN_SIN = math.cos(math.radians(2)), math.sin(math.radians(2))
DAMPING = 1 - 1.2 * TICK
CONTACT_GAP = 0.02
SETTLING_TICKS = 3  # while Unity's items drop into place, the agent counts as standing on them
ROAM = 0.75  # how far the agent may go before its neighbours are listed again


@inlined
def drive(agent: Record, move: int, turn: int) -> None:
    # Arithmetic rather than branches: the processor cannot predict a policy's actions.
    push = PUSH * agent.grounded * ((move & 1) - (move >> 1))
    agent.vx += push * agent.sin
    agent.vz += push * agent.cos
    sin = TURN_SIN * ((turn & 1) - (turn >> 1))
    cos = TURN_COS if turn else 1.0
    agent.cos, agent.sin = agent.cos * cos - agent.sin * sin, agent.sin * cos + agent.cos * sin


@inlined
def advance(sim: Simulation, env: int) -> None:
    """Apply gravity, drag and contacts, and move. `sim.near` is left valid for the position before."""
    agent = sim.agents[env]
    bodies = sim.bodies[env, : agent.n_bodies]
    agent.vx *= DAMPING
    agent.vy *= DAMPING
    agent.vz *= DAMPING
    roamed = max(abs(agent.x - agent.near_x), abs(agent.y - agent.near_y), abs(agent.z - agent.near_z))
    if roamed > ROAM:
        _list_near(agent, bodies, sim.near[env])
    agent.ticks += 1
    count = _touch_arena(agent, sim.contacts)
    count, has_ceiling = _touch_items(agent, bodies, sim.near[env], sim.queue, sim.contacts, count)
    if rarely(has_ceiling):
        turn_ceilings_aside(agent, bodies, sim.contacts, count)
    resolve(agent, sim.contacts, count, -GRAVITY * TICK * DAMPING)
    if rarely(agent.restless != 0):
        roll_balls(bodies, sim.queue)
        agent.restless = move_bodies(agent, bodies, sim.queue)
        agent.near_x = FAR


@inlined
def _list_near(agent: Record, bodies: np.ndarray, near: np.ndarray) -> None:
    x, y, z, count = agent.x, agent.y, agent.z, 0
    for index in range(len(bodies)):
        near[count] = index
        count += is_within(bodies[index], x, y, z, RADIUS + CONTACT_GAP + ROAM)
    agent.n_near, agent.near_x, agent.near_y, agent.near_z = count, x, y, z


@inlined
def _note(contact: Record, gap: float, nx: float, ny: float, nz: float) -> None:
    contact.gap, contact.nx, contact.ny, contact.nz = gap, nx, ny, nz
    contact.friction, contact.surface_speed = FRICTION, 0.0


@inlined
def _touch_arena(agent: Record, contacts: np.ndarray) -> int:
    count, middle = 0, ARENA_SIZE / 2
    floor_gap = agent.y - RADIUS - FLOOR
    agent.grounded = floor_gap < CONTACT_GAP or agent.ticks <= SETTLING_TICKS
    if floor_gap < CONTACT_GAP:
        _note(contacts[count], floor_gap, 0.0, 1.0, 0.0)
        count += 1
    gap_x, gap_z = middle - RADIUS - abs(agent.x - middle), middle - RADIUS - abs(agent.z - middle)
    if gap_x < CONTACT_GAP:
        _note(contacts[count], gap_x, math.copysign(1.0, middle - agent.x), 0.0, 0.0)
        count += 1
    if gap_z < CONTACT_GAP:
        _note(contacts[count], gap_z, 0.0, 0.0, math.copysign(1.0, middle - agent.z))
        count += 1
    return count


@inlined
def _touch_items(
    agent: Record, bodies: np.ndarray, near: np.ndarray, queue: np.ndarray, contacts: np.ndarray, count: int
) -> tuple[int, bool]:
    """Add the contacts with items. Returns the new count, and whether any presses from above."""
    has_ceiling = False
    for place in range(agent.n_near):
        index = np.int64(near[place])
        body = bodies[index]
        if body.role != SOLID or not is_within(body, agent.x, agent.y, agent.z, RADIUS + CONTACT_GAP):
            continue
        distance, nx, ny, nz = surface(body, agent.x, agent.y, agent.z)
        if distance - RADIUS >= CONTACT_GAP:
            continue
        # Any item grounds the agent: Unity's lean slightly, which lets it drive along them in mid-air.
        agent.grounded = True
        contact = contacts[count]
        count += 1
        _note(contact, distance - RADIUS, nx, ny, nz)
        if rarely(ny < 0):
            contact.body, has_ceiling = index, True
        if body.mass > 0:
            contact.friction = CARDBOX_FRICTION
            if abs(ny) < 0.9:  # not standing on it
                approach = separation(contact) - (agent.vx * nx + agent.vy * ny + agent.vz * nz)
                contact.surface_speed = -shove(bodies, queue, int(index), -nx, -nz, approach, 1.0)
                agent.restless |= body.moving
    return count, has_ceiling
