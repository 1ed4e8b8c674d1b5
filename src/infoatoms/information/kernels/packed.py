"""Counting pairs of small-alphabet sources 64 samples at a time, with AND and population count.

A *plane* has one bit per sample, set where a source shows a given symbol. Symbol 0 needs no plane, as its
counts follow from the totals. Samples are sorted by class, and class t fills words `words[t]:words[t + 1]`.
"""

from itertools import product
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types, uint8, uint64
from numba.core import cgutils
from numba.extending import intrinsic

from infoatoms.compiled.lanes import call
from infoatoms.information.kernels.counting import table_shares, write_atoms
from infoatoms.information.kernels.states import kernel

# Planes are crossed three by three, which loads each word once for three counts.
BLOCK = 3
# Classes are padded to whole vectors of this many words.
VECTOR = 4
# A byte holds the count of 31 vectors without overflowing.
_WORDS_PER_RUN = 31 * VECTOR


@intrinsic
def _popcount(typing_context: Any, word: Any) -> Any:
    return types.uint64(types.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])


@intrinsic
def _prefetch(typing_context: Any, address: Any) -> Any:
    """Ask for an address to be brought into the cache. It is a hint, and never faults."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        read, keep, data = map(cgutils.int32_t, (0, 2, 1))
        pointer = builder.inttoptr(args[0], cgutils.voidptr_t)
        call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, read, keep, data)
        return context.get_dummy_value()

    return types.void(types.uint64), generate


@intrinsic
def _count_run(typing_context: Any, planes: Any, first: Any, second: Any, n_words: Any) -> Any:
    """The nine counts of three planes against three, over a run of words from two flat offsets.

    The compiler's own vector loop widens every count to 64 bits at each step. This one keeps them in bytes.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array, vector = (
            context.make_array(planes)(context, builder, args[0]),
            ir.VectorType(ir.IntType(8), 32),
        )
        stride, wide = builder.extract_value(array.shape, 2), ir.VectorType(ir.IntType(16), 32)
        totals = [cgutils.alloca_once_value(builder, vector(None)) for _ in range(BLOCK * BLOCK)]

        def load(start: Any, plane: int) -> Any:
            word = builder.gep(array.data, [builder.add(start, builder.mul(stride, stride.type(plane)))])
            return builder.load(builder.bitcast(word, vector.as_pointer()), align=8)

        with cgutils.for_range_slice(builder, stride.type(0), args[3], stride.type(VECTOR)) as (step, _):
            sides = [[load(builder.add(side, step), plane) for plane in range(BLOCK)] for side in args[1:3]]
            for total, (a, b) in zip(totals, product(*sides), strict=True):
                count = call(builder, "llvm.ctpop.v32i8", vector, builder.and_(a, b))
                builder.store(builder.add(builder.load(total), count), total)
        sums = [
            call(
                builder,
                "llvm.vector.reduce.add.v32i16",
                wide.element,
                builder.zext(builder.load(total), wide),
            )
            for total in totals
        ]
        return context.make_tuple(builder, signature.return_type, sums)

    return types.UniTuple(types.uint16, BLOCK * BLOCK)(
        planes, types.int64, types.int64, types.int64
    ), generate


@kernel
def pack(
    codes: np.ndarray, rows: np.ndarray, starts: np.ndarray, words: np.ndarray, planes: np.ndarray
) -> None:
    """Fill `planes` (sources, symbols - 1, words) for the classes whose bounds are given."""
    n_sources, n_planes = planes.shape[:2]
    block = np.empty((64, n_sources), np.uint8)
    tile = np.empty((8, n_sources), np.uint8)
    joined = np.empty(n_sources, np.uint64)
    # Every innermost loop runs over sources, which lets it use whole vectors.
    for t in range(len(starts) - 1):
        for word in range(words[t], words[t + 1]):
            first = starts[t] + 64 * (word - words[t])
            filled = max(0, min(64, starts[t + 1] - first))
            for i in range(filled):
                row, coming = uint64(rows[first + i]), rows[min(first + i + 64, len(rows) - 1)]
                _prefetch(codes.ctypes.data + uint64(coming * n_sources))
                _prefetch(codes.ctypes.data + uint64((coming + 1) * n_sources - 1))
                for j in range(n_sources):
                    block[i, j] = codes[row, j]
            block[filled:] = 0
            for plane in range(n_planes):
                symbol = uint8(plane + 1)
                for byte in range(8):
                    for j in range(n_sources):
                        bits = 0
                        for bit in range(8):
                            bits |= (block[8 * byte + bit, j] == symbol) << bit
                        tile[byte, j] = bits
                for j in range(n_sources):
                    whole = uint64(0)
                    for byte in range(8):
                        whole |= uint64(tile[byte, j]) << uint64(8 * byte)
                    joined[j] = whole
                for j in range(n_sources):
                    planes[j, plane, uint64(word)] = joined[j]


@kernel
def count_sources(
    planes: np.ndarray, starts: np.ndarray, words: np.ndarray, logs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each source's counts (sources, classes, symbols) and shares (sources, classes)."""
    counts = np.empty((len(planes), len(starts) - 1, planes.shape[1] + 1), np.uint32)
    shares = np.empty(counts.shape[:2])
    for source in range(len(planes)):
        for t in range(len(starts) - 1):
            counts[source, t, 0] = starts[t + 1] - starts[t]
            for plane in range(planes.shape[1]):
                count = uint64(0)
                for word in range(uint64(words[t]), uint64(words[t + 1])):
                    count += _popcount(planes[source, plane, word])
                counts[source, t, plane + 1] = count
                counts[source, t, 0] -= count
        table_shares(counts[source], starts, logs, shares[source])
    return counts, shares


@kernel
def _cross_blocks(planes: np.ndarray, a: int, b: int, words: np.ndarray, table: np.ndarray) -> None:
    n_planes, n_words = planes.shape[1:]
    for u in range(0, n_planes, BLOCK):
        for v in range(0, n_planes, BLOCK):
            first, second = (a * n_planes + u) * n_words, (b * n_planes + v) * n_words
            for t in range(len(table)):
                word = words[t]
                while word < words[t + 1]:
                    length = min(_WORDS_PER_RUN, words[t + 1] - word)
                    counts = _count_run(planes, first + word, second + word, length)
                    for i in range(BLOCK):
                        for j in range(BLOCK):
                            table[t, uint64(u + 1 + i), uint64(v + 1 + j)] += counts[BLOCK * i + j]
                    word += length


@kernel
def _cross_binary(a: np.ndarray, b: np.ndarray, words: np.ndarray, table: np.ndarray) -> None:
    for t in range(len(table)):
        count = uint64(0)
        for w in range(uint64(words[t]), uint64(words[t + 1])):
            count += _popcount(a[0, w] & b[0, w])
        table[t, 1, 1] = count


@kernel
def _fill_zero_symbols(table: np.ndarray, first: np.ndarray, second: np.ndarray) -> None:
    """Complete a pair's (classes, symbols, symbols) table from each source's own counts."""
    one, size = uint64(1), uint64(table.shape[1])
    for t in range(len(table)):
        neither = second[t, 0]
        for u in range(one, size):
            row, column = first[t, u], second[t, u]
            for v in range(one, size):
                row -= table[t, u, v]
                column -= table[t, v, u]
            table[t, u, 0], table[t, 0, u] = row, column
            neither -= row
        table[t, 0, 0] = neither


@kernel
def pair_atoms(
    planes: np.ndarray,
    words: np.ndarray,
    starts: np.ndarray,
    logs: np.ndarray,
    counts: np.ndarray,
    singles: np.ndarray,
    pairs: np.ndarray,
    chosen: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write the atoms of `pairs[chosen]` to `out[chosen]`."""
    n_classes, size = counts.shape[1:]
    table = np.empty((n_classes, size, size), np.uint32)
    flat = table.reshape((n_classes, size * size))
    joint, rest = np.empty(n_classes), np.empty(2, np.int64)
    for pair in chosen:
        a, b = pairs[pair, 0], pairs[pair, 1]
        if size == 2:
            _cross_binary(planes[a], planes[b], words, table)
        else:
            flat[:] = 0
            _cross_blocks(planes, a, b, words, table)
        _fill_zero_symbols(table, counts[a], counts[b])
        table_shares(flat, starts, logs, joint)
        rest[0], rest[1] = b, a
        write_atoms(joint, singles, pairs[pair], singles, rest, out[pair])
