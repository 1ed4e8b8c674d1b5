"""The result of `analyze_over_time`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from infoatoms.information.display import Tabular
from infoatoms.information.inference.analysis import Analysis
from infoatoms.information.inference.estimates import frame_of
from infoatoms.information.inference.multiplicity import check_level

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_LEVEL = 0.05


@dataclass(frozen=True, eq=False, repr=False)
class TimeCourse(Tabular):
    """The result of `analyze_over_time`.

    Attributes
    ----------
    times
        (times,) labels.
    analyses
        The `Analysis` at each time, whose own p-values do not allow for the other times.
    p_values
        For each quantity's name, its (times,) p-values, corrected across time.
    correction
        "maximum" or "cluster".

    Examples
    --------
    >>> from infoatoms import analyze_over_time
    >>> trials = np.random.default_rng(0).integers(2, size=(300, 2, 3))
    >>> course = analyze_over_time(trials, trials[:, 0, 1], times=[0.0, 0.1, 0.2], n_surrogates=39)
    >>> course.significant("unique")["time"].tolist()
    [0.1]
    """

    times: np.ndarray
    analyses: list[Analysis]
    p_values: dict[str, np.ndarray]
    correction: str

    def to_frame(self) -> "pd.DataFrame":
        """A row per time and quantity, with the corrected p-value, and any interval as `low` and `high`."""
        import pandas as pd

        return pd.concat(map(self._course, self.p_values)).sort_index(kind="stable").reset_index(drop=True)

    def to_dict(self) -> dict[str, Any]:
        """Each quantity's columns, ready for JSON."""
        return {name: self._course(name).drop(columns="quantity").to_dict("list") for name in self.p_values}

    def significant(self, quantity: str, level: float = _LEVEL) -> "pd.DataFrame":
        """List the times at which a quantity is significant.

        Parameters
        ----------
        quantity
            Such as "synergy".
        level
            The chance of a false discovery at any time.

        Returns
        -------
        pandas.DataFrame
            A row for each such `time`, with the `value` in bits and the corrected `p_value`.
        """
        rows = self._course(quantity)
        return rows.loc[rows["p_value"] <= check_level(level), ["time", "value", "p_value"]]

    def plot(
        self, axes: Any = None, quantities: Sequence[str] = ("synergy", "redundancy", "unique")
    ) -> "Figure":
        """Draw quantities over time, with a dot wherever one is significant.

        Parameters
        ----------
        axes
            Matplotlib axes to draw on. By default there is a new figure.
        quantities
            The names of those to draw.

        Returns
        -------
        matplotlib.figure.Figure
            The figure that holds the axes.
        """
        from infoatoms.drawing import COLOURS, legend_above, make_panels, title_of

        figure, (ax,) = make_panels(axes, 1, (6.0, 3.6))
        for quantity in [quantities] if isinstance(quantities, str) else quantities:
            rows, found = self._course(quantity), self.significant(quantity)
            colour = COLOURS[list(self.p_values).index(quantity)]
            ax.plot(rows["time"], rows["value"], color=colour, label=title_of(quantity))
            ax.plot(found["time"], found["value"], "o", color=colour, markersize=4)
            if "low" in rows:
                ax.fill_between(rows["time"], rows["low"], rows["high"], color=colour, alpha=0.2, linewidth=0)
        ax.axhline(0, color="0.5", linewidth=0.6)
        ax.set(xlabel=f"Time (dots: p ≤ {_LEVEL}, corrected across time)", ylabel="Information (bits)")
        legend_above(ax)
        return figure

    def _course(self, quantity: str) -> "pd.DataFrame":
        rows = frame_of(
            (analysis[quantity] for analysis in self.analyses), time=self.times, quantity=quantity
        )
        return rows.assign(p_value=self.p_values[quantity])

    def _heading(self) -> list[str]:
        corrected = f"at {len(self.times):,} times, with p-values corrected by the {self.correction}"
        return [*self.analyses[len(self.times) // 2]._heading(), corrected]

    def _shown(self) -> "pd.DataFrame":
        import pandas as pd

        rows = []
        for quantity, p_values in self.p_values.items():
            values = np.array([analysis[quantity].value for analysis in self.analyses])
            peak = values.argmax()
            rows.append((quantity, values[peak], self.times[peak], p_values[peak], self._spans(p_values)))
        return pd.DataFrame(rows, columns=["quantity", "peak", "at", "p_value", f"p <= {_LEVEL} at"])

    def _spans(self, p_values: np.ndarray) -> str:
        labels = [f"{time:g}" if isinstance(time, float) else str(time) for time in self.times]
        ends = np.flatnonzero(np.diff(p_values <= _LEVEL, prepend=False, append=False)).reshape(-1, 2)
        spans = (" to ".join(dict.fromkeys((labels[first], labels[last - 1]))) for first, last in ends)
        return ", ".join(spans) or "no time"
