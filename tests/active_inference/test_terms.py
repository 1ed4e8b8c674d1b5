import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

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
    assert ours["cost"] <= cost + FLOOR_SLACK  # the log of an average prior, against the average of its log


@given(seed=st.integers(0, 1000))
def test_free_energy_bounds_the_exact_surprise_when_the_prior_factorises_over_epochs(seed):
    model = random_model(seed, levels=(2, 2), counts=False)
    model = model.replace(transitions=[array[:, [0, 0]] for array in model.transitions])
    history = simulate(model, seeds=[seed], traces=["policies"])
    entropy, accuracy, cost, surprise = enumerated(model, history)
    assert totals_of(history)["free_energy"] == pytest.approx(cost - entropy - accuracy, abs=FLOOR_SLACK)
    assert totals_of(history)["free_energy"] >= surprise - FLOOR_SLACK


def test_free_energy_bounds_surprise_in_most_models_with_any_transitions_and_never_misses_by_much():
    gaps = []
    for seed in range(60):
        model = random_model(seed, levels=(2, 2), counts=False)
        history = simulate(model, seeds=[seed], traces=["policies"])
        gaps.append(totals_of(history)["free_energy"] - enumerated(model, history)[3])
    # Cost takes the log of an average prior, which is why the bound is not a theorem here.
    assert np.mean(np.array(gaps) >= 0) > 0.9
    assert min(gaps) > -0.05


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
