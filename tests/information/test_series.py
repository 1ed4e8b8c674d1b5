import numpy as np
import pytest

from benchmarks.systems import TIMES, Time
from infoatoms.information import analyze


def series(time, n_samples, n_latents=3, seed=0):
    episodes = time.episodes(n_samples)
    return time.latents(np.random.default_rng(seed), n_latents, episodes).T, episodes


@pytest.mark.parametrize("lengths", [(20,), (5, 40, 15)], ids=["equal", "unequal"])
@pytest.mark.parametrize("is_told", [True, False])
@pytest.mark.parametrize("change", ["none", "one flip", "fixate"])
def test_cues_that_are_fixed_in_each_trial_keep_their_synergy(lengths, is_told, change):
    cues, trials = series(Time(1.0, lengths), 4000, 2)
    target = (cues[:, 0] > 0) ^ (cues[:, 1] > 0)
    if change == "one flip":
        target[17] ^= True
    if change == "fixate":
        target = np.where(np.diff(trials, prepend=-1), "fixate", target.astype(str))
    synergy = analyze(cues > 0, target, episodes=trials if is_told else None, n_surrogates=39).synergy
    assert synergy.value == pytest.approx(0.95 if change == "fixate" else 1, abs=0.06)
    assert synergy.p_value < 0.05


@pytest.mark.parametrize("surrogates", [None, "shift"])
@pytest.mark.parametrize("memory", [0, 0.9, 0.99])
def test_the_value_does_not_depend_on_the_timescale(memory, surrogates):
    latents, episodes = series(Time(memory, (20,)), 40_000)
    options = {"episodes": episodes, "surrogates": surrogates, "n_surrogates": 8, "interval": 0.95}
    synergy = analyze(latents[:, :2], latents.sum(axis=1), measure="gaussian", **options).synergy
    assert synergy.value == pytest.approx(0.5, abs=0.04) and synergy.interval[0] < 0.5 < synergy.interval[1]


@pytest.mark.parametrize("as_episodes", [True, False])
def test_a_target_that_repeats_on_a_schedule_is_found_in_slow_noise(as_episodes):
    noise, _ = series(Time(0.8), 8000, 2)
    phase, episodes = np.arange(8000) // 10 % 2, np.arange(8000) // 20
    found = analyze(
        noise + 2 * phase[:, None], phase, episodes=episodes if as_episodes else None, n_surrogates=99
    )
    independent = analyze(
        np.random.default_rng(0).normal(size=(8000, 2)) + 2 * phase[:, None], phase, n_surrogates=9
    )
    assert found.mutual_information.value == pytest.approx(independent.mutual_information.value, abs=0.05)
    assert found.mutual_information.p_value == 0.01


@pytest.mark.parametrize("measure", ["imin", "gaussian"])
def test_a_series_is_noticed_unless_the_user_says_otherwise(measure):
    latents, _ = series(TIMES["slow series"], 1000)
    noticed, told = (
        analyze(latents[:, :2], latents[:, 2], measure=measure, surrogates=choice, n_surrogates=39)
        for choice in (None, "permutation")
    )
    assert "time series" in str(noticed) and noticed.mutual_information.p_value > 0.05
    assert told.rows == "independent" and told.mutual_information.p_value < 0.05


@pytest.mark.parametrize(
    "target",
    [
        np.arange(1200) // 400,
        np.arange(1200) // 4,
        np.arange(1200) % 600 // 200,
        np.arange(1200) % 3,
        np.linspace(0, 3, 1200),
    ],
    ids=["sorted", "many sorted classes", "two sorted sets", "cycling", "sorted quantity"],
)
def test_independent_rows_in_the_order_of_their_target_are_no_series(target):
    sources = np.random.default_rng(0).normal(size=(1200, 2)) + (target % 3.5)[:, None]
    result = analyze(sources, target, n_surrogates=19)
    assert result.rows == "independent" and result.mutual_information.p_value == 0.05


def test_drift_under_sorted_classes_is_a_series():
    drift, _ = series(Time(0.99), 1000, 2)
    result = analyze(drift, np.arange(1000) // 500, n_surrogates=39)
    assert result.surrogates == "shift" and result.mutual_information.p_value > 0.05


def test_interleaved_episodes_give_what_separate_ones_do():
    latents, episodes = series(Time(0.9, (50,)), 1000)
    order = np.argsort(np.arange(1000) % 50, kind="stable")
    first, second = (
        analyze(
            latents[rows, :2], latents[rows].sum(axis=1), episodes=episodes[rows], n_surrogates=19
        ).to_frame()
        for rows in (slice(None), order)
    )
    np.testing.assert_allclose(first.iloc[:, 1:], second.iloc[:, 1:], atol=1e-9)


def false_alarms(draw, repeats=20):
    results = [analyze(**draw(np.random.default_rng(seed)), n_surrogates=19) for seed in range(repeats)]
    return np.mean([result.mutual_information.p_value <= 0.05 for result in results])


def slow(rng, n_steps, n_series, memory):
    return Time(memory).latents(rng, n_series, np.zeros(n_steps, int)).T


def apart(columns, **options):
    return {"sources": columns[:, 1:], "target": columns[:, 0], **options}


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: apart(rng.normal(size=(60, 3)).repeat(rng.geometric(0.1, 60), axis=0)),
        lambda rng: apart(slow(rng, 1000, 3, 0.99), episodes=np.arange(1000) // 10),
        lambda rng: apart(slow(rng, 125, 24, 0.95).reshape(-1, 3)),
        lambda rng: apart(slow(rng, 2000, 3, 0.99) + [3, 0, 0] * rng.normal(size=(2000, 3))),
        lambda rng: apart(rng.normal(size=(500, 3)).cumsum(axis=0)),
    ],
    ids=["unmarked trials", "trials of one recording", "interleaved", "faint drift", "random walks"],
)
def test_unrelated_series_in_awkward_forms_are_not_significant(draw):
    assert false_alarms(draw) <= 0.15


@pytest.mark.parametrize("noise", [0, 0.3])
def test_conditions_listed_one_after_another_are_no_series(noise):
    table = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]).repeat(250, axis=0)
    sources = table + noise * np.random.default_rng(0).normal(size=table.shape)
    result = analyze(sources, table.sum(axis=1) % 2, n_surrogates=19)
    assert result.rows == "independent" and result.synergy.p_value == 0.05


@pytest.mark.parametrize("n_trials", [12, 100])
def test_a_quantity_that_is_measured_once_a_trial_is_binned(n_trials):
    values = np.random.default_rng(0).normal(size=(n_trials, 3)).repeat(50, axis=0)
    binning = analyze(values[:, :2], values[:, 2], n_surrogates=1).binning
    assert binning == "sources: 4 quantile bins per unit; target: 4 quantile bins per unit (4 states)"


def test_many_symbols_do_not_look_like_drift():
    rng = np.random.default_rng(0)
    for _ in range(5):
        sources, target = rng.integers(100, size=(3000, 1)), rng.integers(300, size=3000).astype(str)
        assert analyze(sources, target, discrete=True, n_surrogates=1).rows == "independent"
