"""The user's code and files that travel with a unit to a cluster's worker."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import NamedTuple

from infoatoms.experiment.tracing import INSTALLED
from infoatoms.experiment.units import Unit

LAB = "0"  # stands for the driver's working folder


class LabCopy(NamedTuple):
    files: dict[str, bytes]
    import_from: list[str]


def copy_lab(unit: Unit) -> LabCopy:
    """What lies under the working folder or on the import path. Installed packages stay behind."""
    entries = [*unit.own_inputs.files(), *(entry for files in unit.located.values() for entry in files)]
    paths = {Path(os.path.normpath(path.absolute())) for _, path in entries if path.is_file()}
    paths = {path for path in paths if not INSTALLED.intersection(path.parts)}
    on_path = [Path(each).absolute() for each in sys.path]
    on_path = [folder for folder in on_path if any(path.is_relative_to(folder) for path in paths)]
    roots = [Path.cwd(), *on_path]

    def place(path: Path) -> str | None:
        places = (
            Path(str(at), path.relative_to(root))
            for at, root in enumerate(roots)
            if path.is_relative_to(root)
        )
        return next(map(Path.as_posix, places), None)

    files = {name: path.read_bytes() for path in paths if (name := place(path))}
    return LabCopy(files, list(filter(None, map(place, on_path))))


@contextmanager
def unpacked(lab: LabCopy, folder: Path) -> Iterator[None]:
    """Work in a copy of the lab. Its modules are forgotten afterwards, since the next unit's may be newer."""
    if not lab.files:
        yield
        return
    (folder / LAB).mkdir(parents=True)
    for name, content in lab.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    path, loaded = sys.path.copy(), set(sys.modules)
    sys.path[:0] = [str(folder / name) for name in lab.import_from]
    importlib.invalidate_caches()
    try:
        with chdir(folder / LAB):
            yield
    finally:
        for name in [name for name in sys.modules.keys() - loaded if _lies_in(name, folder)]:
            del sys.modules[name]
        sys.path[:] = path


def _lies_in(module: str, folder: Path) -> bool:
    spec = getattr(sys.modules[module], "__spec__", None)
    places = [spec.origin, *(spec.submodule_search_locations or ())] if spec else []
    return any(Path(place).is_relative_to(folder) for place in places if isinstance(place, str))
