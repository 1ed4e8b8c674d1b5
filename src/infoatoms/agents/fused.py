"""Stable-Baselines3's PPO, with its rollout and update compiled."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
from stable_baselines3 import PPO
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv

from infoatoms.agents.callbacks import sort_callbacks
from infoatoms.agents.collecting import collect_rollout, last_step, simulator_of
from infoatoms.agents.mirror import Anatomy, UnsupportedError, dissect, require
from infoatoms.agents.updating import Learner, check_optimizer


class StockFallbackWarning(UserWarning):
    """A part of training runs in Stable-Baselines3's own, slower code."""


class FusedPPO(PPO):
    """`PPO` with the same arguments and the same algorithm, compiled for small networks.

    The update is compiled for an `MlpPolicy` with vector observations, discrete actions and Adam. The
    rollout is compiled too if the environment is the arena simulator. Anything else goes to the stock
    code, with a `StockFallbackWarning` that gives the reason.

    A callback's `_on_step` is called once a rollout if it only returns True, or if the callback sets
    `needs_every_step = False`. Stable-Baselines3's checkpoint, evaluation and progress callbacks fire
    as usual. Any other callback gets the stock rollout.

    >>> from infoatoms.arena import ArenaVecEnv
    >>> FusedPPO("MlpPolicy", ArenaVecEnv("xor2"), seed=0, device="cpu").learn(4096).num_timesteps
    4096
    """

    def _setup_model(self) -> None:
        super()._setup_model()
        self._learner: Learner | None = None
        self._reasons_given: set[str] = set()

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "_learner", "_reasons_given"]

    def collect_rollouts(
        self, env: VecEnv, callback: BaseCallback, rollout_buffer: RolloutBuffer, n_rollout_steps: int
    ) -> bool:
        try:
            anatomy = self._anatomy(rollout_buffer)
            simulator = simulator_of(env, self, rollout_buffer)
            require(n_rollout_steps == rollout_buffer.buffer_size, "n_steps is not the buffer's size")
            counting, content = sort_callbacks(callback)
        except UnsupportedError as reason:
            self._warn_once(f"FusedPPO uses the stock rollout, which is far slower, because {reason}.")
            return super().collect_rollouts(env, callback, rollout_buffer, n_rollout_steps)
        callback.on_rollout_start()
        collect_rollout(self, simulator, anatomy, self._learner_for(anatomy), rollout_buffer)
        shown = {"env": env, "rollout_buffer": rollout_buffer, "n_steps": n_rollout_steps}
        callback.update_locals({**shown, **last_step(self, simulator, rollout_buffer)})
        if not self._count_steps(counting, n_rollout_steps) or not all([each.on_step() for each in content]):  # noqa: C419
            return False
        callback.on_rollout_end()
        return True

    def train(self) -> None:
        try:
            anatomy = self._anatomy(self.rollout_buffer)
            check_optimizer(self.policy.optimizer, anatomy.parameters)
        except UnsupportedError as reason:
            self._warn_once(f"FusedPPO uses the stock update, which is far slower, because {reason}.")
            return super().train()
        self._update_learning_rate(self.policy.optimizer)
        for name, value in self._learner_for(anatomy).update(self, anatomy).items():
            self.logger.record(f"train/{name}", value)
        self.logger.record("train/n_updates", self._n_updates, exclude="tensorboard")

    def _anatomy(self, buffer: Any) -> Anatomy:
        require(type(buffer) is RolloutBuffer, f"the rollout buffer is a {type(buffer).__name__}")
        return dissect(self.policy)

    def _learner_for(self, anatomy: Anatomy) -> Learner:
        buffer = self.rollout_buffer
        size = anatomy.architecture, min(self.batch_size or np.inf, buffer.buffer_size * buffer.n_envs)
        if self._learner is None or (self._learner.architecture, self._learner.batch_size) != size:
            self._learner = Learner(*size)  # type: ignore[arg-type]
        return self._learner

    def _count_steps(self, callbacks: list[BaseCallback], n_steps: int) -> bool:
        if not callbacks:
            self.num_timesteps += n_steps * self.n_envs
            return True
        for _ in range(n_steps):
            self.num_timesteps += self.n_envs
            if not all([each.on_step() for each in callbacks]):  # noqa: C419  (every callback must run)
                return False
        return True

    def _warn_once(self, message: str) -> None:
        if message not in self._reasons_given:
            self._reasons_given.add(message)
            warnings.warn(message, StockFallbackWarning, stacklevel=3)
