"""Redundancy as shared exclusions of probability mass, I_sx."""

import numpy as np

from infoatoms.information.measures.nodes import union_weights
from infoatoms.information.measures.outcomes import Outcomes, in_chunks


def sx_redundancy(outcomes: Outcomes) -> np.ndarray:
    """The mean of log P(t | E) / P(t), E being that some group shows its value (Makkeh et al. 2021)."""
    weights, target = union_weights(outcomes.n_sources), outcomes.target
    means = np.zeros((len(weights), len(outcomes.bounds) - 1))
    for marginals, (owners,) in zip(
        in_chunks(outcomes.marginals), in_chunks(outcomes.owners[None]), strict=True
    ):
        local = np.log2((weights @ marginals[target:]) / (weights @ marginals[:target] * marginals[target]))
        firsts = np.flatnonzero(np.diff(owners, prepend=-1))
        means[:, owners[firsts]] += np.add.reduceat(local * marginals[-1], firsts, axis=1)
    return means.reshape(len(weights), *outcomes.shape)
