"""Shares of groups whose tables would be mostly empty, in memory that follows the states observed."""

import numpy as np

from infoatoms.information.kernels.states import LARGEST_CODE, kernel, renumber


@kernel
def code_shares(
    codes: np.ndarray, size: int, starts: np.ndarray, logs: np.ndarray, shares: np.ndarray
) -> None:
    """Shares of a variable with codes below `size`, which may be renumbered in place."""
    if size > len(codes):
        size = renumber(codes)
    # Only one class's row of the table exists at a time.
    seen, row = np.zeros(size, np.uint32), np.zeros(size, np.uint32)
    for code in codes:
        seen[np.uint64(code)] += 1
    total = logs[len(codes)]
    for t in range(len(shares)):
        first, last = np.uint64(starts[t]), np.uint64(starts[t + 1])
        share = (last - first) * (total - logs[last - first])
        if last - first == 1:
            shares[t] = share + logs[1] - logs[seen[np.uint64(codes[first])]]
            continue
        for i in range(first, last):
            row[np.uint64(codes[i])] += 1
        has_few_states = size < last - first
        for i in range(np.uint64(size) if has_few_states else last - first):
            state = i if has_few_states else np.uint64(codes[first + i])
            share += row[state] * (logs[row[state]] - logs[seen[state]])
            row[state] = 0
        shares[t] = share


@kernel
def extend(
    base: np.ndarray, size: int, columns: np.ndarray, sizes: np.ndarray, members: np.ndarray, out: np.ndarray
) -> int:
    """Write the joint code of `base` and some sources to `out`, and return its bound."""
    for i in range(len(out)):
        out[i] = base[i]
    for member in members:
        radix, column = sizes[member], columns[member]
        if size > LARGEST_CODE // radix:
            size = renumber(out)
        for i in range(len(out)):
            out[i] = out[i] * radix + column[i]
        size *= radix
    return size


@kernel
def group_shares(
    columns: np.ndarray,
    sizes: np.ndarray,
    starts: np.ndarray,
    logs: np.ndarray,
    groups: np.ndarray,
    joint: np.ndarray,
    others: np.ndarray,
) -> None:
    """Write each group's shares to `joint`, and those without each member to `others`, unless that is empty.

    The leave-one-out groups are the leaves of a binary tree, in which a node holds the joint code of every
    member outside it. That takes k log k joins and log k rows of memory for k members.
    """
    depth = 0
    while (1 << depth) < len(others):
        depth += 1
    codes, bounds = np.zeros((depth + 2, columns.shape[1]), np.int64), np.ones(depth + 1, np.int64)
    for g in range(len(groups)):
        members = groups[g]
        size = extend(codes[0], bounds[0], columns, sizes, members, codes[-1])
        code_shares(codes[-1], size, starts, logs, joint[g])
        for m in range(len(others)):
            for level in range(1, depth + 1):
                width = 1 << (depth - level)
                if m % width == 0:
                    sibling = members[m ^ width : (m ^ width) + width]
                    bounds[level] = extend(
                        codes[level - 1], bounds[level - 1], columns, sizes, sibling, codes[level]
                    )
            code_shares(codes[depth], bounds[depth], starts, logs, others[m, g])
