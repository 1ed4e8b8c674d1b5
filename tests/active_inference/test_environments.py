import dataclasses

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from infoatoms.active_inference import Agent, Model, play
from infoatoms.errors import InputError
from tests.active_inference.models import MOVING, SPANNING
from tests.active_inference.worlds import random_task


def test_an_agent_crosses_a_frozen_lake_and_starts_afresh_each_episode():
    lake = gymnasium.make("FrozenLake-v1", is_slippery=False)
    moves = np.zeros((16, 16, 4))
    for place, action in np.ndindex(16, 4):
        moves[lake.unwrapped.P[place][action][0][1], place, action] = 1
    model = Model.from_pymdp(
        A=[np.eye(16)], B=[moves], C=[4 * np.eye(16)[15]], D=[np.eye(16)[0]], policy_len=6
    )
    steps = play(Agent(model), lake, episodes=2, seed=0)
    assert steps["reward"].tolist() == ([0] * 6 + [1]) * 2
    assert steps["free_energy"].abs().max() < 1e-9


@dataclasses.dataclass
class Echo(gymnasium.Env):
    observation_space: spaces.Space
    action_space: spaces.Space

    def reset(self, seed=None):
        return self.observation_space.sample(), {}

    def step(self, action):
        assert self.action_space.contains(action)
        return self.observation_space.sample(), 1, False, False, {}


@pytest.mark.parametrize(
    ("observations", "actions"),
    [
        (spaces.MultiDiscrete([3, 2], start=[5, -1]), spaces.MultiDiscrete([2, 2], start=[1, 7])),
        (spaces.Dict(a=spaces.Discrete(3, start=1), b=spaces.MultiBinary(1)), spaces.MultiBinary(2)),
        (
            spaces.Tuple([spaces.Discrete(3), spaces.Discrete(2)]),
            spaces.Tuple([spaces.Discrete(2, start=3)] * 2),
        ),
    ],
)
def test_every_kind_of_discrete_space_is_played_until_the_trial_or_the_step_limit_ends(observations, actions):
    assert len(play(Agent(SPANNING), Echo(observations, actions), episodes=2)) == 2 * 4
    assert len(play(Agent(MOVING), Echo(observations, actions), max_steps=2)) == 3


def test_a_task_that_does_not_fit_the_model_is_refused_unless_its_outcomes_are_made_to():
    agent = Agent(Model.from_pymdp(**random_task(actions=(2, 1))))
    with pytest.raises(InputError, match=r"not discrete\. Pass outcomes="):
        play(agent, gymnasium.make("CartPole-v1"))
    with pytest.raises(InputError, match=r"actions of \[4\] values"):
        play(agent, gymnasium.make("FrozenLake-v1"))
    steps = play(agent, gymnasium.make("CartPole-v1"), outcomes=lambda x, reward: (int(x[2] > 0), reward))
    assert steps["reward"].sum() == len(steps) - 1
