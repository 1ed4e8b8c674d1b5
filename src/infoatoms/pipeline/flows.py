"""The Prefect flows. Without PREFECT_API_URL, Prefect starts a temporary server for them by itself."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import pandas as pd
from prefect import flow, get_run_logger, task
from prefect.artifacts import create_link_artifact, create_table_artifact
from prefect.cache_policies import NO_CACHE
from prefect.futures import PrefectFuture, as_completed
from prefect.task_runners import ThreadPoolTaskRunner

from infoatoms.errors import InfoatomsError
from infoatoms.experiment.base import Step
from infoatoms.experiment.summary import summary_table
from infoatoms.experiment.units import Unit, Workspace
from infoatoms.pipeline.compute import OnEnd, attempt
from infoatoms.pipeline.publish import Publication
from infoatoms.pipeline.run import Run, open_run
from infoatoms.pipeline.sweep import run_sweep
from infoatoms.pipeline.workers import stop, worker_count


@flow(name="train")
def train(
    studies: list[str] | None = None,
    quick: bool = False,
    seeds: int | None = None,
    params: str | None = None,
    out: str = ".",
) -> None:
    """Train the studies' networks and agents, and record their activations."""
    with flow_run(params, out) as run:
        run.compute(run.units(studies or (), quick, seeds), "record")


@flow(name="evaluate")
def evaluate(
    studies: list[str] | None = None,
    quick: bool = False,
    seeds: int | None = None,
    params: str | None = None,
    out: str = ".",
) -> None:
    """Decompose the recorded activations, then update MLflow and the report. It trains nothing."""
    with flow_run(params, out) as run:
        run.evaluate(run.units(studies or (), quick, seeds), quick, show_in_prefect)


@flow(name="reproduce")
def reproduce(
    studies: list[str] | None = None,
    quick: bool = False,
    seeds: int | None = None,
    params: str | None = None,
    out: str = ".",
) -> None:
    """Train and evaluate. With no study named: those under `studies`."""
    with flow_run(params, out) as run:
        run.reproduce(run.units(studies or (), quick, seeds), quick, show_in_prefect)


@flow(name="sweep")
def sweep(
    groups: list[str] | None = None,
    against: list[str] | None = None,
    params: str | None = None,
    out: str = ".",
) -> None:
    """Test the claims across architectures and analyses, and try to overturn those in `against`."""
    with flow_run(params, out) as run:
        publication = run_sweep(run, groups or (), against or ())
    overview = pd.concat(group.overview() for group in publication.sweeps).round(3)
    create_table_artifact(overview.to_dict("records"), key="sweep", description="Share of settings")
    show_in_prefect(replace(publication, results=[]))


@contextmanager
def flow_run(params: str | None, out: str) -> Iterator[Run]:
    """A run in which each unit of work is a Prefect task."""
    with open_run(params, out) as run:
        if run.params.execution.dask_scheduler:  # its units are tasks already
            yield run
            return
        # The tasks only wait on the worker processes, which so never pay for importing Prefect.
        threads: ThreadPoolTaskRunner = ThreadPoolTaskRunner(worker_count(run.params.execution.workers))
        with threads:
            try:
                yield replace(run, runner=partial(_run_as_tasks, threads, run.pool))
            finally:
                stop(run.pool)  # or, after Ctrl-C, the threads would wait for their units to end


def _run_as_tasks(
    threads: ThreadPoolTaskRunner,
    pool: Executor,
    workspace: Workspace,
    units: Sequence[Unit],
    last: Step,
    on_end: OnEnd,
) -> None:
    @task(name="unit", task_run_name="{label}", cache_policy=NO_CACHE, persist_result=False)
    def carry_out(index: int, label: str) -> None:
        if failure := pool.submit(attempt, workspace, units[index], last).result():
            raise InfoatomsError(failure)

    futures: dict[PrefectFuture[None], Unit] = {
        threads.submit(carry_out, {"index": index, "label": str(unit)}): unit
        for index, unit in enumerate(units)
    }
    for future in as_completed(list(futures)):
        try:
            future.result()
        except InfoatomsError as error:
            on_end(futures[future], str(error))
        else:
            on_end(futures[future], None)


def show_in_prefect(publication: Publication) -> None:
    if publication.results:
        rows = summary_table(publication.results).round(3).astype(object).fillna("").to_dict("records")
        create_table_artifact(rows, key="summary", description="Means at the last checkpoint")
    for name, link in publication.run_links.items():
        create_link_artifact(link, link_text=f"{name} in MLflow", description=f"MLflow run of {name}")
    get_run_logger().info("Report: %s", publication.report)
    if publication.tracking_problem:
        get_run_logger().warning("%s", publication.tracking_problem)
