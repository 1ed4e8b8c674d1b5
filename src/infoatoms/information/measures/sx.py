"""Redundancy as shared exclusions of probability mass, I_sx."""

import numpy as np

from infoatoms.information.measures.nodes import union_weights
from infoatoms.information.measures.outcomes import Outcomes, in_chunks


def sx_redundancy(outcomes: Outcomes) -> np.ndarray:
    """The mean of log P(t | E) / P(t), E being that some group shows its value (Makkeh et al. 2021)."""
    weights, target = union_weights(outcomes.n_sources), outcomes.target
    parts = [
        np.log2((weights @ marginals[target:]) / (weights @ marginals[:target] * marginals[target]))
        @ marginals[-1]
        for marginals in in_chunks(outcomes.marginals)
    ]
    return np.sum(parts, axis=0)
