from itertools import islice

import numpy as np
import pytest

from infoatoms.information.data.subsets import select
from infoatoms.information.kernels.counting import MUTUAL
from infoatoms.information.kernels.moments import Strata, multiplied_moments, summed_moments
from infoatoms.information.measures.gaussian_setup import gaussian_problem
from infoatoms.information.measures.problems import Problem

KINDS = pytest.mark.parametrize(
    ("is_relu", "n_classes"), [(False, 0), (False, 3), (True, 0), (True, 3)], ids=str
)


def problem_of(is_relu, n_classes, n_rows, n_units):
    """Units that tell about a quantity, or about its unequal classes. One is dead, and one a duplicate."""
    rng = np.random.default_rng(0)
    target = rng.normal(size=(n_rows, 1))
    sources = rng.normal(size=(n_rows, n_units)) + target * rng.normal(size=n_units)
    sources[:, 1], sources[:, 2] = 0, sources[:, 0]
    sources = np.maximum(sources, 0) if is_relu else sources
    target = np.digitize(target, [-0.8, 0.2]) if n_classes else target
    return gaussian_problem(sources, [target], select(n_units, None, 2))


def test_moments_are_the_sums_of_products_in_each_label_and_stratum():
    rng = np.random.default_rng(0)
    scores, target, labels = rng.normal(size=(3, 200)), rng.normal(size=(1, 200)), rng.integers(2, size=200)
    levels = (rng.random((3, 200)) * [[2], [1], [3]]).astype(np.uint8)
    found = summed_moments(Strata.of(scores, levels), np.array([[0, 2]]), labels, 2, target)[0]
    variables = np.vstack((np.ones(200), target, scores[[0, 2]]))
    for label, stratum in np.ndindex(2, 6):
        own = variables[:, (labels == label) & (levels[0] + 2 * levels[2] == stratum)]
        np.testing.assert_allclose(found[label, stratum, :10], (own @ own.T)[np.tril_indices(4)], atol=1e-10)


@pytest.mark.parametrize("batch", [slice(None), slice(12), slice(30, None)])
def test_matrix_products_give_the_same_moments_even_for_labels_with_no_row_or_one(batch):
    rng = np.random.default_rng(0)
    scores, pairs = rng.normal(size=(10, 50)), select(10, None, 2).subsets[batch]
    labels = np.append(3, rng.integers(2, size=49))
    summed = summed_moments(Strata.of(scores, np.zeros((10, 50), np.uint8)), pairs, labels, 4, scores[:0])
    np.testing.assert_allclose(
        multiplied_moments(scores, pairs, labels, 4)[..., :6], summed[..., :6], atol=1e-10
    )


@pytest.mark.parametrize("n_classes", [0, 3])
def test_pairs_tell_the_same_from_moments_as_from_whole_covariances(n_classes):
    problem = problem_of(False, n_classes, 100, 16)
    for unbiased in (False, True):
        expected = problem.model(unbiased).information(problem.selection.subsets)
        np.testing.assert_allclose(problem.atoms(unbiased)[:, 0, MUTUAL], expected, atol=1e-10)


@KINDS
def test_unions_of_blocks_have_the_atoms_of_their_rows_taken_alone(is_relu, n_classes):
    problem, rng = problem_of(is_relu, n_classes, 3000, 20), np.random.default_rng(1)
    blocks, unions = rng.integers(4, size=3000), np.array([[1, 1, 1, 1], [1, 1, 0, 0], [0, 0, 1, 0]], bool)
    for pairing in (None, rng.permutation(3000)):
        alone = list(Problem.atoms_in(problem, blocks, unions, pairing))
        np.testing.assert_allclose(problem.atoms_in(blocks, unions, pairing), alone, atol=1e-9)
        assert not np.allclose(alone[0], alone[1])


@KINDS
def test_the_shortcut_to_surrogates_has_the_mean_and_spread_of_permutations(is_relu, n_classes):
    problem, rng = problem_of(is_relu, n_classes, 2000, 6), np.random.default_rng(1)
    quick = [atoms[:, 0, MUTUAL].mean() for atoms in islice(problem.permuted_atoms(rng), 600)]
    plain = [problem.atoms(False, rng.permutation(2000))[:, 0, MUTUAL].mean() for _ in range(600)]
    assert np.mean(quick) == pytest.approx(np.mean(plain), rel=0.12)
    assert np.std(quick) == pytest.approx(np.std(plain), rel=0.2)
