"""Redundancy as the least specific information, I_min."""

import numpy as np

from infoatoms.information.measures.outcomes import Outcomes, in_chunks


def imin_redundancy(outcomes: Outcomes) -> np.ndarray:
    """The least specific information among a node's groups, averaged over t (Williams and Beer 2010)."""
    return np.sum([outcomes.nodes.lowest(chunk).sum(axis=1) for chunk in in_chunks(outcomes.shares)], axis=0)
