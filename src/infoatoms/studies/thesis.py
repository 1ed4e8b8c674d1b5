"""What the studies that follow Proca's thesis share: its way of decomposing, and its networks."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pydantic import Field

from infoatoms.experiment.checking import validated
from infoatoms.experiment.sections import Section

NETWORK_FACTORS = ["width", "depth", "activation"]
ANALYSIS = {"method": "edges", "bins": 4, "range": (0.0, 5.0), "measure": "imin", "order": 2, "per": "layer"}
FIGURE_NUMBERS = "Figure numbers follow Proca's thesis (UCL, 2021)."
TERMS = {
    "XOR": "The task of saying whether an odd number of input bits are 1. It needs all of them.",
    "UNQ": "The task of copying the first input bit, and ignoring the other.",
}


def thesis_preferences(measures: Iterable[str], orders: Iterable[int | str] = ()) -> dict[str, list[str]]:
    """The thesis's way of decomposing. Failing pairs, full order is the one that every layer has."""
    numbered = sorted(order for order in orders if isinstance(order, int))
    return {
        "binning": ["main"],
        "order": ["2", "full", *map(str, numbered)],
        "measure": ["imin", "mmi", *measures],
        "estimator": ["plugin"],
    }


class _Shape(Section):
    width: int
    depth: int = Field(ge=1, le=32)


def swept_network(widths: Sequence[int], factors: Mapping[str, Any]) -> dict[str, Any]:
    """A sweep's factors as changes to a `train` section."""
    changes = {name: factors[name] for name in ("activation", "optimiser") if name in factors}
    if given := {name: factors[name] for name in ("width", "depth") if name in factors}:
        shape = validated(_Shape, [("", {"width": widths[0], "depth": len(widths), **given})])
        changes["widths"] = [shape.width] * shape.depth
    return changes
