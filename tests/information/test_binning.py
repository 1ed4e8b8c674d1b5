import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from infoatoms.errors import InputError
from infoatoms.information import discretize, fit_binning

NORMAL = np.random.default_rng(0).normal(size=(1200, 3))


@pytest.mark.parametrize("edges", [[0, 2.5, 5], np.arange(-150, 150) / 10])
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64])
def test_fixed_edges_are_right_closed(edges, dtype):
    values = np.append(5 * NORMAL, [[0, 2.5, 5], [1e-7, 0.1, 0.3]], axis=0).astype(dtype)
    np.testing.assert_array_equal(discretize(values, edges), np.digitize(values, edges, right=True))


def test_each_unit_may_have_its_own_edges():
    assert discretize([[1.0, 1.0], [3.0, 3.0]], [[2], [0, 0.5, 2]]).tolist() == [[0, 2], [1, 3]]


def test_quantile_bins_are_equally_full_and_uniform_bins_equally_wide():
    assert np.bincount(discretize(NORMAL[:, 0], bins=4)).tolist() == [300] * 4
    assert np.bincount(discretize(np.arange(100.0), bins=4)).tolist() == [25] * 4
    assert fit_binning([-2.0, 0.1, 6.0], bins=4, method="uniform").edges[0].tolist() == [0, 2, 4]


@pytest.mark.parametrize("method", ["quantile", "uniform"])
@pytest.mark.parametrize("per", ["unit", "layer"])
def test_exact_zeros_of_a_relu_have_a_bin_to_themselves(method, per):
    active = np.maximum(NORMAL + np.array([-1.5, 0, 2]), 0)
    active[0] = 1e-7
    symbols = discretize(active, bins=4, method=method, per=per)
    np.testing.assert_array_equal(symbols == 0, active == 0)
    assert symbols.max() == 3


def test_the_bin_of_zeros_can_be_forced_or_dropped():
    assert discretize([0.0, 1, 2, 9], bins=2, method="uniform", zero_bin=True).tolist() == [0, 1, 1, 1]
    assert discretize([0.0, 0, 2, 9], bins=2, method="uniform", zero_bin=False).tolist() == [0, 0, 0, 1]


def test_a_saturated_unit_keeps_its_information():
    clipped = np.minimum(NORMAL[:, 0], -1)
    np.testing.assert_array_equal(discretize(clipped) > 0, clipped == -1)


def test_a_layer_shares_its_edges():
    shifted = NORMAL[:, :2] + np.array([0, 100])
    assert discretize(shifted, bins=2, per="layer").mean(axis=0).tolist() == [0, 1]
    assert discretize(shifted, bins=2, per="unit").mean(axis=0).tolist() == [0.5, 0.5]


def test_a_fitted_binning_applies_to_other_samples():
    binning = fit_binning(NORMAL, bins=3)
    np.testing.assert_array_equal(binning.apply(NORMAL[:5]), discretize(NORMAL, bins=3)[:5])
    assert binning.apply([[-99, 0, 99]]).tolist() == [[0, 1, 2]]
    with pytest.raises(InputError, match="3 units"):
        binning.apply(NORMAL[:, :2])


def test_distinct_values_become_their_ranks():
    np.testing.assert_array_equal(
        discretize(NORMAL, method="distinct"), NORMAL.argsort(axis=0).argsort(axis=0)
    )


@pytest.mark.parametrize("method", ["quantile", "uniform", "distinct"])
@given(values=arrays(float, st.integers(1, 30), elements=st.floats(allow_nan=False, allow_infinity=False)))
def test_symbols_rise_with_the_values_and_only_a_constant_unit_has_just_one(method, values):
    symbols = discretize(np.sort(values), bins=3, method=method).astype(int)
    assert symbols[0] == 0 and (np.diff(symbols) >= 0).all()
    assert (symbols[-1] == 0) == (values.min() == values.max())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"edges": [1, 0]}, "increasing"),
        ({"edges": [0, np.nan]}, "finite"),
        ({"edges": 4}, "edges must be"),
        ({"edges": [0], "bins": 3}, "not both"),
        ({"bins": 1}, "bins must be"),
        ({"method": "kmeans"}, "quantile"),
        ({"per": "sample"}, "'unit' or 'layer'"),
        ({"values": [0.0, np.nan]}, "NaN"),
        ({"values": ["a", "b"]}, "numbers"),
    ],
)
def test_bad_settings_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        discretize(**{"values": NORMAL} | options)


def test_single_precision_values_are_compared_with_the_exact_edges():
    values = np.tile(np.float32([0.1, 0.7, -3e38, 3e38]), 301)
    edges = [-1e300, 0.1, 0.7, 1e300]  # in single precision 0.1 is rounded up, and 0.7 down
    np.testing.assert_array_equal(discretize(values, edges), np.searchsorted(edges, values.astype(float)))
