"""Where an agent trains and is tested: arenas on either backend, or any Gymnasium environment."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, NamedTuple

import gymnasium
import numpy as np
import torch
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv

from infoatoms import arena
from infoatoms.agents.kernels import rollout
from infoatoms.agents.kernels.acting import GREEDY, Actor
from infoatoms.agents.mlp import UnsupportedError, compiled_actor
from infoatoms.errors import InputError

Generator = np.random.Generator


class Episode(NamedTuple):
    """Row t holds an observation and the action that was taken in answer to it."""

    observations: np.ndarray
    actions: np.ndarray
    reward: float
    success: bool


# Plays the numbered arena: greedily or, given a generator, with actions drawn from the policy.
Player = Callable[[int, Generator | None], Episode]


class Course:
    """A task's numbered arenas, in an environment kept for testing. An episode is cut at `max_steps`."""

    layout: Any = None

    def __init__(self, name: str, n_arenas: int, env: gymnasium.Env, max_steps: int) -> None:
        self.name, self.n_arenas, self.env, self.max_steps = name, n_arenas, env, max_steps

    def new_env(self, seed: int) -> gymnasium.Env:
        """Make another Gymnasium environment of the task.

        Parameters
        ----------
        seed
            For an environment that is seeded as it starts.

        Returns
        -------
        gymnasium.Env
            Close it when done.
        """
        raise NotImplementedError

    def training_env(self, n_envs: int, seed: int) -> VecEnv:
        """Make the vector environment that a model trains on.

        Parameters
        ----------
        n_envs
            The number of copies.
        seed
            The first copy's seed. The others count up from it.

        Returns
        -------
        stable_baselines3.common.vec_env.VecEnv
            Close it when done.
        """
        envs = DummyVecEnv([partial(self._monitored_env, seed + index) for index in range(n_envs)])
        envs.seed(seed)
        return envs

    def player(self, policy: ActorCriticPolicy) -> Player:
        """Make a function that plays one episode. Make a new one whenever the weights have changed.

        Parameters
        ----------
        policy
            A model's `policy`.

        Returns
        -------
        callable
            It takes an arena's number, and a NumPy generator from which to draw actions, or None for greedy
            play. It returns an episode, as `play_greedily` does.
        """
        return partial(self._play_in_python, policy)

    def play_greedily(self, policy: ActorCriticPolicy) -> list[Episode]:
        """Play each arena once, always taking the likeliest action.

        Parameters
        ----------
        policy
            A model's `policy`.

        Returns
        -------
        list of Episode
            Each has `observations` (steps, columns), the `actions` taken in answer, its total `reward` and
            its `success`.
        """
        play = self.player(policy)
        return [play(index, None) for index in range(self.n_arenas)]

    def close(self) -> None:
        """Close the environment that is kept for testing."""
        self.env.close()

    def _monitored_env(self, seed: int) -> gymnasium.Env:
        return Monitor(self.new_env(seed))

    def _reset(self, index: int, seed: int) -> np.ndarray:
        return self.env.reset(seed=seed)[0]

    def _is_success(self, reward: float, info: Mapping[str, Any]) -> bool:
        return bool(info.get("is_success", False))

    def _play_in_python(self, policy: ActorCriticPolicy, index: int, rng: Generator | None) -> Episode:
        seed = _episode_seed(index, rng)
        observations, actions, total, ended = [self._reset(index, seed)], [], 0.0, False
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            while not ended:
                actions.append(policy.predict(observations[-1], deterministic=rng is None)[0][()])
                observation, reward, terminated, truncated, info = self.env.step(actions[-1])
                observations.append(np.array(observation))
                total += float(reward)
                ended = terminated or truncated or len(actions) == self.max_steps
        return Episode(np.array(observations[:-1]), np.array(actions), total, self._is_success(total, info))


def _episode_seed(index: int, rng: Generator | None) -> int:
    """Greedy play always meets the same start, even in an arena with random parts."""
    return index if rng is None else int(rng.integers(2**31))


@dataclass(frozen=True)
class ArenaOptions:
    """The backend and the rays of an `ArenaCourse`.

    Attributes
    ----------
    backend, player, rays_per_side, ray_max_degrees
        As for `infoatoms.arena.make_env`.

    Examples
    --------
    >>> ArenaCourse("xor2", ArenaOptions(rays_per_side=2)).layout.n_rays
    5
    """

    backend: str = "simulator"
    player: str | None = None
    rays_per_side: int = 1
    ray_max_degrees: float = 90


class ArenaCourse(Course):
    """An Animal-AI task on which `train_curriculum` trains and tests an agent.

    Parameters
    ----------
    task
        Anything that `infoatoms.arena.load_task` takes. Merged arenas are one episode, and count as one
        arena.
    options
        The backend and the rays. By default, the simulator with three rays.
    max_steps
        The step at which a test episode is cut, and counts as a failure.

    Examples
    --------
    >>> ArenaCourse("xor3").n_arenas
    8
    """

    def __init__(self, task: Any, options: ArenaOptions | None = None, max_steps: int = 2000) -> None:
        self.task, self.options = arena.load_task(task), options or ArenaOptions()
        env = self.new_env(0)
        super().__init__(self.task.name, len(self.task.starts), env, max_steps)
        self.layout = env.layout

    def new_env(self, seed: int) -> Any:
        return arena.make_env(self.task, seed=seed, **asdict(self.options))

    def training_env(self, n_envs: int, seed: int) -> VecEnv:
        options = self.options
        if options.backend != "simulator":
            return super().training_env(n_envs, seed)
        return arena.ArenaVecEnv(self.task, n_envs, seed, options.rays_per_side, options.ray_max_degrees)

    def player(self, policy: ActorCriticPolicy) -> Player:
        if self.options.backend != "simulator" or policy.observation_space.shape != (self.layout.size,):
            return super().player(policy)
        try:
            return partial(self._play_compiled, compiled_actor(policy))
        except UnsupportedError:
            return super().player(policy)

    def _reset(self, index: int, seed: int) -> np.ndarray:
        return self.env.reset(seed=seed, options={"arena": self.task.starts[index]})[0]

    def _play_compiled(self, actor: Actor, index: int, rng: Generator | None) -> Episode:
        simulator = self.env.simulator  # type: ignore[attr-defined]
        simulator.seed(0, _episode_seed(index, rng))
        index = self.task.starts[index]
        draws = np.full(self.max_steps, GREEDY) if rng is None else rng.random(self.max_steps)
        observations = np.empty((self.max_steps + 1, self.layout.size), np.float32)
        actions = np.empty(self.max_steps, np.int64)
        steps, reward, success = rollout.play(actor, simulator.state, index, draws, observations, actions)
        simulator.after_spawning()
        return Episode(observations[:steps].copy(), actions[:steps].copy(), reward, success)


class GymnasiumCourse(Course):
    """A Gymnasium environment on which `train_curriculum` trains and tests an agent.

    Observations are flattened. The task's "arenas" are its starts under the seeds 0, 1, 2 and so on.

    Parameters
    ----------
    name
        A registered id, or `module:Id` if importing that module registers it.
    starts
        The number of seeded starts in a test.
    solved_at
        The reward of a successful episode. Without it, the environment's `is_success` decides or, failing
        that, its registered reward threshold. With none of the three, no episode succeeds.
    options
        Keywords for `gymnasium.make`.
    max_steps
        The step at which a test episode is cut.

    Examples
    --------
    >>> GymnasiumCourse("CartPole-v1", starts=10, solved_at=200).n_arenas
    10
    """

    def __init__(
        self,
        name: str,
        starts: int = 4,
        solved_at: float | None = None,
        options: Mapping[str, Any] | None = None,
        max_steps: int = 2000,
    ) -> None:
        self.name, self.solved_at, self.options = name, solved_at, dict(options or {})
        super().__init__(name, starts, self.new_env(0), max_steps)

    def new_env(self, seed: int) -> gymnasium.Env:
        try:
            return gymnasium.wrappers.FlattenObservation(gymnasium.make(self.name, **self.options))
        except (gymnasium.error.Error, ImportError, TypeError) as error:
            raise InputError(
                f"Gymnasium cannot make {self.name!r}: {error} Check its id and options."
            ) from error

    def _is_success(self, reward: float, info: Mapping[str, Any]) -> bool:
        if self.solved_at is not None:
            return reward >= self.solved_at
        threshold = self.env.spec.reward_threshold if self.env.spec else None
        return bool(info.get("is_success", threshold is not None and reward >= threshold))
