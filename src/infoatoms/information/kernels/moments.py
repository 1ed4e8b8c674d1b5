"""Sums of products of scores, apart for each label of the rows. Any union of labels then needs no more rows.

The moments of (1, Y, X), for a target Y and a group's members X, are a lower triangle, packed row by row.
"""

from math import prod
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.tuple import tuple_setitem
from numba.extending import intrinsic

from infoatoms.information.kernels.devices import inner_products
from infoatoms.information.kernels.gaussian import row_products
from infoatoms.information.kernels.states import loop

# With fewer cells than this, each sum would wait for the one before it.
_FEWEST_CELLS = 8
_COLUMNS_PER_TILE = 256


class Strata(NamedTuple):
    """`scores` and `levels` are (variables, samples), and level j is below `sizes[j]`."""

    scores: np.ndarray
    levels: np.ndarray
    sizes: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, levels: np.ndarray) -> "Strata":
        return cls(scores, levels, levels.max(axis=1).astype(np.int64) + 1)

    @property
    def are_plain(self) -> bool:
        return bool(self.sizes.max() == 1)

    def most_in(self, groups: np.ndarray) -> int:
        """The most combinations of levels that any of the groups has."""
        return 1 if self.are_plain else int(np.append(self.sizes, 1)[groups.T].prod(axis=0).max())


def n_moments(n_variables: int) -> int:
    """The length of a packed triangle, filled up to whole vector registers."""
    return -(-n_variables * (n_variables + 1) // 8) * 4


def summed_moments(
    strata: Strata, groups: np.ndarray, labels: np.ndarray, n_labels: int, target: np.ndarray
) -> np.ndarray:
    """(group, label, stratum, moment), from a pass over the rows for each group; -1 pads a group."""
    n_strata = strata.most_in(groups)
    copies = -(-_FEWEST_CELLS // (n_labels * n_strata))
    if copies > 1:
        labels = labels + np.arange(len(labels)) % copies * n_labels
    shape = len(groups), copies, n_labels, n_strata, n_moments(1 + len(target) + groups.shape[1])
    # A sum that straddles two cache lines takes twice as long.
    padded = np.zeros(prod(shape) + 8)
    first_aligned = -padded.ctypes.data % 64 // 8
    moments = padded[first_aligned : first_aligned + prod(shape)].reshape(shape)
    # The length of a tuple is known when compiling, which unrolls the innermost loops.
    lengths = (0,) * (1 + len(target)), (0,) * groups.shape[1]
    starts = (labels * n_strata * shape[-1]).astype(np.uint32)
    _add_rows(*strata, target, groups, starts, *lengths, shape[-1], moments.reshape(len(groups), -1))
    return moments.sum(axis=1) if copies > 1 else moments[:, 0]


def multiplied_moments(
    scores: np.ndarray, pairs: np.ndarray, labels: np.ndarray, n_labels: int
) -> np.ndarray:
    """As `summed_moments` without strata or a target, from a matrix product for each label."""
    firsts, seconds = (pairs - pairs.min()).T.copy()
    scores, moments = scores[pairs.min() : pairs.max() + 1], np.empty((len(pairs), n_labels, 1, n_moments(3)))
    # A batch of all pairs has few first members, and needs only their rows of the product.
    n_firsts = firsts.max() + 1 if 2 * firsts.max() < len(scores) else len(scores)
    for label in range(n_labels):
        rows = slice(None) if n_labels == 1 else np.flatnonzero(labels == label)
        _write_pairs(firsts, seconds, *_multiplied(scores, n_firsts, rows), label, moments)
    return moments


def _multiplied(
    scores: np.ndarray, n_firsts: int, rows: Any
) -> tuple[int, np.ndarray, np.ndarray, np.ndarray]:
    """The count, sums, squares and products of some rows, gathered in tiles that reuse their memory."""

    def gathered(tile: np.ndarray) -> np.ndarray:
        return tile if isinstance(rows, slice) else tile.take(rows, axis=1)

    left, tiles = gathered(scores[:n_firsts]), []
    for start in (0, *range(n_firsts, len(scores), _COLUMNS_PER_TILE)):
        own = gathered(scores[start : start + _COLUMNS_PER_TILE]) if start else left
        tiles.append((own @ np.ones(own.shape[1]), row_products(own, own), inner_products(left, own)))
    sums, squares, products = map(np.hstack, zip(*tiles, strict=True))
    return left.shape[1], sums, squares, products


@loop
def _write_pairs(
    firsts: np.ndarray,
    seconds: np.ndarray,
    count: int,
    sums: np.ndarray,
    squares: np.ndarray,
    products: np.ndarray,
    label: int,
    out: np.ndarray,
) -> None:
    for g in range(len(firsts)):
        a, b = firsts[g], seconds[g]
        triangle = (float(count), sums[a], squares[a], sums[b], products[a, b], squares[b], 0.0, 0.0)
        for place, moment in enumerate(triangle):
            out[g, label, 0, place] = moment


@loop
def insert_target(
    moments: np.ndarray, groups: np.ndarray, own: np.ndarray, cross: np.ndarray, out: np.ndarray
) -> None:
    """Widen the moments of (1, X) by the (label, moment) of (1, Y) and the (column, label, target) of XY."""
    n_targets = cross.shape[2]
    n_own = (n_targets + 1) * (n_targets + 2) // 2
    for g in range(len(groups)):
        for label in range(len(own)):
            for place in range(n_own):
                out[g, label, 0, place] = own[label, place]
            place, read = n_own, 1
            for member in range(groups.shape[1]):
                column = groups[g, member] if groups[g, member] >= 0 else groups[g, 0]
                out[g, label, 0, place] = moments[g, label, 0, read]
                for j in range(n_targets):
                    out[g, label, 0, place + 1 + j] = cross[column, label, j]
                for j in range(1, member + 2):
                    out[g, label, 0, place + n_targets + j] = moments[g, label, 0, read + j]
                place, read = place + n_targets + member + 2, read + member + 2


@loop
def _add_rows(
    scores: np.ndarray,
    levels: np.ndarray,
    sizes: np.ndarray,
    target: np.ndarray,
    groups: np.ndarray,
    starts: np.ndarray,
    leading: tuple[int, ...],
    members: tuple[int, ...],
    length: int,
    moments: np.ndarray,
) -> None:
    """A padded group repeats its first member, which adds nothing."""
    values = _as_floats(leading + members)
    for g in range(len(groups)):
        sums, stride, strides = moments[g], length, members
        for place in range(len(members)):
            is_member = groups[g, place] >= 0
            members = tuple_setitem(members, place, groups[g, place if is_member else 0])
            strides = tuple_setitem(strides, place, stride * is_member)
            stride *= sizes[members[place]] if is_member else 1
        for i in range(np.uint64(len(starts))):
            cell = np.int64(starts[i])
            for j in range(1, len(leading)):
                values = tuple_setitem(values, j, target[j - 1, i])
            for place in range(len(members)):
                values = tuple_setitem(
                    values, len(leading) + place, np.float64(scores[np.uint64(members[place]), i])
                )
                cell += levels[np.uint64(members[place]), i] * strides[place]
            _add_products(sums, cell, values)


@intrinsic
def _as_floats(typing_context: Any, places: Any) -> Any:
    """A tuple of as many ones."""
    ones = types.UniTuple(types.float64, len(places))
    return ones(places), lambda context, *_: context.get_value_type(ones)([1.0] * len(places))


@intrinsic
def _add_products(typing_context: Any, sums: Any, start: Any, values: Any) -> Any:
    """Add the triangle of the values' products as one vector. The compiler would add each entry by itself."""
    sides = [np.resize(each, n_moments(len(values))) for each in np.tril_indices(len(values))]
    vector, fused = ir.VectorType(ir.DoubleType(), n_moments(len(values))), ["contract"]

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        # Multiplying by ones and zeros puts the values in their places sooner than shuffling does.
        factors = [vector((side == 0).astype(float).tolist()) for side in sides]
        for place, value in enumerate(cgutils.unpack_tuple(builder, args[2])[1:], start=1):
            first = builder.insert_element(vector(None), value, cgutils.int32_t(0))
            copies = builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, vector.count)(None))
            for k, side in enumerate(sides):
                placed = builder.fmul(copies, vector((side == place).astype(float).tolist()), flags=fused)
                factors[k] = builder.fadd(factors[k], placed, flags=fused)
        address = builder.gep(context.make_array(sums)(context, builder, args[0]).data, [args[1]])
        pointer = builder.bitcast(address, vector.as_pointer())
        before, products = builder.load(pointer, align=8, typ=vector), builder.fmul(*factors, flags=fused)
        builder.store(builder.fadd(before, products, flags=fused), pointer, align=8)
        return context.get_dummy_value()

    return types.void(sums, start, values), generate
