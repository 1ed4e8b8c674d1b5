"""The recording file: plain Parquet with a column per unit, which any table tool can open.

Unit 3 of array `fc1` is the column `fc1_3`. Labels keep their names, and episode ids are `episode_id`.
The footer's `infoatoms` entry is JSON: the format version, each array's width, the labels and the metadata.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from infoatoms.errors import InputError
from infoatoms.files import atomic_path, check_format_version
from infoatoms.recordings.names import listed, match_names

FORMAT_VERSION = 1
FOOTER_KEY = b"infoatoms"
EPISODE_COLUMN = "episode_id"
ROW_GROUP_BYTES = 64 * 2**20  # bounds the memory that saving and loading need beyond the arrays


class Contents(TypedDict):
    """What a file holds: the arguments of `Recording`."""

    arrays: dict[str, np.ndarray]
    episodes: np.ndarray | None
    labels: dict[str, np.ndarray]
    metadata: dict[str, Any]


def unit_columns(name: str, width: int) -> list[str]:
    return [f"{name}_{unit}" for unit in range(width)]


def write_recording(contents: Contents, path: Path) -> None:
    arrays = contents["arrays"]
    footer = {
        "format_version": FORMAT_VERSION,
        "arrays": [[name, values.shape[1]] for name, values in arrays.items()],
        "labels": list(contents["labels"]),
        "has_episodes": contents["episodes"] is not None,
        "metadata": contents["metadata"],
    }
    schema = _as_table(contents, slice(0)).schema
    if repeated := [name for name, count in Counter(schema.names).items() if count > 1]:
        raise InputError(f"The labels {listed(repeated)} clash with the file's own columns. Rename them.")
    step = max(1, ROW_GROUP_BYTES // sum(values.shape[1] * values.itemsize for values in arrays.values()))
    with (
        atomic_path(path) as scratch,
        pq.ParquetWriter(
            scratch,
            schema,
            compression="zstd",
            use_dictionary=[field.name for field in schema if not pa.types.is_floating(field.type)],
            write_statistics=False,
            write_page_checksum=True,
            store_schema=False,
        ) as writer,
    ):
        for start in range(0, len(next(iter(arrays.values()))), step):
            writer.write_table(_as_table(contents, slice(start, start + step)), row_group_size=step)
        writer.add_key_value_metadata({FOOTER_KEY: json.dumps(footer, sort_keys=True)})


def _as_table(contents: Contents, rows: slice) -> pa.Table:
    columns = [(name, values[rows]) for name, values in contents["labels"].items()]
    if contents["episodes"] is not None:
        columns.append((EPISODE_COLUMN, contents["episodes"][rows]))
    for name, values in contents["arrays"].items():
        by_unit = np.ascontiguousarray(values[rows].T, dtype=values.dtype.newbyteorder("="))
        columns += zip(unit_columns(name, len(by_unit)), by_unit, strict=True)
    return pa.table([pa.array(values) for _, values in columns], names=[name for name, _ in columns])


def read_footer(file: pq.ParquetFile, path: Path) -> dict[str, Any]:
    footer = json.loads((file.metadata.metadata or {}).get(FOOTER_KEY, "{}"))
    check_format_version(footer.get("format_version"), FORMAT_VERSION, path)
    return footer


def read_recording(path: Path, arrays: Iterable[str] | None) -> Contents:
    if not path.is_file():
        raise InputError(f"There is no recording at {path}. Check the path.")
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            footer = read_footer(file, path)
            widths = dict(footer["arrays"])
            names = list(widths) if arrays is None else match_names(arrays, list(widths), "recorded array")
            return Contents(
                arrays={name: _read_units(file, unit_columns(name, widths[name])) for name in names},
                episodes=_read_column(file, EPISODE_COLUMN) if footer["has_episodes"] else None,
                labels={name: _read_column(file, name) for name in footer["labels"]},
                metadata=footer["metadata"],
            )
    except (InputError, PermissionError):
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError) as error:
        raise InputError(
            f"{path} is truncated or damaged ({error}). Restore it, or delete it and record again."
        ) from error


def _read_units(file: pq.ParquetFile, columns: list[str]) -> np.ndarray:
    dtype = file.schema_arrow.field(columns[0]).type.to_pandas_dtype()
    values = np.empty((file.metadata.num_rows, len(columns)), dtype)
    start = 0
    for group in range(file.num_row_groups):
        table = file.read_row_group(group, columns)
        values[start : start + len(table)] = np.stack([column.to_numpy() for column in table.columns]).T
        start += len(table)
    return values


def _read_column(file: pq.ParquetFile, name: str) -> np.ndarray:
    column = file.read([name])[name]
    if not pa.types.is_string(column.type):
        return column.to_numpy()
    encoded = column.combine_chunks().dictionary_encode()
    return np.array(encoded.dictionary.to_pylist(), dtype=str)[encoded.indices.to_numpy()]
