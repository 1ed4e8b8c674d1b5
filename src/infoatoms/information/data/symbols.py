"""Labels of any kind as small non-negative integers, the form that the counting kernels read."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from infoatoms.errors import InputError
from infoatoms.information.data.tables import read_blocks, require_same_length
from infoatoms.information.kernels.states import alphabet_sizes, join_columns, narrow, renumber
from infoatoms.information.kernels.threads import run_in_slices

# Labels below this serve as their own codes: the few unused ones cost less than renumbering would.
_SMALL_ALPHABET = 16
# On fewer values NumPy's three passes take microseconds, and a kernel is not worth compiling.
_WORTH_NARROWING = 100_000


class Symbols(NamedTuple):
    """Discrete variables: column j of `codes` (samples, variables) lies in `range(sizes[j])`."""

    codes: np.ndarray
    sizes: np.ndarray

    def joint(self, columns: Sequence[int] | np.ndarray | None = None) -> tuple[np.ndarray, int]:
        """The joint state of some columns (default: all), numbered from 0, and the number of states seen."""
        chosen = np.arange(len(self.sizes)) if columns is None else np.array(columns, dtype=np.int64)
        return join_columns(self.codes, self.sizes, chosen)

    def grouped(self, groups: Sequence[Sequence[int]] | None) -> "Symbols":
        """One variable for each group of columns, if there are groups."""
        return self if groups is None else _stack([_compact(*self.joint(group)) for group in groups])

    def beside(
        self, classes: np.ndarray, n_classes: int, columns: np.ndarray | slice = slice(None)
    ) -> "Symbols":
        """Some columns (default: all), followed by a target."""
        codes = np.ascontiguousarray(np.column_stack((self.codes[:, columns], _compact(classes, n_classes))))
        return Symbols(codes, np.append(self.sizes[columns], n_classes))


def as_symbols(data: Any, name: str) -> Symbols:
    """Code every column of a user's discrete data."""
    return symbols_of_blocks(read_blocks(data, name), name)


def as_sources_and_classes(sources: Any, target: Any) -> tuple[Symbols, np.ndarray, int]:
    """A user's discrete sources, the joint state of the target in each row, and the number of those."""
    symbols = as_symbols(sources, "sources")
    classes, n_classes = as_symbols(target, "target").joint()
    require_same_length(sources=len(symbols.codes), target=len(classes))
    return symbols, classes, n_classes


def symbols_of_blocks(blocks: list[np.ndarray], name: str) -> Symbols:
    """Code every column of checked blocks."""
    if len(blocks) == 1 and (codes := _as_bytes(blocks[0])) is not None:
        sizes = alphabet_sizes(codes)
        if sizes.max() <= _SMALL_ALPHABET:
            return Symbols(codes, sizes)
    return _stack([_code_column(column, name) for block in blocks for column in block.T])


def symbols_of_bins(blocks: list[np.ndarray]) -> Symbols:
    """Bins' numbers serve as their own codes, which keeps them in order."""
    codes = blocks[0] if len(blocks) == 1 else np.hstack(blocks)
    sizes = alphabet_sizes(codes)
    return Symbols(np.ascontiguousarray(codes, np.uint8 if sizes.max() <= 256 else np.uint32), sizes)


def is_whole(values: np.ndarray) -> bool:
    """Whether an array can be read as symbols: anything but floats with a fractional part."""
    if values.dtype.kind != "f":
        return True
    return all(np.array_equal(part, np.rint(part)) for part in (values[:64], values))


def _as_bytes(block: np.ndarray) -> np.ndarray | None:
    """The block as C-ordered bytes, if it holds only whole numbers from 0 to 255."""
    if block.dtype == np.uint8:
        return np.require(block, requirements=["C", "W"])
    if (
        block.dtype == np.int64
        and block.size > _WORTH_NARROWING
        and block.flags.c_contiguous
        and block.flags.writeable
    ):
        codes, fitted = np.empty(block.shape, np.uint8), []
        run_in_slices(
            lambda rows: fitted.append(narrow(block[rows].ravel(), codes[rows].ravel())),
            len(block),
            block.size / 4,
        )
        return codes if all(fitted) else None
    if block.dtype.kind not in "biuf" or block.min() < 0 or block.max() > 255:
        return None
    codes = block.astype(np.uint8, order="C")
    return codes if block.dtype.kind != "f" or np.array_equal(codes, block) else None


def _code_column(column: np.ndarray, name: str) -> np.ndarray:
    if not is_whole(column):
        raise InputError(
            f"{name} has non-integer values, such as {column[column != np.rint(column)][0]:g}, where symbols "
            "are needed. Bin them with discretize(), or call analyze(), which takes real values."
        )
    if column.dtype.kind in "biu":
        codes = column.astype(np.int64)
    elif column.dtype.kind == "f":
        codes = np.add(column, 0.0, dtype=np.float64).view(np.int64)  # adding zero turns -0.0 into 0.0
    else:
        labels = column.tolist()
        numbers = {label: number for number, label in enumerate(sorted(dict.fromkeys(labels), key=repr))}
        return _compact(np.fromiter(map(numbers.__getitem__, labels), np.int64, len(labels)), len(numbers))
    # In order of value: numbered as they first appear, the codes would rise over time, as drift does.
    values = np.empty(renumber(codes), column.dtype)
    values[codes] = column
    return _compact(values.argsort().argsort(), len(values))[codes]


def _compact(codes: np.ndarray, size: int) -> np.ndarray:
    return codes.astype(np.uint8 if size <= 256 else np.uint32)


def _stack(columns: list[np.ndarray]) -> Symbols:
    codes = np.ascontiguousarray(np.array(columns).T)
    return Symbols(codes, alphabet_sizes(codes))
