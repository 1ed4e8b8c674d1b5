"""Rows that are gathered in memory and move to disk when there are many."""

from __future__ import annotations

import tempfile
from os import PathLike
from typing import IO

import numpy as np


class RowStore:
    """Arrays of one width and type, appended batch by batch."""

    def __init__(self, first: np.ndarray) -> None:
        self.width, self.dtype = first.shape[1], first.dtype
        self._memory = bytearray()
        self._file: IO[bytes] | None = None

    @property
    def bytes_in_memory(self) -> int:
        return len(self._memory)

    def append(self, rows: np.ndarray) -> None:
        data = np.ascontiguousarray(rows, self.dtype).reshape(-1).view(np.uint8).data
        if self._file is None:
            self._memory += data
        else:
            self._file.write(data)

    def move_to_disk(self, directory: str | PathLike[str] | None) -> None:
        if self._file is None and self._memory:
            # The file has no name, so it goes when its array does, even after a crash.
            self._file = tempfile.TemporaryFile(dir=directory)  # noqa: SIM115
            self._file.write(self._memory)
            self._memory = bytearray()

    def array(self) -> np.ndarray:
        if self._file is None:
            return np.frombuffer(self._memory, self.dtype).reshape(-1, self.width)
        self._file.flush()
        return np.memmap(self._file, self.dtype, mode="r+").reshape(-1, self.width)

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
