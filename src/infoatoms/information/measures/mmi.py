"""Redundancy as the minimum mutual information."""

import numpy as np

from infoatoms.information.measures.outcomes import Outcomes


def mmi_redundancy(outcomes: Outcomes) -> np.ndarray:
    """The least mutual information among a node's groups (Barrett 2015)."""
    return outcomes.nodes.lowest(outcomes.mutual_information)
