"""A whole run, from params.yaml to the report. The command line and the Prefect flows both start here."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from infoatoms.files import write_json
from infoatoms.pipeline.compute import Runner, compute, failure_error, run_on_pool
from infoatoms.pipeline.workers import worker_pool
from infoatoms.studies.base import STEPS, Step
from infoatoms.studies.params import Params, load_params
from infoatoms.studies.units import Unit, Workspace, finished_steps, units_of

if TYPE_CHECKING:
    from infoatoms.pipeline.publish import Publication

UNTRAINED = "it has not been trained with these settings. Start with the `train` or the `reproduce` flow."


@dataclass(frozen=True)
class Run:
    params: Params
    workspace: Workspace
    pool: Executor
    runner: Runner

    def units(self, studies: Sequence[str] = (), quick: bool = False, seeds: int | None = None) -> list[Unit]:
        selected = self.params.select(studies, quick, seeds)
        return [unit for name, study in selected.items() for unit in units_of(name, study)]

    def compute(self, units: Sequence[Unit], last: Step) -> None:
        if failures := compute(self.workspace, units, self.runner, last):
            raise failure_error(failures)

    def write_plans(self) -> None:
        """For each study and step, a file that changes only when that step's settings do. DVC watches it."""
        for name in self.params.select():
            units = self.units([name])
            for step in STEPS:
                plan = {**units[0].recipe(step), "seeds": [seed for unit in units for seed in unit.seeds]}
                write_json(self.workspace.root / "data" / "plans" / name / f"{step}.json", plan)

    def reproduce(self, units: Sequence[Unit], quick: bool, show: Callable[[Publication], None]) -> None:
        """Train, record, measure, track and report. What succeeded is shown even if some unit failed."""
        self._conclude(units, compute(self.workspace, units, self.runner), quick, show)

    def evaluate(self, units: Sequence[Unit], quick: bool, show: Callable[[Publication], None]) -> None:
        """As `reproduce`, but a unit that has not been trained fails instead."""
        trained = [unit for unit in units if finished_steps(self.workspace, unit, "train")]
        untrained = [(unit, UNTRAINED) for unit in units if unit not in trained]
        self._conclude(units, untrained + compute(self.workspace, trained, self.runner), quick, show)

    def _conclude(
        self,
        units: Sequence[Unit],
        failures: Sequence[tuple[Unit, str]],
        quick: bool,
        show: Callable[[Publication], None],
    ) -> None:
        failed = [unit for unit, _ in failures]
        if finished := [unit for unit in units if unit not in failed]:
            # Imported late, since DVC's early stages have no use for it.
            from infoatoms.pipeline.publish import collect_all, publish

            # A study that failed whole has only the results of earlier settings, which would mislead.
            lost = {unit.name for unit in failed} - {unit.name for unit in finished}
            shown = {name: study for name, study in self.params.studies.items() if name not in lost}
            with self.workspace.lock("results"):
                collect_all(self.workspace, finished, quick)
                show(publish(self.workspace, replace(self.params, studies=shown), self.pool))
        if failures:
            raise failure_error(failures)


@contextmanager
def open_run(params: Path | str | None = None, out: Path | str = ".") -> Iterator[Run]:
    """Check the settings, and hold the worker processes for as long as the block lasts."""
    workspace = Workspace(Path(out).expanduser().resolve())
    settings = load_params(Path(params) if params else None, workspace.root)
    with worker_pool(settings.execution.workers) as pool:
        runner: Runner = partial(run_on_pool, pool)
        if scheduler := settings.execution.dask_scheduler:
            from infoatoms.pipeline.cluster import run_on_cluster  # Prefect and Dask take seconds to import

            runner = partial(run_on_cluster, scheduler)
        yield Run(settings, workspace, pool, runner)
