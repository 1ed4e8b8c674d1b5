"""What every result of the `analyze` family is and offers."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from infoatoms.errors import InputError
from infoatoms.information.display import Tabular
from infoatoms.information.inference.multiplicity import Tests, check_level
from infoatoms.information.inference.significance import Bracket

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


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
    # The bias and the noise of `compared`.
    bracket: Bracket | None = field(default=None, repr=False, compare=False)

    @property
    def compared(self) -> float:
        """What `compare` takes of it."""
        return self.value

    def to_dict(self) -> dict[str, Any]:
        """The value, plug-in, chance level, p-value and any interval, as plain numbers."""
        numbers = {"value": self.value, "plugin": self.plugin, "chance": self.chance, "p_value": self.p_value}
        return numbers if self.interval is None else {**numbers, "interval": list(self.interval)}


class Estimates(Tabular):
    """An `Estimate` of each of several quantities, by name: `result["synergy"]`."""

    @property
    def estimates(self) -> dict[str, Estimate]:
        """Each quantity's estimate."""
        raise NotImplementedError

    def _tests(self, quantity: str) -> Tests:
        """The test of each subset, of a quantity that is known to exist."""
        raise InputError("This result has no test for each subset; read the p_value of its estimates.")

    def _unit_tests(self, quantity: str, level: float) -> Tests:
        return self._tests(quantity).per_unit(level)

    def __getitem__(self, quantity: str) -> Estimate:
        if quantity not in self.estimates:
            raise InputError(f"Unknown quantity {quantity!r}; choose from {', '.join(self.estimates)}.")
        return self.estimates[quantity]

    def significant(
        self, quantity: str, level: float = 0.05, *, per: str = "subset", control: str = "fdr"
    ) -> "pd.DataFrame":
        """Which subsets of sources, or which units, have any of a quantity.

        Args:
            quantity: such as "synergy".
            level: the false discovery rate, or the chance of any false discovery.
            per: "subset", or "unit" to ask of each source whether any subset that holds it has some.
            control: "fdr" (Benjamini and Hochberg) or "fwer" (family-wise; Holm).

        Returns:
            A row for each one found, best first: its `sources` as a tuple, `value` in bits and adjusted
            `p_value`.
        """
        self[quantity]
        if per not in ("subset", "unit"):
            raise InputError(f"per is 'subset' or 'unit', not {per!r}.")
        level = check_level(level)
        tests = self._tests(quantity) if per == "subset" else self._unit_tests(quantity, level)
        return tests.significant(level, control)

    def to_dict(self) -> dict[str, dict[str, Any]]:
        """Each quantity's numbers, ready for JSON."""
        return {quantity: estimate.to_dict() for quantity, estimate in self.estimates.items()}

    def to_frame(self) -> "pd.DataFrame":
        """A row per quantity; an interval becomes the columns `low` and `high`."""
        import pandas as pd

        frame = pd.DataFrame([{"quantity": name, **numbers} for name, numbers in self.to_dict().items()])
        if "interval" in frame:
            frame[["low", "high"]] = frame.pop("interval").tolist()
        return frame

    def plot(self, axes: Any = None) -> "Figure":
        """Each quantity against its chance level, on your `axes` if you give one."""
        import pandas as pd

        from infoatoms.drawing import COLOURS, against_chance, legend_above, make_panels, title_of

        rows = pd.DataFrame(self.to_dict().values())
        rows[["chance_low", "chance_high"]] = [each.chance_band for each in self.estimates.values()]
        figure, (ax,) = make_panels(axes, 1, (max(5.0, 0.5 * len(rows)), 4.0))
        names = [title_of(name).replace("Mutual information", "Mutual") for name in self.estimates]
        against_chance(ax, rows, names, COLOURS[0], joined=False)
        ax.set(ylabel="Information (bits)")
        legend_above(ax)
        return figure
