"""Synergy that is none: what one member of a subset seems to add by restoring what bins took from another.

A pair of four-bin sources has sixteen cells, so it must beat its better source in sixteen bins.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from infoatoms.information.inference.bias import halve
from infoatoms.information.inference.samples import Sample
from infoatoms.information.kernels.counting import REDUNDANCY, SYNERGY, UNIQUE
from infoatoms.information.measures.problems import Problem

_CLEAR_STANDARD_ERRORS = 3
_ABOVE_CHANCE = 3


class Restoration(NamedTuple):
    """Changes to the (subset, measure, column) atoms, when parts are seen at the resolution of the whole.

    `clear` has those that stand out from their subset's noise, and sums to zero over a pair's atoms.
    `unclear` is the mean that the other subsets would lose in synergy, and `differences` are those of
    `Halves` for the loss.
    """

    clear: np.ndarray
    unclear: float
    differences: np.ndarray


def find_restoration(
    sample: Sample, atoms: np.ndarray, chance: np.ndarray, blocks: np.ndarray, gain: float
) -> Restoration:
    """From corrected atoms and the `chance` level of each subset's parts. `gain` is the linear part's."""
    change = np.zeros_like(atoms)
    if sample.finer is None:
        return Restoration(change, 0.0, np.zeros(1))
    information = partial(_part_information, sample.problem, sample.finer)
    parts = information(None)
    # Parts that tell nothing have nothing to be restored, and their noise would drown one synergistic pair.
    tells = (np.maximum(parts[0], parts[1] / 2).max(axis=1) > _ABOVE_CHANCE * chance)[:, None]
    halves = halve(lambda keep: tells * _gained(information(keep)), tells * _gained(parts), blocks)
    best, worst = (halves.whole + gain * halves.step).T
    is_clear = np.abs(best) > _CLEAR_STANDARD_ERRORS * np.sqrt(halves.variance[:, 0])
    restored = np.minimum(np.where(is_clear, best.clip(0), 0)[:, None], atoms[..., SYNERGY].clip(0))
    change[..., SYNERGY] = -restored
    if parts.shape[2] == 2:  # at higher orders it belongs to atoms that are not reported
        change[..., REDUNDANCY] = shared = np.minimum(worst.clip(0)[:, None], restored)
        change[np.arange(len(atoms)), :, UNIQUE + parts[1].argmin(axis=1)] = restored - shared
    return Restoration(change, float(np.where(is_clear, 0, best).mean()), halves.differences[:, 0])


def _part_information(coarse: Problem, fine: Problem, keep: np.ndarray | None) -> np.ndarray:
    """(coarse | fine, subset, member): what a subset tells without that member."""
    parts, rest = coarse.parts
    return np.array([problem.information(parts, keep)[rest] for problem in (coarse, fine)])


def _gained(parts: np.ndarray) -> np.ndarray:
    """What finer bins add to each subset's best part, and to its worst."""
    coarse, fine = parts
    return np.column_stack((fine.max(axis=1) - coarse.max(axis=1), fine.min(axis=1) - coarse.min(axis=1)))
