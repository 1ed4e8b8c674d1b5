"""The user's own code and files that decide a unit, as checksums for its hash."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from infoatoms.errors import InfoatomsError, InputError
from infoatoms.experiment.sealed import file_hash

# The name and checksum of each file. Names hold no folder, so that a lab can move.
Checksums = tuple[tuple[str, str], ...]
Files = list[tuple[str, Path]]


@dataclass(frozen=True)
class UserInputs:
    """What a step takes from the user, besides its settings."""

    paths: tuple[str, ...] = ()  # files, or folders of them
    # A `module:function` that briefly uses their code as the step would. What it imports and reads counts.
    rehearsal: str | None = None
    arguments: str = "[]"  # of the rehearsal, as JSON

    def files(self) -> Files:
        listed = [entry for path in self.paths for entry in _files_under(Path(path))]
        return listed + (_traced(self.rehearsal, self.arguments) if self.rehearsal else [])

    def checksums(self) -> Checksums:
        return _checksums(self.files())


def _files_under(path: Path) -> Files:
    if path.is_file():
        return [(path.name, path)]
    if not path.is_dir():
        raise InputError(f"A study depends on {path}, which is not there. Paths start from {Path.cwd()}.")
    named = ((each.relative_to(path).as_posix(), each) for each in path.rglob("*") if each.is_file())
    return sorted((name, each) for name, each in named if "__pycache__" not in each.parts)


def _checksums(files: Files) -> Checksums:
    return tuple((name, _checksum(path)) for name, path in files)


def _checksum(path: Path) -> str:
    if not path.is_file():
        return ""
    status = path.stat()
    return _hash_of_version(path.absolute(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@cache
def _hash_of_version(path: Path, *version: int) -> str:
    return file_hash(path)


_traces: dict[tuple[str, ...], tuple[Files, Checksums]] = {}


def _traced(rehearsal: str, arguments: str) -> Files:
    """A sweep asks hundreds of times, so a trace stands until one of its files changes."""
    key = rehearsal, arguments, str(Path.cwd()), *sys.path
    if key in _traces and _checksums(_traces[key][0]) == _traces[key][1]:
        return _traces[key][0]
    # In a new process, since this one may have imported the code already, or an earlier version of it.
    with tempfile.TemporaryDirectory(prefix="infoatoms-trace-") as folder:
        found = Path(folder, "files.json")
        done = subprocess.run(
            [sys.executable, "-P", "-m", "infoatoms.experiment.tracing", rehearsal, arguments, found],
            env={**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        files = (
            [(name, Path(path)) for name, path in json.loads(found.read_bytes())] if found.exists() else []
        )
    if done.returncode:
        # The step will meet the same error and report it. Until then no stored unit may pass for this one.
        return [*files, ("(failed to load)", Path(os.devnull))]
    _traces[key] = files, _checksums(files)
    return files


_first_used: dict[Path, str] = {}


@contextmanager
def unchanged(inputs: UserInputs, planned: Checksums) -> Iterator[None]:
    """Refuse what the block makes, unless this process has just the files that the unit was planned with."""
    files = inputs.files()

    def check() -> None:
        if differing := set(_checksums(files)) ^ set(planned):
            raise InfoatomsError(
                f"{', '.join(sorted({name for name, _ in differing}))} changed since the run started, "
                "or is not the same on every machine. Run again, with the same files everywhere."
            )

    check()
    for name, path in files:
        # Python imports a module once, and a cluster's workers outlive many runs.
        if _first_used.setdefault(path.absolute(), _checksum(path)) != _checksum(path):
            raise InfoatomsError(
                f"this process has loaded an earlier version of {name}. Restart the workers."
            )
    yield
    check()
