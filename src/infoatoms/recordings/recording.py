"""Activations of named layers, row by row, with what is known about each row."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from infoatoms.errors import InputError
from infoatoms.recordings.names import unknown_name


class Recording(Mapping[str, np.ndarray]):
    """Named (samples, units) arrays that share their rows, such as the layers of a network.

    It is a mapping: `recording["fc1"]` is an array. The arrays are not copied.

    Parameters
    ----------
    arrays
        Numbers or booleans by name. A vector becomes one unit.
    episodes
        An id for each row, when the rows are time series.
    labels
        Further columns of numbers or text, one value a row. A single value is given to every row.
    metadata
        Anything that JSON can hold.

    Attributes
    ----------
    n_samples
        The number of rows.
    episodes
        An array of ids, or None.
    labels
        A dict with an array for each label.
    metadata
        A dict, as it will come back from a file.

    Examples
    --------
    >>> import numpy as np
    >>> from infoatoms import Recording
    >>> recording = Recording({"fc1": np.eye(4)}, labels={"seed": [0, 0, 1, 1], "arena": "left"})
    >>> recording.where(seed=1)["fc1"].shape
    (2, 4)
    >>> [key for key, part in recording.groups("arena", "seed")]
    [('left', 0), ('left', 1)]
    """

    def __init__(
        self,
        arrays: Mapping[str, ArrayLike],
        *,
        episodes: ArrayLike | None = None,
        labels: Mapping[str, ArrayLike] | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> None:
        self._arrays = {name: _as_units(name, values) for name, values in arrays.items()}
        rows = {name: len(values) for name, values in self._arrays.items()}
        if len(set(rows.values())) != 1:
            raise InputError(f"A recording needs one or more arrays of equal length, but got rows {rows}.")
        self.n_samples: int = next(iter(rows.values()))
        self.episodes = None if episodes is None else _as_column("episodes", episodes, self.n_samples)
        self.labels = {name: _as_column(name, v, self.n_samples) for name, v in (labels or {}).items()}
        self.metadata = _as_json(metadata or {})

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._arrays:
            raise unknown_name(name, self._arrays, "recorded array")
        return self._arrays[name]

    def __contains__(self, name: object) -> bool:
        return name in self._arrays

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Recording):
            return NotImplemented
        return (
            self.metadata == other.metadata
            and _same_arrays(self, other)
            and _same_arrays(self.labels, other.labels)
            and _same_arrays(self._episode_column(), other._episode_column())
        )

    def __repr__(self) -> str:
        parts = [f"{self.n_samples} samples", *(f"{name}: {v.shape[1]} units" for name, v in self.items())]
        if self.episodes is not None:
            parts.append(f"{len(np.unique(self.episodes))} episodes")
        if self.labels:
            parts.append(f"labels: {', '.join(self.labels)}")
        return f"Recording({'; '.join(parts)})"

    def _episode_column(self) -> dict[str, np.ndarray]:
        return {} if self.episodes is None else {"episodes": self.episodes}

    def label(self, name: str) -> np.ndarray:
        """One label's value in every row.

        Parameters
        ----------
        name
            A key of `labels`.

        Returns
        -------
        numpy.ndarray
            A vector of numbers or text.
        """
        if name not in self.labels:
            raise unknown_name(name, self.labels, "label")
        return self.labels[name]

    def select(self, rows: slice | ArrayLike) -> Recording:
        """Pick rows by position.

        Parameters
        ----------
        rows
            A slice, a boolean mask or row numbers.

        Returns
        -------
        Recording
            Those rows. A run of adjacent rows is a view, and no copy.
        """
        index = rows if isinstance(rows, slice) else _as_index(np.asarray(rows), self.n_samples)
        return Recording(
            {name: values[index] for name, values in self.items()},
            episodes=None if self.episodes is None else self.episodes[index],
            labels={name: values[index] for name, values in self.labels.items()},
            metadata=self.metadata,
        )

    def where(self, **values: object) -> Recording:
        """Pick rows by their labels.

        Parameters
        ----------
        **values
            The value that each named label must have.

        Returns
        -------
        Recording
            Those rows. It is an error if there are none.
        """
        mask = np.ones(self.n_samples, dtype=bool)
        for name, value in values.items():
            mask &= self.label(name) == value
        if not mask.any():
            raise InputError(f"No row of the recording has the labels {values}.")
        return self.select(mask)

    def groups(self, *names: str) -> Iterator[tuple[tuple[Any, ...], Recording]]:
        """Split the rows by their labels.

        Parameters
        ----------
        *names
            The labels to split by.

        Yields
        ------
        tuple
            Each combination of values, as a tuple, and its `Recording`, in order of first appearance.
        """
        columns = [self.label(name) for name in names]
        group = np.zeros(self.n_samples, dtype=np.int64)
        for column in columns:
            distinct, codes = np.unique(column, return_inverse=True)
            group = np.unique(group * len(distinct) + codes, return_inverse=True)[1]
        members = np.split(np.argsort(group, kind="stable"), np.cumsum(np.bincount(group)))[:-1]
        for rows in sorted(members, key=lambda rows: rows[0]):
            yield tuple(column[rows[0]].item() for column in columns), self.select(rows)

    @classmethod
    def concatenate(
        cls, parts: Iterable[Recording], *, metadata: Mapping[str, Any] | None = None
    ) -> Recording:
        """Join recordings end to end.

        Parameters
        ----------
        parts
            Recordings with the same arrays, widths and labels.
        metadata
            That of the result. The default is the first part's.

        Returns
        -------
        Recording
            All rows. Episodes are numbered afresh from 0, so that those of different parts stay apart.
        """
        parts = list(parts)
        layouts = {
            (tuple((name, v.shape[1]) for name, v in part.items()), *part.labels, part.episodes is None)
            for part in parts
        }
        if len(layouts) != 1:
            raise InputError(
                "Give one or more recordings with the same arrays, widths and labels, "
                f"and episodes in all or none. Got {parts[:3]}."
            )
        return cls(
            {name: np.concatenate([part[name] for part in parts]) for name in parts[0]},
            episodes=_renumbered([part.episodes for part in parts if part.episodes is not None]),
            labels={name: np.concatenate([part.labels[name] for part in parts]) for name in parts[0].labels},
            metadata=parts[0].metadata if metadata is None else metadata,
        )

    def save(self, path: str | PathLike[str]) -> None:
        """Write one Parquet file, atomically. The same content gives the same bytes.

        Its columns are the labels, `episode_id`, and `fc1_0`, `fc1_1` and so on for an array `fc1`.

        Parameters
        ----------
        path
            The file to write.
        """
        from infoatoms.recordings.storage import Contents, write_recording

        contents = Contents(
            arrays=self._arrays, episodes=self.episodes, labels=self.labels, metadata=self.metadata
        )
        write_recording(contents, Path(path))

    @classmethod
    def load(cls, path: str | PathLike[str], arrays: Iterable[str] | None = None) -> Recording:
        """Read a saved recording.

        Parameters
        ----------
        path
            A file from `save`.
        arrays
            Names or globs of the arrays to read. The default is all.

        Returns
        -------
        Recording
            With its episodes, labels and metadata.
        """
        from infoatoms.recordings.storage import read_recording

        return cls(**read_recording(Path(path), arrays))


def _as_units(name: str, values: ArrayLike) -> np.ndarray:
    array = np.asarray(values)
    is_real = array.dtype.kind in "biuf" and array.dtype.itemsize <= 8
    if not isinstance(name, str) or not is_real or array.ndim not in (1, 2) or 0 in array.shape[1:]:
        raise InputError(
            f"Array {name!r} is {array.dtype} of shape {array.shape}. A recording holds real numbers of "
            "shape (samples, units) under a text name; put text in `labels`."
        )
    return array[:, None] if array.ndim == 1 else array


def _as_column(name: str, values: ArrayLike, n_samples: int) -> np.ndarray:
    column = np.asarray(values)
    if column.dtype == object and all(isinstance(value, str) for value in column.flat):
        column = column.astype(str)
    if column.dtype.kind not in "biufU" or column.shape not in ((), (n_samples,)):
        raise InputError(
            f"{name!r} is {column.dtype} of shape {column.shape}. Give a number or text for each of the "
            f"{n_samples} rows, or one for all."
        )
    return np.broadcast_to(column, n_samples) if column.ndim == 0 else column


def _as_json(metadata: Mapping[str, Any]) -> dict[str, Any]:
    """The metadata as it will come back from a file."""
    try:
        return json.loads(json.dumps(dict(metadata), allow_nan=False, default=lambda value: value.tolist()))
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(
            f"Metadata must be JSON: text, finite numbers, lists and mappings ({error})."
        ) from error


def _as_index(rows: np.ndarray, n_samples: int) -> slice | np.ndarray:
    if rows.ndim != 1 or (rows.dtype == bool and len(rows) != n_samples):
        raise InputError(
            f"Select with a slice, row numbers or a mask of {n_samples}, not shape {rows.shape}."
        )
    index = np.flatnonzero(rows) if rows.dtype == bool else rows
    if len(index) == 0:
        return slice(0)
    is_run = index[0] >= 0 and index[-1] < n_samples and (np.diff(index) == 1).all()
    return slice(index[0], index[-1] + 1) if is_run else index


def _renumbered(episodes: list[np.ndarray]) -> np.ndarray | None:
    numbered, offset = [], 0
    for ids in episodes:
        distinct, codes = np.unique(ids, return_inverse=True)
        numbered.append(codes + offset)
        offset += len(distinct)
    return np.concatenate(numbered) if numbered else None


def _same_arrays(first: Mapping[str, np.ndarray], second: Mapping[str, np.ndarray]) -> bool:
    return list(first) == list(second) and all(
        np.array_equal(values, second[name], equal_nan=values.dtype.kind == second[name].dtype.kind == "f")
        for name, values in first.items()
    )
