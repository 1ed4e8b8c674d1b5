import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.special import entr, log_softmax, rel_entr, softmax

from infoatoms.active_inference import Agent, Model, Settings, disconnect, simulate
from infoatoms.errors import InputError
from tests.active_inference.plain import normalised, novelty, outer
from tests.active_inference.worlds import CHEESE, REWARD, SHOCK, cue_chaining, random_task


def plain_values(model, beliefs):
    """Each policy's negative expected free energy, rolled out on its own over the whole joint state."""
    values = np.zeros(len(model.policy_prior))
    for k, policy in enumerate(model.policies.swapaxes(0, 1)):
        predicted = beliefs
        for step, actions in enumerate(policy):
            predicted = [b[..., u] @ q for b, u, q in zip(model.transitions, actions, predicted, strict=True)]
            joint = outer(predicted)
            for g, counts in enumerate(model.likelihood_counts):
                likelihood = normalised(counts)
                seen, novel = ((a * joint).reshape(len(a), -1).sum(1) for a in (likelihood, novelty(counts)))
                values[k] += entr(seen).sum() - (entr(likelihood) * joint).sum()
                values[k] += seen @ (log_softmax(model.preferences[g][:, step]) + novel)
    return values


@given(
    seed=st.integers(0, 1000),
    levels=st.lists(st.integers(1, 4), min_size=1, max_size=3),
    subsets=st.lists(st.lists(st.integers(0, 2), unique=True), min_size=1, max_size=3),
    depth=st.integers(1, 2),
)
@example(seed=0, levels=[30, 2], subsets=[[1, 0], [0]], depth=4)  # large enough for BLAS, and for two blocks
def test_beliefs_are_the_mean_field_fixed_point_and_policies_are_valued_as_in_a_plain_rollout(
    seed, levels, subsets, depth
):
    used = [[f for f in subset if f < len(levels)] for subset in subsets]
    task = random_task(seed, levels, (2, 2, 1)[: len(levels)], (3, 2, 4)[: len(used)], used, depth, spread=5)
    task["C"] = [np.outer(np.arange(1, depth + 1), c)[None] for c in task["C"]]
    model = Model.from_pymdp(**task, pA=[9 * a for a in task["A"]])
    model = model.replace(settings=Settings(learning_rate=0, precision_rate=2))
    agent, prior = Agent(model, seed), task["D"]
    for outcomes in simulate(model, seeds=[seed]).outcomes[0, 0, :2]:
        actions, beliefs = agent.step(outcomes), agent.beliefs
        evidence = sum(np.log(a[o]) for a, o in zip(model.likelihood, outcomes, strict=True))
        for f, belief in enumerate(beliefs):
            others = outer([np.ones_like(q) if h == f else q for h, q in enumerate(beliefs)])
            expected = np.moveaxis(evidence * others, f, 0).reshape(len(belief), -1).sum(axis=1)
            np.testing.assert_allclose(belief, softmax(np.log(prior[f]) + expected), atol=1e-7)
        values = plain_values(model, beliefs)
        np.testing.assert_allclose(-agent.expected_free_energy, values, atol=1e-9)
        np.testing.assert_allclose(agent.policy_posterior, softmax(values / 2), atol=1e-9)
        assert agent.degeneracy == pytest.approx(sum(entr(q).sum() for q in beliefs))
        assert agent.redundancy == pytest.approx(sum(map(np.sum, map(rel_entr, beliefs, prior))), abs=1e-9)
        prior = [b[..., u] @ q for b, u, q in zip(task["B"], actions, beliefs, strict=True)]


def test_with_one_factor_free_energy_is_the_exact_surprise():
    task = random_task(levels=[4], actions=[2], outcomes=[3])
    history = simulate(Model.from_pymdp(**task, epochs=7))
    (likelihood,), (moves,), outcomes = task["A"], task["B"], history.outcomes[0, 0, :, 0]
    forward = task["D"][0] * likelihood[outcomes[0]]
    for action, outcome in zip(history.actions[0, 0, :, 0], outcomes[1:], strict=True):
        forward = moves[..., action] @ forward * likelihood[outcome]
    assert history.terms().total("free_energy").item() == pytest.approx(-np.log(forward.sum()))


def test_beliefs_that_would_swing_for_ever_settle_on_what_was_seen():
    same = 0.98 * np.eye(2) + 0.01
    agent = Agent(Model.from_pymdp(A=[np.stack([same, 1 - same])], B=[np.eye(2)] * 2, D=[[7, 3], [3, 7]]))
    agent.step([0])
    assert agent.beliefs[0] @ agent.beliefs[1] > 0.9


@pytest.mark.parametrize(("cue", "prize"), [(0, 0), (1, 0), (1, 1), (2, 0), (2, 1), (3, 1)])
def test_looking_four_steps_ahead_the_agent_follows_a_chain_of_cues_to_the_cheese_in_ten(cue, prize):
    model = Model.from_pymdp(**cue_chaining(), epochs=11)
    rewards = simulate(model, states=[(0, cue, prize)] + [(-1, -1, -1)] * 10).outcomes[0, 0, :, REWARD]
    assert rewards[-1] == CHEESE
    assert SHOCK not in rewards


def test_a_deeper_look_finds_the_cheese_that_is_six_steps_from_its_cue():
    model = Model.from_pymdp(**cue_chaining()).replace(depth=6, epochs=13)
    assert simulate(model, states=[(0, 0, 1)] + [(-1, -1, -1)] * 12).outcomes[0, 0, -1, REWARD] == CHEESE


def test_factors_that_share_no_modality_need_no_joint_table():
    task = random_task(0, [5] * 20, [2] + [1] * 19, [4] * 20, [[f] for f in range(20)])
    agent = Agent(Model.from_pymdp(**task))
    agent.step([1] * 20)
    np.testing.assert_allclose(agent.beliefs[19], normalised(task["A"][19][1] * task["D"][19]))


def test_counts_are_learned_at_each_step_and_only_over_the_factors_that_a_modality_has():
    task = random_task(dependencies=[[1], [0, 1]])
    agent = Agent(Model.from_pymdp(**task, pA=task["A"], pB=task["B"]))
    action, before = agent.step([2, 0])[0], agent.beliefs
    agent.step([1, 0])
    learned, after = agent.learned_model(), agent.beliefs
    np.testing.assert_allclose(
        learned.likelihood_counts[0][:, 0] - task["A"][0], [[0, 0], after[1], before[1]]
    )
    gained = learned.transition_counts[0] - task["B"][0]
    np.testing.assert_allclose(gained[..., action], np.outer(after[0], before[0]))
    assert not gained[..., 1 - action].any()


def test_a_context_that_is_seen_late_is_credited_to_the_first_state():
    model = Model.from_pymdp(**cue_chaining(), pD=[np.eye(35)[0], np.ones(4), np.ones(2)], epochs=11)
    learned = simulate(model, states=[(0, 3, 1)] + [(-1, -1, -1)] * 10).learned_models()[0]
    np.testing.assert_allclose(learned.initial_counts[2], [1, 2], atol=1e-9)


def test_a_disconnected_level_predicts_nothing_even_where_its_factor_had_no_axis():
    cut = disconnect(Model.from_pymdp(**random_task(dependencies=[[1], [0]])), 0, 2)
    assert [np.ptp(counts[:, 2]) for counts in cut.likelihood_counts] == [0, 0]


def test_what_a_moving_horizon_lacks_or_cannot_hold_is_named():
    model = Model.from_pymdp(**random_task())
    with pytest.raises(InputError, match="this one has a depth"):
        simulate(model, traces=True).terms("published")
    with pytest.raises(InputError, match="16,777,216 policies; the limit is"):
        model.replace(depth=12)
