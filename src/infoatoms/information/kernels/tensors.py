"""The second back end: pair counts as integer matrix products, and covariances, on a torch device.

With a row of zeros and ones for each source and symbol, a class's counts are that matrix times its transpose.
"""

import weakref
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise, product
from math import isqrt
from typing import Any, NamedTuple, Self

import numpy as np
import torch

from infoatoms.information.kernels.counters import Counter, TableCounter

# On CUDA, `_int_mm` takes more than 16 rows and other sides in multiples of 8, and cuBLAS is particular about
# alignment. So every side is a multiple of this, and both factors are contiguous along the samples.
_ALIGNMENT = 32
_NO_SYMBOL = 255  # what pads the sides
# Bounds on a tile, which takes about 30 bytes for each count, and on the real numbers that are sent at once.
_COUNTS_PER_TILE, _ONE_HOT_BYTES, _NUMBERS_PER_CHUNK = 1 << 24, 1 << 28, 1 << 25
_INTEGERS = (torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64)


@dataclass
class Backend:
    """A device for the length of one call. It keeps its copy of any symbols for as long as the host does."""

    device: torch.device
    _copies: dict[tuple, tuple[weakref.ref, torch.Tensor]] = field(default_factory=dict)

    @property
    def is_gpu(self) -> bool:
        return self.device.type != "cpu"

    def adopted(self, value: Any) -> Any:
        """Data as they are, but a table of symbols on the device as bytes, which need not return."""
        is_table = isinstance(value, torch.Tensor) and value.layout == torch.strided and value.ndim == 2
        if not (is_table and value.device == self.device and value.dtype in _INTEGERS and value.numel()):
            return value
        if int(value.min()) < 0 or int(value.max()) > np.iinfo(np.uint8).max:
            return value
        narrow = value.to(torch.uint8).contiguous()
        codes = narrow.cpu().numpy()
        self._copies[_buffer_key(codes)] = weakref.ref(codes), narrow
        return codes

    def counter(self, codes: np.ndarray, radix: int, rows: np.ndarray, starts: np.ndarray) -> "Products":
        """For (samples, sources) `codes`, whose `rows` are sorted by class."""
        self._copies = {key: known for key, known in self._copies.items() if known[0]() is not None}
        if (key := _buffer_key(codes)) not in self._copies:
            self._copies[key] = weakref.ref(codes), _sent(codes, np.uint8, self.device)
        one_hot = OneHot.of(self._copies[key][1].T, radix, rows, starts)
        return Products(starts, radix, one_hot, one_hot.singles())

    def one_class(self, columns: np.ndarray, radix: int) -> "OneHot":
        """For (sources, samples) symbols without a target."""
        rows = np.arange(columns.shape[1])
        return OneHot.of(_sent(columns, np.uint8, self.device), radix, rows, np.array([0, len(rows)]))

    def inner_products(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """`first @ second.T` in double precision, which neither TF32 nor autocast touches."""
        total = torch.zeros((len(first), len(second)), dtype=torch.float64, device=self.device)
        step = max(1, _NUMBERS_PER_CHUNK // max(first.shape[1], 1))
        for top in range(0, len(first), step):
            left = _sent(first[top : top + step], np.float64, self.device)
            for start in range(top if second is first else 0, len(second), step):
                is_same = second is first and start == top
                right = left if is_same else _sent(second[start : start + step], np.float64, self.device)
                total[top : top + step, start : start + step] = left @ right.T
        return (total.triu() + total.triu(1).T if second is first else total).cpu().numpy()


class PairValues(NamedTuple):
    """A matrix on the host, and the row and the column that each source has in it."""

    matrix: np.ndarray
    rows: np.ndarray
    columns: np.ndarray

    def of(self, pairs: np.ndarray) -> np.ndarray:
        return self.matrix[self.rows[pairs[:, 0]], self.columns[pairs[:, 1]]]


@dataclass
class OneHot:
    """(sources, rows) symbols on the device, with class t in `bounds[t]:bounds[t + 1]`.

    Classes are padded with rows that have no symbol, and a last source has none at all.
    """

    columns: torch.Tensor
    bounds: list[int]
    radix: int

    @classmethod
    def of(cls, columns: torch.Tensor, radix: int, rows: np.ndarray, starts: np.ndarray) -> Self:
        sizes = np.diff(starts)
        bounds = np.append(0, np.cumsum(_aligned(sizes)))
        places = np.arange(len(rows)) + (bounds - starts)[:-1].repeat(sizes)
        padded = columns.new_full((len(columns) + 1, int(bounds[-1])), _NO_SYMBOL)
        source, destination = _sent(np.array([rows, places]), np.int64, columns.device)
        padded[:-1, destination] = columns[:, source]
        return cls(padded, bounds.tolist(), radix)

    def singles(self) -> np.ndarray:
        """The (sources, symbols, classes) counts."""
        sources, step = np.arange(len(self.columns) - 1), self._most_sources
        counts = self._zeros(_aligned(len(sources)), self.radix, len(self.bounds) - 1)
        for first in range(0, len(sources), step):
            for t, factor in enumerate(self._factors(sources[first : first + step])):
                sums = torch._int_mm(factor, factor.new_ones((_ALIGNMENT, factor.shape[1])).T)
                counts[first : first + step, :, t] = sums[:, 0].reshape(-1, self.radix)
        return counts[: len(sources)].cpu().numpy().view(np.uint32)

    def tables(self, pairs: np.ndarray) -> np.ndarray:
        """The (pairs, first symbol, second symbol, classes) counts."""
        (firsts, seconds), (rows, columns) = _members(pairs)
        i, j = rows[pairs[:, 0]], columns[pairs[:, 1]]
        tables = self._zeros(len(pairs), self.radix, self.radix, len(self.bounds) - 1)
        for down, across in self._tiles(len(firsts), len(seconds)):
            is_held = (down.start <= i) & (i < down.stop) & (across.start <= j) & (j < across.stop)
            places = np.array([np.flatnonzero(is_held), i[is_held] - down.start, j[is_held] - across.start])
            chosen, row, column = _sent(places, np.int64, tables.device)
            for t, counts in enumerate(self._counts(firsts[down], seconds[across])):
                tables[..., t][chosen] = counts.transpose(1, 2)[row, column]
        return tables.cpu().numpy().view(np.uint32)

    def sums(self, pairs: np.ndarray, terms: np.ndarray, is_given_state: bool = False) -> PairValues:
        """Each pair's sum of `terms[count]` over its table, which alone goes to the host.

        With `is_given_state`, less the same sum for the table with its classes pooled.
        """
        (firsts, seconds), places = _members(pairs)
        matrix, table = np.empty((len(firsts), len(seconds))), _sent(terms, np.float64, self.columns.device)
        for down, across in self._tiles(len(firsts), len(seconds)):
            shape = _aligned(len(firsts[down])), self.radix, _aligned(len(seconds[across])), self.radix
            total, pooled = table.new_zeros(shape), self._zeros(*shape)
            for counts in self._counts(firsts[down], seconds[across]):
                total += table.index_select(0, counts.view(-1)).view(shape)
                pooled += counts
            if is_given_state:
                total -= table.index_select(0, pooled.view(-1)).view(shape)
            sums = total.sum(dim=1).sum(dim=2)[: len(firsts[down]), : len(seconds[across])]
            matrix[down, across] = sums.cpu().numpy()
        return PairValues(matrix, *places)

    def _counts(self, firsts: np.ndarray, seconds: np.ndarray) -> Iterator[torch.Tensor]:
        """For each class, (first source, its symbol, second source, its symbol) counts, with the padding."""
        for left, right in zip(self._factors(firsts), self._factors(seconds), strict=True):
            yield torch._int_mm(left, right.T).view(-1, self.radix, len(right) // self.radix, self.radix)

    def _factors(self, sources: np.ndarray) -> Iterator[torch.Tensor]:
        """For each class, a row of zeros and ones for each of these sources and its symbols."""
        device, padding = self.columns.device, _aligned(len(sources)) - len(sources)
        chosen = _sent(np.append(sources, [len(self.columns) - 1] * padding), np.int64, device)
        symbols = torch.arange(self.radix, dtype=torch.uint8, device=device)[:, None]
        for start, end in pairwise(self.bounds):
            is_symbol = self.columns[:, start:end].index_select(0, chosen)[:, None] == symbols
            yield is_symbol.contiguous().view(torch.int8).view(-1, end - start)

    def _tiles(self, n_first: int, n_second: int) -> Iterator[tuple[slice, slice]]:
        n_pairs = _COUNTS_PER_TILE // self.radix**2
        height = min(_aligned(min(n_first, isqrt(n_pairs))), self._most_sources)
        width = min(_aligned(n_pairs // height + 1), self._most_sources)
        for top, left in product(range(0, n_first, height), range(0, n_second, width)):
            yield slice(top, top + height), slice(left, left + width)

    @cached_property
    def _most_sources(self) -> int:
        """In one factor."""
        return _aligned(_ONE_HOT_BYTES // (self.radix * int(np.diff(self.bounds).max())) + 1)

    def _zeros(self, *shape: int) -> torch.Tensor:
        return self.columns.new_zeros(shape, dtype=torch.int32)


@dataclass
class Products(TableCounter):
    """Single sources and pairs, on the device. `totals` is N I(A; T) of the pairs it is ready for."""

    one_hot: OneHot
    singles: np.ndarray
    totals: PairValues | None = None

    def tables(self, groups: np.ndarray) -> np.ndarray:
        if groups.shape[1] == 1:
            return self.singles[groups[:, 0]]
        return self.one_hot.tables(groups).reshape(len(groups), self.radix**2, -1)

    def ready_for(self, groups: np.ndarray, logs: np.ndarray) -> Self:
        terms, sizes = np.arange(len(logs)) * logs, np.diff(self.starts)
        totals = self.one_hot.sums(groups, terms, is_given_state=True)
        totals.matrix[:] += terms[self.starts[-1]] - terms[sizes].sum()
        return replace(self, totals=totals)

    def shares(self, groups: np.ndarray, logs: Any, n_others: int) -> tuple[np.ndarray, np.ndarray]:
        """Atoms need only the sum of a pair's shares, so that is all put down to the first class."""
        if self.totals is None or groups.shape[1] == 1:
            return super().shares(groups, logs, n_others)
        joint, others = self._empty_shares(len(groups), n_others)
        joint.fill(0.0)
        joint[:, 0] = self.totals.of(groups)
        return joint, others

    def block_length(self, order: int) -> int:
        return Counter.block_length(self, order)

    def steps(self, order: int) -> float:
        return 10 * len(self.starts)


def _members(pairs: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The distinct first and second members, and each source's place among them."""
    are_members = [np.bincount(members) > 0 for members in pairs.T]
    return list(map(np.flatnonzero, are_members)), [np.cumsum(each) - 1 for each in are_members]


def _buffer_key(array: np.ndarray) -> tuple:
    """The same for any view of the whole array, and for no other array while this one lives."""
    return array.ctypes.data, array.shape, array.strides, array.dtype


def _aligned(size: Any) -> Any:
    return -(-size // _ALIGNMENT) * _ALIGNMENT


def _sent(array: np.ndarray, dtype: type, device: torch.device) -> torch.Tensor:
    # Flat, as torch refuses the negative stride that even a contiguous array can have on an axis of one.
    return torch.from_numpy(np.require(array, dtype, ["C", "W"]).ravel()).view(array.shape).to(device)
