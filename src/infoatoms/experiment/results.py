"""`results/<study>/`: the tables of a study's units, joined. A view that can always be rebuilt."""

from __future__ import annotations

import importlib
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from infoatoms import __version__
from infoatoms.experiment.base import STEPS, TABLE_SUFFIX, Study
from infoatoms.experiment.kinds import study_class
from infoatoms.experiment.sealed import fingerprint, read_seal, scratch_beside, sealed_folder, verified_seal
from infoatoms.experiment.sections import STORED
from infoatoms.experiment.units import Unit, Workspace


@dataclass(frozen=True)
class StoredResults:
    """A sealed folder under results/."""

    folder: Path

    @cached_property
    def description(self) -> dict[str, Any]:
        """The folder's manifest."""
        return read_seal(self.folder)

    @property
    def name(self) -> str:
        return self.folder.name


class StudyResults(StoredResults):
    """A study's stored results: the tables in `results/<study>/`, and the settings behind them.

    Attributes
    ----------
    folder
        The study's folder under `results/`, as a `Path`.

    Examples
    --------
    >>> results = StudyResults(Path("results/logic-gates"))
    >>> results.name, results.has_table("lesions")
    ('logic-gates', False)
    """

    @property
    def quick(self) -> bool:
        """Whether these results are of a run with `--quick`."""
        return self.description["quick"]

    @property
    def digest(self) -> str:
        """Changes whenever the settings or any stored file behind these results change."""
        return self.description["inputs"]

    @property
    def seeds(self) -> list[int]:
        """The seeds behind these results: all of the study's, unless some failed."""
        return list(dict.fromkeys(seed for unit in self.description["units"] for seed in unit["seeds"]))

    @cached_property
    def study(self) -> Study:
        """The settings that these results were made with."""
        settings = self.description["settings"]
        return study_class(settings["kind"]).model_validate(settings, context=STORED)

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """The `metrics` table, with one value a row."""
        return self.table("metrics")

    def has_table(self, name: str) -> bool:
        """Say whether the study wrote a table.

        Parameters
        ----------
        name
            As for `table`.
        """
        return (self.folder / f"{name}.parquet").exists()

    def table(self, name: str) -> pd.DataFrame:
        """Read one of the study's tables.

        Parameters
        ----------
        name
            Its file's name without `.parquet`, such as "curves" or "runs".
        """
        return pd.read_parquet(self.folder / f"{name}.parquet")


def stored_results(folder: Path) -> StudyResults | None:
    """The results in `folder`, or None if they are absent or damaged."""
    if not (seal := verified_seal(folder)):
        return None
    try:
        return StudyResults(folder) if seal["inputs"] == _inputs(seal) else None
    except (KeyError, TypeError, AttributeError):
        return None


def _inputs(description: dict[str, Any]) -> str:
    # By the path of the weights' mirror, so that results of release 0.1 remain the same results to MLflow.
    units = [
        {**unit, "checkpoints": unit["checkpoints"].replace("data/units/", "data/", 1)}
        for unit in description["units"]
    ]
    return fingerprint({"settings": description["settings"], "quick": description["quick"], "units": units})


def made_by(unit: Unit) -> dict[str, Any]:
    """What decides a study's results besides its settings, as a manifest holds it."""
    user_files: dict[str, Any] = {
        step: [list(entry) for entry in files] for step, files in unit.user_files.items()
    }
    if unit.study_files:
        user_files["units"] = unit.study_files
    return {"revisions": unit.recipe("measure")["revisions"], "user_files": user_files}


def unit_tables(workspace: Workspace, units: list[Unit], names: str = "*") -> dict[str, pd.DataFrame]:
    """The tables of finished units whose `names` match, joined by name."""
    parts = defaultdict(list)
    for unit in units:
        for step in STEPS:
            for path in sorted(workspace.folder(unit, step).glob(f"{names}{TABLE_SUFFIX}")):
                parts[path.name.removesuffix(TABLE_SUFFIX)].append(pd.read_parquet(path))
    return {name: pd.concat(tables, ignore_index=True) for name, tables in parts.items()}


def collect(workspace: Workspace, units: list[Unit], quick: bool = False) -> StudyResults:
    """Join one study's finished units into its results folder, unless it already holds just those."""
    name, study = units[0].name, units[0].study
    sources = [
        {
            "seeds": list(unit.seeds),
            **({"condition": unit.condition.name} if unit.condition.name else {}),
            "checkpoints": workspace.folder(unit, "train").relative_to(workspace.root).as_posix(),
            **{step: read_seal(workspace.folder(unit, step))["digest"] for step in STEPS},
        }
        for unit in units
    ]
    description = {"settings": study.model_dump(mode="json"), "quick": quick, "units": sources}
    description |= {"inputs": _inputs(description), **made_by(units[0])}
    folder = (workspace.results / name).resolve()  # it may be a link to another disk
    if not description.items() <= (verified_seal(folder) or {}).items():
        description["infoatoms"] = __version__
        with sealed_folder(folder, scratch_beside(folder), description) as out:
            for table_name, table in unit_tables(workspace, units).items():
                table.to_parquet(out / f"{table_name}.parquet", index=False)
            if study.summary_module:
                importlib.import_module(study.summary_module).summarize(study, out)
    return StudyResults(workspace.results / name)
