"""Recording a Stable-Baselines3 policy as it plays."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from infoatoms.errors import InputError
from infoatoms.networks.recorder import record
from infoatoms.networks.running import as_module, evaluating
from infoatoms.optional import require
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
    """Let a Stable-Baselines3 model play, and record its layers at each observation.

    Parameters
    ----------
    model
        A Stable-Baselines3 algorithm or policy. Its `VecNormalize`, if it has one, is applied.
    env
        A Gymnasium environment, the id of one, or a `VecEnv`. It is reset, so pass a spare one.
    layers
        As for `record`. By default, those that choose the action.
    n_steps
        The steps to play in all, rounded up to a multiple of the number of parallel environments.
    deterministic
        Play the greedy actions, rather than sample or explore.
    seed
        Fixes the environment and the actions played.

    Returns
    -------
    Recording
        A row per step, grouped by episode. The label `action` is the greedy action for that row's
        observation, whichever was played. A recurrent policy's memory starts empty in each episode.

    Examples
    --------
    >>> from stable_baselines3 import PPO
    >>> import infoatoms as ia
    >>> agent = PPO("MlpPolicy", "CartPole-v1", seed=0)
    >>> ia.record_episodes(agent, "CartPole-v1", n_steps=50)["mlp_extractor.policy_net.1"].shape
    (50, 64)
    """
    require("record_episodes", "stable_baselines3")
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
    with evaluating(as_module(model)), _seeded_exploration(model, seed):
        torch.manual_seed(seed)
        envs.seed(seed)
        seen, memory = envs.reset(), None
        for _ in range(-(-n_steps // envs.num_envs)):
            observations.append(normalizer.normalize_obs(seen) if needs_normalizing else seen)  # type: ignore[union-attr]
            actions, memory = model.predict(observations[-1], memory, starts[-1], deterministic)
            seen, _, ended, _ = envs.step(actions)
            starts.append(ended)
    return record_rollout(model, observations, starts[:-1], layers)


@contextmanager
def _seeded_exploration(model: Any, seed: int) -> Iterator[None]:
    """A DQN explores with NumPy's global generator and its action space's. Both come back as they were."""
    state, space = np.random.get_state(), model.action_space  # noqa: NPY002
    np.random.seed(seed)  # noqa: NPY002
    model.action_space = copy.deepcopy(space)
    model.action_space.seed(seed)
    try:
        yield
    finally:
        np.random.set_state(state)  # noqa: NPY002
        model.action_space = space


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
