"""Kernels that number the joint states of several variables, in memory that follows the states observed."""

from pathlib import Path

import numpy as np

from infoatoms.compiled.caching import cached

kernel = cached(Path(__file__).parent, nogil=True, error_model="numpy")

LARGEST_CODE = 2**62


@kernel
def narrow(values: np.ndarray, out: np.ndarray) -> bool:
    """Copy integers into bytes, and say whether all of them fitted."""
    bits = 0
    for i in range(len(values)):
        bits |= values[i]
        out[i] = values[i]
    return 0 <= bits < 256


@kernel
def count_below(values: np.ndarray, edges: np.ndarray, out: np.ndarray) -> None:
    """Add to `out` how many of its column's (edge, column) edges lie below each value."""
    for i in range(len(values)):
        for edge in range(len(edges)):
            for j in range(values.shape[1]):
                out[i, j] += values[i, j] > edges[edge, j]


@kernel
def alphabet_sizes(codes: np.ndarray) -> np.ndarray:
    """One more than the largest code in each column."""
    largest = np.zeros(codes.shape[1], codes.dtype)
    for i in range(len(codes)):
        for j in range(len(largest)):
            largest[j] = max(largest[j], codes[i, j])
    sizes = np.empty(len(largest), np.int64)
    for j in range(len(largest)):
        sizes[j] = largest[j] + 1
    return sizes


@kernel
def renumber(codes: np.ndarray) -> int:
    """Replace any integers, in place, by 0, 1, ... in order of first appearance; return their number."""
    bits = 2
    while (1 << bits) < 3 * len(codes):
        bits += 1
    slots = np.zeros(1 << bits, np.uint32)
    originals = np.empty(len(codes) + 1, np.int64)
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


@kernel
def join_columns(codes: np.ndarray, sizes: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, int]:
    """Number the joint states of some columns from 0, without gaps; also return how many there are."""
    joint = np.zeros(len(codes), np.int64)
    size = 1
    for column in columns:
        radix = sizes[column]
        if size > LARGEST_CODE // radix:
            size = renumber(joint)
        for i in range(len(codes)):
            joint[i] = joint[i] * radix + codes[i, column]
        size *= radix
    return joint, renumber(joint)


@kernel
def sort_by_class(classes: np.ndarray, n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Row numbers ordered by class, and where each class starts among them. Class -1 leaves a row out."""
    cursor = np.zeros(n_classes + 1, np.int64)
    for label in classes:
        cursor[np.uint64(label + 1)] += 1
    starts = np.zeros(n_classes + 1, np.int64)
    present = 0
    for label in range(1, n_classes + 1):
        count = cursor[label]
        cursor[label] = starts[present]
        if count:
            starts[present + 1] = starts[present] + count
            present += 1
    rows = np.empty(starts[present], np.int64)
    for i in range(len(classes)):
        if classes[i] >= 0:
            slot = np.uint64(classes[i] + 1)
            rows[np.uint64(cursor[slot])] = i
            cursor[slot] += 1
    return rows, starts[: present + 1]
