"""The ways to count groups of sources against the classes. Measures see only the tables that they give."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from infoatoms.information.data.symbols import Symbols
from infoatoms.information.kernels import packed, sparse
from infoatoms.information.kernels.counting import add_middle_axis, table_shares
from infoatoms.information.kernels.states import loop
from infoatoms.information.kernels.threads import run_in_slices

_CELLS_PER_BLOCK = 1 << 18
_CACHED_BYTES = 1 << 22
_WORDS_AT_ONCE = 16
_COUNTS_IN_CACHE = 4096


class Logs(NamedTuple):
    """What stands for log2(n), and n times that for as many rows as a class has."""

    plain: np.ndarray
    weighted: np.ndarray

    @classmethod
    def up_to(cls, starts: np.ndarray, plain: np.ndarray) -> "Logs":
        most = int((starts[1:] - starts[:-1]).max()) + 1
        return cls(plain, np.arange(most) * plain[:most])


@dataclass
class Counter(ABC):
    """Class t has `starts[t + 1] - starts[t]` rows, and none is empty."""

    starts: np.ndarray

    @abstractmethod
    def shares(self, groups: np.ndarray, logs: Logs, n_others: int) -> tuple[np.ndarray, np.ndarray]:
        """The (groups, classes) shares, and those without each of the first `n_others` members in turn."""

    def ready_for(self, groups: np.ndarray, logs: np.ndarray) -> "Counter":
        """The counter to ask for the shares of these groups. A device works them all out at once."""
        return self

    def block_length(self, order: int) -> int:
        """How many groups to ask for at once."""
        return _CELLS_PER_BLOCK // (len(self.starts) * order) + 1

    def steps(self, order: int) -> float:
        """The nanoseconds that a group takes, roughly."""
        return order * int(self.starts[-1])

    def visits(self, groups: np.ndarray) -> np.ndarray | None:
        """The order in which the groups are counted fastest, if that is not their own."""
        return None

    def _empty_shares(self, n_groups: int, n_others: int) -> tuple[np.ndarray, np.ndarray]:
        shares = np.empty((1 + n_others, n_groups, len(self.starts) - 1))
        return shares[0], shares[1:]


@dataclass
class SparseCounter(Counter):
    """For any alphabets and order. `columns` is (sources, rows), sorted by class."""

    columns: np.ndarray
    sizes: np.ndarray

    def shares(self, groups: np.ndarray, logs: Logs, n_others: int) -> tuple[np.ndarray, np.ndarray]:
        joint, others = self._empty_shares(len(groups), n_others)
        sparse.group_shares(self.columns, self.sizes, self.starts, logs.plain, groups, joint, others)
        return joint, others


@dataclass
class TableCounter(Counter):
    """One that fills whole tables, in which every source has `radix` symbols."""

    radix: int

    @abstractmethod
    def tables(self, groups: np.ndarray) -> np.ndarray:
        """Unsigned counts as C-ordered (groups, states, classes). The first member is the top digit."""

    def shares(self, groups: np.ndarray, logs: Logs, n_others: int) -> tuple[np.ndarray, np.ndarray]:
        tables, (joint, others) = self.tables(groups), self._empty_shares(len(groups), n_others)
        table_shares(tables, self.starts, *logs, joint)
        for member, shares in enumerate(others):
            digits = tables.reshape(len(groups) * self.radix**member, self.radix, -1)
            without = np.zeros((len(digits), digits.shape[2]), np.uint32)
            add_middle_axis(digits, without)
            table_shares(without.reshape(len(groups), -1, tables.shape[2]), self.starts, *logs, shares)
        return joint, others

    def block_length(self, order: int) -> int:
        return _CELLS_PER_BLOCK // (len(self.starts) * self.radix**order) + 1

    def _shape(self, groups: np.ndarray) -> tuple[int, int, int]:
        return len(groups), self.radix ** groups.shape[1], len(self.starts) - 1


@dataclass
class Histograms(TableCounter):
    """A row at a time. `columns` is (sources, rows), sorted by class."""

    columns: np.ndarray

    @cached_property
    def _classes(self) -> np.ndarray:
        return np.arange(len(self.starts) - 1, dtype=np.uint32).repeat(np.diff(self.starts))

    def tables(self, groups: np.ndarray) -> np.ndarray:
        tables, cells = np.zeros(self._shape(groups), np.uint32), np.empty_like(self._classes)
        strides = tables.shape[2] * self.radix ** np.arange(groups.shape[1] - 1, -1, -1, dtype=np.uint32)
        _count_cells(self.columns, self._classes, groups, strides, cells, tables.reshape(len(groups), -1))
        return tables


@dataclass
class SourceHistograms(TableCounter):
    """Single sources, straight from the `rows` of their (samples, sources) `codes`."""

    codes: np.ndarray
    rows: np.ndarray

    def tables(self, groups: np.ndarray) -> np.ndarray:
        counts = np.zeros((len(self.starts) - 1, len(groups), self.radix), np.uint32)
        _count_rows(self.codes, self.rows, self.starts, groups.ravel().astype(np.uint64), counts)
        return np.ascontiguousarray(counts.transpose(1, 2, 0))

    def block_length(self, order: int) -> int:
        return min(super().block_length(order), _COUNTS_IN_CACHE // self.radix + 1)


@dataclass
class Planes(TableCounter):
    """Single sources and pairs, 64 rows at a time; see `packed`."""

    planes: np.ndarray
    words: np.ndarray

    @classmethod
    def pack(cls, sources: Symbols, rows: np.ndarray, starts: np.ndarray) -> "Planes":
        words, n_sources = packed.lay_out(starts), len(sources.sizes)
        planes = np.empty((n_sources, planes_per_source(sources), words[-1]), np.uint64)
        firsts, ends = packed.rows_of_words(starts, words)
        places = np.multiply(rows, n_sources, dtype=np.int64)
        codes = sources.codes.astype(np.uint8, copy=False).ravel()
        if n_sources < packed.TILE:
            codes = np.append(codes, np.zeros(packed.TILE, np.uint8))

        def pack(part: slice) -> None:
            tiles = np.empty((_WORDS_AT_ONCE, packed.BLOCK, packed.TILE), np.uint64)
            packed.pack(codes, places, firsts[part], ends[part], part.start, tiles, planes)

        run_in_slices(pack, len(firsts), steps=planes.size * 4)
        return cls(starts, planes.shape[1] + 1, planes, words)

    @cached_property
    def _type(self) -> type:
        """The table of many small classes stays in the cache if its counts are narrow."""
        return np.uint16 if self.words[0] and np.diff(self.starts).max() < 1 << 16 else np.uint32

    @cached_property
    def _counts(self) -> np.ndarray:
        counts: np.ndarray = np.empty((len(self.planes), self.radix, len(self.starts) - 1), self._type)
        packed.count_sources(self.planes, self.starts, self.words, counts)
        return counts

    @cached_property
    def _classes_with_words(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.words))

    def tables(self, groups: np.ndarray) -> np.ndarray:
        if groups.shape[1] == 1:
            return self._counts[groups[:, 0]]
        tables: np.ndarray = (np.empty if self.words[0] else np.zeros)(self._shape(groups), self._type)
        by_symbol = tables.reshape(len(groups), self.radix, self.radix, -1)
        if self.words[0]:
            packed.cross_first_words(self.planes, groups, by_symbol)
        cross = packed.cross_binary if self.radix == 2 else packed.cross_blocks
        cross(self.planes, groups, self.words, self._classes_with_words, by_symbol)
        packed.fill_zero_symbols(self._counts, groups, tables)
        return tables

    def steps(self, order: int) -> float:
        return self.radix**order * (self.planes.shape[2] / 8 + len(self.starts) / 2) if order > 1 else 0

    def visits(self, groups: np.ndarray) -> np.ndarray | None:
        """A band of first sources stays in cache while the second ones stream by."""
        if groups.shape[1] == 1 or self.planes.nbytes <= 2 * _CACHED_BYTES:
            return None
        band = max(1, _CACHED_BYTES // self.planes[0].nbytes)
        return np.argsort(groups[:, 0] // band * len(self.planes) + groups[:, 1], kind="stable")


def planes_per_source(sources: Symbols) -> int:
    needed = int(sources.sizes.max()) - 1
    return 1 if needed <= 1 else -(-needed // packed.BLOCK) * packed.BLOCK


def gather_columns(codes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`codes[rows].T`, contiguous."""
    columns = np.empty((codes.shape[1], len(rows)), codes.dtype)
    _gather(codes, rows, columns)
    return columns


@loop
def _gather(codes: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> None:
    for first in range(0, len(rows), 64):
        last = first + 64 if first + 64 < len(rows) else len(rows)
        for j in range(len(columns)):
            for i in range(np.uint64(first), np.uint64(last)):
                columns[j, i] = codes[np.uint64(rows[i]), j]


@loop
def _count_rows(
    codes: np.ndarray, rows: np.ndarray, starts: np.ndarray, sources: np.ndarray, counts: np.ndarray
) -> None:
    for t in range(len(counts)):
        for i in range(np.uint64(starts[t]), np.uint64(starts[t + 1])):
            row = np.uint64(rows[i])
            for j in range(len(sources)):
                counts[t, j, codes[row, sources[j]]] += 1


@loop
def _count_cells(
    columns: np.ndarray,
    classes: np.ndarray,
    groups: np.ndarray,
    strides: np.ndarray,
    cells: np.ndarray,
    tables: np.ndarray,
) -> None:
    """Each row's cell is found by whole vectors, so that only the counting goes one by one."""
    for group in range(len(groups)):
        for m in range(len(strides)):
            member, stride = np.uint64(groups[group, m]), strides[m]
            for i in range(len(cells)):
                cells[i] = (cells[i] if m else classes[i]) + stride * columns[member, i]
        for i in range(len(cells)):
            tables[group, cells[i]] += 1
