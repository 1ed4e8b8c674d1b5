import numpy as np
import pytest
from scipy.special import logit
from scipy.stats import binom, chi2

from infoatoms.active_inference import (
    Model,
    Settings,
    compare_fits,
    fit,
    lesion_likelihood,
    plausible_models,
    simulate,
)
from infoatoms.active_inference.fitting.search import Search
from infoatoms.errors import InputError
from tests.active_inference.models import SCHEMES, random_model, two_places

DROP = chi2.ppf(0.95, 1) / 2
MATCHING = Settings(action_precision=1)
CHOOSER = two_places(depth=1, preferences=[[0, 1]], settings=MATCHING)


def choices(right, trials):
    actions = (np.arange(trials) < right).astype(int).reshape(-1, 1, 1)
    return np.concatenate([np.zeros_like(actions), actions], axis=1), actions


def test_a_preference_is_the_log_odds_of_the_choices_with_the_binomial_interval():
    name = "preference: modality 0: 1"
    result = fit(CHOOSER, *choices(70, 100), {name: (-5, 5)}, lapse=0)
    chances = np.linspace(0.5, 0.9, 4001)
    accepted = chances[binom.logpmf(70, 100, chances) > binom.logpmf(70, 100, 0.7) - DROP]
    expected = logit([0.7, accepted.min(), accepted.max()])
    np.testing.assert_allclose(result.parameters.iloc[0, :3].astype(float), expected, atol=0.01)
    assert result.models[0].preferences[0][1, 0] == result.parameters["value"].item()
    assert result.subjects["bic"].item() == pytest.approx(np.log(100) - 140 * np.log(0.7) - 60 * np.log(0.3))


def test_parameters_that_act_only_as_a_product_are_not_identified():
    bounds = {"preference_scale": (0.1, 10), "action_precision": (0.2, 5)}
    result = fit(CHOOSER, *choices(70, 100), bounds).parameters.loc[0]
    assert result["value"].prod() == pytest.approx(logit(0.7), abs=0.01)
    assert result.loc["action_precision", ["low", "high", "identified"]].tolist() == pytest.approx(
        [0.2, 5, 0]
    )


@pytest.mark.parametrize(("right", "fair"), [(560, False), (510, True)])
def test_models_that_the_responses_cannot_tell_apart_all_stay_plausible(right, fair):
    """A second parameter that acts only through the first is dismissed by BIC, but is not ruled out."""
    responses, scale = choices(right, 1000), {"preference_scale": (0, 3)}
    fits = {
        "fair": fit(two_places(depth=1, settings=MATCHING), *responses, {}),
        "one": fit(CHOOSER, *responses, scale, level=None),
        "two": fit(CHOOSER, *responses, scale | {"action_precision": (0.2, 5)}, level=None),
    }
    assert compare_fits(fits)["two"].item() < 0.05
    assert plausible_models(fits).loc[0].to_dict() == {"fair": fair, "one": True, "two": True}


def test_profile_intervals_of_a_correlated_gaussian_are_its_marginal_ones():
    covariance = 0.002 * np.array([[1, 0.9, 0.5], [0.9, 2, 0], [0.5, 0, 1]])
    search = Search(
        lambda x: -0.5 * np.sum((x - 0.4) @ np.linalg.inv(covariance) * (x - 0.4), axis=1), 3, 0.95
    )
    search.maximise(starts=1)
    ends, half = search.interval_ends(), np.sqrt(2 * DROP * covariance.diagonal())
    np.testing.assert_allclose(
        [ends[:, 0].diagonal(), ends[:, 1].diagonal()], [0.4 - half, 0.4 + half], atol=2e-3
    )
    total = search.ranges(lambda x: x.sum(axis=1, keepdims=True), ends).ravel()
    np.testing.assert_allclose(
        total, 1.2 + np.sqrt(2 * DROP * covariance.sum()) * np.array([-1, 1]), atol=1e-2
    )


@pytest.mark.parametrize("counts", [True, False])
@pytest.mark.parametrize("depth", [None, 2])
def test_the_likelihood_and_terms_are_those_of_the_run_that_made_the_responses(depth, counts):
    model = random_model(policies=6, counts=counts, settings=MATCHING)
    model = model.replace(depth=depth, policies=model.policies, preferences=[[1, 0, 0], [0, 1]])
    history = simulate(model, 40, [1, 2], traces=["policies"])
    result = fit(model, history.outcomes, history.actions, {}, lapse=0).subjects
    chances = history.action_probabilities[*np.indices((2, 40, 2)), *np.moveaxis(history.actions, -1, 0)]
    np.testing.assert_allclose(result["log_likelihood"], np.log(chances).sum(axis=(1, 2)))
    np.testing.assert_allclose(result["redundancy"], history.terms().total("redundancy").mean(axis=1))


@SCHEMES
def test_subjects_may_differ_in_settings_and_trials_and_trials_may_end_early(scheme):
    models = [
        two_places(**scheme, preferences=[[0, 1]], settings=Settings(precision)) for precision in (1, 2)
    ]
    (outcomes, actions), (fewer, done) = choices(70, 110), choices(35, 50)
    outcomes[100:, 1] = actions[100:] = -1
    result = fit(models, [outcomes, fewer], [actions, done], {"preference_scale": (0, 3)}, level=None)
    assert result.subjects["choices"].tolist() == [100, 50]
    first, second = result.parameters["value"]
    assert first == pytest.approx(2 * second, rel=0.02)


def test_a_lesion_is_recovered_with_its_degeneracy_and_told_from_an_intact_subject():
    guess = np.stack([np.eye(2), 1 - np.eye(2)], axis=-1)  # action 0 keeps the hidden side, and 1 flips it
    intact = Model.from_pymdp(
        A=[[[0.9, 0.1], [0.1, 0.9]]], B=[guess], C=[[0, 4]], action_selection="stochastic"
    ).replace(modalities=["sight"])
    histories = [simulate(model, 600) for model in (intact, lesion_likelihood(intact, "sight", 0.4))]
    responses = [h.outcomes[0] for h in histories], [h.actions[0] for h in histories]
    fits = {
        "intact": fit(intact, *responses, {}),
        "lesion": fit(intact, *responses, {"likelihood: sight": (0, 1)}),
    }
    assert compare_fits(fits).idxmax(axis=1).tolist() == ["intact", "lesion"]
    lesion, subject = fits["lesion"].parameters.iloc[1], fits["lesion"].subjects.iloc[1]
    assert 0.3 < lesion["low"] < 0.4 < lesion["high"] < 0.5
    assert (
        subject["degeneracy_low"]
        < histories[1].terms().total("degeneracy").mean()
        < subject["degeneracy_high"]
    )
    with pytest.raises(InputError, match="different responses"):
        compare_fits(fits | {"other": fit(CHOOSER, *choices(1, 2), {})})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"parameters": {"alpha": (1, 2)}}, "no parameter 'alpha'. Choose from .*action_precision"),
        ({"parameters": {"curiosity": (2, 1)}}, r"expected finite bounds, \(low, high\)"),
        ({"parameters": {"forgetting_rate": (0, 2)}}, "forgetting_rate is 2"),
        ({"model": CHOOSER.replace(settings=Settings(np.inf))}, "always takes its best action"),
        ({"model": lambda curiosity: CHOOSER.replace(depth=1 + (curiosity > 0.7))}, "other shapes"),
        (
            {"model": CHOOSER.replace(policies=[[[0]]])},
            r"\(trial 0, step 0\), has an action that no policy takes",
        ),
        ({"model": [CHOOSER] * 2}, "models for 2"),
        ({"actions": np.full((4, 1, 1), -1)}, "needs every action"),
        ({"actions": np.zeros((3, 1, 1))}, r"axis 0 \(trial\); expected 4"),
        ({"outcomes": np.tile([[-1], [0]], (4, 1, 1))}, "has a gap"),
        ({"outcomes": np.full((4, 2, 1), np.nan)}, "has nan"),
        ({"level": 95}, "level is 95"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(change, message):
    outcomes, actions = choices(2, 4)
    request = {
        "model": CHOOSER,
        "outcomes": outcomes,
        "actions": actions,
        "parameters": {"curiosity": (0, 1)},
    }
    with pytest.raises(InputError, match=message):
        fit(**request | change)


@pytest.mark.parametrize("level", [None, 0.95])
@pytest.mark.parametrize(
    ("precision", "bounds"), [(1, (0, 1000)), (1, (0, 1e6)), (1, (-500, 500)), (512, (0, 5))]
)
def test_generous_bounds_do_not_hide_a_narrow_peak(precision, bounds, level):
    """Eighty choices in a hundred have log odds of ln 4, with a profile interval from 0.917 to 1.903."""
    go_to = np.stack([np.eye(2)[:, [place] * 2] for place in range(2)], axis=-1)
    model = Model.from_pymdp(
        A=[np.eye(2)], B=[go_to], C=[[0, 1]], alpha=precision, action_selection="stochastic"
    )
    actions = np.repeat([1, 0], [80, 20])[:, None, None]
    outcomes = np.hstack([0 * actions, actions])
    found = fit(model, outcomes, actions, {"preference_scale": bounds}, level=level).parameters.iloc[0]
    assert precision * found["value"] == pytest.approx(np.log(4), abs=0.01)
    if level:
        np.testing.assert_allclose(
            [precision * found[end] for end in ("low", "high")], [0.917, 1.903], atol=0.01
        )
        assert found["identified"]


def test_a_function_that_lacks_a_parameter_is_told_which():
    with pytest.raises(InputError, match=r"from the parameters \['alpha'\]"):
        fit(lambda beta: None, [[[0], [0]]], [[[0]]], {"alpha": (1, 2)})
