from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

from infoatoms.errors import InputError
from infoatoms.experiment.binning import Binning
from infoatoms.experiment.checking import merged
from infoatoms.experiment.params import TEMPLATE, load_params, parse_params
from infoatoms.experiment.robustness.adversary import attack
from infoatoms.experiment.robustness.design import canonical, even_sample
from infoatoms.experiment.robustness.importance import importances
from infoatoms.experiment.robustness.settings import Adversary, Analyses, Architectures
from infoatoms.experiment.robustness.stored import GroupResults
from infoatoms.experiment.robustness.trials import plan_group
from infoatoms.experiment.units import units_of
from tests.support import tiny


@pytest.fixture(scope="module")
def params():
    return load_params(TEMPLATE / "params.yaml")


def planned(sweep):
    claim = {"where": {"study": "tiny"}, "expect": "above"}
    sections = {"studies": {"tiny": tiny(), "other": tiny()}, "claims": {"contrasts": {"mine": claim}}}
    sweep = merged({"groups": {"g": {"studies": ["tiny"]}}}, sweep)
    return plan_group(parse_params({**sections, "sweep": sweep}), "g")


@pytest.mark.parametrize(("group", "architectures", "seeds"), [("gates", 24, 10), ("agents", 6, 5)])
def test_the_default_sweep_crosses_every_architecture_with_24_analyses(params, group, architectures, seeds):
    plan = plan_group(params, group)
    trials = pd.DataFrame(plan.settings())
    assert not trials.duplicated().any()
    assert trials.groupby(list(plan.architectures.choices)).size().tolist() == [24] * architectures
    assert {study.seeds for study in plan.studies.values()} == {seeds}


def test_the_first_trial_is_the_thesiss_and_shares_the_agents_of_a_full_run(params):
    plan = plan_group(params, "agents")
    for unit in plan.units(plan.settings()[0]):
        own = params.studies[unit.name]
        assert (unit.study.train, unit.study.record) == (own.train, own.record)
        assert unit.study.measure.binning == Binning(edges=[0, 2.5, 5])


@pytest.mark.parametrize(
    ("factors", "networks"),
    [
        ({"width": 20, "depth": 3}, ([20, 20, 20, 9], [20, 20, 20, 1], 3)),
        ({"network": "described"}, ([10, 10], None, 2)),
        ({"network": "described", "width": 20}, ([20, 20], None, 2)),
    ],
)
def test_width_and_depth_are_the_measured_layers_and_the_described_network_has_no_others(
    params, factors, networks
):
    varied = params.studies["xor2"].varied(factors)
    assert (varied.train.widths, varied.train.critic_widths, varied.measure.layers) == networks


def test_the_two_networks_are_compared_on_every_claim_about_agents_and_one_is_the_full_runs(params):
    plan = plan_group(params, "network")
    coded, described = plan.settings()
    assert described == {**coded, "network": "described"}
    assert plan.claims.keys() == params.claims.families["agents"].keys()
    full_run = [unit for name in plan.studies for unit in units_of(name, params.studies[name])]
    assert [unit.recipe("record") for unit in plan.units(coded)] == [
        unit.recipe("record") for unit in full_run
    ]


def test_trials_that_differ_in_one_choice_show_which_verdicts_depend_on_it(tmp_path):
    group = GroupResults(tmp_path)
    group.description = {"factors": ["network", "bins"]}
    group.trials = pd.DataFrame(
        product(["coded", "described"], ["firm", "frail"]), columns=["network", "claim"]
    ).assign(bins="4", effect=[1.0, 2.0, 3.0, 4.0], verdict=["supported"] * 3 + ["inconclusive"])
    assert group.comparison.values.tolist() == [
        ["firm", "no", "supported", 1.0, "supported", 3.0],
        ["frail", "yes", "supported", 2.0, "inconclusive", 4.0],
    ]


def test_a_sample_holds_each_choice_and_each_pair_of_choices_about_equally_often(params):
    sample = pd.DataFrame(even_sample(params.outline.sweep.groups["gates"].architectures))
    for first, second in combinations(sample, 2):
        assert sample[first].value_counts().nunique() == 1
        assert np.ptp(pd.crosstab(sample[first], sample[second]).to_numpy()) <= 2


def test_a_range_makes_no_new_setting_of_a_fitted_binning():
    space = Analyses(method=["edges", "quantile"], range=[[0, 5], [0, 1]])
    assert [each["range"] for each in even_sample(space)] == ["0 to 5", "0 to 1", "fitted"]
    assert even_sample(Architectures()) == [{}]


@pytest.mark.parametrize(
    ("activation", "ends", "edges"),
    [
        ("sigmoid", [0, 5], [0, 1 / 3, 2 / 3]),
        ("tanh", [0, 5], [0, 1 / 3, 2 / 3]),
        ("tanh", [-3, 3], [-0.5, 0, 0.5]),
        ("relu", [0, 5], [0, 2.5, 5]),
    ],
)
def test_a_sweeps_edges_stay_within_the_activations_range(activation, ends, edges):
    group = {"architectures": {"activation": [activation]}}
    plan = planned({"groups": {"g": group}, "analyses": {"range": [ends]}})
    [unit] = plan.units(plan.settings()[0])
    assert unit.study.measure.binning.edges == pytest.approx(edges)


def test_importance_is_each_factors_share_of_the_variance():
    factors = {"width": [5, 10, 20], "activation": ["relu", "tanh"], "bins": [3, 4, 8], "depth": [2, 3]}
    grid = pd.DataFrame(product(*factors.values()), columns=list(factors))
    parts = {
        "width": grid["width"].map({5: 1, 10: -2, 20: 1}),
        "activation": (grid["activation"] == "relu") * 1.5,
    }
    effect = sum(parts.values())
    found = importances(factors, list(zip(grid.to_dict("records"), effect, strict=True)))
    expected = {name: part.var() / effect.var() for name, part in parts.items()}
    assert found == pytest.approx({"bins": 0, "depth": 0, **expected}, abs=0.05)  # a forest approximates
    assert importances(factors, [(setting, 1.0) for setting in grid.to_dict("records")]) == {}


def test_the_range_gets_no_credit_for_what_the_method_does():
    factors = {"method": ["edges", "quantile"], "range": ["0 to 5", "0 to 1"], "bins": [3, 4, 5, 6]}
    grid = [canonical(dict(zip(factors, levels, strict=True))) for levels in product(*factors.values())]
    found = importances(factors, [(setting, float(setting["method"] == "edges")) for setting in grid])
    assert found == pytest.approx({"method": 1, "range": 0, "bins": 0}, abs=0.02)


@pytest.mark.parametrize("is_real", [True, False])
def test_the_adversary_finds_a_planted_weak_spot_and_only_fresh_seeds_confirm_it(is_real):
    space = {"sample": 8, "width": list(range(2, 10)), "depth": list(range(1, 9))}
    plan, asked = planned({"groups": {"g": {"architectures": space}}}), []

    def evaluate(plan, settings):
        fresh = plan.studies["tiny"].first_seed > 0
        asked.extend([] if fresh else settings)
        return [[row(each, is_real or not fresh)] for each in settings]

    def row(setting, weak):
        distance = abs(setting["width"] - 7) + abs(setting["depth"] - 3) if weak else 9
        verdict = "supported" if distance else "contradicted"
        return {"p_for": 10.0**-distance, "p_against": 1.0 if distance else 0.001, "verdict": verdict}

    known = [(each, row(each, True)) for each in plan.settings()]
    assert {each["verdict"] for _, each in known} == {"supported"}
    outcome = attack(plan, "mine", known, Adversary(trials=24), evaluate)
    assert (outcome["setting"]["width"], outcome["setting"]["depth"]) == (7, 3)
    assert outcome["overturned"] == is_real
    assert len(pd.DataFrame(asked + plan.settings()).drop_duplicates()) == outcome["settings_tried"] == 32


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ({"groups": {"g": {"studies": ["tinny"]}}}, "g.studies: There is no study 'tinny'"),
        ({"groups": {"g": {"studies": ["other"]}}}, "no claim is about these studies"),
        ({"groups": {"g": {"architectures": {"activation": ["relu", "rellu"]}}}}, "given: 'rellu'"),
        ({"groups": {"g": {"architectures": {"widht": [4]}}}}, "Did you mean width"),
        ({"groups": {"figures": {"studies": ["tiny"]}}}, "figures is taken"),
        ({"analyses": {"range": [[5, 0]]}}, "sweep.analyses.range.0: a range is"),
        ({"analyses": {"bins": [4, 4]}}, "listed twice"),
        (
            {
                "analyses": {
                    "bins": [*range(2, 99)],
                    "order": [*range(2, 99)],
                    "range": [[0, 1], [0, 2], [0, 3]],
                }
            },
            "28,227 combinations",
        ),
    ],
)
def test_a_mistake_in_the_sweep_is_named_before_any_work(sweep, message):
    with pytest.raises(InputError, match=message):
        planned(sweep)
