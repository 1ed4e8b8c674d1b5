"""An environment whose rewards are NaN for one seed of training."""

import math

import gymnasium
from gymnasium.envs.classic_control import CartPoleEnv

FAULTY_SEED = 101  # above the seeds of the test episodes


class FaultyCartPole(CartPoleEnv):
    is_faulty = False

    def reset(self, *, seed=None, options=None):
        self.is_faulty |= seed == FAULTY_SEED
        return super().reset(seed=seed, options=options)

    def step(self, action):
        observation, reward, *rest = super().step(action)
        return observation, math.nan if self.is_faulty else reward, *rest


gymnasium.register("FaultyCartPole-v0", entry_point=FaultyCartPole)
