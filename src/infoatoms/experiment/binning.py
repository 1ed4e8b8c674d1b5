"""How a study turns activations into symbols."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from infoatoms.experiment.sections import STORED, Section

if TYPE_CHECKING:
    import numpy as np

MAIN_BINNING = "main"
RANGES = {
    "relu": (0.0, math.inf),
    "elu": (-1.0, math.inf),
    "gelu": (-0.17, math.inf),
    "sigmoid": (0.0, 1.0),
    "tanh": (-1.0, 1.0),
    "a belief": (0.0, 1.0),
    "an LSTM's output": (-1.0, 1.0),
}
KEYS_OF_METHOD = {"edges": {"edges"}, "uniform": {"bins", "per"}, "quantile": {"bins", "per"}}


class Binning(Section):
    """How a study turns activations into symbols: a `binning` in `params.yaml`.

    Attributes
    ----------
    method
        "edges" (the default) cuts at fixed edges, "uniform" into bins of equal width, and "quantile" into
        bins of equal counts. "distinct" makes each distinct value a symbol. "auto" bins as `analyze` would.
    edges
        For "edges": rising, right-closed edges. The default, `[0, 2.5, 5]`, gives four symbols: 0 or less, up
        to 2.5, up to 5, and above.
    bins
        For "uniform" and "quantile": how many bins, 4 by default. A ReLU's exact zeros keep a bin of their
        own.
    per
        For those two methods: whether edges are fitted to the samples of each "unit" (the default), or of the
        whole "layer".

    Examples
    --------
    >>> import numpy as np
    >>> Binning().symbols(np.array([[0.0], [1.0], [3.0], [7.0]])).ravel().tolist()
    [0, 1, 2, 3]
    """

    method: Literal["edges", "uniform", "quantile", "distinct", "auto"] = "edges"
    edges: list[float] = Field([0.0, 2.5, 5.0], min_length=1, max_length=255)
    bins: int = Field(4, ge=2, le=256)
    per: Literal["unit", "layer"] = "unit"

    @field_validator("edges")
    @classmethod
    def _edges_rise(cls, edges: list[float]) -> list[float]:
        if any(low >= high for low, high in pairwise(edges)):
            raise ValueError("each edge must be above the one before")
        return edges

    @model_validator(mode="after")
    def _fitting_names_its_method(self) -> Self:
        if self.model_fields_set & {"bins", "per"} and "method" not in self.model_fields_set:
            raise ValueError("`bins` and `per` need `method: uniform` or `method: quantile` beside them")
        return self

    def idle_settings(self) -> Iterator[tuple[str, str]]:
        for key in sorted({"edges", "bins", "per"} - KEYS_OF_METHOD.get(self.method, set())):
            users = " or ".join(method for method, keys in KEYS_OF_METHOD.items() if key in keys)
            yield key, f"the method is {self.method}, and not {users}"

    def suited_to(self, values: str, info: ValidationInfo) -> Binning:
        """In a validator, fit this binning to a range of values, or refuse edges that they cannot reach.

        The default edges are for unbounded values, so a bounded range is cut into quarters instead.

        Parameters
        ----------
        values
            What is binned, such as "relu" or "tanh".
        info
            What pydantic gave the validator.
        """
        low, high = RANGES.get(values, (-math.inf, math.inf))
        if self.method != "edges" or info.context == STORED:
            return self
        if math.isfinite(high) and "edges" not in self.model_fields_set:
            return self.model_copy(update={"edges": [low + (high - low) * part / 4 for part in (1, 2, 3)]})
        # A ReLU's lower bound is a value of its own, which an edge there sets apart.
        if not any(low < edge < high or (values, edge) == ("relu", 0) for edge in self.edges):
            problem = "has no edge"
        elif self.edges[0] < low or self.edges[-1] > high:
            problem = "would lose the bins outside"
        else:
            return self
        raise ValueError(
            f"{values} lies between {low} and {high}, where the binning with edges {self.edges} {problem}. "
            "Set its method to uniform, or give edges in that range"
        )

    def symbols(self, activations: np.ndarray) -> np.ndarray:
        """Bin activations, and return whole numbers of the same shape.

        Parameters
        ----------
        activations
            Shape (samples, units).
        """
        from infoatoms.information import discretize  # checking settings must not load numba
        from infoatoms.information.data.preparation import BinOptions, bin_sources

        if self.method == "edges":
            return discretize(activations, edges=self.edges)
        if self.method == "auto":
            return bin_sources([activations], BinOptions(), width=2, n_classes=1).symbols.codes
        if self.method == "distinct":
            return discretize(activations, method="distinct")
        rectified = bool(activations.min() == 0)
        return discretize(activations, bins=self.bins, method=self.method, per=self.per, zero_bin=rectified)
