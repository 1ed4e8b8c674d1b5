"""The measures of redundancy. Each maps a distribution to a redundancy for every node of the lattice."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from infoatoms.errors import InputError
from infoatoms.information.measures.broja import broja_redundancy
from infoatoms.information.measures.ccs import ccs_redundancy
from infoatoms.information.measures.imin import imin_redundancy
from infoatoms.information.measures.mmi import mmi_redundancy
from infoatoms.information.measures.nodes import MAX_LATTICE_SOURCES
from infoatoms.information.measures.outcomes import Outcomes
from infoatoms.information.measures.sx import sx_redundancy

GAUSSIAN = "gaussian"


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
# These sum local terms, so their atoms can be negative. The others take a minimum, and theirs cannot.
POINTWISE = ("ccs", "sx")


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
