import numpy as np
import pytest
from scipy.signal import lfilter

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


def test_atoms_sum_to_the_information_across_the_lag():
    states = np.random.default_rng(0).integers(3, size=(200, 4))
    result = phi_id(states, lag=3)
    expected = [mutual_information(states[:-3, pair], states[3:, pair]) for pair in result.pairs]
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


def test_a_lag_longer_than_every_episode_is_refused():
    with pytest.raises(InputError, match="lower the lag"):
        phi_id(BITS, lag=2, episodes=[0, 0, 1, 1])
