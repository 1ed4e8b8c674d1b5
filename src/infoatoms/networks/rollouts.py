"""Recording a Stable-Baselines3 policy as it plays."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import torch

from infoatoms.errors import InputError
from infoatoms.networks.recorder import record
from infoatoms.networks.running import as_module, evaluating
from infoatoms.recordings import Recording


def record_episodes(
    model: Any,
    env: Any,
    layers: str | Iterable[str] | None = None,
    *,
    n_steps: int = 5000,
    deterministic: bool = False,
    seed: int = 0,
) -> Recording:
    """Let a Stable-Baselines3 model play `n_steps` in a Gymnasium environment, an id of one, or a `VecEnv`.

    A row holds the layers' response to an observation, and as the label `action` the greedy action for that
    same observation. Rows are grouped by episode. The environment is reset, so pass a spare one.
    `seed` fixes the environment and the sampled actions, but not the exploration of a DQN.
    """
    import gymnasium
    from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv, unwrap_vec_normalize

    if isinstance(env, str):
        with gymnasium.make(env) as made:
            return record_episodes(
                model, made, layers, n_steps=n_steps, deterministic=deterministic, seed=seed
            )
    if n_steps < 1:
        raise InputError(f"`n_steps` must be positive, not {n_steps}.")
    envs = env if isinstance(env, VecEnv) else DummyVecEnv([lambda: env])
    normalizer = model.get_vec_normalize_env() if hasattr(model, "get_vec_normalize_env") else None
    needs_normalizing = normalizer is not None and unwrap_vec_normalize(envs) is None
    observations, starts = [], [np.ones(envs.num_envs, dtype=bool)]
    with evaluating(as_module(model)):
        torch.manual_seed(seed)
        envs.seed(seed)
        seen, memory = envs.reset(), None
        for _ in range(-(-n_steps // envs.num_envs)):
            observations.append(normalizer.normalize_obs(seen) if needs_normalizing else seen)  # type: ignore[union-attr]
            actions, memory = model.predict(observations[-1], memory, starts[-1], deterministic)
            seen, _, ended, _ = envs.step(actions)
            starts.append(ended)
    return record_rollout(model, observations, starts[:-1], layers)


def record_rollout(
    model: Any, observations: Sequence[Any], starts: Sequence[np.ndarray], layers: str | Iterable[str] | None
) -> Recording:
    """Record a policy on the steps of parallel environments; `starts` marks each episode's first step."""

    def by_environment(steps: Sequence[np.ndarray]) -> np.ndarray:
        stacked = np.stack(steps, axis=1)
        return stacked.reshape(-1, *stacked.shape[2:])

    is_first = by_environment([np.ones_like(starts[0]), *starts[1:]]).astype(bool)
    inputs = (
        {key: by_environment([step[key] for step in observations]) for key in observations[0]}
        if isinstance(observations[0], Mapping)
        else by_environment(observations)
    )
    return record(model, inputs, layers, episodes=is_first.cumsum() - 1)
