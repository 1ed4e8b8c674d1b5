"""Reading the chosen columns of a Parquet file, and any column that has a type of its own."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from infoatoms.errors import InputError
from infoatoms.recordings import storage
from infoatoms.recordings.columns import Cells, Column, TableOptions, check_size, choose
from infoatoms.recordings.spelling import ColumnReader, find_decimal_mark

SAMPLE_CELLS = 1000
LIST_TYPES = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)


def read_parquet(path: Path, options: TableOptions) -> Cells:
    with pq.ParquetFile(path, page_checksum_verification=True) as file:
        schema, arrays = file.schema_arrow, {}
        if storage.FOOTER_KEY in (file.metadata.metadata or {}):
            footer = storage.read_footer(file, path)
            arrays = {name: storage.unit_columns(name, width) for name, width in footer["arrays"]}
        lists = {
            field.name: _list_columns(file, field.name)
            for field in schema
            if isinstance(field.type, LIST_TYPES)
        }
        index_columns = [name for name in schema.names if name.startswith("__index_level_")]
        plain = [name for name in schema.names if name not in lists and name not in index_columns]
        names = plain + [name for columns in lists.values() for name in columns]
        choice = choose(options, names, arrays | lists)
        choice.check_unambiguous(names)
        check_size(file.metadata.num_rows, len(choice.names))
        wanted, as_labels = set(choice.names), {*choice.labels, *choice.episodes}
        found = {name: file.read([name])[name] for name in plain if name in wanted}
        for name, parts in lists.items():
            if wanted.intersection(parts):
                found.update(_split_lists(name, file.read([name])[name], parts))
    columns = {name: _from_arrow(name, found.pop(name), options, name in as_labels) for name in choice.names}
    return Cells(choice, columns)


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
        reader = ColumnReader(name, options.decimal or find_decimal_mark(sample, ","), as_labels)
        first_row = 1
        for chunk in cells.chunks:
            reader.add(chunk, first_row + np.arange(len(chunk)))
            first_row += len(chunk)
        return reader.finish()
    has_missing_booleans = pa.types.is_boolean(kind) and cells.null_count > 0
    if pa.types.is_decimal(kind) or pa.types.is_null(kind) or has_missing_booleans:
        cells = cells.cast(pa.float64())
    values = cells.to_numpy()
    pa.default_memory_pool().release_unused()
    return _checked(name, values, as_labels)


def _checked(name: str, values: np.ndarray, as_labels: bool) -> Column:
    if values.dtype.kind not in "biuf":
        raise InputError(f"Column {name!r} holds {values.dtype}, not real numbers or text. Convert it first.")
    return pd.Categorical(values).rename_categories(str) if as_labels else values


def from_numpy(name: str, cells: np.ndarray, options: TableOptions, as_labels: bool) -> Column:
    if cells.dtype.kind == "S" or (cells.dtype == object and isinstance(cells[0], bytes)):  # HDF5's text
        cells = np.char.decode(cells.astype(bytes), options.encoding)
    if cells.dtype.kind != "U":
        return _checked(name, cells.astype(cells.dtype.newbyteorder("="), copy=False), as_labels)
    return _from_arrow(name, pa.chunked_array([cells.astype(str)]), options, as_labels)
