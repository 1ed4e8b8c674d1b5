"""What a section of the report is made of, and the look that its figures share."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from infoatoms.drawing import COLOURS as COLOURS

_MEASURE_NAMES = {"imin": "I_min", "mmi": "MMI", "broja": "BROJA", "ccs": "CCS", "sx": "I_sx"}


def measure_name(measure: str) -> str:
    return _MEASURE_NAMES.get(measure, measure)


@dataclass(frozen=True)
class Exhibit:
    """A figure with the numbers behind it or, without a figure, a table.

    The function `exhibits(results)` of a study's `report_module` yields these, and the report shows them.

    Attributes
    ----------
    name
        The stem of its files in `results/<study>/figures/`.
    title, caption
        Plain text. A title that starts like "Figure 2.1:" sets its place in the report.
    data
        The numbers, which the report offers as CSV.
    figure
        A Matplotlib figure, as `panels` makes one. Without it, `data` is shown as a table.
    folded
        Whether the report shows it only on a click.
    shown
        A table to show in the place of `data`, where that is not fit to be read.

    Examples
    --------
    >>> import pandas as pd
    >>> data = pd.DataFrame({"noise": [0.5, 2.0], "accuracy": [0.9, 0.6]})
    >>> figure, axes = panels()
    >>> lines = axes[0, 0].plot(data["noise"], data["accuracy"])
    >>> Exhibit("accuracy", "Accuracy by noise", "On fresh trials.", data, figure).name
    'accuracy'
    """

    name: str
    title: str
    caption: str
    data: pd.DataFrame
    figure: Figure | None = None
    folded: bool = False
    shown: pd.DataFrame | None = None


def panels(rows: int = 1, columns: int = 1, size: tuple[float, float] = (3.4, 2.7), **options: Any) -> Any:
    """Make a figure of panels in the report's style. It needs no display.

    Parameters
    ----------
    rows, columns
        How many panels there are in each direction.
    size
        The width and height of one panel, in inches.
    **options
        Passed to Matplotlib's `Figure.subplots`, such as `sharey`.

    Returns
    -------
    figure : matplotlib.figure.Figure
        The figure, with a constrained layout.
    axes : numpy.ndarray
        Its axes, of shape (rows, columns) even if there is only one.

    Examples
    --------
    >>> figure, axes = panels(1, 3, sharey=True)
    >>> axes.shape
    (1, 3)
    """
    figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False, **options)
    for axis in axes.flat:
        axis.spines[["top", "right"]].set_visible(False)
    return figure, axes


def mean_and_sem(table: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Average a table's `value` column over seeds.

    Parameters
    ----------
    table
        One row for each seed and group, as in a study's `metrics` once a method is chosen.
    by
        The columns that tell the groups apart.

    Returns
    -------
    pandas.DataFrame
        A row for each group, in order of first appearance: the columns `by`, then `mean`, its standard error
        `sem`, and `n_seeds`.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"gate": ["xor", "xor"], "seed": [0, 1], "value": [0.5, 1.0]})
    >>> mean_and_sem(table, ["gate"])
      gate  mean   sem  n_seeds
    0  xor  0.75  0.25        2
    """
    grouped = table.groupby(by, sort=False, observed=True)["value"]
    return grouped.agg(mean="mean", sem="sem", n_seeds="count").reset_index()
