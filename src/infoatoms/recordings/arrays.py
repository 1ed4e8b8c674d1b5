"""Reading the chosen columns of a file of named arrays, whichever way their axes lie."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from infoatoms.errors import InputError
from infoatoms.recordings.binary import from_numpy
from infoatoms.recordings.columns import Cells, TableOptions, check_size, choose
from infoatoms.recordings.storage import EPISODE_COLUMN, unit_columns

MAX_ARRAY_WIDTH = 10**6
AXES = "rsp"  # IDTxl's letters: replications (episodes), samples, processes (columns)
TRIAL_COLUMN = "the trials along axis r"
DIM_ORDER = (
    "Say what the axes are with --dim-order: sp if samples go down the rows, ps if they go across, or three "
    "letters such as psr (p: columns, s: samples, r: repeated trials)."
)


class Stored(Protocol):
    """An array that may still be on disk. `array[()]` loads it."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, key: Any, /) -> Any: ...


def read_arrays(arrays: Mapping[str, Stored], options: TableOptions, takes_images: bool = False) -> Cells:
    """A vector is a column, and a matrix `h` is `h_0`, `h_1`... A lone array's columns go by number too.

    With `takes_images`, a third axis raises no doubt: it holds more units, as in a convolution's output.
    """
    order = options.dim_order or "sp"
    if "s" not in order or len(set(order) & set(AXES)) < len(order):
        raise InputError(f"{order!r} is no order of axes. {DIM_ORDER}")
    shapes = {name: array.shape for name, array in arrays.items() if array.shape and 0 not in array.shape}
    sizes = {name: _sizes(shape, order) for name, shape in shapes.items()}
    parts = {name: _column_names(name, shapes[name], sizes[name].get("p", 1)) for name in shapes}
    names = [column for columns in parts.values() for column in columns]
    choice = choose(options, names, parts | _aliases(parts))
    choice.check_unambiguous(names)
    wanted, as_labels = set(choice.names), {*choice.labels, *choice.episodes}
    chosen = {name: shapes[name] for name in parts if wanted.intersection(parts[name])}
    n_trials, n_steps = _common_size(chosen, options, takes_images)
    check_size(n_trials * n_steps, sum(len(parts[name]) for name in chosen))
    columns = {}
    for name in chosen:
        values = _arranged(np.asarray(arrays[name][()]), order)
        for index, column in enumerate(parts[name]):
            if column in wanted:
                cells = np.broadcast_to(values[:, :, index], (n_trials, n_steps)).reshape(-1)
                columns[column] = from_numpy(column, cells, options, column in as_labels)
    if "r" in order and options.episodes is None and not choice.episodes:
        columns[TRIAL_COLUMN] = np.arange(n_trials).repeat(n_steps)
        return Cells(replace(choice, episodes=[TRIAL_COLUMN]), columns)
    return Cells(choice, columns)


def _axes(n_axes: int, order: str) -> str:
    """A letter for each axis. An array with too few has one column, or else one value for each trial."""
    if n_axes >= len(order):
        return order.ljust(n_axes, "p")
    return order.replace("p", "") if n_axes == 2 or "r" not in order else "r"


def _sizes(shape: tuple[int, ...], order: str) -> dict[str, int]:
    axes = _axes(len(shape), order)
    return {axis: math.prod(n for n, its in zip(shape, axes, strict=True) if its == axis) for axis in axes}


def _arranged(values: np.ndarray, order: str) -> np.ndarray:
    """The array as (trial, sample, column)."""
    places, sizes = [AXES.index(axis) for axis in _axes(values.ndim, order)], _sizes(values.shape, order)
    return values.transpose(np.argsort(places, kind="stable")).reshape([sizes.get(axis, 1) for axis in AXES])


def _column_names(name: str, shape: tuple[int, ...], width: int) -> list[str]:
    if len(shape) == 1 or width > MAX_ARRAY_WIDTH:  # the second is refused only if it is chosen
        return [name or "0"]
    return unit_columns(name, width) if name else [str(index) for index in range(width)]


def _aliases(parts: dict[str, list[str]]) -> dict[str, list[str]]:
    if len(parts) == 1:
        return {str(index): [column] for index, column in enumerate(next(iter(parts.values())))}
    nested = [name for name in parts if name.endswith((f"/{EPISODE_COLUMN}", f".{EPISODE_COLUMN}"))]
    return {EPISODE_COLUMN: parts[nested[0]]} if len(nested) == 1 and EPISODE_COLUMN not in parts else {}


def _common_size(
    shapes: dict[str, tuple[int, ...]], options: TableOptions, takes_images: bool
) -> tuple[int, int]:
    """The number of trials, and of samples in each, on which the chosen arrays agree."""
    sizes = [_sizes(shape, options.dim_order or "sp") for shape in shapes.values()]
    found = ", ".join(f"{name or 'the array'} is {shape}" for name, shape in shapes.items())
    trials, steps = ({size[axis] for size in sizes if axis in size} or {1} for axis in "rs")
    if len(trials) > 1 or len(steps) > 1:
        raise InputError(f"The arrays have different numbers of rows: {found}. Choose others. {DIM_ORDER}")
    if any(size.get("p", 1) > MAX_ARRAY_WIDTH for size in sizes):
        raise InputError(f"An array has more than {MAX_ARRAY_WIDTH:,} columns: {found}. {DIM_ORDER}")
    is_wide = all(len(shape) > 1 and shape[1] > shape[0] for shape in shapes.values())
    may_hold_trials = not takes_images and any(sum(n > 1 for n in shape) > 2 for shape in shapes.values())
    if options.dim_order is None and (is_wide or may_hold_trials):
        raise InputError(f"It is not clear which axis holds the samples: {found}. {DIM_ORDER}")
    return trials.pop(), steps.pop()
