"""Which policies stay in play, their posterior, and its precision."""

import math

import numpy as np

from .arrays import ITERATIONS, TINY, helper, kernel


@kernel
def prune_policies(posterior: np.ndarray, window: float, live: np.ndarray, pairs: np.ndarray) -> int:
    """Mark the policies within `window` nats of each subject's best, list them in `pairs`, and count them."""
    count = 0
    for subject in range(len(posterior)):
        best = 0.0
        for probability in posterior[subject]:
            best = max(best, probability)
        for policy in range(posterior.shape[1]):
            live[subject, policy] = posterior[subject, policy] > best * math.exp(-window)
            if live[subject, policy]:
                pairs[count, 0], pairs[count, 1] = subject, policy
                count += 1
    return count


@helper
def _softmax(live: np.ndarray, values: np.ndarray) -> None:
    largest, total = -math.inf, 0.0
    for k in range(len(live)):
        if live[k] and values[k] > largest:
            largest = values[k]
    for k in range(len(live)):
        values[k] = math.exp(values[k] - largest) if live[k] else 0.0
        total += values[k]
    for k in range(len(live)):
        values[k] /= total


@kernel
def weigh_policies(
    log_prior: np.ndarray,
    prior_rate: float,
    live: np.ndarray,
    log_evidence: np.ndarray,
    values: np.ndarray,
    rates: np.ndarray,
    posteriors: np.ndarray,
    precisions: np.ndarray,
    total_evidence: np.ndarray,
) -> None:
    """Update each subject's policy posterior and its precision's rate together.

    Every step is kept: `posteriors` is (subject, iteration, policy) and `precisions` (subject, iteration).
    """
    prior = np.empty(len(log_prior))
    for subject in range(len(live)):
        evidence, value = log_evidence[subject], values[subject]
        for i in range(ITERATIONS):
            posterior = posteriors[subject, i]
            for k in range(len(prior)):
                prior[k] = log_prior[k] + value[k] / rates[subject]
                posterior[k] = prior[k] + evidence[k]
            _softmax(live[subject], prior)
            _softmax(live[subject], posterior)
            error = rates[subject] - prior_rate
            for k in range(len(prior)):
                error += (posterior[k] - prior[k]) * value[k]
            rates[subject] -= error / 2
            precisions[subject, i] = 1 / rates[subject]
        total_evidence[subject] = 0.0
        for k in range(len(prior)):
            divergence = math.log((posterior[k] + TINY) / (prior[k] + TINY))
            total_evidence[subject] += posterior[k] * (evidence[k] - divergence)
