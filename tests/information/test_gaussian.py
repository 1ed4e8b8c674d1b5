import numpy as np
import pytest
from scipy.stats import norm, rankdata

from benchmarks.systems import System
from infoatoms.information import TooFewSamplesError, analyze, decompose, discretize, lattice
from infoatoms.information.data.copula import normal_scores
from infoatoms.information.data.subsets import select
from infoatoms.information.measures.gaussian_setup import gaussian_problem
from tests.information import plain


def summed(n_rows, n_sources, seed=0):
    """Independent standard sources, and their sum plus unit noise."""
    values = np.random.default_rng(seed).normal(size=(n_rows, n_sources + 1))
    return values[:, :-1], values.sum(axis=1)


def test_scores_are_normal_quantiles_of_mean_ranks():
    rng = np.random.default_rng(0)
    normal = rng.normal(size=500)
    close = 1 + rng.integers(300, size=500) * 2.0**-52
    values = np.column_stack((normal, np.maximum(normal, 0), close, -close, normal * 0, normal * 1e307))
    expected = norm.ppf(rankdata(values, axis=0) / 501).T
    np.testing.assert_allclose(normal_scores(values), expected, atol=1e-12)


def test_a_noisy_sum_has_the_atoms_of_its_closed_form_under_any_monotone_distortion():
    sources, target = summed(40_000, 2)
    single, joint = np.log2(3 / 2) / 2, np.log2(3) / 2
    result = decompose(np.exp(sources), target**3, measure="gaussian")
    assert list(result.to_dict().values()) == pytest.approx([joint - single, single, 0, joint], abs=0.015)


@pytest.mark.parametrize("order", [2, 3, None])
def test_every_subset_matches_plain_determinants(order):
    sources, total = summed(300, 6)
    sources, target = (
        np.maximum(sources + sources[:, :1], 0),
        np.column_stack((total, sources[:, 1] + total**2)),
    )
    result = decompose(sources, target, order, "gaussian")
    for subset, synergy in zip(result.subsets, result.per_subset("synergy"), strict=True):
        groups = [subset, *(np.delete(subset, i) for i in range(len(subset)))]
        joint, *others = (plain.copula_information(sources[:, group], target) for group in groups)
        assert synergy == pytest.approx(joint - max(others))


def test_a_class_target_has_one_covariance_for_each_class():
    sources, total = summed(400, 2)
    classes = np.digitize(total, [-1, 0.5])
    within = sum(np.mean(classes == t) * plain.copula_entropy(sources, classes == t) for t in range(3))
    result = decompose(sources, np.array(["a", "b", "c"])[classes], measure="gaussian")
    assert result.mutual_information == pytest.approx(plain.copula_entropy(sources) - within)


def test_groups_and_the_lattice_use_the_same_informations():
    (sources, target), groups = summed(300, 4), [[0, 3], [1], [2]]
    nodes = lattice(sources, target, "gaussian", groups=groups)
    assert nodes.redundancy["{0}"] == pytest.approx(plain.copula_information(sources[:, [0, 3]], target))
    assert nodes.atoms["{0,1,2}"] == pytest.approx(
        decompose(sources, target, 3, "gaussian", groups=groups).synergy
    )


@pytest.mark.parametrize("as_classes", [False, True])
def test_dead_and_duplicate_units_add_nothing(as_classes):
    sources, target = summed(300, 2)
    target = target > 0 if as_classes else np.column_stack((target, target, 0 * target))
    padded = np.column_stack((np.zeros(300), sources, 2 * sources))
    expected = decompose(sources, target, None, "gaussian").mutual_information
    result = decompose(padded, target, None, "gaussian")
    assert list(result.to_dict().values()) == pytest.approx([0, 0, 0, expected])


def test_a_target_that_fixes_a_source_gives_finite_information():
    sources, _ = summed(1024, 2)
    assert decompose(sources, sources[:, 0], measure="gaussian").mutual_information == pytest.approx(
        5, abs=0.01
    )
    assert (
        0.9 < decompose(np.maximum(sources, 0), sources[:, 0] > 0, measure="gaussian").mutual_information <= 1
    )


def test_tied_zeros_do_not_make_independent_units_look_dependent():
    active = np.maximum(np.random.default_rng(0).normal(size=(5000, 4)) - 1, 0)
    assert decompose(active[:, :3], active[:, 3], measure="gaussian").mutual_information < 0.002


def test_a_rarely_active_unit_tells_no_more_than_its_few_active_samples_can():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(1000, 4))
    values[:, 1:] = np.maximum(values[:, 1:] - 2.5, 0)
    result = analyze(values, rng.integers(10, size=1000), measure="gaussian", n_surrogates=20)
    assert result.plugin.per_subset("mutual_information").max() < 0.25
    assert abs(result.mutual_information.value) < 0.02


def test_analyze_removes_the_bias_of_a_small_sample():
    samples = np.random.default_rng(0).normal(size=(100, 40, 7))
    runs = [
        analyze(rows[:, 1:], rows[:, 0], None, "gaussian", n_surrogates=5).mutual_information
        for rows in samples
    ]
    assert np.mean([run.plugin for run in runs]) > 0.1
    assert abs(np.mean([run.value for run in runs])) < 0.025
    assert analyze(*summed(200, 2), measure="gaussian").synergy.p_value < 0.01


def test_a_class_too_small_for_a_covariance_is_refused():
    with pytest.raises(TooFewSamplesError, match="rarest class has 2"):
        decompose(summed(50, 2)[0], np.arange(50) < 2, measure="gaussian")


def informations(sources, target):
    result = analyze(sources, target, measure="gaussian", n_surrogates=3)
    return [result.mutual_information.value, result.synergy.value]


@pytest.mark.parametrize(
    "unit",
    [
        lambda x: x,
        lambda x: np.maximum(x, 0),
        lambda x: np.maximum(x - 1.5, 0),
        lambda x: x.clip(-0.5, 1),
        np.round,
        np.sign,
    ],
    ids=["untied", "relu", "sparse relu", "clipped", "counts", "binary"],
)
def test_units_about_a_class_tell_what_fine_bins_of_a_large_sample_show(unit):
    rng = np.random.default_rng(0)
    classes = rng.choice(3, 200_000, p=[0.6, 0.3, 0.1])
    sources = unit(rng.normal(size=(200_000, 2)) + np.array([[-1, -1], [1, 1], [1, -1]])[classes])
    truth = decompose(discretize(sources, np.arange(-3, 3, 0.2)), classes, measure="mmi")
    found = informations(sources[:10_000], classes[:10_000])
    assert found == pytest.approx([truth.mutual_information, truth.synergy], abs=0.025)


def test_relu_units_about_a_quantity_have_the_information_of_censored_normals():
    sources, target = summed(20_000, 2)
    truth = System("real sum", "ReLU", "independent", 0, measure="gaussian").truth()
    found = informations(np.maximum(sources, 0), target)
    assert found == pytest.approx([truth["mutual_information"], truth["synergy"]], abs=0.02)


def test_a_relu_target_has_the_information_of_a_censored_normal():
    sources, target = summed(20_000, 1)
    truth = System("real one of two", "ReLU", "independent", 0, measure="gaussian").truth()
    assert informations(sources, np.maximum(target, 0))[0] == pytest.approx(truth["unique"], abs=0.015)


def test_strata_match_plain_covariances():
    sources, total = summed(600, 2)
    problem = gaussian_problem(np.maximum(sources, 0), [total[:, None] > 0], select(2, None, 2))
    strata, classes, expected = (sources > 0) @ [1, 2], total > 0, 0.0
    for stratum, active in ((1, [0]), (2, [1]), (3, [0, 1])):
        for weight, rows in zip(
            (1, -1, -1), (strata == stratum) & [classes | True, classes, ~classes], strict=True
        ):
            covariance = np.atleast_2d(np.cov(problem.scores[active][:, rows]))
            expected += weight * rows.mean() * np.log2(np.linalg.det(covariance)) / 2
    found = decompose(np.maximum(sources, 0), classes, measure="gaussian").mutual_information
    assert found == pytest.approx(plain.shares(strata, classes).sum() + expected, abs=1e-3)


@pytest.mark.parametrize("unit", [lambda x: x, lambda x: np.maximum(x, 0)], ids=["untied", "relu"])
@pytest.mark.parametrize("copied", [0, 1])
def test_a_target_that_copies_a_source_leaves_no_synergy(unit, copied):
    sources, _ = summed(3000, 2)
    sources = unit(sources + sources[:, :1])
    result = analyze(sources, sources[:, copied], measure="gaussian", n_surrogates=19)
    assert abs(result.synergy.value) < 0.02 and result.synergy.p_value > 0.05


@pytest.mark.parametrize("dtype", [int, float])
def test_counts_are_a_quantity_and_ids_are_classes(dtype):
    sources, total = summed(2000, 2)
    assert informations(sources, np.round(10 * total).astype(dtype))[0] == pytest.approx(0.79, abs=0.05)
    ids = np.random.default_rng(0).geometric(0.2, 2000)
    sources = sources + 2 * (ids % 2)[:, None]
    assert informations(sources, ids.astype(dtype)) == pytest.approx(informations(sources, ids.astype(str)))


def test_analyze_allows_for_a_class_too_small_for_a_covariance():
    assert abs(informations(summed(500, 2)[0], np.arange(500) % 250 == 0)[0]) < 0.02


@pytest.mark.parametrize(
    "system",
    [
        lambda z: (np.maximum(z[:, :2], 0), np.maximum(z.sum(axis=1), 0)),
        lambda z: (np.column_stack((z[:, 0] > 0, z[:, 0])), np.maximum(z[:, 0] + z[:, 1], 0)),
        lambda z: (np.sign(z[:, :2]), 2 * np.sign(z[:, 0]) + z[:, 2]),
    ],
    ids=["relu to relu", "a unit beside its sign", "binary to a mixture"],
)
def test_tied_units_about_a_quantity_tell_what_fine_bins_of_a_large_sample_show(system):
    sources, target = system(np.random.default_rng(0).normal(size=(500_000, 3)))
    truth = decompose(discretize(sources, bins=20), discretize(target, bins=20), measure="mmi")
    found = informations(sources[:10_000], target[:10_000])
    assert found == pytest.approx([truth.mutual_information, truth.synergy], abs=0.03)
