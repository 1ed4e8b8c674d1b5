import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

from infoatoms import InputError, TooFewSamplesError, analyze_dynamics, phi_id
from infoatoms.information.data.episodes import as_episodes
from infoatoms.information.inference.dynamics.surrogates import choose_uncoupling
from infoatoms.information.measures import transitions


def slow_units(shape, memory=0.9, seed=0):
    """Stationary AR(1) units, with time on the last axis but one."""
    noise = np.random.default_rng(seed).normal(size=shape)
    noise[..., 0, :] /= np.sqrt(1 - memory**2)
    return lfilter([1], [1, -memory], noise, axis=-2)


def as_rows(trials):
    ids = np.arange(len(trials)).repeat(trials.shape[1])
    return {"states": trials.reshape(len(ids), -1), "episodes": ids}


def is_any_significant(dynamics):
    return min(estimate.p_value for estimate in dynamics.estimates.values()) <= 0.05


def test_slow_units_that_never_interact_have_synergy_but_no_excess():
    dynamics = analyze_dynamics(slow_units((5000, 2)), interval=0.95)
    synergy, truth = dynamics["s->s"], -np.log2(1 - 0.9**2)  # twice what each unit stores
    assert synergy.interval[0] < truth < synergy.interval[1] < truth + 0.5
    assert synergy.excess == pytest.approx(0, abs=0.01)
    assert synergy.excess_interval[0] <= 0 <= synergy.excess_interval[1]
    assert not is_any_significant(dynamics)


@pytest.mark.parametrize(
    "observe",
    [np.positive, np.exp, lambda x: x.clip(0), lambda x: x > 0],
    ids=["real", "heavy", "relu", "bits"],
)
def test_one_coupled_pair_among_many_is_found_and_no_other(observe):
    states = slow_units((1000, 40), 0.5)
    states[1:, 7] += states[:-1, 3]
    dynamics = analyze_dynamics(observe(states), n_surrogates=60)
    assert dynamics.significant("s->s").sources.tolist() == [(3, 7)]
    assert dynamics.significant("x->r", per="unit").sources.tolist() == [(3,)]
    assert dynamics.per_pair("s->s").p_value.min() < 1e-4


def test_coupling_that_lowers_an_atom_is_significant():
    states = slow_units((4000, 3), 0.7)
    synergy = analyze_dynamics(states[:, :2] + 2 * states[:, 2:], interval=0.95)["s->s"]
    assert synergy.p_value < 0.01
    assert synergy.excess_interval[0] < synergy.excess < synergy.excess_interval[1] < 0


@pytest.mark.parametrize("n_episodes", [6, 40])
def test_a_time_course_that_episodes_share_is_chance(n_episodes):
    trials = slow_units((n_episodes, 100, 6), 0.5) + 3 * np.sin(np.arange(100) / 8)[:, None]
    dynamics = analyze_dynamics(**as_rows(trials))
    assert dynamics.surrogates == "episode"
    assert dynamics["r->r"].value > 0.4
    assert not is_any_significant(dynamics)
    assert analyze_dynamics(**as_rows(trials), surrogates="shift")["r->r"].p_value < 0.05


def test_trials_cut_from_drifting_units_are_exchanged_in_their_order():
    drift = np.cumsum(np.random.default_rng(1).normal(size=(3000, 20)), axis=0) / 10
    dynamics = analyze_dynamics(slow_units((3000, 20), 0.3) + drift, episodes=np.arange(3000) // 30)
    assert "neighbours are alike" in dynamics.rows
    assert not is_any_significant(dynamics)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.integers(2, 9), min_size=2, max_size=30), st.sampled_from(["episode", "shift"]))
def test_surrogates_use_each_transition_once_and_keep_its_step_or_its_episode(lengths, kind):
    ids, rng = np.arange(len(lengths)).repeat(lengths), np.random.default_rng(0)
    episodes = as_episodes(ids, len(ids))
    order = choose_uncoupling(kind, np.zeros((len(ids), 1)), episodes, rng).draw(rng)
    kept = episodes.steps if kind == "episode" else ids
    assert sorted(order) == list(range(len(ids)))
    assert np.array_equal(kept[order], kept)
    assert (order != episodes.rows)[episodes.steps < 2].all()


def test_the_rank_follows_coupling_and_the_raw_rank_follows_slowness():
    noise = slow_units((4000, 7), 0.5)
    shared = noise[:, :3] + 2 * noise[:, 6:]
    states = pd.DataFrame(np.hstack((shared, slow_units((4000, 3), 0.95, seed=1))), columns=list("abcdef"))
    dynamics = analyze_dynamics(states, n_surrogates=20)
    ranks = dynamics.ranks()
    assert ranks.loc[list("abc"), "rank"].max() < 0 < ranks.loc[list("def"), "rank"].min()
    assert ranks.synergy["d"] == pytest.approx(0, abs=0.01)
    assert ranks.raw_synergy["d"] > 1
    raw = pd.DataFrame({atom: phi_id(states, measure="gaussian").per_unit(atom) for atom in ("s->s", "r->r")})
    assert ranks.raw_rank.tolist() == (raw["s->s"].rank() - raw["r->r"].rank()).tolist()


def test_correction_takes_away_most_of_what_thin_tables_add():
    dynamics = analyze_dynamics(np.random.default_rng(0).integers(4, size=(600, 8)), n_surrogates=10)
    assert dynamics.plugin.mutual_information > 0.25
    assert dynamics.corrected.mutual_information == pytest.approx(0, abs=0.04)


@pytest.mark.parametrize("measure", ["gaussian", "plain_gaussian", "mmi"])
def test_a_constant_unit_has_nothing_and_a_duplicate_is_redundant(measure):
    unit = slow_units((1000, 1), 0.7)
    dynamics = analyze_dynamics(np.hstack((unit, unit, 0 * unit + 0.1)), measure=measure, n_surrogates=60)
    assert np.isfinite(dynamics.corrected.per_pair).all()
    assert dynamics.significant("r->r").sources.tolist() == [(0, 1)]
    assert dynamics.plugin.per_subset("s->s").tolist() == [0, 0, 0]
    assert not dynamics.excess.per_pair[1:].any()


@pytest.mark.parametrize("observe", [np.positive, np.sign])
def test_tiles_change_no_value(monkeypatch, observe):
    states = observe(slow_units((300, 7), 0.5))
    whole = analyze_dynamics(states, n_surrogates=10)
    monkeypatch.setattr(transitions, "_UNITS_PER_TILE", 3)
    tiled = analyze_dynamics(states, n_surrogates=10)
    assert tiled.plugin.per_pair == pytest.approx(phi_id(states, measure=whole.measure).per_pair)
    assert tiled.excess.per_pair == pytest.approx(whole.excess.per_pair, abs=1e-7)
    assert tiled["s->s"].value == pytest.approx(whole["s->s"].value)


def test_the_measure_is_chosen_from_the_data():
    states = slow_units((400, 2), 0.5)
    cases = [(states, {}), (states > 0, {}), (np.where(states > 0, "up", "down"), {}), (states, {"bins": 2})]
    chosen = [analyze_dynamics(values, n_surrogates=1, **options).measure for values, options in cases]
    assert chosen == ["gaussian", "mmi", "mmi", "mmi"]


def test_a_result_is_shown_drawn_and_pickled():
    states = pd.DataFrame(slow_units((200, 2)), columns=["<a>", "b"])
    dynamics = pickle.loads(pickle.dumps(analyze_dynamics(states, n_surrogates=10, interval=0.9)))
    assert list(dynamics.to_frame()) == [
        "quantity",
        "value",
        "plugin",
        "chance",
        "excess",
        "p_value",
        "low",
        "high",
    ]
    assert dynamics.per_pair("s->s").sources.tolist() == [("<a>", "b")]
    assert "s-&gt;s" in dynamics._repr_html_()
    assert "<table" in dynamics.plugin._repr_html_()
    assert len(dynamics.plot().axes[0].get_xticks()) == 16


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"measure": "imin"}, "takes the measure"),
        ({"measure": "gaussian", "bins": 2}, "drop the binning options"),
        ({"measure": "gaussian", "discrete": True}, "drop discrete"),
        ({"surrogates": "permutation"}, "'episode' or 'shift'"),
        ({"surrogates": "episode"}, "several episodes"),
        ({"lag": 0}, "lag must be"),
        ({"lag": 90}, "lower the lag"),
        ({"subsets": [(0, 1, 2)]}, "decomposes pairs"),
    ],
)
def test_bad_options_are_refused_with_a_remedy(options, message):
    with pytest.raises(InputError, match=message):
        analyze_dynamics(slow_units((100, 3)), **options)


def test_symbols_too_many_for_the_sample_are_refused():
    with pytest.raises(TooFewSamplesError, match="seen only once"):
        analyze_dynamics(np.random.default_rng(0).integers(12, size=(300, 2)))
