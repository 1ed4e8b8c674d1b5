"""A study in MLflow: a parent run with its means and figures, and a child run for each trained system."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from mlflow.entities import Run

from infoatoms.experiment.base import STEPS
from infoatoms.experiment.results import StudyResults
from infoatoms.experiment.sealed import fingerprint, verified_seal
from infoatoms.experiment.timing import Timing, timing_of
from infoatoms.tracking.descriptions import STUDIES, describe_study, describe_system
from infoatoms.tracking.keys import as_params
from infoatoms.tracking.points import POINT, mean_curves, metric_points, study_means
from infoatoms.tracking.runs import KEY_TAG, PARENT_TAG, RunLog, by_key, is_deleted, is_finished

FIGURES_TAG = "infoatoms.figures"
CODE_TAG = "infoatoms.code"
MEANS_TAG = "infoatoms.means"
TRAINING_SECONDS = "time/train_seconds"


@dataclass(frozen=True)
class System:
    """What a child run stands for: a trained network or agent, or the mean of a group of subjects."""

    name: str
    parameters: dict[str, Any]
    points: pd.DataFrame
    files: list[Path]
    tags: dict[str, str]
    description: str
    timing: Timing | None = None

    @cached_property
    def last_values(self) -> dict[str, float]:
        last = self.points.sort_values("training_step").drop_duplicates("name", keep="last")
        return dict(sorted(zip(last["name"], last["value"], strict=True)))

    @cached_property
    def key(self) -> str:
        return fingerprint([self.name, as_params(self.parameters), self.last_values])

    def is_logged_as(self, run: Run) -> bool:
        """By content, since the same network is stored anew when it is trained beside other seeds."""
        values = {name: value for name, value in run.data.metrics.items() if name != TRAINING_SECONDS}
        content = run.data.params, values
        is_copy = is_finished(run) and content == (as_params(self.parameters), self.last_values)
        return is_copy or run.data.tags[KEY_TAG] == self.key


def systems(results: StudyResults, root: Path, points: pd.DataFrame) -> Iterator[System]:
    """From the study's `metric_points`."""
    unit_of = {
        (unit.get("condition"), seed): unit for unit in results.description["units"] for seed in unit["seeds"]
    }
    settings = {step: results.description["settings"][step] for step in STEPS}
    by_system = points.groupby(["condition", "seed"]).indices
    rows = _listed_systems(results).to_dict("records")
    units = [
        None if pd.isna(seed) else unit_of.get((condition, seed)) or unit_of[None, seed]
        for condition, seed in ((row["condition"], row["seed"]) for row in rows)
    ]
    n_together = Counter(unit["checkpoints"] for unit in units if unit)
    for row, unit in zip(rows, units, strict=True):
        condition, seed, files = row["condition"], row["seed"], row.pop("files")
        filled = {key: value for key, value in row.items() if pd.notna(value) and value != ""}
        if unit is None:
            means = mean_curves(points[points["condition"] == condition])
            yield System(condition, filled | settings, means, [], {}, describe_system(results, filled, 0))
            continue
        folder = root / unit["checkpoints"]
        timing = timing_of(folder)
        yield System(
            name=f"{condition or results.name} seed {seed}",
            parameters=filled | settings,
            points=points.iloc[by_system.get((condition, seed), [])].dropna(subset="value"),
            files=[folder / file for file in files],
            tags={"dataset_hash": unit["record"]},
            description=describe_system(results, filled, n_together[unit["checkpoints"]] if timing else 0),
            timing=timing,
        )


def _training_seconds(results: StudyResults, root: Path) -> float | None:
    """Of all the study's units, if each one's is known."""
    timings = [timing_of(root / unit["checkpoints"]) for unit in results.description["units"]]
    return sum(each.seconds for each in timings if each) if all(timings) else None


def _listed_systems(results: StudyResults) -> pd.DataFrame:
    return results.table("runs").drop_duplicates(["condition", "seed"])


class StudyLogger(RunLog):
    """Each kind of study has an experiment: its runs share their metrics, and fit the UI's first page.

    With given settings and code, a study has one run for each system. If it is run with other seeds, the new
    parent takes over the runs that it shares with earlier ones, and what it replaces is marked as deleted.
    """

    about = STUDIES

    def log(self, results: StudyResults) -> Run:
        """Log or restore whatever MLflow lacks of these results, and return their parent run."""
        key, seconds = fingerprint([results.name, results.digest]), _training_seconds(results, self.root)
        tags = {
            "study": results.name,
            "scale": "quick" if results.quick else "full",
            "dataset_hash": fingerprint([unit["record"] for unit in results.description["units"]]),
        }
        parents = self.find(study=results.name, level="study")
        # It starts now, and its children when they were trained: so the UI's first page has the parents.
        parent = self.resume(
            by_key(parents).get(key),
            key,
            f"{results.name} (quick)" if results.quick else results.name,
            {**tags, **_code_tag(results), "level": "study"},
            describe_study(results, len(_listed_systems(results)), is_timed=seconds is not None),
        )
        others = [run for run in parents if run.info.run_id != parent.info.run_id]
        self.close_abandoned(others)
        earlier = [run for run in others if _differs_in_seeds_alone(run, results)]
        points = cache(partial(metric_points, results))  # not needed if MLflow is up to date
        self._gather_children(results, points, parent, earlier, tags)
        if MEANS_TAG not in parent.data.tags:
            self.fill(parent, {}, _rows(study_means(points()), seconds))
            self.client.set_tag(parent.info.run_id, MEANS_TAG, "logged")
        if not is_finished(parent):
            tables = [path for path in results.folder.iterdir() if path.suffix in (".csv", ".parquet")]
            self.fill(parent, {}, files=tables)
            self.finish(parent, seconds=seconds or 0)
        return parent

    def _gather_children(
        self,
        results: StudyResults,
        points: Callable[[], pd.DataFrame],
        parent: Run,
        earlier: Sequence[Run],
        tags: dict[str, str],
    ) -> None:
        children = self.children(parent)
        if self._is_complete(parent, children, results) and all(map(is_deleted, earlier)):
            return
        # First, since they tell a later run that these children are its own too.
        self.fill(parent, results.description["settings"])
        children += [child for run in earlier for child in self.children(run)]
        tags = {**tags, PARENT_TAG: parent.info.run_id, "level": "run"}
        self._log_children(systems(results, self.root, points()), children, tags)
        for run in earlier:
            if not is_deleted(run) and all(map(is_deleted, self.children(run))):
                self.client.delete_run(run.info.run_id)

    @staticmethod
    def _is_complete(parent: Run, children: Sequence[Run], results: StudyResults) -> bool:
        shown = [run for run in children if is_finished(run) and not is_deleted(run)]
        return is_finished(parent) and len(shown) == len(_listed_systems(results))

    def _log_children(self, wanted: Iterable[System], logged: Sequence[Run], tags: dict[str, str]) -> None:
        by_name = defaultdict(list)
        for run in sorted(logged, key=is_deleted):
            by_name[run.info.run_name].append(run)
        for position, system in enumerate(wanted):
            namesakes, timing = by_name[system.name], system.timing
            found = next(filter(system.is_logged_as, namesakes), None)
            # Milliseconds apart, so that runs which were trained together are listed in order.
            start = round(1000 * timing.started) + position if timing else None
            run = self.resume(found, system.key, system.name, tags | system.tags, system.description, start)
            if not is_finished(run):
                # After a partial `dvc pull` the tables can be here without the weights.
                present = [path for path in system.files if path.exists()]
                seconds = timing.seconds if timing else None
                self.fill(run, system.parameters, _rows(system.points, seconds), present, "checkpoints")
                self.finish(run, seconds=seconds or 0)
            for other in namesakes:
                if other is not found and not is_deleted(other):
                    self.client.delete_run(other.info.run_id)

    def attach_figures(self, parent: Run, results: StudyResults) -> None:
        folder = results.folder / "figures"
        seal = verified_seal(folder)
        # Not the digest alone, which marks the untitled figures in older stores.
        if seal and parent.data.tags.get(FIGURES_TAG) != (content := fingerprint([seal["digest"], "titled"])):
            from infoatoms.tracking.figures import save_titled_figures  # it loads matplotlib

            with TemporaryDirectory() as out:
                self.fill(parent, {}, files=save_titled_figures(folder, Path(out)), folder="figures")
            self.client.set_tag(parent.info.run_id, FIGURES_TAG, content)


def _rows(points: pd.DataFrame, seconds: float | None) -> list[tuple[str, float, int]]:
    """Last steps first, which spares MLflow from replacing each metric's latest value at every point."""
    ordered = points[POINT].sort_values("training_step", ascending=False, kind="stable")
    rows = list(ordered.itertuples(index=False))
    return rows if seconds is None else [*rows, (TRAINING_SECONDS, seconds, 0)]


def _code_tag(results: StudyResults) -> dict[str, str]:
    """What decided the results besides their settings. Release 0.1 did not record it."""
    code = [results.description[name] for name in ("revisions", "user_files") if name in results.description]
    return {CODE_TAG: fingerprint(code)} if code else {}


def _differs_in_seeds_alone(parent: Run, results: StudyResults) -> bool:
    seeding = dict.fromkeys(["seeds", "first_seed"])
    same_settings = parent.data.params | seeding == as_params(results.description["settings"]) | seeding
    codes = {parent.data.tags.get(CODE_TAG), _code_tag(results).get(CODE_TAG)} - {None}
    return same_settings and len(codes) <= 1
