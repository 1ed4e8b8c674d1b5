"""Counting pairs of small-alphabet sources 64 samples at a time, with AND and population count.

A *plane* has one bit per sample, set where a source shows a given symbol. Symbol 0 needs no plane, as its
counts follow from the totals. Samples are sorted by class, and class t fills words `words[t]:words[t + 1]`.
If most classes are small, word t also holds the first 64 samples of class t, so that a vector spans classes.
"""

from itertools import product
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types, uint64
from numba.core import cgutils
from numba.extending import intrinsic

from infoatoms.compiled.lanes import call, shuffle
from infoatoms.information.kernels.states import loop

# Planes are crossed three by three, which loads each word once for three counts.
BLOCK = 3
# Classes are padded to whole vectors of this many words.
VECTOR = 4
# A byte holds the count of 31 vectors without overflowing.
_WORDS_PER_RUN = 31 * VECTOR
# So many sources are packed at once.
TILE = 32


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
def _pack_tile(typing_context: Any, codes: Any, places: Any, offset: Any, symbol: Any, out: Any) -> Any:
    """Write (BLOCK, TILE) words: where the bytes from `codes[place + offset]` on show `symbol` and the next.

    Each of up to 64 `places` gives a bit. Eight gather in bytes, which are then shifted into the words.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        source, rows, target = (
            context.make_array(signature.args[i])(context, builder, args[i]) for i in (0, 1, 4)
        )
        narrow, wide = (ir.VectorType(ir.IntType(bits), TILE) for bits in (8, 64))
        number, first = rows.nitems.type, builder.gep(source.data, [args[2]])
        symbols = [_spread(builder, builder.add(args[3], number(plane))) for plane in range(BLOCK)]
        words = [cgutils.alloca_once_value(builder, wide(None)) for _ in symbols]
        with cgutils.for_range_slice(builder, number(0), rows.nitems, number(8)) as (start, _):
            octets = [cgutils.alloca_once_value(builder, narrow(None)) for _ in symbols]
            filled = call(builder, "llvm.smin.i64", number, builder.sub(rows.nitems, start), number(8))
            with cgutils.for_range(builder, filled) as each:
                place = builder.load(builder.gep(rows.data, [builder.add(start, each.index)]))
                seen = builder.load(_as_vector(builder, first, place, narrow), align=1)
                bit = _spread(builder, builder.shl(number(1), each.index))
                for octet, wanted in zip(octets, symbols, strict=True):
                    bits = builder.select(builder.icmp_unsigned("==", seen, wanted), bit, narrow(None))
                    builder.store(builder.or_(builder.load(octet), bits), octet)
            for word, octet in zip(words, octets, strict=True):
                earlier = builder.shl(builder.load(word), wide([8] * TILE))
                builder.store(builder.or_(earlier, builder.zext(builder.load(octet), wide)), word)
        for plane, word in enumerate(words):
            place = _as_vector(builder, target.data, number(plane * TILE), wide)
            builder.store(builder.load(word), place, align=8)
        return context.get_dummy_value()

    return types.void(codes, places, types.int64, types.int64, out), generate


def _as_vector(builder: Any, pointer: Any, offset: Any, vector: Any) -> Any:
    return builder.bitcast(builder.gep(pointer, [offset]), vector.as_pointer())


def _spread(builder: Any, number: Any) -> Any:
    """A number's lowest byte, TILE times over."""
    kind = ir.VectorType(ir.IntType(8), TILE)
    first = builder.insert_element(kind(None), builder.trunc(number, kind.element), cgutils.int32_t(0))
    return shuffle(builder, first, first, [0] * TILE)


@intrinsic
def _count_run(typing_context: Any, planes: Any, first: Any, second: Any, n_words: Any) -> Any:
    """The nine counts of three planes against three, over a run of words from two flat offsets.

    The compiler's own vector loop widens every count to 64 bits at each step. This one keeps them in bytes.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(planes)(context, builder, args[0])
        stride = builder.extract_value(array.shape, 2)
        vector, wide = ir.VectorType(ir.IntType(8), 32), ir.VectorType(ir.IntType(16), 32)
        totals = [cgutils.alloca_once_value(builder, vector(None)) for _ in range(BLOCK * BLOCK)]

        def load(start: Any, plane: int) -> Any:
            word = builder.gep(array.data, [builder.add(start, builder.mul(stride, stride.type(plane)))])
            return builder.load(builder.bitcast(word, vector.as_pointer()), align=8)

        with cgutils.for_range_slice(builder, stride.type(0), args[3], stride.type(VECTOR)) as (step, _):
            sides = [[load(builder.add(side, step), plane) for plane in range(BLOCK)] for side in args[1:3]]
            for total, (a, b) in zip(totals, product(*sides), strict=True):
                count = call(builder, "llvm.ctpop.v32i8", vector, builder.and_(a, b))
                builder.store(builder.add(builder.load(total), count), total)
        widened = (builder.zext(builder.load(total), wide) for total in totals)
        sums = [call(builder, "llvm.vector.reduce.add.v32i16", wide.element, each) for each in widened]
        return context.make_tuple(builder, signature.return_type, sums)

    counts = types.UniTuple(types.uint16, BLOCK * BLOCK)
    return counts(planes, types.int64, types.int64, types.int64), generate


def lay_out(starts: np.ndarray) -> np.ndarray:
    """The `words` of classes that start at these rows. The first is 0, or the number of classes."""
    sizes = starts[1:] - starts[:-1]
    n_leading = 0
    if 2 * np.count_nonzero(sizes <= 64) > len(sizes):
        n_leading, sizes = len(sizes), sizes - 64
    vectors = -(-sizes // (64 * VECTOR))
    return np.cumsum(np.append(n_leading, VECTOR * vectors))


def rows_of_words(starts: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each word, and the row after its last."""
    owners = np.arange(len(starts) - 1).repeat(np.diff(words))
    places = np.arange(words[0], words[-1]) - words[owners] + (words[0] > 0)
    firsts = np.append(starts[: words[0]], starts[owners] + 64 * places)
    ends = np.append(starts[1 : words[0] + 1], starts[owners + 1])
    return np.minimum(firsts, ends), np.minimum(firsts + 64, ends)


@loop
def pack(
    codes: np.ndarray,
    places: np.ndarray,
    firsts: np.ndarray,
    ends: np.ndarray,
    start: int,
    tiles: np.ndarray,
    planes: np.ndarray,
) -> None:
    """Fill `planes` (sources, symbols - 1, words) from word `start` on; see `rows_of_words`.

    The rows begin at `places` in the flat `codes`, with at least TILE bytes after.
    Several words wait in `tiles`, so that the planes are written a line of the cache at a time.
    """
    n_sources, n_planes = len(planes), planes.shape[1]
    width, depth = n_sources if n_sources < TILE else TILE, BLOCK if n_planes > 1 else 1
    for line in range(0, len(firsts), len(tiles)):
        n_words = len(tiles) if line + len(tiles) < len(firsts) else len(firsts) - line
        for row in range(firsts[line], ends[line + n_words - 1]):
            for offset in range(0, n_sources + 63, 64):
                _prefetch(codes.ctypes.data + uint64(places[row] + offset))
        for wanted in range(0, n_sources, TILE):
            source = wanted if wanted + width < n_sources else n_sources - width
            for plane in range(0, n_planes, BLOCK):
                for w in range(n_words):
                    _pack_tile(codes, places[firsts[line + w] : ends[line + w]], source, plane + 1, tiles[w])
                for j in range(width):
                    for u in range(depth):
                        for w in range(n_words):
                            word = uint64(start + line + w)
                            planes[uint64(source + j), uint64(plane + u), word] = tiles[w, u, j]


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
                                count = counts[BLOCK * i + j]
                                tables[pair, uint64(u + 1 + i), uint64(v + 1 + j), uint64(t)] += count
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
    """Complete (pairs, states, classes) tables from each source's `counts`: a row, and then a column."""
    size, n_classes = counts.shape[1], counts.shape[2]
    for pair in range(len(pairs)):
        for cell in range(1, 2 * size):
            is_row = cell < size
            source, symbol = uint64(pairs[pair, 1 if is_row else 0]), cell if is_row else cell - size
            zero, stride = (symbol, size) if is_row else (symbol * size, 1)
            for t in range(n_classes):
                tables[pair, uint64(zero), t] = counts[source, uint64(symbol), t]
            for other in range(1, size):
                for t in range(n_classes):
                    tables[pair, uint64(zero), t] -= tables[pair, uint64(zero + other * stride), t]
