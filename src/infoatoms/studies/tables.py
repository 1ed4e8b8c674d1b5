"""The three tables that every study writes, and that tracking, claims and the report rely on."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import pandas as pd

METRIC_COLUMNS = {
    "seed": "int64",
    "condition": "str",
    "stage": "int64",
    "checkpoint": "str",
    "training_step": "int64",
    "sample": "str",
    "binning": "str",
    "source": "str",
    "target": "str",
    "order": "str",
    "measure": "str",
    "estimator": "str",
    "quantity": "str",
    "value": "float64",
}
CURVE_COLUMNS = {
    "seed": "int64",
    "condition": "str",
    "training_step": "int64",
    "name": "str",
    "value": "float64",
}
Rows: TypeAlias = Iterable[Mapping[str, Any]] | pd.DataFrame


def metrics_table(rows: Rows) -> pd.DataFrame:
    """The `metrics` table. A column that does not apply may be left out, and becomes "" or 0."""
    return _with_columns(rows, METRIC_COLUMNS)


def curves_table(rows: Rows) -> pd.DataFrame:
    """The `curves` table: a named quantity, such as `train/loss`, over the course of training."""
    return _with_columns(rows, CURVE_COLUMNS)


def run_row(
    condition: str, seed: int | None, files: Iterable[str] = (), **parameters: str | float
) -> dict[str, Any]:
    """A row of the `runs` table, which lists the trained systems; each becomes a run in MLflow.

    `files` are its checkpoints, relative to the train step's folder. With `seed=None` the row stands
    for the mean over the condition's seeds.
    """
    return {"condition": condition, "seed": seed, "files": list(files), **parameters}


def runs_table(rows: Rows) -> pd.DataFrame:
    return pd.DataFrame(rows).astype({"seed": "Int64"})


def _with_columns(rows: Rows, columns: dict[str, str]) -> pd.DataFrame:
    table = pd.DataFrame(rows)
    blanks = {name: "" if dtype == "str" else 0 for name, dtype in columns.items() if name != "value"}
    extras = [name for name in table if name not in columns]
    absent = {name: blanks.get(name, float("nan")) for name in columns if name not in table}
    return table.assign(**absent).fillna(blanks).astype(columns)[[*columns, *extras]]
