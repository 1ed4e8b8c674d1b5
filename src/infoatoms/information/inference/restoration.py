"""Synergy that is none: what one member of a subset seems to add by restoring what bins took from another.

A pair of four-bin sources has sixteen cells, so it must beat its better source in sixteen bins.
"""

from collections.abc import Iterator
from copy import copy
from typing import NamedTuple

import numpy as np

from infoatoms.information.inference.bias import halve_at_once
from infoatoms.information.inference.samples import Sample
from infoatoms.information.kernels.counting import REDUNDANCY, SYNERGY, UNIQUE

_CLEAR_STANDARD_ERRORS = 3
_ABOVE_CHANCE = 3


class Restoration(NamedTuple):
    """Changes to the (subset, measure, column) atoms, when parts are seen at the resolution of the whole.

    `clear` has those that stand out from their subset's noise, and sums to zero over a pair's atoms.
    `gain` is what each subset's best part gains, and `unclear` the same where it does not stand out.
    `differences` are those of `Halves` for the mean gain.
    """

    clear: np.ndarray
    gain: np.ndarray
    unclear: np.ndarray
    differences: np.ndarray


class Parts(NamedTuple):
    """What each group one source short of a subset tells, in its own bins and in finer ones.

    The gain from one to the other has a `correction` of its bias, and `differences` as (split, part).
    """

    coarse: np.ndarray
    fine: np.ndarray
    correction: np.ndarray
    differences: np.ndarray

    def restoration(self, rest: np.ndarray, atoms: np.ndarray, chance: np.ndarray) -> Restoration:
        """For subsets whose parts are `rest`, from their corrected atoms and their parts' chance level."""
        coarse, fine = self.coarse[rest.T], self.fine[rest.T]
        rows, poorest = np.arange(len(rest)), fine.argmin(axis=0)
        richest = rest[rows, fine.argmax(axis=0)]
        # Parts that tell nothing lost nothing, and their noise would drown one synergistic pair.
        tells = np.maximum(coarse, fine / 2).max(axis=0) > _ABOVE_CHANCE * chance
        best = tells * (fine.max(axis=0) - coarse.max(axis=0) + self.correction[richest])
        errors = np.sqrt(np.mean(self.differences**2, axis=0))
        is_clear = np.abs(best) > _CLEAR_STANDARD_ERRORS * errors[richest]
        restored = np.minimum((is_clear * best.clip(0))[:, None], atoms[..., SYNERGY].clip(0))
        change = np.zeros_like(atoms)
        change[..., SYNERGY] = -restored
        if rest.shape[1] == 2:  # at higher orders it belongs to atoms that are not reported
            worst = fine.min(axis=0) - coarse.min(axis=0) + self.correction[rest[rows, poorest]]
            change[..., REDUNDANCY] = shared = np.minimum(worst.clip(0)[:, None], restored)
            change[rows, :, UNIQUE + poorest] = restored - shared
        shares = np.bincount(richest, tells, len(errors)) / len(rest)
        return Restoration(change, best, best * ~is_clear, self.differences @ shares)


def no_restoration(atoms: np.ndarray) -> Restoration:
    return Restoration(np.zeros_like(atoms), np.zeros(len(atoms)), np.zeros(len(atoms)), np.zeros(1))


def measure_parts(sample: Sample, least_chance: float, blocks: np.ndarray, gain: float) -> Parts | None:
    """None if no bins are finer, or no part tells anything. `gain` is the linear part's."""
    if (finer := copy(sample.finer)) is None:  # what a copy caches is freed on return
        return None
    problem, groups = sample.problem, sample.problem.parts[0]
    coarse, fine = problem.information(groups), finer.information(groups)
    tell = np.maximum(coarse, fine) > _ABOVE_CHANCE * least_chance
    if not tell.any():
        return None

    def gained(blocks: np.ndarray, unions: np.ndarray) -> Iterator[np.ndarray]:
        in_fine, in_coarse = (each.information_in(groups[tell], blocks, unions) for each in (finer, problem))
        for more, less in zip(in_fine, in_coarse, strict=True):
            gains = np.zeros((1, len(groups)))
            gains[0, tell] = more - less
            yield gains

    halves = halve_at_once(gained, blocks)
    return Parts(coarse, fine, gain * halves.step[0], halves.differences)
