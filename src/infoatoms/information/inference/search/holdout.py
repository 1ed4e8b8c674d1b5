"""Halving a sample, so that one half can judge what was chosen on the other."""

import numpy as np

from infoatoms.information.data.episodes import Episodes
from infoatoms.information.inference.dependence import Rows

_CUTS = (1, 2, 4, 8, 16)
# The most by which the halves' shares of the classes may differ, summed over the classes.
_MOST_IMBALANCE = 0.35
_MEMORIES_PER_GAP = 2


def split_rows(rows: Rows, classes: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Which rows are for choosing, and which are held out, with the classes about equally in both.

    A series is dealt out by whole episodes if that balances the classes, and else by the longest stretches
    that do. Rows next to a held-out stretch would give it away, and are in neither half.
    """
    if rows.episodes is None:
        is_held = _deal(classes, np.ones(len(classes)), rng)
        return ~is_held, is_held
    episodes, in_time = rows.episodes, classes[rows.episodes.rows]
    attempts = []
    for n_cuts in _CUTS:
        lengths = episodes.stretches(max(rows.n_samples // n_cuts, 1))[1]
        if len(lengths) == 1:
            continue
        stretches = np.arange(len(lengths)).repeat(lengths)
        typical = in_time[np.lexsort((in_time, stretches))][np.cumsum(lengths) - 1 - lengths // 2]
        is_held = _deal(typical, lengths, rng).repeat(lengths)
        attempts.append((max(_imbalance(in_time, is_held), _MOST_IMBALANCE), is_held))
        if attempts[-1][0] == _MOST_IMBALANCE:
            break
    is_held = min(attempts, key=lambda attempt: attempt[0])[1]
    gap = min(
        int(_MEMORIES_PER_GAP * rows.memory), rows.n_samples // (8 * int(np.count_nonzero(np.diff(is_held))))
    )
    return episodes.by_row(~_near(is_held, gap, episodes)), episodes.by_row(is_held)


def _deal(classes: np.ndarray, lengths: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Class by class, the pieces go to the halves in turn; uneven ones to the half that has less so far."""
    order = np.lexsort((rng.random(len(classes)), -lengths, classes))
    is_held, lead = np.empty(len(order), bool), 0
    if lengths.min() == lengths.max():
        is_held[order] = np.arange(len(order)) % 2 == 0
        return is_held
    for piece in order:
        is_held[piece] = lead <= 0
        lead += lengths[piece] if is_held[piece] else -lengths[piece]
    return is_held


def _imbalance(classes: np.ndarray, is_held: np.ndarray) -> float:
    """The share of the rows by which the classes are not split evenly."""
    return float(np.abs(np.bincount(classes, 2.0 * is_held - 1)).sum() / len(classes))


def _near(is_held: np.ndarray, gap: int, episodes: Episodes) -> np.ndarray:
    """Whether each step is within `gap` steps of a held-out one of its episode."""
    places, before = np.arange(len(is_held)), np.append(0, np.cumsum(is_held))
    starts = places - episodes.steps
    ends = starts + episodes.lengths.repeat(episodes.lengths)
    return before[np.minimum(places + gap + 1, ends)] > before[np.maximum(places - gap, starts)]
