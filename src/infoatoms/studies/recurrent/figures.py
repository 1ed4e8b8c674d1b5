"""Learning with and without memory, and what cue and memory carry at each step of an episode."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pandas as pd

from infoatoms.experiment.results import StudyResults
from infoatoms.report.exhibits import COLOURS, Exhibit, mean_and_sem, measure_name, panels
from infoatoms.report.rows import ATOM_COLOURS, shared_legend, where, with_runs

SOURCES = {"cue-memory": "The cue and a memory unit", "memory-memory": "Two memory units"}
TARGETS = {"action": "the agent's final action", "answer": "the right answer"}
AGENTS = {"recurrent": ("LSTM", COLOURS[6]), "feedforward": ("feed-forward", COLOURS[1])}


def exhibits(results: StudyResults) -> Iterator[Exhibit]:
    curves = with_runs(results, "curves", "gate", "agent")
    atoms = where(with_runs(results, "episode", "gate"), estimator="corrected", quantity=list(ATOM_COLOURS))
    for at, ((target, measure), rows) in enumerate(atoms.groupby(["target", "measure"], sort=False)):
        yield _over_an_episode(rows, curves, target, measure, folded=at > 0)
    final = where(with_runs(results, "accuracy", "gate", "agent"), checkpoint="final")
    table = final.groupby(["gate", "agent"], sort=False).agg(
        **{"mean accuracy": ("value", "mean"), "lowest": ("value", "min"), "highest": ("value", "max")},
        **{"median steps trained": ("training_step", "median")},
    )
    yield Exhibit("accuracy", "Accuracy after training", "Greedy, on fresh episodes.", table.reset_index())


def _over_an_episode(
    rows: pd.DataFrame, curves: pd.DataFrame, target: str, measure: str, folded: bool
) -> Exhibit:
    data = mean_and_sem(rows, ["gate", "source", "checkpoint", "quantity", "step", "moment"])
    figure, axes = panels(data["gate"].nunique(), 1 + len(SOURCES), size=(3.4, 2.4))
    for (first, *others), (gate, of_gate) in zip(axes, data.groupby("gate", sort=False), strict=True):
        _learning(first, where(curves, gate=gate))
        first.set_title(f"{gate.upper()}: each seed's learning", fontsize=10)
        for axis, (source, title) in zip(others, SOURCES.items(), strict=True):
            axis.sharey(axes[0, 1])
            _atoms(axis, where(of_gate, source=source))
            axis.set_title(title, fontsize=10)
    shared_legend(figure)
    return Exhibit(
        f"memory-{target}-{measure}",
        f"Input and memory, about {TARGETS[target]} ({measure_name(measure)})",
        "Bias-corrected means over pairs, with the SEM over seeds: solid after training, dotted before. "
        "Memory is the LSTM's output from the step before.",
        data,
        figure,
        folded,
    )


def _learning(axis: Any, curves: pd.DataFrame) -> None:
    for (agent, _), curve in curves.groupby(["agent", "seed"], sort=False):
        label, colour = AGENTS[agent]
        axis.plot(curve["training_step"] / 1000, curve["value"], color=colour, lw=1, alpha=0.8, label=label)
    axis.set(xlabel="Training steps (thousands)", ylabel="Accuracy")


def _atoms(axis: Any, points: pd.DataFrame) -> None:
    for (checkpoint, quantity), line in points.groupby(["checkpoint", "quantity"], sort=False):
        style = {"marker": "o", "ms": 4, "label": quantity} if checkpoint == "final" else {"ls": ":"}
        axis.errorbar(line["step"], line["mean"], line["sem"], color=ATOM_COLOURS[quantity], **style)
    axis.set_xticks(line["step"], line["moment"].where(line["moment"] != "blank", ""))
    axis.set(xlabel="Step of the episode", ylabel="Bits")
