"""The points that MLflow charts: their names, and their means over seeds."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from infoatoms.experiment.results import StudyResults
from infoatoms.experiment.summary import main_method
from infoatoms.tracking.keys import metric_key

POINT = ["name", "value", "training_step"]
MOST_COMMON_STEPS = 100
# A chart's title is the start of its metric's name: this much of it, in a window 1,440 pixels wide.
TITLE_LENGTH = 24


def metric_points(results: StudyResults) -> pd.DataFrame:
    """Rows of seed, condition, name, value, training_step and is_control, by rising step. Values may be NaN.

    Normalised values, chance levels, p-values and other binnings stay in metrics.parquet: they would
    multiply the time that logging takes, and bury the charts that people compare.
    """
    metrics, main = results.metrics, main_method(results)
    shown = metrics[
        metrics["binning"].isin([main["binning"], ""])
        & ~metrics["estimator"].isin(["chance", "p_value"])
        & ~metrics["quantity"].str.startswith(("normalised", "mutual_information"))
    ]
    parts = ["quantity", "source", "target", "measure", "order", "sample", "estimator"]
    names = shown[parts].drop_duplicates()
    names["name"] = [_metric_name(row, main) for row in names.itertuples()]
    names["is_control"] = [bool(_departures(row, main)) for row in names.itertuples()]
    curves = [results.table("curves").assign(is_control=False)] if results.has_table("curves") else []
    points = pd.concat([*curves, shown.merge(names, on=parts)], ignore_index=True)
    points["name"] = points["name"].map({name: _key(name, results) for name in points["name"].unique()})
    # Checkpoints that share a step, such as `solved` and `end`, are the same weights under two names.
    points = points.drop_duplicates(["condition", "seed", "name", "training_step"], keep="last")
    return points[["seed", "condition", *POINT, "is_control"]].sort_values("training_step", kind="stable")


def _metric_name(row: Any, main: dict[str, str]) -> str:
    """What tells it from the others comes first, in short, and the whole method follows."""
    link = "_to_".join(filter(None, [row.source, row.target]))
    if "." in row.source:  # the layers of a large model differ only towards the end of their names
        link = f"{re.sub('(?<=[A-Za-z])[A-Za-z_]+', '', row.source)} {link}"
    method = f"{row.measure}_order_{row.order}" if row.order else row.measure
    variant = [getattr(row, part) for part in ("sample", "estimator") if getattr(row, part) != main[part]]
    departures = _departures(row, main)
    section = _shortened(row.quantity, *departures) if departures else row.quantity
    return "/".join(filter(None, [section, " ".join(filter(None, [link, method, *variant]))]))


def _departures(row: Any, main: dict[str, str]) -> list[str]:
    """How a decomposition's method differs from the preferred one. Other values have short names anyway."""
    parts = ("measure", "order", "sample", "estimator") if row.source else ()
    return [getattr(row, part) for part in parts if getattr(row, part) not in ("", main[part])]


def _shortened(*words: str) -> str:
    """Words of six letters or more, to their first three."""
    return re.sub("([A-Za-z]{3})[A-Za-z]{3,}", r"\1", " ".join(words))


def _key(name: str, results: StudyResults) -> str:
    for pattern, replacement in results.study.metric_renames.items():
        name = re.sub(pattern, replacement, name)
    return metric_key(name)


def study_means(points: pd.DataFrame) -> pd.DataFrame:
    """A parent's curves. Conditions are never mixed: each has its own, by the preferred method alone."""
    if points["condition"].nunique() <= 1:
        return mean_curves(points)
    parts = []
    for condition, own in points[~points["is_control"].astype(bool)].groupby("condition"):
        means = mean_curves(own)
        names = {name: _in_condition(name, condition) for name in means["name"].unique()}
        parts.append(means.assign(name=means["name"].map(names)))
    return pd.concat(parts, ignore_index=True)


def _in_condition(name: str, condition: str) -> str:
    section, _, rest = name.partition("/")
    condition = condition.replace("/", "-")
    short = _shortened(re.split("[_ ]", section)[0], condition)[:TITLE_LENGTH]
    return metric_key(f"{short}/{' '.join(filter(None, [rest, section, condition]))}")


def mean_curves(points: pd.DataFrame) -> pd.DataFrame:
    """Each name's mean over the same seeds at every step, from the `metric_points` of one condition.

    A seed's curve is straight between its points, as MLflow draws it, and level after its training ended.
    A mean of just the seeds that have a point at a step would jump with who they are.
    """
    rows: list[tuple[str, float, int]] = []
    seeds, steps, values = (points[column].to_numpy() for column in ("seed", "training_step", "value"))
    for name, at in points.groupby("name").indices.items():
        if curves := list(_seeds_curves(seeds[at], steps[at], values[at])):
            common = _common_steps([own_steps for own_steps, _ in curves])
            means = np.mean([np.interp(common, *curve) for curve in curves], axis=0)
            rows += [(name, mean, step) for mean, step in zip(means.tolist(), common.tolist(), strict=True)]
    return pd.DataFrame(rows, columns=POINT)


def _seeds_curves(
    seeds: np.ndarray, steps: np.ndarray, values: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Without the seeds whose last value could not be estimated, as an earlier one would pass for it."""
    is_known = np.isfinite(values)
    for seed in np.unique(seeds):
        if is_known[own := seeds == seed][-1]:
            yield steps[own & is_known], values[own & is_known]


def _common_steps(seeds_steps: list[np.ndarray]) -> np.ndarray:
    """Those of any seed, from where all have begun; thinned evenly if they are many."""
    steps = np.unique(np.concatenate(seeds_steps))
    steps = steps[steps >= max(own[0] for own in seeds_steps)]
    return steps[np.linspace(0, len(steps) - 1, min(len(steps), MOST_COMMON_STEPS)).round().astype(int)]
