import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from infoatoms.experiment.claims.statistics import Hypothesis, contrast, correlation, holm, rank_correlation

LEVEL = 0.05
ABOVE = Hypothesis("above")
NOISES = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "skewed": lambda rng, shape: rng.exponential(size=shape) - 1,
    "three values, as a gate's input synergy": lambda rng, shape: (
        rng.choice([0, 0.5, 1], shape, p=[0.1, 0.2, 0.7]) - 0.8
    ),
}


def share_supported(draw, test, repeats=600):
    rng = np.random.default_rng(0)
    return np.mean([test(draw(rng)).p_for < LEVEL for _ in range(repeats)])


def test_shared_seeds_give_the_paired_t_test():
    values = np.random.default_rng(1).normal([0.8, 0], size=(12, 2))
    effect = contrast(values, [1, -1], ABOVE, LEVEL)
    differences = values[:, 0] - values[:, 1]
    assert effect.p_for == pytest.approx(stats.ttest_rel(*values.T).pvalue)
    assert effect.standardised == pytest.approx(differences.mean() / differences.std(ddof=1))


def test_separate_seeds_give_welchs_statistic_with_the_smaller_groups_freedom():
    rng = np.random.default_rng(2)
    first, second = rng.normal(2, 2, 7), rng.normal(0, 1, 12)
    values = np.full((19, 2), np.nan)
    values[:7, 0], values[7:, 1] = first, second
    t = stats.ttest_ind(first, second, equal_var=False).statistic
    assert contrast(values, [1, -1], ABOVE, LEVEL).p_for == pytest.approx(2 * stats.t.sf(t, 6))


def test_with_many_seeds_the_interval_is_scipys_paired_percentile_bootstrap():
    rng = np.random.default_rng(3)
    values = rng.normal(size=(200, 1)) * 50 + rng.normal([1, 0], size=(200, 2))  # seeds differ far more
    expected = stats.bootstrap([values[:, 0] - values[:, 1]], np.mean, method="percentile", rng=rng)
    assert contrast(values, [1, -1], ABOVE, LEVEL).interval == pytest.approx(
        expected.confidence_interval, abs=0.015
    )


@pytest.mark.parametrize("seeds", [3, 5, 10])
def test_with_few_seeds_the_interval_covers_the_truth_as_often_as_students(seeds):
    # Student's is exact for normal seeds. The bootstrap's bare percentiles cover 76%, 84% and 90% of draws.
    draws = np.random.default_rng(0).normal(size=(500, seeds, 1))
    low, high = np.transpose([contrast(values, [1], ABOVE, LEVEL, 1000).interval for values in draws])
    students = stats.ttest_1samp(draws, 0, axis=1).pvalue > LEVEL
    assert np.mean((low < 0) & (high > 0)) == pytest.approx(students.mean(), abs=0.015)


@pytest.mark.parametrize("seeds", [5, 30])
@pytest.mark.parametrize("noise", NOISES)
def test_no_difference_is_supported_no_more_often_than_the_level(noise, seeds):
    def draw(rng):
        values = NOISES[noise](rng, (seeds + 2, 2))
        values[0, 0] = values[1, 1] = np.nan  # as when a seed skips a checkpoint
        return values

    assert share_supported(draw, lambda values: contrast(values, [1, -1], ABOVE, LEVEL, 2)) <= LEVEL


@pytest.mark.parametrize("seeds", [10, 30])
@pytest.mark.parametrize("noise", ["normal", "skewed"])
def test_an_effect_at_the_margin_is_called_the_same_no_more_often_than_the_level(noise, seeds):
    def draw(rng):
        return 2 + NOISES[noise](rng, (seeds, 1))

    same = Hypothesis("same", margin=2)
    assert share_supported(draw, lambda values: contrast(values, [1], same, LEVEL, 2), 1500) <= LEVEL


@pytest.mark.parametrize("seeds", [5, 30])
def test_independent_quantities_are_called_correlated_no_more_often_than_the_level(seeds):
    def draw(rng):
        return rng.normal(size=(2, 1, seeds))

    assert share_supported(draw, lambda pair: correlation(*pair, ABOVE, LEVEL, 20), 400) <= LEVEL


def test_an_effect_of_one_standard_deviation_is_found_with_thirty_seeds():
    def draw(rng):
        return rng.normal(1, size=(30, 1))

    assert share_supported(draw, lambda values: contrast(values, [1], ABOVE, LEVEL, 2), 100) >= 0.98


@given(st.lists(st.integers(-4, 4), min_size=5, max_size=30), st.integers(1, 40))
def test_further_ties_never_weaken_the_case_against_a_difference(differences, ties):
    def p_against(values):
        return contrast(np.array(values, float)[:, None], [1], ABOVE, LEVEL, 2).p_against

    assert p_against(differences + [0] * ties) <= p_against(differences) + 1e-12


def test_a_perfect_ranking_of_five_seeds_is_no_rarer_than_one_in_120():
    ranks = np.arange(5.0)[None]
    assert correlation(ranks, ranks**2, ABOVE, LEVEL).p_for == pytest.approx(2 / 120)


def test_rank_correlation_is_spearmans_with_ties():
    x, y = np.random.default_rng(4).integers(4, size=(2, 25)).astype(float)
    assert rank_correlation(x, y) == pytest.approx(stats.spearmanr(x, y).statistic)


@given(st.lists(st.floats(0, 1), max_size=12), st.floats(0.001, 0.5))
def test_holm_rejects_what_the_step_down_procedure_does(p_values, level):
    rejected = 0
    for p_value in sorted(p_values):
        if p_value * (len(p_values) - rejected) >= level:
            break
        rejected += 1
    found = sorted(p for p, adjusted in zip(p_values, holm(p_values), strict=True) if adjusted < level)
    assert found == sorted(p_values)[:rejected]
