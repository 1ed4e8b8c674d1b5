import copy

import numpy as np
import pytest

from infoatoms.active_inference import Agent, Model, Settings, simulate
from infoatoms.errors import InputError
from tests.active_inference.models import MOVING, SPANNING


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
