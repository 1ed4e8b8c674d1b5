"""The section that any study gets: layer profiles, training curves, conditions compared, and lesions."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.ticker import MaxNLocator

from infoatoms.drawing import as_text
from infoatoms.experiment.results import StudyResults
from infoatoms.experiment.summary import main_method, series_note
from infoatoms.report.exhibits import COLOURS, Exhibit, mean_and_sem, measure_name, panels
from infoatoms.report.rows import shared_legend, where
from infoatoms.report.wording import joined

QUANTITIES = ["synergy", "redundancy", "unique"]
BANDS = "Means over seeds, with their standard errors."
MAX_PANELS = 12  # in a figure; its data has the rest


def exhibits(results: StudyResults) -> Iterator[Exhibit]:
    method = main_method(results)
    rows = where(results.metrics, **method)
    rows = where(rows, quantity=QUANTITIES) if rows["quantity"].isin(QUANTITIES).any() else rows
    rows = rows.assign(link=(rows["source"] + " → " + rows["target"]).str.strip(" →")).dropna(subset="value")
    how = ", ".join(f"{column} {measure_name(value)}" for column, value in method.items() if value)
    caption = f"{BANDS} In {results.study.units}, by {how}. {series_note(results)}".strip()
    if len(rows):
        last = _at_last_step(rows)
        yield _profiles(last, where(rows, checkpoint="initial"), caption)
        yield _compared(last, caption)
        if rows["training_step"].nunique() > 1:
            both = rows.assign(panel=rows["link"] + ": " + rows["quantity"])
            yield _lines("information", "Information over training", caption, both, "training_step")
    further = where(results.metrics, binning="", estimator=["corrected", "excess"])
    if len(further) and method["binning"]:
        yield _further(further)
    if results.has_table("curves"):
        curves = results.table("curves").rename(columns={"name": "panel"})
        yield _lines("training", "Training curves", BANDS, curves, "training_step")
    if results.has_table("lesions"):
        yield _lesions(results.table("lesions"))


def _at_last_step(rows: pd.DataFrame) -> pd.DataFrame:
    steps = rows.groupby(["condition", "seed"])["training_step"]
    return rows[rows["training_step"] == steps.transform("max")]


def _colours(names: Any) -> dict[str, Any]:
    names = list(dict.fromkeys(names))
    many = colormaps["viridis"](np.linspace(0, 0.9, len(names)))
    return dict(zip(names, COLOURS if len(names) <= len(COLOURS) else many, strict=False))


def _grid(titles: Any) -> tuple[Any, dict[str, Any]]:
    titles = list(dict.fromkeys(titles))[:MAX_PANELS]
    figure, axes = panels(math.ceil(len(titles) / 3), min(3, len(titles)))
    for axis in axes.flat[len(titles) :]:
        axis.remove()
    for title, axis in zip(titles, axes.flat, strict=False):
        axis.set_title(as_text(title), fontsize=10)
    return figure, dict(zip(titles, axes.flat, strict=False))


def _profiles(last: pd.DataFrame, first: pd.DataFrame, caption: str) -> Exhibit:
    both = pd.concat([last.assign(when="last"), first.assign(when="first")])
    data = mean_and_sem(both, ["quantity", "when", "condition", "link"])
    (figure, axes), colours = _grid(data["quantity"]), _colours(data["condition"])
    places = {link: at for at, link in enumerate(data["link"].unique())}
    for (quantity, when, condition), line in where(data, quantity=list(axes)).groupby(
        ["quantity", "when", "condition"], sort=False
    ):
        style = {"fmt": "o-", "label": as_text(condition)} if when == "last" else {"fmt": ".:", "alpha": 0.6}
        axes[quantity].errorbar(
            line["link"].map(places), line["mean"], line["sem"], c=colours[condition], **style
        )
    for axis in axes.values():
        axis.set_xticks(range(len(places)), map(as_text, places), rotation=25, ha="right", fontsize=8)
        axis.set_xlim(-0.5, len(places) - 0.5)
    shared_legend(figure)
    shown = joined("unique information" if name == "unique" else name for name in axes)
    caption = f"Each layer's {shown}, at the last checkpoint and, paler, at the first. {caption}"
    return Exhibit("profiles", "Layer profiles", caption, data, figure)


def _compared(last: pd.DataFrame, caption: str) -> Exhibit:
    data = mean_and_sem(last, ["link", "quantity", "condition"])
    return Exhibit("conditions", "Conditions compared", f"At the last checkpoint. {caption}", data)


def _further(rows: pd.DataFrame) -> Exhibit:
    data = mean_and_sem(
        _at_last_step(rows), ["source", "target", "order", "quantity", "estimator", "condition"]
    )
    caption = f"At the last checkpoint, in bits. An excess is over units that do not interact. {BANDS}"
    return Exhibit("further", "Dynamics, interactions and groups", caption, data, folded=True)


def _lines(name: str, title: str, caption: str, rows: pd.DataFrame, x: str, by: str = "condition") -> Exhibit:
    """A panel for each `panel` of the rows, with a line for each `by`."""
    data = mean_and_sem(rows, ["panel", by, x])
    (figure, axes), colours = _grid(data["panel"]), _colours(data[by])
    for (panel, label), line in where(data, panel=list(axes)).sort_values(x).groupby(["panel", by]):
        axis, mean, sem = axes[panel], line["mean"], line["sem"].fillna(0)
        axis.plot(line[x], mean, ".-", color=colours[label], label=as_text(label))
        axis.fill_between(line[x], mean - sem, mean + sem, color=colours[label], alpha=0.2, linewidth=0)
        axis.set_xlabel(x.replace("_", " ").capitalize())
        axis.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    shared_legend(figure)
    return Exhibit(name, title, caption, data, figure)


def _lesions(curves: pd.DataFrame) -> Exhibit:
    curves = curves.assign(panel=(curves["source"] + " " + curves["condition"]).str.strip())
    by_seed = curves.groupby(["panel", "ranking", "fraction", "seed"], sort=False)["performance"].mean()
    caption = f"Performance as a growing fraction of a layer is silenced, highest-ranked units first. {BANDS}"
    return _lines("lesions", "Lesions", caption, by_seed.reset_index(name="value"), "fraction", "ranking")
