"""The three tables that every study writes, and that tracking, claims and the report rely on."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import pandas as pd

from infoatoms.errors import InputError
from infoatoms.recordings.names import unknown_name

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


def metrics_table(rows: Rows, extra: Sequence[str] = ()) -> pd.DataFrame:
    """Check rows, and make them the `metrics` table that claims, the report and MLflow read.

    Parameters
    ----------
    rows
        Dicts, or a data frame. Each row needs a `seed`, a `quantity` and a `value`, which is NaN if it could
        not be estimated. Any of `condition`, `stage`, `checkpoint`, `training_step`, `sample`, `binning`,
        `source`, `target`, `order`, `measure` and `estimator` may be left out, and becomes "" or 0.
    extra
        The names of further columns of your own.

    Returns
    -------
    pandas.DataFrame
        The table, for `job.write_table("metrics", table)`.

    Raises
    ------
    InputError
        If a column is unknown or missing, or two rows differ only in their value.

    Examples
    --------
    >>> table = metrics_table([{"seed": 0, "source": "hidden", "quantity": "synergy", "value": 0.25}])
    >>> table[["source", "training_step", "value"]].to_numpy().tolist()
    [['hidden', 0, 0.25]]
    """
    return _checked(rows, METRIC_COLUMNS, ["seed", "quantity"], extra)


def curves_table(rows: Rows) -> pd.DataFrame:
    """Check rows, and make them the `curves` table: quantities such as the loss, over training.

    Parameters
    ----------
    rows
        Dicts, or a data frame, with `seed`, `training_step`, `name`, `value` and, if there is one,
        `condition`.

    Returns
    -------
    pandas.DataFrame
        The table, for `job.write_table("curves", table)`.

    Examples
    --------
    >>> curves_table([{"seed": 0, "training_step": 10, "name": "loss", "value": 0.5}]).to_numpy().tolist()
    [[0, '', 10, 'loss', 0.5]]
    """
    return _checked(rows, CURVE_COLUMNS, ["seed", "name", "training_step"])


def run_row(
    condition: str, seed: int | None, files: Iterable[str] = (), **parameters: str | float
) -> dict[str, Any]:
    """Describe one trained system, as a row for `runs_table`.

    Parameters
    ----------
    condition
        The name of its condition, or "".
    seed
        Its seed. With None, the row stands for the mean over the condition's seeds.
    files
        Its checkpoints, relative to the train step's folder. MLflow gets a copy of each.
    parameters
        Further columns, which become parameters of its run in MLflow.

    Returns
    -------
    dict
        The row.

    Examples
    --------
    >>> run_row("wide", 0, ["final.safetensors"], width=64)
    {'condition': 'wide', 'seed': 0, 'files': ['final.safetensors'], 'width': 64}
    """
    return {"condition": condition, "seed": seed, "files": list(files), **parameters}


def runs_table(rows: Rows) -> pd.DataFrame:
    """Check rows, and make them the `runs` table. Each row is a trained system, and a run in MLflow.

    A train step that writes no such table gets a row for each of its seeds.

    Parameters
    ----------
    rows
        Rows from `run_row`, one for each condition and seed.

    Returns
    -------
    pandas.DataFrame
        The table, for `job.write_table("runs", table)`.

    Examples
    --------
    >>> runs_table([run_row("wide", seed, width=64) for seed in (0, 1)]).shape
    (2, 4)
    """
    table = pd.DataFrame(rows)
    _require(table, ["condition", "seed", "files"], filled=["condition", "files"])
    _refuse_repeats(table[["condition", "seed"]])
    return table.astype({"seed": "Int64"})


def _checked(
    rows: Rows, columns: dict[str, str], required: Sequence[str], extra: Sequence[str] = ()
) -> pd.DataFrame:
    table, known = pd.DataFrame(rows), [*columns, *extra]
    for name in table.columns.difference(known):
        raise unknown_name(name, known, "column")
    _require(table, [*required, "value", *extra], filled=required)
    blanks = {name: "" if dtype == "str" else 0 for name, dtype in columns.items() if name != "value"}
    table = table.assign(**{name: blanks[name] for name in blanks if name not in table}).fillna(blanks)
    for name in (name for name, dtype in columns.items() if dtype == "int64"):
        if (pd.to_numeric(table[name], errors="coerce") % 1 != 0).any():
            raise InputError(f"The column {name} takes whole numbers only.")
    table = table.astype(columns)[known]
    _refuse_repeats(table.drop(columns="value"))
    return table


def _require(table: pd.DataFrame, names: Sequence[str], filled: Sequence[str]) -> None:
    for name in names:
        if name not in table or (name in filled and table[name].isna().any()):
            raise InputError(f"A row of the table has no {name}. Give one in every row.")


def _refuse_repeats(labels: pd.DataFrame) -> None:
    """Two rows with the same labels would count their seed twice in every mean."""
    if len(repeats := labels[labels.duplicated()]):
        row = repeats.to_dict("records")[0]
        raise InputError(f"The table has two rows for {row}. Add what tells them apart, or drop one.")
