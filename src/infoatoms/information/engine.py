"""I_min and MMI atoms of many subsets of sources, from one counting pass."""

from functools import lru_cache

import numpy as np

from infoatoms.information.counting import UNIQUE, gather_columns, source_shares, subset_atoms
from infoatoms.information.states import sort_by_class
from infoatoms.information.symbols import Symbols
from infoatoms.information.threads import run_in_slices

COUNTED_MEASURES = ("imin", "mmi")


@lru_cache(maxsize=2)
def log_table(n_samples: int) -> np.ndarray:
    """log2 of every possible count; 0 for an empty cell."""
    logs = np.arange(n_samples + 1.0)
    np.log2(logs[1:], out=logs[1:])
    return logs


def counted_atoms(sources: Symbols, classes: np.ndarray, n_classes: int, subsets: np.ndarray) -> np.ndarray:
    """Atoms in bits, as (subset, measure, column). Rows of class -1 are left out."""
    rows, starts = sort_by_class(classes, n_classes)
    logs = log_table(len(classes))
    out = np.empty((len(subsets), len(COUNTED_MEASURES), UNIQUE + subsets.shape[1]))
    columns = gather_columns(sources.codes, rows)
    singles = source_shares(columns, sources.sizes, starts, logs)
    run_in_slices(
        lambda part: subset_atoms(columns, sources.sizes, starts, logs, singles, subsets[part], out[part]),
        len(subsets),
        steps=subsets.size * len(rows),
    )
    out /= len(rows)
    return out
