"""Figures 2, 4 and 7: free-energy terms over learning and across groups, in both readings."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from infoatoms.experiment.results import StudyResults
from infoatoms.report.exhibits import COLOURS, Exhibit, mean_and_sem, panels
from infoatoms.studies.word_repetition.groups import LEARNERS

from .tables import READING_TITLES, read_table, term_title

SPURIOUS_LABELS = {"Y": 'with "read" (Y)', "N": '"read" disconnected (N)'}
SPURIOUS_COLOURS = {"Y": COLOURS[5], "N": COLOURS[4]}
_TERM_COLOURS = dict(zip(("free_energy", "redundancy", "degeneracy"), COLOURS, strict=False))


def learning(results: StudyResults) -> Exhibit:
    trials = results.table("trials").set_index("condition").loc[[LEARNERS.name]]
    names = [
        *(f"{reading}/{term}" for reading in READING_TITLES for term in _TERM_COLOURS),
        "behaviour/correct",
    ]
    data = mean_and_sem(trials.melt("trial", names, var_name="name"), ["name", "trial"])
    figure, axes = panels(1, 3, size=(3.6, 3))
    for axis, (reading, title) in zip(axes[0], READING_TITLES.items(), strict=False):
        for term, colour in _TERM_COLOURS.items():
            _curve(axis, data[data["name"] == f"{reading}/{term}"], colour, term_title(term))
        axis.set(title=title, xlabel="Trial", ylabel="Nats", ylim=(0, None))
    _curve(axes[0, 2], data[data["name"] == "behaviour/correct"], "0.3", None, scale=100)
    axes[0, 2].set(title="Behaviour", xlabel="Trial", ylabel="Correct (%)", ylim=(0, 102))
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    caption = (
        'Learning the task with the spurious word "read" connected. Faint lines are the mean over subjects '
        "on each trial; solid lines are its moving average over a twenty-fifth of the trials."
    )
    return Exhibit(
        "figure2-learning", "Figure 2: redundancy and degeneracy during learning", caption, data, figure
    )


def _curve(axis: Any, curve: pd.DataFrame, colour: str, label: str | None, scale: float = 1) -> None:
    mean = scale * curve["mean"]
    smooth = mean.rolling(max(1, len(mean) // 25), center=True, min_periods=1).mean()
    axis.plot(curve["trial"], mean, color=colour, alpha=0.25, linewidth=0.6)
    axis.plot(curve["trial"], smooth, color=colour, label=label, linewidth=1.4, zorder=3)


def _long_table(results: StudyResults, terms: Sequence[str]) -> pd.DataFrame:
    table = pd.concat(read_table(results, reading) for reading in READING_TITLES)
    labels = table[["reading", "group", "spurious"]]
    return pd.concat(labels.assign(term=term, mean=table[term], sem=table[f"{term}_se"]) for term in terms)


def _paired_bars(axis: Any, data: pd.DataFrame, along: str) -> None:
    """A pair of bars, with and without the spurious word, for each value of the column `along`."""
    for shift, (spurious, label) in zip((-0.2, 0.2), SPURIOUS_LABELS.items(), strict=True):
        rows = data[data["spurious"] == spurious]
        places, colour = np.arange(len(rows)), SPURIOUS_COLOURS[spurious]
        bars = axis.bar(places + shift, rows["mean"], 0.38, yerr=rows["sem"], color=colour, label=label)
        axis.bar_label(bars, fmt="{:z.2f}", fontsize=7, padding=1)
    axis.set_xticks(places, rows[along])
    axis.use_sticky_edges = data["mean"].min() > 0
    axis.margins(y=0.12)


def structure_learning(results: StudyResults) -> Exhibit:
    data = _long_table(results, list(_TERM_COLOURS)).query("group == 'Control'")
    figure, axes = panels(1, 2, size=(4, 3.2), sharey=True)
    for axis, (reading, title) in zip(axes[0], READING_TITLES.items(), strict=True):
        rows = data[data["reading"] == reading]
        _paired_bars(axis, rows.assign(term=rows["term"].map(term_title)), "term")
        axis.set_title(title)
    axes[0, 0].set_ylabel("Nats")
    axes[0, 1].legend(frameon=False)
    caption = (
        'The control subjects before and after "read" is disconnected, with standard errors. As in the '
        "paper, the Y bars average over all of learning, and the N bars over the test trials that follow "
        "it."
    )
    return Exhibit(
        "figure4-structure-learning", "Figure 4: the effect of structure learning", caption, data, figure
    )


def lesion_effects(results: StudyResults) -> Exhibit:
    terms = ("redundancy", "degeneracy", "accuracy")
    data = _long_table(results, terms)
    figure, axes = panels(2, len(terms), size=(3.7, 2.8), sharey="col")
    for row, (reading, title) in zip(axes, READING_TITLES.items(), strict=True):
        for axis, term in zip(row, terms, strict=True):
            _paired_bars(axis, data[(data["reading"] == reading) & (data["term"] == term)], "group")
            axis.set_title(term_title(term))
        row[0].set_ylabel(f"{title}\n(nats)")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
    caption = (
        "Intrinsic (B), extrinsic (A) and combined lesions, with standard errors. Each column has one scale, "
        "so the rows show how much of an effect belongs to the reading."
    )
    return Exhibit("figure7-lesions", "Figure 7: the effects of lesions", caption, data, figure)
