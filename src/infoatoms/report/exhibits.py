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
    """A figure with the numbers behind it or, without a figure, a table. Title and caption are plain text."""

    name: str  # the stem of its files
    title: str
    caption: str
    data: pd.DataFrame
    figure: Figure | None = None
    folded: bool = False  # an appendix item, which the report shows on a click
    shown: pd.DataFrame | None = None  # a table as it is read, where `data` is not fit for that


def panels(rows: int = 1, columns: int = 1, size: tuple[float, float] = (3.4, 2.7), **options: Any) -> Any:
    """A figure and its 2-D array of axes, each panel `size` inches. It needs no display."""
    figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False, **options)
    for axis in axes.flat:
        axis.spines[["top", "right"]].set_visible(False)
    return figure, axes


def mean_and_sem(table: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Columns `by`, then `mean`, `sem` and `n_seeds` of `value`, in order of first appearance."""
    grouped = table.groupby(by, sort=False, observed=True)["value"]
    return grouped.agg(mean="mean", sem="sem", n_seeds="count").reset_index()
