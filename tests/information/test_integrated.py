import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.special import ndtri
from scipy.stats import rankdata

from infoatoms.errors import InputError
from infoatoms.information import mutual_information, phi_id

BITS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
PARITY = BITS.sum(axis=1) % 2
SAME_PARITY = np.nonzero(PARITY[:, None] == PARITY)


def nonzero_atoms(past, future):
    """Each transition is an episode of two steps, so a pairing across episodes would spoil the result."""
    states = np.stack((past, future), axis=1).reshape(-1, 2)
    atoms = phi_id(states, episodes=np.arange(len(past)).repeat(2)).atoms
    return {name: atom for name, atom in atoms.items() if atom}


@pytest.mark.parametrize(
    ("past", "future", "expected"),
    [
        (BITS[[0, 3]], BITS[[0, 3]], {"r->r": 1}),
        (BITS[[0, 2]], BITS[[0, 2]], {"x->x": 1}),
        (BITS[[0, 2]], BITS[[0, 1]], {"x->y": 1}),
        (BITS, np.column_stack((PARITY, 0 * PARITY)), {"s->x": 1}),
        (BITS[SAME_PARITY[0]], BITS[SAME_PARITY[1]], {"s->s": 1}),
    ],
    ids=["shared storage", "own storage", "transfer", "downward xor", "kept parity"],
)
def test_elementary_systems_have_one_atom_each(past, future, expected):
    assert nonzero_atoms(past, future) == pytest.approx(expected)


@pytest.mark.parametrize("n_symbols", [3, 16, 40])
def test_atoms_sum_to_the_information_across_the_lag(n_symbols):
    states = np.random.default_rng(0).integers([2, 3, n_symbols, n_symbols], size=(200, 4))
    result = phi_id(states, lag=3, whole_distribution=True)
    expected = [
        mutual_information(states[:-3, pair], states[3:, pair], whole_distribution=True)
        for pair in result.pairs
    ]
    assert result.to_frame().iloc[:, 1:].sum(axis=1).tolist() == pytest.approx(expected)


def test_gaussian_storage_and_transfer_match_their_closed_forms():
    # x keeps 0.8 of itself, and y is noise: all information is x's own storage.
    noise = np.random.default_rng(0).normal(size=(40_000, 2))
    atoms = phi_id(
        np.column_stack((lfilter([1], [1, -0.8], noise[:, 0]), noise[:, 1])), measure="gaussian"
    ).atoms
    assert atoms == pytest.approx(dict.fromkeys(atoms, 0) | {"x->x": -np.log2(1 - 0.8**2) / 2}, abs=0.02)
    driven = np.column_stack((noise[1:, 0], noise[:-1, 0] + noise[1:, 1]))
    assert phi_id(driven, measure="gaussian").atoms["x->y"] == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("measure", ["gaussian", "plain_gaussian"])
def test_gaussian_atoms_sum_to_what_determinants_give(measure):
    rng = np.random.default_rng(0)
    states = np.exp(lfilter([1], [1, -0.6], rng.normal(size=(300, 4)), axis=0) @ rng.normal(size=(4, 4)) / 3)
    both = np.hstack((states[:-2], states[2:]))
    both = ndtri(rankdata(both, axis=0) / (len(both) + 1)) if measure == "gaussian" else both

    def entropy(*columns):
        return np.linalg.slogdet(np.atleast_2d(np.cov(both[:, columns].T)))[1] / np.log(4)

    result = phi_id(states, 2, measure)
    for (x, y), atoms in zip(result.pairs, result.per_pair, strict=True):
        least = min(entropy(a) + entropy(b + 4) - entropy(a, b + 4) for a in (x, y) for b in (x, y))
        assert atoms[0] == pytest.approx(least)
        assert atoms.sum() == pytest.approx(
            entropy(x, y) + entropy(x + 4, y + 4) - entropy(x, y, x + 4, y + 4)
        )


def test_a_unit_that_fixes_its_future_gets_the_noise_of_one_stray_sample():
    states = np.column_stack((np.arange(1001), np.zeros(1001)))
    assert phi_id(states, measure="plain_gaussian").atoms["x->x"] == pytest.approx(
        np.log2(1000) / 2, abs=0.01
    )


def test_a_unit_is_x_in_its_own_atoms():
    bits = np.random.default_rng(0).integers(2, size=5000)
    result = phi_id(np.column_stack((np.roll(bits, 1), bits)))
    assert result.per_unit("x->y") == pytest.approx([0, 1], abs=0.01)


def test_a_lag_longer_than_every_episode_is_refused():
    with pytest.raises(InputError, match="lower the lag"):
        phi_id(BITS, lag=2, episodes=[0, 0, 1, 1])
