"""A compiled rollout on the arena simulator, left where Stable-Baselines3 would have put it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from stable_baselines3.common.buffers import RolloutBuffer

from infoatoms.agents.kernels import rollout
from infoatoms.agents.kernels.acting import build_actor
from infoatoms.agents.kernels.update import estimate_advantages
from infoatoms.agents.mlp import Mlp, require
from infoatoms.arena import ArenaVecEnv
from infoatoms.arena.envs.simulator import Simulator

if TYPE_CHECKING:
    from infoatoms.agents.updating import Updater


def simulator_of(env: Any, model: Any, buffer: RolloutBuffer) -> Simulator:
    """The simulator behind an environment, if stepping it directly skips no wrapper, override or check."""
    require(type(env) is ArenaVecEnv, f"the environment is a {type(env).__name__}, not an ArenaVecEnv")
    shapes = {np.shape(model._last_obs), (buffer.n_envs, *buffer.obs_shape), (env.num_envs, env.layout.size)}
    is_ready = len(shapes) == 1 and model.action_space == env.action_space and env.reset_infos[-1]
    require(is_ready, "the model has not reset this environment")
    return env.simulator


def collect_rollout(
    model: Any, simulator: Simulator, mlp: Mlp, updater: Updater, buffer: RolloutBuffer
) -> None:
    """Fill the buffer, advantages included, and update the model's last observation and episode log."""
    shape = n_steps, n_envs = buffer.buffer_size, buffer.n_envs
    observations = np.empty((n_steps + 1, *model._last_obs.shape), np.float32)
    starts = np.empty((n_steps + 1, n_envs), np.float32)
    observations[0], starts[0] = model._last_obs, model._last_episode_starts
    actions, probabilities = np.empty(shape, np.int64), np.empty(shape, np.float32)
    rewards, advantages = np.empty(shape, np.float32), np.empty(shape, np.float32)
    endings = np.empty(n_steps * n_envs, rollout.ENDING)

    updater.weights.read(mlp.parameters)
    actor = build_actor(updater.weights.network, mlp.input_scale)
    draws = np.random.random(shape)  # noqa: NPY002  (the generator that Stable-Baselines3 seeds)
    n_ended = rollout.collect(
        actor, simulator.state, draws, observations, starts, actions, probabilities, rewards, endings
    )
    simulator.after_spawning()
    values = updater.values(observations, mlp.input_scale)
    estimate_advantages(rewards, values, starts, float(buffer.gamma), float(buffer.gae_lambda), advantages)

    buffer.observations, buffer.episode_starts, buffer.values = observations[:-1], starts[:-1], values[:-1]
    buffer.actions, buffer.log_probs, buffer.rewards = actions[..., None], np.log(probabilities), rewards
    buffer.advantages, buffer.returns = advantages, advantages + values[:-1]
    buffer.pos, buffer.full, buffer.generator_ready = n_steps, True, False
    model._last_obs, model._last_episode_starts = observations[-1].copy(), starts[-1].astype(bool)
    ended = endings[:n_ended]
    totals = zip(ended["reward"].tolist(), ended["steps"].tolist(), strict=True)
    model.ep_info_buffer.extend([{"r": reward, "l": steps} for reward, steps in totals])
    model.ep_success_buffer.extend(ended["success"].tolist())


def last_step(model: Any, simulator: Simulator, buffer: RolloutBuffer) -> dict[str, Any]:
    """What callbacks find in `locals` after a stock rollout. An ending's info has the episode's totals."""
    agents, dones = simulator.state.agents, model._last_episode_starts
    actions = buffer.actions[-1]
    return {
        "obs_tensor": torch.from_numpy(buffer.observations[-1]),
        "actions": actions,
        "clipped_actions": actions[:, 0],
        "log_probs": torch.from_numpy(buffer.log_probs[-1]),
        "values": torch.from_numpy(buffer.values[-1, :, None]),
        "new_obs": model._last_obs,
        "rewards": buffer.rewards[-1],
        "dones": dones,
        "infos": [
            {"episode": {"r": float(agent["last_reward"]), "l": int(agent["last_steps"])}} if done else {}
            for agent, done in zip(agents, dones, strict=True)
        ],
    }
