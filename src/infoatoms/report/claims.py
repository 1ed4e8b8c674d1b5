"""The forest plot of every claim's effect."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from infoatoms.experiment.claims.settings import CONTRADICTED, INCONCLUSIVE, NOT_ESTIMABLE, SUPPORTED
from infoatoms.report.exhibits import COLOURS, Exhibit, panels
from infoatoms.report.wording import METHODS, Entry, predicted_range

VERDICT_COLOURS = {
    SUPPORTED: COLOURS[0],
    CONTRADICTED: COLOURS[3],
    INCONCLUSIVE: "#8A929C",
    NOT_ESTIMABLE: "#D9DDE2",
}
PREDICTED = "#E3F1E8"
FAR = 1e4  # beyond any axis
MARKS = dict(zip(METHODS, [("o", -0.17), ("s", 0.17)], strict=True))  # each one's marker, and its shift


def exhibits(entries: Sequence[Entry]) -> Iterator[Exhibit]:
    if estimated := [entry for entry in entries if any(entry[f"{key}interval"] for key in METHODS)]:
        yield _forest(estimated)


def _forest(entries: Sequence[Entry]) -> Exhibit:
    """A panel for each family and unit, so that an axis never mixes scales."""
    groups: dict[tuple[str, str], list[Entry]] = {}
    for entry in entries:
        groups.setdefault((entry["family"], entry["unit"]), []).append(entry)
    heights = [len(group) + 0.2 for group in groups.values()]
    inches = 0.27 * sum(heights) + 0.5 * len(groups) + 0.5
    figure, axes = panels(len(groups), size=(9, inches / len(groups)), height_ratios=heights)
    points = []
    for axis, ((family, unit), group) in zip(axes.flat, groups.items(), strict=True):
        points += [point for row, entry in enumerate(group) for point in _draw_claim(axis, row, entry)]
        axis.set_yticks(range(len(group)), [entry["name"] for entry in group], fontsize=9)
        axis.set_ylim(len(group) - 0.4, -0.6)
        axis.tick_params(axis="x", labelsize=8)
        axis.tick_params(axis="y", length=0)
        axis.set_title(
            f"{family}: {unit}", loc="left", fontsize=9, fontweight="bold", pad=3, parse_math=False
        )
    handles = [
        Line2D([], [], color="k", marker=MARKS[key][0], ls="", label=name) for key, name in METHODS.items()
    ]
    handles += [
        Line2D([], [], color=VERDICT_COLOURS[verdict], lw=4, label=verdict)
        for verdict in (SUPPORTED, CONTRADICTED, INCONCLUSIVE)
    ]
    figure.legend(handles=handles, loc="outside upper center", ncols=len(handles), frameon=False, fontsize=9)
    caption = (
        "Each effect with its bootstrap interval; a claim predicts the shaded region. With several controls, "
        "the least favourable is drawn. Intervals are not corrected for multiple tests, and verdicts are."
    )
    return Exhibit("forest", "Every claim's effect in one figure", caption, pd.DataFrame(points), figure)


def _draw_claim(axis: Any, row: int, entry: Entry) -> Iterator[dict[str, Any]]:
    _shade_prediction(axis, entry, row)
    for key, (marker, shift) in MARKS.items():
        if interval := entry[f"{key}interval"]:
            effect, verdict = entry[f"{key}effect"], entry[f"{key}verdict"]
            axis.plot(interval, [row + shift] * 2, color=VERDICT_COLOURS[verdict], lw=1.6)
            axis.plot(effect, row + shift, marker, color=VERDICT_COLOURS[verdict], ms=4.5)
            numbers = {"effect": effect, "low": interval[0], "high": interval[1]}
            numbers |= {name: entry[key + name] for name in ("p_value", "n_seeds")}
            yield {"name": entry["name"], "method": METHODS[key], **numbers, "verdict": verdict}


def _shade_prediction(axis: Any, claim: Entry, row: int) -> None:
    baseline, margin = claim["baseline"], claim["margin"]
    low, high = predicted_range(claim["expect"], baseline, margin, FAR)
    # As a bare artist it leaves the axis limits to the data.
    axis.add_artist(Rectangle((low, row - 0.42), high - low, 0.84, color=PREDICTED, lw=0, zorder=0))
    axis.plot([baseline] * 2, [row - 0.6, row + 0.6], color="k", lw=0.7)
    if margin:
        # A margin about a correlation of 1 has no upper half to show.
        axis.update_datalim([(low, row), (high if baseline == 0 else low, row)])
