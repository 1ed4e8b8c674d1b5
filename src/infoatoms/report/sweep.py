"""The robustness section: how often each claim holds, what it depends on, and its specification curve."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from infoatoms.experiment.robustness.stored import GroupResults
from infoatoms.report.claims import FAR, PREDICTED, VERDICT_COLOURS
from infoatoms.report.exhibits import Exhibit, panels
from infoatoms.report.wording import predicted_range


def exhibits(groups: Sequence[GroupResults]) -> Iterator[Exhibit]:
    for group in groups:
        yield _overview(group)
        if group.comparison is not None:
            caption = "These settings differ in one choice alone, so a verdict that changes depends on it."
            title = f"Verdicts side by side ({group.name})"
            yield Exhibit(f"{group.name}.comparison", title, caption, group.comparison)
        if group.attacks:
            caption = (
                "The setting that was worst for the claim, tested again on seeds that the search never saw. "
                "The claim is overturned only if those contradict it."
            )
            title = f"Adversarial search ({group.name})"
            yield Exhibit(
                f"{group.name}.adversary", title, caption, _attacks(group), shown=group.attacks_table()
            )
    for group in groups:
        for claim, trials in group.trials.groupby("claim", sort=False):
            if trials["effect"].notna().any():
                yield _specification_curve(group, claim, trials)


def _attacks(group: GroupResults) -> pd.DataFrame:
    return pd.DataFrame(
        {"claim": claim, "seeds": seeds, **(attack["setting"] or {})}
        | {key: (attack[seeds] or {}).get(key) for key in ("verdict", "effect", "low", "high")}
        for claim, attack in group.attacks.items()
        for seeds in ("search", "fresh")
    )


def _overview(group: GroupResults) -> Exhibit:
    shares, importance = group.shares, group.importance
    rows, factors = np.arange(len(shares)), list(importance)
    size = (5.3, 0.28 * len(shares) + 1.5)
    figure, [[bars, grid]] = panels(1, 2, size, sharey=True, width_ratios=[1, 0.13 * max(len(factors), 4)])
    left = np.zeros(len(shares))
    for verdict, colour in VERDICT_COLOURS.items():
        bars.barh(rows, shares[verdict], 0.75, left, color=colour, label=verdict)
        left += shares[verdict]
    marker = {"marker": "D", "ms": 4.5, "mfc": "w", "mec": "k", "clip_on": False}
    bars.plot(shares["as_predicted"], rows, ls="", label="effect as predicted", **marker)
    bars.set_yticks(rows, shares["claim"], fontsize=9)
    bars.set(xlim=(0, 1), ylim=(len(shares) - 0.5, -0.5), xlabel="Share of settings")
    figure.legend(loc="outside upper center", ncols=5, frameon=False, fontsize=9)
    _importance_grid(grid, importance)
    seeds = max(group.description["studies"].values())
    caption = (
        f"{len(group.settings)} settings with {seeds} seeds each, judged one by one by the study's main "
        "estimator, without correction for multiple tests. Diamonds count the settings whose effect lies "
        "where the claim predicts, significant or not. Right: the share of the effect's variance that each "
        "choice explains by itself (fANOVA); the rest lies in interactions."
    )
    data = shares.join(importance.add_prefix("variance_from_"), on="claim")
    return Exhibit(f"{group.name}.shares", f"Where each claim holds ({group.name})", caption, data, figure)


def _importance_grid(axis: Any, importance: pd.DataFrame) -> None:
    if importance.size:
        axis.imshow(importance, cmap="Purples", vmin=0, vmax=1, aspect="auto")
    for (row, column), share in np.ndenumerate(importance.to_numpy()):
        if share >= 0.05:
            colour = "w" if share > 0.6 else "k"
            axis.text(column, row, f"{100 * share:.0f}", ha="center", va="center", fontsize=8, color=colour)
    axis.set_xticks(range(importance.shape[1]), list(importance), rotation=40, ha="right", fontsize=9)
    axis.set_title("Variance explained (%)", fontsize=9)
    axis.spines[:].set_visible(False)
    axis.tick_params(length=0)


def _specification_curve(group: GroupResults, name: str, trials: pd.DataFrame) -> Exhibit:
    """Effects in rising order, above the choices that gave each (Simonsohn, Simmons and Nelson 2020)."""
    claim, ranked = group.description["claims"][name], trials.sort_values("effect", kind="stable")
    choices = [
        (factor, level)
        for factor in group.description["factors"]
        if trials[factor].nunique() > 1
        for level in sorted(trials[factor].unique(), key=lambda text: (len(text), text))
    ]
    heights = [2.2, 0.145 * len(choices) + 0.1]
    figure, [[curve], [marks]] = panels(
        2, 1, (8.5, sum(heights) / 2 + 0.25), sharex=True, height_ratios=heights
    )
    places, colours = np.arange(len(ranked)), ranked["verdict"].map(VERDICT_COLOURS).to_numpy()
    width = float(np.clip(450 / len(ranked), 0.8, 3))
    curve.vlines(places, ranked["low"], ranked["high"], colours, lw=width, alpha=0.55)
    curve.plot(places, ranked["effect"], "k.", ms=2.5)
    curve.axhline(claim["baseline"], color="k", lw=0.7)
    curve.set_ylim(curve.get_ylim())
    curve.axhspan(
        *predicted_range(claim["expect"], claim["baseline"], claim["margin"], FAR), color=PREDICTED, zorder=0
    )
    curve.set_ylabel(claim["unit"], parse_math=False)
    taken = np.array([ranked[factor] == level for factor, level in choices]).reshape(-1, len(ranked))
    rows, columns = np.nonzero(taken)
    marks.vlines(columns, rows - 0.36, rows + 0.36, colours[columns], lw=width)
    marks.set_yticks(range(len(choices)), [f"{factor}: {level}" for factor, level in choices], fontsize=8)
    marks.set(ylim=(len(choices), -1), xlim=(-1, len(ranked)), xlabel="Settings, by effect")
    marks.tick_params(axis="y", length=0)
    caption = (
        f"{claim['says']} Each setting's effect and bootstrap interval, above the choices that gave it. Blue "
        "supports the claim, orange contradicts it, grey is inconclusive, and the palest is not estimable."
    )
    title = f"Specification curve: {name}"
    return Exhibit(f"{group.name}.curve.{name}", title, caption.strip(), ranked, figure, folded=True)
