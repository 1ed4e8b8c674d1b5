"""The simulator's compiled `reset` and `step`, for your own numba kernels.

Pass them an environment's `simulation`. Nothing here checks its arguments; `ArenaEnv` and `ArenaVecEnv` do.
An outcome is one of `RUNNING`, `GOAL`, `BAD_GOAL`, `DEATH` and `TIMEOUT`.

Examples
--------
>>> from infoatoms.arena import ArenaEnv
>>> env = ArenaEnv("xor2")
>>> observation, _ = env.reset(seed=0)
>>> reward, outcome = step(env.simulation, 0, 3, observation)
>>> round(reward, 4), outcome == RUNNING
(-0.0024, True)
"""

from __future__ import annotations

import numpy as np

from infoatoms.arena.files import catalogue
from infoatoms.arena.files.catalogue import DEATH_ZONE, GOOD_GOAL, HOT_ZONE, MULTI_GOAL, SOLID
from infoatoms.arena.physics.compiling import inlined, inlined_kernel, kernel, rarely
from infoatoms.arena.physics.geometry import FAR, RADIUS, is_within, surface
from infoatoms.arena.physics.motion import CONTACT_GAP, advance, drive
from infoatoms.arena.physics.sensing import observe
from infoatoms.arena.physics.spawning import spawn
from infoatoms.arena.physics.state import Record, Simulation

RUNNING, GOAL, BAD_GOAL, DEATH, TIMEOUT = range(5)
OUTCOMES = ("running", "goal", "bad goal", "death zone", "time-out")
NEXT_ARENA = -1

TICKS_PER_STEP = 3
FULL_HEALTH = 100.0
NO_HEALTH = 1e-7  # zero, allowing for rounding


@kernel
def reset(sim: Simulation, env: int, arena: int, observation: np.ndarray) -> None:
    """Start an episode.

    Parameters
    ----------
    sim
        An environment's `simulation`.
    env
        The number of the copy, which is 0 in an `ArenaEnv`.
    arena
        An arena's number, or `NEXT_ARENA` for the next of the cycle.
    observation
        A float32 row, into which the observation is written.
    """
    agent = sim.agents[env]
    agent.arena = agent.first_arena = arena if arena >= 0 else sim.arenas[agent.arena].following
    plan = sim.arenas[agent.arena]
    _lay_out(sim, env, plan)
    agent.x, agent.y, agent.z = plan.start_x, plan.start_y, plan.start_z
    agent.cos, agent.sin = plan.start_cos, plan.start_sin
    agent.vx = agent.vy = agent.vz = agent.episode_reward = 0.0
    agent.ticks = agent.episode_steps = 0
    agent.near_x = FAR
    # Unity runs one idle tick before the first observation, and drops its reward.
    agent.health, agent.tick_reward, agent.frozen_ticks = FULL_HEALTH, plan.tick_reward, plan.frozen_ticks
    if agent.frozen_ticks == 0:
        _earn(agent, agent.tick_reward)
    advance(sim, env)
    observe(sim, env, observation)


@inlined_kernel
def step(sim: Simulation, env: int, action: int, observation: np.ndarray) -> tuple[float, int]:
    """Take an action.

    Parameters
    ----------
    sim, env, observation
        As for `reset`.
    action
        `3 * move + turn`, from 0 to 8.

    Returns
    -------
    tuple of float and int
        The reward and the outcome.
    """
    agent = sim.agents[env]
    reward, outcome = 0.0, RUNNING
    is_frozen = agent.ticks < agent.frozen_ticks
    move, turn = divmod(0 if is_frozen else action, 3)
    tick_reward = 0.0 if is_frozen else agent.tick_reward
    for _ in range(TICKS_PER_STEP):
        drive(agent, move, turn)
        reward += _earn(agent, tick_reward)
        if agent.health < NO_HEALTH:
            outcome = TIMEOUT
            break
        x, y, z = agent.x, agent.y, agent.z
        advance(sim, env)
        earned, outcome = _meet_goals_and_zones(agent, sim.bodies[env], sim.near[env], x, y, z)
        reward += earned
        if outcome != RUNNING:
            break
    if rarely(outcome == GOAL) and sim.arenas[agent.arena].merges_next:
        carried = agent.health, agent.episode_reward, agent.episode_steps, agent.first_arena
        reset(sim, env, agent.arena + 1, observation)
        agent.health, agent.episode_reward, agent.episode_steps, agent.first_arena = carried
        outcome = RUNNING
    agent.episode_reward += reward
    agent.episode_steps += 1
    if outcome != RUNNING:
        agent.last_reward, agent.last_steps = agent.episode_reward, agent.episode_steps
        agent.last_arena = agent.first_arena
    observe(sim, env, observation)
    return reward, outcome


@kernel
def step_and_reset(sim: Simulation, env: int, action: int, observation: np.ndarray) -> tuple[float, int]:
    """Take an action and, if the episode ends, start the next arena.

    Parameters
    ----------
    sim, env, action, observation
        As for `step`. After an ending, `observation` is the first of the next episode.

    Returns
    -------
    tuple of float and int
        The reward and the outcome.
    """
    reward, outcome = step(sim, env, action, observation)
    if outcome != RUNNING:
        reset(sim, env, np.int64(NEXT_ARENA), observation)
    return reward, outcome


@kernel
def step_all(
    sim: Simulation,
    actions: np.ndarray,
    observations: np.ndarray,
    rewards: np.ndarray,
    outcomes: np.ndarray,
    final_observations: np.ndarray,
) -> None:
    """Step every environment. One that ends is reset, after its last observation is put aside."""
    for env in range(len(actions)):
        rewards[env], outcomes[env] = step(sim, env, actions[env], observations[env])
        if outcomes[env] != RUNNING:
            for column in range(observations.shape[1]):
                final_observations[env, column] = observations[env, column]
            reset(sim, env, np.int64(NEXT_ARENA), observations[env])


@inlined
def _lay_out(sim: Simulation, env: int, plan: Record) -> None:
    agent, bodies = sim.agents[env], sim.bodies[env]
    if not plan.is_stored:
        spawn(sim, env, plan)
    agent.n_bodies, agent.goals_left, agent.restless = plan.n_bodies, 0, False
    for index in range(plan.n_bodies):
        if plan.is_stored:
            bodies[index] = sim.layouts[plan.first + index]
        else:
            sim.layouts[plan.first + index] = bodies[index]
        agent.goals_left += bodies[index].role == GOOD_GOAL or bodies[index].role == MULTI_GOAL
        agent.restless |= bodies[index].moving
    plan.is_stored = not plan.is_random


@inlined
def _earn(agent: Record, reward: float) -> float:
    agent.health = min(max(agent.health + FULL_HEALTH * reward, 0.0), FULL_HEALTH)
    return reward


@inlined
def _meet_goals_and_zones(
    agent: Record, bodies: np.ndarray, near: np.ndarray, x: float, y: float, z: float
) -> tuple[float, int]:
    reward = 0.0
    for place in range(agent.n_near):
        body = bodies[near[place]]
        reach = RADIUS if body.role >= DEATH_ZONE else RADIUS + CONTACT_GAP
        if body.role == SOLID or not is_within(body, x, y, z, reach) or surface(body, x, y, z)[0] >= reach:
            continue
        if body.role == HOT_ZONE:
            reward += _earn(agent, min(10 * agent.tick_reward, -0.001))
        elif body.role == DEATH_ZONE:
            return reward + _earn(agent, -1.0), DEATH
        elif body.role == catalogue.BAD_GOAL:
            return reward + _earn(agent, -2 * body.half_x), BAD_GOAL
        else:
            reward += _earn(agent, 2 * body.half_x)
            agent.goals_left -= 1
            if body.role == GOOD_GOAL or agent.goals_left == 0:
                return reward, GOAL
            body.bottom = body.top = -FAR  # out of every ray's and body's way
            body.moving = False
    return reward, RUNNING
