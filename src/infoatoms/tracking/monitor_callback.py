"""A layer profile at intervals of Stable-Baselines3 training, logged to MLflow."""

from __future__ import annotations

import copy
from collections import deque
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm

from infoatoms.errors import InputError
from infoatoms.networks import Profile, profile_layers
from infoatoms.networks.layers import find_layers
from infoatoms.networks.rollouts import record_rollout
from infoatoms.tracking.monitor_log import ProfileLog


class MonitorCallback(ProfileLog, BaseCallback):
    """Profile a Stable-Baselines3 policy as it trains, and log the profiles to MLflow.

    The samples are the latest observations of the training, and the target is the greedy action. The callback
    takes no step in any environment, and leaves the training unchanged.

    Parameters
    ----------
    layers, options
        As for `profile_layers`.
    every
        Environment steps between profiles. The first is taken once `n_samples` have been seen, and the last
        when training ends.
    n_samples
        How many of the latest observations are used.
    experiment, run_name, root
        As for `Monitor`.

    Notes
    -----
    It logs the metrics of `Monitor`, and `episode_reward`, the mean over recent training episodes. A
    recurrent policy's memory starts empty in each episode, also in one that began before the latest samples.

    Examples
    --------
    >>> from stable_baselines3 import PPO
    >>> callback = MonitorCallback("mlp_extractor.policy_net.1", n_samples=256, experiment=None)
    >>> model = PPO("MlpPolicy", "CartPole-v1", n_steps=256, policy_kwargs={"net_arch": [4]}, seed=0)
    >>> _ = model.learn(256, callback=callback)
    >>> callback.history["step"].unique().tolist()
    [0, 256]
    """

    needs_every_step = False  # lets FusedPPO keep its compiled rollouts

    def __init__(
        self,
        layers: str | Iterable[str] | None = None,
        *,
        every: int = 10_000,
        n_samples: int = 2048,
        experiment: str | None = "monitors",
        run_name: str | None = None,
        root: str | Path = ".",
        **options: Any,
    ) -> None:
        if min(every, n_samples) < 1:
            raise InputError(f"`every` and `n_samples` must be at least 1, not {every} and {n_samples}.")
        self._layers = layers if layers is None or isinstance(layers, str) else list(layers)
        self._every, self._n_samples, self._options = every, n_samples, options
        settings = {"layers": self._layers, "every": every, "n_samples": n_samples, **options}
        super().__init__(experiment, run_name, root, settings)

    def _on_training_start(self) -> None:
        find_layers(self.model.policy, self._layers)  # a wrong name fails now, not thousands of steps in
        self._window = -(-self._n_samples // self.model.n_envs)
        self._observations: deque[Any] = deque(maxlen=self._window)
        self._starts: deque[np.ndarray] = deque(maxlen=self._window)
        self._last_step: int | None = None

    def _on_rollout_start(self) -> None:
        self._trained_steps = self.model.num_timesteps  # the weights stay as they are until the rollout ends

    def _on_step(self) -> bool:
        if not isinstance(self.model, OnPolicyAlgorithm):
            self._observations.append(copy.deepcopy(self.locals["new_obs"]))
            # After an ending, the new observation is the next episode's first.
            self._starts.append(self.locals["dones"].copy())
        return True

    def _on_rollout_end(self) -> None:
        if isinstance(self.model, OnPolicyAlgorithm):
            self._keep_rollout(self.model.rollout_buffer)
        is_due = self._last_step is None or self._trained_steps - self._last_step >= self._every
        if is_due and len(self._starts) == self._window:
            self._last_step = self._trained_steps
            self._log_profile(self._trained_steps)

    def _keep_rollout(self, buffer: Any) -> None:
        def latest(values: np.ndarray, space: Any) -> np.ndarray:
            """The buffer gives a Discrete observation an axis that the environment's does not have."""
            return values[-self._window :].reshape(-1, buffer.n_envs, *space.shape).copy()

        space: Any = self.model.observation_space
        if isinstance(buffer.observations, dict):
            parts = {key: latest(values, space[key]) for key, values in buffer.observations.items()}
            steps = zip(*parts.values(), strict=True)
            self._observations.extend(dict(zip(parts, step, strict=True)) for step in steps)
        else:
            self._observations.extend(latest(buffer.observations, space))
        self._starts.extend(buffer.episode_starts[-self._window :].copy())

    def _on_training_end(self) -> None:
        if self._starts:
            self._log_profile(self.model.num_timesteps)
        self.close()

    def _log_profile(self, step: int) -> None:
        rewards = [episode["r"] for episode in self.model.ep_info_buffer or ()]
        metrics = {"episode_reward": float(np.mean(rewards))} if rewards else {}
        self._add(step, self._profile, metrics)

    def _profile(self) -> Profile:
        recording = record_rollout(self.model, list(self._observations), list(self._starts), self._layers)
        return profile_layers(recording, **self._options)
