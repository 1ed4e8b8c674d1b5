"""Choosing the rows that a figure shows, and its legend."""

from __future__ import annotations

from typing import Any

import pandas as pd

from infoatoms.experiment.results import StudyResults
from infoatoms.report.exhibits import COLOURS

ATOM_COLOURS = {"synergy": COLOURS[3], "redundancy": COLOURS[0], "unique": COLOURS[2]}


def where(table: pd.DataFrame, **wanted: Any) -> pd.DataFrame:
    """The rows with these values; a list allows any of its own."""
    for column, values in wanted.items():
        table = table[table[column].isin(values if isinstance(values, list) else [values])]
    return table


def with_runs(results: StudyResults, name: str, *columns: str) -> pd.DataFrame:
    """A table, with these columns of the `runs` table for each row's condition."""
    conditions = results.table("runs")[["condition", *columns]].drop_duplicates()
    return results.table(name).merge(conditions, on="condition")


def shared_legend(figure: Any, title: str = "") -> None:
    """One legend above the panels, with each label once."""
    entries = {
        label: handle
        for axis in figure.axes
        for handle, label in zip(*axis.get_legend_handles_labels(), strict=True)
    }
    if not entries:
        return
    style = {"title": title, "loc": "outside upper center", "frameon": False}
    for n_columns in range(min(len(entries), 6), 0, -1):
        legend = figure.legend(entries.values(), entries, ncols=n_columns, **style)
        if n_columns == 1 or legend.get_window_extent().width <= figure.bbox.width:
            return
        legend.remove()
