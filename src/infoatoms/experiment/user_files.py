"""The user's own code and files that decide a unit, as checksums for its hash."""

from __future__ import annotations

import importlib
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
from typing import Any

from infoatoms.errors import InfoatomsError, InputError
from infoatoms.experiment.sealed import file_hash, fingerprint
from infoatoms.experiment.tracing import INSTALLED
from infoatoms.files import write_json

# The name and checksum of each file. Names hold no folder, so that a lab can move.
Checksums = tuple[tuple[str, str], ...]
Files = list[tuple[str, Path]]
FAILED = "(failed to load)", Path(os.devnull)


@dataclass(frozen=True)
class UserInputs:
    """The code and files of yours that a step uses, as `Study.user_inputs` returns them.

    Their checksums join the step's hash, so a change to any of them redoes the step.

    Attributes
    ----------
    paths
        Files, or folders of them.
    rehearsal
        A `module:function` that briefly uses your code as the step would. It is called in a separate process,
        and the modules of yours that it imports and the files that they read are counted.
    arguments
        The arguments of that function, as a JSON list.
    modules
        Modules, counted with the modules of yours that they import and the files read meanwhile. The
        study's own module need not be listed.

    Notes
    -----
    A module is yours unless it belongs to Python or was installed from a package index. Imports inside
    functions count. If your code lists a folder and opens a file in it, every file there with the same suffix
    counts. A file that your code also writes, such as a log, does not.

    Examples
    --------
    >>> from infoatoms.experiment import Study
    >>> class Survey(Study):
    ...     def user_inputs(self, step):
    ...         return UserInputs(paths=("answers.csv",))
    >>> Survey(kind="survey:Survey").user_inputs("train").paths
    ('answers.csv',)
    """

    paths: tuple[str, ...] = ()
    rehearsal: str | None = None
    arguments: str = "[]"
    modules: tuple[str, ...] = ()

    def files(self, traces: Path | None = None) -> Files:
        """List the name and path of each file that counts.

        Parameters
        ----------
        traces
            A folder that remembers the modules' files, so that later commands need not import them.
        """
        listed = [entry for path in self.paths for entry in _files_under(Path(path))]
        imported = [_imported(name, traces) for name in self.modules]
        traced = _traced(self.rehearsal, self.arguments) if self.rehearsal else []
        return listed + traced + sorted({entry for files in imported for entry in files})

    def checksums(self) -> Checksums:
        """List the name and SHA-256 of each file that counts."""
        return checksums_of(self.files())


def files_named_in(options: Any) -> tuple[str, ...]:
    """The texts anywhere in some options that name a file."""
    # Path.is_file would raise on a text that is too long for a name.
    return tuple(filter(os.path.isfile, _texts_in(options)))


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(each)


def make_importable(folder: Path) -> None:
    """Let a lab's modules be imported: ahead of installed packages, but never of the standard library."""
    if (entry := str(folder.resolve())) not in sys.path:
        installed = (at for at, each in enumerate(sys.path) if Path(each).name in INSTALLED)
        sys.path.insert(next(installed, len(sys.path)), entry)
    importlib.invalidate_caches()


def _files_under(path: Path) -> Files:
    if path.is_file():
        return [(path.name, path)]
    if not path.is_dir():
        raise InputError(f"A study depends on {path}, which is not there. Paths start from {Path.cwd()}.")
    named = ((each.relative_to(path).as_posix(), each) for each in path.rglob("*") if each.is_file())
    return sorted((name, each) for name, each in named if "__pycache__" not in each.parts)


def checksums_of(files: Files) -> Checksums:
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
    if key in _traces and checksums_of(_traces[key][0]) == _traces[key][1]:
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
        return [*files, FAILED]
    _traces[key] = files, checksums_of(files)
    return files


def _imported(module: str, traces: Path | None) -> Files:
    path = traces / f"{fingerprint([module, str(Path.cwd()), sys.path])}.json" if traces else None
    if path and path.is_file():
        known = json.loads(path.read_bytes())
        files = [(name, Path(file)) for name, file in known["files"]]
        if known["state"] == _state_of(files):
            return files
    files = _traced("importlib:import_module", json.dumps([module]))
    if path and files and FAILED not in files:
        write_json(path, {"files": [(name, str(file)) for name, file in files], "state": _state_of(files)})
    return files


def _state_of(files: Files) -> str:
    """With the names of their like, since a new file beside them may be imported or read too."""
    alike = {each.name for _, path in files for each in path.parent.glob(f"*{path.suffix}")}
    return fingerprint([checksums_of(files), sorted(alike)])


_first_used: dict[Path, str] = {}


@contextmanager
def unchanged(inputs: UserInputs, planned: Checksums, located: Files | None = None) -> Iterator[None]:
    """Refuse what the block makes, unless this process has just the files that the unit was planned with.

    `located` are those files, on the machine that planned it. That spares each worker a trace.
    """
    files = inputs.files() if located is None else located

    def check() -> None:
        if differing := set(checksums_of(files)) ^ set(planned):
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
