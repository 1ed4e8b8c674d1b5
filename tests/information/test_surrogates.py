import numpy as np
import pytest

from infoatoms.information import decompose
from infoatoms.information.data.episodes import as_episodes
from infoatoms.information.data.symbols import as_symbols
from infoatoms.information.inference.dependence import Rows
from infoatoms.information.inference.surrogates import choose_surrogates
from infoatoms.information.kernels import dispatch
from infoatoms.information.kernels.counting import IMIN, MUTUAL
from infoatoms.information.kernels.logarithms import count_logs

INTERLEAVED = np.array(["b", "a", "b"] * 10)


def draws(kind, ids=INTERLEAVED, target=None, block_length=None):
    target = np.arange(len(ids)) if target is None else target
    surrogates = choose_surrogates(
        kind, 200, Rows(len(ids), "", as_episodes(ids, len(ids))), target, block_length
    )
    rng = np.random.default_rng(0)
    return surrogates.name, np.array([surrogates.draw(rng) for _ in range(surrogates.n_draws)])


@pytest.mark.parametrize("kind", ["shift", "circular", "blocks"])
def test_rows_move_but_stay_within_their_episode(kind):
    _, orders = draws(kind)
    assert (INTERLEAVED[orders] == INTERLEAVED).all()
    assert set(orders[:, 1]) == set(range(1, 30, 3))


def test_by_default_each_episode_reads_the_target_of_one_episode():
    ids = np.arange(5).repeat([2, 9, 4, 7, 3])
    name, orders = draws(None, ids)
    assert name == "episode" and set(ids[orders[:, 0]]) == set(ids)
    assert all(len(set(zip(ids, read, strict=True))) == len(set(read)) == 5 for read in ids[orders])


def test_circular_shifts_are_rotations():
    rotations = {tuple(np.roll(np.arange(12), shift)) for shift in range(12)}
    assert set(map(tuple, draws("circular", np.zeros(12))[1])) == rotations


def test_shifts_keep_neighbours_together_but_for_one_seam():
    jumps = np.abs(np.diff(draws("shift", np.zeros(40))[1])) > 1
    assert jumps.sum(axis=1).max() == 1
    assert 0.35 < jumps.any(axis=1).mean() < 0.65


def test_blocks_keep_neighbours_together_within_each_block():
    jumps = np.abs(np.diff(draws("blocks", np.zeros(40), block_length=10)[1].reshape(-1, 4, 10))) > 1
    assert jumps.sum(axis=(1, 2)).max() == 1


def test_a_target_that_is_constant_within_episodes_is_swapped_between_them():
    ids = np.arange(5).repeat([1, 2, 3, 4, 5])
    name, orders = draws("shift", ids, target=ids)
    assert name == "episode"
    assert all(len(set(zip(ids, swapped, strict=True))) == len(set(swapped)) == 5 for swapped in ids[orders])


def test_dealing_packed_words_gives_the_null_distribution_of_permutations(monkeypatch):
    monkeypatch.setattr(dispatch, "_WORTH_PACKING", 0)
    # Sorted rows would cluster in words if they were not shuffled before packing.
    rng = np.random.default_rng(0)
    sources = np.sort(rng.integers(4, size=(5000, 4)), axis=0)
    classes, pairs = np.repeat([0, 1, 2], [1100, 1500, 2400]), decompose(sources, sources[:, 0]).subsets
    counters = dispatch.permuted_counters(as_symbols(sources, "sources"), classes, pairs, rng)
    deals = (dispatch.counted_atoms(counter, pairs, count_logs(5000)) for counter in counters)
    dealt = np.array([next(deals)[:, IMIN, MUTUAL].mean() for _ in range(1000)])
    permuted = np.array(
        [decompose(sources, rng.permutation(classes)).mutual_information for _ in range(1000)]
    )
    assert dealt.mean() == pytest.approx(permuted.mean(), rel=0.07)
    assert dealt.std() == pytest.approx(permuted.std(), rel=0.15)
    assert abs(np.corrcoef(dealt[:-1], dealt[1:])[0, 1]) < 0.12
