"""Kernels that turn counts into specific information, and that into I_min and MMI atoms.

Samples are sorted by target class, and class t occupies `starts[t]:starts[t + 1]`. A group of sources A is
summarised by its *shares*, N p(t) I(t; A) for each class t, which sum to N I(A; T).
"""

import numpy as np

from infoatoms.information.kernels.states import LARGEST_CODE, kernel, renumber

# The columns of a subset's row of results. Each member's unique information follows from UNIQUE on.
MUTUAL, SYNERGY, REDUNDANCY, UNIQUE = range(4)
# The rows. AVERAGE is no measure: it puts a mean over groups where they take a minimum or maximum, which
# leaves the part of their atoms that is linear in entropies. Bias correction treats that part separately.
IMIN, MMI, AVERAGE = range(3)


@kernel
def gather_columns(codes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`codes[rows].T`, contiguous."""
    columns = np.empty((codes.shape[1], len(rows)), codes.dtype)
    for first in range(0, len(rows), 64):
        for j in range(codes.shape[1]):
            for i in range(np.uint64(first), np.uint64(min(first + 64, len(rows)))):
                columns[j, i] = codes[np.uint64(rows[i]), j]
    return columns


@kernel
def table_shares(table: np.ndarray, starts: np.ndarray, logs: np.ndarray, shares: np.ndarray) -> None:
    """Shares from a (classes, states) table of counts. `logs[n]` is log2(n)."""
    marginals = np.empty(table.shape[1])
    for state in range(len(marginals)):
        seen = np.uint64(0)
        for t in range(len(shares)):
            seen += table[t, state]
        marginals[state] = logs[seen]
    for t in range(len(shares)):
        count = starts[t + 1] - starts[t]
        share = count * (logs[starts[-1]] - logs[count])
        for state in range(len(marginals)):
            share += table[t, state] * (logs[table[t, state]] - marginals[state])
        shares[t] = share


@kernel
def code_shares(
    codes: np.ndarray, size: int, starts: np.ndarray, logs: np.ndarray, shares: np.ndarray
) -> None:
    """Shares of a variable with codes below `size`, which may be renumbered in place."""
    if size > len(codes):
        size = renumber(codes)
    if size * len(shares) <= 2 * len(codes):
        table = np.zeros((len(shares), size), np.uint32)
        for t in range(len(shares)):
            for i in range(np.uint64(starts[t]), np.uint64(starts[t + 1])):
                table[t, np.uint64(codes[i])] += 1
        table_shares(table, starts, logs, shares)
        return
    # The table would be mostly empty, so only one class's row of it exists at a time.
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
        for i in range(first, last):
            state = np.uint64(codes[i])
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
def source_shares(columns: np.ndarray, sizes: np.ndarray, starts: np.ndarray, logs: np.ndarray) -> np.ndarray:
    """The shares of each source alone, as (sources, classes)."""
    shares = np.empty((len(columns), len(starts) - 1))
    codes = np.empty(columns.shape[1], np.int64)
    for source in range(len(columns)):
        for i in range(len(codes)):
            codes[i] = columns[source, i]
        code_shares(codes, sizes[source], starts, logs, shares[source])
    return shares


@kernel
def write_atoms(
    joint: np.ndarray,
    singles: np.ndarray,
    members: np.ndarray,
    others: np.ndarray,
    rest: np.ndarray,
    out: np.ndarray,
) -> None:
    """One subset's atoms, times N, as (measure, column).

    Member m has the shares `singles[members[m]]`, and the subset without it has `others[rest[m]]`.
    I_min compares groups class by class, MMI after summing over classes.
    """
    mutual = lowest_sum = highest_sum = 0.0
    for t in range(len(joint)):
        lowest, highest = np.inf, -np.inf
        for m in range(len(members)):
            lowest = min(lowest, singles[np.uint64(members[m]), t])
            highest = max(highest, others[np.uint64(rest[m]), t])
        mutual += joint[t]
        lowest_sum += lowest
        highest_sum += highest
    lowest, highest, all_alone, all_without = np.inf, -np.inf, 0.0, 0.0
    for m in range(len(members)):
        alone = without = excess = 0.0
        for t in range(len(joint)):
            own, other = singles[np.uint64(members[m]), t], others[np.uint64(rest[m]), t]
            alone += own
            without += other
            excess += max(own - other, 0.0)
        lowest, highest = min(lowest, alone), max(highest, without)
        out[IMIN, UNIQUE + m], out[MMI, UNIQUE + m] = excess, max(alone - without, 0.0)
        out[AVERAGE, UNIQUE + m] = 0.0
        all_alone += alone
        all_without += without
    out[IMIN, MUTUAL] = out[MMI, MUTUAL] = out[AVERAGE, MUTUAL] = mutual
    out[AVERAGE, SYNERGY] = mutual - all_without / len(members)
    out[AVERAGE, REDUNDANCY] = all_alone / len(members)
    out[IMIN, SYNERGY], out[MMI, SYNERGY] = mutual - highest_sum, mutual - highest
    out[IMIN, REDUNDANCY], out[MMI, REDUNDANCY] = lowest_sum, lowest
    if len(members) == 1:  # all that one source tells is unique to it
        for row in range(len(out)):
            out[row, SYNERGY], out[row, REDUNDANCY], out[row, UNIQUE] = 0.0, 0.0, mutual


@kernel
def subset_atoms(
    columns: np.ndarray,
    sizes: np.ndarray,
    starts: np.ndarray,
    logs: np.ndarray,
    singles: np.ndarray,
    subsets: np.ndarray,
    out: np.ndarray,
) -> None:
    """Atoms of subsets of any order.

    The leave-one-out groups are the leaves of a binary tree, in which a node holds the joint code of every
    member outside it. That takes k log k joins and log k rows of memory for k members.
    """
    order = subsets.shape[1]
    depth = 1
    while (1 << depth) < order:
        depth += 1
    codes, bounds = np.zeros((depth + 2, columns.shape[1]), np.int64), np.ones(depth + 1, np.int64)
    joint, others = np.empty(singles.shape[1]), np.empty((order, singles.shape[1]))
    rest = np.empty(order, np.int64)
    for s in range(len(subsets)):
        members = subsets[s]
        size = extend(codes[0], bounds[0], columns, sizes, members, codes[-1])
        code_shares(codes[-1], size, starts, logs, joint)
        for m in range(order):
            if order == 2:
                rest[m] = members[1 - m]
                continue
            for level in range(1, depth + 1):
                width = 1 << (depth - level)
                if m % width == 0:
                    sibling = members[m ^ width : (m ^ width) + width]
                    bounds[level] = extend(
                        codes[level - 1], bounds[level - 1], columns, sizes, sibling, codes[level]
                    )
            code_shares(codes[depth], bounds[depth], starts, logs, others[m])
            rest[m] = m
        write_atoms(joint, singles, members, singles if order == 2 else others, rest, out[s])
