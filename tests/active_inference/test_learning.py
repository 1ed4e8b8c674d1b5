"""Forgetting, habits, and subjects that differ."""

import numpy as np
import pytest

from infoatoms.active_inference import Settings, lesion_likelihood, simulate
from tests.active_inference.models import SCHEMES, random_model, two_places


@SCHEMES
def test_counts_forget_geometrically_towards_where_they_started(scheme):
    model = two_places(**scheme, initial_counts=[[3, 1]], settings=Settings(forgetting_rate=0.2))
    starts = np.repeat([[[0], [-1]], [[1], [-1]]], 10, axis=0)
    (counts,) = simulate(model, 20, states=starts).learned_models()[0].initial_counts
    saturation = (1 - 0.8**10) / 0.2
    np.testing.assert_allclose(counts, [3 + saturation * 0.8**10, 1 + saturation], atol=1e-6)


def test_a_forgetful_run_continues_from_its_learned_model_and_does_not_forget_a_lesion():
    model, generators = random_model(settings=Settings(forgetting_rate=0.3)), [np.random.RandomState(1)]
    (halfway,) = simulate(model, 5, generators).learned_models()
    np.testing.assert_allclose(
        simulate(halfway, 5, generators).precision, simulate(model, 10).precision[:, 5:]
    )
    blind = lesion_likelihood(halfway, 0, 0).replace(settings=Settings(forgetting_rate=1, learning_rate=0))
    assert np.ptp(simulate(blind).learned_models()[0].likelihood_counts[0], axis=0).max() < 1e-9


@SCHEMES
def test_a_habit_outlasts_the_preference_that_taught_it(scheme):
    model = two_places(**scheme, preferences=[[0, 4]], policy_counts=[1, 1])
    (trained,) = simulate(model, 40).learned_models()
    assert trained.policy_counts.sum() == pytest.approx(42)
    assert simulate(trained.replace(preferences=[[1, 0]])).actions.item() == 1
    assert simulate(model.replace(preferences=[[1, 0]])).actions.item() == 0


@pytest.mark.parametrize("depth", [None, 2])
def test_subjects_that_differ_in_settings_and_preferences_do_together_what_each_does_alone(depth):
    model = random_model().replace(depth=depth, preferences=None, policies=random_model().policies)
    models = [
        model,
        model.replace(settings=Settings(1, 2, 0.5, pruning_window=1, forgetting_rate=0.1, curiosity=9)),
        model.replace(preferences=[[3, 0, 0], [0, 2]], policy_prior=[1, 5, 1]),
        model.replace(settings=Settings(2, time_constant=3, belief_reset=2, choice="policy")),
    ]
    together = simulate(models, 4, range(4), traces=["policies"])
    for seed, own in enumerate(models):
        alone = simulate(own, 4, [seed], traces=["policies"])
        np.testing.assert_array_equal(together.action_probabilities[seed], alone.action_probabilities[0])
        np.testing.assert_array_equal(together.policy_posterior[seed], alone.policy_posterior[0])
        assert together.learned_models()[seed].settings == own.settings
