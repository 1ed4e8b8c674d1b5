"""Lesions of trained networks against their redundancy, and the PID of beliefs beside free-energy terms."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from infoatoms.experiment.results import StudyResults
from infoatoms.report.exhibits import COLOURS, Exhibit, mean_and_sem, panels
from infoatoms.report.rows import ATOM_COLOURS, shared_legend, where, with_runs

READINGS = {"published": "as published", "default": "by the paper's equations"}
TERM_COLOURS = {"redundancy": COLOURS[5], "degeneracy": COLOURS[4]}
LAST_EPOCH = 3


def exhibits(results: StudyResults) -> Iterator[Exhibit]:
    layers = with_runs(results, "layers", "gate", "dropout")
    for at, (binning, rows) in enumerate(layers.groupby("binning", sort=False)):
        yield _lesions(rows, binning, folded=at > 0)
    yield _beliefs(results)


def _lesions(layers: pd.DataFrame, binning: str, folded: bool) -> Exhibit:
    groups = layers.groupby(["gate", "source"], sort=False)
    figure, axes = panels(len(groups), 3, size=(3.3, 2.6), sharex="col", sharey="col")
    for (cloud, sums, agreement), ((gate, layer), rows) in zip(axes, groups, strict=True):
        for colour, (dropout, networks) in zip(cycle(COLOURS), rows.groupby("dropout")):
            dots = {"color": colour, "s": 12, "alpha": 0.7, "lw": 0, "label": f"{dropout:g}"}
            cloud.scatter(networks["redundancy"], networks["paired_damage"], **dots)
            sums.scatter(2 * networks["single_damage"], networks["paired_damage"], **dots)
            agreement.scatter(networks["agreement"], networks["excess"], **dots)
        sums.axline((0, 0), slope=1, color="k", lw=0.7)
        agreement.axvline(0, color="k", lw=0.7)
        cloud.set_ylabel(f"{gate.upper()}, {layer}\nPaired damage")
        sums.set_ylabel("Paired damage")
        agreement.set_ylabel("Paired less summed")
    names = [
        "Redundancy (bits)",
        "Sum of the two single damages",
        "Correlation over pairs of\nredundancy and excess",
    ]
    for axis, name in zip(axes[-1], names, strict=True):
        axis.set_xlabel(name)
    shared_legend(figure, "Dropout")
    return Exhibit(
        f"lesions-{binning}",
        f"Redundancy and lesions in trained networks ({binning} binning)",
        "A dot is one network's layer, averaged over every pair of its units. Damage is the accuracy lost. "
        "Above the diagonal of the middle panels, lesions are superadditive.",
        layers,
        figure,
        folded,
    )


def _beliefs(results: StudyResults) -> Exhibit:
    atoms = where(
        results.table("beliefs"), epoch=LAST_EPOCH, estimator="corrected", quantity=list(ATOM_COLOURS)
    )
    terms = where(results.metrics, sample="last", measure=list(READINGS), quantity=list(TERM_COLOURS))
    data = mean_and_sem(pd.concat([atoms, terms]), ["measure", "quantity", "condition"])
    figure, axes = panels(1 + len(READINGS), size=(9, 2), sharex=True)
    _bars(axes[0, 0], where(data, measure=atoms["measure"].iloc[0]), ATOM_COLOURS)
    axes[0, 0].set_title("PID of the beliefs about the two words", fontsize=10)
    axes[0, 0].set_ylabel("Bits")
    for axis, (reading, title) in zip(axes[1:, 0], READINGS.items(), strict=True):
        _bars(axis, where(data, measure=reading), TERM_COLOURS)
        axis.set_title(f"Free-energy terms, {title}", fontsize=10)
        axis.set_ylabel("Nats per trial")
    return Exhibit(
        "beliefs",
        "The word-repetition agent's beliefs, by lesion group",
        "Top: what the beliefs about the target word and the repeated word, as a trial ends, carry about "
        "the word that was given (I_min, bias-corrected). A is the extrinsic lesion and B the intrinsic; "
        'Y groups keep the spurious word "read"; intact is the lesioned groups\' model before its lesion. '
        "Mean and SEM over subjects.",
        data,
        figure,
    )


def _bars(axis: Any, data: pd.DataFrame, colours: dict[str, str]) -> None:
    groups, width = data["condition"].unique(), 0.8 / len(colours)
    for at, (quantity, colour) in enumerate(colours.items()):
        bars = where(data, quantity=quantity).set_index("condition").loc[groups]
        places = np.arange(len(groups)) + (at + 0.5) * width - 0.4
        axis.bar(places, bars["mean"], width, yerr=bars["sem"], color=colour, label=quantity)
    axis.set_xticks(
        range(len(groups)), [name.removeprefix("subjects-").replace("_", "\n") for name in groups]
    )
    axis.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
