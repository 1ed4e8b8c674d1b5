"""Columns that a given quantity determines, which have nothing left to tell or to be told.

Surrogates exchange rows that are near in the quantity, and take those to be alike. A function of the quantity
has no noise to hide their differences, so it would seem to share information with any other such function.
"""

import numpy as np

from infoatoms.information.data.copula import normal_scores
from infoatoms.information.data.given import Given
from infoatoms.information.data.labels import is_text
from infoatoms.information.data.preparation import as_given
from infoatoms.information.data.sparsity import FEWEST_SAMPLES

# Of a given quantity, so many neighbours are alike, and a row seldom meets itself.
NEIGHBOURS = 8
# Second differences between adjacent rows, over those across a neighbourhood, in mean square. Noise gives 1,
# a step 1 / NEIGHBOURS, and a smooth curve less.
_ROUGHEST_FUNCTION, _SMOOTHEST_TIME = 0.25, 0.5


def without_determined(blocks: list[np.ndarray], given: Given | None) -> tuple[list[np.ndarray], int]:
    """The blocks with a constant for each column that a quantity or a prediction determines, and how many."""
    if given is None or not len(given.scores):
        return blocks, 0
    kept, count = [], 0
    for block in blocks:
        scores = normal_scores(as_given([block], "sample").symbols.codes if is_text(block) else block)
        is_determined = np.any([_are_functions(scores, each, given.strata) for each in given.scores], axis=0)
        kept.append(np.where(is_determined, block[0], block) if is_determined.any() else block)
        count += int(np.count_nonzero(is_determined & (np.ptp(scores, axis=1) > 0)))
    return kept, count


def _are_functions(scores: np.ndarray, quantity: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Which of the (columns, samples) scores have one value for each of the quantity's, along a curve."""
    order = np.lexsort((quantity, strata))
    is_repeat = np.append(False, (np.diff(quantity[order]) == 0) & (np.diff(strata[order]) == 0))
    rows, repeats = order[~is_repeat], np.flatnonzero(is_repeat)
    reach = 2 * NEIGHBOURS
    has_room = np.count_nonzero(strata[rows[reach:]] == strata[rows[:-reach]]) >= FEWEST_SAMPLES
    # Along a quantity that follows time, any slow column is smooth.
    if not has_room or _is_smooth(rows.astype(float), strata[rows], _SMOOTHEST_TIME):
        return np.zeros(len(scores), bool)
    is_smooth = [_is_smooth(column[rows], strata[rows], _ROUGHEST_FUNCTION) for column in scores]
    return is_smooth & (scores[:, order[repeats]] == scores[:, order[repeats - 1]]).all(axis=1)


def _is_smooth(values: np.ndarray, strata: np.ndarray, most: float) -> bool:
    def roughness(lag: int) -> float:
        second_differences = values[2 * lag :] - 2 * values[lag:-lag] + values[: -2 * lag]
        return float(np.mean(second_differences[strata[2 * lag :] == strata[: -2 * lag]] ** 2))

    return roughness(1) <= most * roughness(NEIGHBOURS)
