import json

import numpy as np
import pandas as pd
import pytest

from benchmarks import analyze_bias
from infoatoms.errors import InputError
from infoatoms.information import (
    MEASURES,
    QUANTITIES,
    TooFewSamplesError,
    analyze,
    analyze_measures,
    conditional_entropy,
    decompose,
    discretize,
    joint_entropy,
    lattice,
    mutual_information,
)

RNG = np.random.default_rng(0)
VALUES = RNG.normal(size=(600, 3))
SIGNS = (VALUES[:, 0] > 0) ^ (VALUES[:, 1] > 0)


@pytest.mark.parametrize("n_samples", [200, 500])
def test_correction_leaves_a_quarter_of_the_bias_at_most_and_lowers_the_error(n_samples):
    names = ["noise", "noisy XOR", "copy", "minimum"]
    runs = [analyze_bias.errors(name, n_samples, 60, rivals=False) for name in names]
    for quantity in ("synergy", "mutual_information"):
        ours, plugin = (np.array([run[quantity][key] for run in runs]) for key in ("analyze", "plug-in"))
        assert np.abs(ours.mean(axis=1)).mean() <= np.abs(plugin.mean(axis=1)).mean() / 4
        assert np.mean(ours**2) < np.mean(plugin**2)
        assert np.mean([run[quantity]["covered"] for run in runs]) > 0.88


@pytest.mark.parametrize("measure", MEASURES[:-1])
def test_every_discrete_measure_finds_the_synergy_of_xor(measure):
    result = analyze(VALUES[:, :2], SIGNS, measure=measure, edges=[0], n_surrogates=19)
    exact = decompose(VALUES[:, :2] > 0, SIGNS, measure=measure)
    assert result.synergy.plugin == exact.synergy
    assert result.synergy.value == pytest.approx(0.415 if measure == "sx" else 1, abs=0.03)
    assert result.synergy.p_value == 0.05


def test_corrected_atoms_of_pairs_still_sum_to_the_mutual_information():
    corrected = analyze(VALUES, SIGNS, n_surrogates=20).corrected
    parts = sum(corrected.per_subset(quantity) for quantity in QUANTITIES[:3])
    assert parts == pytest.approx(corrected.per_subset("mutual_information"))
    assert corrected.per_unit("synergy").argmin() == 2


def test_the_result_is_plain_numbers_and_prints_as_a_table():
    result = analyze(VALUES, SIGNS, interval=0.9, n_surrogates=20)
    numbers = json.loads(json.dumps(result.to_dict()))
    assert list(numbers) == list(QUANTITIES)
    assert list(numbers["synergy"]) == ["value", "plugin", "chance", "p_value", "interval"]
    assert result.to_frame().loc[0, ["low", "high"]].tolist() == numbers["synergy"]["interval"]
    for part in ("4 quantile bins", "20 permutation", "90% interval", f"{result.synergy.value:.4f}"):
        assert part in str(result)


def test_a_seed_fixes_the_result_whichever_measures_share_the_pass():
    first, other = (analyze(VALUES, SIGNS, n_surrogates=20, seed=seed).to_dict() for seed in (1, 2))
    assert analyze_measures(VALUES, SIGNS, n_surrogates=20, seed=1)["imin"].to_dict() == first != other


def test_a_large_sample_has_the_chance_level_of_a_chi_squared_law():
    sources, target = RNG.integers(4, size=(12_000, 4)), RNG.integers(3, size=12_000)
    result = analyze(sources, target).mutual_information
    assert result.chance == pytest.approx(15 * 2 / (2 * 12_000 * np.log(2)), rel=0.05)


def test_each_column_is_binned_or_kept_by_its_kind():
    frame = pd.DataFrame(
        {"real": VALUES[:, 0], "text": np.where(SIGNS, "a", "b"), "few": np.arange(600) % 7 * 100}
    )
    result = analyze(frame, VALUES[:, 1], n_surrogates=1)
    expected = decompose(frame.assign(real=discretize(VALUES[:, 0])), discretize(VALUES[:, 1]))
    np.testing.assert_allclose(result.plugin.atoms, expected.atoms, atol=1e-12)
    assert "2 column(s) as given" in result.binning and result.plugin.names == list(frame)


@pytest.mark.parametrize(("n_samples", "dtype"), [(2000, int), (2000, float), (700, "category")])
def test_many_symbols_are_not_merged_if_the_sample_allows_or_they_are_categories(n_samples, dtype):
    symbols = np.random.default_rng(0).integers(20, size=(n_samples, 2))
    result = analyze(pd.DataFrame(symbols).astype(dtype), symbols.sum(axis=1) % 2, n_surrogates=20)
    assert result.synergy.plugin > 0.9


def test_real_values_beside_text_are_binned_in_a_list_as_in_a_data_frame():
    frame = pd.DataFrame({"real": VALUES[:, 0], "text": np.where(VALUES[:, 1] > 0, "a", "b")})
    first, second = (analyze(table, SIGNS, n_surrogates=5) for table in (frame, frame.to_numpy().tolist()))
    assert first.to_dict() == second.to_dict()


def test_many_classes_stay_classes_and_cost_the_sources_bins():
    binning = analyze(VALUES, np.arange(600) % 50, n_surrogates=1).binning
    assert binning == "sources: 2 quantile bins per unit; target: symbols as given (50 states)"


def test_fixed_edges_groups_and_subsets_give_the_plug_in_of_decompose():
    options = {"groups": [[0], [1, 2], [2]], "subsets": [(0, 1), (0, 2)]}
    result = analyze(VALUES, VALUES[:, :2] ** 2, edges=[0, 1], target_edges=[0.5], n_surrogates=1, **options)
    expected = decompose(discretize(VALUES, [0, 1]), VALUES[:, :2] ** 2 > 0.5, **options)
    np.testing.assert_allclose(result.plugin.atoms, expected.atoms, atol=1e-12)


def test_own_surrogates_set_the_chance_level():
    orders = [np.roll(np.arange(600), shift) for shift in (100, 300)]
    result = analyze(VALUES, SIGNS, surrogates=orders)
    expected = np.mean([decompose(discretize(VALUES), SIGNS[order]).synergy for order in orders])
    assert (result.synergy.chance, result.n_surrogates) == (pytest.approx(expected), 2)
    assert analyze(VALUES, SIGNS, surrogates=lambda rng: np.arange(600), n_surrogates=3).synergy.p_value == 1


def test_a_series_whose_parts_are_different_tasks_keeps_its_atoms():
    # In either half of this series, one source alone would give the target away.
    sources = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]).repeat(100, axis=0)
    result = analyze(sources, sources.sum(axis=1) % 2, surrogates="shift")
    assert [result.synergy.value, result.unique.value] == pytest.approx([1, 0], abs=0.03)


def test_a_label_for_each_episode_is_still_detected():
    episodes = np.arange(60).repeat(10)
    result = analyze(VALUES[:, :2] + 3 * (episodes % 2)[:, None], episodes % 2, episodes=episodes)
    assert result.mutual_information.value > 0.8 and result.mutual_information.p_value < 0.01


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ((VALUES, np.arange(600)), "fewer target columns"),
        ((VALUES, RNG.normal(size=(600, 20))), "fewer target columns"),
        ((RNG.normal(size=(600, 30)), SIGNS, None), "Lower the order"),
        ((VALUES[:4], SIGNS[:4]), r"decompose\(\)"),
    ],
)
def test_a_sample_too_sparse_to_estimate_from_is_refused(arguments, remedy):
    with pytest.raises(TooFewSamplesError, match=remedy):
        analyze(*arguments)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"surrogates": "phase"}, "Unknown surrogates"),
        ({"surrogates": [SIGNS.astype(int)]}, "row numbers, not values"),
        ({"surrogates": 100}, "n_surrogates"),
        ({"n_surrogates": 0}, "n_surrogates"),
        ({"block_length": 5}, "blocks"),
        ({"episodes": [0, 1]}, "episodes has 2 rows"),
        ({"interval": 95}, "between 0 and 1"),
        ({"measure": "gaussian", "bins": 3}, "Nothing is binned"),
        ({"discrete": True}, "seen only once"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        analyze(VALUES, SIGNS, **options)


@pytest.mark.parametrize("measure", MEASURES)
def test_one_source_gets_its_mutual_information(measure):
    result = analyze(VALUES[:, 0], VALUES[:, 0] > np.median(VALUES[:, 0]), measure=measure, n_surrogates=19)
    assert result.mutual_information.value == pytest.approx(1, abs=0.02)
    assert result.unique.value == pytest.approx(result.mutual_information.value)
    assert (result.synergy.value, result.redundancy.value, result.synergy.p_value) == (0, 0, 1)


@pytest.mark.parametrize("n_samples", [400, 1000, 2000, 2100, 8000])
def test_no_size_of_sample_loses_the_median(n_samples):
    values = np.random.default_rng(0).normal(size=(n_samples // 2, 5))
    values = np.vstack((values, -values))  # puts each median at zero
    synergy = analyze(values, (values > 0).sum(axis=1) % 2, None, n_surrogates=19).synergy
    assert synergy.value == pytest.approx(1, abs=0.15) and synergy.p_value == 0.05


@pytest.mark.parametrize("measure", ["imin", "gaussian"])
@pytest.mark.parametrize("n_classes", [8, 30, 120])
def test_a_target_means_the_same_in_every_type(measure, n_classes):
    labels = np.random.default_rng(0).integers(n_classes, size=600)
    sources = VALUES[:, :2] + 5 * (labels % 2)[:, None]
    forms = (
        labels,
        labels * 1.0,
        labels / 10 + 0.05,
        labels.astype(str),
        pd.Series(labels / 7, dtype="category"),
    )
    found = [
        analyze(sources, form, measure=measure, n_surrogates=5).mutual_information.value for form in forms
    ]
    assert found == pytest.approx([found[0]] * 5) and found[0] > 0.8


@pytest.mark.parametrize("decimals", [1, 2])
def test_a_rounded_quantity_is_still_binned(decimals):
    values = np.random.default_rng(0).normal(size=(20_000, 2))
    assert "(4 states)" in analyze(values, values.sum(axis=1).round(decimals), n_surrogates=1).binning


def test_fractional_categories_are_not_merged_as_sources_either():
    levels = np.random.default_rng(0).integers(8, size=(2000, 2))
    assert analyze(levels / 10, levels.sum(axis=1) % 2, n_surrogates=5).synergy.value > 0.95


def test_pandas_inputs_whose_indexes_differ_are_refused():
    frame, labels = pd.DataFrame(VALUES > 0), pd.Series(SIGNS)
    shuffled = frame.sample(frac=1, random_state=0)
    for function in (analyze, decompose, lattice, mutual_information, conditional_entropy, joint_entropy):
        with pytest.raises(InputError, match="different pandas indexes"):
            function(shuffled, labels)
    with pytest.raises(InputError, match=r"episodes\.loc"):
        analyze(shuffled, SIGNS, episodes=labels)
    assert analyze(shuffled, labels.loc[shuffled.index], None, n_surrogates=5).mutual_information.value > 0.95


def test_surrogates_on_a_sample_of_many_pairs_find_the_chance_level_of_all():
    rng = np.random.default_rng(0)
    sources, target = rng.integers(rng.integers(1, 5, size=80), size=(300, 80)), rng.integers(3, size=300)
    chance = [decompose(sources, rng.permutation(target)).mutual_information for _ in range(200)]
    found = analyze(sources, target).mutual_information
    assert found.chance == pytest.approx(np.mean(chance), rel=0.03)
    assert np.ptp(found.chance_band) == pytest.approx(3.92 * np.std(chance), rel=0.25)


def test_a_bell_shaped_quantity_is_binned_as_integers_too():
    target = np.rint(1000 * VALUES.sum(axis=1))
    first, second = (analyze(VALUES, form, n_surrogates=3).to_dict() for form in (target, target.astype(int)))
    assert first == second


def test_a_result_says_how_much_synergy_only_restored_what_the_default_bins_took():
    rng = np.random.default_rng(0)
    signal = rng.normal(size=4000)
    copies, label = signal[:, None] + 0.2 * rng.normal(size=(4000, 2)), signal > 0.3
    default, chosen = analyze(copies, label, n_surrogates=19), analyze(copies, label, bins=4, n_surrogates=19)
    assert default.restored == pytest.approx(chosen.synergy.value - default.synergy.value, abs=1e-9)
    assert default.restored > 0.02 and f"{default.restored:.2f} bits to be no synergy" in str(default)
    assert chosen.restored == 0 and "no synergy" not in str(chosen)
