"""Beliefs about the present epoch alone: the mean-field posterior, given a prediction from the last epoch."""

import math

import numpy as np

from .arrays import (
    ITERATIONS,
    TINY,
    Layout,
    Parameters,
    dot,
    helper,
    kernel,
    modality_block,
    multiply_some,
    softmax_in_place,
)
from .decomposition import entropy, expected_log

_CONVERGED = 1e-12
_SWINGING = 0.01
_NEGLIGIBLE = 1e-40  # so that products of beliefs stay clear of slow denormals


@helper
def _add_expected_evidence(
    layout: Layout,
    g: int,
    f: int,
    evidence: np.ndarray,
    beliefs: np.ndarray,
    work: np.ndarray,
    out: np.ndarray,
) -> None:
    """Average a modality's log likelihood over all its factors but `f`, and add that to `out`."""
    levels, used, n = layout.levels, layout.strides[g], len(out)
    heads, tails, run = work[0], work[1, : used[f]], used[f]
    multiply_some(levels[: f + 1], used[:f], beliefs, heads)
    multiply_some(levels[f + 1 :], used[f + 1 :], beliefs, tails)
    for head in range(modality_block(layout, g)[2] // (n * run)):
        weight, block = heads[head], evidence[head * n * run :]
        if run == 1:
            for s in range(n):
                out[s] += weight * block[s]
        else:
            for s in range(n):
                out[s] += weight * dot(tails, block[s * run :])


@helper
def _sweep(
    layout: Layout,
    leaders: np.ndarray,
    evidence: np.ndarray,
    log_prior: np.ndarray,
    others: np.ndarray,
    beliefs: np.ndarray,
    work: np.ndarray,
) -> float:
    """Update each factor's belief given `others`, and return the largest change."""
    change = 0.0
    for f in range(len(layout.levels) - 1):
        first, end = layout.levels[f], layout.levels[f + 1]
        logits = work[2, : end - first]
        for s in range(end - first):
            logits[s] = log_prior[first + s]
        for g in range(len(leaders)):
            if leaders[g] == g and layout.strides[g, f]:
                _add_expected_evidence(layout, g, f, evidence[g], others, work, logits)
        softmax_in_place(logits)
        for s in range(end - first):
            change = max(change, abs(logits[s] - beliefs[first + s]))
            beliefs[first + s] = logits[s] if logits[s] > _NEGLIGIBLE else 0.0
    return change


@kernel
def _settle(
    layout: Layout, leaders: np.ndarray, evidence: np.ndarray, prior: np.ndarray, beliefs: np.ndarray
) -> None:
    """Update all factors at once, as pymdp does. That can swing for ever, and taking turns cannot."""
    work, log_prior = np.empty((3, max(evidence.shape[1], len(prior)))), np.empty(len(prior))
    for f in range(len(layout.levels) - 1):
        for s in range(layout.levels[f], layout.levels[f + 1]):
            beliefs[s] = 1 / (layout.levels[f + 1] - layout.levels[f])
            log_prior[s] = math.log(max(prior[s], TINY))
    for iteration in range(2 * ITERATIONS):
        others = beliefs.copy() if iteration < ITERATIONS else beliefs
        change = _sweep(layout, leaders, evidence, log_prior, others, beliefs, work)
        if change < (_SWINGING if iteration == ITERATIONS - 1 else _CONVERGED):
            break


@kernel
def filter_states(
    layout: Layout,
    parameters: Parameters,
    leaders: np.ndarray,
    outcomes: np.ndarray,
    actions: np.ndarray,
    now: int,
    started: bool,
    previous: np.ndarray,
    beliefs: np.ndarray,
    terms: np.ndarray,
) -> None:
    """Fill in the (subject, level) `beliefs`, and their `terms` as in `decomposition`.

    Each modality's leader is the first that depends on the same factors.
    """
    levels, n_factors, widest = layout.levels, len(layout.levels) - 1, 0
    for g in range(len(leaders)):
        widest = max(widest, modality_block(layout, g)[2])
    prior, joint = np.empty(levels[-1]), np.empty(widest)
    for subject in range(len(beliefs)):
        likelihood, belief, parts = parameters.likelihood[subject, 0], beliefs[subject], terms[subject, now]
        for f in range(n_factors):
            n, before = levels[f + 1] - levels[f], previous[subject, levels[f] : levels[f + 1]]
            for s in range(n):
                if started:
                    row = layout.entries[f] + (actions[subject, now - 1, f] * n + s) * n
                    prior[levels[f] + s] = dot(before, parameters.forward[subject, row:])
                else:
                    prior[levels[f] + s] = parameters.initial[subject, levels[f] + s]
        evidence = np.zeros((len(leaders), widest))  # summed over the modalities that share their factors
        for g in range(len(leaders)):
            first, _, size = modality_block(layout, g)
            row_seen = likelihood[first + outcomes[subject, now, g] * size :]
            for s in range(size):
                evidence[leaders[g], s] += math.log(max(row_seen[s], TINY))
        _settle(layout, leaders, evidence, prior, belief)
        for f in range(n_factors):
            own = belief[levels[f] : levels[f + 1]]
            parts[f], parts[n_factors + f] = entropy(own), -expected_log(own, prior[levels[f] :])
        for g in range(len(leaders)):
            first, _, size = modality_block(layout, g)
            multiply_some(levels, layout.strides[g], belief, joint)
            row_seen = likelihood[first + outcomes[subject, now, g] * size :]
            parts[2 * n_factors + g] = expected_log(joint[:size], row_seen)
