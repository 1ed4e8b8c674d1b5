"""A layer's steps: which of them are padding, and which labels belong to them."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from infoatoms.networks.layout import Layout, arranged
from infoatoms.networks.token_labels import IGNORED_TARGET, is_encoder_decoder
from infoatoms.networks.tracing.axes import Axis, Dim, Trace, size_of
from infoatoms.networks.tracing.ledger import Ledger
from infoatoms.networks.tracing.tracer import Tracer

# What an `attention_mask` describes, in Hugging Face's words. Without these, it is the first tensor.
MASKED_ARGUMENTS = ("key_value_states", "input_ids", "inputs_embeds", "hidden_states")


class Steps(NamedTuple):
    """The steps of an activation."""

    dim: Dim
    is_flat: bool  # the layer held them in one dimension with the samples
    come_first: bool  # before the samples

    @property
    def axes(self) -> set[Axis]:
        return {factor.axis.root for factor in self.dim}

    def are_apart_from(self, axes: set[Axis]) -> bool:
        """Whether the two come from different inputs, as an encoder's and a decoder's steps do."""
        ours, theirs = ({axis for axis in side if axis.is_input} for side in (self.axes, axes))
        return bool(ours and theirs and not ours & theirs)


@lru_cache(maxsize=1024)
def _parameters(forward: Callable[..., Any]) -> list[str]:
    return list(inspect.signature(forward).parameters)[1:]


def watch_attention_masks(model: nn.Module, tracer: Tracer, stack: ExitStack) -> None:
    """Note each `attention_mask` that a module is given, by name or by position."""

    def note(names: list[str], module: nn.Module, args: Any, kwargs: dict[str, Any]) -> None:
        if tracer.is_paused:
            return
        arguments = dict(zip(names, args, strict=False)) | kwargs
        with tracer.paused():
            note_attention_mask(tracer.ledger, arguments)
            labels = arguments.get("labels")
            if is_encoder_decoder(module) and (trace := tracer.ledger.get(labels)) and len(trace.dims) == 2:
                # The decoder reads the labels, whose padding is at the end. Others that are ignored are read.
                is_real = (arguments["labels"] != IGNORED_TARGET).flip(1).cummax(1).values.flip(1)
                tracer.ledger.note_mask(is_real, trace.dims)

    for module in model.modules():
        if {"attention_mask", "kwargs"} & set(names := _parameters(type(module).forward)):
            stack.enter_context(module.register_forward_pre_hook(partial(note, names), with_kwargs=True))


def note_attention_mask(ledger: Ledger, arguments: Mapping[str, Any]) -> None:
    mask = arguments.get("attention_mask")
    if not isinstance(mask, torch.Tensor) or mask.ndim != 2 or not mask.numel():
        return
    is_real = mask == 0 if mask.is_floating_point() and mask.min() < 0 else mask != 0  # added to the scores
    if ledger.get(mask) is None and len(mask) == mask.shape[1]:
        return  # a constant of the model, over (queries, keys)
    candidates = (arguments.get(name) for name in (*MASKED_ARGUMENTS, *arguments))
    tensors = (value for value in candidates if isinstance(value, torch.Tensor) and value is not mask)
    for tensor in tensors:
        if (trace := ledger.get(tensor)) and sorted(tensor.shape[:2]) == sorted(mask.shape):
            for dims in (trace.dims[:2], trace.dims[1::-1]):  # only the one that ends in steps will be used
                if tuple(map(size_of, dims)) == mask.shape:
                    ledger.note_mask(is_real, dims)
            return


def real_steps(steps: Steps, values: torch.Tensor, layout: Layout) -> torch.Tensor | None:
    """(samples, steps), false for padding: what a mask says or, without one, what no attention looked at."""
    found: dict[bool, list[torch.Tensor]] = {True: [], False: []}
    is_traced = any(
        factor.axis.root in steps.axes for mask in layout.ledger.masks for factor in mask.dims[-1]
    )
    for mask in layout.ledger.masks:
        trace, axes = Trace(mask.dims), {factor.axis.root for factor in mask.dims[-1]}
        is_ours = bool(axes & steps.axes) if is_traced else not any(axis.is_input for axis in steps.axes)
        places = [place for place, (at, _) in enumerate(trace.factors) if at == len(mask.dims) - 1]
        samples = layout.traced_samples(trace) or list(range(len(mask.dims[0])))
        if is_ours and size_of(mask.dims[-1]) == size_of(steps.dim) and not set(samples) & set(places):
            others = [place for place in range(len(trace.factors)) if place not in samples + places]
            is_real = arranged(mask.is_real, trace, samples, places, others).any(2)
            if len(is_real) == len(values):  # the lengths of packed sequences are always on the CPU
                found[mask.is_declared].append(is_real.to(values.device))
    if not any(found.values()):
        return None
    is_real = torch.stack(found[True]).all(0) if found[True] else torch.stack(found[False]).any(0)
    return None if is_real.all() else is_real


def lost_masks(steps: Steps, layout: Layout) -> list[torch.Tensor]:
    """The padding that these steps had before the model changed their number, if no mask shows it since."""
    masks = [
        mask
        for mask in layout.ledger.masks
        if any(factor.axis.root in steps.axes for factor in mask.dims[-1])
    ]
    if size_of(steps.dim) == 1 or any(size_of(mask.dims[-1]) == size_of(steps.dim) for mask in masks):
        return []
    return [mask.is_real for mask in masks if mask.is_declared and not mask.is_real.all()]


def _output_steps(layout: Layout) -> set[Axis]:
    roots = (factor.axis.root for _, factor in layout.output.factors) if layout.output else ()
    return {root for root in roots if root.is_steps}


def labels_the_outputs_steps(labels: np.ndarray, layout: Layout) -> bool:
    output = layout.output
    if output is None or labels.ndim < 2 or tuple(map(size_of, output.dims[:2])) != labels.shape[:2]:
        return False
    return any(at < 2 for at in output.holding(_output_steps(layout)))


def labels_by_step(
    labels: np.ndarray, shape: Sequence[int], steps: Steps, layout: Layout
) -> np.ndarray | None:
    """The labels as (samples, steps, ...), if there is one for each of these steps."""
    n_samples, n_steps = shape
    if steps.is_flat and len(labels) == n_samples * n_steps:
        if steps.come_first:
            return labels.reshape(n_steps, n_samples, *labels.shape[1:]).swapaxes(0, 1)
        return labels.reshape(n_samples, n_steps, *labels.shape[1:])
    if labels.ndim < 2 or steps.are_apart_from(_output_steps(layout)):
        return None
    output = layout.output
    if output and tuple(map(size_of, output.dims)) == labels.shape and output.holding(output.units) == [1]:
        return None  # a column for each of the output's units, which may be as many as the steps
    fitting = [laid for laid in (labels, labels.swapaxes(0, 1)) if laid.shape[:2] == (n_samples, n_steps)]
    if not fitting:
        return None
    return fitting[-1 if layout.is_time_first() else 0]  # if both fit, they are laid out as the inputs are
