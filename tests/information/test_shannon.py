import numpy as np
import pytest
from hypothesis import given
from scipy import stats

from infoatoms import information as info
from infoatoms.errors import InputError
from tests.information import plain


def plain_entropy(table):
    return stats.entropy(np.unique(table, axis=0, return_counts=True)[1], base=2)


@given(plain.samples())
def test_entropies_and_informations_match_their_definitions(sample):
    sources, target = sample
    joint = plain_entropy(np.column_stack(sample))
    assert info.entropy(sources) == pytest.approx(plain_entropy(sources))
    assert info.joint_entropy(sources, target) == pytest.approx(joint)
    assert info.conditional_entropy(target, sources) == pytest.approx(joint - plain_entropy(sources))
    assert info.mutual_information(sources, target) == pytest.approx(plain.shares(sources, target).sum())
    specific = info.specific_information(sources, target)
    weighted = [np.mean(target == state) * specific[state] for state in sorted(specific)]
    assert weighted == pytest.approx(plain.shares(sources, target))


def test_specific_information_is_keyed_by_the_joint_target_state():
    found = info.specific_information([0, 0, 0, 1], [["a", "x"]] * 3 + [["a", "y"]])
    assert found == pytest.approx({("a", "x"): np.log2(4 / 3), ("a", "y"): 2})


def test_kl_divergence_takes_counts_and_is_infinite_off_the_support():
    assert info.kl_divergence([3, 1], [2, 2]) == pytest.approx(0.75 * np.log2(1.5) - 0.25)
    assert info.kl_divergence([0.5, 0.5], [1, 0]) == np.inf
    for q, cause in (([1, 1, 1], "shape"), ([-1, 2], "negative"), ([np.nan, 1], "NaN")):
        with pytest.raises(InputError, match=cause):
            info.kl_divergence([1, 1], q)


@pytest.mark.parametrize("n", [3, 4, 7])
def test_o_information_is_n_minus_2_for_copies_and_its_negative_for_parity(n):
    free = np.array(list(np.ndindex(*[2] * (n - 1))))
    assert info.o_information(np.tile([[0], [1]], n)) == pytest.approx(n - 2)
    assert info.o_information(np.column_stack((free, free.sum(axis=1) % 2))) == pytest.approx(2 - n)


def test_variables_of_different_lengths_are_refused():
    for function in (info.joint_entropy, info.conditional_entropy, info.mutual_information):
        with pytest.raises(InputError, match="Lengths differ"):
            function([0, 1], [0, 1, 1])


NOISE = np.random.default_rng(0).normal(size=(20_000, 8))


@pytest.mark.parametrize(
    "call",
    [
        lambda **more: info.o_information(info.discretize(NOISE), **more),
        lambda **more: info.o_information(info.discretize(NOISE[:, :7]), **more),
        lambda **more: info.o_information(info.discretize(NOISE[:300], bins=2), **more),
        lambda **more: info.o_information(info.discretize(NOISE[:60]), **more),
        lambda **more: info.phi_id((50 * NOISE[:152, :2]).astype(int), **more).mutual_information,
        lambda **more: info.phi_id((1e6 * NOISE[:40, :2]).astype(int), **more).mutual_information,
        lambda **more: info.mutual_information(*(50 * NOISE[:500, :2]).astype(int).T, **more),
    ],
)
def test_a_sparse_sample_is_refused_unless_it_is_called_the_distribution(call):
    with pytest.raises(info.TooFewSamplesError, match="shuffled columns"):
        call()
    assert abs(call(whole_distribution=True)) > 0.5


def test_long_truth_tables_and_ample_samples_are_taken():
    free = np.array(list(np.ndindex(*[3] * 6)))
    table = np.column_stack((free.sum(axis=1) % 3, free))
    assert info.o_information(table) == pytest.approx(-5 * np.log2(3))
    weighted = np.vstack((table, table[table[:, 1] == 0]))
    assert info.mutual_information(weighted[:, 1:], weighted[:, 0]) == pytest.approx(np.log2(3))
    assert info.mutual_information(np.arange(64), np.arange(64) % 2) == pytest.approx(1)
    assert abs(info.o_information(info.discretize(NOISE[:, :4]))) < 0.02
