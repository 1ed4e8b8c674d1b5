import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import rel_entr

from infoatoms.active_inference import TERMS, Model, Settings, simulate
from infoatoms.errors import InputError
from tests.active_inference.models import random_model

FLOOR_SLACK = 1e-4  # logarithms are floored at e^-16, and the enumeration's are not


def enumerate_paths(model, policy, beliefs, outcomes):
    """For every sequence of joint states: its posterior, its prior, and the likelihood of the outcomes."""
    rows = []
    for path in itertools.product(np.ndindex(model.n_levels), repeat=model.n_epochs):
        posterior = prior = likelihood = 1.0
        for t, state in enumerate(path):
            for f, level in enumerate(state):
                posterior *= beliefs[f][t, level]
                if t == 0:
                    prior *= model.initial_states[f][level]
                else:
                    prior *= model.transitions[f][level, path[t - 1][f], model.policies[t - 1, policy, f]]
            likelihood *= np.prod([a[o, *state] for a, o in zip(model.likelihood, outcomes[t], strict=True)])
        rows.append((posterior, prior, likelihood))
    return np.transpose(rows)


def enumerated(model, history):
    """The exact entropy, accuracy, cost and surprise, each averaged over the final policy posterior."""
    totals = np.zeros(4)
    for policy, weight in enumerate(history.policy_posterior[0, 0, -1]):
        beliefs = [array[0, 0, policy] for array in history.policy_beliefs]
        q, prior, likelihood = enumerate_paths(model, policy, beliefs, history.outcomes[0, 0])
        values = [-q @ np.log(q), q @ np.log(likelihood), -q @ np.log(prior), -np.log(prior @ likelihood)]
        totals += weight * np.array(values)
    return totals


def totals_of(history):
    return history.terms().to_frame().iloc[0]


@given(seed=st.integers(0, 1000))
def test_degeneracy_and_accuracy_are_those_of_brute_force_enumeration(seed):
    model = random_model(seed, levels=(2, 2), counts=False)
    history = simulate(model, seeds=[seed], traces=["policies"])
    entropy, accuracy, cost, _ = enumerated(model, history)
    ours = totals_of(history)
    assert ours["degeneracy"] == pytest.approx(entropy, abs=FLOOR_SLACK)
    assert ours["accuracy"] == pytest.approx(accuracy, abs=FLOOR_SLACK)
    assert ours["cost"] <= cost + FLOOR_SLACK  # independent epochs are one joint belief among many


@given(seed=st.integers(0, 1000))
def test_free_energy_bounds_the_exact_surprise_when_the_prior_factorises_over_epochs(seed):
    model = random_model(seed, levels=(2, 2), counts=False)
    model = model.replace(transitions=[array[:, [0, 0]] for array in model.transitions])
    history = simulate(model, seeds=[seed], traces=["policies"])
    entropy, accuracy, cost, surprise = enumerated(model, history)
    assert totals_of(history)["free_energy"] == pytest.approx(cost - entropy - accuracy, abs=FLOOR_SLACK)
    assert totals_of(history)["free_energy"] >= surprise - FLOOR_SLACK


@pytest.mark.parametrize("persistence", [0, 3, 1000])
def test_free_energy_bounds_the_exact_surprise_with_any_transitions(persistence):
    for seed in range(50):
        model = random_model(seed, levels=(2, 2), counts=False)
        sticky = [(b + persistence * np.eye(2)[..., None]) / (1 + persistence) for b in model.transitions]
        history = simulate(model := model.replace(transitions=sticky), seeds=[seed], traces=["policies"])
        assert totals_of(history)["free_energy"] >= enumerated(model, history)[3] - 1e-9


@given(seed=st.integers(0, 1000))
def test_redundancy_is_the_least_divergence_of_any_joint_belief_with_the_agents_marginals(seed):
    model = random_model(seed, levels=(2,), epochs=2, policies=1, counts=False)
    history = simulate(model, seeds=[seed], traces=["policies"])
    p, q = history.policy_beliefs[0][0, 0, 0, :, 0]
    prior = model.transitions[0][..., model.policies[0, 0, 0]] * model.initial_states[0]
    both = np.linspace(max(p + q - 1, 0), min(p, q), 20_001)[1:-1]
    joints = np.array([[both, q - both], [p - both, 1 - p - q + both]])
    least = rel_entr(joints, prior[..., None]).sum(axis=(0, 1)).min()
    assert totals_of(history)["redundancy"] == pytest.approx(least, abs=1e-5)


def test_staying_unsure_of_a_state_that_cannot_change_costs_nothing():
    model = Model(
        likelihood=[np.ones((1, 3))],
        transitions=[np.eye(3)],
        initial_states=[np.ones(3)],
        policies=[[[0]]] * 3,
    )
    assert totals_of(simulate(model))["free_energy"] == pytest.approx(0, abs=1e-5)


def test_beliefs_that_disagree_about_a_state_that_cannot_change_pay_no_floor():
    model = Model(
        likelihood=[[[4, 1], [1, 4]]], transitions=[np.eye(2)], initial_states=[[1, 1]], policies=[[[0]]] * 2
    )
    history = simulate(model, outcomes=[[0], [0], [1]], traces=["beliefs"])
    first, _, last = history.beliefs[0][0, 0]
    assert abs(first - last).max() > 0.01
    assert totals_of(history)["redundancy"] == pytest.approx(rel_entr(last, 0.5).sum())
    assert totals_of(history)["free_energy"] >= -np.log((0.8 * 0.8 * 0.2 + 0.2 * 0.2 * 0.8) / 2)


def test_the_bound_is_tight_when_beliefs_are_the_exact_posterior():
    model = random_model(3, levels=(3,), epochs=1, counts=False, settings=Settings(time_constant=1))
    history = simulate(model, traces=["policies"])
    assert totals_of(history)["free_energy"] == pytest.approx(enumerated(model, history)[3], abs=FLOOR_SLACK)


def test_two_causes_of_one_outcome_are_ln_2_of_degeneracy():
    model = Model(
        likelihood=[[[1, 1, 0], [0, 0, 1]]],
        transitions=[np.eye(3)],
        initial_states=[np.ones(3)],
        policies=np.zeros((0, 1, 1)),
    )
    terms = totals_of(simulate(model, states=[[0]]))
    assert terms["degeneracy"] == pytest.approx(np.log(2), abs=1e-5)
    assert terms["redundancy"] == pytest.approx(np.log(3 / 2), abs=1e-5)
    assert terms["accuracy"] == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize(
    ("reading", "by", "columns"),
    [
        ("default", "epoch", TERMS),
        ("default", "factor", ("redundancy", "degeneracy", "cost")),
        ("default", "modality", ("accuracy",)),
        ("published", "factor", TERMS),
    ],
)
def test_finer_tables_add_up_to_the_trials(reading, by, columns):
    terms = simulate(random_model(outcomes=(2, 3, 2)), 3, [4, 5]).terms(reading)
    summed = terms.to_frame(by).groupby(["subject", "trial"]).sum()
    assert tuple(summed) == columns
    np.testing.assert_allclose(summed, terms.to_frame()[list(columns)])


def test_unknown_readings_and_breakdowns_list_the_choices():
    history = simulate(random_model())
    with pytest.raises(InputError, match="'default', 'published'"):
        history.terms("strict")
    with pytest.raises(InputError, match="the published reading has"):
        history.terms("published").to_frame("modality")
