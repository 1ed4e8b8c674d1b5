"""Units of work on a Dask cluster. Files travel with the tasks, so workers need no shared disk."""

from __future__ import annotations

import pickle
import tempfile
import threading
from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path

from distributed import Client
from prefect import flow, task
from prefect.cache_policies import NO_CACHE
from prefect.context import get_run_context
from prefect.futures import as_completed
from prefect.settings import PREFECT_API_URL, temporary_settings
from prefect_dask import DaskTaskRunner

from infoatoms import __version__
from infoatoms.errors import InfoatomsError
from infoatoms.experiment.base import Step
from infoatoms.experiment.sealed import read_seal, scratch_beside, sealed_folder
from infoatoms.experiment.timing import Timing, save_timing, timing_of
from infoatoms.experiment.units import Unit, Workspace, finished_steps
from infoatoms.pipeline.compute import OnEnd, attempt, console
from infoatoms.pipeline.lab_copy import LabCopy, copy_lab, unpacked

# For each step, its manifest, the bytes of its files and its time.
PackedSteps = dict[Step, tuple[dict, dict[str, bytes], Timing | None]]

CONNECT_SECONDS = 10
# Training seeds torch's global generator, so a worker with several threads takes units in turn.
_one_at_a_time = threading.Lock()
# Prefect sends a flow and its parameters along with every task, so the driver's own objects go by this.
_work: ContextVar[tuple[Workspace, Sequence[Unit], OnEnd]] = ContextVar("work")


def pack(workspace: Workspace, unit: Unit, steps: Sequence[Step]) -> PackedSteps:
    packed: PackedSteps = {}
    for step in steps:
        folder = workspace.folder(unit, step)
        seal = read_seal(folder)
        packed[step] = seal, {name: (folder / name).read_bytes() for name in seal["files"]}, timing_of(folder)
    return packed


def unpack(workspace: Workspace, unit: Unit, packed: PackedSteps) -> None:
    for step, (seal, files, timing) in packed.items():
        folder = workspace.folder(unit, step)
        with workspace.lock_for(folder), sealed_folder(folder, scratch_beside(folder), seal) as out:
            for name, content in files.items():
                (out / name).parent.mkdir(parents=True, exist_ok=True)
                (out / name).write_bytes(content)
            if timing:
                save_timing(folder, timing)


def work_remotely(
    sent: bytes, lab: LabCopy, last: Step, given: PackedSteps, version: str
) -> tuple[PackedSteps, str | None]:
    """The unit is unpickled here, since its study's class may be in the copy of the lab."""
    if version != __version__:
        return {}, f"a worker has infoatoms {__version__} and the driver {version}. Install the same on both."
    with (
        _one_at_a_time,
        tempfile.TemporaryDirectory(prefix="infoatoms-") as folder,
        unpacked(lab, Path(folder, "lab")),
    ):
        workspace, unit = Workspace(Path(folder)), replace(pickle.loads(sent), located={})
        unpack(workspace, unit, given)
        failure = attempt(workspace, unit, last)
        return pack(workspace, unit, finished_steps(workspace, unit, last)[len(given) :]), failure


# Tasks and flows travel to the workers pickled by value, so these two only call functions, which go by name.
@task(name="unit", task_run_name="{label}", cache_policy=NO_CACHE, persist_result=False)
def _unit_task(
    label: str, sent: bytes, lab: LabCopy, last: Step, given: PackedSteps, version: str
) -> tuple[PackedSteps, str | None]:
    return work_remotely(sent, lab, last, given, version)


@flow(name="cluster")
def _cluster_flow(last: Step) -> None:
    _distribute(last)


def run_on_cluster(
    scheduler: str, workspace: Workspace, units: Sequence[Unit], last: Step, on_end: OnEnd
) -> None:
    try:
        with Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False) as client:
            if not client.nthreads():
                console.print(f"The scheduler at {scheduler} has no workers yet. Waiting for some to join.")
    except OSError as error:
        raise InfoatomsError(
            f"No Dask scheduler answers at {scheduler}. Start one, or set `execution.dask_scheduler` to null."
        ) from error

    token = _work.set((workspace, units, on_end))
    try:
        _cluster_flow.with_options(task_runner=DaskTaskRunner(address=scheduler))(last)
    finally:
        _work.reset(token)


def _distribute(last: Step) -> None:
    workspace, units, on_end = _work.get()
    pending = {}
    # Tasks report to this flow's server. Were it temporary and unnamed, each worker would start its own.
    with temporary_settings({PREFECT_API_URL: str(get_run_context().client.api_url)}):
        for unit in units:
            given = pack(workspace, unit, finished_steps(workspace, unit, last))
            sent = str(unit), pickle.dumps(unit), copy_lab(unit)
            pending[_unit_task.submit(*sent, last, given, __version__)] = unit
    for future in as_completed(list(pending)):
        try:
            packed, failure = future.result()
        except Exception as error:  # such as workers that keep dying on it; the other units still count
            packed, failure = {}, f"the cluster could not finish it ({error!r}). See the workers' logs."
        unpack(workspace, pending[future], packed)
        on_end(pending.pop(future), failure)
