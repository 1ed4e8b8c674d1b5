"""Kernels that number the joint states of several variables, in memory that follows the states observed."""

from functools import partial
from pathlib import Path

import numpy as np
from numba.extending import register_jitable

from infoatoms.compiled.caching import cached

_compiler = partial(cached, Path(__file__).parent, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
kernel = _compiler()
# Kernels that allocate nothing compile much faster, so those that every call needs are of this kind.
loop = _compiler(_nrt=False)
summing_loop = _compiler(_nrt=False, fastmath={"reassoc"})
inlined = _compiler(_nrt=False, forceinline=True, fastmath={"contract"})

LARGEST_CODE = 2**62
_FOLDED_CELLS = 512


@loop
def narrow(values: np.ndarray, out: np.ndarray) -> bool:
    """Copy integers into bytes, and say whether all of them fitted."""
    bits = 0
    for i in range(len(values)):
        bits |= values[i]
        out[i] = values[i]
    return 0 <= bits < 256


@loop
def count_below(values: np.ndarray, edges: np.ndarray, out: np.ndarray) -> None:
    """Add to `out` how many of its column's (edge, column) edges lie below each value of some flat rows."""
    for first in range(0, len(values), edges.shape[1]):
        row, counts = values[first : first + edges.shape[1]], out[first:]
        for edge in range(len(edges)):
            for j in range(len(row)):
                counts[j] += row[j] > edges[edge, j]


def alphabet_sizes(codes: np.ndarray) -> np.ndarray:
    """One more than the largest code in each column."""
    fold = _FOLDED_CELLS // codes.shape[1] + 1
    if len(codes) > 2 * fold:  # NumPy is slow down short rows, so many are laid side by side
        whole = len(codes) - len(codes) % fold
        largest = codes[:whole].reshape(-1, fold * codes.shape[1]).max(axis=0).reshape(fold, -1)
        codes = np.concatenate((largest, codes[whole:]))
    return np.ascontiguousarray(codes.T).max(axis=1).astype(np.int64) + 1


@register_jitable
def renumber(codes: np.ndarray) -> int:
    """Replace any integers, in place, by 0, 1, ... in order of first appearance; return their number."""
    bits = 2
    while (1 << bits) < 3 * len(codes):
        bits += 1
    return _renumber(codes, bits, np.zeros(1 << bits, np.uint32), np.empty(len(codes) + 1, np.int64))


@loop
def _renumber(codes: np.ndarray, bits: int, slots: np.ndarray, originals: np.ndarray) -> int:
    shift, mask, one = np.uint64(64 - bits), np.uint64(len(slots) - 1), np.uint64(1)
    count = 0
    for i in range(len(codes)):
        code = codes[i]
        mixed = np.uint64(code) * np.uint64(0x9E3779B97F4A7C15)
        slot = ((mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)) >> shift
        while slots[slot] and originals[slots[slot]] != code:
            slot = (slot + one) & mask
        if not slots[slot]:
            count += 1
            slots[slot] = count
            originals[count] = code
        codes[i] = slots[slot] - 1
    return count


def join_columns(codes: np.ndarray, sizes: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, int]:
    """Number the joint states of some columns from 0, without gaps; also return how many there are."""
    joint, size = np.zeros(len(codes), np.int64), 1
    for column, radix in zip(columns.tolist(), sizes[columns].tolist(), strict=True):
        if size > LARGEST_CODE // radix:
            size = renumber(joint)
        joint *= radix
        joint += codes[:, column]
        size *= radix
    return joint, renumber(joint)


def sort_by_class(classes: np.ndarray, n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Row numbers ordered by class, and where each class starts among them. Class -1 leaves a row out."""
    slots = classes + 1
    sizes = np.bincount(slots, minlength=n_classes + 1)
    ends, rows = sizes.cumsum(), np.empty(len(classes), np.int64)
    _place_rows(slots, ends - sizes, rows)
    sizes[0] = 1  # the rows left out end where the first class starts
    return rows[ends[0] :], ends[sizes > 0] - ends[0]


@loop
def _place_rows(slots: np.ndarray, cursors: np.ndarray, rows: np.ndarray) -> None:
    for i in range(len(slots)):
        slot = np.uint64(slots[i])
        rows[np.uint64(cursors[slot])] = i
        cursors[slot] += 1
