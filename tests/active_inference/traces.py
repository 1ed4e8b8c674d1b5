"""Reading the traces that SPM12 wrote, and comparing a history with one."""

import itertools

import numpy as np

from infoatoms.active_inference import Model, Settings


def numbered(trace, prefix):
    names = itertools.takewhile(trace.__contains__, (f"{prefix}_{i}" for i in itertools.count()))
    return [trace[name] for name in names] or None


def model_of(trace):
    return Model(
        likelihood=numbered(trace, "process_A"),
        transitions=numbered(trace, "process_B"),
        initial_states=numbered(trace, "D"),
        preferences=numbered(trace, "C"),
        policies=trace["V"],
        policy_prior=trace["E"],
        likelihood_counts=numbered(trace, "counts_a"),
        transition_counts=numbered(trace, "counts_b"),
        initial_counts=numbered(trace, "counts_d"),
        settings=Settings(*(trace[name] for name in ("alpha", "beta", "eta", "tau", "erp", "zeta"))),
    )


class Replay(np.random.RandomState):
    """Hands out the random numbers that a trace lists."""

    def __init__(self, uniforms):
        super().__init__()
        self.left = uniforms

    def random_sample(self, size):
        drawn, self.left = self.left[:size], self.left[size:]
        return drawn


def in_spm_names(history):
    """Everything in a history with all traces, under SPM's names and with its signs."""
    published = history.terms("published")
    arrays = {
        "s": history.states,
        "o": history.outcomes,
        "u": history.actions,
        "F": -history.policy_free_energy,
        "G": -history.expected_free_energy,
        "H": -history.total_free_energy,
        "R": history.policy_posterior,
        "P": history.action_probabilities,
        "w": history.precision,
        "wn": history.precision_updates,
        "un": history.posterior_updates,
        "dn": history.dopamine,
        "entropy": published.degeneracy,
        "cost": published.cost,
        "redundancy": published.redundancy,
        "accuracy": published.accuracy,
        "energy": published.cost - published.accuracy,
    }
    lists = {
        "Q": history.policy_beliefs,
        "X": history.beliefs,
        "xn": history.firing_rates,
        "vn": history.prediction_errors,
        "a_post": history.counts.get("likelihood_counts", []),
        "b_post": history.counts.get("transition_counts", []),
        "d_post": history.counts.get("initial_counts", []),
    }
    return arrays | {f"{name}_{i}": array for name, items in lists.items() for i, array in enumerate(items)}
