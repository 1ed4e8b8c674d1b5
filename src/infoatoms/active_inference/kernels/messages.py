"""Beliefs sent through transition matrices, for a (subject, policy) pair in each lane.

A small matrix is copied into its lane. Eight copies of a wide one would not fit in the cache, so it is read
where it lies, once for all the lanes that share it, and only between the zeros at the ends of its rows.
"""

from typing import NamedTuple

import numpy as np

from infoatoms.compiled.lanes import LANES64, Lanes, fill64, if_less
from infoatoms.compiled.memory import aligned_rows, load, store

from .arrays import ONE, ZERO, Layout, fill_lane, helper, kernel

WIDE = 32  # levels


class Matrices(NamedTuple):
    """The forward or the backward matrices of the pairs in a batch."""

    copies: np.ndarray  # (rows, LANES64): by step and narrow factor, the matrix of the policy's action
    starts: np.ndarray  # (step, factor, lane): that matrix's start in `copies`, or if wide in `originals`
    originals: np.ndarray  # (subject, entry); starts count through both axes
    spans: np.ndarray  # at a wide row's start // WIDE: its first column that is not zero, and its end
    sharing: np.ndarray  # (1, LANES64) scratch


def copied_rows(shape: tuple[int, ...], epochs: int) -> int:
    return (epochs - 1) * sum(n * n for n in shape if n < WIDE)


def allocate_matrices(layout: Layout, transitions: np.ndarray) -> Matrices:
    """For (subject, entry) `transitions`, which may be learned in place, since their zeros stay zero."""
    shape, steps = tuple(np.diff(layout.levels).tolist()), len(layout.policies)
    spans = np.zeros((transitions.size // WIDE + 1 if max(shape) >= WIDE else 0, 2), np.int64)
    for n, first, end in zip(shape, layout.entries, layout.entries[1:], strict=False):
        if n >= WIDE:
            used = transitions[:, first:end].reshape(-1, n) != 0
            starts = np.add.outer(
                np.arange(len(transitions)) * transitions.shape[1], np.arange(first, end, n)
            )
            span = np.column_stack([used.argmax(axis=1), n - used[:, ::-1].argmax(axis=1)])
            spans[starts.ravel() // WIDE] = np.where(used.any(axis=1, keepdims=True), span, (n, 0))
    starts = np.empty((steps, len(shape), LANES64), np.int64)
    return Matrices(aligned_rows(copied_rows(shape, steps + 1)), starts, transitions, spans, aligned_rows(1))


@helper
def select_matrices(layout: Layout, subject: int, policy: int, lane: int, matrices: Matrices) -> None:
    row = ZERO
    for j in range(len(layout.policies)):
        for f in range(len(layout.levels) - 1):
            n = layout.levels[f + 1] - layout.levels[f]
            entry = layout.entries[f] + layout.policies[j, policy, f] * n * n
            matrices.starts[j, f, lane] = subject * layout.entries[-1] + entry if n >= WIDE else row
            if n < WIDE:
                fill_lane(matrices.copies, row, lane, matrices.originals[subject, entry : entry + n * n])
                row += n * n


@helper
def lanes_dot(
    matrix: np.ndarray, start: int, stride: int, vector: np.ndarray, first: int, length: int
) -> Lanes:
    total = load(matrix, start) * load(vector, first)
    for i in range(1, length):
        total = total + load(matrix, start + i * stride) * load(vector, first + i)
    return total


@helper
def _send_through(matrices: Matrices, start: int, beliefs: np.ndarray, n: int, out: np.ndarray) -> None:
    """Apply the wide matrix at `start` in the lanes that share it. Four rows at once keep adders busy."""
    sharing, entries, spans = load(matrices.sharing, 0), matrices.originals.reshape(-1), matrices.spans
    for top in range(0, n, 4):
        s = min(top, n - 4)
        row, low, high = start + s * n, n, 0
        for k in range(4):
            low, high = min(low, spans[(row + k * n) // WIDE, 0]), max(high, spans[(row + k * n) // WIDE, 1])
        row += low
        first, second = entries[row:], entries[row + n :]
        third, fourth = entries[row + 2 * n :], entries[row + 3 * n :]
        a = b = c = d = fill64(0.0)
        for i in range(high - low):
            belief = load(beliefs, low + i)
            a, b = a + belief * first[i], b + belief * second[i]
            c, d = c + belief * third[i], d + belief * fourth[i]
        store(out, s, if_less(0.0, sharing, a, load(out, s)))
        store(out, s + 1, if_less(0.0, sharing, b, load(out, s + 1)))
        store(out, s + 2, if_less(0.0, sharing, c, load(out, s + 2)))
        store(out, s + 3, if_less(0.0, sharing, d, load(out, s + 3)))


@kernel
def _send_wide(matrices: Matrices, starts: np.ndarray, beliefs: np.ndarray, n: int, out: np.ndarray) -> None:
    for lane in range(LANES64):
        is_first = True
        for other in range(LANES64):
            matrices.sharing[0, other] = starts[other] == starts[lane]
            is_first &= other >= lane or starts[other] != starts[lane]
        if is_first:
            _send_through(matrices, starts[lane], beliefs, n, out)


@helper
def send(
    matrices: Matrices, step: int, f: int, beliefs: np.ndarray, first: int, n: int, out: np.ndarray
) -> None:
    """Multiply the `n` rows of `beliefs` from `first` on by each lane's matrix for this step and factor."""
    if n >= WIDE:
        _send_wide(matrices, matrices.starts[step, f], beliefs[first:], n, out)
    else:
        start = matrices.starts[step, f, 0]
        for s in range(n):
            store(out, s, lanes_dot(matrices.copies, start + s * n, ONE, beliefs, first, n))
