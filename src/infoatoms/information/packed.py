"""Counting pairs of small-alphabet sources 64 samples at a time, with AND and population count.

A *plane* has one bit per sample, set where a source shows a given symbol. Symbol 0 needs no plane, as its
counts follow from the totals. Samples are sorted by class, and class t fills words `words[t]:words[t + 1]`.
"""

from typing import Any

import numpy as np
from numba import types, uint8, uint64
from numba.extending import intrinsic

from infoatoms.information.counting import table_shares, write_atoms
from infoatoms.information.states import kernel

# Planes are crossed three by three, which loads each word once for three counts.
BLOCK = 3


@intrinsic
def _popcount(typing_context: Any, word: Any) -> Any:
    return types.uint64(types.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])


@kernel
def pack(
    codes: np.ndarray, rows: np.ndarray, starts: np.ndarray, words: np.ndarray, planes: np.ndarray
) -> None:
    """Fill `planes` (sources, symbols - 1, words) for the classes whose bounds are given."""
    n_sources, n_planes = planes.shape[:2]
    blank = np.zeros(n_sources, np.uint8)
    tile = np.empty((n_planes, 8, n_sources), np.uint8)
    joined = np.empty(n_sources, np.uint64)
    for t in range(len(starts) - 1):
        last = starts[t + 1]
        for word in range(words[t], words[t + 1]):
            for byte in range(8):
                i = starts[t] + 64 * (word - words[t]) + 8 * byte
                # Eight rows at once, so that the loop over sources runs on whole vectors of bytes.
                r0 = codes[rows[i]] if i < last else blank
                r1 = codes[rows[i + 1]] if i + 1 < last else blank
                r2 = codes[rows[i + 2]] if i + 2 < last else blank
                r3 = codes[rows[i + 3]] if i + 3 < last else blank
                r4 = codes[rows[i + 4]] if i + 4 < last else blank
                r5 = codes[rows[i + 5]] if i + 5 < last else blank
                r6 = codes[rows[i + 6]] if i + 6 < last else blank
                r7 = codes[rows[i + 7]] if i + 7 < last else blank
                for plane in range(n_planes):
                    s = uint8(plane + 1)
                    for j in range(n_sources):
                        low = (r0[j] == s) | (r1[j] == s) << 1 | (r2[j] == s) << 2 | (r3[j] == s) << 3
                        high = (r4[j] == s) | (r5[j] == s) << 1 | (r6[j] == s) << 2 | (r7[j] == s) << 3
                        tile[plane, byte, j] = low | high << 4
            for plane in range(n_planes):
                for j in range(n_sources):
                    bits = uint64(0)
                    for byte in range(8):
                        bits |= uint64(tile[plane, byte, j]) << uint64(8 * byte)
                    joined[j] = bits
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
def _cross_blocks(a: np.ndarray, b: np.ndarray, words: np.ndarray, table: np.ndarray, u: int, v: int) -> None:
    """Count symbols u + 1 to u + 3 of one source against v + 1 to v + 3 of another."""
    a0, a1, a2, b0, b1, b2 = a[u], a[u + 1], a[u + 2], b[v], b[v + 1], b[v + 2]
    for t in range(len(table)):
        n00 = n01 = n02 = n10 = n11 = n12 = n20 = n21 = n22 = uint64(0)
        for w in range(uint64(words[t]), uint64(words[t + 1])):
            n00 += _popcount(a0[w] & b0[w])
            n01 += _popcount(a0[w] & b1[w])
            n02 += _popcount(a0[w] & b2[w])
            n10 += _popcount(a1[w] & b0[w])
            n11 += _popcount(a1[w] & b1[w])
            n12 += _popcount(a1[w] & b2[w])
            n20 += _popcount(a2[w] & b0[w])
            n21 += _popcount(a2[w] & b1[w])
            n22 += _popcount(a2[w] & b2[w])
        cells = table[t, u + 1 :, v + 1 :]
        cells[0, 0], cells[0, 1], cells[0, 2] = n00, n01, n02
        cells[1, 0], cells[1, 1], cells[1, 2] = n10, n11, n12
        cells[2, 0], cells[2, 1], cells[2, 2] = n20, n21, n22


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
        for v in range(size):
            table[t, 0, v] = second[t, v]
        for u in range(one, size):
            left = first[t, u]
            for v in range(one, size):
                left -= table[t, u, v]
                table[t, 0, v] -= table[t, u, v]
            table[t, u, 0] = left
            table[t, 0, 0] -= left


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
            for u in range(0, size - 1, BLOCK):
                for v in range(0, size - 1, BLOCK):
                    _cross_blocks(planes[a], planes[b], words, table, u, v)
        _fill_zero_symbols(table, counts[a], counts[b])
        table_shares(flat, starts, logs, joint)
        rest[0], rest[1] = b, a
        write_atoms(joint, singles, pairs[pair], singles, rest, out[pair])
