"""`analyze_interactions`: kernels against plain references, and tests on noise and planted effects."""

import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal, stats

from infoatoms import InputError, TooFewSamplesError, analyze_interactions, entropy, o_information
from infoatoms.information.data.subsets import choose_subsets

SUM_OF_TWO_AND_NOISE = np.log2(0.75) / 2  # given the sum, the two correlate -1/2


def noise(n_samples, n_units, seed=0, memory=0.0):
    innovations = np.random.default_rng(seed).normal(size=(n_samples, n_units))
    return signal.lfilter([np.sqrt(1 - memory**2)], [1, -memory], innovations, axis=0)


def with_sum(x):
    x[:, 7] += x[:, 1] + x[:, 4]
    return x


def with_xor(x):
    bits = x > 0
    bits[:, 7] = bits[:, 1] ^ bits[:, 4] ^ (x[:, 7] > 1)
    return bits


def plain_dependence(entropy_of, subset):
    joint, subset = entropy_of(list(subset)), set(subset)
    total = sum(entropy_of([member]) for member in subset) - joint
    return total, joint - sum(joint - entropy_of(list(subset - {member})) for member in subset)


def plugin_dependence(result):
    return np.transpose(
        [result.per_subset(f"{kind}total_correlation", plugin=True) for kind in ("", "dual_")]
    )


@pytest.mark.parametrize(("n_sources", "order"), [(2, 2), (9, 2), (9, 4), (9, 8), (9, 9)])
def test_all_subsets_come_in_lexical_order(n_sources, order):
    assert list(map(tuple, choose_subsets(n_sources, order))) == list(combinations(range(n_sources), order))


@pytest.mark.parametrize(("n_units", "order"), [(5, 2), (12, 3), (7, 5), (41, 40)])
def test_gaussian_values_are_those_of_determinants(n_units, order):
    x = noise(200, n_units) @ noise(n_units, n_units, 1)
    covariance = np.cov(stats.norm.ppf(stats.rankdata(x, axis=0) / 201).T)
    result = analyze_interactions(x, order)

    def gaussian_entropy(members):
        return np.linalg.slogdet(covariance[np.ix_(members, members)])[1] / np.log(4)

    expected = [plain_dependence(gaussian_entropy, subset) for subset in result.subsets]
    np.testing.assert_allclose(plugin_dependence(result), expected, atol=1e-8)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.integers(3, 5), st.integers(2, 40))
def test_counted_values_are_those_of_plain_entropies(seed, order, n_symbols):
    rng = np.random.default_rng(seed)
    x = rng.integers(n_symbols, size=(20, 5))[rng.integers(20, size=100)]
    result = analyze_interactions(x, order, discrete=True, n_surrogates=1)
    expected = [plain_dependence(lambda members: entropy(x[:, members]), each) for each in result.subsets]
    np.testing.assert_allclose(plugin_dependence(result), expected, atol=1e-10)
    exact = o_information(x[:, result.subsets[0]], whole_distribution=True)
    assert result.per_subset(plugin=True)[0] == pytest.approx(exact, abs=1e-10)


def test_a_sum_is_synergistic_and_copies_are_redundant():
    x = with_sum(noise(4000, 8))
    summed = analyze_interactions(x[:, [1, 4, 7]], interval=0.95).o_information
    assert summed.interval[0] < SUM_OF_TWO_AND_NOISE < summed.interval[1] < 0
    copies = analyze_interactions(x[:, :3] + x[:, [3]])
    assert copies.o_information.value == pytest.approx(1 - 1.5 * np.log2(1.5), abs=0.02)
    assert copies.total_correlation.value == pytest.approx(0.5, abs=0.04)
    assert max(summed.p_value, copies.o_information.p_value) < 0.01


@pytest.mark.parametrize(
    "repeated", [lambda rows: np.tile(rows, (50, 1)), lambda rows: np.repeat(rows, 50, 0)]
)
def test_a_repeated_truth_table_is_no_time_series(repeated):
    result = analyze_interactions(repeated([[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]]))
    assert (result.rows, result.o_information.plugin) == ("independent", pytest.approx(-1))
    assert result.o_information.p_value < 0.01


def test_many_labels_are_no_trend_in_time():
    labels = np.random.default_rng(0).integers(300, size=(3000, 1)).repeat(3, axis=1).astype(str)
    assert analyze_interactions(labels, n_surrogates=1).rows == "independent"


def test_the_interval_of_a_tight_dependence_allows_for_the_noise_of_ranks():
    x = noise(500, 3)
    x[:, 2] = x[:, 0] + x[:, 1] + x[:, 2] / 5
    low, high = analyze_interactions(x, interval=0.95).total_correlation.interval
    assert low < np.log2(2.04 / 0.04) / 2 < high


@pytest.mark.parametrize("unit", [np.asarray, np.sign, lambda x: x.clip(0)])
def test_a_pair_and_a_bystander_depend_but_have_no_o_information(unit):
    samples = (unit(noise(300, 3, seed) @ [[1, 1, 0], [0, 0.5, 0], [0, 0, 1]]) for seed in range(15))
    results = [analyze_interactions(x, n_surrogates=20) for x in samples]
    assert all(result.s_information.p_value < 0.05 for result in results)
    assert sum(result.o_information.p_value < 0.05 for result in results) <= 1


@pytest.mark.parametrize(
    "x",
    [
        with_sum(noise(1000, 40)),
        with_sum(noise(2000, 12)).clip(0),
        with_xor(noise(600, 12)),
        with_sum(noise(3000, 8, memory=0.7)),
    ],
    ids=["real", "ReLU", "XOR", "series"],
)
def test_one_planted_triplet_is_found_and_no_other(x):
    result = analyze_interactions(x, n_surrogates=20)
    assert result.significant("o_information", control="fwer").sources.tolist() == [(1, 4, 7)]
    assert sorted(result.significant("o_information", per="unit").sources) == [(1,), (4,), (7,)]
    assert sorted(np.argsort(result.per_unit())[:3]) == [1, 4, 7]


@pytest.mark.parametrize("unit", [np.asarray, np.sign])
def test_slow_units_that_never_interact_are_at_chance(unit):
    results = [analyze_interactions(unit(noise(600, 5, seed, 0.9)), n_surrogates=20) for seed in range(40)]
    assert all("time series" in result.rows for result in results)
    assert sum(result.total_correlation.p_value < 0.05 for result in results) <= 5
    means = pd.DataFrame(result.total_correlation.to_dict() for result in results).mean()
    assert abs(means.value) < means.plugin / 4


def test_chance_in_closed_form_is_that_of_real_permutations():
    x = noise(100, 6)
    closed, drawn = (
        analyze_interactions(x, 4, subsets=subsets, n_surrogates=1000)
        for subsets in (None, choose_subsets(6, 4))
    )
    assert ("closed" in closed.surrogates, "closed" in drawn.surrogates) == (True, False)
    for quantity in ("total_correlation", "s_information"):
        assert closed[quantity].chance == pytest.approx(drawn[quantity].chance, rel=0.04)
        assert closed[quantity].chance_band == pytest.approx(drawn[quantity].chance_band, rel=0.12)
    assert closed.o_information.chance_band == pytest.approx(drawn.o_information.chance_band, abs=0.0015)


def test_a_constant_adds_nothing_and_a_duplicate_stays_finite():
    x = with_sum(noise(500, 8))[:, [1, 4, 7, 0, 0, 0, 2]] * [1, 1, 1, 1, 1, 1, 0]
    alone, padded = (analyze_interactions(x[:, columns], None) for columns in ([0, 1, 2], [0, 1, 2, 6]))
    assert padded.per_subset("s_information") == pytest.approx(alone.per_subset("s_information"))
    result = analyze_interactions(x, subsets=[(3, 4, 5), (0, 3, 4)])
    assert 3 < result.per_subset()[0] < np.log2(500)
    assert result.significant("o_information").sources.tolist() == [(3, 4, 5)]


def test_bins_see_a_xor_of_real_values_that_the_copula_cannot():
    x = noise(1000, 3)
    x[:, 2] = np.abs(x[:, 2]) * np.sign(x[:, 0] * x[:, 1])
    assert analyze_interactions(x).o_information.p_value > 0.05
    assert analyze_interactions(x, edges=[0]).o_information.value == pytest.approx(-1, abs=0.01)


def test_a_result_names_its_units_and_outlives_the_data():
    x = with_sum(noise(1000, 8))
    result = analyze_interactions(pd.DataFrame(x, columns=list("abcdefgh"), copy=False))
    x[:] = 0
    result = pickle.loads(pickle.dumps(result))
    assert result.significant("o_information").sources.tolist() == [("b", "e", "h")]
    assert result.subsets_frame().set_index("sources").o_information.idxmin() == ("b", "e", "h")
    assert result.o_information.bracket.low <= result.o_information.value <= result.o_information.bracket.high


@pytest.mark.parametrize(
    ("x", "options", "error", "message"),
    [
        (np.random.default_rng(0).integers(10, size=(100, 5)), {"order": 5}, TooFewSamplesError, "only once"),
        (noise(30, 20), {"order": None}, TooFewSamplesError, "needs 63 samples"),
        (noise(50, 3), {"measure": "imin"}, InputError, "pass bins"),
        (noise(50, 3), {"measure": "gaussian", "bins": 2}, InputError, "only one of"),
        (noise(50, 3), {"surrogates": [np.arange(50)]}, InputError, "surrogates is one of"),
    ],
)
def test_what_cannot_be_estimated_is_refused_with_a_remedy(x, options, error, message):
    with pytest.raises(error, match=message):
        analyze_interactions(x, **options)
