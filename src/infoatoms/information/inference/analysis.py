"""The result of `analyze`."""

from dataclasses import dataclass

from infoatoms.information.inference.estimates import Estimate, Estimates
from infoatoms.information.measures.decomposition import QUANTITIES, Decomposition


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(Estimates):
    """Estimates of the four quantities, and how they were made.

    `corrected` and `plugin` hold the same quantities for each subset and each unit. `binning` and `rows`
    say how the values were binned, and whether the rows were taken as independent or as a time series.
    """

    synergy: Estimate
    redundancy: Estimate
    unique: Estimate
    mutual_information: Estimate
    corrected: Decomposition
    plugin: Decomposition
    n_samples: int
    binning: str
    rows: str
    surrogates: str
    n_surrogates: int
    confidence: float | None

    @property
    def measure(self) -> str:
        """The measure of redundancy."""
        return self.plugin.measure

    @property
    def estimates(self) -> dict[str, Estimate]:
        return {quantity: getattr(self, quantity) for quantity in QUANTITIES}

    def _heading(self) -> list[str]:
        n_subsets, order = self.plugin.subsets.shape
        interval = "" if self.confidence is None else f", {100 * self.confidence:g}% interval"
        return [
            f"{self.measure}: mean of {n_subsets:,} subset(s) of {order} sources, in bits, "
            f"{self.n_samples:,} samples, {self.n_surrogates:,} {self.surrogates} surrogates{interval}",
            self.binning,
            f"rows: {self.rows}",
        ]
