"""Studies made of several ordinary ones, each of which works in a subfolder of the unit."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from infoatoms.experiment.base import TABLE_SUFFIX, Job, Step, Study
from infoatoms.experiment.steps import run_step


def read_table(folder: Path, name: str) -> pd.DataFrame:
    """A table that a step wrote."""
    return pd.read_parquet(folder / f"{name}{TABLE_SUFFIX}")


def part_condition(part: str, condition: str) -> str:
    return f"{part}-{condition}" if condition else part


def run_parts(job: Job, step: Step, parts: Mapping[str, Study]) -> dict[str, pd.DataFrame]:
    """Carry out a step of each part. Gives their tables, joined, with the part in front of each condition."""
    tables = defaultdict(list)
    for name, study in parts.items():
        own = Job(study, job.seeds, job.checkpoints / name, job.activations / name, job.out / name)
        own.out.mkdir()
        run_step(own, step)
        for path in sorted(own.out.glob(f"*{TABLE_SUFFIX}")):
            tables[path.name.removesuffix(TABLE_SUFFIX)].append(_of_part(pd.read_parquet(path), name))
    return {name: pd.concat(pieces, ignore_index=True) for name, pieces in tables.items()}


def write_tables(job: Job, tables: Mapping[str, pd.DataFrame]) -> None:
    for name, table in tables.items():
        job.write_table(name, table)


def _of_part(table: pd.DataFrame, part: str) -> pd.DataFrame:
    table = table.assign(part=part, condition=table.get("condition", ""))
    table["condition"] = [part_condition(part, condition) for condition in table["condition"]]
    if "files" in table:
        table["files"] = [[f"{part}/{file}" for file in files] for files in table["files"]]
    return table
