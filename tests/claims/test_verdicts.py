import json

import numpy as np
import pandas as pd
import pytest

from tests.claims.planted import planted, verdict, verdicts

SAME = {"expect": "same", "margin": 0.2}
ALONE = {"plus": [{}], "minus": []}


@pytest.mark.parametrize(
    ("effect", "noise", "claim", "expected"),
    [
        (0.3, 0.1, {}, "supported"),
        (-0.3, 0.1, {}, "contradicted"),
        (0.0, 0.1, {}, "inconclusive"),
        (-0.3, 0.1, {"expect": "below"}, "supported"),
        (0.3, 0.1, {"baseline": 0.6}, "contradicted"),
        (0.05, 0.1, SAME, "supported"),
        (0.5, 0.1, SAME, "contradicted"),
        (0.0, 2.0, SAME, "inconclusive"),  # no difference is found, and that is not support
    ],
)
def test_a_planted_effect_gets_its_verdict(effect, noise, claim, expected):
    entry = verdict(planted({"a": effect, "b": 0}, noise=noise), **claim)
    assert entry["verdict"] == expected
    assert entry["interval"][0] < effect < entry["interval"][1]


def test_a_family_of_null_claims_has_any_support_no_more_often_than_the_level(monkeypatch):
    monkeypatch.setattr("infoatoms.experiment.claims.statistics._bootstrap", lambda *_: (0.0, 1.0))
    means = dict.fromkeys("bcdefghij", 0)
    claims = [{"plus": [{"condition": name}]} for name in "cdefghij"]
    families = [
        verdicts(claims, planted(means, range(10), rng=repeat, centred=False)) for repeat in range(200)
    ]
    assert np.mean([any(entry["verdict"] == "supported" for entry in family) for family in families]) <= 0.05


def test_claims_that_cannot_be_judged_still_count_in_the_correction():
    table = planted({"a": 0.1, "b": 0})
    judged, waiting = verdicts([{}, {"where": {"study": "other"}}], table)
    assert judged["p_value"] == pytest.approx(2 * verdict(table)["p_value"])
    assert (waiting["verdict"], waiting["reason"]) == ("not estimable", "other has not been run")


def test_seeds_that_are_not_shared_are_compared_as_groups():
    table = pd.concat([planted({"a": 30}, range(20)), planted({"b": 0}, range(100, 110))])
    entry = verdict(table)
    assert (entry["verdict"], entry["n_seeds"]) == ("supported", 10)
    assert entry["interval"][1] - entry["interval"][0] > 5


@pytest.mark.parametrize(
    ("change", "claim", "reason"),
    [
        (lambda table: table.assign(value=0.0), {}, "the quantity is always zero"),
        (lambda table: table.assign(value=1e-3 * (table.condition == "a")), SAME, "compared is always zero"),
        (lambda table: table.assign(value=np.nan), {}, "too sparse a sample in every seed"),
        (lambda table: table.assign(value=table.value.where(table.seed < 9)), {}, "sample in 21 of 30 seeds"),
        (lambda table: table[table.seed < 4], {}, "too few seeds to judge: 4"),
        (lambda table: table.assign(seed=table.seed.where(table.seed > 0)), {}, "rows have no seed"),
        (lambda table: pd.concat(table.assign(sample=name) for name in "xy"), {}, "name one sample"),
        (lambda table: table.assign(measure=table.condition), {}, "the terms differ in measure"),
        (lambda table: table, {"quick": True}, "a quick run has too few seeds to judge"),
        (lambda table: table, {"plus": [{"condition": "x"}]}, "condition = x (there are: a, b)"),
        (lambda table: table, {"plus": [{"colour": "red"}]}, "no column colour"),
        (lambda table: table, {"plus": [{"table": "scores"}]}, "no table named scores"),
        (lambda table: table, {"plus": [{"column": "condition"}]}, "does not hold numbers"),
    ],
)
def test_what_cannot_be_estimated_says_why(change, claim, reason):
    entry = verdict(change(planted({"a": 1, "b": 0})), **claim)
    assert entry["verdict"] == entry["controlled_verdict"] == "not estimable"
    assert reason in entry["reason"]
    assert entry["effect"] is entry["interval"] is entry["p_value"] is None


def test_an_exact_tie_in_every_seed_contradicts_a_difference():
    entry = verdict(planted({"a": 0, "b": 0}).assign(value=1.0))
    assert (entry["verdict"], entry["reason"]) == ("contradicted", "exactly 0 in every seed")
    json.dumps(entry, allow_nan=False)


def paired(differences, **columns):
    """Condition a exceeds b by these amounts, seed by seed."""
    table = pd.DataFrame({"a": 1 + np.asarray(differences, float), "b": 1.0}).reset_index(names="seed")
    return table.melt("seed", var_name="condition").assign(**columns)


@pytest.mark.parametrize(
    ("ties", "strays"), [(29, [0.5]), (28, [0.125, 0.375]), (27, [0.1] * 3), (990, [1] * 10)]
)
def test_a_few_stray_seeds_do_not_undo_a_tie(ties, strays):
    entry = verdict(paired([0] * ties + strays))
    assert entry["verdict"] == "contradicted"
    assert entry["reason"] == f"exactly 0 in {ties} of {ties + len(strays)} seeds"
    assert entry["p_value"] < verdict(paired([0] * 10))["p_value"]


def test_a_tie_between_groups_of_different_seeds_survives_a_stray_one():
    table = paired([0.5] + [0] * 59).query("(condition == 'a') == (seed < 30)")
    assert verdict(table)["verdict"] == "contradicted"


def test_a_stray_seed_undoes_sameness_only_if_it_could_carry_the_mean_out_of_the_margin():
    assert verdict(paired([0] * 29 + [-0.93]), **SAME)["p_value"] < 1e-6
    assert verdict(paired([0] * 29 + [-4]), **SAME)["verdict"] == "inconclusive"


def test_an_effect_in_a_fair_share_of_seeds_is_no_tie():
    assert verdict(paired([0] * 21 + [1] * 9))["verdict"] == "supported"
    assert verdict(paired([0] * 22 + [1] * 5 + [-1] * 3))["verdict"] == "inconclusive"


def test_each_seeds_effect_is_kept_and_they_average_to_the_claims():
    table = planted({"a": 1, "b": 0}).query("not (condition == 'a' and seed == 3)")
    entry, wide = verdict(table), table.pivot(index="seed", columns="condition", values="value")
    assert entry["seed_effects"]["7"] == pytest.approx(wide.a[7] - wide.b[7])
    assert entry["partial_seeds"] == [3]
    correlated = verdict(table, plus=[{"condition": "a"}], minus=[], correlate_with={"condition": "b"})
    assert len(correlated["seed_effects"]) == 29
    for each in (entry, correlated):
        assert np.mean(list(each["seed_effects"].values())) == pytest.approx(each["effect"])


@pytest.mark.parametrize(
    ("claim", "precise", "noisy"),
    [({}, 0.2, 0.9), ({"expect": "below"}, -0.2, -0.9), ({"expect": "same", "margin": 3}, -2.5, 0.5)],
)
def test_the_least_favourable_control_is_chosen_by_its_effect_and_not_its_p_value(claim, precise, noisy):
    table = pd.concat(
        planted({"a": effect, "b": 0}, noise=noise, binning=name)
        for name, effect, noise in [("main", 1, 0.1), ("noisy", noisy, 1), ("precise", precise, 0.001)]
    )
    entry = verdict(table, {name: {"binning": name} for name in ("noisy", "precise")}, **claim)
    assert entry["controls"]["precise"]["p_value"] < entry["controls"]["noisy"]["p_value"]
    assert (entry["least_favourable"], entry["controlled_effect"]) == ("precise", pytest.approx(precise))


def test_the_reason_names_a_control_that_contradicts_though_another_has_the_worse_effect():
    noisy = planted({"a": -0.1, "b": 0}, noise=1, binning="main")
    table = pd.concat([noisy, paired([0] * 30, binning="tied")])
    notes = {"tied": "Always equal.", "absent": "No control of this lab."}
    controls = {"noisy": {"binning": "main"}, "tied": {"binning": "tied"}}
    entry = verdict(table, controls, by_construction=notes)
    assert (entry["controlled_verdict"], entry["least_favourable"]) == ("contradicted", "noisy")
    assert entry["controlled_reason"] == "tied: exactly 0 in every seed"
    assert entry["by_construction"] == {"tied": "Always equal."}


@pytest.mark.parametrize(
    ("under_second_control", "expected"),
    [(0.2, "supported"), (0.0, "inconclusive"), (-0.3, "contradicted"), (np.nan, "not estimable")],
)
def test_a_controlled_verdict_is_that_of_the_least_favourable_control(under_second_control, expected):
    effects = {"main": 1.0, "first": 0.5, "second": under_second_control}
    table = pd.concat(planted({"a": effect, "b": 0}, binning=name) for name, effect in effects.items())
    entry = verdict(table, {name: {"binning": name} for name in ("first", "second")})
    assert (entry["verdict"], entry["controlled_verdict"]) == ("supported", expected)
    assert entry["effect"] == pytest.approx(
        1, abs=0.1
    )  # an unnamed method is the preferred one, never a mixture
    if expected != "not estimable":
        assert entry["controlled_effect"] == pytest.approx(under_second_control, abs=0.1)


@pytest.mark.parametrize("measures", [["imin", "mmi"], ["mmi", "imin"]])
def test_the_order_of_rows_does_not_choose_the_method(measures):
    effects = {"imin": 1, "mmi": -1}
    table = pd.concat(planted({"a": effects[name], "b": 0}, measure=name) for name in measures)
    assert verdict(table)["effect"] == pytest.approx(1)


def test_a_control_can_swap_one_terms_baseline():
    controls = {"matched": {"condition": {"replace": "b", "by": "c"}}}
    entry = verdicts([{"controls": controls}], planted({"a": 1, "b": 0, "c": 2}))[0]
    assert (entry["verdict"], entry["controlled_verdict"]) == ("supported", "contradicted")


def test_a_slope_is_taken_within_seeds_over_a_setting_from_the_runs_table():
    runs = pd.DataFrame({"condition": list("abc"), "seed": 0, "dropout": [0.0, 0.1, 0.5]})
    table = planted({"a": 0, "b": -0.2, "c": -1.0}, noise=0.01)
    entry = verdict(table, tables={"runs": runs}, slope_over="dropout", expect="below", **ALONE)
    assert entry["verdict"] == "supported"
    assert entry["effect"] == pytest.approx(-2, abs=0.02)


def test_depth_follows_each_layer_to_the_next():
    links = [
        ("input", "layer1", 3),
        ("input", "output", 99),
        ("layer1", "layer2", 2),
        ("layer2", "output", 1),
    ]
    table = pd.concat(planted({"a": mean}, source=source, target=target) for source, target, mean in links)
    entry = verdict(table, where={"study": "s", "to_next": True}, slope_over="depth", **ALONE)
    assert entry["effect"] == pytest.approx(-1)


def test_patterns_lists_and_ranges_select_rows():
    table = pd.concat(planted({"a1": step, "a2": step + 1, "b": 0}, noise=0, step=step) for step in range(4))
    where = {"study": "s", "step": {"from": 1, "to": 2}}
    assert verdict(table, where=where, plus=[{"condition": "a*"}])["effect"] == pytest.approx(2)
    assert verdict(table, plus=[{"condition": "a1", "step": [0, 3]}])["effect"] == pytest.approx(1.5)


def test_a_correlation_across_seeds_is_not_made_by_a_difference_between_strata():
    rng = np.random.default_rng(0)
    table = planted({"a": 0, "b": 100})
    scores = table.assign(value=table.value - 2 * 10 * np.sin(table.seed) + rng.normal(size=60))
    claim = {"correlate_with": {"table": "scores"}, "tables": {"scores": scores}, **ALONE}
    entry = verdict(table, strata=["condition"], **claim)
    assert entry["verdict"] == "contradicted"
    assert entry["interval"][0] < entry["effect"] < -0.9


@pytest.mark.parametrize(("order", "expected"), [("abcd", "supported"), ("badc", "contradicted")])
def test_two_measures_agree_only_if_they_rank_conditions_alike(order, expected):
    first = planted(dict(zip("abcd", range(4), strict=True)), measure="imin")
    second = planted(dict(zip(order, [0, 10, 20, 90], strict=True)), measure="mmi")
    claim = {"correlate_with": {"measure": "mmi"}, "within": ["condition"], "baseline": 1, **SAME, **ALONE}
    assert verdict(pd.concat([first, second]), **claim)["verdict"] == expected


def test_a_usual_control_does_not_apply_to_a_table_without_its_column():
    entry = verdict(planted({"a": 0.1, "b": 0}), {"unbinned": {"binning": "unbinned"}})
    assert entry["controlled_reason"].startswith("no control applies")
    assert (entry["controlled_verdict"], entry["controlled_p_value"]) == ("supported", entry["p_value"])


def test_a_slope_is_not_taken_over_the_layers_that_remain_when_one_is_too_sparse():
    table = pd.concat(planted({"a": mean}, layer=layer) for layer, mean in enumerate([np.nan, 2, 1]))
    entry = verdict(table, slope_over="layer", **ALONE)
    assert entry["verdict"] == "not estimable"
    assert "too sparse" in entry["reason"]
