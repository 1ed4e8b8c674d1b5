"""The Prefect flows. Without PREFECT_API_URL, Prefect starts a temporary server for them by itself."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from threading import Event
from typing import Annotated, Any

from prefect import flow, get_run_logger, task
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE
from prefect.futures import as_completed
from prefect.states import Cancelled, State
from prefect.task_runners import ThreadPoolTaskRunner
from pydantic import Field

from infoatoms.errors import InfoatomsError
from infoatoms.experiment.base import Step
from infoatoms.experiment.units import Unit, Workspace
from infoatoms.pipeline.artifact import Page
from infoatoms.pipeline.compute import OnEnd, attempt
from infoatoms.pipeline.publish import Publication
from infoatoms.pipeline.run import Run, open_run
from infoatoms.pipeline.workers import stop, worker_count

# Prefect's forms show these descriptions.
Studies = Annotated[
    list[str] | None,
    Field(description="The studies to run, by their names in the settings. Default: all under `studies`."),
]
Quick = Annotated[bool, Field(description="Real training on fewer seeds and studies, as set under `quick`.")]
Seeds = Annotated[int | None, Field(description="Seeds per study. Default: as in the settings.")]
Groups = Annotated[
    list[str] | None, Field(description="The groups to sweep, of those under `sweep.groups`. Default: all.")
]
Against = Annotated[
    list[str] | None, Field(description="Claims, by name, for which to seek a setting that overturns them.")
]
ParamsFile = Annotated[
    str | None,
    Field(description="The settings file. Default: params.yaml here or in `out`, or else the two papers'."),
]
Out = Annotated[
    str,
    Field(description="The folder for data/, results/ and mlruns/, relative to where the flows are served."),
]


@flow(name="train", description="Train the studies' systems, and record their activations.")
def train(
    studies: Studies = None,
    quick: Quick = False,
    seeds: Seeds = None,
    params: ParamsFile = None,
    out: Out = ".",
) -> None:
    """Train the studies' networks and agents, and record their activations, as a Prefect flow.

    Parameters
    ----------
    studies, quick, seeds, params, out
        As for `run_studies`.

    Examples
    --------
    Train now, and measure later::

        train(studies=["xor2"], seeds=3)
        evaluate(studies=["xor2"], seeds=3)
    """
    with flow_run(params, out) as run, _artifact("training", run) as page:
        page.add_units(units := run.units(studies or (), quick, seeds))
        run.compute(units, "record")
        page.blocks.append("All are trained and recorded. The `evaluate` flow measures and judges them.")


@flow(name="evaluate", description="Measure what is recorded, then update MLflow and the report.")
def evaluate(
    studies: Studies = None,
    quick: Quick = False,
    seeds: Seeds = None,
    params: ParamsFile = None,
    out: Out = ".",
) -> None:
    """Measure the recorded activations, then update MLflow and the report, as a Prefect flow.

    Parameters
    ----------
    studies, quick, seeds, params, out
        As for `run_studies`.

    Raises
    ------
    InfoatomsError
        If some units failed, or have not been trained: it trains nothing. The others are still reported.
    """
    with flow_run(params, out) as run, _artifact("summary", run) as page:
        page.add_units(units := run.units(studies or (), quick, seeds))
        run.evaluate(units, quick, partial(_show, page))


@flow(name="reproduce", description="Train and evaluate.")
def reproduce(
    studies: Studies = None,
    quick: Quick = False,
    seeds: Seeds = None,
    params: ParamsFile = None,
    out: Out = ".",
) -> None:
    """Train and evaluate, as a Prefect flow in which each unit of work is a task.

    Parameters
    ----------
    studies, quick, seeds, params, out
        As for `run_studies`.

    Notes
    -----
    Unless `PREFECT_API_URL` names a server, Prefect starts a temporary one for the first flow of a process.

    A run leaves one artifact, with the means, verdicts and failures of the studies that it ran. It links to
    their MLflow runs and to a copy of the report there: on your tracking server, or at the port that
    `infoatoms ui` uses for the folder. The artifact of `train` only lists its work.

    Examples
    --------
    A quick run of one study::

        reproduce(studies=["logic-gates"], quick=True)
    """
    with flow_run(params, out) as run, _artifact("summary", run) as page:
        page.add_units(units := run.units(studies or (), quick, seeds))
        run.reproduce(units, quick, partial(_show, page))


@flow(name="sweep", description="Test the claims across architectures and analyses.")
def sweep(groups: Groups = None, against: Against = None, params: ParamsFile = None, out: Out = ".") -> None:
    """Test the claims across architectures and analyses, as a Prefect flow.

    Parameters
    ----------
    groups
        The groups to sweep, of those under `sweep.groups`. By default, all.
    against
        Claims, by name, for which to seek a setting that overturns them.
    params, out
        As for `run_studies`.
    """
    from infoatoms.pipeline.sweep import run_sweep  # the other flows need no Optuna or scikit-learn

    with flow_run(params, out) as run, _artifact("sweep", run) as page:
        publication = run_sweep(run, groups or (), against or ())
        page.add_sweeps(publication, groups or ())
        _log(publication)


@contextmanager
def flow_run(params: str | None, out: str) -> Iterator[Run]:
    """A run in which each unit of work is a Prefect task."""
    with open_run(params, out) as run:
        if run.params.execution.dask_scheduler:  # its units are tasks already
            yield run
            return
        # The tasks only wait on the worker processes, which so never pay for importing Prefect.
        threads: ThreadPoolTaskRunner = ThreadPoolTaskRunner(worker_count(run.params.execution.workers))
        stopping = Event()
        with threads:
            try:
                yield replace(run, runner=partial(_run_as_tasks, threads, run.pool, stopping))
            finally:
                stopping.set()
                stop(run.pool)  # or, once cancelled, the threads would wait for their units to end


def _run_as_tasks(
    threads: ThreadPoolTaskRunner,
    pool: Executor,
    stopping: Event,
    workspace: Workspace,
    units: Sequence[Unit],
    last: Step,
    on_end: OnEnd,
) -> None:
    @task(name="unit", task_run_name="{label}", cache_policy=NO_CACHE, persist_result=False)
    def carry_out(index: int, label: str) -> State | None:
        try:
            failure = pool.submit(attempt, workspace, units[index], last).result()
        except Exception:
            if stopping.is_set():
                return Cancelled(message="The run was stopped. Finished steps are kept.")
            raise
        if failure:
            raise InfoatomsError(failure)
        return None

    futures: dict[Any, Unit] = {
        threads.submit(carry_out, {"index": index, "label": str(unit)}): unit
        for index, unit in enumerate(units)
    }
    try:
        for future in as_completed(list(futures)):
            try:
                future.result()
            except InfoatomsError as error:
                on_end(futures[future], str(error))
            else:
                on_end(futures[future], None)
    finally:
        for waiting in futures:  # or each would start, only to report that it was cancelled
            waiting.wrapped_future.cancel()


@contextmanager
def _artifact(key: str, run: Run) -> Iterator[Page]:
    """The page is left even if some units failed, but not by a run that was refused or cancelled."""
    page = Page(run.workspace.root)

    def leave() -> None:
        if page.subjects:
            create_markdown_artifact(page.markdown, key, description=page.title)

    try:
        yield page
    except InfoatomsError as error:
        page.add_failure(error)
        leave()
        raise
    leave()


def _show(page: Page, publication: Publication) -> None:
    page.add_studies(publication)
    _log(publication)


def _log(publication: Publication) -> None:
    get_run_logger().info("Report: %s", publication.report)
    if publication.tracking_problem:
        get_run_logger().warning("%s", publication.tracking_problem)
