"""Performance on both tasks after each stage, and how it goes with synergy."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pandas as pd

from infoatoms.experiment.results import StudyResults
from infoatoms.report.exhibits import COLOURS, Exhibit, mean_and_sem, panels
from infoatoms.report.rows import where
from infoatoms.studies.agents.figures.samples import synergy_by_method

STAGES = {"threshold": "After stage 1", "end": "After stage 2"}
AGENT = ["condition", "seed", "checkpoint"]


def exhibits(results: StudyResults) -> Iterator[Exhibit]:
    scores = where(results.table("scores"), checkpoint=list(STAGES))
    stages = results.table("checkpoints").sort_values("stage", kind="stable")
    titles = stages.groupby("condition", sort=False)["task"].unique().map(", then ".join)
    for at, (name, (method, synergy)) in enumerate(synergy_by_method(results).items()):
        first_source = where(synergy, source=synergy["source"].iloc[0], checkpoint=list(STAGES))
        yield _transfer(scores, first_source, titles, name, method, folded=at > 0)


def _transfer(
    scores: pd.DataFrame, synergy: pd.DataFrame, titles: pd.Series, name: str, method: str, folded: bool
) -> Exhibit:
    by_task = scores.pivot_table("success", AGENT, "task", sort=False)
    data = by_task.assign(both=by_task.mean(axis="columns")).join(synergy.set_index(AGENT)["value"])
    data = data.rename(columns={"value": "synergy"}).reset_index()
    figure, axes = panels(len(titles), 3, size=(3.3, 2.6), sharex="col", sharey="col")
    for (solved, course, cloud), (direction, title) in zip(axes, titles.items(), strict=True):
        agents = where(data, condition=direction)
        _success(solved, agents, list(by_task))
        solved.set_title(title, fontsize=10, parse_math=False)
        by_stage = agents.pivot(index="checkpoint", columns="seed", values="synergy").reindex(list(STAGES))
        course.plot(by_stage.to_numpy(), color="k", lw=0.6, alpha=0.3)
        course.plot(by_stage.mean(axis="columns").to_numpy(), color=COLOURS[3], lw=2.5, marker="o")
        course.set(
            ylabel="Synergy (bits)", xticks=range(len(STAGES)), xticklabels=STAGES.values(), xmargin=0.3
        )
        final = where(agents, checkpoint="end")
        cloud.scatter(final["synergy"], final["both"], color="k", s=18, alpha=0.6, lw=0)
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


def _success(axis: Any, agents: pd.DataFrame, tasks: list[str]) -> None:
    means = mean_and_sem(agents.melt("checkpoint", tasks, var_name="task"), ["task", "checkpoint"])
    for at, (task, line) in enumerate(means.groupby("task", sort=False)):
        places = line["checkpoint"].map(list(STAGES).index) + 0.03 * at  # nudged apart, as they may coincide
        axis.errorbar(
            places, line["mean"], line["sem"], color=COLOURS[at % len(COLOURS)], marker="o", label=task
        )
    axis.set(ylabel="Share of inputs solved", ylim=(-0.03, 1.05), xmargin=0.3)
    axis.set_xticks(range(len(STAGES)), STAGES.values())
