"""`search` finds what users plant, and what it says of noise comes from rows that it did not see."""

import pickle

import numpy as np
import pandas as pd
import pytest

from infoatoms import InputError, analyze, search
from infoatoms.information.data.episodes import as_episodes
from infoatoms.information.inference.dependence import Rows
from infoatoms.information.inference.search.holdout import split_rows

FIVE = [3, 20, 41, 57, 68]
X = np.random.default_rng(0).normal(size=(1500, 100))
BITS, NOISE = X > 0, np.random.default_rng(1).normal(size=1500)
QUICK = {"n_surrogates": 20}


def changed(columns, values):
    x = X.copy()
    x[:, columns] = values
    return x


CANCELLED = changed(3, NOISE + 5 * X[:, FIVE[1:]].sum(axis=1))
COPIES = changed(FIVE, X[:, FIVE] + NOISE[:, None])


@pytest.mark.parametrize(
    ("sources", "target", "by"),
    [
        pytest.param(X, X[:, FIVE].sum(axis=1) + NOISE, "synergy", id="sum"),
        pytest.param(BITS[:, :70], BITS[:, FIVE].sum(axis=1) > 2, "synergy", id="majority"),
        pytest.param(CANCELLED[:, :70], NOISE, "synergy", id="cancelled noise"),
        pytest.param(CANCELLED, None, "synergy", id="cancelled noise, no target"),
        pytest.param(COPIES, NOISE, "redundancy", id="copies"),
        pytest.param(COPIES, None, "redundancy", id="copies, no target"),
        pytest.param(COPIES[:, :70] > 0, None, "redundancy", id="copied bits, no target"),
    ],
)
def test_five_planted_units_are_found_among_many(sources, target, by):
    group = search(sources, target, size=5, by=by, **QUICK)
    assert group.sources == tuple(FIVE)
    assert group.p_value < 0.05


def test_a_parity_of_real_values_is_found_though_no_part_of_it_tells_anything():
    group = search(X[:, :30], X[:, [3, 11, 20]].prod(axis=1) > 0, size=3, **QUICK)
    assert (group.sources, group.scanned, group.analysis.measure) == ((3, 11, 20), 3, "imin")
    assert group.value > 0.6


def test_two_xors_are_joined_though_no_third_unit_helps_either():
    target = (BITS[:, 3] ^ BITS[:, 20]).astype(int) + (BITS[:, 41] ^ BITS[:, 57])
    group = search(BITS[:400, :80], target[:400], size=4, **QUICK)
    assert (group.sources, group.scanned) == ((3, 20, 41, 57), 3)


def test_the_best_group_of_noise_is_not_significant():
    groups = [search(BITS[:300, :20], BITS[:300, 20 + seed], seed=seed, **QUICK) for seed in range(15)]
    assert sum(group["mutual_information"].p_value < 0.05 for group in groups) <= 2
    assert abs(np.mean([group.value for group in groups])) < 0.01


def test_the_held_out_rows_play_no_part_in_the_choice_and_alone_give_the_value():
    sources, target = BITS[:400, :12].copy(), BITS[:400, 50]
    group = search(sources, target, **QUICK)
    held = group.held_out
    assert (
        group.value == analyze(sources[np.ix_(held, group.columns)], target[held], 3, **QUICK).synergy.value
    )
    spare = [column for column in range(12) if column not in group.columns][:3]
    sources[held, spare[0]] = target[held] ^ sources[held, spare[1]] ^ sources[held, spare[2]]
    assert search(sources, target, **QUICK).sources == group.sources


def test_redundancy_is_no_evidence_of_synergy():
    group = search(COPIES[:, FIVE], by="synergy")
    assert (group.value > 0, group["o_information"].p_value < 0.05, group.p_value) == (True, True, 1)


def test_a_rare_class_is_shared_between_the_halves():
    classes = (np.arange(200) < 6).astype(int)
    is_searched, is_held = split_rows(Rows(200, ""), classes, np.random.default_rng(0))
    assert (classes[is_searched].sum(), classes[is_held].sum(), (is_searched & is_held).sum()) == (3, 3, 0)


def test_trials_stay_whole_and_balanced():
    trials = np.arange(40).repeat(np.resize([3, 9, 5], 40))
    rows = Rows(len(trials), "", as_episodes(trials, len(trials)), 5.0)
    is_searched, is_held = split_rows(rows, trials // 10, np.random.default_rng(0))
    assert not set(trials[is_searched]) & set(trials[is_held])
    assert np.bincount(trials // 10, is_held) / np.bincount(trials // 10) == pytest.approx([0.5] * 4, abs=0.1)


def test_a_series_is_cut_so_that_both_halves_have_each_class_and_do_not_touch():
    classes = np.arange(1000) // 500
    is_searched, is_held = split_rows(
        Rows(1000, "", as_episodes(None, 1000), 10.0), classes, np.random.default_rng(0)
    )
    assert classes[is_held].mean() == 0.5
    assert np.abs(np.subtract.outer(np.flatnonzero(is_searched), np.flatnonzero(is_held))).min() > 20


def test_a_table_of_mixed_columns_keeps_its_names_and_its_episodes():
    table = pd.DataFrame({"<a>": np.where(BITS[:, 0], "up", "down"), "b": X[:, 1], "c": BITS[:, 2]})
    trials = np.arange(1500) // 10
    group = pickle.loads(pickle.dumps(search(table, BITS[:, 0] ^ BITS[:, 2], 2, episodes=trials, **QUICK)))
    assert (group.sources, group.columns, group.analysis.surrogates) == (("<a>", "c"), (0, 2), "episode")
    assert set(np.bincount(trials[group.held_out])) == {0, 10}
    assert group.to_frame().sources[0] == group.sources
    assert "&lt;a&gt;, c" in group._repr_html_()


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((X,), {"size": 2}, "size must be a whole number from 3"),
        ((X[:, :4], NOISE), {"size": 5}, "from 2 to 4"),
        ((X, NOISE), {"by": "unique"}, "'synergy' or 'redundancy'"),
        ((X, NOISE), {"measure": "broja"}, "held_out"),
        ((X, NOISE[1:]), {}, "Lengths differ"),
        ((X[:40], NOISE[:40]), {}, "too few to split"),
    ],
)
def test_a_search_that_cannot_work_is_refused_with_a_remedy(arguments, options, message):
    with pytest.raises(InputError, match=message):
        search(*arguments, **options)


def test_five_spike_counts_that_add_up_are_found():
    rng = np.random.default_rng(0)
    counts = rng.poisson(2, (2000, 30))
    assert search(counts, counts[:, :5].sum(axis=1) + rng.normal(size=2000), 5, n_surrogates=1).sources == (
        0,
        1,
        2,
        3,
        4,
    )
