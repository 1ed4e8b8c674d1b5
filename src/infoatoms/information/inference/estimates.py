"""What every result of the `analyze` family is and offers."""

from collections.abc import Iterable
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

    Attributes
    ----------
    value
        The bias-corrected estimate. It scatters around the truth, so near zero it can be negative.
    plugin
        The uncorrected value, which `decompose` gives.
    chance
        The mean of `plugin` over the surrogates.
    p_value
        Of the hypothesis that this very quantity is zero.
    chance_band
        The 2.5% and 97.5% points of the surrogates' `plugin`.
    interval
        A confidence interval around `value`, if one was asked for. It excludes zero just when `p_value` is
        within its level, provided that there are enough surrogates to reach that level.
    bracket
        The doubt about the bias and the noise, which `compare` reads.

    Examples
    --------
    >>> import numpy as np
    >>> from infoatoms import analyze
    >>> x = np.random.default_rng(0).integers(2, size=(1000, 2))
    >>> synergy = analyze(x, x[:, 0] ^ x[:, 1], interval=0.95).synergy
    >>> round(synergy.value, 1), round(synergy.p_value, 3), synergy.interval[0] > 0.9
    (1.0, 0.005, True)
    """

    value: float
    plugin: float
    chance: float
    p_value: float
    chance_band: tuple[float, float]
    interval: tuple[float, float] | None = None
    bracket: Bracket | None = field(default=None, repr=False, compare=False)

    @property
    def compared(self) -> float:
        """The number that `compare` takes, in bits."""
        return self.value

    def to_dict(self) -> dict[str, Any]:
        """The value, plug-in, chance level, p-value and any interval, as plain numbers."""
        numbers = {"value": self.value, "plugin": self.plugin, "chance": self.chance, "p_value": self.p_value}
        return numbers if self.interval is None else {**numbers, "interval": list(self.interval)}


def frame_of(estimates: Iterable[Estimate], **first_columns: Any) -> "pd.DataFrame":
    """A row for each estimate, with any interval as the columns `low` and `high`."""
    import pandas as pd

    numbers = pd.DataFrame([estimate.to_dict() for estimate in estimates])
    if "interval" in numbers:
        numbers[["low", "high"]] = numbers.pop("interval").tolist()
    return pd.DataFrame(first_columns).join(numbers)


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
        """List the subsets, or the single units, that have any of a quantity.

        Parameters
        ----------
        quantity
            The name of one of the result's estimates, such as "synergy".
        level
            The false discovery rate, or the chance of any false discovery.
        per
            "subset", or "unit" to ask of each unit whether any subset that holds it has some (Simes's test).
        control
            "fdr" (false discovery rate; Benjamini and Hochberg) or "fwer" (family-wise error; Holm).

        Returns
        -------
        pandas.DataFrame
            A row for each one found, best first: its `sources` as a tuple, its `value` in bits and its
            adjusted `p_value`.
        """
        self[quantity]  # refuses an unknown one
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
        return frame_of(self.estimates.values(), quantity=list(self.estimates))

    def plot(self, axes: Any = None) -> "Figure":
        """Draw each quantity against its chance level.

        Parameters
        ----------
        axes
            Matplotlib axes to draw on. By default there is a new figure.

        Returns
        -------
        matplotlib.figure.Figure
            The figure that holds the axes.
        """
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
