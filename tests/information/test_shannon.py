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
