"""Users' arrays, lists, data frames and tensors as checked two-dimensional NumPy blocks."""

from collections.abc import Mapping
from itertools import pairwise
from numbers import Integral, Real
from typing import Any

import numpy as np

from infoatoms.errors import InputError


def as_blocks(data: Any, name: str) -> list[np.ndarray]:
    """The columns of `data`, left to right, in (samples, columns) blocks of one type each.

    Only a table of mixed types gives several blocks, so that no label is rounded to a common type.
    """
    if hasattr(data, "iloc") and data.ndim == 2 and len(set(data.dtypes)) > 1:
        return [as_matrix(column, f"{name} column {label!r}") for label, column in data.items()]
    matrix = as_matrix(data, name)
    if matrix.dtype == object:  # some columns may still be numbers
        return [as_matrix(column, name) for column in matrix.T]
    return [matrix]


def read_blocks(table: Any, name: str) -> list[np.ndarray]:
    """A user's table as checked blocks, in which categories are labels."""
    return as_blocks(categories_as_text(table), name)


def as_matrix(data: Any, name: str) -> np.ndarray:
    """`data` as a non-empty (samples, columns) array of finite numbers or labels; a vector is one column."""
    array = data if type(data) is np.ndarray else as_array(data, name)
    if array.ndim not in (1, 2):
        raise InputError(
            f"{name} has shape {array.shape}; pass (samples, variables), or a vector for one variable."
        )
    if array.size == 0:
        raise InputError(f"{name} has no {'columns' if len(array) else 'rows'}; pass at least one.")
    if array.ndim == 1:
        array = array[:, None]
    if array.dtype.kind == "O":
        array = _from_objects(array, name)
    if array.dtype.kind == "c":
        raise InputError(f"{name} is complex; pass its real and imaginary parts as separate columns.")
    if array.dtype.kind in "fmM" and not np.isfinite(array).all():
        _refuse_missing(array, ~np.isfinite(array), name)
    return array


def as_numbers(data: Any, name: str) -> np.ndarray:
    """Like `as_matrix`, for data that must be numeric."""
    array = as_matrix(data, name)
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold numbers, not text or other labels; leave such columns out.")
    return array


def categories_as_text(data: Any) -> Any:
    """Pandas data whose categorical columns will count as labels, even if their categories are numbers."""
    if hasattr(data, "cat"):
        return data.cat.rename_categories(repr)
    if hasattr(data, "rename_categories"):
        return data.rename_categories(repr)
    if hasattr(data, "iloc") and data.ndim == 2 and "category" in map(str, data.dtypes):
        return data.apply(categories_as_text)
    return data


def column_names(data: Any) -> list[str] | None:
    """The column labels of a data frame, or of a two-dimensional xarray."""
    if len(getattr(data, "dims", ())) == 2 and data.dims[1] in getattr(data, "coords", ()):
        return [str(label) for label in np.asarray(data.coords[data.dims[1]])]
    return [str(label) for label in data.columns] if hasattr(data, "columns") else None


def require_same_length(**lengths: int) -> None:
    """Refuse inputs whose numbers of rows differ."""
    if len(set(lengths.values())) > 1:
        found = ", ".join(f"{name} has {length} rows" for name, length in lengths.items())
        raise InputError(f"Lengths differ: {found}. Each needs one row per sample, as (samples, variables).")


def require_same_index(**tables: Any) -> None:
    """Refuse pandas inputs whose indexes differ: pairing rows by label and by position would disagree."""
    indexes = [(name, table.index) for name, table in tables.items() if hasattr(table, "iloc")]
    for (first, reference), (name, index) in pairwise(indexes):
        if len(index) == len(reference) and not index.equals(reference):
            raise InputError(
                f"{first} and {name} have different pandas indexes, so it is open which rows belong "
                f"together. To match them by label pass {name}.loc[{first}.index], or by position "
                f"{name}.to_numpy()."
            )


def require_count(value: Any, name: str, least: int, most: float = np.inf) -> int:
    """Refuse a setting that is not a whole number within bounds."""
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or not least <= value <= most:
        bounds = f"of at least {least}" if most == np.inf else f"from {least} to {most:,}"
        raise InputError(f"{name} must be a whole number {bounds}, not {value!r}.")
    return int(value)


def as_array(data: Any, name: str) -> np.ndarray:
    """Any kind of array, list or tensor as a NumPy array of the same shape."""
    if isinstance(data, Mapping):
        raise InputError(f"{name} is a {type(data).__name__}; pass one of its arrays, or a data frame.")
    if hasattr(data, "toarray"):
        return data.toarray()
    if isinstance(data, list | tuple) and data and hasattr(data[0], "detach"):
        data = [as_array(row, name) for row in data]
    if hasattr(data, "detach"):
        data = data.detach().cpu().to_dense()
        return (data.float() if data.is_floating_point() and data.element_size() < 4 else data).numpy()
    if hasattr(data, "isna") and (missing := np.asarray(data.isna())).any():
        _refuse_missing(np.asarray(data, dtype=object), missing, name)
    if hasattr(data, "filled") and np.any(data.mask):
        raise InputError(f"{name} has masked (missing) values; remove or fill those rows first.")
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise InputError(f"The rows of {name} differ in length; give each the same variables.") from error
    if isinstance(data, list | tuple) and array.size:
        # NumPy would turn a NaN among strings into text, and round huge integers to floats.
        rounded = array.dtype.kind == "f" and np.abs(array).max() > 2**53
        if rounded or array.dtype.kind == "U":
            return np.array(data, dtype=object)
    return array


def _from_objects(array: np.ndarray, name: str) -> np.ndarray:
    """Python objects as numbers if that loses nothing; otherwise they stay labels."""
    kinds = set(map(type, array.flat))
    if kinds == {str}:
        return array
    if all(issubclass(kind, Integral | np.bool_) for kind in kinds):
        return array.astype(np.int64) if max(-int(array.min()), int(array.max())) < 2**63 else array
    if all(issubclass(kind, Real | np.bool_) for kind in kinds):
        return array.astype(np.float64)
    missing = np.frompyfunc(_is_missing, 1, 1)(array).astype(bool)
    if missing.any():
        _refuse_missing(array, missing, name)
    if any(kind.__hash__ is None for kind in kinds):
        raise InputError(f"{name} has lists or arrays in its cells; stack them into columns with np.stack.")
    return array


def _is_missing(value: Any) -> bool:
    return value is None or (isinstance(value, float | np.floating) and not np.isfinite(value))


def _refuse_missing(array: np.ndarray, missing: np.ndarray, name: str) -> None:
    first = np.unravel_index(missing.argmax(), missing.shape)
    place = f"row {first[0]}" + (f", column {first[1]}" if missing.size > len(missing) else "")
    raise InputError(
        f"{name} has {np.count_nonzero(missing):,} missing (NaN) or infinite value(s), the first being "
        f"{array[first]} in {place}, counting from 0. Remove or fill those rows first."
    )
