"""A whole run, from params.yaml to the report. The command line and the Prefect flows both start here."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Container, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from infoatoms.errors import InputError
from infoatoms.experiment.base import STEPS, Step
from infoatoms.experiment.params import Params, load_params
from infoatoms.experiment.sealed import fingerprint
from infoatoms.experiment.units import Unit, Workspace, finished_steps, units_of
from infoatoms.files import write_json
from infoatoms.pipeline import mirrors
from infoatoms.pipeline.compute import OnEnd, Runner, compute, console, failure_error, run_on_pool
from infoatoms.pipeline.workers import worker_pool

if TYPE_CHECKING:
    from infoatoms.experiment.results import StudyResults
    from infoatoms.pipeline.publish import Publication

UNTRAINED = "it has not been trained with these settings. Start with the `train` or the `reproduce` flow."


@dataclass(frozen=True)
class Run:
    params: Params
    workspace: Workspace
    pool: Executor
    runner: Runner
    keep_larger: bool = True  # whether results/ keeps a larger run of the same settings

    def units(self, studies: Sequence[str] = (), quick: bool = False, seeds: int | None = None) -> list[Unit]:
        selected = self.params.select([studies] if isinstance(studies, str) else studies, quick, seeds)
        return [
            unit for name, study in selected.items() for unit in units_of(name, study, self.workspace.traces)
        ]

    def compute(self, units: Sequence[Unit], last: Step, ahead: bool = False) -> None:
        if failures := compute(self.workspace, units, self.runner, last, ahead):
            raise failure_error(failures)

    def stage(self, units: Sequence[Unit], step: Step, ahead: bool = False) -> None:
        """Carry out a step, and leave just these units where DVC versions them."""
        self.compute(units, step, ahead)
        mirrors.show_only(self.workspace, units, step)

    def write_plans(self) -> None:
        """For each study and step, a file that changes only with what decides that step. DVC watches it."""
        root = self.workspace.root
        if (root / ".git").exists() and not self.workspace.data.resolve().is_relative_to(root):
            raise InputError(
                "data/ is a link out of this git repository, and DVC versions nothing behind such a link. "
                "Make data/ a folder and link data/units instead, or use `infoatoms run`."
            )
        swept = {name for group in self.params.outline.sweep.groups.values() for name in group.studies}
        for name in self.params.select().keys() | (swept & self.params.studies.keys()):
            units = self.units([name])
            for step in STEPS:
                plan = {**units[0].recipe(step), "seeds": [seed for unit in units for seed in unit.seeds]}
                if any(unit.condition.name or unit.own_files for unit in units):
                    plan["units"] = fingerprint([unit.recipe(step) for unit in units])
                write_json(self.workspace.data / "plans" / name / f"{step}.json", plan)

    def reproduce(self, units: Sequence[Unit], quick: bool, show: Callable[[Publication], None]) -> None:
        """Train, record, measure, track and report. What succeeded is shown even if some unit failed."""
        self._conclude(units, compute(self.workspace, units, self._run_while_mlflow_starts), quick, show)

    def evaluate(self, units: Sequence[Unit], quick: bool, show: Callable[[Publication], None]) -> None:
        """As `reproduce`, but a unit that has not been trained fails instead."""
        trained = [unit for unit in units if finished_steps(self.workspace, unit, "train")]
        untrained = [(unit, UNTRAINED) for unit in units if unit not in trained]
        failures = compute(self.workspace, trained, self._run_while_mlflow_starts)
        self._conclude(units, untrained + failures, quick, show)

    def _run_while_mlflow_starts(
        self, workspace: Workspace, units: Sequence[Unit], last: Step, on_end: OnEnd
    ) -> None:
        """This process only waits for the workers, so it has time to import MLflow and create its store."""
        with ThreadPoolExecutor(1) as aside:
            aside.submit(_start_mlflow, workspace.root)  # logging meets any failure again, and reports it
            self.runner(workspace, units, last, on_end)

    def _conclude(
        self,
        units: Sequence[Unit],
        failures: Sequence[tuple[Unit, str]],
        quick: bool,
        show: Callable[[Publication], None],
    ) -> None:
        failed = [unit for unit, _ in failures]
        finished: dict[str, list[Unit]] = {unit.name: [] for unit in units}
        for unit in units:
            if unit not in failed:
                finished[unit.name].append(unit)
        if any(finished.values()):
            with self.workspace.lock("results"):
                self._publish(finished, quick, show)
        if failures:
            raise failure_error(failures)

    def _publish(
        self, finished: dict[str, list[Unit]], quick: bool, show: Callable[[Publication], None]
    ) -> None:
        # Imported late, since DVC's early stages have no use for them.
        from infoatoms.experiment.results import collect
        from infoatoms.pipeline.precedence import SMALLER_RUNS, is_outranked
        from infoatoms.pipeline.publish import publish

        def only(names: Container[str]) -> Params:
            return replace(self.params, studies={k: v for k, v in self.params.studies.items() if k in names})

        aside, shown, smaller = replace(self.workspace, view=SMALLER_RUNS), set(self.params.studies), []
        for name, units in finished.items():
            if self.keep_larger and is_outranked(self.workspace, self.params, name, units, quick):
                if units:
                    smaller.append(collect(aside, units, quick).name)
            elif units:
                collect(self.workspace, units, quick)
            else:  # it failed whole, and the results of earlier settings would mislead
                shown.remove(name)
        if smaller:
            show(publish(aside, only(smaller), self.pool, track=False))
            console.print(
                f"That was this run of {', '.join(smaller)}. MLflow and the main report keep the larger run, "
                "shown next. `infoatoms run --replace` shows a smaller one there."
            )
        show(publish(self.workspace, only(shown), self.pool))


def _start_mlflow(root: Path) -> None:
    from infoatoms.tracking.store import open_tracker

    if not os.environ.get("MLFLOW_TRACKING_URI"):  # a store elsewhere might keep us waiting
        open_tracker(root)


@contextmanager
def open_run(params: Path | str | None = None, out: Path | str = ".") -> Iterator[Run]:
    """Check the settings, and hold the worker processes for as long as the block lasts."""
    workspace = Workspace(Path(out).expanduser().resolve())
    mirrors.adopt_new(workspace)  # even if the settings then prove wrong
    settings = load_params(Path(params) if params else None, workspace.root)
    with worker_pool(settings.execution.workers) as pool:
        runner: Runner = partial(run_on_pool, pool)
        if scheduler := settings.execution.dask_scheduler:
            from infoatoms.pipeline.cluster import run_on_cluster  # Prefect and Dask take seconds to import

            runner = partial(run_on_cluster, scheduler)
        yield Run(settings, workspace, pool, runner)


def run_studies(
    studies: Sequence[str] | None = None,
    quick: bool = False,
    seeds: int | None = None,
    params: Path | str | None = None,
    out: Path | str = ".",
) -> dict[str, StudyResults]:
    """Train, record, measure, track and report, as `infoatoms run` does, and return the results.

    Finished work is not redone. It starts no Prefect server, unless the settings name a cluster.

    Parameters
    ----------
    studies
        The studies to run, by their names in the settings. By default, those under `studies`.
    quick
        Train on fewer seeds and studies, as set under `quick`.
    seeds
        Seeds per study. By default, as in the settings.
    params
        The settings file. By default, the `params.yaml` in the working folder, or else the one in `out`, or
        else the settings of the two papers.
    out
        The folder that holds `data/`, `results/` and `mlruns/`.

    Returns
    -------
    dict of str to StudyResults
        This run's results, by the name of each study. They read from its folder under `results/`, which the
        next run of that study may replace.

    Raises
    ------
    InputError
        If the settings are wrong. No work is started.
    InfoatomsError
        If some units failed. The others have been stored and reported by then.

    Examples
    --------
    Three seeds of the logic gates, in a folder of their own::

        results = run_studies(["logic-gates"], seeds=3, out="lab")
        synergy = results["logic-gates"].metrics.query("quantity == 'synergy'")
    """
    shown: list[Publication] = []
    with open_run(params, out) as run:
        units = run.units(studies or (), quick, seeds)
        run.reproduce(units, quick, shown.append)
    if problem := shown[-1].tracking_problem:
        warnings.warn(problem, stacklevel=2)
    # A run that is smaller than the stored one is published first, and it is the one to return.
    found = {each.name: each for publication in reversed(shown) for each in publication.results}
    return {unit.name: found[unit.name] for unit in units}
