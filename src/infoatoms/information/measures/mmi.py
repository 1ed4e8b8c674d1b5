"""Redundancy as the minimum mutual information."""

import numpy as np

from infoatoms.information.measures.nodes import nodes_of
from infoatoms.information.measures.outcomes import Outcomes


def mmi_redundancy(outcomes: Outcomes) -> np.ndarray:
    """The least mutual information among a node's groups (Barrett 2015)."""
    return nodes_of(outcomes.n_sources).lowest(outcomes.mutual_information)
