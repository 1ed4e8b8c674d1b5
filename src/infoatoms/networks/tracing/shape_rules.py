"""Where the operations that move or combine entries put each axis.

A rule takes the ledger, the operation, its (first) result and its arguments, and returns the result's trace.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from infoatoms.networks.tracing.axes import (
    Dim,
    Moment,
    Trace,
    aligned,
    combined,
    mark_steps,
    new_dim,
    regrouped,
    resized,
    significant,
    size_of,
    stacked_dim,
)
from infoatoms.networks.tracing.ledger import Ledger

_serials = itertools.count()


def by_size(trace: Trace, shape: Sequence[int]) -> Trace:
    """After an operation without a rule, an axis is known only if no other has its size."""
    sizes = [size_of(dim) for dim in trace.dims]
    is_unique = [sizes.count(size) == list(shape).count(size) == 1 for size in shape]
    dims = (trace.dims[sizes.index(n)] if ok else new_dim(n) for n, ok in zip(shape, is_unique, strict=True))
    return trace._replace(dims=tuple(dims))


def kept(trace: Trace, shape: Sequence[int]) -> Trace:
    """Most operations leave each axis where it is."""
    if len(trace.dims) != len(shape):
        return by_size(trace, shape)
    return Trace(tuple(map(resized, trace.dims, shape)), trace.units, trace.moment)


def scrambled(ledger: Ledger, _: Any, result: Tensor, input: Tensor, *args: Any, **kwargs: Any) -> Trace:
    return by_size(ledger.of(input), result.shape)


def broadcast(ledger: Ledger, _: Any, result: Tensor, *args: Any, **kwargs: Any) -> Trace:
    operands = [trace for value in (*args, *kwargs.values()) if (trace := ledger.get(value))]
    dims = []
    for at, size in enumerate(result.shape, start=-result.ndim):
        given = [trace.dims[at] for trace in operands if len(trace.dims) >= -at]
        fitting = [dim for dim in given if size_of(dim) == size]
        dims.append(aligned(fitting) if fitting else new_dim(size))
    return combined(dims, operands, result.is_floating_point())


def reshape(ledger: Ledger, _: Any, result: Tensor, input: Tensor, *args: Any, **kwargs: Any) -> Trace:
    trace = ledger.of(input)
    return trace._replace(dims=regrouped(trace.dims, result.shape))


def probed(ledger: Ledger, operation: Any, result: Tensor, input: Tensor, *args: Any, **kwargs: Any) -> Trace:
    """Transpositions and reductions show what they do on a stand-in whose sizes all differ."""
    if any(isinstance(value, Tensor) for value in (*args, *kwargs.values())):  # as in max(a, b)
        return broadcast(ledger, operation, result, input, *args, **kwargs)
    trace = ledger.of(input)
    shown = operation(torch.zeros(()).expand(*range(2, input.ndim + 2)), *args, **kwargs)
    sizes = (shown if isinstance(shown, Tensor) else shown[0]).shape
    return trace._replace(dims=tuple(trace.dims[size - 2] if size > 1 else new_dim(1) for size in sizes))


def append_axes(ledger: Ledger, _: Any, result: Tensor, input: Tensor, *args: Any, **kwargs: Any) -> Trace:
    """An embedding or a one-hot code."""
    trace = ledger.of(input)
    return trace._replace(dims=(*trace.dims, ())).with_new_units(-1, result.shape[-1])


def windows(ledger: Ledger, _: Any, result: Tensor, input: Tensor, *args: Any, **kwargs: Any) -> Trace:
    """`Tensor.unfold` adds a last axis. `F.unfold` keeps only the samples."""
    trace = ledger.of(input)
    n_kept = input.ndim if result.ndim > input.ndim else result.ndim - 2
    dims = (*map(resized, trace.dims[:n_kept], result.shape), *map(new_dim, result.shape[n_kept:]))
    return trace._replace(dims=dims)


def concatenate(ledger: Ledger, _: Any, result: Tensor, tensors: Any, *args: Any, **kwargs: Any) -> Trace:
    operands = [trace for tensor in tensors if tensor.numel() and (trace := ledger.get(tensor))]
    dims = []
    for size, given in zip(result.shape, zip(*(t.dims for t in operands), strict=True), strict=True):
        longest = max(given, key=size_of)
        dims.append(aligned(given) if size_of(longest) == size else resized(longest, size))
    is_along_units = any(
        size_of(dims[at]) != size_of(t.dims[at]) for t in operands for at in t.holding(t.units)
    )
    return combined(dims, operands, mixes=is_along_units)


def stack(ledger: Ledger, _: Any, result: Tensor, tensors: Any, dim: int = 0, **kwargs: Any) -> Trace:
    operands = [ledger.of(tensor) for tensor in tensors]
    dims = [aligned(given) for given in zip(*(trace.dims for trace in operands), strict=True)]
    dims.insert(kwargs.get("axis", dim) % result.ndim, stacked_dim([trace.moment for trace in operands]))
    return combined(dims, operands, mixes=False)._replace(moment=None)


def flip(ledger: Ledger, _: Any, result: Tensor, input: Tensor, *args: Any, dims: Any = None) -> Trace:
    trace, flipped = ledger.of(input), torch.tensor(args if dims is None else dims).flatten() % input.ndim
    return trace._replace(
        dims=tuple(
            tuple(factor.reordered(reversed(range(factor.size))) for factor in dim) if at in flipped else dim
            for at, dim in enumerate(trace.dims)
        )
    )


def accumulate(ledger: Ledger, _: Any, result: Tensor, input: Tensor, dim: int, **kwargs: Any) -> Trace:
    if input.is_floating_point():  # whole numbers are lengths and offsets
        mark_steps(ledger.of(input), dim)
    return ledger.of(input)


def select(ledger: Ledger, _: Any, result: Tensor, input: Tensor, dim: int, index: Any) -> Trace:
    return index_into(ledger, None, result, input, (*[slice(None)] * (dim % input.ndim), index))


def unbind(ledger: Ledger, _: Any, result: Tensor, input: Tensor, dim: int = 0) -> list[Trace]:
    return [select(ledger, None, result, input, dim, place) for place in range(input.shape[dim])]


def index_into(ledger: Ledger, _: Any, result: Tensor, input: Tensor, index: Any) -> Trace:
    trace = ledger.of(input)
    waiting, moment = list(trace.dims), trace.moment
    dims: list[Dim] = []
    items = _spelled_out(index, input.ndim)
    arrays = [at for at, item in enumerate(items) if isinstance(item, Tensor)]
    if arrays and arrays[0] > 0 and arrays[-1] - arrays[0] >= len(arrays):  # torch moves their axis first
        return by_size(trace, result.shape)
    for at, item in enumerate(items):
        dim = new_dim(1) if item is None else waiting.pop(0)
        if item is None or isinstance(item, slice):
            dims.append(resized(dim, result.shape[len(dims)]))
        elif not isinstance(item, Tensor):
            factor, *others = significant(dim)
            moment = moment if others else Moment(factor, int(item) % factor.size, next(_serials))
        elif at == arrays[0]:
            dims.extend(_picked(ledger, dim, item))
    return Trace(tuple(dims), trace.units, moment)


def _spelled_out(index: Any, ndim: int) -> list[Any]:
    """An entry for each dimension: a number, a slice or an array of places; and None for a new dimension."""
    items: list[Any] = []
    for item in index if isinstance(index, tuple) else (index,):
        if isinstance(item, list) or hasattr(item, "ndim"):
            item = torch.as_tensor(item)
            items += (
                item.nonzero(as_tuple=True)
                if item.dtype == torch.bool
                else [item if item.ndim else int(item)]
            )
        else:
            items.append(item)
    at = next((at for at, item in enumerate(items) if item is ...), len(items))
    n_given = sum(item is not None and item is not ... for item in items)
    return [*items[:at], *[slice(None)] * (ndim - n_given), *items[at + 1 :]]


def _picked(ledger: Ledger, dim: Dim, places: Tensor) -> tuple[Dim, ...]:
    """A permutation, such as a sort by length, keeps the axis. Any other choice has the axes of the index."""
    ledger.picks_by_value = True
    factor, *others = significant(dim)
    if not others and places.shape == (factor.size,):
        order = places.tolist()
        if sorted(order) == list(range(factor.size)):
            return ((factor.reordered(order),),)
    return ledger.of(places).dims


def assign(ledger: Ledger, _: Any, result: Tensor, input: Tensor, index: Any, value: Any) -> Trace | None:
    """An empty tensor that is filled, as by `out[t] = h`, takes the axes of what is put in."""
    trace, source, items = ledger.of(input), ledger.get(value), _spelled_out(index, input.ndim)
    if source is None or any(item is None or isinstance(item, Tensor) for item in items):
        return ledger.get(input)
    dims, waiting = list(trace.dims), list(source.dims)
    for at in reversed(range(input.ndim)):
        size = input.shape[at]
        if not isinstance(items[at], slice):
            if source.moment and source.moment.factor.size == size and source.moment.place == items[at]:
                dims[at] = aligned([(source.moment.factor,), dims[at]])
        elif waiting and size_of(dim := waiting.pop()) == len(range(size)[items[at]]):
            dims[at] = aligned([resized(dim, size), dims[at]])
    return combined(dims, [trace, source], mixes=False)._replace(moment=None)
