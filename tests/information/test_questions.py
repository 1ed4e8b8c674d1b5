"""Which subsets, given what, compared with what, and when."""

import io
import pickle
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal, stats

import infoatoms as ia
from benchmarks import calibration_questions
from infoatoms import progress
from infoatoms.information.inference.multiplicity import Tests as SubsetTests
from infoatoms.information.measures import problems

FEW = {"n_surrogates": 39}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def flipped(bits, share, rng):
    return bits ^ (rng.random(bits.shape) < share)


def test_one_planted_pair_among_4950_is_found_and_no_other(rng):
    x = pd.DataFrame(rng.normal(size=(1000, 100))).add_prefix("u")
    y = flipped(((x["u3"] > 0) ^ (x["u71"] > 0)).to_numpy(), 0.2, rng)
    x["u9"] += y
    result = ia.analyze(x, y, **FEW)
    for control in ("fdr", "fwer"):
        assert result.significant("synergy", control=control)["sources"].tolist() == [("u3", "u71")]
    units = {name: set(result.significant(name, per="unit")["sources"]) for name in result.estimates}
    assert units == {
        "synergy": {("u3",), ("u71",)},
        "redundancy": set(),
        "unique": {("u9",)},
        "mutual_information": {("u3",), ("u71",), ("u9",)},
    }


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30), st.floats(0.01, 1))
@settings(max_examples=30, derandomize=True, deadline=None)
def test_the_false_discovery_rate_is_scipys(p_values, level):
    p_values, numbers = np.array(p_values), np.arange(len(p_values))
    found = SubsetTests(numbers[:, None], numbers, p_values, None).significant(level, "fdr")
    expected = np.sort(stats.false_discovery_control(p_values))
    assert (
        np.allclose(found["p_value"], expected[: len(found)])
        and (expected[len(found) :] > level - 1e-9).all()
    )


def test_batches_change_nothing(rng, monkeypatch):
    x = rng.normal(size=(3000, 1)) + rng.normal(size=(3000, 24))
    whole = ia.analyze(x, x[:, 0] > 0, interval=0.9, **FEW)
    monkeypatch.setattr(problems, "_SUBSETS_PER_BATCH", 100)
    batched = ia.analyze(x, x[:, 0] > 0, interval=0.9, **FEW)
    pd.testing.assert_frame_equal(whole.to_frame(), batched.to_frame())
    pd.testing.assert_frame_equal(whole.significant("unique"), batched.significant("unique"))


def test_the_conditional_decomposition_is_the_mean_of_those_within_each_value(rng):
    x, z = rng.integers(3, size=(900, 3)), rng.choice(["a", "b", "c"], 900, p=[0.6, 0.3, 0.1])
    y = np.where(z == "a", x[:, 0], (x[:, 1] + x[:, 2]) % 3)
    within = sum(np.mean(z == each) * ia.decompose(x[z == each], y[z == each]).atoms for each in "abc")
    assert np.allclose(ia.analyze(x, y, given=z, **FEW).plugin.atoms, within)


@pytest.mark.parametrize("measure", ["imin", "gaussian"])
@pytest.mark.parametrize("kind", ["classes", "quantity"])
def test_a_confound_explains_its_own_information_and_no_other(measure, kind, rng):
    z = rng.integers(4, size=2000) if kind == "classes" else rng.normal(size=2000)
    own, noise = rng.normal(size=(2000, 2)), rng.normal(size=2000)
    x, options = z[:, None] + own / 3, {"measure": measure, **FEW}
    assert ia.analyze(x, z + noise / 3, **options).mutual_information.value > 0.5
    confounded = ia.analyze(x, z + noise / 3, given=z, **options)
    assert abs(confounded.mutual_information.value) < 0.06 and confounded.synergy.p_value > 0.05
    real = ia.analyze(x, z + own.sum(axis=1) + noise / 3, given=z, **options).synergy
    assert real.value > 0.4 and real.p_value < 0.05


def test_exact_curved_functions_of_a_confound_share_nothing(rng):
    z, own = rng.normal(size=(2, 1000))
    x = np.column_stack((z**2, np.cos(2 * z)))
    for y in np.sin(3 * z), np.abs(z) > 0.7:
        result = ia.analyze(x, y, given=z, **FEW)
        assert result.mutual_information.p_value > 0.05 and abs(result.mutual_information.value) < 1e-6
        assert "determines 1 target column" in result.binning
    faint = ia.analyze(own, np.sin(3 * z) + own / 10, given=z, **FEW)
    assert faint.mutual_information.p_value < 0.05 and "determines" not in faint.binning


def test_several_real_confounds_leave_nothing(rng):
    z = rng.normal(size=(2000, 3))
    noisy = z.sum(axis=1, keepdims=True) + rng.normal(size=(2000, 3)) / 2
    result = ia.analyze(np.maximum(noisy[:, :2], 0), noisy[:, 2] > 0, given=z, **FEW).mutual_information
    assert abs(result.value) < 0.02 and result.p_value > 0.05


def test_a_curved_function_of_two_confounds_leaves_nothing(rng):
    z, w = rng.normal(size=(2, 1000))
    y = np.sin(2 * z) + w**2
    x = np.column_stack((y, z + w)) + rng.normal(size=(1000, 2)) / 2
    result = ia.analyze(x, y, given=np.column_stack((z, w)), **FEW).mutual_information
    assert abs(result.value) < 0.08 and result.p_value > 0.05


@pytest.mark.parametrize("function", [lambda z, w: z + w, lambda z, w: z * w, lambda z, w: np.tanh(z - w)])
def test_a_target_that_two_confounds_determine_has_nothing_left(function, rng):
    z = rng.normal(size=(2000, 2))
    y = function(*z.T)
    result = ia.analyze(y[:, None] + rng.normal(size=(2000, 2)) / 1000, y, given=z, **FEW).mutual_information
    assert abs(result.value) < 1e-6 and result.p_value > 0.05


def test_an_idle_confound_takes_nothing_and_rounded_times_are_a_quantity(rng):
    x, milliseconds = rng.normal(size=(2000, 2)), rng.normal(500, 100, 2000).round()
    y = (x[:, 0] > 0) ^ (x[:, 1] > 0)
    result = ia.analyze(x, y, given=milliseconds, **FEW)
    assert result.synergy.value == pytest.approx(ia.analyze(x, y, **FEW).synergy.value, abs=0.03)
    assert "8 ranges" in result.binning
    assert "400 values" in ia.analyze(x > 0, y, given=np.arange(2000) % 400, n_surrogates=1).binning


def test_a_lag_pairs_rows_within_episodes_only(rng):
    x, ids = rng.integers(2, size=(600, 2)), np.tile([0, 1, 2], 200)
    y = np.roll(x[:, 0] ^ x[:, 1], 6)
    lagged = ia.analyze(x, y, lag=2, episodes=ids, **FEW)
    assert lagged.n_samples == 594 and lagged.synergy.value > 0.97
    assert ia.analyze(np.roll(x, 7, axis=0), y, lag=-1, **FEW).synergy.value > 0.97
    with pytest.raises(ia.TooFewSamplesError, match="lower the lag"):
        ia.analyze(x, y, lag=200, episodes=ids)


@pytest.mark.parametrize("units", [lambda x: x, lambda x: np.maximum(x, 0)])
def test_compare_gives_both_sides_the_fewer_bins(units, rng):
    x, y = rng.normal(size=(4000, 2)), rng.integers(10, size=4000)
    x = units(x + (y[:, None] - 4.5))
    large, small = ia.analyze(x, y, **FEW), ia.analyze(x[:150], y[:150], **FEW)
    assert large.mutual_information.value - small.mutual_information.value > 0.3
    expected = ia.analyze(x, y, bins=2, **FEW).mutual_information.value - small.mutual_information.value
    x[:] = 0  # a result holds nothing of the user's array
    comparison = ia.compare(pickle.loads(pickle.dumps(large)), small)
    assert comparison.mutual_information.value == pytest.approx(expected, abs=0.01)
    assert comparison.mutual_information.p_value > 0.05 and "2 quantile bins" in comparison.method


def test_compare_takes_lists_of_seeds_by_students_test(rng):
    def results(share, count):
        bits = rng.integers(2, size=(count, 300, 2))
        return [ia.analyze(x, flipped(x[:, 0] ^ x[:, 1], share, rng), n_surrogates=5) for x in bits]

    a, b = results(0.05, 5), results(0.2, 5)
    values = [[each.synergy.value for each in side] for side in (a, b)]
    paired, expected = ia.compare(a, b).synergy, stats.ttest_rel(*values)
    assert paired.p_value == pytest.approx(expected.pvalue)
    assert paired.interval == pytest.approx(tuple(expected.confidence_interval()))
    separate = ia.compare(a, b[:3])["synergy"]
    assert (
        separate.value == pytest.approx(np.mean(values[0]) - np.mean(values[1][:3]))
        and separate.p_value < 0.05
    )


def test_compare_refuses_what_it_cannot_make_alike(rng):
    x, y = rng.normal(size=(400, 2)), rng.integers(2, size=400)
    usual = ia.analyze(x, y, n_surrogates=1)
    for other, advice in [
        (ia.analyze(x, y, edges=[0], n_surrogates=1), "binned in different ways"),
        (ia.analyze(x, y, measure="gaussian", n_surrogates=1), "all binned, or all not"),
        ([usual, usual], "two results, or two lists"),
        (0.3, "takes results"),
    ]:
        with pytest.raises(ia.InputError, match=advice):
            ia.compare(usual, other)


def test_compare_takes_the_excess_of_dynamics_and_refuses_other_bins(rng):
    slow, quick = (signal.lfilter([1], [1, -memory], rng.normal(size=(2, 3000))).T for memory in (0.9, 0.7))
    slow, quick, binned = (
        ia.analyze_dynamics(x, bins=bins, **FEW) for x, bins in [(slow, None), (quick, None), (quick, 2)]
    )
    assert slow["s->s"].value - quick["s->s"].value > 1 and abs(ia.compare(slow, quick)["s->s"].value) < 0.05
    with pytest.raises(ia.InputError, match="same measure and bins"):
        ia.compare(quick, binned)


def test_one_pair_among_many_is_found_at_its_times(rng):
    values, target = rng.normal(size=(200, 8, 4)), rng.random(200) < 0.5
    values[:, 1, 2] = np.abs(values[:, 1, 2]) * np.where(target ^ (values[:, 0, 2] > 0), 1, -1)
    course = ia.analyze_over_time(values, target, **FEW)
    assert course.significant("synergy")["time"].tolist() == [2]
    assert ia.compare(course.analyses[0], ia.analyze(values[..., 0], target, **FEW)).synergy.p_value > 0.05


@pytest.fixture
def trials(rng):
    """XOR of two of three units at the steps 2 and 3 of six, and the target."""
    values, target = rng.normal(size=(300, 3, 6)), rng.random(300) < 0.5
    values[:, 1, 2:4] = np.abs(values[:, 1, 2:4]) * np.where(target[:, None] ^ (values[:, 0, 2:4] > 0), 1, -1)
    return values, target


@pytest.mark.parametrize("correction", ["maximum", "cluster"])
def test_a_window_of_synergy_is_found_and_no_other_time(trials, correction):
    frame = ia.analyze_over_time(*trials, correction=correction, **FEW).to_frame()
    found = frame[frame["p_value"] <= 0.05].groupby("quantity")["time"].agg(list).to_dict()
    assert found == {"synergy": [2, 3], "mutual_information": [2, 3]}


class Labelled(SimpleNamespace):
    def __array__(self, dtype=None, copy=None):
        return self.values


def test_labelled_trials_keep_their_names_and_times(trials):
    (values, target), times, names = trials, np.arange(6) / 10, ["Fz", "Cz", "<b>Pz"]
    coords = {"roi": names, "times": times, "side": target}
    xarray = Labelled(values=values.transpose(2, 0, 1), dims=("times", "trials", "roi"), coords=coords)
    epochs = SimpleNamespace(
        get_data=lambda: np.concatenate((values, np.tile(target[:, None, None], 6)), axis=1),
        get_channel_types=lambda: ["eeg"] * 3 + ["stim"],
        ch_names=[*names, "STI"],
        times=times,
        metadata=pd.DataFrame({"side": target}),
    )
    for labelled in (xarray, epochs):
        course = ia.analyze_over_time(labelled, "side", **FEW)
        assert course.significant("synergy")["time"].tolist() == [0.2, 0.3] and "0.2 to 0.3" in repr(course)
        assert course.analyses[2].significant("synergy")["sources"].tolist() == [("Fz", "Cz")]
        assert course.analyses[2].plugin.names == names


def test_each_result_has_a_table_and_a_plot(trials):
    import matplotlib.pyplot as plt

    analysis = ia.analyze(trials[0][..., 2], trials[1], n_surrogates=1)
    for result in (analysis, ia.compare(analysis, analysis), ia.analyze_over_time(*trials, n_surrogates=1)):
        assert "<table" in result._repr_html_() and "synergy" in result._repr_html_()
        assert result.plot().axes[0].lines and "p_value" in result.to_frame()
    plt.close("all")


@pytest.mark.parametrize("is_terminal", [True, False])
def test_slow_work_shows_a_bar_in_a_terminal_only(is_terminal, monkeypatch, rng):
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(progress, "_SECONDS_UNSHOWN", 0)
    ia.analyze(rng.normal(size=(200, 3)), rng.integers(2, size=200), **FEW)
    assert ("to go" in screen.getvalue()) if is_terminal else not screen.getvalue()


def test_the_bar_moves_with_the_work_and_is_not_full_before_its_end(monkeypatch, rng):
    def noting(generator):
        places.append(progress._running.get()[0].n)
        return generator.permutation(400)

    places = []
    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    ia.analyze(rng.normal(size=(400, 60)), rng.integers(2, size=400), surrogates=noting, **FEW)
    assert places == sorted(places) and places[0] < 0.1 and 0.5 < places[-1] < 0.9


@pytest.mark.parametrize("case", calibration_questions.CASES[::4], ids=", ".join)
def test_a_quick_part_of_the_calibration_finds_what_is_there_and_little_else(case):
    rows = calibration_questions.calibrate(case, 3)
    assert (rows["significant"][rows["is_null"]] < 0.5).all() and (
        rows["significant"][rows["is_power"]] == 1
    ).all()


def test_printed_results_count_in_words_and_show_no_p_value_of_zero(rng):
    x = rng.integers(2, size=(1000, 5))
    xor, copy = (ia.analyze(x[:, :2], y, **FEW) for y in (x[:, 0] ^ x[:, 1], x[:, 0]))
    assert repr(xor).startswith("imin: 1 pair of sources,")
    assert "mean of 10 subsets of 3 sources" in repr(ia.analyze(x, x[:, 0], 3, n_surrogates=1))
    real = rng.normal(size=(200, 3))
    for analyze in ia.analyze_interactions, ia.analyze_dynamics:
        assert "only monotonic" in repr(analyze(real, n_surrogates=1))
        assert "only monotonic" not in repr(analyze(real, bins=2, n_surrogates=1))
    rows = {line.split()[0]: line for line in repr(ia.compare(xor, copy)).splitlines()}
    assert rows["synergy"].endswith(" <0.0001")
