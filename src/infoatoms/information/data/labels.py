"""Whether a column of numbers is a set of labels or a quantity, judged by its values and not their type."""

import numpy as np

from infoatoms.information.data.symbols import is_whole

FEW_VALUES = 16
MOST_SEEN_ONCE = 0.5
_MOST_UNEVEN_CATEGORIES = 200
_MOST_LEVELS = 64


def is_text(column: np.ndarray) -> bool:
    """Whether a column is anything but numbers."""
    return column.dtype.kind not in "biuf"


def is_categorical(column: np.ndarray, most: int) -> bool:
    """Whether a column is text, or up to `most` values that recur and do not look like a rounded quantity."""
    if is_text(column):
        return True
    most = max(most, FEW_VALUES)
    if len(np.unique(column[: 2 * most])) > most:  # settles a real-valued column without sorting it
        return False
    values, counts = np.unique(column, return_counts=True)
    if len(counts) > most or np.count_nonzero(counts == 1) > len(counts) / 2:
        return False
    if not (is_whole(values) or _are_levels(values, column)):
        return False
    if len(counts) <= FEW_VALUES or counts.min() > 1:
        return True
    return len(counts) <= _MOST_UNEVEN_CATEGORIES and not _has_two_tails(column)


def _are_levels(values: np.ndarray, column: np.ndarray) -> bool:
    """Whether fractions were chosen, and not measured once a trial: on a grid, sorted, or returning."""
    if len(values) <= 2 or np.ptp(values) <= 2 * len(values) * np.diff(values).min():
        return True
    steps = np.diff(column)
    return len(values) <= _MOST_LEVELS and bool(
        steps.min() >= 0 or np.count_nonzero(steps) >= 1.5 * len(values)
    )


def holds_symbols(column: np.ndarray, most: int) -> bool:
    """Whether a source stays unbinned. Whole numbers may be labels even if some occur only once."""
    return is_categorical(column, most) or (
        is_whole(column) and len(np.unique(column)) <= max(most, FEW_VALUES)
    )


def holds_classes(column: np.ndarray) -> bool:
    """Whether a target stays unbinned.

    Integers that hardly recur and have no bell shape may be ids, which bins would merge without sense. They
    count as classes, for which the sample is then too small, so that the user is asked.
    """
    if is_categorical(column, len(column) // 4):
        return True
    if not is_whole(column):
        return False
    if seen_once(column) <= MOST_SEEN_ONCE * len(column):
        return True
    return column.dtype.kind != "f" and not _has_two_tails(column)


def holds_groups(column: np.ndarray) -> bool:
    """Whether a confound is labels, such as subjects' ids. Whole numbers that thin out are a quantity."""
    if is_categorical(column, len(column) // 4):
        return True
    if not holds_classes(column):
        return False
    least, lower, upper, most = np.quantile(column.astype(float), [0, 0.25, 0.75, 1])
    return not max(lower - least, most - upper) > upper - lower > 0


def seen_once(column: np.ndarray) -> int:
    """How many rows have a value that no other row has."""
    return int(np.count_nonzero(np.unique(column, return_counts=True)[1] == 1))


def _has_two_tails(column: np.ndarray) -> bool:
    least, lower, upper, most = np.quantile(column.astype(float), [0, 0.25, 0.75, 1])
    return bool(min(lower - least, most - upper) > 0.8 * (upper - lower) > 0)
