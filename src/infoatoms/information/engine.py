"""I_min and MMI atoms of many subsets of sources, from one counting pass."""

import numpy as np

from infoatoms.information import packed
from infoatoms.information.counting import AVERAGE, UNIQUE, gather_columns, source_shares, subset_atoms
from infoatoms.information.states import sort_by_class
from infoatoms.information.symbols import Symbols
from infoatoms.information.threads import run_in_slices

# Below this many pairs times samples a call takes microseconds either way, and is not worth compiling for.
_WORTH_PACKING = 20_000
_CACHED_BYTES = 1 << 22


def counted_atoms(
    sources: Symbols, classes: np.ndarray, n_classes: int, subsets: np.ndarray, logs: np.ndarray
) -> np.ndarray:
    """Atoms in bits, as (subset, IMIN | MMI | AVERAGE, column). Rows of class -1 are left out.

    `logs[n]` stands for log2(n) in every entropy; see `estimators`.
    """
    rows, starts = sort_by_class(classes, n_classes)
    out = np.empty((len(subsets), AVERAGE + 1, UNIQUE + subsets.shape[1]))
    if _packing_pays(sources, len(rows), len(starts) - 1, subsets):
        _count_packed(sources, rows, starts, logs, subsets, out)
    else:
        columns, sizes = gather_columns(sources.codes, rows), sources.sizes
        singles = source_shares(columns, sizes, starts, logs)
        run_in_slices(
            lambda part: subset_atoms(columns, sizes, starts, logs, singles, subsets[part], out[part]),
            len(subsets),
            steps=subsets.size * len(rows),
        )
    out /= len(rows)
    return out


def _planes_per_source(sources: Symbols) -> int:
    needed = int(sources.sizes.max()) - 1
    return 1 if needed <= 1 else -(-needed // packed.BLOCK) * packed.BLOCK


def _packing_pays(sources: Symbols, n_rows: int, n_classes: int, subsets: np.ndarray) -> bool:
    if subsets.shape[1] != 2 or len(subsets) * n_rows < _WORTH_PACKING:
        return False
    planes = _planes_per_source(sources)
    # Rough nanoseconds per pair, against about 1.5 a sample for a histogram.
    return planes**2 * n_rows / 200 + n_classes * (20 + 3 * (planes + 1) ** 2) < 1.5 * n_rows


def _count_packed(
    sources: Symbols,
    rows: np.ndarray,
    starts: np.ndarray,
    logs: np.ndarray,
    pairs: np.ndarray,
    out: np.ndarray,
) -> None:
    words = np.concatenate(([0], np.cumsum((np.diff(starts) + 63) // 64)))
    planes = np.empty((len(sources.sizes), _planes_per_source(sources), words[-1]), np.uint64)

    def pack(classes: slice) -> None:
        bounds = slice(classes.start, classes.stop + 1)
        packed.pack(sources.codes, rows, starts[bounds], words[bounds], planes)

    run_in_slices(pack, len(starts) - 1, steps=planes.size * 4)
    counts, singles = packed.count_sources(planes, starts, words, logs)
    visits = _cache_friendly_order(pairs, planes)
    run_in_slices(
        lambda part: packed.pair_atoms(
            planes, words, starts, logs, counts, singles, pairs, visits[part], out
        ),
        len(pairs),
        steps=len(pairs) * planes.shape[1] ** 2 * planes.shape[2] / 4,
    )


def _cache_friendly_order(pairs: np.ndarray, planes: np.ndarray) -> np.ndarray:
    """An order of pairs in which a band of first sources stays in cache while the second ones stream by."""
    if planes.nbytes <= 2 * _CACHED_BYTES:
        return np.arange(len(pairs))
    band = max(1, _CACHED_BYTES // planes[0].nbytes)
    return np.lexsort((pairs[:, 1], pairs[:, 0] // band))
