"""Whether a column of numbers is a set of labels or a quantity, judged by its values and not their type."""

from typing import Any

import numpy as np

from infoatoms.information.data.symbols import is_whole

FEW_VALUES = 16
MOST_SEEN_ONCE = 0.5


def is_text(column: np.ndarray) -> bool:
    """Whether a column is anything but numbers."""
    return column.dtype.kind not in "biuf"


def is_categorical(column: np.ndarray, most: int) -> bool:
    """Whether a column is text, a few values that mostly recur, or up to `most` that all do.

    A quantity has thin tails, so however it was rounded, some of its values occur only once.
    """
    if is_text(column):
        return True
    most = max(most, FEW_VALUES)
    if len(np.unique(column[: 2 * most])) > most:  # settles a real-valued column without sorting it
        return False
    counts = np.unique(column, return_counts=True)[1]
    once = int(np.count_nonzero(counts == 1))
    return once <= len(counts) / 2 if len(counts) <= FEW_VALUES else len(counts) <= most and once == 0


def holds_symbols(column: np.ndarray, most: int) -> bool:
    """Whether a source stays unbinned. Whole numbers may be labels even if some occur only once."""
    return is_categorical(column, most) or (
        is_whole(column) and len(np.unique(column)) <= max(most, FEW_VALUES)
    )


def holds_classes(column: np.ndarray) -> bool:
    """Whether a target stays unbinned.

    Integers that hardly recur may be ids, which bins would merge without sense. They count as classes, for
    which the sample is then too small, so that the user is asked.
    """
    if column.dtype.kind != "f" or is_categorical(column, len(column) // 10):
        return True
    return is_whole(column) and seen_once(column) <= MOST_SEEN_ONCE * len(column)


def seen_once(column: np.ndarray) -> int:
    """How many rows have a value that no other row has."""
    return int(np.count_nonzero(np.unique(column, return_counts=True)[1] == 1))


def categories_as_text(data: Any) -> Any:
    """Pandas data whose categorical columns will count as labels, even if their categories are numbers."""
    if hasattr(data, "cat"):
        return data.cat.rename_categories(repr)
    if hasattr(data, "rename_categories"):
        return data.rename_categories(repr)
    if hasattr(data, "iloc") and data.ndim == 2 and "category" in map(str, data.dtypes):
        return data.apply(categories_as_text)
    return data
