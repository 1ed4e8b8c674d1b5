"""I_min and MMI atoms of many subsets of sources, from the counter that suits the data."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from infoatoms.information.data.symbols import Symbols
from infoatoms.information.kernels.counters import (
    Counter,
    Histograms,
    Logs,
    Planes,
    SourceHistograms,
    SparseCounter,
    TableCounter,
    gather_columns,
    planes_per_source,
)
from infoatoms.information.kernels.counting import atoms_of_shares, empty_atoms, n_parts_needed, table_shares
from infoatoms.information.kernels.devices import backend_for_counts
from infoatoms.information.kernels.packed import lay_out
from infoatoms.information.kernels.states import sort_by_class
from infoatoms.information.kernels.threads import run_in_slices

# Whole tables are filled up to this many cells for each row, and small ones always.
_CELLS_PER_ROW, _SMALL_TABLE, _LARGEST_TABLE = 4, 1024, 1 << 24
_MOST_CELLS_KEPT = 1 << 25
# Packing works across sources, so a few repay it only with this many pairs times rows.
_MANY_SOURCES, _WORTH_PACKING = 16, 200_000
# A class keeps its last, part-filled word through every shuffle, so that must be a small share of it.
_FEWEST_TO_SHUFFLE = 1024
_SHUFFLES_PER_PACKING = 10


def choose_counter(sources: Symbols, classes: np.ndarray, n_classes: int, groups: np.ndarray) -> Counter:
    """The fastest way to count these groups, and single sources. Rows of class -1 are left out."""
    rows, starts = sort_by_class(classes, n_classes)
    radix = int(sources.sizes.max())
    n_cells = radix ** groups.shape[1] * (len(starts) - 1)
    if n_cells > min(_CELLS_PER_ROW * len(rows) + _SMALL_TABLE, _LARGEST_TABLE):
        return SparseCounter(starts, gather_columns(sources.codes, rows), sources.sizes)
    if backend := backend_for_counts(groups, radix, len(rows) / len(starts)):
        return backend.counter(sources.codes, radix, rows, starts)
    if _packing_pays(sources, starts, groups):
        return Planes.pack(sources, rows, starts)
    if groups.shape[1] == 1:
        return SourceHistograms(starts, radix, sources.codes, rows)
    return Histograms(starts, radix, gather_columns(sources.codes, rows))


def counted_atoms(counter: Counter, subsets: np.ndarray, logs: np.ndarray) -> np.ndarray:
    """Atoms in bits, as (subset, IMIN | MMI | AVERAGE, column).

    `logs[n]` stands for log2(n) in every entropy; see `logarithms`.
    """
    counter = counter.ready_for(subsets, logs)
    sources, both = np.arange(subsets.max() + 1)[:, None], Logs.up_to(counter.starts, logs)
    singles = np.empty((len(sources), len(counter.starts) - 1))
    _in_blocks(counter, sources, lambda block: counter.shares(block, both, 0)[0], singles)

    def atoms_of(block: np.ndarray) -> np.ndarray:
        joint, others = counter.shares(block, both, n_parts_needed(block))
        return atoms_of_shares(joint, others, singles, block, counter.starts[-1])

    return _in_blocks(counter, subsets, atoms_of, empty_atoms(subsets))


def counted_information(counter: Counter, groups: np.ndarray, logs: np.ndarray) -> np.ndarray:
    """The mutual information of each group, which takes less work than its atoms."""
    counter = counter.ready_for(groups, logs)
    out, both = np.empty(len(groups)), Logs.up_to(counter.starts, logs)
    _in_blocks(counter, groups, lambda block: counter.shares(block, both, 0)[0].sum(axis=1), out)
    return out / counter.starts[-1]


def count_blocks(
    sources: Symbols, classes: np.ndarray, n_classes: int, groups: np.ndarray, blocks: np.ndarray
) -> np.ndarray | None:
    """The tables of each block of rows, as (blocks, groups, states, classes), unless they are too large."""
    n_blocks, n_states = int(blocks.max()) + 1, int(sources.sizes.max()) ** groups.shape[1]
    if n_blocks * len(groups) * n_states * n_classes > _MOST_CELLS_KEPT:
        return None
    cases = classes * n_blocks + blocks
    counter = choose_counter(sources, cases, n_classes * n_blocks, groups)
    if not isinstance(counter, TableCounter):
        return None
    n_states = counter.radix ** groups.shape[1]  # packing may have added symbols that never occur
    class_of, block_of = np.divmod(np.flatnonzero(np.bincount(cases)), n_blocks)
    tables = np.zeros((n_blocks, len(groups), n_states, n_classes), np.uint32)

    def count(block: np.ndarray) -> np.ndarray:
        full = np.zeros((len(block), n_states, n_classes, n_blocks), np.uint32)
        full[..., class_of, block_of] = counter.tables(block)
        return full

    _in_blocks(counter, groups, count, tables.transpose(1, 2, 3, 0))
    return tables


def table_information(tables: np.ndarray, logs: np.ndarray) -> np.ndarray:
    """The mutual information in each of some (groups, states, classes) tables of the same rows."""
    starts = np.append(0, tables[0].sum(axis=0, dtype=np.int64).cumsum())
    shares = np.empty((len(tables), tables.shape[2]))
    table_shares(tables, starts, *Logs.up_to(starts, logs), shares)
    return shares.sum(axis=1) / starts[-1]


def permuted_counters(
    sources: Symbols, classes: np.ndarray, subsets: np.ndarray, rng: np.random.Generator
) -> Iterator[Counter]:
    """Counters under random permutations of the target, without end; none at all if the data do not suit.

    Rows are packed in random order, and the full words are then shuffled among the classes several times.
    Each shuffle is a uniform permutation, and with so many words two of them are as good as independent.
    A counter serves only until the next is drawn.
    """
    sizes = np.bincount(classes)
    starts = np.append(0, np.cumsum(sizes))
    while sizes.min() >= _FEWEST_TO_SHUFFLE and _packing_pays(sources, starts, subsets):
        packed = Planes.pack(sources, rng.permutation(len(classes)), starts)
        full = np.concatenate(
            [first + np.arange(size // 64) for first, size in zip(packed.words, sizes, strict=False)]
        )
        order, shuffled = np.arange(packed.words[-1]), np.empty_like(packed.planes)
        for _ in range(_SHUFFLES_PER_PACKING):
            order[full] = rng.permutation(full)
            yield replace(packed, planes=packed.planes.take(order, axis=2, mode="wrap", out=shuffled))


def _in_blocks(
    counter: Counter, groups: np.ndarray, evaluate: Callable[[np.ndarray], np.ndarray], out: np.ndarray
) -> np.ndarray:
    """Fill `out` with a row for each group, from blocks whose tables stay in the cache."""
    order, visits = groups.shape[1], counter.visits(groups)
    length = counter.block_length(order)

    def work(part: slice) -> None:
        for first in range(part.start, part.stop, length):
            block = slice(first, min(first + length, part.stop))
            places = block if visits is None else visits[block]
            out[places] = evaluate(np.ascontiguousarray(groups[places]))

    run_in_slices(work, len(groups), steps=len(groups) * counter.steps(order))
    return out


def _packing_pays(sources: Symbols, starts: np.ndarray, groups: np.ndarray) -> bool:
    n_rows, order = int(starts[-1]), groups.shape[1]
    if order > 2 or (
        len(sources.sizes) < _MANY_SOURCES and (order - 1) * len(groups) * n_rows < _WORTH_PACKING
    ):
        return False
    planes, n_words = planes_per_source(sources), int(lay_out(starts)[-1])
    # Making a word of a plane costs about as much as two rows of a histogram, and crossing two as half a row.
    return (
        2 * planes * n_words < n_rows + _SMALL_TABLE and planes**order * n_words < 2 * n_rows + _SMALL_TABLE
    )
