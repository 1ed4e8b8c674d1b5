"""A study in MLflow: a parent run with its figures, and a child run for each trained system."""

from __future__ import annotations

from typing import Any

import pandas as pd
from mlflow.entities import Run

from infoatoms.studies.results import StudyResults
from infoatoms.studies.sealed import fingerprint, verified_seal
from infoatoms.studies.summary import main_method
from infoatoms.tracking.runs import RunLog, is_finished

FIGURES_TAG = "infoatoms.figures"
POINT = ["name", "value", "training_step"]


def metric_points(results: StudyResults) -> pd.DataFrame:
    """What MLflow shows, as rows of seed, condition, name, value and training_step.

    Normalised values, chance levels, p-values and other binnings stay in metrics.parquet: they would
    multiply the time that logging takes, and bury the charts that people compare.
    """
    metrics, main = results.metrics, main_method(results.metrics)
    shown = metrics[
        metrics["binning"].isin([main["binning"], ""])
        & ~metrics["estimator"].isin(["chance", "p_value"])
        & ~metrics["quantity"].str.startswith(("normalised", "mutual_information"))
    ]
    parts = ["quantity", "source", "target", "measure", "order", "sample", "estimator"]
    names = shown[parts].drop_duplicates()
    names["name"] = [_metric_name(row, main) for row in names.itertuples()]
    points = pd.concat([results.table("curves"), shown.merge(names, on=parts)], ignore_index=True)
    return points[["seed", "condition", *POINT]].dropna()


def _metric_name(row: Any, main: dict[str, str]) -> str:
    link = "_to_".join(filter(None, [row.source, row.target]))
    method = f"{row.measure}_order_{row.order}" if row.order else row.measure
    departures = [getattr(row, part) for part in ("sample", "estimator") if getattr(row, part) != main[part]]
    return "/".join(filter(None, [row.quantity, method, link, *departures]))


class StudyLogger(RunLog):
    """Each kind of study has an experiment: its runs share their metrics, and fit the UI's first page."""

    def log(self, results: StudyResults) -> Run:
        """Log whatever MLflow lacks of these results, and return their parent run."""
        key = fingerprint([results.name, results.digest])
        parents = self.find(study=results.name, level="study")
        self.close_abandoned(parents, key)
        if is_finished(parents.get(key)):
            return parents[key]
        units = results.description["units"]
        tags = {
            "study": results.name,
            "scale": "quick" if results.quick else "full",
            "dataset_hash": fingerprint([unit["record"] for unit in units]),
        }
        name = results.name + " (quick)" * results.quick
        parent = parents.get(key) or self.start(key, name, {**tags, "level": "study"})
        self._log_children(results, parent, key, tags)
        tables = [path for path in results.folder.iterdir() if path.suffix in (".csv", ".parquet")]
        self.fill(parent, results.description["settings"], files=tables)
        self.finish(parent)
        return parent

    def _log_children(
        self, results: StudyResults, parent: Run, parent_key: str, tags: dict[str, str]
    ) -> None:
        lineage = {"mlflow.parentRunId": parent.info.run_id}
        existing = self.find(**lineage)
        unit_of = {seed: unit for unit in results.description["units"] for seed in unit["seeds"]}
        settings = {step: results.description["settings"][step] for step in ("train", "record", "measure")}
        points = metric_points(results)
        by_system = points.groupby(["condition", "seed"]).indices
        for row in results.table("runs").drop_duplicates(["condition", "seed"]).to_dict("records"):
            condition, seed, files = row["condition"], row["seed"], row.pop("files")
            key = fingerprint([parent_key, condition, str(seed)])
            if is_finished(existing.get(key)):
                continue
            own_tags = {**tags, **lineage, "level": "run"}
            if pd.isna(seed):
                name, paths = condition, []
                own = points[points["condition"] == condition]
                own = own.groupby(["name", "training_step"], as_index=False)["value"].mean()
            else:
                name, own = (
                    f"{condition or results.name} seed {seed}",
                    points.iloc[by_system[condition, seed]],
                )
                paths = [self.root / unit_of[seed]["checkpoints"] / file for file in files]
                own_tags["dataset_hash"] = unit_of[seed]["record"]
            run = existing.get(key) or self.start(key, name, own_tags)
            parameters = {column: value for column, value in row.items() if pd.notna(value) and value != ""}
            # After a partial `dvc pull` the tables can be here without the weights.
            present = [path for path in paths if path.exists()]
            self.fill(
                run, {**parameters, **settings}, own[POINT].itertuples(index=False), present, "checkpoints"
            )
            self.finish(run)

    def attach_figures(self, parent: Run, results: StudyResults) -> None:
        folder = results.folder / "figures"
        seal = verified_seal(folder)
        if seal and parent.data.tags.get(FIGURES_TAG) != seal["digest"]:
            self.fill(parent, {}, files=sorted(folder.glob("*.png")), folder="figures")
            self.client.set_tag(parent.info.run_id, FIGURES_TAG, seal["digest"])
