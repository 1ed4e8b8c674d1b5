import copy
import dataclasses

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from infoatoms.active_inference import Agent, Model, Settings, play, simulate
from infoatoms.errors import InputError
from tests.active_inference.models import random_model
from tests.active_inference.worlds import random_task

LOOSE = Settings(action_precision=1, forgetting_rate=0.1)
SPANNING = random_model(epochs=4, policies=5, settings=LOOSE, policy_counts=np.ones(5))
MOVING = SPANNING.replace(
    depth=2, epochs=5, preferences=[[1, 0, 0], [0, 1]], policy_prior=None, policy_counts=np.ones(16)
)


@pytest.mark.parametrize("model", [SPANNING, MOVING], ids=["spanning", "moving"])
def test_fed_the_same_outcomes_an_agent_gives_what_simulate_gives(model):
    history, agent = simulate(model, trials=6, seeds=[3, 4], traces=True), Agent(model, seed=4)
    for trial, epoch in np.ndindex(history.precision.shape[1:]):
        actions = agent.step(history.outcomes[1, trial, epoch])
        assert np.array_equal(actions, [*history.actions[1, trial], None][epoch])
        np.testing.assert_array_equal(agent.policy_posterior, history.policy_posterior[1, trial, epoch])
        held = history.beliefs[0][1, trial] if model.depth else history.running_beliefs[0][1, trial, epoch]
        np.testing.assert_allclose(agent.beliefs[0], held[epoch])
        if model.depth or actions is None:
            expected = history.terms().to_frame("epoch").loc[4, trial, :].iloc[epoch if model.depth else 0 :]
            np.testing.assert_allclose(
                agent.terms().to_frame("epoch"), expected[: 1 if model.depth else None]
            )
    ours, theirs = agent.learned_model(), history.learned_models()[1]
    np.testing.assert_array_equal(ours.transition_counts[0], theirs.transition_counts[0])
    np.testing.assert_array_equal(ours.policy_counts, theirs.policy_counts)


@pytest.mark.parametrize("model", [SPANNING, MOVING], ids=["spanning", "moving"])
def test_a_copy_of_an_agent_goes_on_as_the_original_does(model):
    agent = Agent(model)
    agent.step([1, 1])
    twin = copy.deepcopy(agent)
    for step in range(12):
        assert np.array_equal(agent.step([step % 3, 0]), twin.step([step % 3, 0]))
        assert agent.free_energy == twin.free_energy


def test_a_trial_cut_short_is_measured_and_learned_from_as_far_as_it_went():
    agent = Agent(SPANNING.replace(settings=Settings()))
    agent.step([0, 1])
    assert agent.degeneracy == pytest.approx(sum(-q @ np.log(q) for q in agent.beliefs), abs=0.05)
    agent.step([2, 1])
    so_far = agent.free_energy
    agent.reset()
    assert (agent.trial, agent.epoch, agent.free_energy) == (1, 0, so_far)
    gained = agent.learned_model().likelihood_counts[0] - SPANNING.likelihood_counts[0]
    np.testing.assert_allclose(gained.sum(axis=(1, 2)), [1, 0, 1], atol=1e-12)


def test_without_epochs_a_moving_horizon_never_ends_and_moves_by_imposed_actions():
    model = Model.from_pymdp(
        A=[np.ones((1, 3))], B=[np.stack([np.eye(3), np.roll(np.eye(3), 1, 0)], -1)], D=[[1, 0, 0]]
    )
    agent = Agent(model)
    assert [agent.step(0, actions=1).tolist() for _ in range(9)] == [[1]] * 9
    np.testing.assert_allclose(agent.beliefs[0], [0, 0, 1], atol=1e-9)


NAMED = SPANNING.replace(modalities={"sight": "abc", "sound": ["no", "yes"]})


@pytest.mark.parametrize(
    "outcomes",
    [("c", "yes"), {"sound": 1, "sight": "c"}, [np.array([[2]]), np.array([[1]])], np.array([[2.0, 1.0]])],
)
def test_outcomes_may_be_names_or_batches_of_one(outcomes):
    agent, plain = Agent(NAMED), Agent(NAMED)
    agent.step(outcomes), plain.step([2, 1])
    assert agent.free_energy == plain.free_energy


@pytest.mark.parametrize(
    ("outcomes", "message"),
    [
        ([0], "one for each modality"),
        ([3, 0], "no 'sight' outcome 3"),
        ([0, -1], "no 'sound' outcome -1"),
        ([0.5, 0], "outcome 0.5"),
        ([[0, 1, 0], [1, 0]], r"outcome \[0, 1, 0\]"),
        (None, "outcomes is None"),
    ],
)
def test_bad_outcomes_are_named_and_leave_the_agent_as_it_was(outcomes, message):
    agent = Agent(NAMED)
    with pytest.raises(InputError, match=message):
        agent.step(outcomes)
    with pytest.raises(InputError, match="observed nothing yet"):
        _ = agent.beliefs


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
