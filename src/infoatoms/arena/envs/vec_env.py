"""Many simulated arenas as one Stable-Baselines3 `VecEnv`, stepped in a single compiled call."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from infoatoms.arena import engine
from infoatoms.arena.envs.env import METADATA, check_render_mode
from infoatoms.arena.envs.layout import N_ACTIONS, check_action
from infoatoms.arena.envs.rendering import picture
from infoatoms.arena.envs.simulator import Simulator, ending_info
from infoatoms.arena.files.tasks import TaskSpec
from infoatoms.arena.physics.state import Simulation
from infoatoms.errors import InputError


class ArenaVecEnv(VecEnv):
    """Copies of `ArenaEnv` as one Stable-Baselines3 `VecEnv`, stepped in a single compiled call.

    Each copy is reset as it ends, and its last info has `episode` totals, so no `Monitor` is needed.

    Parameters
    ----------
    task, rays_per_side, ray_max_degrees, render_mode
        As for `ArenaEnv`.
    n_envs
        The number of copies. Copy i starts its cycle of arenas at episode i.
    seed
        The first copy's seed, for random items. The others count up from it.

    Attributes
    ----------
    task, layout, simulation
        As for `ArenaEnv`. All state is in `simulation`, so kernels may step it with `engine` between calls.

    Examples
    --------
    >>> envs = ArenaVecEnv("xor2", n_envs=4, seed=0)
    >>> envs.reset().shape
    (4, 31)
    >>> observations, rewards, dones, infos = envs.step(np.array([3, 6, 6, 3]))
    >>> dones.tolist()
    [False, False, False, False]
    """

    def __init__(
        self,
        task: TaskSpec,
        n_envs: int = 1,
        seed: int | None = None,
        rays_per_side: int = 1,
        ray_max_degrees: float = 90,
        render_mode: str | None = None,
    ) -> None:
        if not isinstance(n_envs, Integral) or n_envs < 1:
            raise InputError(f"n_envs is {n_envs!r}; give a whole number, at least 1.")
        self.render_mode = check_render_mode(render_mode)
        self.simulator: Simulator = Simulator(task, n_envs, rays_per_side, ray_max_degrees)
        self.task, self.layout = self.simulator.task, self.simulator.layout
        self.simulation: Simulation = self.simulator.state
        super().__init__(n_envs, self.layout.space(), gymnasium.spaces.Discrete(N_ACTIONS))
        self.metadata = METADATA | self.metadata
        self._final_observations: np.ndarray = np.empty((n_envs, self.layout.size), np.float32)
        self._actions: np.ndarray = np.zeros(n_envs, np.int64)
        if seed is not None:
            self.seed(seed)

    def reset(self) -> np.ndarray:
        """Start an episode in every copy, and return the observations, of shape (n_envs, layout.size)."""
        observations = np.empty_like(self._final_observations)
        for env, (seed, options) in enumerate(zip(self._seeds, self._options, strict=True)):
            if seed is not None:
                self.simulator.seed(env, seed)
            self.reset_infos[env] = self.simulator.reset(env, options, observations[env])
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        """Check and keep the actions for `step_wait`. `step` calls both.

        Parameters
        ----------
        actions
            One for each copy.
        """
        if not isinstance(actions, np.ndarray) and hasattr(actions, "tolist"):
            actions = actions.tolist()  # NumPy cannot view a tensor on a GPU
        actions = np.asarray(actions).reshape(-1)
        if len(actions) != self.num_envs:
            raise InputError(f"Got {len(actions)} actions for {self.num_envs} environments; give one each.")
        if actions.dtype.kind not in "iu" or actions.min() < 0 or actions.max() >= N_ACTIONS:
            for action in actions:
                check_action(action)
        self._actions[:] = actions

    def step_wait(self) -> VecEnvStepReturn:
        """Step every copy, and return the observations, rewards, dones and infos."""
        if not self.reset_infos[-1]:
            raise gymnasium.error.ResetNeeded("There is no episode yet. Call reset() first.")
        observations = np.empty_like(self._final_observations)
        rewards, outcomes = np.empty(self.num_envs, np.float32), np.empty(self.num_envs, np.int8)
        engine.step_all(
            self.simulation, self._actions, observations, rewards, outcomes, self._final_observations
        )
        infos: list[dict[str, Any]] = list(map(dict.copy, [{}] * self.num_envs))  # faster than a loop
        ended = outcomes.nonzero()[0]
        if len(ended):
            self._describe_endings(ended, outcomes, infos)
        return observations, rewards, outcomes != engine.RUNNING, infos

    def _describe_endings(self, ended: np.ndarray, outcomes: np.ndarray, infos: list[dict[str, Any]]) -> None:
        agents = self.simulation.agents
        fields = (
            agents[name][ended].tolist() for name in ("last_arena", "last_reward", "last_steps", "arena")
        )
        for env, outcome, final, arena, reward, steps, next_arena in zip(
            ended.tolist(), outcomes[ended].tolist(), self._final_observations[ended], *fields, strict=True
        ):
            info = infos[env] = ending_info(arena, outcome)
            info["terminal_observation"], info["TimeLimit.truncated"] = final, False
            info["episode"] = {"r": reward, "l": steps}
            self.reset_infos[env] = {"arena": next_arena}
        self.simulator.after_spawning()

    def get_images(self) -> Sequence[np.ndarray]:
        """Draw each copy from above."""
        return [picture(self.simulator, env) for env in range(self.num_envs)]

    def close(self) -> None:
        """There is nothing to release."""

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """Return an attribute of this object, once for each copy.

        Parameters
        ----------
        attr_name, indices
            As for Stable-Baselines3's `VecEnv`.
        """
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Raise `InputError`, since the copies are not separate objects."""
        raise _no_separate_environments(f"set {attr_name}")

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """Raise `InputError`, since the copies are not separate objects."""
        raise _no_separate_environments(f"call {method_name}")

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper], indices: VecEnvIndices = None
    ) -> list[bool]:
        """True for Monitor, whose episode totals this class reports itself."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]


def _no_separate_environments(action: str) -> InputError:
    return InputError(
        f"ArenaVecEnv has no separate environment objects to {action} on. Use a DummyVecEnv of ArenaEnv."
    )
