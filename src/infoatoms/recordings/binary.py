"""Reading the chosen columns of a Parquet or NPZ file."""

from __future__ import annotations

import math
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from infoatoms.errors import InputError
from infoatoms.recordings import storage
from infoatoms.recordings.columns import Cells, Column, TableOptions, check_size, check_unambiguous, choose
from infoatoms.recordings.spelling import ColumnReader, find_decimal_mark

MAX_ARRAY_WIDTH = 10**6
SAMPLE_CELLS = 1000
LIST_TYPES = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)


def read_parquet(path: Path, options: TableOptions) -> Cells:
    with pq.ParquetFile(path, page_checksum_verification=True) as file:
        schema, arrays, notes = file.schema_arrow, {}, []
        if storage.FOOTER_KEY in (file.metadata.metadata or {}):
            footer = storage.read_footer(file, path)
            arrays = {name: storage.unit_columns(name, width) for name, width in footer["arrays"]}
            if footer["has_episodes"] and options.episodes is None:
                options = replace(options, episodes=storage.EPISODE_COLUMN)
                notes.append("The recording has episodes, so its rows are treated as time series.")
        lists = {
            field.name: _list_columns(file, field.name)
            for field in schema
            if isinstance(field.type, LIST_TYPES)
        }
        index_columns = [name for name in schema.names if name.startswith("__index_level_")]
        plain = [name for name in schema.names if name not in lists and name not in index_columns]
        names = plain + [name for columns in lists.values() for name in columns]
        choice = choose(options, names, arrays | lists)
        check_unambiguous(choice, names)
        check_size(file.metadata.num_rows, len(choice.names))
        wanted, as_labels = set(choice.names), {*choice.labels, *choice.episodes}
        found = {name: file.read([name])[name] for name in plain if name in wanted}
        for name, parts in lists.items():
            if wanted.intersection(parts):
                found.update(_split_lists(name, file.read([name])[name], parts))
    columns = {name: _from_arrow(name, found.pop(name), options, name in as_labels) for name in choice.names}
    return Cells(choice, columns, notes=notes)


def _list_columns(file: pq.ParquetFile, name: str) -> list[str]:
    first = next(file.iter_batches(1, columns=[name]), None)
    return storage.unit_columns(name, 0 if first is None else len(first[name][0].as_py() or ()))


def _split_lists(name: str, lists: pa.ChunkedArray, parts: list[str]) -> dict[str, pa.ChunkedArray]:
    if (row := pc.index(pc.not_equal(pc.list_value_length(lists), len(parts)), True).as_py()) >= 0:
        raise InputError(f"The list in row {row + 1} of {name!r} is not {len(parts)} long, as the first is.")
    return {part: pc.list_element(lists, index) for index, part in enumerate(parts)}


def _from_arrow(name: str, cells: pa.ChunkedArray, options: TableOptions, as_labels: bool) -> Column:
    if pa.types.is_dictionary(cells.type):
        cells, as_labels = cells.cast(cells.type.value_type), True
    kind = cells.type
    if pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind):
        cells = cells.cast(pa.string())
        sample = [] if as_labels else cells[:SAMPLE_CELLS].drop_null().to_pylist()
        reader, start = ColumnReader(name, options.decimal or find_decimal_mark(sample, ","), as_labels), 1
        for chunk in cells.chunks:
            reader.add(chunk, np.arange(start, start := start + len(chunk)))
        return reader.finish()
    if (
        pa.types.is_decimal(kind)
        or pa.types.is_null(kind)
        or (pa.types.is_boolean(kind) and cells.null_count)
    ):
        cells = cells.cast(pa.float64())
    values = cells.to_numpy()
    pa.default_memory_pool().release_unused()
    return _checked(name, values, as_labels)


def _checked(name: str, values: np.ndarray, as_labels: bool) -> Column:
    if values.dtype.kind not in "biuf":
        raise InputError(f"Column {name!r} holds {values.dtype}, not real numbers or text. Convert it first.")
    return pd.Categorical(values).rename_categories(str) if as_labels else values


def read_npz(path: Path, options: TableOptions) -> Cells:
    with zipfile.ZipFile(path) as archive:
        shapes = {name[:-4]: _shape(archive, name) for name in archive.namelist() if name.endswith(".npy")}
        if wide := [name for name, shape in shapes.items() if math.prod(shape[1:]) > MAX_ARRAY_WIDTH]:
            raise InputError(
                f"Array {wide[0]!r} has more than {MAX_ARRAY_WIDTH:,} columns. Samples go in rows."
            )
        parts = {
            name: [name] if len(shape) == 1 else storage.unit_columns(name, math.prod(shape[1:]))
            for name, shape in shapes.items()
            if shape
        }
        names = [column for columns in parts.values() for column in columns]
        choice = choose(options, names, parts)
        check_unambiguous(choice, names)
        wanted, as_labels = set(choice.names), {*choice.labels, *choice.episodes}
        rows = {name: shapes[name][0] for name, columns in parts.items() if wanted.intersection(columns)}
        if len(set(rows.values())) > 1:
            raise InputError(f"The arrays have different numbers of rows: {rows}. Samples go along axis 0.")
        check_size(max(rows.values()), sum(len(parts[name]) for name in rows))
        columns = {}
        for name in rows:
            values = _load(archive, name).reshape(rows[name], len(parts[name]))
            for column, cells in zip(parts[name], values.T, strict=True):
                if column in wanted:
                    columns[column] = _from_numpy(column, cells, options, column in as_labels)
    return Cells(choice, columns)


def _shape(archive: zipfile.ZipFile, member: str) -> tuple[int, ...]:
    with archive.open(member) as file:
        is_first_version = np.lib.format.read_magic(file) == (1, 0)
        read = (
            np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0
        )
        return read(file)[0]


def _load(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    with archive.open(f"{name}.npy") as file:
        try:
            values = np.lib.format.read_array(file, allow_pickle=False)
        except ValueError as error:
            if "allow_pickle" not in str(error):
                raise
            raise InputError(
                f"Array {name!r} is stored as a pickle, which could run code and is never loaded. "
                "Save it again as numbers or with `.astype(str)`."
            ) from error
    return values.astype(values.dtype.newbyteorder("="), copy=False)


def _from_numpy(name: str, cells: np.ndarray, options: TableOptions, as_labels: bool) -> Column:
    if cells.dtype.kind not in "US":
        return _checked(name, cells, as_labels)
    return _from_arrow(name, pa.chunked_array([cells.astype(str)]), options, as_labels)
