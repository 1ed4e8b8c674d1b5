"""Finding the arrays in NumPy, MATLAB and HDF5 files. No pickle is ever loaded."""

from __future__ import annotations

import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from infoatoms.errors import InputError
from infoatoms.recordings.arrays import Stored, read_arrays
from infoatoms.recordings.columns import Cells, TableOptions
from infoatoms.recordings.names import UnknownNameError

PICKLED = (
    "is stored as a pickle, which could run code and is never loaded. "
    "Save it again as numbers or with `.astype(str)`."
)


@dataclass(frozen=True)
class _Deferred:
    shape: tuple[int, ...]
    load: Callable[[], np.ndarray]

    def __getitem__(self, key: Any) -> np.ndarray:
        return self.load()[key]


def read_npy(path: Path, options: TableOptions) -> Cells:
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except ValueError as error:
        if "Python objects" in str(error):
            raise InputError(f"The array {PICKLED}") from error
        raise
    return read_arrays(dict(_fields("", array)), options)


def _fields(name: str, array: Any) -> Iterator[tuple[str, Stored]]:
    """The array itself, or each field of a table of records."""
    if array.dtype.names is None:
        yield name, array
    for field in array.dtype.names or ():
        shape = array.shape + array.dtype[field].shape
        yield f"{name}/{field}".lstrip("/"), _Deferred(shape, partial(array.__getitem__, field))


def read_npz(path: Path, options: TableOptions) -> Cells:
    with zipfile.ZipFile(path) as archive:
        arrays = {
            member[:-4]: _Deferred(_npz_shape(archive, member), partial(_npz_load, archive, member))
            for member in archive.namelist()
            if member.endswith(".npy")
        }
        return read_arrays(arrays, options, takes_images=True)


def _npz_shape(archive: zipfile.ZipFile, member: str) -> tuple[int, ...]:
    with archive.open(member) as file:
        if np.lib.format.read_magic(file) == (1, 0):
            return np.lib.format.read_array_header_1_0(file)[0]
        return np.lib.format.read_array_header_2_0(file)[0]


def _npz_load(archive: zipfile.ZipFile, member: str) -> np.ndarray:
    with archive.open(member) as file:
        try:
            return np.lib.format.read_array(file, allow_pickle=False)
        except ValueError as error:
            if "allow_pickle" in str(error):
                raise InputError(f"Array {member[:-4]!r} {PICKLED}") from error
            raise


def read_hdf5(path: Path, options: TableOptions) -> Cells:
    import h5py

    arrays: dict[str, Stored] = {}

    def collect(name: str, node: Any) -> None:
        if isinstance(node, h5py.Group) and _is_data_frame(node):
            arrays.update(_pandas_columns(node, f"{name}/" if len(node.file) > 1 or "/" in name else ""))
        elif isinstance(node, h5py.Dataset) and not _is_data_frame(node.parent):
            arrays.update(_fields(name, node))

    with h5py.File(path, "r") as file:
        file.visititems(collect)
        return read_arrays(arrays, options)


def _is_data_frame(group: Any) -> bool:
    return "pandas_type" in group.attrs and "axis0" in group and "axis1" in group


def _pandas_columns(frame: Any, prefix: str) -> Iterator[tuple[str, Stored]]:
    """The numeric columns that `DataFrame.to_hdf` wrote. `pandas.read_hdf` would unpickle the others."""

    def names(key: str) -> list[str]:
        return [name.decode() if isinstance(name, bytes) else str(name) for name in frame[key][()].tolist()]

    @cache
    def block(number: int) -> np.ndarray:
        return frame[f"block{number}_values"][()]

    def column(name: str, number: int, index: int) -> np.ndarray:
        if block(number).dtype == object:
            raise InputError(f"Column {name!r} is a pickle, which is never loaded. Use `to_parquet`.")
        return block(number)[:, index]

    shape, blocks = frame["axis1"].shape, range(frame.attrs["nblocks"])
    places = {name: (n, index) for n in blocks for index, name in enumerate(names(f"block{n}_items"))}
    for name in names("axis0"):
        yield prefix + name, _Deferred(shape, partial(column, name, *places[name]))


def read_mat(path: Path, options: TableOptions) -> Cells:
    import pymatreader
    from scipy.io.matlab import MatReadError

    try:
        with warnings.catch_warnings(action="ignore"):  # about objects, which matter only if they are chosen
            variables = pymatreader.read_mat(path)
    except (MatReadError, ValueError, TypeError, IndexError) as error:
        raise InputError(
            f"It is damaged or not a binary MAT-file ({error}). Use `save -v7`; or, if it is text, as "
            "from `save -ascii` or Octave's plain `save`, end its name in .txt."
        ) from error
    named = {name: value for name, value in variables.items() if not name.startswith(("__", "#"))}
    try:
        return read_arrays(dict(_matlab_arrays("", named)), options)
    except UnknownNameError as error:
        raise InputError(
            f"{error} MATLAB's tables, strings and categoricals are not read: use `writetable` for those."
        ) from error


def _matlab_arrays(name: str, value: Any) -> Iterator[tuple[str, Stored]]:
    """The arrays within structs. A cell array of equal arrays is one array, with the cells along axis 0."""
    if isinstance(value, dict):
        for field in sorted(value):  # version 7.3 keeps no order
            yield from _matlab_arrays(f"{name}.{field}".lstrip("."), value[field])
    elif hasattr(value, "toarray"):
        shape = tuple(n for n in value.shape if n > 1)
        yield name, _Deferred(shape, lambda: value.toarray().reshape(shape))
    else:
        with suppress(ValueError):  # cells of unequal size
            if (array := np.asarray(value)).dtype != object:
                yield name, array
