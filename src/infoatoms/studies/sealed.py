"""Folders that appear whole or not at all, with a manifest that shows later damage."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from infoatoms.errors import InputError, NewerFormatError
from infoatoms.files import read_versioned_json, write_json

FORMAT_VERSION = 1
MANIFEST = "manifest.json"


def fingerprint(content: Any) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]


def file_hash(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@contextmanager
def sealed_folder(folder: Path, scratch: Path, description: dict[str, Any]) -> Iterator[Path]:
    """Yield an empty `scratch`, which takes the place of `folder` if the block succeeds.

    The caller holds a lock that keeps other writers away from both paths.
    """
    building, replaced = scratch / "new", scratch / "old"
    shutil.rmtree(scratch, ignore_errors=True)
    building.mkdir(parents=True)
    try:
        yield building
        paths = sorted(path for path in building.rglob("*") if path.is_file())
        files = {path.relative_to(building).as_posix(): file_hash(path) for path in paths}
        seal = {"format_version": FORMAT_VERSION, **description, "files": files, "digest": fingerprint(files)}
        write_json(building / MANIFEST, seal)
        folder.parent.mkdir(parents=True, exist_ok=True)
        if os.path.lexists(folder):
            _keep_strangers(folder, building)
            folder.rename(replaced)
        building.rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _keep_strangers(folder: Path, building: Path) -> None:
    """Carry over what the old manifest does not list: those files are the user's, or another step's."""
    try:
        ours = {*read_seal(folder)["files"], MANIFEST}
    except (InputError, FileNotFoundError):
        ours = {MANIFEST}
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        if path.is_file() and name not in ours and not (building / name).exists():
            (building / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, building / name)


def read_seal(folder: Path) -> dict[str, Any]:
    return read_versioned_json(folder / MANIFEST, FORMAT_VERSION)


def verified_seal(folder: Path) -> dict[str, Any] | None:
    """The folder's manifest, or None if the folder is absent or any of its files has changed."""
    try:
        seal = read_seal(folder)
        intact = all(file_hash(folder / name) == digest for name, digest in seal["files"].items())
    except NewerFormatError:
        raise
    except (InputError, FileNotFoundError, KeyError):
        return None
    return seal if intact else None
