"""A study in MLflow: a parent run with its figures, and a child run for each trained system."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.entities import Run

from infoatoms.experiment.base import STEPS
from infoatoms.experiment.results import StudyResults
from infoatoms.experiment.sealed import fingerprint, verified_seal
from infoatoms.experiment.summary import main_method
from infoatoms.tracking.runs import (
    KEY_TAG,
    PARENT_TAG,
    RunLog,
    as_params,
    by_key,
    is_deleted,
    is_finished,
    metric_key,
)

FIGURES_TAG = "infoatoms.figures"
CODE_TAG = "infoatoms.code"
POINT = ["name", "value", "training_step"]


def metric_points(results: StudyResults) -> pd.DataFrame:
    """What MLflow shows, as rows of seed, condition, name, value and training_step.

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
    curves = [results.table("curves")] if results.has_table("curves") else []
    points = pd.concat([*curves, shown.merge(names, on=parts)], ignore_index=True)
    points["name"] = points["name"].map({name: metric_key(name) for name in points["name"].unique()})
    return points[["seed", "condition", *POINT]].dropna()


def _metric_name(row: Any, main: dict[str, str]) -> str:
    link = "_to_".join(filter(None, [row.source, row.target]))
    method = f"{row.measure}_order_{row.order}" if row.order else row.measure
    departures = [getattr(row, part) for part in ("sample", "estimator") if getattr(row, part) != main[part]]
    return "/".join(filter(None, [row.quantity, method, link, *departures]))


@dataclass(frozen=True)
class System:
    """What a child run stands for: a trained network or agent, or the mean of a group of subjects."""

    name: str
    parameters: dict[str, Any]
    points: pd.DataFrame
    files: list[Path]
    tags: dict[str, str]

    @cached_property
    def last_values(self) -> dict[str, float]:
        last = self.points.sort_values("training_step").drop_duplicates("name", keep="last")
        return dict(sorted(zip(last["name"], last["value"], strict=True)))

    @cached_property
    def key(self) -> str:
        return fingerprint([self.name, as_params(self.parameters), self.last_values])

    def is_logged_as(self, run: Run) -> bool:
        """By content, since the same network is stored anew when it is trained beside other seeds."""
        content = run.data.params, run.data.metrics
        is_copy = is_finished(run) and content == (as_params(self.parameters), self.last_values)
        return is_copy or run.data.tags[KEY_TAG] == self.key


def systems(results: StudyResults, root: Path) -> Iterator[System]:
    unit_of = {
        (unit.get("condition"), seed): unit for unit in results.description["units"] for seed in unit["seeds"]
    }
    settings = {step: results.description["settings"][step] for step in STEPS}
    points = metric_points(results)
    by_system = points.groupby(["condition", "seed"]).indices
    for row in _listed_systems(results).to_dict("records"):
        condition, seed, files = row["condition"], row["seed"], row.pop("files")
        parameters = {key: value for key, value in row.items() if pd.notna(value) and value != ""} | settings
        if pd.isna(seed):
            own = points[points["condition"] == condition]
            means = own.groupby(["name", "training_step"], as_index=False)["value"].mean()
            yield System(condition, parameters, means, [], {})
        else:
            name = f"{condition or results.name} seed {seed}"
            unit = unit_of.get((condition, seed)) or unit_of[None, seed]
            paths = [root / unit["checkpoints"] / file for file in files]
            own = points.iloc[by_system.get((condition, seed), [])]
            yield System(name, parameters, own, paths, {"dataset_hash": unit["record"]})


def _listed_systems(results: StudyResults) -> pd.DataFrame:
    return results.table("runs").drop_duplicates(["condition", "seed"])


class StudyLogger(RunLog):
    """Each kind of study has an experiment: its runs share their metrics, and fit the UI's first page.

    With given settings and code, a study has one run for each system. If it is run with other seeds, the new
    parent takes over the runs that it shares with earlier ones, and what it replaces is marked as deleted.
    """

    def log(self, results: StudyResults) -> Run:
        """Log or restore whatever MLflow lacks of these results, and return their parent run."""
        key, settings = fingerprint([results.name, results.digest]), results.description["settings"]
        tags = {
            "study": results.name,
            "scale": "quick" if results.quick else "full",
            "dataset_hash": fingerprint([unit["record"] for unit in results.description["units"]]),
        }
        parents = self.find(study=results.name, level="study")
        name = results.name + " (quick)" * results.quick
        parent = self.resume(
            by_key(parents).get(key), key, name, {**tags, **_code_tag(results), "level": "study"}
        )
        others = [run for run in parents if run.info.run_id != parent.info.run_id]
        self.close_abandoned(others)
        earlier = [run for run in others if _differs_in_seeds_alone(run, results)]
        children = self.children(parent)
        if self._is_complete(parent, children, results) and all(map(is_deleted, earlier)):
            return parent
        self.fill(parent, settings)  # first, since they tell a later run that these children are its own too
        children += [child for run in earlier for child in self.children(run)]
        self._log_children(results, children, {**tags, PARENT_TAG: parent.info.run_id, "level": "run"})
        for run in earlier:
            if not is_deleted(run) and all(map(is_deleted, self.children(run))):
                self.client.delete_run(run.info.run_id)
        if not is_finished(parent):
            tables = [path for path in results.folder.iterdir() if path.suffix in (".csv", ".parquet")]
            self.fill(parent, {}, files=tables)
            self.finish(parent)
        return parent

    @staticmethod
    def _is_complete(parent: Run, children: Sequence[Run], results: StudyResults) -> bool:
        shown = [run for run in children if is_finished(run) and not is_deleted(run)]
        return is_finished(parent) and len(shown) == len(_listed_systems(results))

    def _log_children(self, results: StudyResults, logged: Sequence[Run], tags: dict[str, str]) -> None:
        by_name = defaultdict(list)
        for run in sorted(logged, key=is_deleted):
            by_name[run.info.run_name].append(run)
        for system in systems(results, self.root):
            namesakes = by_name[system.name]
            found = next(filter(system.is_logged_as, namesakes), None)
            run = self.resume(found, system.key, system.name, tags | system.tags)
            if not is_finished(run):
                # After a partial `dvc pull` the tables can be here without the weights.
                present = [path for path in system.files if path.exists()]
                points = system.points[POINT].itertuples(index=False)
                self.fill(run, system.parameters, points, present, "checkpoints")
                self.finish(run)
            for other in namesakes:
                if other is not found and not is_deleted(other):
                    self.client.delete_run(other.info.run_id)

    def attach_figures(self, parent: Run, results: StudyResults) -> None:
        folder = results.folder / "figures"
        seal = verified_seal(folder)
        if seal and parent.data.tags.get(FIGURES_TAG) != seal["digest"]:
            self.fill(parent, {}, files=sorted(folder.glob("*.png")), folder="figures")
            self.client.set_tag(parent.info.run_id, FIGURES_TAG, seal["digest"])


def _code_tag(results: StudyResults) -> dict[str, str]:
    """What decided the results besides their settings. Release 0.1 did not record it."""
    code = [results.description[name] for name in ("revisions", "user_files") if name in results.description]
    return {CODE_TAG: fingerprint(code)} if code else {}


def _differs_in_seeds_alone(parent: Run, results: StudyResults) -> bool:
    seeding = dict.fromkeys(["seeds", "first_seed"])
    same_settings = parent.data.params | seeding == as_params(results.description["settings"]) | seeding
    codes = {parent.data.tags.get(CODE_TAG), _code_tag(results).get(CODE_TAG)} - {None}
    return same_settings and len(codes) <= 1
