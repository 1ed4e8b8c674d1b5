"""How a study turns activations into symbols."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING, Literal

from pydantic import Field, field_validator

from infoatoms.studies.base import Section

if TYPE_CHECKING:
    import numpy as np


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

    def symbols(self, activations: np.ndarray) -> np.ndarray:
        from infoatoms.information import discretize  # checking settings must not load numba

        if self.method == "edges":
            return discretize(activations, edges=self.edges)
        if self.method == "distinct":
            return discretize(activations, method="distinct")
        rectified = bool(activations.min() == 0)
        return discretize(activations, bins=self.bins, method=self.method, per=self.per, zero_bin=rectified)
