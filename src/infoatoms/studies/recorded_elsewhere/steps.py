"""Reads a system's files into recordings, which the framework then measures."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from infoatoms.errors import InputError
from infoatoms.experiment import Job
from infoatoms.recordings import Recording, TableOptions, read_table
from infoatoms.recordings.storage import EPISODE_COLUMN, FOOTER_KEY
from infoatoms.studies.recorded_elsewhere.pattern import find_files
from infoatoms.studies.recorded_elsewhere.settings import Files, RecordingsStudy


def record(job: Job[RecordingsStudy]) -> None:
    settings, fields = job.study.record, job.condition.values
    for step, path in find_files(settings.files)[job.seeds[0], tuple(fields.items())].items():
        job.save_recording(read_recording(Path(path), settings), step)


def read_recording(path: Path, settings: Files) -> Recording:
    layers = settings.layers or _arrays_in(path, settings)
    options = settings.model_dump(include={"episodes", "dim_order", "sheet"})
    tables = {
        name: read_table(path, TableOptions([columns], [settings.target], given=settings.labels, **options))
        for name, columns in (
            layers.items() if isinstance(layers, dict) else zip(layers, layers, strict=True)
        )
    }
    first = next(iter(tables.values()))
    targets = [np.asarray(column) for _, column in first.target.items()]
    names = ["target"] if len(targets) == 1 else [f"target_{at}" for at in range(len(targets))]
    arrays = {name: _as_numbers(table.sources) for name, table in tables.items()}
    labels = {str(name): np.asarray(column) for name, column in first.given.items()}
    return Recording(arrays, episodes=first.episodes, labels=labels | dict(zip(names, targets, strict=True)))


def _as_numbers(units: pd.DataFrame) -> np.ndarray:
    return units.apply(lambda unit: unit.cat.codes if unit.dtype == "category" else unit).to_numpy()


def _arrays_in(path: Path, settings: Files) -> list[str]:
    if path.suffix == ".npz":
        with np.load(path) as archive:
            names = [name for name in archive if archive[name].ndim > 1]
    elif path.suffix == ".parquet" and FOOTER_KEY in (pq.read_metadata(path).metadata or {}):
        names = list(Recording.load(path))
    else:
        names = []
    taken = (settings.target, settings.episodes, EPISODE_COLUMN, *settings.labels)
    if layers := [name for name in names if name not in taken]:
        return layers
    raise InputError(f"Name the layers of {path} under `record.layers`, as arrays or globs of columns.")
