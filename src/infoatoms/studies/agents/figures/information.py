"""Information from layer to layer at each checkpoint, and its change from one checkpoint to the next."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import cycle, product
from typing import Any

import pandas as pd

from infoatoms.experiment.results import StudyResults
from infoatoms.report.exhibits import COLOURS, Exhibit, mean_and_sem, measure_name, panels
from infoatoms.studies.agents.figures.points import key_to_points, promoted, with_points

# The thesis's figure of each study's synergy and, for a curriculum, of its changes.
THESIS_FIGURES = {
    "unq2": ("6.1", None),
    "xor2": ("6.2", None),
    "xor3": ("6.3", None),
    "xor2-to-xor3": ("6.4", "6.5"),
    "xor2-d10": ("6.6", None),
    "xor2-to-d10": ("6.7", "6.8"),
    "xor2-increasing-distance": ("6.9", "6.10"),
}
METHODS = {
    ("greedy", "plugin"): "Greedy sample, plug-in (the thesis's way)",
    ("balanced", "corrected"): "Balanced sample, bias-corrected",
}
QUANTITIES = {"synergy": "Synergy", "redundancy": "Redundancy", "unique": "Unique information"}
PROMOTIONS = {"": "", "threshold": "\nseeds at threshold", "cap": "\nseeds at step cap"}
SERIES = ["sample", "quantity", "source", "target"]
DOT = [*SERIES, "promotion", "point"]


def information_exhibits(results: StudyResults) -> Iterator[Exhibit]:
    n_stages = len(results.description["settings"]["train"]["stages"])
    metrics = results.metrics[results.metrics["order"] == results.metrics["order"].iloc[0]]
    metrics = metrics[metrics["sample"].isin([sample for sample, _ in METHODS])]
    metrics = with_points(promoted(results, metrics), n_stages)
    levels_number, changes_number = THESIS_FIGURES.get(results.name, (None, None))
    for index, (measure, rows) in enumerate(metrics.groupby("measure", sort=False)):
        name, folded = measure_name(measure), index > 0
        shown = rows[pd.MultiIndex.from_frame(rows[["sample", "estimator"]]).isin(METHODS)]
        synergy = rows["quantity"] == "synergy"
        caption = (
            f"Order {rows['order'].iloc[0]}, with the next layer as target. Mean and SEM over "
            f"the number of seeds in brackets. {key_to_points(n_stages)}"
        )
        data = _summary(shown[shown["quantity"] == "synergy"])
        chance = _summary(rows[synergy & (rows["estimator"] == "chance")])
        data = data.merge(chance[[*DOT, "mean"]].rename(columns={"mean": "chance"}), how="left")
        title = _numbered(levels_number, f"Synergy at each checkpoint ({name})")
        yield Exhibit(f"synergy-{measure}", title, caption, data, _draw(data), folded)
        changes = _changes(shown[shown["quantity"] == "synergy"]) if n_stages > 1 else shown.iloc[:0]
        if len(changes):
            data = _summary(changes)
            title = _numbered(changes_number, f"Change in synergy between checkpoints ({name})")
            figure = _draw(data, "Change in synergy")
            yield Exhibit(
                f"changes-{measure}", title, f"Paired within seeds. {caption}", data, figure, folded
            )
        data = _summary(shown[shown["quantity"].isin(["redundancy", "unique"])])
        title = f"Redundancy and unique information at each checkpoint ({name})"
        yield Exhibit(f"redundancy-unique-{measure}", title, caption, data, _draw(data), folded=True)


def _numbered(number: str | None, title: str) -> str:
    return f"Figure {number}: {title}" if number else title


def _summary(rows: pd.DataFrame) -> pd.DataFrame:
    return mean_and_sem(rows, DOT).sort_values("point", kind="stable", ignore_index=True)


def _changes(rows: pd.DataFrame) -> pd.DataFrame:
    """Each seed's difference between successive checkpoints, where it has both."""
    if rows["stage"].max() > 2:  # The thesis follows long curricula without their recovery points.
        rows = rows[rows["checkpoint"] != "recovery"]
    rows = rows.sort_values("point", kind="stable").astype({"point": str})
    rows = rows.assign(place=pd.factorize(rows["point"].str.replace("C", "T"))[0])  # either ends the stage
    before = rows.assign(place=rows["place"] + 1)
    pairs = rows.merge(before, on=["seed", *SERIES, "place"], suffixes=("", "_before"))
    names = pairs["point"] + "-" + pairs["point_before"]
    return pairs.assign(
        value=pairs["value"] - pairs["value_before"],
        point=pd.Categorical(names, names.unique(), ordered=True),
    )


def _draw(data: pd.DataFrame, label: str | None = None) -> Any:
    """A row for each quantity and promotion, a column for each method, and a line for each source."""
    titles = {sample: title for (sample, _), title in METHODS.items() if sample in set(data["sample"])}
    promotions = [each for each in PROMOTIONS if each in set(data["promotion"])]
    rows = list(product(data["quantity"].unique(), promotions))
    points_of = {promotion: list(points.unique()) for promotion, points in data.groupby("promotion")["point"]}
    size = (max(4.9, 0.5 * max(map(len, points_of.values()))), 3.3 if len(rows) == 1 else 2.5)
    figure, axes = panels(len(rows), len(titles), size=size, sharey=len(promotions) > 1 or "row")
    links = list(dict.fromkeys(zip(data["source"], data["target"], strict=True)))
    colours = dict(zip(links, cycle(COLOURS)))
    for (quantity, promotion, sample), panel in data.groupby(["quantity", "promotion", "sample"], sort=False):
        row, column = rows.index((quantity, promotion)), list(titles).index(sample)
        axis, points = axes[row, column], points_of[promotion]
        axis.axhline(0, color="0.8", linewidth=0.8)
        for link, line in panel.groupby(["source", "target"], sort=False):
            nudge = 0.05 * (links.index(link) - (len(links) - 1) / 2)
            places = [points.index(point) + nudge for point in line["point"]]
            style = {"color": colours[link], "marker": "o", "ms": 4, "ls": "none" if label else "-"}
            axis.errorbar(places, line["mean"], line["sem"], label=" to ".join(link), **style)
        counts = panel.groupby("point", observed=True)["n_seeds"].agg(["min", "max"])
        ticks = [
            f"{point}\n({_span(*counts.loc[point]) if point in counts.index else 0})" for point in points
        ]
        axis.set_xticks(range(len(points)), ticks, fontsize=9)
        axes[0, column].set_title(titles[sample], fontsize=10)
        axes[row, 0].set_ylabel(f"{label or QUANTITIES[quantity]} (bits){PROMOTIONS[promotion]}")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    return figure


def _span(fewest: int, most: int) -> str:
    """Sources differ in their number of seeds where an estimate was refused."""
    return str(most) if fewest == most else f"{fewest}-{most}"
