"""Testing each of very many pairs, against the surrogates of all of them.

Half of the surrogates give each pair its own centre and spread. The others, so standardised, go into one
pool, which reaches as many times further into the tail as there are pairs and assumes no shape.
"""

from typing import NamedTuple

import numpy as np

from infoatoms.information.inference.multiplicity import adjusted

# A distance from chance is kept as its square root, in this many levels to the unit.
_LEVELS_PER_ROOT, N_LEVELS = 64, 8192
_TAIL = 50  # the pool's largest values, which show how it would go on
_LEAST_SPREAD = 1e-9  # bits
_SELECTION_LEVEL = 0.05


class Standard(NamedTuple):
    """The (16, pairs) mean and standard deviation of atoms by chance."""

    centre: np.ndarray
    spread: np.ndarray

    def steadied(self) -> "Standard":
        """A few surrogates can make a spread look far too small, so it is kept near the other pairs'."""
        least = self.spread.mean(axis=1, keepdims=True).clip(_LEAST_SPREAD)
        return self._replace(spread=np.maximum(self.spread, (self.spread + least) / 2))

    def levels(self, atoms: np.ndarray, factor: float = 1.0) -> np.ndarray:
        """How far atoms lie from chance, on either side."""
        distances = np.abs((atoms - self.centre).astype(np.float32))
        distances /= self.spread
        distances *= factor * _LEVELS_PER_ROOT**2
        return np.sqrt(distances, out=distances).clip(max=N_LEVELS - 1).astype(np.uint16)


class PairEvidence(NamedTuple):
    """For each atom: its pairs' `Standard.levels`, and the `pool`'s count at each level.

    `scores` is each excess over its own standard error, which has `degrees` of freedom.
    """

    levels: np.ndarray
    pool: np.ndarray
    scores: np.ndarray
    degrees: int
    least_p_value: float

    def p_values(self, atom: int) -> np.ndarray:
        """A pair must stand out from the pool and, as coupling makes every atom noisier, from its own noise.

        Only coupled pairs need the second test, so it allows for no more tests than pass the first.
        """
        from scipy.special import stdtr

        of_chance = _survival(self.pool[atom])[self.levels[atom]].clip(self.least_p_value)
        candidates = adjusted(of_chance[of_chance <= _SELECTION_LEVEL], "fdr", len(of_chance))
        share = max(int(np.count_nonzero(candidates <= _SELECTION_LEVEL)), 1) / len(of_chance)
        return np.maximum(of_chance, share * 2 * stdtr(self.degrees, -self.scores[atom].astype(float)))


def _survival(counts: np.ndarray) -> np.ndarray:
    """The chance of each level or more. Past the pool it falls as a power: too slowly, if anything."""
    reached, levels = np.cumsum(counts[::-1])[::-1], np.arange(1.0, N_LEVELS + 1)
    survival = (1 + reached) / (1 + reached[0])
    if reached[0] < 10 * _TAIL or not 0 < (last := np.flatnonzero(counts)[-1]) < N_LEVELS - 1:
        return survival
    start = np.count_nonzero(reached >= _TAIL) - 1
    # Hill's estimate of the power's reciprocal.
    heaviness = counts[start:] @ np.log((levels[start:] + 1) / levels[start]) / reached[start]
    survival[last + 1 :] *= (levels[last + 1 :] / levels[last + 1]) ** (-1 / heaviness)
    return survival.clip(np.finfo(float).tiny)
