"""The result of `analyze`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from infoatoms.information.measures.decomposition import QUANTITIES, Decomposition

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Estimate:
    """One quantity in bits, as a mean over the subsets.

    Attributes:
        value: the bias-corrected estimate. It scatters around the truth, so near zero it can be negative.
        plugin: the uncorrected value, which `decompose` gives.
        chance: the mean of `plugin` over the surrogates.
        p_value: of the hypothesis that this very quantity is zero.
        chance_band: the 2.5% and 97.5% points of the surrogates' `plugin`.
        interval: a confidence interval around `value`, if one was asked for. It excludes zero just when
            `p_value` is within its level.
    """

    value: float
    plugin: float
    chance: float
    p_value: float
    chance_band: tuple[float, float]
    interval: tuple[float, float] | None = None

    def to_dict(self) -> dict[str, Any]:
        """The value, plug-in, chance level, p-value and any interval, as plain numbers."""
        numbers = {"value": self.value, "plugin": self.plugin, "chance": self.chance, "p_value": self.p_value}
        return numbers if self.interval is None else {**numbers, "interval": list(self.interval)}


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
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

    def to_dict(self) -> dict[str, dict[str, Any]]:
        """Each quantity's numbers, ready for JSON."""
        return {quantity: getattr(self, quantity).to_dict() for quantity in QUANTITIES}

    def to_frame(self) -> "pd.DataFrame":
        """A row per quantity; an interval becomes the columns `low` and `high`."""
        import pandas as pd

        frame = pd.DataFrame([{"quantity": name, **numbers} for name, numbers in self.to_dict().items()])
        if self.confidence is not None:
            frame[["low", "high"]] = frame.pop("interval").tolist()
        return frame

    def __repr__(self) -> str:
        subsets = self.plugin.subsets
        heading = f"{'bits':<18}{'value':>9}{'plugin':>9}{'chance':>9}{'p_value':>9}"
        lines = [
            f"{self.measure}: mean of {len(subsets):,} subset(s) of {subsets.shape[1]} sources, "
            f"{self.n_samples:,} samples, {self.n_surrogates:,} {self.surrogates} surrogates",
            self.binning,
            f"rows: {self.rows}",
            heading if self.confidence is None else f"{heading}  {100 * self.confidence:g}% interval",
        ]
        for quantity in QUANTITIES:
            e = getattr(self, quantity)
            interval = "" if e.interval is None else f"  {e.interval[0]:7.4f} to {e.interval[1]:7.4f}"
            lines.append(
                f"{quantity:<18}{e.value:9.4f}{e.plugin:9.4f}{e.chance:9.4f}{e.p_value:9.4f}{interval}"
            )
        return "\n".join(lines)
