"""Performance on both tasks after each stage, and how it goes with synergy."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pandas as pd

from infoatoms.experiment.results import StudyResults
from infoatoms.report.exhibits import COLOURS, Exhibit, mean_and_sem, panels
from infoatoms.report.rows import where
from infoatoms.studies.agents.figures.samples import synergy_by_method

STAGES = {1: "After stage 1", 2: "After stage 2"}
PROMOTIONS = {
    "threshold": ("stage 1 reached its goal", COLOURS[3]),
    "cap": ("stage 1 hit the cap", "k"),
    "": ("all seeds", "k"),  # in results that were stored without promotions
}
AGENT = ["condition", "seed", "stage"]


def exhibits(results: StudyResults) -> Iterator[Exhibit]:
    scores = _stage_ends(results.table("scores"))
    stages = results.table("checkpoints").sort_values("stage", kind="stable")
    titles = stages.groupby("condition", sort=False)["task"].unique().map(", then ".join)
    for at, (name, (method, synergy)) in enumerate(synergy_by_method(results).items()):
        first_source = _stage_ends(where(synergy, source=synergy["source"].iloc[0]))
        yield _transfer(scores, first_source, titles, name, method, folded=at > 0)
    yield _solved(scores)


def _solved(scores: pd.DataFrame) -> Exhibit:
    grouped = scores.rename(columns={"condition": "direction"}).groupby(
        ["direction", "stage", "task"], sort=False
    )
    data = grouped["success"].agg(share="mean", seeds=lambda shares: (shares == 1).sum())
    cells = data["share"].map("{:.2f}".format) + " (" + data["seeds"].astype(str) + ")"
    shown = cells.reset_index(name="cell").pivot_table(
        "cell", ["direction", "stage"], "task", aggfunc="first", sort=False
    )
    caption = "The mean share of each task's inputs that greedy play solves, and the seeds that solve all."
    return Exhibit(
        "solved", "Solved after each stage", caption, data.reset_index(), shown=shown.reset_index()
    )


def _stage_ends(table: pd.DataFrame) -> pd.DataFrame:
    return where(table, checkpoint=["threshold", "cap", "end"])


def _transfer(
    scores: pd.DataFrame, synergy: pd.DataFrame, titles: pd.Series, name: str, method: str, folded: bool
) -> Exhibit:
    by_task = scores.pivot_table("success", AGENT, "task", sort=False)
    data = by_task.assign(both=by_task.mean(axis="columns"))
    data = data.join(
        synergy.set_index(AGENT).reindex(columns=["value", "promotion"]).fillna({"promotion": ""})
    )
    data = data.rename(columns={"value": "synergy"}).reset_index()
    figure, axes = panels(len(titles), 3, size=(3.3, 2.6), sharex="col", sharey="col")
    for (solved, course, cloud), (direction, title) in zip(axes, titles.items(), strict=True):
        agents = where(data, condition=direction)
        _success(solved, agents, list(by_task))
        solved.set_title(title, fontsize=10, parse_math=False)
        for promotion, alike in agents.groupby("promotion"):
            _synergy(course, cloud, alike, *PROMOTIONS[promotion])
        course.set(
            ylabel="Synergy (bits)", xticks=range(len(STAGES)), xticklabels=STAGES.values(), xmargin=0.3
        )
        course.legend(frameon=False, fontsize=8)
        cloud.set_ylabel("Mean share solved at the end")
    axes[-1, 2].set_xlabel("Synergy at the end (bits)")
    axes[0, 0].legend(frameon=False, fontsize=9)
    caption = (
        "Left: the share of each task's inputs that greedy play solves, mean and SEM over seeds. Middle and "
        f"right: each seed's synergy from the input to the first layer, on both tasks ({method})."
    )
    return Exhibit(
        f"transfer-{name}", f"Transfer in both directions ({name} sample)", caption, data, figure, folded
    )


def _synergy(course: Any, cloud: Any, agents: pd.DataFrame, label: str, colour: str) -> None:
    by_stage = agents.pivot(index="stage", columns="seed", values="synergy").reindex(list(STAGES))
    course.plot(by_stage.to_numpy(), color=colour, lw=0.6, alpha=0.3)
    mean, label = by_stage.mean(axis="columns").to_numpy(), f"{label} ({by_stage.shape[1]})"
    course.plot(mean, color=colour, lw=2.5, marker="o", label=label)
    final = where(agents, stage=2)
    cloud.scatter(final["synergy"], final["both"], color=colour, s=18, alpha=0.6, lw=0)


def _success(axis: Any, agents: pd.DataFrame, tasks: list[str]) -> None:
    means = mean_and_sem(agents.melt("stage", tasks, var_name="task"), ["task", "stage"])
    for at, (task, line) in enumerate(means.groupby("task", sort=False)):
        places = line["stage"].map(list(STAGES).index) + 0.03 * at  # nudged apart, as they may coincide
        axis.errorbar(
            places, line["mean"], line["sem"], color=COLOURS[at % len(COLOURS)], marker="o", label=task
        )
    axis.set(ylabel="Share of inputs solved", ylim=(-0.03, 1.05), xmargin=0.3)
    axis.set_xticks(range(len(STAGES)), STAGES.values())
