"""Counting pairs of small-alphabet sources 64 samples at a time, with AND and population count.

A *plane* has one bit per sample, set where a source shows a given symbol. Symbol 0 needs no plane, as its
counts follow from the totals. Samples are sorted by class, and class t fills words `words[t]:words[t + 1]`.
If most classes are small, word t also holds the first 64 samples of class t, so that a vector spans classes.
"""

from itertools import product
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types, uint8, uint64
from numba.core import cgutils
from numba.extending import intrinsic

from infoatoms.compiled.lanes import call
from infoatoms.information.kernels.states import loop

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


def lay_out(starts: np.ndarray) -> np.ndarray:
    """The `words` of classes that start at these rows. The first is 0, or the number of classes."""
    sizes = starts[1:] - starts[:-1]
    are_small = 2 * np.count_nonzero(sizes <= 64) > len(sizes)
    vectors = -((64 * are_small - sizes) // (64 * VECTOR))
    return np.cumsum(np.append(are_small * len(sizes), VECTOR * vectors))


def rows_of_words(starts: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each word, and how many rows it holds."""
    owners = np.arange(len(starts) - 1).repeat(np.diff(words))
    places = np.arange(words[0], words[-1]) - words[owners] + (words[0] > 0)
    firsts = np.append(starts[: words[0]], starts[owners] + 64 * places)
    ends = np.append(starts[1 : words[0] + 1], starts[owners + 1])
    return firsts, (ends - firsts).clip(0, 64)


@loop
def pack(
    codes: np.ndarray,
    rows: np.ndarray,
    firsts: np.ndarray,
    filled: np.ndarray,
    start: int,
    block: np.ndarray,
    tile: np.ndarray,
    joined: np.ndarray,
    planes: np.ndarray,
) -> None:
    """Fill `planes` (sources, symbols - 1, words) from word `start` on; see `rows_of_words`.

    `block` and `tile` are room for 64 and 8 bytes of each source, and `joined` for a word.
    """
    n_sources, n_planes = planes.shape[0], planes.shape[1]
    for word in range(len(firsts)):
        for i in range(64):
            if i >= filled[word]:
                for j in range(n_sources):
                    block[i, j] = 0
                continue
            place = firsts[word] + i
            row, coming = uint64(rows[place]), rows[place + 64 if place + 64 < len(rows) else place]
            _prefetch(codes.ctypes.data + uint64(coming * n_sources))
            _prefetch(codes.ctypes.data + uint64((coming + 1) * n_sources - 1))
            for j in range(n_sources):
                block[i, j] = codes[row, j]
        # Every innermost loop runs over sources, which lets it use whole vectors.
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
                planes[j, plane, uint64(start + word)] = joined[j]


@loop
def count_sources(planes: np.ndarray, starts: np.ndarray, words: np.ndarray, counts: np.ndarray) -> None:
    """Write each source's table to `counts` (sources, symbols, classes)."""
    for source in range(len(planes)):
        for t in range(len(starts) - 1):
            left = uint64(starts[t + 1] - starts[t])
            for plane in range(planes.shape[1]):
                count = _popcount(planes[source, plane, t]) if words[0] else uint64(0)
                for word in range(uint64(words[t]), uint64(words[t + 1])):
                    count += _popcount(planes[source, plane, word])
                counts[source, plane + 1, t] = count
                left -= count
            counts[source, 0, t] = left


@loop
def cross_first_words(planes: np.ndarray, pairs: np.ndarray, tables: np.ndarray) -> None:
    """Count the word that each class has at the start, in (pairs, symbols, symbols, classes) tables."""
    for pair in range(len(pairs)):
        a, b = uint64(pairs[pair, 0]), uint64(pairs[pair, 1])
        for u in range(planes.shape[1]):
            for v in range(planes.shape[1]):
                for t in range(tables.shape[3]):
                    tables[pair, u + 1, v + 1, t] = _popcount(planes[a, u, t] & planes[b, v, t])


@loop
def cross_blocks(
    planes: np.ndarray, pairs: np.ndarray, words: np.ndarray, classes: np.ndarray, tables: np.ndarray
) -> None:
    """Add the counts of these classes' own `words` to the tables."""
    n_planes, n_words = planes.shape[1], planes.shape[2]
    for pair in range(len(pairs)):
        for u in range(0, n_planes, BLOCK):
            for v in range(0, n_planes, BLOCK):
                first = (pairs[pair, 0] * n_planes + u) * n_words
                second = (pairs[pair, 1] * n_planes + v) * n_words
                for t in classes:
                    word, end = words[t], words[t + 1]
                    while word < end:
                        length = end - word if end - word < _WORDS_PER_RUN else _WORDS_PER_RUN
                        counts = _count_run(planes, first + word, second + word, length)
                        for i in range(BLOCK):
                            for j in range(BLOCK):
                                tables[pair, uint64(u + 1 + i), uint64(v + 1 + j), uint64(t)] += counts[
                                    BLOCK * i + j
                                ]
                        word += length


@loop
def cross_binary(
    planes: np.ndarray, pairs: np.ndarray, words: np.ndarray, classes: np.ndarray, tables: np.ndarray
) -> None:
    """`cross_blocks` for one plane."""
    for pair in range(len(pairs)):
        a, b = uint64(pairs[pair, 0]), uint64(pairs[pair, 1])
        for t in classes:
            count = uint64(0)
            for word in range(uint64(words[t]), uint64(words[t + 1])):
                count += _popcount(planes[a, 0, word] & planes[b, 0, word])
            tables[pair, 1, 1, t] += count


@loop
def fill_zero_symbols(counts: np.ndarray, pairs: np.ndarray, tables: np.ndarray) -> None:
    """Complete the pairs' tables from each source's own `counts`."""
    one, size, n_classes = uint64(1), uint64(counts.shape[1]), counts.shape[2]
    for pair in range(len(pairs)):
        a, b = uint64(pairs[pair, 0]), uint64(pairs[pair, 1])
        for t in range(n_classes):
            tables[pair, 0, 0, t] = counts[a, 0, t]
        for v in range(one, size):
            for t in range(n_classes):
                tables[pair, 0, v, t], tables[pair, v, 0, t] = counts[b, v, t], counts[a, v, t]
        for u in range(one, size):
            for v in range(one, size):
                for t in range(n_classes):
                    tables[pair, u, 0, t] -= tables[pair, u, v, t]
                    tables[pair, 0, v, t] -= tables[pair, u, v, t]
        for v in range(one, size):
            for t in range(n_classes):
                tables[pair, 0, 0, t] -= tables[pair, 0, v, t]
