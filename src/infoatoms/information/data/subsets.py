"""Which columns form a source, and which subsets of sources are decomposed."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import comb
from typing import Any, NamedTuple

import numpy as np

from infoatoms.errors import InputError
from infoatoms.information.data.tables import require_count
from infoatoms.information.kernels.states import join_columns

MAX_MEMBERS = 70_000_000  # subsets times order, which sets the size of the result
_MOST_CACHED_MEMBERS = 300_000

Groups = Sequence[Sequence[Any]] | Mapping[str, Sequence[Any]]


class Selection(NamedTuple):
    """Each source's columns (None: one each) and name, and the (subsets, order) sources to decompose."""

    groups: list[list[int]] | None
    names: list[str] | None
    n_sources: int
    subsets: np.ndarray

    @property
    def width(self) -> int:
        """The most columns in any subset."""
        if self.groups is None:
            return self.subsets.shape[1]
        return int(np.array(list(map(len, self.groups)))[self.subsets].sum(axis=1).max())

    def columns_of(self, subsets: np.ndarray) -> np.ndarray:
        """The columns behind each row of source numbers, padded with -1."""
        if self.groups is None:
            return subsets
        width = max(map(len, self.groups))
        padded = np.array([group + [-1] * (width - len(group)) for group in self.groups])
        return padded[subsets].reshape(len(subsets), width * subsets.shape[1])

    def parts(self) -> tuple[np.ndarray, np.ndarray]:
        """The groups one source smaller than the subsets, and which of them each member's absence leaves."""
        order = self.subsets.shape[1]
        if order == 2:
            return np.arange(self.n_sources)[:, None], np.ascontiguousarray(self.subsets[:, ::-1])
        without = np.concatenate([np.delete(self.subsets, member, axis=1) for member in range(order)])
        numbers, n_parts = join_columns(without, np.full(order - 1, self.n_sources), np.arange(order - 1))
        parts = np.empty((n_parts, order - 1), np.int64)
        parts[numbers] = without
        return parts, np.ascontiguousarray(numbers.reshape(order, -1).T)


def named_subsets(subsets: np.ndarray, names: list[str] | None) -> list[tuple[Any, ...]]:
    """Each subset as a tuple of its members' names or, without any, of their numbers."""
    members = subsets if names is None else np.array(names, object)[subsets]
    return list(zip(*members.T.tolist(), strict=True))


def mean_per_unit(subsets: np.ndarray, values: np.ndarray, n_units: int) -> np.ndarray:
    """Each unit's mean over the subsets that hold it, or NaN if none does.

    `values` has a number for each subset or, in the shape of `subsets`, for each of its members.
    """
    by_member = np.broadcast_to(values.reshape(len(subsets), -1), subsets.shape)
    counts = np.bincount(subsets.ravel(), minlength=n_units)
    return np.bincount(subsets.ravel(), by_member.ravel(), n_units) / np.where(counts, counts, np.nan)


def select(
    n_columns: int,
    labels: list[str] | None,
    order: int | None,
    *,
    groups: Groups | None = None,
    subsets: Any = None,
    sample_subsets: int | None = None,
    seed: int = 0,
    allow_single: bool = False,
) -> Selection:
    """Check the options that `decompose` and `analyze` share."""
    columns, names = resolve_groups(groups, n_columns, labels)
    n_sources = n_columns if columns is None else len(columns)
    seed = require_count(seed, "seed", 0)
    if allow_single and n_sources == 1 and subsets is None and order in (None, 1, 2):
        return Selection(columns, names, 1, np.zeros((1, 1), np.int64))
    chosen = choose_subsets(n_sources, order, subsets, sample_subsets, seed)
    return Selection(columns, names, n_sources, chosen)


def resolve_groups(
    groups: Groups | None, n_columns: int, labels: list[str] | None
) -> tuple[list[list[int]] | None, list[str] | None]:
    """Each source's column numbers (None: a column each) and the sources' names (None: their numbers)."""
    if groups is None:
        return None, labels
    names = [str(name) for name in groups] if isinstance(groups, Mapping) else None
    numbers = {label: number for number, label in enumerate(labels or ())}
    resolved = []
    for group in groups.values() if isinstance(groups, Mapping) else groups:
        members = [group] if isinstance(group, int | np.integer | str) else list(group)
        if not members:
            raise InputError("A group has no columns; give each group at least one.")
        resolved.append(
            [require_count(numbers.get(m, m), "A column in groups", 0, n_columns - 1) for m in members]
        )
    if not resolved:
        raise InputError("groups is empty; list each source's columns, or leave groups out.")
    return resolved, names


def choose_subsets(
    n_sources: int, order: int | None, subsets: Any = None, sample_subsets: int | None = None, seed: int = 0
) -> np.ndarray:
    """The subsets to decompose, as (subsets, order) source numbers."""
    if subsets is not None:
        if sample_subsets is not None:
            raise InputError("Pass either subsets or sample_subsets, not both.")
        return _check_subsets(subsets, n_sources)
    if n_sources < 2:
        raise InputError(
            "A decomposition needs at least two sources, but there is one. Pass sources as "
            "(samples, variables); analyze() gives the mutual information of a single source."
        )
    order = n_sources if order is None else require_count(order, "order", 2)
    if order > n_sources:
        raise InputError(
            f"order={order} is above the number of sources, {n_sources}; lower it, or pass order=None."
        )
    wanted = total = comb(n_sources, order)
    if sample_subsets is not None:
        wanted = min(total, require_count(sample_subsets, "sample_subsets", 1))
    limit = MAX_MEMBERS // order
    if wanted > limit:
        count = f"{wanted:,}" if wanted < 10**15 else "over 10^15"
        raise InputError(
            f"{n_sources} sources at order {order} make {count} subsets, above the limit of {limit:,}. "
            "Pass sample_subsets=10_000 (with a seed) to average over a random sample, or lower the order."
        )
    if wanted < total:
        return _sample(n_sources, order, wanted, np.random.default_rng(seed))
    if total * order < _MOST_CACHED_MEMBERS:
        return _cached_subsets(n_sources, order).copy()
    return _all_subsets(n_sources, order)


def _all_subsets(n_sources: int, order: int) -> np.ndarray:
    """In lexical order, in which the subsets after any first member end the list of the order below."""
    subsets = np.arange(order - 1, n_sources, dtype=np.int64)[:, None]
    for width in range(2, order + 1):
        firsts = range(order - width, n_sources - width + 1)
        counts = [comb(n_sources - first - 1, width - 1) for first in firsts]
        tails, subsets, filled = subsets, np.empty((sum(counts), width), np.int64), 0
        for first, count in zip(firsts, counts, strict=True):
            subsets[filled : filled + count, 0] = first
            subsets[filled : filled + count, 1:] = tails[-count:]
            filled += count
    return subsets


_cached_subsets = lru_cache(maxsize=8)(_all_subsets)


def _sample(n_sources: int, order: int, wanted: int, rng: np.random.Generator) -> np.ndarray:
    """Distinct subsets, drawn uniformly."""
    total = comb(n_sources, order)
    if total <= 4 * wanted:
        return _all_subsets(n_sources, order)[np.sort(rng.choice(total, wanted, replace=False))]
    drawn: set[tuple[int, ...]] = set()
    while len(drawn) < wanted:
        drawn.add(tuple(sorted(rng.choice(n_sources, order, replace=False).tolist())))
    return np.array(sorted(drawn), np.int64)


def _check_subsets(subsets: Any, n_sources: int) -> np.ndarray:
    advice = "subsets must list equally long tuples of two or more source numbers, such as [(0, 3), (1, 3)]."
    try:
        array = np.array(list(subsets))
    except (TypeError, ValueError) as error:
        raise InputError(advice) from error
    if array.ndim != 2 or array.shape[1] < 2 or array.dtype.kind not in "iu":
        raise InputError(advice)
    if array.min() < 0 or array.max() >= n_sources:
        raise InputError(f"subsets may only name the sources 0 to {n_sources - 1}.")
    if (np.diff(np.sort(array)) == 0).any():
        raise InputError("A subset names the same source twice; list each of its members once.")
    return np.ascontiguousarray(array, np.int64)
