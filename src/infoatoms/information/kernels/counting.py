"""Kernels that turn tables of counts into specific information, and that into I_min and MMI atoms.

Samples are sorted by target class, and class t occupies `starts[t]:starts[t + 1]`. A group of sources A is
summarised by its *shares*, N p(t) I(t; A) for each class t, which sum to N I(A; T).

Tables are (groups, states, classes), and a group's state has its members' symbols as digits.
"""

import numpy as np

from infoatoms.information.kernels.states import loop, summing_loop

# The columns of a subset's row of results. Each member's unique information follows from UNIQUE on.
MUTUAL, SYNERGY, REDUNDANCY, UNIQUE = range(4)
# The rows. AVERAGE is no measure: it puts a mean over groups where they take a minimum or maximum, which
# leaves the part of their atoms that is linear in entropies. Bias correction treats that part separately.
IMIN, MMI, AVERAGE = range(3)


@loop
def table_shares(
    tables: np.ndarray, starts: np.ndarray, logs: np.ndarray, weighted_logs: np.ndarray, shares: np.ndarray
) -> None:
    """Write the (groups, classes) shares of some tables. `logs[n]` is log2(n), and the weighted n log2(n)."""
    n_groups, n_states, n_classes = tables.shape
    everything = logs[starts[n_classes]]
    for group in range(n_groups):
        for t in range(n_classes):
            share = -weighted_logs[np.uint64(starts[t + 1] - starts[t])]
            for state in range(n_states):
                share += weighted_logs[tables[group, state, t]]
            shares[group, t] = share
        for state in range(n_states):
            seen = np.uint32(0)
            for t in range(n_classes):
                seen += tables[group, state, t]
            surprisal = everything - logs[np.uint32(seen)]
            for t in range(n_classes):
                shares[group, t] += tables[group, state, t] * surprisal


@loop
def add_middle_axis(tables: np.ndarray, out: np.ndarray) -> None:
    """`out += tables.sum(axis=1)`, which NumPy does slowly when the last axis is short."""
    for i in range(tables.shape[0]):
        for j in range(tables.shape[1]):
            for k in range(tables.shape[2]):
                out[i, k] += tables[i, j, k]


def n_parts_needed(subsets: np.ndarray) -> int:
    """How many groups that lack a member each subset needs counted. Those of a pair are single sources."""
    return subsets.shape[1] if subsets.shape[1] > 2 else 0


def atoms_of_shares(
    joint: np.ndarray, others: np.ndarray, singles: np.ndarray, subsets: np.ndarray, n_rows: int
) -> np.ndarray:
    """Atoms in bits, as (subset, IMIN | MMI | AVERAGE, column).

    Subset s has the shares `joint[s]`, and without its member m `others[m, s]`; see `n_parts_needed`.
    """
    out = empty_atoms(subsets)
    _write_atoms(joint, others, singles, subsets, n_rows, np.empty((2, joint.shape[1])), out)
    if subsets.shape[1] == 1:  # all that one source tells is unique to it
        out[..., [SYNERGY, REDUNDANCY]], out[..., UNIQUE] = 0.0, out[..., MUTUAL]
    return out


def empty_atoms(subsets: np.ndarray) -> np.ndarray:
    """Room for the atoms of these subsets."""
    return np.empty((len(subsets), AVERAGE + 1, UNIQUE + subsets.shape[1]))


@summing_loop
def _write_atoms(
    joint: np.ndarray,
    others: np.ndarray,
    singles: np.ndarray,
    subsets: np.ndarray,
    n_rows: int,
    extremes: np.ndarray,
    out: np.ndarray,
) -> None:
    """I_min compares groups class by class, in the two rows of `extremes`, and MMI after summing."""
    (n_subsets, order), n_classes, scale = subsets.shape, joint.shape[1], 1 / n_rows
    for s in range(n_subsets):
        least, most, all_alone, all_without = np.inf, -np.inf, 0.0, 0.0
        for m in range(order):
            member = singles[subsets[s, m]]
            rest = others[m, s] if order > 2 else singles[subsets[s, order - 1 - m]]
            alone = without = excess = 0.0
            for t in range(n_classes):
                own, other, lowest, highest = member[t], rest[t], extremes[0, t], extremes[1, t]
                alone += own
                without += other
                excess += own - other if own > other else 0.0
                extremes[0, t] = own if (m == 0) | (own < lowest) else lowest
                extremes[1, t] = other if (m == 0) | (other > highest) else highest
            least, most = alone if alone < least else least, without if without > most else most
            all_alone += alone
            all_without += without
            out[s, IMIN, UNIQUE + m] = scale * excess
            out[s, MMI, UNIQUE + m] = scale * (alone - without) if alone > without else 0.0
            out[s, AVERAGE, UNIQUE + m] = 0.0
        mutual = lowest_sum = highest_sum = 0.0
        for t in range(n_classes):
            mutual += joint[s, t]
            lowest_sum += extremes[0, t]
            highest_sum += extremes[1, t]
        redundancies = lowest_sum, least, all_alone / order
        unions = highest_sum, most, all_without / order
        for row in range(AVERAGE + 1):
            out[s, row, MUTUAL] = mutual / n_rows
            out[s, row, SYNERGY] = (mutual - unions[row]) / n_rows
            out[s, row, REDUNDANCY] = redundancies[row] / n_rows
