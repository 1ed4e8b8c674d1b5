"""PPO with and without an LSTM on the delayed-cue task, and recordings of what the LSTM remembers."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.vec_env import DummyVecEnv

from infoatoms.agents.delayed_cue import CUE, DelayedCueEnv
from infoatoms.agents.learning import learn_more
from infoatoms.recordings import Recording


def make_agent(
    make_env: Callable[[], DelayedCueEnv], has_memory: bool, width: int, n_envs: int, seed: int, **ppo: Any
) -> PPO | RecurrentPPO:
    """An LSTM followed by a ReLU layer or, without memory, two ReLU layers; each `width` units wide."""
    envs = DummyVecEnv([make_env] * n_envs)
    algorithm, policy = (RecurrentPPO, "MlpLstmPolicy") if has_memory else (PPO, "MlpPolicy")
    layers = {"lstm_hidden_size": width, "net_arch": [width]} if has_memory else {"net_arch": [width, width]}
    network = {**layers, "activation_fn": torch.nn.ReLU}
    agent = algorithm(policy, envs, policy_kwargs=network, seed=seed, device="cpu", **ppo)
    envs.seed(seed * n_envs)  # they are numbered up from this, so neighbouring seeds would share episodes
    return agent


class Trials:
    """A fixed set of episodes, with the patterns of bits in turn. Actions do not change what is shown."""

    def __init__(self, env: DelayedCueEnv, repeats: int, seed: int) -> None:
        env.reset(seed=seed)
        self.patterns = np.tile(np.arange(len(env.gate)), repeats)
        self.answers = np.array(env.gate)[self.patterns]
        episodes = [
            [env.reset(options={"pattern": pattern})[0], *(env.step(0)[0] for _ in range(env.n_steps - 1))]
            for pattern in self.patterns
        ]
        self.observations = np.array(episodes).swapaxes(0, 1)  # (step, episode, column)

    def accuracy(self, policy: BasePolicy) -> float:
        """The share of episodes that the greedy policy answers rightly."""
        return float(np.mean(self._play(policy, greedy=True)[0] == self.answers))

    def record(self, policy: BasePolicy, seed: int, metadata: dict[str, Any] | None = None) -> Recording:
        """A row per step of a recurrent policy, with the action drawn at the end of that episode.

        `memory` is the LSTM's output from the step before, which is what meets that step's `cue`.
        """
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            actions, states = self._play(policy, greedy=False)
        outputs = [hidden[-1] for hidden, _cell in states]
        n_steps, n_episodes = self.observations.shape[:2]
        arrays = {
            "cue": self.observations[..., CUE].ravel(),
            "memory": np.concatenate([np.zeros_like(outputs[0]), *outputs[:-1]]),
            "action": np.tile(actions, n_steps),
            "answer": np.tile(self.answers, n_steps),
        }
        labels = {"step": np.arange(n_steps).repeat(n_episodes), "pattern": np.tile(self.patterns, n_steps)}
        episodes = np.tile(np.arange(n_episodes), n_steps)
        return Recording(arrays, episodes=episodes, labels=labels, metadata=metadata)

    def _play(self, policy: BasePolicy, greedy: bool) -> tuple[np.ndarray, list[Any]]:
        """Each episode's last action, and the policy's state after each step."""
        states: list[Any] = [None]
        for observations in self.observations:
            actions, state = policy.predict(observations, states[-1], deterministic=greedy)
            states.append(state)
        return actions, states[1:]


def learn(agent: PPO | RecurrentPPO, trials: Trials, max_steps: int) -> Iterator[tuple[int, float]]:
    """Train a rollout at a time, never past `max_steps`, giving the steps taken and the accuracy."""
    yield 0, trials.accuracy(agent.policy)
    rollout = agent.n_steps * agent.n_envs
    for _ in range(max_steps // rollout):
        learn_more(agent, rollout)
        yield agent.num_timesteps, trials.accuracy(agent.policy)
