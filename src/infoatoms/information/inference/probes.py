"""Of many subsets, a probe of a few stands for all in what takes hundreds of passes: chance and noise.

The mean over many subsets varies with its sources, and a few subsets for each source all but show how.
"""

from math import comb
from typing import NamedTuple

import numpy as np

from infoatoms.information.inference.bias import Null, mean_over_subsets
from infoatoms.information.kernels.counting import MUTUAL
from infoatoms.information.measures.decomposition import NEGLIGIBLE_BITS
from infoatoms.information.measures.problems import Problem

_SUBSETS_PER_SOURCE = 4
_SOLVED_PER_SOURCE = 2  # where each subset takes a solver
_QUICKLY_COUNTED = 300_000  # subsets times samples
_MOST_STANDOUTS = 32
_FITTING_ROUNDS = 20
_LEAST_LEVEL = 0.02  # of the mean level of chance


def choose_probe(problem: Problem, rng: np.random.Generator) -> np.ndarray | None:
    """The probe's subsets, or None if there are too few to need one. Each source is in equally many."""
    selection = problem.selection
    (n_subsets, order), n_sources = selection.subsets.shape, selection.n_sources
    wanted = max(_SUBSETS_PER_SOURCE * n_sources, _QUICKLY_COUNTED // problem.n_samples)
    if "broja" in problem.measures:
        wanted = _SOLVED_PER_SOURCE * n_sources
    if n_subsets <= 2 * wanted:
        return None
    if n_subsets != comb(n_sources, order):
        return selection.subsets[np.sort(rng.choice(n_subsets, wanted, replace=False))]
    per_round = n_sources // order
    rounds = [rng.permutation(n_sources)[: per_round * order] for _ in range(-(-wanted // per_round))]
    return np.sort(np.reshape(rounds, (-1, order)), axis=1)


def with_standouts(
    probe: np.ndarray, subsets: np.ndarray, noise: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The probe and the noisiest subsets, which it may have missed, with their weights in the mean of all."""
    count = min(_MOST_STANDOUTS, len(probe))
    standouts = np.argpartition(noise, -count)[-count:]
    standouts = standouts[noise[standouts] > 4 * noise.mean()]
    weights = np.append(np.full(len(probe), 1 / len(probe)), np.full(len(standouts), 1 / len(subsets)))
    return np.vstack((probe, subsets[standouts])), weights


class SpreadNull(NamedTuple):
    """The probe's null for any subset, from what each of its members does to it.

    A subset's chance level grows with the product of its members' numbers of symbols, so each member has a
    `factor` on it. The atoms, as shares of that level, are the sum of the members' `shares`.
    """

    null: Null
    factors: np.ndarray
    shares: np.ndarray

    @classmethod
    def fit(cls, null: Null, probe: np.ndarray, n_sources: int) -> "SpreadNull":
        levels = null.plugin[:, -1, MUTUAL].clip(0)
        levels = levels + _LEAST_LEVEL * levels.mean() + NEGLIGIBLE_BITS
        atoms = np.stack((null.plugin, null.unbiased, null.residue), axis=1)
        table = np.column_stack((np.log(levels), atoms.reshape(len(probe), -1) / levels[:, None]))
        effects = _effects_of_members(table, probe, n_sources)
        fitted = cls(null, np.exp(effects[:, 0]), effects[:, 1:].reshape(n_sources, *atoms.shape[1:]))
        misfit = np.var((fitted.of(probe).unbiased - null.unbiased)[:, -1, MUTUAL])
        return fitted._replace(null=null._replace(variance=null.variance + float(misfit)))

    def of(self, subsets: np.ndarray) -> Null:
        """The null with a row for each of these subsets."""
        shares = self.shares.astype(np.float32)
        atoms = shares.take(subsets[:, 0], axis=0)
        for members in subsets.T[1:]:
            atoms += shares.take(members, axis=0)
        atoms *= self.factors[subsets.T].prod(axis=0).astype(np.float32)[:, None, None, None]
        return self.null._replace(plugin=atoms[:, 0], unbiased=atoms[:, 1], residue=atoms[:, 2])


def _effects_of_members(table: np.ndarray, probe: np.ndarray, n_sources: int) -> np.ndarray:
    """Least squares, in rounds that give each member its share of what is left to explain."""
    from scipy.sparse import csr_array

    n_subsets, order = probe.shape
    starts = order * np.arange(n_subsets + 1)
    members = csr_array((np.ones(probe.size), probe.ravel(), starts), (n_subsets, n_sources))
    counts = members.sum(axis=0).clip(1)[:, None]
    effects = np.tile(mean_over_subsets(table) / order, (n_sources, 1))
    for _ in range(_FITTING_ROUNDS):
        effects += members.T @ (table - members @ effects) / (counts * order)
    return effects
