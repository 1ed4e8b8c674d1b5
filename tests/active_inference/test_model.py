import math

import numpy as np
import pytest

from infoatoms.active_inference import (
    Model,
    Settings,
    disconnect,
    lesion_likelihood,
    lesion_transitions,
    simulate,
)
from infoatoms.errors import InputError
from tests.active_inference.models import random_model


def named_model(**options):
    return random_model(
        factors={"place": "abc", "key": ["no", "yes"]}, modalities=["sight", "sound"], **options
    )


def with_entry(arrays, index, value):
    changed = arrays[1].copy()
    changed[index] = value
    return [arrays[0], changed]


MODEL = named_model()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            {"likelihood": [np.ones((3, 3, 2)), np.ones((2, 3, 4))]},
            r"likelihood\[1\] has length 4 on axis 2 \('key' level\); expected 2",
        ),
        (
            {"likelihood": [np.ones((3, 3)), np.ones((2, 3))]},
            r"likelihood\[0\] has shape \(3, 3\); expected 3 axes",
        ),
        ({"likelihood": np.ones((3, 3, 2))}, "a list with one array for each modality"),
        (
            {"transitions": with_entry(MODEL.transitions, (0, 1, 1), -0.5)},
            r"transitions\[1\] has -0.5 at \(next level 0, current level 1, action 1\)",
        ),
        (
            {"initial_counts": with_entry(MODEL.initial_counts, 1, np.nan)},
            r"initial_counts\[1\] has nan at \(level 1\)",
        ),
        (
            {"preferences": with_entry(MODEL.preferences, (0, 2), np.inf)},
            r"has inf at \(outcome 0, epoch 2\)",
        ),
        ({"preferences": [np.ones((3, 2)), np.ones(2)]}, r"axis 1 \(epoch\); expected 3"),
        ({"transition_counts": [np.ones((3, 3, 5)), np.ones((2, 2, 2))]}, r"axis 2 \(action\); expected 2"),
        ({"transitions": MODEL.transitions[:1]}, "transitions has 1 arrays; expected 2"),
        ({"policies": np.full((2, 3, 2), 2)}, r"has 2 at \(step 0, policy 0\).*from 0 to 1 for 'place'"),
        ({"policies": np.full((2, 3, 2), 0.5)}, "expected a whole number"),
        ({"policies": np.zeros((2, 3))}, r"expected 3 axes: \(step, policy, factor\)"),
        ({"policy_prior": [1, 1]}, r"policy_prior has length 2 on axis 0 \(policy\); expected 3"),
        ({"initial_states": [[1, [2], 3], [1, 1]]}, r"initial_states\[0\] is ragged"),
        ({"initial_states": [["a", "b", "c"], [1, 1]]}, "expected real numbers"),
        ({"factors": {"place": "aab", "key": "ny"}}, "expected 3 different names"),
        ({"factors": {"place": 3, "key": 2}}, "is 3; expected a list of names"),
        ({"factors": 2}, "factors is 2; expected a list of names"),
        ({"settings": {"learning_rate": 1}}, r"expected Settings\(...\)"),
    ],
)
def test_a_faulty_model_names_the_array_the_axis_and_what_was_expected(change, message):
    with pytest.raises(InputError, match=message):
        MODEL.replace(**change)


@pytest.mark.parametrize(
    ("levels", "outcomes", "message"),
    [
        ([100] * 6, 2, "1,000,000,000,000 joint states"),
        ([100] * 3, 500, "combinations"),
        ([10**5], 2, "levels"),
    ],
)
def test_a_model_past_the_limits_is_refused_before_it_is_copied(levels, outcomes, message):
    with pytest.raises(InputError, match=f"{message}; the limit is"):
        Model(
            likelihood=[np.broadcast_to(1.0, (outcomes, *levels))],
            transitions=[np.broadcast_to(1.0, (n, n)) for n in levels],
            initial_states=[np.ones(n) for n in levels],
            policies=np.zeros((1, 1, len(levels))),
        )


@pytest.mark.parametrize("value", [-1, math.nan, math.inf, "4", None])
def test_a_bad_hyperparameter_is_named(value):
    with pytest.raises(InputError, match="time_constant is"):
        Settings(time_constant=value)


def test_a_model_is_changed_neither_by_its_source_arrays_nor_by_learning():
    counts = [np.ones(3), np.ones(2)]
    model = MODEL.replace(initial_counts=counts)
    counts[0][0] = 99
    learned = simulate(model, 4).learned_models()[0]
    assert model.initial_counts[0].sum() == 3
    assert learned.initial_counts[0].sum() == pytest.approx(3 + 4)


@pytest.mark.parametrize(
    ("lesion", "site", "counts"),
    [(lesion_likelihood, "sound", "likelihood_counts"), (lesion_transitions, "key", "transition_counts")],
)
def test_a_lesion_runs_from_intact_to_uniform_and_keeps_totals(lesion, site, counts):
    spared, before = getattr(MODEL, counts)
    intact, half, flat = (getattr(lesion(MODEL, site, precision), counts) for precision in (1, 0.5, 0))
    np.testing.assert_allclose(intact[1], before, rtol=1e-5)
    np.testing.assert_allclose(half[1][0] / half[1][1], np.sqrt(before[0] / before[1]), rtol=1e-5)
    np.testing.assert_allclose(flat[1], np.broadcast_to(before.mean(axis=0), before.shape))
    np.testing.assert_array_equal(half[0], spared)


def test_lesioning_an_agent_without_counts_makes_it_neither_curious_nor_a_learner():
    model = named_model(counts=False)
    sham = lesion_transitions(lesion_likelihood(model, "sight", 1, offset=0), "place", 1, offset=0)
    np.testing.assert_allclose(simulate(sham, 20).precision, simulate(model, 20).precision, atol=1e-10)


@pytest.mark.parametrize("counts", [True, False])
def test_a_disconnected_level_predicts_nothing_and_the_world_is_untouched(counts):
    model = named_model(counts=counts)
    cut = disconnect(model, "key", "yes")
    for array, world, before in zip(cut.likelihood_counts, cut.likelihood, model.likelihood, strict=True):
        assert np.ptp(array[:, :, 1]) == 0 < np.ptp(array[:, :, 0])
        np.testing.assert_array_equal(world, before)


def test_an_unknown_site_or_a_negative_precision_is_refused():
    with pytest.raises(InputError, match=r"no level 'maybe'. Use one of \['no', 'yes'\]"):
        disconnect(MODEL, "key", "maybe")
    with pytest.raises(InputError, match="precision is -1"):
        lesion_likelihood(MODEL, 0, -1)
