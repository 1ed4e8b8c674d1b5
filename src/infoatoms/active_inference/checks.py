"""Checks of users' arrays, whose errors name the array, the axis and what was expected."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from infoatoms.errors import InputError

MAX_JOINT_STATES = 1_000_000
MAX_LEVELS = 4096  # of one factor, whose transition matrices grow as the square
MAX_NUMBER = 1e100  # so that sums and products of weights stay finite
MAX_BYTES = 16 * 2**30  # for a simulation's working arrays, and again for its history
MAX_TABLE_SIZE = 100_000_000  # joint states times joint outcomes: 800 MB for one subject

Axis = tuple[str, int | None]  # what it counts, and its length if that is known


def as_array(name: str, given: Any) -> np.ndarray:
    """View `given` as an array of real numbers, without copying one that already is."""
    try:
        array = np.asarray(given)
    except ValueError as error:
        raise InputError(f"{name} is ragged; expected a rectangular array of numbers.") from error
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} holds values of type {array.dtype}; expected real numbers.")
    return array


def as_arrays(name: str, given: Any, unit: str, count: int | None = None) -> list[np.ndarray]:
    """One array for each factor or modality."""
    is_list = isinstance(given, Sequence) and not isinstance(given, str)
    if not is_list and getattr(given, "dtype", None) != np.dtype(object):
        raise InputError(
            f"{name} is a {type(given).__name__}; expected a list with one array for each {unit}."
        )
    if len(given) == 0 or count not in (None, len(given)):
        raise InputError(
            f"{name} has {len(given)} arrays; expected {count or 'at least 1'}, one for each {unit}."
        )
    return [as_array(f"{name}[{i}]", array) for i, array in enumerate(given)]


def check_shape(name: str, array: np.ndarray, axes: Sequence[Axis]) -> None:
    if array.ndim != len(axes):
        meanings = ", ".join(meaning for meaning, _ in axes)
        raise InputError(f"{name} has shape {array.shape}; expected {len(axes)} axes: ({meanings}).")
    for axis, ((meaning, expected), found) in enumerate(zip(axes, array.shape, strict=True)):
        if found != expected and (expected is not None or found == 0):
            wanted = "at least 1" if expected is None else expected
            raise InputError(f"{name} has length {found} on axis {axis} ({meaning}); expected {wanted}.")


def check_count(name: str, count: Any, most: float = math.inf) -> None:
    if not isinstance(count, int | np.integer) or not 1 <= count <= most:
        expected = "of at least 1" if most == math.inf else f"from 1 to {most:,}"
        raise InputError(f"{name} is {count!r}; expected a whole number {expected}.")


def check_size(levels: Sequence[int], outcomes: Sequence[int]) -> None:
    """Refuse, from shapes alone, factors and modalities that one joint table cannot hold."""
    n_states, n_outcomes = math.prod(levels), math.prod(outcomes)
    if n_states > MAX_JOINT_STATES:
        raise InputError(
            f"Factors with {' x '.join(map(str, levels))} levels make {n_states:,} joint states; the limit "
            f"is {MAX_JOINT_STATES:,}. Use fewer factors or levels."
        )
    if max(levels, default=0) > MAX_LEVELS:
        raise InputError(
            f"A factor has {max(levels):,} levels; the limit is {MAX_LEVELS:,}. Split it in two."
        )
    if n_states * n_outcomes > MAX_TABLE_SIZE:
        raise InputError(
            f"{n_states:,} joint states times {n_outcomes:,} joint outcomes make {n_states * n_outcomes:,} "
            f"combinations; the limit is {MAX_TABLE_SIZE:,}. Use fewer modalities, factors or levels."
        )


def check_memory(task: str, size: int, remedy: str) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{task} would take {size / 2**30:,.0f} GiB; the limit is {MAX_BYTES >> 30} GiB. {remedy}"
        )


def _refuse_first(
    name: str, array: np.ndarray, wrong: np.ndarray, axes: Iterable[str], expected: str
) -> None:
    if wrong.any():
        index = np.unravel_index(wrong.argmax(), wrong.shape)
        place = ", ".join(f"{meaning} {i}" for meaning, i in zip(axes, index, strict=False))
        raise InputError(f"{name} has {array[index]} at ({place}); expected {expected}.")


def checked_numbers(name: str, array: np.ndarray, axes: Sequence[Axis], signed: bool = False) -> np.ndarray:
    """A read-only float copy of an array of the right shape, finite and, unless `signed`, not negative."""
    check_shape(name, array, axes)
    copy = np.array(array, dtype=float, order="C")
    lowest = -MAX_NUMBER if signed else 0
    if not (copy.min() >= lowest and copy.max() <= MAX_NUMBER):
        wrong = ~((copy >= lowest) & (copy <= MAX_NUMBER))
        expected = f"a number from {lowest:g} to {MAX_NUMBER:g}"
        _refuse_first(name, copy, wrong, (meaning for meaning, _ in axes), expected)
    copy.flags.writeable = False
    return copy


def check_indices(
    name: str, array: np.ndarray, axes: Sequence[str], counts: Mapping[str, int], lowest: int = 0
) -> None:
    """Check whole numbers whose last axis runs over the factors or modalities in `counts`."""
    for i, (label, count) in enumerate(counts.items()):
        column = array[..., i]
        wrong = ~((column >= lowest) & (column < count) & (column == np.floor(column)))
        expected = f"a whole number from {lowest} to {count - 1} for '{label}'"
        _refuse_first(f"{name}[..., {i}]", column, wrong, axes, expected)


def checked_names(argument: str, given: Any, unit: str, sizes: Sequence[int]) -> dict[str, tuple[str, ...]]:
    """Each factor's or modality's name and the names of its levels; numbers stand in for any not given."""
    if given is None:
        given = [f"{unit} {i}" for i in range(len(sizes))]
    names = [given] if isinstance(given, str) else _listed(argument, given)
    if not len(names) == len(set(map(str, names))) == len(sizes):
        raise InputError(
            f"{argument} names {names}; expected {len(sizes)} different names, one for each {unit}."
        )
    checked = {}
    for name, size in zip(names, sizes, strict=True):
        own = given[name] if isinstance(given, Mapping) else range(size)
        levels = tuple(map(str, _listed(f"{argument}[{name!r}]", own)))
        if not len(levels) == len(set(levels)) == size:
            raise InputError(f"{argument}[{name!r}] names {list(levels)}; expected {size} different names.")
        checked[str(name)] = levels
    return checked


def _listed(argument: str, given: Any) -> list[Any]:
    if not isinstance(given, Iterable):
        raise InputError(f"{argument} is {given!r}; expected a list of names.")
    return list(given)


def find(unit: str, key: int | str, names: Iterable[str]) -> int:
    """The position of something given by its name or its position."""
    known = list(names)
    if isinstance(key, str) and key in known:
        return known.index(key)
    if isinstance(key, int | np.integer) and 0 <= key < len(known):
        return int(key)
    raise InputError(
        f"There is no {unit} {key!r}. Use one of {known}, or a number from 0 to {len(known) - 1}."
    )
