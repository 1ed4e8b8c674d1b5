"""What layers' operations show: which axis holds units, which holds steps, and which steps are padding."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from infoatoms.networks.tracing.axes import (
    Dim,
    Packing,
    Trace,
    aligned,
    combined,
    mark_read,
    mark_steps,
    new_dim,
    resized,
    significant,
    size_of,
)
from infoatoms.networks.tracing.ledger import Ledger
from infoatoms.networks.tracing.shape_rules import kept

MASKED_SCORE = -5e3  # models shut a key out with -1e4 or less


def linear(ledger: Ledger, _: Any, result: Tensor, input: Tensor, *args: Any, **kwargs: Any) -> Trace:
    trace = ledger.of(input)
    mark_read(trace.dims[-1])
    ledger.is_unbatched |= bool(ledger.inputs) and trace.dims == ledger.inputs[0].dims and input.ndim == 1
    return trace.with_new_units(-1, result.shape[-1])


def convolution(
    ledger: Ledger, _: Any, result: Tensor, input: Tensor, weight: Tensor, *args: Any, **kwargs: Any
) -> Trace:
    trace, channels = ledger.of(input), 1 - weight.ndim
    ledger.is_unbatched |= input.ndim < weight.ndim
    mark_read(trace.dims[channels])
    output = kept(trace, result.shape).with_new_units(channels, result.shape[channels])
    for at in range(channels + 1, 0):
        output = _with_steps(output, at)
    return output


def _with_steps(trace: Trace, at: int) -> Trace:
    """Steps that were cut out of another axis, as by `x.view(-1, 10, 3)`, become an axis of their own."""
    dims = list(trace.dims)
    if len(set(trace.holding(factor.axis for factor in significant(dims[at])))) > 1:
        dims[at] = new_dim(size_of(dims[at]))
    trace = trace._replace(dims=tuple(dims))
    mark_steps(trace, at)
    return trace


def channel_norm(ledger: Ledger, _: Any, result: Tensor, input: Tensor, *args: Any, **kwargs: Any) -> Trace:
    trace = ledger.of(input)
    if len(set(trace.holding(trace.units))) > 1:  # a vector that was cut into channels and positions
        return trace.with_new_units(1, result.shape[1])
    return _with_units_if_none(trace, 1)


def layer_norm(
    ledger: Ledger, _: Any, result: Tensor, input: Tensor, normalized_shape: Any, *args: Any, **kwargs: Any
) -> Trace:
    trace = ledger.of(input)
    return _with_units_if_none(trace, -1) if len(normalized_shape) == 1 else trace


def _with_units_if_none(trace: Trace, at: int) -> Trace:
    if trace.holding(trace.units):
        return trace
    mark_read(trace.dims[at])
    return trace._replace(units=tuple(factor.axis for factor in significant(trace.dims[at])))


def matrix_product(ledger: Ledger, _: Any, result: Tensor, *args: Any, **kwargs: Any) -> Trace:
    left, right = [value for value in (*args, *kwargs.values()) if isinstance(value, Tensor)][-2:]
    rows, columns = "i" * (left.ndim > 1), "k" * (right.ndim > 1)
    return einsum(ledger, None, result, f"...{rows}j,...j{columns}->...{rows}{columns}", left, right)


def einsum(ledger: Ledger, _: Any, result: Tensor, equation: str, *operands: Any) -> Trace:
    """An operand without a trace is a weight, and an axis that only it has holds new units."""
    tensors = operands if isinstance(operands[0], Tensor) else operands[0]
    terms, arrow, output = equation.replace(" ", "").partition("->")
    output = (
        output if arrow else "..." + "".join(sorted(x for x in terms if x.isalpha() and terms.count(x) == 1))
    )
    letters, traces = _letters(output, result.ndim), []
    given: dict[str, list[Dim]] = {}
    has_weights, mixes_steps = not all(map(ledger.get, tensors)), False
    for term, tensor in zip(terms.split(","), tensors, strict=True):
        if (trace := ledger.get(tensor)) is None:
            continue
        traces.append(trace)
        units = trace.holding(trace.units)
        for at, letter in enumerate(_letters(term, tensor.ndim)):
            given.setdefault(letter, []).append(trace.dims[at])
            if letter not in letters and units and at not in units:
                mark_steps(trace, at)
                _mark_attended(trace)
                mixes_steps = True
            elif letter not in letters and has_weights:
                mark_read(trace.dims[at])
    sizes = dict(zip(letters, result.shape, strict=True))
    fitting = [[dim for dim in given.get(letter, ()) if size_of(dim) == sizes[letter]] for letter in letters]
    dims = [aligned(found) if found else new_dim(n) for found, n in zip(fitting, result.shape, strict=True)]
    trace = combined(dims, traces)
    written = [dim[0].axis for dim, letter in zip(dims, letters, strict=True) if letter not in given]
    return trace._replace(units=tuple(written)) if written and not mixes_steps else trace


def _mark_attended(trace: Trace) -> None:
    for axis in trace.units:
        axis.root.is_attended = True


def _letters(term: str, ndim: int) -> Sequence[str]:
    """A name for each dimension. Those under an ellipsis are numbered from the right, as they broadcast."""
    before, *after = term.split("...")
    named = before + "".join(after)
    return [*before, *map(str, range(ndim - len(named), 0, -1)), *"".join(after)]


def recurrent(ledger: Ledger, _: Any, result: Tensor, input: Tensor, *args: Any) -> list[Trace]:
    """The output and the final states, from `(state, ..., bidirectional, batch_first)` or packed data."""
    trace, is_packed = ledger.of(input), input.ndim == 2
    mark_read(trace.dims[-1])
    ledger.has_sequence_layer = True
    output, states = trace.with_new_units(-1, result.shape[-1]), args[is_packed]
    if is_packed:
        packing = trace.dims[0][0].axis.root.packing
        samples = packing.samples if packing else new_dim(int(args[0][0]))
    else:
        output, samples = _with_steps(output, int(args[-1])), trace.dims[1 - args[-1]]
    if args[-1 if is_packed else -2] and ledger.keeps_notes:
        ledger.two_way.add(output.dims[-1][0])
    finals = [
        Trace((new_dim(len(state)), samples, ())).with_new_units(-1, state.shape[-1])
        for state in ([states] if isinstance(states, Tensor) else states)
    ]
    return [output, *finals]


def cell(ledger: Ledger, _: Any, result: Tensor, input: Tensor, state: Any, *args: Any) -> list[Trace]:
    trace, before = ledger.of(input), ledger.of(state if isinstance(state, Tensor) else state[0])
    mark_read(trace.dims[-1])
    mixed = combined((aligned([trace.dims[0], before.dims[0]]), ()), [trace, before])
    return [mixed._replace(moment=trace.moment).with_new_units(-1, result.shape[-1])] * 2


def pack(ledger: Ledger, _: Any, result: Tensor, input: Tensor, lengths: Tensor, batch_first: bool) -> Trace:
    trace, rows = ledger.of(input), new_dim(len(result))
    steps, samples = trace.dims[:2][:: -1 if batch_first else 1]
    steps = significant(steps) if len(significant(steps)) == 1 else new_dim(size_of(steps))
    batch_sizes = (torch.arange(int(lengths[0]), device=lengths.device)[:, None] < lengths).sum(1)
    rows[0].axis.packing = packing = Packing(samples, steps, batch_sizes)
    ledger.note_packing(packing)
    return trace._replace(dims=(rows, *trace.dims[2:]))


def unpack(
    ledger: Ledger, _: Any, result: Tensor, data: Tensor, batch_sizes: Tensor, batch_first: bool, *args: Any
) -> Trace:
    trace, n_steps = ledger.of(data), result.shape[batch_first]
    packing = trace.dims[0][0].axis.root.packing
    packing = packing or Packing(new_dim(int(batch_sizes[0])), new_dim(n_steps), batch_sizes)
    packing = packing._replace(steps=resized(packing.steps, n_steps))
    ledger.note_packing(packing)
    return trace._replace(
        dims=(*(packing.steps, packing.samples)[:: -1 if batch_first else 1], *trace.dims[1:])
    )


def multi_head_attention(
    ledger: Ledger, _: Any, result: Tensor, query: Tensor, key: Tensor, *args: Any, **kwargs: Any
) -> Trace:
    """Torch hands this function time-first tensors and its mask by name, however the module was called."""
    keys = ledger.of(key)
    ledger.has_sequence_layer = True
    mark_steps(keys, 0)
    mark_read(keys.dims[-1])
    if (padding := kwargs.get("key_padding_mask")) is not None:
        is_real = padding > MASKED_SCORE if padding.is_floating_point() else padding == 0
        ledger.note_mask(is_real, keys.dims[:-1][::-1])
    if (shut := kwargs.get("attn_mask")) is not None and shut.ndim == 3:  # (samples * heads, queries, keys)
        is_seen = (shut > MASKED_SCORE if shut.is_floating_point() else ~shut).any(1)
        n_samples = size_of(keys.dims[1]) if key.ndim == 3 else 1
        ledger.note_mask(
            is_seen.view(n_samples, -1, len(key)).any(1), keys.dims[:-1][::-1], is_declared=False
        )
    return _with_steps(linear(ledger, None, result, query), 0)


def attention(
    ledger: Ledger,
    _: Any,
    result: Tensor,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    *args: Any,
    **kwargs: Any,
) -> Trace:
    queries, keys, values = ledger.of(query), ledger.of(key), ledger.of(value)
    mark_steps(queries, -2)
    mark_steps(keys, -2)
    _mark_attended(queries)  # whose axes the result takes
    if attn_mask is not None and ledger.keeps_notes and attn_mask.ndim > 2:
        is_seen = (attn_mask > MASKED_SCORE if attn_mask.is_floating_point() else attn_mask).any(-2)
        dims = (*queries.dims[:-2], keys.dims[-2])
        ledger.note_mask(is_seen.expand(*map(size_of, dims)), dims, is_declared=False)
    return queries._replace(dims=(*queries.dims[:-1], resized(queries.dims[-1], size_of(values.dims[-1]))))


def softmax(
    ledger: Ledger, _: Any, result: Tensor, input: Tensor, dim: int | None = None, *args: Any, **kwargs: Any
) -> Trace:
    """In hand-written attention, a key that is shut out for every query is padding."""
    trace = ledger.of(input)
    if ledger.keeps_notes and dim is not None and dim % input.ndim not in trace.holding(trace.units):
        scores, dims = input.movedim(dim, -1), list(trace.dims)
        dims.append(dims.pop(dim))
        if scores.ndim > 3:
            scores, dims = scores.amax(-2), [*dims[:-2], dims[-1]]
        ledger.note_mask(~(scores <= MASKED_SCORE), tuple(dims), is_declared=False)
    return trace


def loss(
    ledger: Ledger, _: Any, result: Tensor, input: Tensor, target: Tensor, *args: Any, **kwargs: Any
) -> None:
    if ledger.keeps_notes:
        ledger.loss_targets.append(target)
