"""Bias correction and standard errors. Three kinds of bias get a remedy each.

1. Entropies of thinly filled tables are too low. The part of each atom that is linear in entropies comes
   from an estimator made for such tables.
2. The least of several noisy values is too low, and the greatest too high. The rest of each atom, its
   *spread*, is extrapolated from halves of the sample.
3. What remains shows in the surrogates, whose true value is zero: mostly the effect of autocorrelation. It is
   subtracted to the extent that the data's tables are as thinly spread as theirs. Subtracting it in full, as
   shuffle correction does, would take real information from a strong dependence.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from infoatoms.information.kernels.counting import MUTUAL
from infoatoms.information.measures.decomposition import NEGLIGIBLE_BITS
from infoatoms.information.measures.problems import Problem

N_BLOCKS = 16
# Halving a sample doubles a smooth bias, and raises that of a near tie by sqrt(2). Gains of 1 and 2.4 would
# remove them; the measures that take a minimum have both kinds, and get the middle.
_SMOOTH_GAIN, _TIE_GAIN = 1.0, 1.7
_SMOOTH_MEASURES = ("ccs", "sx")


class Corrected(NamedTuple):
    """Atoms after the first two remedies, and the first-order bias of each subset's mutual information.

    `extrapolated` is what the second remedy added.
    """

    atoms: np.ndarray
    sampling_bias: np.ndarray
    extrapolated: np.ndarray


def assign_blocks(rows: np.ndarray) -> np.ndarray:
    """For each row, which of N_BLOCKS equal runs of `rows` it lies in."""
    blocks = np.empty(len(rows), np.uint8)
    blocks[rows] = np.arange(len(rows)) * N_BLOCKS // len(rows)
    return blocks


def correct(
    problem: Problem, plugin: np.ndarray, blocks: np.ndarray, n_halves: int, pairing: np.ndarray | None = None
) -> Corrected:
    """Apply the first two remedies, using `n_halves` (a power of two) halves of the blocks."""
    full = problem.atoms("digamma", pairing)
    halves = (
        (blocks + start) % N_BLOCKS < N_BLOCKS // 2 for start in range(0, N_BLOCKS, N_BLOCKS // n_halves)
    )
    halved = sum(_spread(problem.atoms("digamma", pairing, half)) for half in halves) / n_halves
    gains = np.array([[_SMOOTH_GAIN if name in _SMOOTH_MEASURES else _TIE_GAIN] for name in problem.measures])
    extrapolated = gains * (_spread(full) - halved)
    atoms = problem.average("sparse", pairing) + _spread(full) + extrapolated
    return Corrected(atoms, plugin[:, -1, MUTUAL] - full[:, -1, MUTUAL], extrapolated)


def remove_residue(data: Corrected, null_atoms: np.ndarray, null_sampling_bias: np.ndarray) -> np.ndarray:
    """Apply the third remedy, given the surrogates' mean after the first two."""
    ratio = np.ones(len(data.atoms))
    np.divide(data.sampling_bias, null_sampling_bias, out=ratio, where=null_sampling_bias > NEGLIGIBLE_BITS)
    return data.atoms - ratio.clip(0, 1)[:, None, None] * null_atoms


def split_differences(problem: Problem, blocks: np.ndarray) -> Iterator[np.ndarray]:
    """Half the difference in atoms between two halves of the blocks, for each of 15 orthogonal splits.

    The mean square of these estimates the variance of the whole sample's atoms (balanced half-samples).
    """

    def estimate(keep: np.ndarray) -> np.ndarray:
        return problem.average("sparse", None, keep) + _spread(problem.atoms("digamma", None, keep))

    for pattern in range(1, N_BLOCKS):
        half = np.bitwise_count(blocks & pattern) % 2 == 0
        yield (estimate(half) - estimate(~half)) / 2


def _spread(atoms: np.ndarray) -> np.ndarray:
    return atoms[:, :-1] - atoms[:, -1:]
