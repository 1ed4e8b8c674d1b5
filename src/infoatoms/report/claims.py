"""The table of verdicts and the forest plot that open the report."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from infoatoms.report.exhibits import COLOURS, Exhibit, panels

VERDICT_COLOURS = {
    "supported": COLOURS[0],
    "contradicted": COLOURS[3],
    "inconclusive": "#8A929C",
    "not estimable": "#D9DDE2",
}
PREDICTED = "#E3F1E8"
FAR = 1e4  # beyond any axis
# Each prefixes the keys of an entry in claims.json.
METHODS = {"": ("Main method", "o", -0.17), "controlled_": ("With controls", "s", 0.17)}
Entry = dict[str, Any]


def exhibits(entries: Sequence[Entry]) -> Iterator[Exhibit]:
    judged = [entry for entry in entries if entry["has_data"]]
    if judged:
        yield Exhibit("verdicts", "Verdicts", _caption(judged), pd.DataFrame(map(_verdict_row, judged)))
    if estimated := [entry for entry in judged if any(entry[f"{key}interval"] for key in METHODS)]:
        yield _forest(estimated)
    if waiting := [entry for entry in entries if not entry["has_data"]]:
        table = pd.DataFrame(waiting).groupby("reason", sort=False)["name"].agg(", ".join).reset_index()
        table.columns = ["Why not", "Claims"]
        caption = "A claim is judged once its studies have had a full run, as by `infoatoms run`."
        title = f"{len(waiting)} claims that are not judged"
        yield Exhibit("not-judged", title, caption, table, folded=bool(judged))


def _caption(entries: Sequence[Entry]) -> str:
    level = entries[0]["level"]
    return (
        f"Effects with {100 * (1 - level):g}% bootstrap intervals over seeds. P-values are two-sided and "
        f"corrected by Holm's rule within each family, and a verdict needs p < {level:g}. Sameness "
        "is supported only if its effect is shown to lie inside a margin fixed beforehand. A claim holds "
        "with controls only if it does under each of them; claims.json lists them."
    )


def _verdict_row(entry: Entry) -> dict[str, str]:
    row = {"Claim": f"{entry['says']} [{entry['name']}]".strip(), "Expected": _expectation(entry)}
    for key, (title, _, _) in METHODS.items():
        verdict, reason = entry[f"{key}verdict"], entry[f"{key}reason"]
        row[title] = verdict.upper() + f" ({reason})" * bool(reason)
        row[f"Effect{', controlled' * bool(key)}"] = _numbers(entry, key)
    return row


def _expectation(entry: Entry) -> str:
    if entry["margin"] is None:
        return f"{entry['expect']} {entry['baseline']:g} {entry['unit']}"
    return f"within {entry['margin']:g} of {entry['baseline']:g} {entry['unit']}"


def _numbers(entry: Entry, key: str) -> str:
    if entry[f"{key}interval"] is None:
        return ""
    effect, low, high = (f"{round(x, 9) + 0:.3g}" for x in [entry[f"{key}effect"], *entry[f"{key}interval"]])
    return f"{effect} [{low}, {high}], p = {entry[f'{key}p_value']:.2g}, n = {entry[f'{key}n_seeds']}"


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
        Line2D([], [], color="k", marker=marker, ls="", label=name) for name, marker, _ in METHODS.values()
    ]
    handles += [
        Line2D([], [], color=colour, lw=4, label=name) for name, colour in [*VERDICT_COLOURS.items()][:3]
    ]
    figure.legend(handles=handles, loc="outside upper center", ncols=len(handles), frameon=False, fontsize=9)
    caption = (
        "Each effect with its bootstrap interval; a claim predicts the shaded region. With several controls, "
        "the least favourable is drawn. Intervals are not corrected for multiple tests, and verdicts are."
    )
    return Exhibit("forest", "Effects", caption, pd.DataFrame(points), figure)


def _draw_claim(axis: Any, row: int, entry: Entry) -> Iterator[dict[str, Any]]:
    _shade_prediction(axis, entry, row)
    for key, (method, marker, shift) in METHODS.items():
        if interval := entry[f"{key}interval"]:
            effect, verdict = entry[f"{key}effect"], entry[f"{key}verdict"]
            axis.plot(interval, [row + shift] * 2, color=VERDICT_COLOURS[verdict], lw=1.6)
            axis.plot(effect, row + shift, marker, color=VERDICT_COLOURS[verdict], ms=4.5)
            numbers = {"effect": effect, "low": interval[0], "high": interval[1]}
            yield {"name": entry["name"], "method": method, **numbers, "verdict": verdict}


def _shade_prediction(axis: Any, claim: Entry, row: int) -> None:
    baseline, margin = claim["baseline"], claim["margin"]
    low, high = predicted_range(claim["expect"], baseline, margin)
    # As a bare artist it leaves the axis limits to the data.
    axis.add_artist(Rectangle((low, row - 0.42), high - low, 0.84, color=PREDICTED, lw=0, zorder=0))
    axis.plot([baseline] * 2, [row - 0.6, row + 0.6], color="k", lw=0.7)
    if margin:
        axis.update_datalim([(low, row)] + [(high, row)] * (baseline == 0))


def predicted_range(expect: str, baseline: float, margin: float | None) -> tuple[float, float]:
    reach = margin or FAR
    return baseline - reach * (expect != "above"), baseline + reach * (expect != "below")
