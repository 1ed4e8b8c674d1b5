"""The lab's section of the report. As a script, it draws every model's results in core.png."""

from pathlib import Path

import numpy as np
from matplotlib.ticker import MaxNLocator, PercentFormatter

from infoatoms.experiment import StudyResults
from infoatoms.report import Exhibit, mean_and_sem, panels

METHODS = {"plugin": "Their method", "excess": "Beyond own dynamics"}
COLOURS = {"plugin": "#D55E00", "excess": "#0072B2"}
CHECKPOINTS = {"final": "trained", "initial": "untrained"}


def exhibits(results):
    figure, axes = panels(1, 3)
    profile = draw(results, axes[0])
    caption = (
        "The heads' mean score in each layer, and the harm of silencing the highest-scoring heads (solid) or "
        "random heads of the same layers (dashed). Means over seeds, with their standard errors."
    )
    yield Exhibit("core", "Scores by layer, and ablation", caption, profile, figure)
    by = ["checkpoint", "estimator"]
    peaks = mean_and_sem(results.metrics.query("quantity == 'peak'"), by)
    peaks = peaks.join(results.table("heads").groupby(by).apply(agreement).rename("agreement"), on=by)
    caption = (
        "The middle third's mean score less the higher outer third's. Claims judge plugin and excess. "
        "Agreement is the mean rank correlation between two seeds' scores."
    )
    yield Exhibit("peaks", "The peak, by each estimator", caption, peaks)
    yield Exhibit("harm", "Harm of ablation", "KL divergence in bits a token.", mean_harm(results))


def agreement(heads):
    between = heads.pivot(index=["layer", "head"], columns="seed", values="score").corr("spearman")
    return between.mask(np.eye(len(between), dtype=bool)).mean().mean()


def seed_means(table, by, column="value"):
    return mean_and_sem(table.groupby([*by, "seed"])[column].mean().reset_index(name="value"), by)


def mean_harm(results):
    return seed_means(results.table("ablation"), ["estimator", "silenced", "fraction"])


def draw(results, axes):
    """Fill three panels, and return the scores by layer."""
    profile = seed_means(results.table("heads"), ["checkpoint", "estimator", "layer"], "score")
    for axis, (checkpoint, title) in zip(axes, CHECKPOINTS.items(), strict=False):
        n_layers = profile["layer"].max()
        third = round(n_layers / 3)
        axis.axvspan(third + 0.5, n_layers - third + 0.5, color="0.93")
        axis.axhline(0, color="0.6", linewidth=0.8)
        for estimator, label in METHODS.items():
            line = profile[(profile["checkpoint"] == checkpoint) & (profile["estimator"] == estimator)]
            axis.errorbar(line["layer"], line["mean"], line["sem"], c=COLOURS[estimator], label=label)
        axis.set(title=f"{results.name}, {title}", xlabel="Layer", ylabel="Score", ylim=(-1, 1))
        axis.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes[1].legend(frameon=False, fontsize=8)

    for (estimator, silenced), line in mean_harm(results).groupby(["estimator", "silenced"]):
        style = {"fmt": "o-"} if silenced == "synergistic" else {"fmt": "o--", "mfc": "white"}
        axes[2].errorbar(line["fraction"], line["mean"], line["sem"], c=COLOURS[estimator], **style)
    axes[2].set(title="Top heads, and random (dashed)", xlabel="Heads silenced", ylabel="KL (bits a token)")
    axes[2].set_ylim(bottom=0)
    axes[2].xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes[2].set_xticks(line["fraction"])
    return profile


if __name__ == "__main__":
    studies = [StudyResults(path.parent) for path in sorted(Path("results").glob("*/heads.parquet"))]
    figure, rows = panels(len(studies), 3)
    for results, axes in zip(studies, rows, strict=True):
        draw(results, axes)
    figure.savefig("core.png", dpi=110)
