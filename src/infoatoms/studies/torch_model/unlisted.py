"""Files of the lab that the user's functions read, though the settings do not list them.

A step notes each one's checksum when it is first read. While the file stays so, it is no part of any hash,
so a dataset that a function downloads redoes nothing. Once it differs, it counts as if it were listed.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

from infoatoms.experiment.base import Job, Step
from infoatoms.experiment.tracing import is_users
from infoatoms.experiment.units import Workspace
from infoatoms.experiment.user_files import checksums_of
from infoatoms.files import read_versioned_json, write_json

LAB = Workspace(Path())
_opened: ContextVar[set[Path] | None] = ContextVar("opened", default=None)


def changed_files(module: str, step: Step, listed: Iterable[str]) -> list[str]:
    first = _noted(module, step)
    present = [(name, Path(name)) for name in _unlisted(first, listed) if Path(name).is_file()]
    return [name for name, checksum in checksums_of(present) if checksum != first[name]]


@contextmanager
def noting_reads(job: Job, step: Step) -> Iterator[None]:
    """A file that changes during the block is taken for its own, such as a log or the best weights so far."""
    _install_hook()
    module, started = job.study.train.module, job.out.stat().st_mtime_ns  # by the disk's clock
    token = _opened.set(opened := set[Path]())
    try:
        yield
    finally:
        _opened.reset(token)
    paths = [path.relative_to(Path.cwd()) for path in opened if path.is_relative_to(Path.cwd())]
    names = {path.as_posix() for path in paths if _is_data(path) and path.stat().st_mtime_ns < started}
    if new := _unlisted(names - _noted(module, step).keys(), job.study.listed_files(step)):
        checksums = dict(checksums_of([(name, Path(name)) for name in new]))
        with LAB.lock("reads"):
            write_json(_notes(module, step), {"format_version": 1, "files": checksums | _noted(module, step)})


@cache
def _install_hook() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or (opened := _opened.get()) is None:
            return
        file, _, flags = arguments
        if not isinstance(file, int) and not flags & os.O_WRONLY:
            opened.add(_absolute(os.fsdecode(file)))

    sys.addaudithook(hook)  # it cannot be removed


def _is_data(path: Path) -> bool:
    is_cache = any(part.startswith(".") or part == "__pycache__" for part in path.parts)
    is_ours = path.is_relative_to(LAB.store)
    return (
        not is_cache and not is_ours and path.suffix != ".py" and path.is_file() and is_users(path.absolute())
    )


def _unlisted(names: Iterable[str], listed: Iterable[str]) -> list[str]:
    roots = list(map(_absolute, listed))
    return sorted(name for name in names if not any(map(_absolute(name).is_relative_to, roots)))


def _absolute(name: str) -> Path:
    """Links are not followed, since a lab's data is often a link to another disk."""
    return Path(os.path.normpath(Path(name).absolute()))


def _notes(module: str, step: Step) -> Path:
    """In the store, since the units that were made from the first versions must not outlast these."""
    return LAB.store / "reads" / f"{module}.{step}.json"


def _noted(module: str, step: Step) -> dict[str, str]:
    path = _notes(module, step)
    return read_versioned_json(path, 1)["files"] if path.exists() else {}
