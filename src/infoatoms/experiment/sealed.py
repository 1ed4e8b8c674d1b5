"""Folders that appear whole or not at all, with a manifest that shows later damage."""

from __future__ import annotations

import filecmp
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
ABSENT = FileNotFoundError, IsADirectoryError, NotADirectoryError


def fingerprint(content: Any) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]


def file_hash(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def scratch_beside(folder: Path) -> Path:
    """A place from which a rename reaches `folder`, whichever of its parents is a link to another disk."""
    return folder.with_name(f".partial-{folder.name}")


@contextmanager
def sealed_folder(folder: Path, scratch: Path, description: dict[str, Any]) -> Iterator[Path]:
    """Yield an empty folder under `scratch`, which takes the place of `folder` if the block succeeds.

    Both paths are on one disk, and the caller holds a lock that keeps other writers away from them.
    """
    with _replacing(folder, scratch) as building:
        yield building
        files = {name: file_hash(building / name) for name in _files_in(building)}
        seal = {"format_version": FORMAT_VERSION, **description, "files": files, "digest": fingerprint(files)}
        write_json(building / MANIFEST, seal)


def is_mirrored(source: Path, target: Path) -> bool:
    names = [*read_seal(source)["files"], MANIFEST]
    return filecmp.cmpfiles(source, target, names)[0] == names


def mirror(source: Path, target: Path) -> None:
    """Make `target` hold the files of the sealed folder `source`: as hard links, where the disk allows."""
    if is_mirrored(source, target):
        return
    names = [*read_seal(source)["files"], MANIFEST]
    with _replacing(target, scratch_beside(target)) as building:
        for name in names:
            (building / name).parent.mkdir(parents=True, exist_ok=True)
            try:
                (building / name).hardlink_to((source / name).resolve())
            except OSError:
                shutil.copy2(source / name, building / name)


@contextmanager
def _replacing(folder: Path, scratch: Path) -> Iterator[Path]:
    building, replaced = scratch / "new", scratch / "old"
    shutil.rmtree(scratch, ignore_errors=True)
    building.mkdir(parents=True)
    try:
        yield building
        folder.parent.mkdir(parents=True, exist_ok=True)
        if os.path.lexists(folder):
            for name in unlisted_files(folder):
                if not (building / name).exists():
                    (building / name).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy2(folder / name, building / name)
            folder.rename(replaced)
        building.rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def unlisted_files(folder: Path) -> list[str]:
    """The files that the folder's manifest does not list: they are the user's, or another step's."""
    try:
        ours = {*read_seal(folder)["files"], MANIFEST}
    except (InputError, *ABSENT):
        ours = {MANIFEST}
    return [name for name in _files_in(folder) if name not in ours]


def _files_in(folder: Path) -> list[str]:
    names = (path.relative_to(folder).as_posix() for path in sorted(folder.rglob("*")) if path.is_file())
    return [name for name in names if not name.startswith(".partial-")]


def read_seal(folder: Path) -> dict[str, Any]:
    seal = read_versioned_json(folder / MANIFEST, FORMAT_VERSION)
    if not isinstance(seal.get("files"), dict) or seal.get("digest") != fingerprint(seal["files"]):
        raise InputError(f"{folder / MANIFEST} is damaged. Restore it, or run again.")
    return seal


def verified_seal(folder: Path) -> dict[str, Any] | None:
    """The folder's manifest, or None if it is absent or damaged, or any of the files has changed."""
    try:
        seal = read_seal(folder)
        intact = all(file_hash(folder / name) == digest for name, digest in seal["files"].items())
    except NewerFormatError:
        raise
    except (InputError, *ABSENT):
        return None
    return seal if intact else None
