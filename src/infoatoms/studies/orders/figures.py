"""Synergy by order at each width, and how its centre moves."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import cycle
from typing import Any

import pandas as pd

from infoatoms.experiment.results import StudyResults
from infoatoms.report.exhibits import COLOURS, Exhibit, mean_and_sem, measure_name, panels
from infoatoms.report.rows import shared_legend, where, with_runs

NETWORK = ["gate", "dropout", "width"]


def exhibits(results: StudyResults) -> Iterator[Exhibit]:
    synergy = where(_hidden_layers(results, "metrics"), quantity="synergy").astype({"order": int})
    centres = _hidden_layers(results, "concentration")
    for (measure, binning), rows in synergy.groupby(["measure", "binning"], sort=False):
        folded = measure != synergy["measure"].iloc[0]
        yield _by_order(rows, where(centres, measure=measure, binning=binning), measure, binning, folded)
    curves = where(with_runs(results, "curves", *NETWORK), name="train/accuracy")
    final = where(curves, training_step=curves["training_step"].max())
    accuracy = final.groupby(NETWORK)["value"].agg(**{"mean accuracy": "mean", "lowest": "min"})
    yield Exhibit("accuracy", "Accuracy after training", "On every input.", accuracy.reset_index())


def _hidden_layers(results: StudyResults, table: str) -> pd.DataFrame:
    rows = where(with_runs(results, table, *NETWORK), checkpoint="final", target="output")
    return rows[rows["source"] != "input"]


def _by_order(rows: pd.DataFrame, centres: pd.DataFrame, measure: str, binning: str, folded: bool) -> Exhibit:
    data = mean_and_sem(rows, [*NETWORK, "source", "order"])
    tasks, layers = data.groupby(["gate", "dropout"], sort=False), list(data["source"].unique())
    figure, axes = panels(len(tasks), len(layers) + 1, size=(3.3, 2.5))
    for row, ((gate, dropout), of_task) in zip(axes, tasks, strict=True):
        task = f"{gate}, dropout {dropout:g}" if dropout else gate
        for axis, layer in zip(row, layers, strict=False):
            for colour, (width, line) in zip(cycle(COLOURS), where(of_task, source=layer).groupby("width")):
                axis.errorbar(
                    line["order"], line["mean"], line["sem"], c=colour, marker="o", ms=4, label=width
                )
            axis.set(xlabel="Order", ylabel="Synergy (bits)", xticks=data["order"].unique(), ylim=(0, None))
            axis.set_title(f"{task}: {layer}", fontsize=10)
        _centres(row[-1], where(centres, gate=gate, dropout=dropout))
    shared_legend(figure, "Width")
    return Exhibit(
        f"orders-{binning}-{measure}",
        f"Synergy by order and width ({measure_name(measure)}, {binning} binning)",
        f"Units of a layer about the output, after training; mean and SEM over {data['n_seeds'].max()} "
        "networks. The centre is the mean of the orders shown, each weighted by its synergy.",
        data,
        figure,
        folded,
    )


def _centres(axis: Any, centres: pd.DataFrame) -> None:
    data = mean_and_sem(centres.assign(value=centres["centre"]), ["source", "width"])
    for layer, line in data.groupby("source", sort=False):
        axis.errorbar(line["width"], line["mean"], line["sem"], color="k", marker="o", ms=4)
        last = line.iloc[-1]
        axis.annotate(layer, (last["width"], last["mean"]), (5, 0), textcoords="offset points", va="center")
    axis.set(xscale="log", xlabel="Width", ylabel="Order")
    axis.set_xticks(line["width"], line["width"])
    axis.minorticks_off()
    axis.set_title("Centre of synergy", fontsize=10)
