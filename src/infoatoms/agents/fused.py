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
from infoatoms.agents.mlp import Mlp, UnsupportedError, read_mlp, require
from infoatoms.agents.updating import Updater, check_optimizer


class StockFallbackWarning(UserWarning):
    """A part of training runs in Stable-Baselines3's own, slower code."""


class FusedPPO(PPO):
    """Stable-Baselines3's `PPO`, with the same arguments and algorithm, compiled for small networks.

    Parameters
    ----------
    policy, env, learning_rate, n_steps, batch_size, n_epochs, gamma, gae_lambda
        As for `stable_baselines3.PPO`.
    clip_range, clip_range_vf, normalize_advantage, ent_coef, vf_coef, max_grad_norm, target_kl
        As for `stable_baselines3.PPO`, schedules included.
    use_sde, sde_sample_freq, rollout_buffer_class, rollout_buffer_kwargs, policy_kwargs
        As for `stable_baselines3.PPO`.
    stats_window_size, tensorboard_log, verbose, seed, device
        As for `stable_baselines3.PPO`. Only `device="cpu"` is compiled.

    Notes
    -----
    The update is compiled for an `MlpPolicy` of any widths and depth, with vector observations, `Discrete`
    actions and Adam without weight decay. Its activation may be ReLU, Tanh, LeakyReLU, ELU or Sigmoid. The
    rollout is compiled too if the environment is an unwrapped `ArenaVecEnv`. Anything else, such as a
    frozen parameter or a hook, sends that part to the stock code, with a `StockFallbackWarning` that gives
    the reason.

    A compiled rollout is one call, so callbacks cannot look at its steps:

    - A callback whose `_on_step` only returns True, or that sets `needs_every_step = False`, gets one
      `_on_step` after each rollout. Its `locals` hold the last step, as in the stock trainer, but an
      ending's info has only `episode`.
    - `CheckpointCallback`, `EvalCallback`, `EveryNTimesteps` and the progress bar fire at their usual step
      counts.
    - Any other callback gets the stock rollout, with the warning.

    Actions are drawn from NumPy's generator rather than torch's, so one seed gives the two trainers
    different runs. A run repeats exactly on one machine. An update that reaches NaN raises
    `DivergenceError` and leaves the last good weights.

    Examples
    --------
    >>> from infoatoms.arena import ArenaVecEnv
    >>> FusedPPO("MlpPolicy", ArenaVecEnv("xor2"), seed=0, device="cpu").learn(4096).num_timesteps
    4096
    """

    def _setup_model(self) -> None:
        super()._setup_model()
        self._updater: Updater | None = None
        self._reasons_given: set[str] = set()

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "_updater", "_reasons_given"]

    def collect_rollouts(
        self, env: VecEnv, callback: BaseCallback, rollout_buffer: RolloutBuffer, n_rollout_steps: int
    ) -> bool:
        """Fill the rollout buffer. `learn` calls this.

        Parameters
        ----------
        env, callback, rollout_buffer, n_rollout_steps
            As for `stable_baselines3.PPO.collect_rollouts`.

        Returns
        -------
        bool
            False if a callback stopped the training.
        """
        try:
            mlp = self._checked_mlp(rollout_buffer)
            simulator = simulator_of(env, self, rollout_buffer)
            require(n_rollout_steps == rollout_buffer.buffer_size, "n_steps is not the buffer's size")
            counting, per_rollout = sort_callbacks(callback)
        except UnsupportedError as reason:
            self._warn_once(f"FusedPPO uses the stock rollout, which is far slower, because {reason}.")
            return super().collect_rollouts(env, callback, rollout_buffer, n_rollout_steps)
        callback.on_rollout_start()
        collect_rollout(self, simulator, mlp, self._updater_for(mlp), rollout_buffer)
        shown = {"env": env, "rollout_buffer": rollout_buffer, "n_steps": n_rollout_steps}
        callback.update_locals({**shown, **last_step(self, simulator, rollout_buffer)})
        if not (self._count_steps(counting, n_rollout_steps) and _all_continue(per_rollout)):
            return False
        callback.on_rollout_end()
        return True

    def train(self) -> None:
        """Update the policy from the rollout buffer. `learn` calls this."""
        try:
            mlp = self._checked_mlp(self.rollout_buffer)
            check_optimizer(self.policy.optimizer, mlp.parameters)
        except UnsupportedError as reason:
            self._warn_once(f"FusedPPO uses the stock update, which is far slower, because {reason}.")
            return super().train()
        self._update_learning_rate(self.policy.optimizer)
        for name, value in self._updater_for(mlp).update(self, mlp).items():
            self.logger.record(f"train/{name}", value)
        self.logger.record("train/n_updates", self._n_updates, exclude="tensorboard")

    def _checked_mlp(self, buffer: Any) -> Mlp:
        require(type(buffer) is RolloutBuffer, f"the rollout buffer is a {type(buffer).__name__}")
        return read_mlp(self.policy)

    def _updater_for(self, mlp: Mlp) -> Updater:
        buffer = self.rollout_buffer
        size = mlp.architecture, min(self.batch_size or np.inf, buffer.buffer_size * buffer.n_envs)
        if self._updater is None or (self._updater.architecture, self._updater.batch_size) != size:
            self._updater = Updater(*size)  # type: ignore[arg-type]
        return self._updater

    def _count_steps(self, callbacks: list[BaseCallback], n_steps: int) -> bool:
        if not callbacks:
            self.num_timesteps += n_steps * self.n_envs
            return True
        for _ in range(n_steps):
            self.num_timesteps += self.n_envs
            if not _all_continue(callbacks):
                return False
        return True

    def _warn_once(self, message: str) -> None:
        if message not in self._reasons_given:
            self._reasons_given.add(message)
            warnings.warn(message, StockFallbackWarning, stacklevel=3)


def _all_continue(callbacks: list[BaseCallback]) -> bool:
    """Call every callback, even after one has asked to stop."""
    answers = [each.on_step() for each in callbacks]
    return all(answers)
