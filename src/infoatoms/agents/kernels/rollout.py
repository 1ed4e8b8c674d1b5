"""The actor and the arena simulator in one loop."""

import numpy as np

from infoatoms.agents.kernels.acting import Actor, choose
from infoatoms.agents.kernels.compiling import arena_kernel
from infoatoms.arena import engine
from infoatoms.arena.physics.state import Simulation

ENDING = np.dtype([("reward", np.float64), ("steps", np.int64), ("success", np.bool_)], align=True)


@arena_kernel
def collect(
    actor: Actor,
    sim: Simulation,
    draws: np.ndarray,
    observations: np.ndarray,
    starts: np.ndarray,
    actions: np.ndarray,
    probabilities: np.ndarray,
    rewards: np.ndarray,
    endings: np.ndarray,
) -> int:
    """Fill (step, env) arrays, and return how many episodes ended.

    `observations` and `starts` come with their first step filled in, and have one step more than the rest.
    """
    n_ended = 0
    for step in range(draws.shape[0]):
        for env in range(draws.shape[1]):
            action, probabilities[step, env] = choose(actor, observations[step, env], draws[step, env])
            rewards[step, env], outcome = engine.step_and_reset(sim, env, action, observations[step + 1, env])
            actions[step, env], starts[step + 1, env] = action, outcome != engine.RUNNING
            if outcome != engine.RUNNING:
                agent, ending = sim.agents[env], endings[n_ended]
                ending.reward, ending.steps = agent.last_reward, agent.last_steps
                ending.success = outcome == engine.GOAL
                n_ended += 1
    return n_ended


@arena_kernel
def play(
    actor: Actor,
    sim: Simulation,
    arena: int,
    draws: np.ndarray,
    observations: np.ndarray,
    actions: np.ndarray,
) -> tuple[int, float, bool]:
    """One episode of at most `len(draws)` steps. Returns its length, its reward and whether it succeeded."""
    env, outcome, steps = np.int64(0), engine.RUNNING, 0
    engine.reset(sim, env, arena, observations[0])
    while outcome == engine.RUNNING and steps < len(draws):
        actions[steps] = choose(actor, observations[steps], draws[steps])[0]
        outcome = engine.step(sim, env, actions[steps], observations[steps + 1])[1]
        steps += 1
    return steps, sim.agents[env].episode_reward, outcome == engine.GOAL
