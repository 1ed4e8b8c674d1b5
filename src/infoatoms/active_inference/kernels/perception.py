"""Marginal message passing: each policy's beliefs about every epoch, given the outcomes so far.

The usual update, softmax(ln q + v / tau), has a sum of logarithms as its prediction error v. Here the
messages are multiplied instead, so that the update is q * ratio^(1 / tau), normalised. That takes one
logarithm in place of four, and none if tau is a power of two and the iteration's score is not needed.

The loops are over a handful of states, too short for the compiler to vectorise. With one (subject, policy)
pair in each lane, the same loops serve eight problems.
"""

import math
from typing import NamedTuple

import numpy as np

from infoatoms.compiled.elementary import exp, log
from infoatoms.compiled.lanes import LANES64, Lanes, fill64, square_root
from infoatoms.compiled.memory import aligned_rows, load, store

from .arrays import ITERATIONS, ONE, TINY, ZERO, Layout, Parameters, fill_lane, helper, kernel, weigh_states
from .messages import Matrices, lanes_dot, select_matrices, send

PAUSE = math.exp(-8)  # iterations 3 and 4 are skipped once the score improves by no more than this


class Batch(NamedTuple):
    """The data of `LANES64` (subject, policy) pairs. The arrays are (rows, LANES64)."""

    beliefs: np.ndarray  # by epoch and level
    errors: np.ndarray  # likewise
    initial: np.ndarray
    evidence: np.ndarray  # by observed epoch and joint state; then room for its partial sums
    tails: np.ndarray  # for each factor, the joint belief about the factors after it
    ratios: np.ndarray  # of one factor
    past: np.ndarray  # the messages to one factor from the epochs before and after
    future: np.ndarray


@helper
def _count_square_roots(degree: float) -> int:
    """How many square roots make a root of this degree, or -1 if no number does."""
    for count in range(5):
        if degree == 1 << count:
            return count
    return -1


@kernel
def reset_beliefs(levels: np.ndarray, degree: float, beliefs: np.ndarray) -> None:
    """Flatten each row of (any, level) beliefs towards uniform, as happens before every observation."""
    roots = _count_square_roots(degree)
    for row in beliefs:
        for s in range(len(row)):
            row[s] = row[s] + TINY if roots >= 0 else math.exp(math.log(row[s] + TINY) / degree)
        for _ in range(roots):
            for s in range(len(row)):
                row[s] = math.sqrt(row[s])
        for f in range(len(levels) - 1):
            belief, total = row[levels[f] : levels[f + 1]], 0.0
            for s in range(len(belief)):
                total += belief[s]
            for s in range(len(belief)):
                belief[s] *= 1 / total


@helper
def _multiply_tails(levels: np.ndarray, beliefs: np.ndarray, first: int, tails: np.ndarray) -> int:
    """Fill `tails` from the last factor to the first, and return where the first factor's tail starts."""
    store(tails, 0, fill64(1.0))
    start, size = 0, 1
    for f in range(len(levels) - 2, 0, -1):
        for s in range(levels[f + 1] - levels[f]):
            belief = load(beliefs, first + levels[f] + s)
            for i in range(size):
                store(tails, start + (s + 1) * size + i, belief * load(tails, start + i))
        start += size
        size *= levels[f + 1] - levels[f]
    return start


@helper
def _step(batch: Batch, first: int, n: int, power: float, roots: int, running: Lanes) -> None:
    """Multiply the `n` beliefs from `first` on by their ratios to a `power`, and normalise them.

    Exponentials have a loop to themselves, as logarithms do, so that the processor can overlap them.
    """
    beliefs, ratios, total = batch.beliefs, batch.ratios, fill64(0.0)
    if roots < 0:
        for s in range(n):
            store(ratios, s, exp(load(batch.errors, first + s) * power))
    for s in range(n):
        ratio = load(ratios, s)
        for _ in range(roots):
            ratio = square_root(ratio)
        weight = (load(beliefs, first + s) + TINY) * ratio
        store(ratios, s, weight)
        total = total + weight
    scale, kept = running / total, 1.0 - running
    for s in range(n):
        store(beliefs, first + s, load(ratios, s) * scale + load(beliefs, first + s) * kept)


@helper
def _iterate(
    levels: np.ndarray,
    sizes: np.ndarray,
    batch: Batch,
    forward: Matrices,
    backward: Matrices,
    now: int,
    tau: float,
    running: Lanes,
    scored: bool,
) -> Lanes:
    """Update every belief once, in the lanes where `running` is 1. If `scored`, return the score."""
    beliefs, errors, initial, evidence, tails, ratios, past, future = batch
    n_factors, n_levels, n_states = len(levels) - 1, len(initial), sizes[0]
    last, partial = len(beliefs) // n_levels - 1, (now + 1) * n_states
    roots = _count_square_roots(tau)
    one, tiny, score = fill64(1.0), fill64(TINY), fill64(0.0)
    for j in range(last + 1):
        source = j * n_states
        tail = _multiply_tails(levels, beliefs, j * n_levels, tails) if j <= now else 0
        for f in range(n_factors):
            n, first, rest = levels[f + 1] - levels[f], j * n_levels + levels[f], sizes[f + 1]
            if j > 0:
                send(forward, j - 1, f, beliefs, first - n_levels, n, past)
            if j < last:
                send(backward, j, f, beliefs, first + n_levels, n, future)
            for s in range(n):
                belief, seen = load(beliefs, first + s), one
                if j <= now:
                    seen = lanes_dot(evidence, source + s * rest, ONE, tails, tail, rest) + tiny
                prior = load(past, s) if j else load(initial, levels[f] + s)
                surplus = seen / (belief + tiny)
                ratio = (prior + tiny) * surplus
                if j < last:
                    ratio = ratio * (load(future, s) + tiny) * surplus
                store(ratios, s, ratio)
                if scored and 0 < j < last and j <= now:
                    score = score - fill64(1 - 1 / n_factors) * belief * log(seen)
            if scored or roots < 0:
                for s in range(n):
                    error = log(load(ratios, s))
                    store(errors, first + s, error * running)
                    score = score + fill64(0.5) * load(beliefs, first + s) * error
            _step(batch, first, n, 1 / tau, roots, running)
            if j <= now and f < n_factors - 1:
                # Average this factor out of the evidence, so that each later factor has less to sum.
                for i in range(rest):
                    store(evidence, partial + i, lanes_dot(evidence, source + i, rest, beliefs, first, n))
                source, tail = partial, tail - sizes[f + 2]
    return score


@helper
def _read_lane(table: np.ndarray, lane: int, values: np.ndarray) -> None:
    for i in range(len(values)):
        values[i] = table[i, lane]


@helper
def _pause_settled_lanes(scores: np.ndarray, iteration: int, running: np.ndarray) -> bool:
    """Mark the lanes that take part in an iteration (counted from 0), and say whether any does."""
    any_running = False
    for lane in range(LANES64):
        paused = iteration == 3 and running[0, lane] == 0
        if 2 <= iteration <= 3:
            paused |= scores[iteration - 1, lane] - scores[iteration - 2, lane] <= PAUSE
        running[0, lane] = 0.0 if paused else 1.0
        any_running |= not paused
    return any_running


@kernel
def pass_messages(
    layout: Layout,
    parameters: Parameters,
    pairs: np.ndarray,
    outcomes: np.ndarray,
    now: int,
    tau: float,
    batch: Batch,
    forward: Matrices,
    backward: Matrices,
    beliefs: np.ndarray,
    log_evidence: np.ndarray,
    signals: np.ndarray,
) -> None:
    """Update the (subject, policy, epoch * level) `beliefs` of the live (subject, policy) `pairs`.

    Each pair's negative free energy goes to `log_evidence`, which is (subject, policy). Unless `signals` is
    empty it receives (subject, policy, iteration, beliefs or errors, epoch * level).
    """
    levels, n_states = layout.levels, parameters.likelihood.shape[2]
    sizes = np.empty(len(levels), np.int64)  # of the joint state of each factor and those after it
    sizes[0] = n_states
    for f in range(len(levels) - 1):
        sizes[f + 1] = sizes[f] // (levels[f + 1] - levels[f])
    evidence = np.empty((now + 1, n_states))
    scores, running = np.empty((ITERATIONS, LANES64)), np.empty((1, LANES64))
    weighed = -1
    for start in range(0, len(pairs), LANES64):
        group = pairs[start : start + LANES64]
        for lane in range(LANES64):  # spare lanes repeat the last pair
            subject, policy = group[min(lane, len(group) - 1), 0], group[min(lane, len(group) - 1), 1]
            for j in range(now + 1):
                if subject != weighed:
                    weigh_states(
                        layout.outcomes, parameters.likelihood[subject], outcomes[subject, j], evidence[j]
                    )
                fill_lane(batch.evidence, j * n_states, lane, evidence[j])
            weighed = subject
            fill_lane(batch.beliefs, ZERO, lane, beliefs[subject, policy])
            fill_lane(batch.initial, ZERO, lane, parameters.initial[subject])
            select_matrices(layout, subject, policy, lane, forward)
            select_matrices(layout, subject, policy, lane, backward)
        for i in range(ITERATIONS):
            if _pause_settled_lanes(scores, i, running) or len(signals):
                scored = i < 3 or i == ITERATIONS - 1 or len(signals) > 0
                score = _iterate(levels, sizes, batch, forward, backward, now, tau, load(running, 0), scored)
                store(scores, i, score)
            for lane in range(len(group) if len(signals) else 0):
                _read_lane(batch.beliefs, lane, signals[group[lane, 0], group[lane, 1], i, 0])
                _read_lane(batch.errors, lane, signals[group[lane, 0], group[lane, 1], i, 1])
        for lane in range(len(group)):
            _read_lane(batch.beliefs, lane, beliefs[group[lane, 0], group[lane, 1]])
            log_evidence[group[lane, 0], group[lane, 1]] = scores[ITERATIONS - 1, lane]


def batch_rows(shape: tuple[int, ...], epochs: int) -> dict[str, int]:
    """The length of each of a batch's arrays, for a model whose factors have `shape` levels."""
    n_levels = sum(shape)
    return {
        "beliefs": epochs * n_levels,
        "errors": epochs * n_levels,
        "initial": n_levels,
        "evidence": epochs * math.prod(shape) + math.prod(shape[1:]),
        "tails": sum(math.prod(shape[f + 1 :]) for f in range(len(shape))),
        **dict.fromkeys(["ratios", "past", "future"], max(shape)),
    }


def allocate_batch(shape: tuple[int, ...], epochs: int) -> Batch:
    return Batch(**{name: aligned_rows(count) for name, count in batch_rows(shape, epochs).items()})
