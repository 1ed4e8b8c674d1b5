"""How a study turns activations into symbols."""

from __future__ import annotations

import math
from itertools import pairwise
from typing import TYPE_CHECKING, Literal

from pydantic import Field, field_validator

from infoatoms.studies.base import Section

if TYPE_CHECKING:
    import numpy as np

ACTIVATION_RANGES = {"sigmoid": (0.0, 1.0), "tanh": (-1.0, 1.0)}


class Binning(Section):
    """The default is the thesis's "3 bins from 0 to 5": four symbols, since exact zero has its own."""

    method: Literal["edges", "uniform", "quantile", "distinct"] = "edges"
    edges: list[float] = Field([0.0, 2.5, 5.0], min_length=1, max_length=255)  # right-closed; for "edges"
    bins: int = Field(4, ge=2, le=256)  # for "uniform" and "quantile"
    per: Literal["unit", "layer"] = "unit"  # what those two are fitted to

    @field_validator("edges")
    @classmethod
    def _edges_rise(cls, edges: list[float]) -> list[float]:
        if any(low >= high for low, high in pairwise(edges)):
            raise ValueError("each edge must be above the one before")
        return edges

    def check_suits(self, activation: str) -> None:
        """Refuse edges that would give every unit one symbol, and so no information whatever it learned."""
        low, high = ACTIVATION_RANGES.get(activation, (-math.inf, math.inf))
        if self.method == "edges" and not any(low < edge < high for edge in self.edges):
            raise ValueError(
                f"{activation} lies between {low} and {high}, where measure.binning has no edge. "
                "Set measure.binning.method to uniform, or give edges in that range"
            )

    def symbols(self, activations: np.ndarray) -> np.ndarray:
        from infoatoms.information import discretize  # checking settings must not load numba

        if self.method == "edges":
            return discretize(activations, edges=self.edges)
        if self.method == "distinct":
            return discretize(activations, method="distinct")
        rectified = bool(activations.min() == 0)
        return discretize(activations, bins=self.bins, method=self.method, per=self.per, zero_bin=rectified)
