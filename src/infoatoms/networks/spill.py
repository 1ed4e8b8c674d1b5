"""Rows that are gathered in memory and move to disk when there are many."""

from __future__ import annotations

import tempfile
from os import PathLike
from typing import IO

import numpy as np


class RowStore:
    """Arrays of one width and type, appended batch by batch.

    Room for the expected rows is taken at once. NumPy then asks the system for large pages, which fill
    several times as fast as an array that grows.
    """

    def __init__(self, first: np.ndarray, expected_batches: int) -> None:
        self.width, self.dtype = first.shape[1], first.dtype
        self._memory = np.empty((expected_batches * len(first), self.width), self.dtype)
        self._n_in_memory = 0
        self._file: IO[bytes] | None = None

    @property
    def bytes_in_memory(self) -> int:
        return self._n_in_memory * self.width * self.dtype.itemsize

    def append(self, rows: np.ndarray) -> None:
        if self._file is not None:
            self._file.write(np.ascontiguousarray(rows, self.dtype).data)
            return
        end = self._n_in_memory + len(rows)
        if end > len(self._memory):
            self._resize(end + end // 8)
        self._memory[self._n_in_memory : end] = rows
        self._n_in_memory = end

    def _resize(self, n_rows: int) -> None:
        """In place, so that the rows are never held twice. No view of them exists yet."""
        self._memory.resize((n_rows, self.width), refcheck=False)

    def move_to_disk(self, directory: str | PathLike[str] | None) -> None:
        if self._file is None and self.bytes_in_memory:
            # The file has no name, so it goes when its array does, even after a crash.
            self._file = tempfile.TemporaryFile(dir=directory)  # noqa: SIM115
            self.append(self._memory[: self._n_in_memory])
            self._memory, self._n_in_memory = np.empty(0), 0

    def array(self) -> np.ndarray:
        """All the rows. Nothing is appended after this."""
        if self._file is None:
            self._resize(self._n_in_memory)
            return self._memory
        self._file.flush()
        return np.memmap(self._file, self.dtype, mode="r+").reshape(-1, self.width)

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
