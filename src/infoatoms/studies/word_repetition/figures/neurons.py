"""Figures 3, 5 and 9: one subject's connections, firing rates and field potentials."""

import numpy as np
import pandas as pd

from infoatoms.experiment.results import StudyResults
from infoatoms.report.exhibits import COLOURS, Exhibit, panels
from infoatoms.studies.word_repetition.groups import PAPER_GROUPS, Group

from .groups import SPURIOUS_LABELS

_EPOCH_SECONDS = 0.25


def _first_subject(results: StudyResults, name: str) -> pd.DataFrame:
    table = results.table(name)
    return table[table["seed"] == table["seed"].min()]


def _grid(table: pd.DataFrame, rows: str | list[str], columns: str, values: str) -> pd.DataFrame:
    return table.pivot_table(index=rows, columns=columns, values=values, sort=False)


def counts(results: StudyResults) -> Exhibit:
    data = _first_subject(results, "counts")
    figure, axes = panels(2, 2, size=(3.7, 2.8), sharex=True, sharey=True)
    for column, (spurious, label) in zip(axes.T, SPURIOUS_LABELS.items(), strict=True):
        for axis, when in zip(column, ("before", "after"), strict=True):
            chosen = data[(data["condition"] == Group("control", spurious).name) & (data["when"] == when)]
            grid = _grid(chosen, "heard", "repeated", "count")
            shares = (grid / grid.sum()).to_numpy()
            axis.imshow(shares, cmap="gray", vmin=0, vmax=1, aspect="auto")
            for (i, j), count in np.ndenumerate(grid):
                colour = "black" if shares[i, j] > 0.5 else "white"
                axis.text(
                    j, i, f"{count:.2f}", ha="center", va="center", color=colour, fontsize=8, in_layout=False
                )
            axis.set_xticks(range(grid.shape[1]), grid.columns, fontsize=9)
            axis.set_yticks(range(grid.shape[0]), grid.index, fontsize=9)
            axis.set_title(f"{label}, {when} its trials", fontsize=10)
    figure.supxlabel("Word repeated", fontsize=10)
    figure.supylabel("Word heard", fontsize=10)
    caption = (
        'The first subject\'s Dirichlet counts for audition, at epoch 3 with the target "triangle". The '
        'shade is the probability that the counts give, from 0 (black) to 1 (white). With "read" '
        'connected, two words explain hearing "red". The N model starts from the learned Y model, with '
        'equal counts for "read".'
    )
    return Exhibit("figure3-counts", "Figure 3: Dirichlet concentration parameters", caption, data, figure)


def belief_updating(results: StudyResults) -> Exhibit:
    data = _first_subject(results, "firing")
    factors = {"epoch": "Epoch", "target": "Target word", "repeated": "Repeated word"}
    figure, axes = panels(3, 2, size=(4.2, 2.2), sharex=True, sharey="row", height_ratios=[3, 4, 5])
    for column, (spurious, label) in zip(axes.T, SPURIOUS_LABELS.items(), strict=True):
        column[0].set_title(label)
        column[-1].set(xlabel="Time (s)", xticks=_EPOCH_SECONDS * np.arange(4))
        for axis, factor in zip(column, factors, strict=True):
            chosen = data[(data["condition"] == Group("control", spurious).name) & (data["factor"] == factor)]
            grid = _grid(chosen, ["about_epoch", "level"], "seconds", "belief")
            extent = (0, grid.columns[-1], len(grid) - 0.5, -0.5)
            axis.imshow(
                grid, cmap="gray_r", vmin=0, vmax=1, aspect="auto", extent=extent, interpolation="nearest"
            )
            axis.set_yticks(
                range(len(grid)), [f"{level} at {about}" for about, level in grid.index], fontsize=7
            )
            axis.hlines(np.array([1, 2]) * len(grid) / 3 - 0.5, *extent[:2], color=COLOURS[0], linewidth=0.7)
    for axis, title in zip(axes[:, 0], factors.values(), strict=True):
        axis.set_ylabel(title)
    caption = (
        'The first subject, after learning, hears and repeats "red". Each row is the belief, from 0 '
        "(white) to 1 (black), that a factor has a level at one of the three epochs, past or future. An "
        "observation arrives every 0.25 s."
    )
    return Exhibit("figure5-belief-updating", "Figure 5: belief updating in one trial", caption, data, figure)


def mismatch(results: StudyResults) -> Exhibit:
    data = _first_subject(results, "violation")
    groups = [group for group in PAPER_GROUPS if group.spurious == "N"]
    figure, axes = panels(len(groups), 2, size=(4, 1.6), sharex=True, sharey=True)
    peaks = []
    for (left, right), group in zip(axes, groups, strict=True):
        signal = data[data["condition"] == group.name].set_index("seconds")
        left.plot(signal["right"], color=COLOURS[0], label='told "right"')
        left.plot(signal["wrong"], color=COLOURS[3], label='told "wrong"', linestyle="--")
        right.plot(signal["mismatch"], color="black")
        left.set_ylabel(group.label)
        peaks.append(f"{group.label} {max(signal['mismatch'], key=abs):+.3f}")
    for axis in axes.flat:
        axis.axvspan(2 * _EPOCH_SECONDS, 3 * _EPOCH_SECONDS, color="0.93", zorder=0)
    axes[0, 0].set_title("Field potential")
    axes[0, 1].set_title("Mismatch: wrong minus right")
    axes[1, 0].legend(frameon=False, fontsize=8, loc="upper left", ncols=2)
    for axis in axes[-1]:
        axis.set(xlabel="Time (s)", xticks=_EPOCH_SECONDS * np.arange(4))
    listed = ", ".join(peaks)
    caption = (
        'The first subject, with "read" disconnected, repeats "red" correctly and is told, in the shaded '
        "epoch, that it was right or wrong. The paper does not say which unit it plots, so this is a "
        f'reconstruction: the belief that the target at epoch 3 is "square". Peak mismatch: {listed}. The '
        "paper reports a reversal of sign in the control, almost the same after lesion B, and little "
        "response after lesion A. With its settings the first and the last reproduce, and the near-normal "
        "response after lesion B does not."
    )
    return Exhibit("figure9-mismatch", "Figure 9: mismatch negativity", caption, data, figure)
