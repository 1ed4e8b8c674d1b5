"""An agent study's tasks, how training went, and how well each checkpoint plays."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib.ticker import EngFormatter

from infoatoms import arena
from infoatoms.errors import InputError
from infoatoms.experiment.results import StudyResults
from infoatoms.report.exhibits import COLOURS, Exhibit, mean_and_sem, panels
from infoatoms.studies.agents.figures.points import key_to_points, promoted, with_points
from infoatoms.studies.agents.promotion import PROMOTIONS

MARKERS = {"solved": "o", "threshold": "s", "adaptation": "v", "recovery": "^", "end": "D", "cap": "X"}
MAX_ARENAS_DRAWN = MAX_TASKS_DRAWN = 8
MAX_SEEDS_DRAWN = 10
COLUMNS = 5


def _training(results: StudyResults) -> Any:
    return results.study.train


def task_pictures(results: StudyResults) -> Iterator[Exhibit]:
    """Every arena of a single task, and the first two of each task in a curriculum."""
    settings = _training(results)
    if not settings.in_arenas:
        return
    rays = settings.rays_per_side, settings.ray_max_degrees
    try:
        envs = [arena.ArenaEnv(stage.task, *rays) for stage in settings.stages[:MAX_TASKS_DRAWN]]
    except InputError:  # Only Unity has some of the items, and the simulator does the drawing.
        return
    most = MAX_ARENAS_DRAWN if len(envs) == 1 else 2
    shown = [(env, index) for env in envs for index in range(min(len(env.task.arenas), most))]
    columns = min(len(shown), 4)
    figure, axes = panels(-(-len(shown) // columns), columns, size=(2.4, 2.5))
    for axis, (env, index) in zip(axes.flat, shown, strict=False):
        arena.draw_arena(axis, env, arena=index)
        axis.title.set_fontsize(10)
    for axis in axes.flat[len(shown) :]:
        axis.remove()
    data = pd.DataFrame({"arena": [env.task.arenas[index].name for env, index in shown]})
    caption = (
        "From above, at the start of an episode: the agent (blue) and its rays, walls (grey, a 0 bit), "
        "cardboxes (brown, a 1 bit), goals (green) and death zones (pink)."
    )
    yield Exhibit("tasks", "Arenas", caption, data, figure)


def outcome(results: StudyResults) -> Exhibit:
    runs = results.table("runs")
    steps = runs["steps_to_solve"].dropna()
    row = {
        "seeds": len(runs),
        "solved": len(steps),
        **{f"{name} steps to solve": float(steps.agg(name)) for name in ("median", "min", "max")},
        "mean share of arenas solved at the end": (runs["arenas_solved"] / runs["arenas"]).mean(),
    }
    ends = promoted(results, results.table("checkpoints")).query("checkpoint in @PROMOTIONS")
    for stage, kinds in ends.groupby("stage")["checkpoint"]:
        row[f"left stage {stage} at the cap"] = int((kinds == "cap").sum())
    caption = (
        "Solved: greedy play succeeded in every arena of the last task. Steps count from that task's start."
    )
    return Exhibit("outcome", "Seeds that solved the task", caption, pd.DataFrame([row]))


def learning_curves(results: StudyResults) -> Exhibit:
    curves, checkpoints = results.table("curves"), promoted(results, results.table("checkpoints"))
    data = curves[curves["name"].isin(["train/reward", "test/reward"])].drop(columns="condition")
    seeds = results.seeds[:MAX_SEEDS_DRAWN]
    columns = min(len(seeds), COLUMNS)
    figure, axes = panels(
        -(-len(seeds) // columns), columns, size=(max(2.1, 6.5 / columns), 2.2), sharey=True
    )
    for axis, seed in zip(axes.flat, seeds, strict=False):
        _draw_run(axis, data[data["seed"] == seed], checkpoints[checkpoints["seed"] == seed])
        axis.set_title(f"Seed {seed}", fontsize=10)
    handles = {each.get_label(): each for axis in axes.flat for each in axis.get_legend_handles_labels()[0]}
    figure.legend(handles=list(handles.values()), loc="outside upper center", ncols=8, frameon=False)
    for axis in axes.flat[len(seeds) :]:
        axis.remove()
    figure.supxlabel("Training steps", fontsize=10)
    figure.supylabel("Episode reward", fontsize=10)
    caption = "Mean reward in training and in tests, with the checkpoints. Dotted: a change of task."
    if (checkpoints["checkpoint"] == "cap").any():
        caption += " A cross marks a stage that used up its steps without reaching a threshold."
    if len(seeds) < len(results.seeds):
        caption += f" The first {len(seeds)} seeds are drawn; the CSV has them all."
    return Exhibit("learning-curves", "Learning curves", caption, data, figure)


def _draw_run(axis: Any, curves: pd.DataFrame, checkpoints: pd.DataFrame) -> None:
    for name, label, colour in (
        ("test/reward", "greedy test", "0.75"),
        ("train/reward", "training", COLOURS[0]),
    ):
        line = curves[curves["name"] == name]
        axis.plot(line["training_step"], line["value"], color=colour, linewidth=1, label=label)
    for colour, (kind, marker) in zip(COLOURS[1:], MARKERS.items(), strict=False):
        marked = checkpoints[checkpoints["checkpoint"] == kind]
        if len(marked):
            style = {"color": colour, "ms": 5, "zorder": 2.1 if kind == "end" else 2.2}
            axis.plot(marked["training_step"], marked["train_reward"], marker, label=kind, **style)
    for point in checkpoints.itertuples():
        if point.checkpoint in PROMOTIONS:
            axis.axvline(point.training_step, color="0.4", linestyle=":", linewidth=0.8)
        elif point.checkpoint == "solved" and pd.notna(point.train_reward):
            place = (point.training_step, point.train_reward)
            axis.annotate(point.solved, place, xytext=(-6, 4), textcoords="offset points", fontsize=8)
    axis.xaxis.set_major_formatter(EngFormatter(sep=""))
    axis.locator_params(nbins=4)


def performance(results: StudyResults) -> Exhibit:
    n_stages = len(_training(results).stages)
    table = promoted(results, results.table("performance"))
    greedy = with_points(table[table["sample"] == "greedy"], n_stages).rename(columns={"success": "value"})
    keys = ["point", "promotion"] if n_stages > 1 else ["point"]
    means = mean_and_sem(greedy, [*keys, "task"])
    data = means.pivot_table("mean", [*keys, "n_seeds"], "task", observed=True, sort=False).reset_index()
    data = (
        data.sort_values(keys)
        .astype({"point": str})
        .rename(columns={"point": "checkpoint", "n_seeds": "seeds"})
    )
    caption = (
        f"The share of each task's arenas that greedy play solves; mean over seeds. {key_to_points(n_stages)}"
    )
    return Exhibit("performance", "Performance at each checkpoint", caption, data, folded=True)
