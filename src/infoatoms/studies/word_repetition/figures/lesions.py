"""Figure 8, and the dose-response surface."""

from typing import Any

import numpy as np
import pandas as pd

from infoatoms.experiment.results import StudyResults
from infoatoms.report.exhibits import Exhibit, panels
from infoatoms.studies.word_repetition.groups import PAPER_GROUPS
from infoatoms.studies.word_repetition.summary import subject_scores

from .groups import SPURIOUS_COLOURS, SPURIOUS_LABELS

_SURFACES = {
    "behaviour/correct": "Correct (%)",
    "published/redundancy": "Redundancy, as published",
    "default/redundancy": "Redundancy, by the equations",
    "default/degeneracy": "Degeneracy, by the equations",
}


def performance(results: StudyResults) -> Exhibit:
    correct = 100 * subject_scores(results.metrics, "behaviour", "last")["correct"]
    accuracy = subject_scores(results.metrics, "published", "last")["accuracy"]
    names = [group.name for group in PAPER_GROUPS]
    data = pd.DataFrame({"correct_percent": correct, "accuracy": accuracy}).loc[names]
    figure, axes = panels(2, 1, size=(7.5, 2.2), sharex=True, height_ratios=[2, 1])
    above, below = axes[:, 0]
    for place, group in enumerate(PAPER_GROUPS):
        scores, colour = data.loc[group.name], SPURIOUS_COLOURS[group.spurious]
        tally = scores["correct_percent"].round(6).value_counts()
        above.scatter(np.full(len(tally), place), tally.index, s=600 * tally / len(scores), color=colour)
        above.hlines(scores["correct_percent"].mean(), place - 0.3, place + 0.3, color="black")
        below.plot(place, scores["accuracy"].mean(), "*", color=colour, markersize=11)
    above.set(ylabel="Correct (%)", ylim=(-6, 112), yticks=range(0, 101, 20))
    below.set_ylabel("Accuracy, as\npublished (nats)")
    below.margins(y=0.25)
    below.set_xticks(range(len(names)), [f"{group.label}\n{group.spurious}" for group in PAPER_GROUPS])
    caption = (
        "Above, behaviour: a disc's area is the share of subjects with that score, and the line is the mean. "
        "Below, statistical accuracy. Control Y is scored on its last trials of learning."
    )
    title = "Figure 8: behavioural and statistical accuracy"
    return Exhibit("figure8-performance", title, caption, data.reset_index(), figure)


def dose_response(results: StudyResults) -> Exhibit:
    doses = ["spurious", "extrinsic", "intrinsic"]
    data = results.table("doses").drop(columns="seed").groupby(doses, dropna=False).mean().reset_index()
    shown = data.fillna({"extrinsic": np.inf, "intrinsic": np.inf})
    shown["behaviour/correct"] *= 100
    figure, axes = panels(2, len(_SURFACES), size=(3.1, 2.9), sharex=True, sharey=True)
    for row, (spurious, label) in zip(axes, SPURIOUS_LABELS.items(), strict=True):
        for axis, (name, title) in zip(row, _SURFACES.items(), strict=True):
            grid = shown[shown["spurious"] == spurious].pivot(
                index="extrinsic", columns="intrinsic", values=name
            )
            _surface(
                axis,
                grid.iloc[::-1, ::-1],
                shown[name],
                "{:.0f}" if name.startswith("behaviour") else "{:z.1f}",
            )
            axis.set_title(title, fontsize=10)
        row[0].set_ylabel(f"{label}\nPrecision after lesion A")
    figure.supxlabel("Precision after lesion B", fontsize=10)
    caption = (
        "Each lesion's strength is swept, from none at the top left to the strongest at the bottom right. "
        "Cells are means over subjects; terms are in nats. A lesion adds an offset and leaves a total "
        "count of 1, so even a high precision differs from the intact model. In the N groups, lesion A at "
        'any strength also reconnects "read" to evaluation.'
    )
    return Exhibit("dose-response", "Dose and response", caption, data, figure)


def _surface(axis: Any, grid: pd.DataFrame, scale: pd.Series, style: str) -> None:
    image = axis.imshow(grid, cmap="Blues", vmin=scale.min(), vmax=scale.max(), aspect="auto")
    for set_ticks, precisions in ((axis.set_xticks, grid.columns), (axis.set_yticks, grid.index)):
        every = -(-len(precisions) // 8)
        labels = ["intact" if np.isinf(value) else f"{value:g}" for value in precisions]
        set_ticks(range(0, len(labels), every), labels[::every], fontsize=8)
    if max(grid.shape) > 8:
        axis.figure.colorbar(image)
        return
    for (row, column), value in np.ndenumerate(grid):
        colour = "white" if image.norm(value) > 0.6 else "black"
        axis.text(
            column,
            row,
            style.format(value),
            ha="center",
            va="center",
            fontsize=8,
            color=colour,
            in_layout=False,
        )
