"""The measures of redundancy. Each maps a distribution to a redundancy for every node of the lattice."""

import pkgutil
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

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
    """A measure of redundancy of your own, for discrete data.

    Pass it as `measure` to `decompose`, `lattice` or `analyze`, or name it in a study as `module:name`.

    Attributes
    ----------
    redundancy
        A function from the `Outcomes` of some sources and a target to an array with the redundancy, in
        bits, of each node in `outcomes.nodes`.
    most_sources
        The most sources for which it is defined, up to 4.
    pointwise
        True if it sums local terms, so that its atoms can be negative. Those of a minimum cannot.
    name
        What results call it. The default is the function's name.

    Examples
    --------
    >>> from infoatoms import Measure, decompose
    >>> least = Measure(lambda outcomes: outcomes.nodes.lowest(outcomes.mutual_information), name="least")
    >>> decompose([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0], measure=least).synergy
    1.0
    """

    redundancy: Callable[[Outcomes], np.ndarray]
    most_sources: int = MAX_LATTICE_SOURCES
    pointwise: bool = False
    name: str = ""


DISCRETE_MEASURES = {
    "imin": Measure(imin_redundancy),
    "mmi": Measure(mmi_redundancy),
    "broja": Measure(broja_redundancy, 2),
    "ccs": Measure(ccs_redundancy, 3, pointwise=True),
    "sx": Measure(sx_redundancy, pointwise=True),
}
MEASURES = (*DISCRETE_MEASURES, GAUSSIAN)


class _OwnName(str):
    """The name of a user's measure, which carries the measure to wherever the name goes."""

    measure: Measure


def check_measures(measures: Sequence[str | Measure] | str | Measure) -> tuple[str, ...]:
    """The measures' names, if they are known and take the same kind of data."""
    given = dict.fromkeys([measures] if isinstance(measures, str | Measure) else measures)
    if not (names := tuple(map(_name_of, given))):
        raise InputError(f"No measure was named; choose from {', '.join(MEASURES)}.")
    if len(set(names)) < len(names):
        raise InputError(f"Two of the measures {', '.join(names)} share a name. Give each its own `name`.")
    if GAUSSIAN in names and len(names) > 1:
        raise InputError(
            "'gaussian' takes real values and the other measures symbols; ask for it separately."
        )
    return names


def _name_of(measure: Any) -> str:
    if isinstance(measure, _OwnName) or measure in MEASURES:
        return measure
    if isinstance(measure, str) and ":" in measure:
        name, measure = _OwnName(measure), _imported(measure)
    elif isinstance(measure, Measure):
        name = _OwnName(measure.name or getattr(measure.redundancy, "__name__", "own"))
    if not isinstance(measure, Measure):
        raise InputError(
            f"Unknown measure {measure!r}; choose from {', '.join(MEASURES)}, or give a Measure of your own."
        )
    if name in MEASURES:
        raise InputError(f"{name!r} is a built-in measure. Give your Measure another `name`.")
    name.measure = measure
    return name


def _imported(location: str) -> Any:
    try:
        return pkgutil.resolve_name(location)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"The measure {location!r} cannot be imported ({error}). Give it as module:name, with the module "
            "installed or on PYTHONPATH."
        ) from error


def measure_named(name: str) -> Measure:
    """The discrete measure behind a name from `check_measures`."""
    return name.measure if isinstance(name, _OwnName) else DISCRETE_MEASURES[name]


def is_pointwise(name: str) -> bool:
    return name != GAUSSIAN and measure_named(name).pointwise


def redundancies(name: str, outcomes: Outcomes) -> np.ndarray:
    """A row for each node. Built-in measures take a stack of distributions whole, and users' one by one."""
    if not isinstance(name, _OwnName):
        return DISCRETE_MEASURES[name].redundancy(outcomes)
    if outcomes.shape:
        return np.column_stack([redundancies(name, each) for each in outcomes.unstacked()])
    values = np.asarray(name.measure.redundancy(outcomes), float)
    if values.shape != (len(outcomes.nodes.names),):
        raise InputError(
            f"The measure {name} gave shape {values.shape}. It must give a redundancy for each of the nodes "
            f"{', '.join(outcomes.nodes.names)}."
        )
    return values


def require_lattice(measure: str, n_sources: int) -> None:
    """Refuse a number of sources for which a measure's lattice is not available."""
    most = MAX_LATTICE_SOURCES
    if measure != GAUSSIAN:
        most = min(most, measure_named(measure).most_sources)
    if not 2 <= n_sources <= most:
        allowed = "exactly 2" if most == 2 else f"2 to {most}"
        raise InputError(
            f"The {measure} lattice takes {allowed} sources at a time, not {n_sources}. Use order=2 or group "
            "the columns; decompose() with 'imin' or 'mmi' works at any order."
        )
