"""What is known of a tensor's axes, and how that knowledge is reshaped and combined."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import prod
from typing import NamedTuple

import torch


class Axis:
    """One direction of the data, such as a batch's samples, in whichever tensors it appears."""

    is_input = False  # an axis of the batch itself
    is_steps = False  # the model passes information along it: time, tokens or pixels
    is_read = False  # weights read it as their input units
    is_attended = False  # it holds values that attention has gathered from other steps
    packing: Packing | None = None
    _same_as: Axis | None = None

    @property
    def root(self) -> Axis:
        """The one that stands for all axes found to be the same, and holds what is known of them."""
        axis = self
        while axis._same_as is not None:
            axis = axis._same_as
        if axis is not self:
            self._same_as = axis
        return axis

    def join(self, other: Axis) -> None:
        root, other = self.root, other.root
        if root is not other:
            other._same_as = root
            root.is_input |= other.is_input
            root.is_steps |= other.is_steps
            root.is_read |= other.is_read
            root.is_attended |= other.is_attended
            root.packing = root.packing or other.packing


class Factor(NamedTuple):
    """An axis as one tensor holds it."""

    axis: Axis
    size: int
    order: tuple[int, ...] | None = None  # each entry's original place, if the model has reordered them

    def reordered(self, indices: Iterable[int]) -> Factor:
        order = tuple(indices if self.order is None else (self.order[index] for index in indices))
        return self._replace(order=None if order == tuple(range(self.size)) else order)


Dim = tuple[Factor, ...]  # a tensor's dimension: several axes, if they were flattened into it


class Packing(NamedTuple):
    """The two dimensions that a `PackedSequence` holds in one."""

    samples: Dim
    steps: Dim
    batch_sizes: torch.Tensor


class Moment(NamedTuple):
    """The place along an axis from which a tensor was computed, as in a loop over `x[t]`."""

    factor: Factor
    place: int
    serial: int  # higher if taken later


class Trace(NamedTuple):
    """What is known of one tensor."""

    dims: tuple[Dim, ...]
    units: tuple[Axis, ...] = ()  # the axes that the latest weights wrote
    moment: Moment | None = None

    @property
    def factors(self) -> list[tuple[int, Factor]]:
        """Every axis, with the dimension that it lies in."""
        return [(at, factor) for at, dim in enumerate(self.dims) for factor in dim]

    def holding(self, axes: Iterable[Axis]) -> list[int]:
        """The dimensions in which any of these axes lies."""
        roots = {axis.root for axis in axes}
        return [at for at, dim in enumerate(self.dims) for factor in dim if factor.axis.root in roots]

    def with_new_units(self, at: int, size: int) -> Trace:
        dims = list(self.dims)
        dims[at] = new_dim(size)
        return Trace(tuple(dims), (dims[at][0].axis,), self.moment)


def new_dim(size: int) -> Dim:
    return (Factor(Axis(), size),)


def new_trace(shape: Iterable[int]) -> Trace:
    return Trace(tuple(map(new_dim, shape)))


def size_of(dim: Dim) -> int:
    return dim[0].size if len(dim) == 1 else prod(factor.size for factor in dim)


def significant(dim: Dim) -> Dim:
    """Without the axes of size one that a reshape has swept in."""
    return dim if len(dim) == 1 else tuple(factor for factor in dim if factor.size != 1) or dim


def resized(dim: Dim, size: int) -> Dim:
    """The same axis after slicing, padding or pooling."""
    if size_of(dim) == size:
        return dim
    first, *others = significant(dim)
    return new_dim(size) if others else (Factor(first.axis, size),)


def mark_steps(trace: Trace, at: int) -> None:
    """An axis that was split over several dimensions runs over more than steps, and stays unmarked."""
    for factor in significant(trace.dims[at]):
        if len(set(trace.holding([factor.axis]))) == 1:
            factor.axis.root.is_steps = True


def mark_read(dim: Dim) -> None:
    for factor in significant(dim):
        factor.axis.root.is_read = True


def aligned(dims: Sequence[Dim]) -> Dim:
    """One dimension for several that an operation pairs entry by entry, which shows them to be the same."""
    if all(dim is dims[0] for dim in dims):
        return dims[0]
    best = min(dims, key=lambda dim: (not any(factor.axis.root.is_input for factor in dim), len(dim)))
    ours = significant(best)
    for theirs in map(significant, dims):
        if [factor[1:] for factor in ours] == [factor[1:] for factor in theirs] and size_of(ours) > 1:
            for our, their in zip(ours, theirs, strict=True):
                our.axis.join(their.axis)
    return best


def regrouped(dims: Sequence[Dim], shape: Sequence[int]) -> tuple[Dim, ...]:
    """The dimensions after a reshape. Those after a cut that runs across axes are unknown."""
    waiting = [factor for dim in reversed(dims) for factor in reversed(dim)]
    result: list[Dim] = []
    for size in shape:
        taken = [waiting.pop()] if size == 1 and waiting and waiting[-1].size == 1 else []
        needed = size
        while needed > 1:
            factor = waiting.pop()
            if factor.size > needed and factor.size % needed == 0:
                waiting.append(Factor(factor.axis, factor.size // needed))
                factor = Factor(factor.axis, needed)
            if needed % factor.size:
                return (*result, *map(new_dim, shape[len(result) :]))
            needed //= factor.size
            if taken and taken[-1].axis.root is factor.axis.root:
                factor = Factor(factor.axis, taken.pop().size * factor.size)
            taken.append(factor)
        result.append(tuple(taken) or new_dim(size))
    return tuple(result)


def combined(dims: Iterable[Dim], operands: Sequence[Trace], mixes: bool = True) -> Trace:
    """The trace of a result with these dimensions. Mixing two moments of an axis shows that it is time."""
    if len(operands) == 1:
        return Trace(tuple(dims), operands[0].units, operands[0].moment)
    moments = [trace.moment for trace in operands if trace.moment is not None]
    latest = max(moments, key=lambda moment: moment.serial, default=None)
    for moment in moments if mixes else ():
        if latest and moment.factor.axis.root is latest.factor.axis.root and moment.place != latest.place:
            moment.factor.axis.root.is_steps = True
    result = Trace(tuple(dims))
    choices = [{a.root for a in trace.units if result.holding([a])} for trace in operands]
    choices = [choice for choice in choices if choice] or [set()]
    return Trace(result.dims, tuple(set.intersection(*choices) or set.union(*choices)), latest)


def stacked_dim(moments: Sequence[Moment | None]) -> Dim:
    """The axis that a loop ran over, if it gave one tensor for each place."""
    known = [moment for moment in moments if moment is not None]
    places = [moment.place for moment in known]
    if len({moment.factor.axis.root for moment in known}) == 1 and len(known) == len(moments):
        factor = known[0].factor
        if sorted(places) == list(range(factor.size)):
            return (factor.reordered(places),)
    return new_dim(len(moments))
