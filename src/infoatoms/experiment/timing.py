"""`data/units/times/`: when each step ran. Kept apart, so that a step's own files are the same every time."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from infoatoms.errors import InputError
from infoatoms.files import read_versioned_json, write_json

FORMAT_VERSION = 1


class Timing(NamedTuple):
    started: float  # in seconds since 1970
    seconds: float


@contextmanager
def timed(folder: Path) -> Iterator[None]:
    """Keep the time of the block that makes a step's `folder`, if it succeeds."""
    started, clock = time.time(), time.perf_counter()
    yield
    save_timing(folder, Timing(started, time.perf_counter() - clock))


def save_timing(folder: Path, timing: Timing) -> None:
    write_json(_timing_file(folder), {"format_version": FORMAT_VERSION, **timing._asdict()})


def timing_of(folder: Path) -> Timing | None:
    """None for a step that came from DVC or from an earlier release, or if its file is damaged."""
    try:
        stored = read_versioned_json(_timing_file(folder), FORMAT_VERSION)
        return Timing(float(stored["started"]), float(stored["seconds"]))
    except (OSError, InputError, KeyError, TypeError, ValueError):
        return None


def _timing_file(folder: Path) -> Path:
    return folder.parents[2] / "times" / folder.parent.name / f"{folder.name}.json"
