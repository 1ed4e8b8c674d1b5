"""Gets units of work done, wherever they run, with a progress bar."""

from __future__ import annotations

import errno
import traceback
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, as_completed
from itertools import count

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from infoatoms.errors import InfoatomsError
from infoatoms.experiment.base import Step
from infoatoms.experiment.tracing import is_users
from infoatoms.experiment.units import Unit, Workspace, complete, finished_steps
from infoatoms.pipeline import mirrors

# Told of each unit as it ends, with the reason if it failed.
OnEnd = Callable[[Unit, str | None], None]
# Carries units out, up to and including a step.
Runner = Callable[[Workspace, Sequence[Unit], Step, OnEnd], None]

console = Console(stderr=True, markup=False, highlight=False)


def progress_bars() -> Progress:
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    return Progress(*columns, TimeElapsedColumn(), console=console, disable=not console.is_terminal)


def attempt(workspace: Workspace, unit: Unit, last: Step) -> str | None:
    """Complete a unit. A failure of its own, such as divergence, is returned so that the others go on."""
    try:
        complete(workspace, unit, last)
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        in_users_code = any(is_users(frame.filename) for frame in frames)
        if isinstance(error, InfoatomsError) and not in_users_code:
            return str(error)
        if isinstance(error, OSError) and (not in_users_code or error.errno in (errno.ENOSPC, errno.EDQUOT)):
            raise  # the disk's fault, which would fail every other unit too
        return f"\n{traceback.format_exc()}"
    return None


def run_on_pool(
    pool: Executor, workspace: Workspace, units: Sequence[Unit], last: Step, on_end: OnEnd
) -> None:
    futures = {pool.submit(attempt, workspace, unit, last): unit for unit in units}
    for future in as_completed(futures):
        on_end(futures[future], future.result())


def compute(
    workspace: Workspace, units: Sequence[Unit], runner: Runner, last: Step = "measure", ahead: bool = False
) -> list[tuple[Unit, str]]:
    """Do whatever the units still lack, up to `last`. Returns those that failed, with the reasons.

    With `ahead`, a unit that needs work goes on through its later steps too. Only the store gets those, and a
    failure in them is left for whoever asks for them.
    """
    furthest: Step = "measure" if ahead else last

    def unfinished(candidates: Sequence[Unit]) -> list[Unit]:
        return [unit for unit in candidates if last not in finished_steps(workspace, unit, last)]

    for unit in (pending := unfinished(units)):
        mirrors.restore(workspace, unit, furthest)
    pending = unfinished(pending)
    failures = _carry_out(workspace, pending, runner, last, furthest) if pending else []
    failed = [unit for unit, _ in failures]
    mirrors.show(workspace, [unit for unit in units if unit not in failed], last)
    return failures


def _carry_out(
    workspace: Workspace, pending: list[Unit], runner: Runner, last: Step, furthest: Step
) -> list[tuple[Unit, str]]:
    pending.sort(key=lambda unit: -unit.study.relative_cost())  # no core is left alone with a long one
    failures, ended = [], count(1)
    with progress_bars() as progress:
        totals = Counter(unit.name for unit in pending)
        bars = {name: progress.add_task(name, total=total) for name, total in totals.items()}

        def on_end(unit: Unit, failure: str | None) -> None:
            progress.advance(bars[unit.name])
            if failure and furthest != last and last in finished_steps(workspace, unit, last):
                failure = None
            if failure:
                failures.append((unit, failure))
            if progress.disable:
                console.print(f"[{next(ended)}/{len(pending)}] {unit} {'failed' if failure else 'done'}")

        runner(workspace, pending, furthest, on_end)
    return failures


def failure_error(failures: Sequence[tuple[Unit, str]]) -> InfoatomsError:
    lines, shown = [], set()
    for unit, reason in failures:
        is_repeated_traceback = "\n" in reason and reason in shown
        lines.append(f"{unit} failed: {reason.splitlines()[-1] if is_repeated_traceback else reason}")
        shown.add(reason)
    return InfoatomsError("\n".join([*lines, "Whatever finished is stored, and will not be redone."]))
