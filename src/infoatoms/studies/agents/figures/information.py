"""Information from layer to layer at each checkpoint, and its change from one checkpoint to the next."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import cycle, pairwise
from typing import Any

import pandas as pd

from infoatoms.experiment.results import StudyResults
from infoatoms.report.exhibits import COLOURS, Exhibit, mean_and_sem, measure_name, panels
from infoatoms.studies.agents.figures.points import key_to_points, with_points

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
SERIES = ["sample", "quantity", "source", "target"]


def information_exhibits(results: StudyResults) -> Iterator[Exhibit]:
    n_stages = len(results.description["settings"]["train"]["stages"])
    metrics = results.metrics[results.metrics["order"] == results.metrics["order"].iloc[0]]
    metrics = with_points(metrics[metrics["sample"].isin([sample for sample, _ in METHODS])], n_stages)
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
        data = data.merge(chance[[*SERIES, "point", "mean"]].rename(columns={"mean": "chance"}), how="left")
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
    return mean_and_sem(rows, [*SERIES, "point"]).sort_values("point", kind="stable", ignore_index=True)


def _changes(rows: pd.DataFrame) -> pd.DataFrame:
    """Each seed's difference between successive checkpoints, where it has both."""
    if rows["stage"].max() > 2:  # The thesis follows long curricula without their recovery points.
        rows = rows[rows["checkpoint"] != "recovery"]
    points = list(rows["point"].cat.remove_unused_categories().cat.categories)
    names = {later: f"{later}-{earlier}" for earlier, later in pairwise(points)}
    before = rows.assign(point=rows["point"].astype(str).map(dict(pairwise(points))))
    pairs = rows.astype({"point": str}).merge(before, on=["seed", *SERIES, "point"], suffixes=("", "_before"))
    return pairs.assign(
        value=pairs["value"] - pairs["value_before"],
        point=pd.Categorical(pairs["point"].map(names), list(names.values()), ordered=True),
    )


def _draw(data: pd.DataFrame, label: str | None = None) -> Any:
    """A row for each quantity and a column for each method, with a line for each source."""
    titles = {sample: title for (sample, _), title in METHODS.items() if sample in set(data["sample"])}
    quantities, points = list(data["quantity"].unique()), list(data["point"].unique())
    size = (max(4.9, 0.5 * len(points)), 3.3 if len(quantities) == 1 else 2.5)
    figure, axes = panels(len(quantities), len(titles), size=size, sharey="row")
    links = list(dict.fromkeys(zip(data["source"], data["target"], strict=True)))
    colours = dict(zip(links, cycle(COLOURS)))
    for (quantity, sample), panel in data.groupby(["quantity", "sample"], sort=False):
        row, column = quantities.index(quantity), list(titles).index(sample)
        axis = axes[row, column]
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
        axes[row, 0].set_ylabel(f"{label or QUANTITIES[quantity]} (bits)")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    return figure


def _span(fewest: int, most: int) -> str:
    """Sources differ in their number of seeds where an estimate was refused."""
    return str(most) if fewest == most else f"{fewest}-{most}"
