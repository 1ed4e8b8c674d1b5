"""A program that calls a function, and lists the user's modules that it imports and the files that they read.

Libraries are left out: the standard library, infoatoms, and whatever was installed from a package index.
"""

from __future__ import annotations

import ast
import json
import os
import pkgutil
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from infoatoms.experiment.garbage import collect_rarely

OURS = Path(__file__).resolve().parents[1]
STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib")).resolve()
INSTALLED = {"site-packages", "dist-packages"}
SYSTEM = [Path("/proc"), Path("/sys"), Path("/dev")]


@cache
def _installed_from_source() -> set[Path]:
    """The files of packages that pip took from a folder or a repository (PEP 610)."""
    files: set[Path] = set()
    for package in metadata.distributions():
        origin = json.loads(package.read_text("direct_url.json") or "{}")
        # conda's packages name the folder in which they were built.
        if origin.keys() & {"dir_info", "vcs_info"} and "conda" not in (package.read_text("INSTALLER") or ""):
            files.update(Path(file.locate()).resolve() for file in package.files or ())
    return files


@cache
def is_users(file: str | Path) -> bool:
    path = Path(file).resolve()
    if not path.is_file() or any(map(path.is_relative_to, [OURS, *SYSTEM])):
        return False
    if INSTALLED.intersection(path.parts):
        return path in _installed_from_source()
    return not path.is_relative_to(STANDARD_LIBRARY)


def users_modules(loaded_before: set[str]) -> dict[str, str]:
    """Each one's file: of those now loaded, and of those that they would import later, inside a function."""
    loaded = (module for name, module in sys.modules.copy().items() if name not in loaded_before)
    pending, found = [getattr(module, "__spec__", None) for module in loaded], {}
    while pending:
        spec = pending.pop()
        if isinstance(spec, ModuleSpec) and spec.name not in found and spec.origin and is_users(spec.origin):
            found[spec.name] = spec.origin
            pending.extend(each for name in _imported_by(spec) for each in _specs_along(name))
    return found


def _imported_by(spec: ModuleSpec) -> Iterator[str]:
    if not spec.origin or not spec.origin.endswith(".py"):
        return
    for node in ast.walk(ast.parse(Path(spec.origin).read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):  # a relative import outside any package, kept as a fallback
                module = resolve_name("." * node.level + (node.module or ""), spec.parent)
                yield from (f"{module}.{alias.name}" for alias in node.names)


def _specs_along(name: str) -> Iterator[ModuleSpec]:
    """Of `a`, `a.b` and `a.b.c`, for as long as they are modules and no library's."""
    parts = name.split(".")
    # Finding a module imports its parents, which may raise anything in a branch that is never taken.
    with suppress(Exception):
        for end in range(1, len(parts) + 1):
            spec = find_spec(".".join(parts[:end]))
            if spec is None or (spec.origin and not is_users(spec.origin)):
                return
            yield spec


class Reads:
    """An audit hook that notes which files are opened or run and which folders listed, and by whose code."""

    def __init__(self) -> None:
        self.callers: dict[Path, set[str]] = defaultdict(set)
        self.written: set[Path] = set()

    def __call__(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "exec" and isinstance(arguments[0], CodeType):  # code may be loaded by its path
            self.callers[Path(arguments[0].co_filename).absolute()].add(arguments[0].co_filename)
        if event not in ("open", "os.listdir", "os.scandir") or isinstance(arguments[0], int | None):
            return
        path = Path(os.fsdecode(arguments[0])).absolute()
        if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
            self.written.add(path)
        frame: FrameType | None = sys._getframe(1)
        # What a library reads while it is being imported is not the importer's doing.
        while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
            self.callers[path].add(frame.f_code.co_filename)
            frame = frame.f_back

    def by_the_user(self) -> set[Path]:
        """Without the files that were written too, such as logs, which would differ in every run."""
        touched = {path for path, callers in self.callers.copy().items() if any(map(is_users, callers))}
        read = set(filter(is_users, touched - self.written))
        # Code that picks a file from a folder may pick any of its like. The lab itself holds too much else.
        picked = {(path.parent, path.suffix) for path in read if path.parent in touched - {Path.cwd()}}
        alike = {each for folder, suffix in picked for each in folder.iterdir() if each.suffix == suffix}
        return read | set(filter(is_users, alike - self.written))


def main(function: str, arguments: str, out: str) -> None:
    collect_rarely()
    loaded, reads = set(sys.modules), Reads()
    sys.addaudithook(reads)
    try:
        pkgutil.resolve_name(function)(*json.loads(arguments))
    finally:
        read, modules = reads.by_the_user(), users_modules(loaded)
        others = [(path.name, str(path)) for path in read - set(map(Path, modules.values()))]
        Path(out).write_text(json.dumps(sorted([*modules.items(), *others])), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
