"""Which policies stay in play, their posterior, and its precision."""

import math

import numpy as np

from .arrays import ITERATIONS, TINY, kernel, softmax_in_place


@kernel
def prune_policies(posterior: np.ndarray, windows: np.ndarray, live: np.ndarray, pairs: np.ndarray) -> int:
    """Mark the policies within a window of each subject's best, list them in `pairs`, and count them."""
    count = 0
    for subject in range(len(posterior)):
        best = 0.0
        for probability in posterior[subject]:
            best = max(best, probability)
        least = best * math.exp(-windows[subject])
        for policy in range(posterior.shape[1]):
            live[subject, policy] = posterior[subject, policy] > least
            if live[subject, policy]:
                pairs[count, 0], pairs[count, 1] = subject, policy
                count += 1
    return count


@kernel
def weigh_policies(
    log_prior: np.ndarray,
    prior_rates: np.ndarray,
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
    prior = np.empty(log_prior.shape[1])
    for subject in range(len(live)):
        evidence, value = log_evidence[subject], values[subject]
        for i in range(ITERATIONS):
            posterior = posteriors[subject, i]
            for k in range(len(prior)):
                prior[k] = (
                    log_prior[subject, k] + value[k] / rates[subject] if live[subject, k] else -math.inf
                )
                posterior[k] = prior[k] + evidence[k]
            softmax_in_place(prior)
            softmax_in_place(posterior)
            error = rates[subject] - prior_rates[subject]
            for k in range(len(prior)):
                error += (posterior[k] - prior[k]) * value[k]
            rates[subject] -= error / 2
            precisions[subject, i] = 1 / rates[subject]
        total_evidence[subject] = 0.0
        for k in range(len(prior)):
            divergence = math.log((posterior[k] + TINY) / (prior[k] + TINY))
            total_evidence[subject] += posterior[k] * (evidence[k] - divergence)
