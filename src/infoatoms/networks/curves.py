"""The result of `lesion_curves`, as a table and as a plot."""

from __future__ import annotations

from itertools import cycle
from typing import TYPE_CHECKING, Any

import pandas as pd

from infoatoms.information import QUANTITIES
from infoatoms.information.display import Tabular
from infoatoms.optional import require

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RANDOM, MATCHED = "random", "random, matched to "  # the second is followed by a ranking's name


class LesionCurves(Tabular, pd.DataFrame):
    """The result of `lesion_curves`: a data frame with a row per point, which shows as its `summary`.

    Parameters
    ----------
    data, index, columns, dtype, copy
        As for `pandas.DataFrame`.

    Notes
    -----
    The columns are `ranking`, the curve's name; `repeat`, which numbers the random orders; `n_silenced` and
    `fraction`; `performance`; and the silenced `units`. For a glob or a list of layers, those are a mapping
    as `silenced` takes.

    Examples
    --------
    >>> import torch
    >>> import infoatoms as ia
    >>> model, x = torch.nn.Sequential(torch.nn.ReLU()), torch.eye(2)
    >>> curves = ia.lesion_curves(model, x, "0", lambda model: model(x).sum(), by=[1, 0], n_random=0)
    >>> curves["units"].tolist(), curves["performance"].tolist()
    ([[], [1], [1, 0]], [2.0, 1.0, 0.0])
    """

    def to_frame(self) -> pd.DataFrame:
        """The rows as a plain data frame."""
        return pd.DataFrame(self, copy=True)

    def summary(self) -> pd.DataFrame:
        """Mean performance, with a row per number of silenced units and a column per ranking."""
        means = self.groupby(["n_silenced", "ranking"])["performance"].mean().unstack()
        return means[self["ranking"].unique()].rename_axis(columns=None)

    def _heading(self) -> list[str]:
        return ["Performance by the number of units silenced; for random orders, the mean"]

    def _shown(self) -> pd.DataFrame:
        return self.summary().reset_index()

    def plot(self, axes: Any = None) -> Figure:
        """Draw each ranking against the mean and range of the random orders.

        Parameters
        ----------
        axes
            Matplotlib axes to draw on. By default, those of a new figure.

        Returns
        -------
        Figure
            The figure that holds the axes.
        """
        require("Plotting", "matplotlib")
        from matplotlib.ticker import PercentFormatter

        from infoatoms.drawing import COLOURS, as_text, make_panels, title_of

        figure, (ax,) = make_panels(axes, 1)
        colours = dict(zip(QUANTITIES, COLOURS, strict=False)) | {RANDOM: "0.35"}
        names = [str(name) for name in self["ranking"].unique()]
        spare = cycle([colour for colour in COLOURS if colour not in map(colours.get, names)])
        colours |= {
            name: next(spare) for name in names if name not in colours and not name.startswith(MATCHED)
        }
        for name, (_, rows) in zip(names, self.groupby("ranking", sort=False), strict=True):
            points = rows.groupby("fraction")["performance"].agg(["mean", "min", "max"])
            colour = colours.get(name.removeprefix(MATCHED), colours[RANDOM])
            if name == RANDOM or name.startswith(MATCHED):
                ax.fill_between(
                    points.index, points["min"], points["max"], color=colour, alpha=0.2, linewidth=0
                )
                label = "random (mean and range)" if name == RANDOM else as_text(name)
                ax.plot(points["mean"], "--", color=colour, label=label)
            else:
                label = (
                    f"most {title_of(name).lower()} first" if name in QUANTITIES else f"by {as_text(name)}"
                )
                ax.plot(points["mean"], "o-", color=colour, markersize=4, label=label)
        ax.set(xlabel="Units silenced", ylabel="Performance")
        ax.xaxis.set_major_formatter(PercentFormatter(1))
        ax.legend(frameon=False, fontsize=8)
        return figure
