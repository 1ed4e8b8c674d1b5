"""The measures of redundancy. Each maps a distribution to a redundancy for every node of the lattice."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from infoatoms.errors import InputError
from infoatoms.information.broja import broja_redundancy
from infoatoms.information.ccs import ccs_redundancy
from infoatoms.information.nodes import MAX_LATTICE_SOURCES, nodes_of, union_weights
from infoatoms.information.outcomes import Outcomes

GAUSSIAN = "gaussian"
_OUTCOMES_PER_CHUNK = 4096


def imin_redundancy(outcomes: Outcomes) -> np.ndarray:
    """The least specific information among a node's groups, averaged over t (Williams and Beer 2010)."""
    nodes = nodes_of(outcomes.n_sources)
    return np.sum([nodes.lowest(chunk).sum(axis=1) for chunk in _chunks(outcomes.shares)], axis=0)


def mmi_redundancy(outcomes: Outcomes) -> np.ndarray:
    """The least mutual information among a node's groups (Barrett 2015)."""
    return nodes_of(outcomes.n_sources).lowest(outcomes.mutual_information)


def sx_redundancy(outcomes: Outcomes) -> np.ndarray:
    """The mean of log P(t | E) / P(t), E being that some group shows its value (Makkeh et al. 2021)."""
    weights, target = union_weights(outcomes.n_sources), outcomes.target
    parts = [
        np.log2((weights @ marginals[target:]) / (weights @ marginals[:target] * marginals[target]))
        @ marginals[-1]
        for marginals in _chunks(outcomes.marginals)
    ]
    return np.sum(parts, axis=0)


class Measure(NamedTuple):
    """How a measure of discrete data is computed, and for how many sources its lattice is."""

    redundancy: Callable[[Outcomes], np.ndarray]
    most_sources: int = MAX_LATTICE_SOURCES


DISCRETE_MEASURES = {
    "imin": Measure(imin_redundancy),
    "mmi": Measure(mmi_redundancy),
    "broja": Measure(broja_redundancy, 2),
    "ccs": Measure(ccs_redundancy, 3),
    "sx": Measure(sx_redundancy),
}
MEASURES = (*DISCRETE_MEASURES, GAUSSIAN)


def check_measures(measures: Sequence[str] | str) -> tuple[str, ...]:
    """The names as a tuple, if they are known and take the same kind of data."""
    names = (measures,) if isinstance(measures, str) else tuple(dict.fromkeys(measures))
    for name in names or ("",):
        if name not in MEASURES:
            raise InputError(f"Unknown measure {name!r}; choose from {', '.join(MEASURES)}.")
    if GAUSSIAN in names and len(names) > 1:
        raise InputError(
            "'gaussian' takes real values and the other measures symbols; ask for it separately."
        )
    return names


def require_lattice(measure: str, n_sources: int) -> None:
    """Refuse a number of sources for which a measure's lattice is not available."""
    most = DISCRETE_MEASURES[measure].most_sources if measure != GAUSSIAN else MAX_LATTICE_SOURCES
    if not 2 <= n_sources <= most:
        allowed = "exactly 2" if most == 2 else f"2 to {most}"
        raise InputError(
            f"The {measure} lattice takes {allowed} sources at a time, not {n_sources}. Use order=2 or group "
            "the columns; decompose() with 'imin' or 'mmi' works at any order."
        )


def _chunks(array: np.ndarray) -> list[np.ndarray]:
    """Pieces along the second axis, small enough to be repeated for every node."""
    return [
        array[:, first : first + _OUTCOMES_PER_CHUNK]
        for first in range(0, array.shape[1], _OUTCOMES_PER_CHUNK)
    ]
