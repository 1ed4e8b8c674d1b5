"""I_min and MMI atoms of many subsets of sources, from one counting pass."""

from collections.abc import Iterator

import numpy as np

from infoatoms.information.data.symbols import Symbols
from infoatoms.information.kernels import packed
from infoatoms.information.kernels.counting import (
    AVERAGE,
    IMIN,
    MUTUAL,
    UNIQUE,
    gather_columns,
    source_shares,
    subset_atoms,
)
from infoatoms.information.kernels.states import sort_by_class
from infoatoms.information.kernels.threads import run_in_slices

# Below this many pairs times samples a call takes microseconds either way, and is not worth compiling for.
_WORTH_PACKING = 20_000
_CACHED_BYTES = 1 << 22
# A class keeps its last, part-filled word through every deal, so that must be a small share of it.
_FEWEST_TO_DEAL = 1024
_DEALS_PER_PACKING = 10


def counted_atoms(
    sources: Symbols, classes: np.ndarray, n_classes: int, subsets: np.ndarray, logs: np.ndarray
) -> np.ndarray:
    """Atoms in bits, as (subset, IMIN | MMI | AVERAGE, column). Rows of class -1 are left out.

    `logs[n]` stands for log2(n) in every entropy; see `logarithms`.
    """
    rows, starts = sort_by_class(classes, n_classes)
    if _packing_pays(sources, starts, subsets):
        return _pair_atoms(*_pack(sources, rows, starts), starts, logs, subsets)
    columns, sizes, out = gather_columns(sources.codes, rows), sources.sizes, empty_atoms(subsets)
    singles = source_shares(columns, sizes, starts, logs)
    run_in_slices(
        lambda part: subset_atoms(columns, sizes, starts, logs, singles, subsets[part], out[part]),
        len(subsets),
        steps=subsets.size * len(rows),
    )
    return np.divide(out, len(rows), out=out)


def counted_information(
    sources: Symbols, classes: np.ndarray, n_classes: int, subsets: np.ndarray, logs: np.ndarray
) -> np.ndarray:
    """The mutual information of each subset alone, which for single sources takes less work."""
    if subsets.shape[1] > 1:
        return counted_atoms(sources, classes, n_classes, subsets, logs)[:, IMIN, MUTUAL]
    rows, starts = sort_by_class(classes, n_classes)
    shares = source_shares(gather_columns(sources.codes, rows), sources.sizes, starts, logs)
    return shares.sum(axis=1)[subsets[:, 0]] / len(rows)


def permuted_pair_atoms(
    sources: Symbols, classes: np.ndarray, subsets: np.ndarray, logs: np.ndarray, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Atoms under random permutations of the target, without end; none at all if the data do not suit.

    Rows are packed in random order, and the full words are then dealt out to the classes several times.
    Each deal is a uniform permutation, and with so many words two deals are as good as independent.
    """
    sizes = np.bincount(classes)
    starts = np.append(0, np.cumsum(sizes))
    while sizes.min() >= _FEWEST_TO_DEAL and _packing_pays(sources, starts, subsets):
        planes, words = _pack(sources, rng.permutation(len(classes)), starts)
        full = np.concatenate(
            [first + np.arange(size // 64) for first, size in zip(words, sizes, strict=False)]
        )
        order = np.arange(words[-1])
        for _ in range(_DEALS_PER_PACKING):
            order[full] = rng.permutation(full)
            yield _pair_atoms(planes.take(order, axis=2), words, starts, logs, subsets)


def empty_atoms(subsets: np.ndarray) -> np.ndarray:
    """Room for the atoms of these subsets."""
    return np.empty((len(subsets), AVERAGE + 1, UNIQUE + subsets.shape[1]))


def _planes_per_source(sources: Symbols) -> int:
    needed = int(sources.sizes.max()) - 1
    return 1 if needed <= 1 else -(-needed // packed.BLOCK) * packed.BLOCK


def _packing_pays(sources: Symbols, starts: np.ndarray, subsets: np.ndarray) -> bool:
    n_rows, n_classes = int(starts[-1]), len(starts) - 1
    if subsets.shape[1] != 2 or len(subsets) * n_rows < _WORTH_PACKING:
        return False
    planes = _planes_per_source(sources)
    # Rough nanoseconds per pair, against about 1.5 a sample for a histogram.
    return planes**2 * n_rows / 200 + n_classes * (20 + 4 * (planes + 1) ** 2) < 1.5 * n_rows


def _pack(sources: Symbols, rows: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The planes, and the word at which each class starts."""
    words = np.zeros_like(starts)
    words[1:] = packed.VECTOR * np.cumsum(-((starts[:-1] - starts[1:]) // (64 * packed.VECTOR)))
    planes = np.empty((len(sources.sizes), _planes_per_source(sources), words[-1]), np.uint64)

    def pack(classes: slice) -> None:
        bounds = slice(classes.start, classes.stop + 1)
        packed.pack(sources.codes, rows, starts[bounds], words[bounds], planes)

    run_in_slices(pack, len(starts) - 1, steps=planes.size * 4)
    return planes, words


def _pair_atoms(
    planes: np.ndarray, words: np.ndarray, starts: np.ndarray, logs: np.ndarray, pairs: np.ndarray
) -> np.ndarray:
    counts, singles = packed.count_sources(planes, starts, words, logs)
    visits, out = _cache_friendly_order(pairs, planes), empty_atoms(pairs)
    run_in_slices(
        lambda part: packed.pair_atoms(
            planes, words, starts, logs, counts, singles, pairs, visits[part], out
        ),
        len(pairs),
        steps=len(pairs) * planes.shape[1] ** 2 * planes.shape[2] / 4,
    )
    return np.divide(out, starts[-1], out=out)


def _cache_friendly_order(pairs: np.ndarray, planes: np.ndarray) -> np.ndarray:
    """An order of pairs in which a band of first sources stays in cache while the second ones stream by."""
    if planes.nbytes <= 2 * _CACHED_BYTES:
        return np.arange(len(pairs))
    band = max(1, _CACHED_BYTES // planes[0].nbytes)
    return np.lexsort((pairs[:, 1], pairs[:, 0] // band))
