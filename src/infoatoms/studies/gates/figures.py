"""Figures 5.1 to 5.4 of the thesis, for any gates, with unique information and the course of training."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import cycle
from typing import Any

import pandas as pd

from infoatoms.experiment.results import StudyResults
from infoatoms.experiment.summary import main_method
from infoatoms.report.exhibits import COLOURS, Exhibit, mean_and_sem, measure_name, panels
from infoatoms.report.rows import where, with_runs

QUANTITIES = {"redundancy": "Redundancy", "synergy": "Synergy", "unique": "Unique information"}
THESIS_FIGURES = {
    ("redundancy", "unq"): "5.1",
    ("redundancy", "xor"): "5.2",
    ("synergy", "unq"): "5.3",
    ("synergy", "xor"): "5.4",
}


def exhibits(results: StudyResults) -> Iterator[Exhibit]:
    main = main_method(results)
    metrics = where(with_runs(results, "metrics", "gate", "dropout"), binning=main["binning"])
    curves = with_runs(results, "curves", "gate", "dropout")
    yield _accuracy(curves)
    final = metrics[metrics["checkpoint"] == "final"]
    for measure, of_measure in final.groupby("measure", sort=False):
        for quantity in QUANTITIES:
            for gate, rows in of_measure[of_measure["quantity"] == quantity].groupby("gate", sort=False):
                yield _by_layer(rows, gate, quantity, measure, folded=measure != main["measure"])
    of_order = _next_layer_as_target(metrics[metrics["order"] == main["order"]])
    for (measure, gate), rows in of_order.groupby(["measure", "gate"], sort=False):
        yield _over_training(rows, gate, measure, folded=measure != main["measure"])
    yield _learning_curves(curves)


def _next_layer_as_target(metrics: pd.DataFrame) -> pd.DataFrame:
    return metrics[metrics["target"] == metrics.groupby("source")["target"].transform("first")]


def _order_name(order: str) -> str:
    return "full order" if order == "full" else f"order {order}"


def _by_layer(rows: pd.DataFrame, gate: str, quantity: str, measure: str, folded: bool) -> Exhibit:
    targets = {"next layer": _next_layer_as_target(rows), "output": rows[rows["target"] == "output"]}
    panelled = pd.concat(part.assign(panel=name) for name, part in targets.items())
    data = mean_and_sem(panelled, ["order", "panel", "dropout", "source", "target"])
    orders, sources = list(data["order"].unique())[::-1], list(data["source"].unique())
    figure, axes = panels(len(orders), 2, size=(max(3.9, 0.8 * len(sources)), 2.5), sharex=True, sharey=True)
    for (order, panel), points in data.groupby(["order", "panel"], sort=False):
        axis = axes[orders.index(order), list(targets).index(panel)]
        middle = (points["dropout"].nunique() - 1) / 2
        for shift, (colour, (dropout, line)) in enumerate(zip(cycle(COLOURS), points.groupby("dropout"))):
            # Nudged apart, since lines often coincide at 0 or 1 bit.
            places = line["source"].map(sources.index) + 0.04 * (shift - middle)
            axis.errorbar(
                places, line["mean"], line["sem"], color=colour, marker="o", ms=4, label=f"{dropout:g}"
            )
        axis.set_title(f"{_order_name(order).capitalize()}, {panel} as target", fontsize=10)
        axis.set_xticks(range(len(sources)), sources)
    if data["mean"].abs().max() < 0.05:  # or rounding noise would fill the panel
        axes[0, 0].set_ylim(-0.005, 0.06)
    figure.supxlabel("Sources", fontsize=10)
    figure.supylabel(f"{QUANTITIES[quantity]} (bits)", fontsize=10)
    _dropout_legend(figure, axes)
    title = f"{QUANTITIES[quantity]} in {gate.upper()} networks ({measure_name(measure)})"
    number = THESIS_FIGURES.get((quantity, gate))
    return Exhibit(
        f"{quantity}-{gate}-{measure}",
        f"Figure {number}: {title}" if number else title,
        "What the units of each layer (the sources) carry about a target, in bits, at each order. "
        f"Mean and SEM over {data['n_seeds'].max()} networks per dropout, after training.",
        data,
        figure,
        folded,
    )


def _over_training(rows: pd.DataFrame, gate: str, measure: str, folded: bool) -> Exhibit:
    data = mean_and_sem(
        rows[rows["quantity"].isin(QUANTITIES)], ["quantity", "source", "target", "dropout", "training_step"]
    )
    sources = list(data["source"].unique())
    figure, axes = panels(len(QUANTITIES), len(sources), size=(2.9, 1.9), sharex=True, sharey="row")
    for (quantity, source, target), points in data.groupby(["quantity", "source", "target"], sort=False):
        row, column = list(QUANTITIES).index(quantity), sources.index(source)
        _bands(axes[row, column], points)
        axes[0, column].set_title(f"{source} to {target}", fontsize=10)
        axes[row, 0].set_ylabel(f"{quantity.capitalize()} (bits)")
    figure.supxlabel("Epoch", fontsize=10)
    _dropout_legend(figure, axes)
    return Exhibit(
        f"training-{gate}-{measure}",
        f"{gate.upper()} networks over the course of training ({measure_name(measure)})",
        f"Mean and SEM over seeds, at {_order_name(rows['order'].iloc[0])}.",
        data,
        figure,
        folded,
    )


def _learning_curves(curves: pd.DataFrame) -> Exhibit:
    data = mean_and_sem(curves, ["gate", "name", "dropout", "training_step"])
    gates, names = list(data["gate"].unique()), list(data["name"].unique())
    figure, axes = panels(len(names), len(gates), size=(3.9, 2.1), sharex=True, sharey="row")
    for (gate, name), points in data.groupby(["gate", "name"], sort=False):
        _bands(axes[names.index(name), gates.index(gate)], points)
        axes[0, gates.index(gate)].set_title(gate.upper(), fontsize=10)
        axes[names.index(name), 0].set_ylabel(name.removeprefix("train/").capitalize())
    figure.supxlabel("Epoch", fontsize=10)
    _dropout_legend(figure, axes)
    return Exhibit(
        "learning-curves", "Learning curves", "With dropout off; mean and SEM over seeds.", data, figure
    )


def _accuracy(curves: pd.DataFrame) -> Exhibit:
    last = where(curves, name="train/accuracy", training_step=curves["training_step"].max())
    solved = last.assign(solved=last["value"] == 1).groupby("gate", sort=False)["solved"]
    data = solved.agg(**{"networks": "size", "fully accurate": "sum"}).reset_index()
    return Exhibit("accuracy", "Networks that learned their gate", "After training, with dropout off.", data)


def _bands(axis: Any, points: pd.DataFrame) -> None:
    for colour, (dropout, line) in zip(cycle(COLOURS), points.groupby("dropout")):
        epochs, mean, sem = line["training_step"], line["mean"], line["sem"]
        axis.plot(epochs, mean, color=colour, label=f"{dropout:g}")
        axis.fill_between(epochs, mean - sem, mean + sem, color=colour, alpha=0.2, linewidth=0)


def _dropout_legend(figure: Any, axes: Any) -> None:
    handles = axes[-1, 0].get_legend_handles_labels()
    figure.legend(*handles, title="Dropout", loc="outside right center", frameon=False)
