"""Rebuilds the views of finished units: result tables, figures, the report and MLflow."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from pathlib import Path

from infoatoms.errors import InfoatomsError
from infoatoms.experiment.claims.settings import AllClaims
from infoatoms.experiment.claims.stored import claims_digest, tally, write_claims
from infoatoms.experiment.params import Params
from infoatoms.experiment.results import StudyResults, stored_results
from infoatoms.experiment.robustness.stored import GroupResults, stored_groups, sweep_digest, sweep_folder
from infoatoms.experiment.sealed import MANIFEST
from infoatoms.experiment.summary import write_summary
from infoatoms.experiment.units import Workspace
from infoatoms.pipeline.compute import console, progress_bars
from infoatoms.report.figures import draw_study, has_exhibits, is_drawn, save_exhibits
from infoatoms.report.page import write_report


@dataclass(frozen=True)
class Publication:
    results: list[StudyResults]
    report: Path
    run_ids: dict[str, str] = field(default_factory=dict)  # each study's run in MLflow
    tracking_problem: str | None = None
    sweeps: list[GroupResults] = field(default_factory=list)
    verdicts: str = ""


def judge_claims(workspace: Workspace, results: Sequence[StudyResults], settings: AllClaims) -> None:
    from infoatoms.report.claims import exhibits  # only a worker needs matplotlib

    entries = write_claims(workspace, results, settings)
    digest = claims_digest(workspace, results, settings)
    save_exhibits(workspace.results / "claims", exhibits(entries), digest)


def draw_sweep(workspace: Workspace, sweeps: Sequence[GroupResults]) -> None:
    from infoatoms.report.sweep import exhibits

    save_exhibits(sweep_folder(workspace), exhibits(sweeps), sweep_digest(sweeps))


def results_in_view(workspace: Workspace, params: Params) -> list[StudyResults]:
    """The stored results of the studies in params.yaml, in its order."""
    results = []
    for folder in (workspace.results / name for name in params.studies):
        if stored := stored_results(folder):
            results.append(stored)
        elif folder.exists():
            console.print(
                f"Left out {folder}, whose files have changed. `infoatoms run {folder.name}` restores it."
            )
    return results


def studies_out_of_view(workspace: Workspace, params: Params) -> list[str]:
    """Studies that have stored results, but no entry in these settings."""
    stored = (path.parent.name for path in workspace.results.glob(f"*/{MANIFEST}"))
    return sorted(set(stored) - params.studies.keys())


def publish(workspace: Workspace, params: Params, pool: Executor, track: bool = True) -> Publication:
    """Bring the figures, the report and MLflow up to date with the stored results.

    The caller holds the workspace's `results` lock.
    """
    results, sweeps = results_in_view(workspace, params), stored_groups(workspace, params)
    if not results and not sweeps:
        raise InfoatomsError(f"There are no results in {workspace.results}. Start with `infoatoms run`.")
    drawings = [pool.submit(draw_study, each) for each in results if not is_drawn(each)]
    if not has_exhibits(workspace.results / "claims", claims_digest(workspace, results, params.claims)):
        drawings.append(pool.submit(judge_claims, workspace, results, params.claims))
    if sweep_folder(workspace).exists() and not has_exhibits(sweep_folder(workspace), sweep_digest(sweeps)):
        drawings.append(pool.submit(draw_sweep, workspace, sweeps))
    write_summary(workspace, results)
    # Logging cannot be split, so it runs here while the workers draw. The report never waits for it.
    aside = ThreadPoolExecutor(1)
    report = aside.submit(_report_when_drawn, workspace, params, results, drawings)
    aside.shutdown(wait=False)
    run_ids, problem = _track(workspace, results, sweeps, drawings) if track else ({}, None)
    return Publication(results, report.result(), run_ids, problem, sweeps, tally(workspace))


def _report_when_drawn(
    workspace: Workspace, params: Params, results: Sequence[StudyResults], drawings: Sequence[Future[None]]
) -> Path:
    for drawing in drawings:
        drawing.result()
    full_run = {name: study.seeds for name, study in params.studies.items() if name in params.outline.studies}
    return write_report(workspace, results, full_run)


def _track(
    workspace: Workspace,
    results: Sequence[StudyResults],
    sweeps: Sequence[GroupResults],
    drawings: Sequence[Future[None]],
) -> tuple[dict[str, str], str | None]:
    from infoatoms.tracking.store import TrackingError, reporting_failure
    from infoatoms.tracking.studies import StudyLogger
    from infoatoms.tracking.sweep import log_sweeps

    try:
        with reporting_failure(), progress_bars() as progress:
            logged = []
            for each in progress.track(results, description="MLflow"):
                logger = StudyLogger(workspace.root, each.study.kind)
                logged.append((logger, logger.log(each), each))
            sweep_runs = log_sweeps(workspace, sweeps)
            wait(drawings)
            for logger, parent, each in logged:
                logger.attach_figures(parent, each)
    except TrackingError as error:
        return {}, str(error)
    return {each.name: parent.info.run_id for _, parent, each in logged} | sweep_runs, None
