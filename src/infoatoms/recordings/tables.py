"""Reading sources and a target from a user's file, whatever its format."""

from __future__ import annotations

import codecs
import pkgutil
import zipfile
import zlib
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from infoatoms.errors import InputError
from infoatoms.recordings.columns import Cells, Column, TableOptions

# Each format's reader, which is imported only when it is needed, and the options that are its own.
FORMATS = {
    (".parquet", ".pq"): ("binary:read_parquet", []),
    (".npy",): ("containers:read_npy", ["dim_order"]),
    (".npz",): ("containers:read_npz", ["dim_order"]),
    (".mat",): ("containers:read_mat", ["dim_order"]),
    (".h5", ".hdf5", ".hdf"): ("containers:read_hdf5", ["dim_order"]),
    (".xlsx", ".xlsm", ".xls", ".ods"): ("workbook:read_workbook", ["header", "row_names", "sheet"]),
}
TEXT = ("delimited:read_text", ["header", "row_names"])
UNREAD_SUFFIXES = (".pkl", ".pickle", ".pt", ".json", ".zip")


@dataclass(frozen=True)
class Table:
    r"""The complete rows of the columns that `read_table` was asked for. Text is categorical.

    Attributes
    ----------
    sources, target
        A data frame each.
    episodes
        Each row's episode, numbered from 0, or None.
    notes
        What was left out or assumed, as sentences for the user.
    given, rivals
        A data frame each, which has no columns unless some were chosen.
    stretches
        Like `episodes`, but cut wherever rows were left out, so that no lag reaches across a gap.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from infoatoms.recordings import TableOptions, read_table
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "table.csv")
    ...     _ = path.write_text("a,b,y\n1,2,0\n3,,1\n")
    ...     table = read_table(path, TableOptions(["a", "b"], ["y"], drop_missing=True))
    >>> table.notes
    ['Left out 1 of 2 rows, which have missing values.']
    """

    sources: pd.DataFrame
    target: pd.DataFrame
    episodes: np.ndarray | None
    notes: list[str]
    given: pd.DataFrame
    rivals: pd.DataFrame
    stretches: np.ndarray | None


def read_table(path: str | PathLike[str], options: TableOptions) -> Table:
    r"""Read the chosen columns of a text, Excel, Parquet, NumPy, MATLAB or HDF5 file.

    This is the reader of `infoatoms pid`. No pickle is ever loaded.

    Parameters
    ----------
    path
        The file. Its suffix gives the format, and an unknown suffix means text.
    options
        The columns, and whatever the file leaves open.

    Returns
    -------
    Table
        The columns by their roles.

    Raises
    ------
    InputError
        If the file is damaged or can be read in more than one way. The message names the row or the value,
        and the option that settles it.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from infoatoms.recordings import TableOptions, read_table
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "table.csv")
    ...     _ = path.write_text("h0;h1;label\n0,5;2;cat\n1,5;3;dog\n")
    ...     table = read_table(path, TableOptions(["h*"], ["label"]))
    >>> table.sources.to_numpy().tolist()
    [[0.5, 2.0], [1.5, 3.0]]
    """
    path = Path(path)
    try:
        return _complete_rows(_read_cells(path, options), options.drop_missing)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {options.encoding} text ({error}). Save it as 'CSV UTF-8', or name its encoding: "
            "Excel's plain CSV needs --encoding cp1252, and its Unicode text --encoding utf-16."
        ) from error
    except PermissionError as error:
        raise InputError(f"{path} may not be read. Close it elsewhere, or check its permissions.") from error
    except (pa.ArrowException, zipfile.BadZipFile, zlib.error, OSError, EOFError, ValueError) as error:
        raise InputError(
            f"{path} is truncated, damaged or not what its suffix says ({error}). Save it again."
        ) from error


def _read_cells(path: Path, options: TableOptions) -> Cells:
    suffix = path.suffix.lower()
    if not path.is_file():
        raise InputError("There is no such file. Check the path.")
    if suffix in UNREAD_SUFFIXES:
        raise InputError(f"{suffix} files are not read. Save the table as CSV, Parquet, NPZ or HDF5.")
    if options.decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark is '.' or ',', not {options.decimal!r}.")
    try:
        codecs.lookup(options.encoding)
    except LookupError as error:
        raise InputError(
            f"There is no encoding {options.encoding!r}. Try utf-8, utf-16 or cp1252."
        ) from error
    reader, its_options = next((FORMATS[suffixes] for suffixes in FORMATS if suffix in suffixes), TEXT)
    for name in ("header", "row_names", "sheet", "dim_order"):
        if getattr(options, name) != getattr(TableOptions, name) and name not in its_options:
            raise InputError(f"--{name.replace('_', '-')} does not apply to this kind of file. Leave it out.")
    cells = pkgutil.resolve_name(f"infoatoms.recordings.{reader}")(path, options)
    if options.episodes is None and cells.choice.episodes:
        found = repr(cells.choice.episodes[0])
        cells.notes.append(
            f"The episodes are {found}. Pass --episodes to name another column, or '' for none."
        )
    return cells


def _complete_rows(cells: Cells, drop_missing: bool) -> Table:
    columns, notes = cells.columns, list(cells.notes)
    keep = np.ones(len(next(iter(columns.values()))), dtype=bool)
    for name, column in columns.items():
        is_absent = column.isna() if isinstance(column, pd.Categorical) else ~np.isfinite(column)
        if is_absent.any() and not drop_missing:
            first = is_absent.argmax()
            raise InputError(
                f"Column {name!r} is missing or infinite in {is_absent.sum():,} of {len(keep):,} rows, "
                f"first in row {first + 1 if cells.row_numbers is None else cells.row_numbers[first]}. "
                "Fill them in, or pass --drop-missing to leave those rows out. If a word such as NA is a "
                f"category there, pass --labels {name!r}."
            )
        keep &= ~is_absent
    if not keep.any():
        raise InputError("No row has a value in every chosen column.")
    if not keep.all():
        notes.append(f"Left out {(~keep).sum():,} of {len(keep):,} rows, which have missing values.")
        for name in columns:
            columns[name] = columns[name][keep]

    choice = cells.choice
    target, by, given, rivals = (
        pd.DataFrame({name: columns[name] for name in part})
        for part in (choice.target, choice.episodes, choice.given, choice.rivals)
    )
    episodes = None
    if choice.episodes:
        episodes = by.groupby(choice.episodes, sort=False, observed=True).ngroup().to_numpy()
    stretches = episodes
    if not keep.all():
        stretches = np.cumsum(~keep, dtype=np.int64)[keep] * len(keep) + (0 if episodes is None else episodes)
    sources = _moved_into_frame(columns, choice.sources)
    return Table(sources, target, episodes, notes, given, rivals, stretches)


def _moved_into_frame(columns: dict[str, Column], names: list[str]) -> pd.DataFrame:
    """Columns of one type become one block, which NumPy can use without a second copy of the table."""
    dtype, *others = {columns[name].dtype for name in names}
    if others or not isinstance(dtype, np.dtype):
        return pd.DataFrame({name: columns[name] for name in names}, copy=False)
    block = np.empty((len(names), len(columns[names[0]])), dtype)
    for index, name in enumerate(names):
        block[index] = columns.pop(name)
        pa.default_memory_pool().release_unused()
    return pd.DataFrame(block.T, columns=names, copy=False)
