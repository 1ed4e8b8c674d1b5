"""Draw a run's synergy beside the points of the thesis's figures 6.1 to 6.10.

    python -m benchmarks.thesis_points results figure_means.csv docs/images

`figure_means.csv` has the mean and SEM of Proca's published values at each point, in the columns study,
source_layer, source_grouping, measure, point (such as `0:I` or `1:A minus 0:1T`), mean and sem.
"""

import re
import sys
from pathlib import Path

import pandas as pd

from infoatoms.report.exhibits import COLOURS, panels
from infoatoms.studies.agents.figures.information import THESIS_FIGURES

KEYS = ["figure", "source", "point"]
# The stage, counted from 1, whose last checkpoint is called E here.
CURRICULA = {"xor2-to-xor3": 2, "xor2-to-d10": 2, "xor2-increasing-distance": 4}


def our_point(study, point):
    """Her `1:A minus 0:1T` is our `2A-1T`, and her `0:3T` on a single task is our `3`."""
    names = []
    for stage, count, letter in re.findall(r"(\d):(\d?)(\w)", point):
        is_end = letter == "T" and int(stage) + 1 == CURRICULA.get(study)
        names.append(
            f"{int(stage) + 1}{'E' if is_end else letter}" if study in CURRICULA else count or letter
        )
    return "-".join(names)


def her_points(path, measure):
    table = pd.read_csv(path).query("study in @THESIS_FIGURES and measure == @measure")
    rows = list(table.itertuples())
    return table.assign(
        figure=[THESIS_FIGURES[row.study]["minus" in row.point] for row in rows],
        source=table["source_grouping"].where(table["source_layer"] == "input", table["source_layer"]),
        point=[our_point(row.study, row.point) for row in rows],
    )


def our_points(results, measure):
    parts = [
        pd.read_csv(results / study / "figures" / f"{name}-{measure}.csv", dtype={"point": str}).assign(
            figure=figure
        )
        for study, figures in THESIS_FIGURES.items()
        for name, figure in zip(("synergy", "changes"), figures, strict=True)
        if figure
    ]
    return pd.concat(parts).query("sample == 'greedy' and promotion != 'cap'")


def draw(both):
    numbers = sorted(both["figure"].unique(), key=lambda number: int(number[2:]))
    sources = list(both["source"].unique())
    figure, axes = panels(len(numbers), len(sources), size=(2.9, 1.7), sharey="row")
    for (number, source), points in both.groupby(["figure", "source"], sort=False):
        row, column = numbers.index(number), sources.index(source)
        places = pd.RangeIndex(len(points))
        for suffix, label, colour, nudge in (
            ("", "infoatoms", COLOURS[0], -0.1),
            ("_her", "Proca", COLOURS[1], 0.1),
        ):
            means, errors = points[f"mean{suffix}"], points[f"sem{suffix}"]
            axes[row, column].errorbar(
                places + nudge, means, errors, fmt="o", ms=4, color=colour, label=label
            )
        axes[row, column].axhline(0, color="0.8", linewidth=0.8)
        axes[row, column].set_xticks(places, points["point"], fontsize=6.5 if len(points) > 5 else 9)
        axes[row, 0].set_ylabel(f"{number}\n{points['study'].iloc[0]}", fontsize=8)
        axes[0, column].set_title(source, fontsize=10)
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=2, frameon=False)
    figure.supylabel("Synergy, or its change (bits)", fontsize=10)
    return figure


def compare(results, published, out):
    for measure in ("imin", "mmi"):
        both = our_points(results, measure).merge(
            her_points(published, measure), on=KEYS, suffixes=("", "_her")
        )
        draw(both).savefig(out / f"agents-thesis-{measure}.png", dpi=90)
        errors = (both["mean"] - both["mean_her"]).abs() / (both["sem"] ** 2 + both["sem_her"] ** 2) ** 0.5
        print(f"{measure}: points within two standard errors of hers")
        print((errors.dropna() <= 2).groupby(both["source"]).agg(["sum", "size"]))
        shown = ["figure", "point", "mean", "sem", "n_seeds", "mean_her", "sem_her", "n_seeds_her"]
        print(both.loc[both["source"] == "ray-ray", shown].round(3).to_string(index=False))


if __name__ == "__main__":
    compare(*map(Path, sys.argv[1:]))
