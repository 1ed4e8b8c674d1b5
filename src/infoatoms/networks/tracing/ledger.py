"""What one forward pass has shown so far."""

from __future__ import annotations

import weakref
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.utils.rnn import PackedSequence

from infoatoms.networks.tracing.axes import Axis, Dim, Factor, Packing, Trace, new_dim, new_trace


class Mask(NamedTuple):
    """Which steps, along the last dimension, are not padding."""

    is_real: torch.Tensor
    dims: tuple[Dim, ...]
    is_declared: bool  # given as a padding mask, rather than read from what one attention layer saw


def leaves(batch: Any) -> list[Any]:
    """The tensors, packed sequences and arrays in nested containers."""
    if isinstance(batch, torch.Tensor | PackedSequence | np.ndarray):
        return [batch]
    parts = batch.values() if isinstance(batch, Mapping) else batch if isinstance(batch, tuple | list) else ()
    return [value for part in parts for value in leaves(part)]


class Ledger:
    """The traces of living tensors. Weights, and constants made from them, have none."""

    def __init__(self, keeps_notes: bool = True) -> None:
        self._traces: dict[int, tuple[weakref.ref[torch.Tensor], Trace]] = {}
        self._latest: dict[torch.Size, Trace] = {}  # for each shape
        self.keeps_notes = keeps_notes  # of the following, which only a recording needs
        self.inputs: list[Trace] = []
        self.masks: list[Mask] = []
        self.two_way: set[Factor] = set()  # units whose second half runs backwards in time
        self.loss_targets: list[torch.Tensor] = []
        self.picks_by_value = False  # an index came from a tensor, as in a sort, so may differ next time
        self.has_sequence_layer = False  # one of torch's recurrent or attention layers has run
        self.is_unbatched = False  # torch's layers also take one sample, without the axis of samples

    def get(self, value: Any) -> Trace | None:
        entry = self._traces.get(id(value))
        return entry[1] if entry is not None and entry[0]() is value else None

    def of(self, tensor: torch.Tensor) -> Trace:
        return self.get(tensor) or new_trace(tensor.shape)

    def put(self, tensor: torch.Tensor, trace: Trace) -> None:
        self._traces[id(tensor)] = (weakref.ref(tensor), trace)
        self._latest[tensor.shape] = trace

    def recovered(self, activation: torch.Tensor) -> Trace | None:
        """Also after a step that was not seen, as in NumPy or TorchScript, if it left the shape as it was.

        Such a step may have exchanged axes of one size, which is harmless only among an image's positions.
        """
        if (trace := self.get(activation)) or (trace := self._latest.get(activation.shape)) is None:
            return trace
        sizes = list(activation.shape)
        tied = [factor for at, factor in trace.factors if sizes[at] > 1 and sizes.count(sizes[at]) > 1]
        if not all(factor.axis.root.is_steps for factor in tied):
            return None
        self.put(activation, trace)
        return trace

    def add_inputs(self, batch: Any) -> None:
        for value in leaves(batch):
            if not isinstance(value, np.ndarray):
                self.add_input(value)

    def add_input(self, value: torch.Tensor | PackedSequence) -> Trace:
        tensor = value.data if isinstance(value, PackedSequence) else value
        if known := self.get(tensor):
            return known
        trace = whole = new_trace(tensor.shape)
        if isinstance(value, PackedSequence):
            self.picks_by_value = True
            samples = Factor(Axis(), int(value.batch_sizes[0]))
            if value.sorted_indices is not None:
                samples = samples.reordered(value.sorted_indices.tolist())
            packing = Packing((samples,), new_dim(len(value.batch_sizes)), value.batch_sizes)
            trace.dims[0][0].axis.packing = packing
            self.note_packing(packing)
            whole = Trace((packing.steps, packing.samples, *trace.dims[1:]))
        for dim in whole.dims:
            dim[0].axis.is_input = True
        self.put(tensor, trace)
        if self.keeps_notes:
            is_table = tensor.is_floating_point() and tensor.ndim > 1  # its last axis is never the samples
            self.inputs.append(whole._replace(units=(whole.dims[-1][0].axis,) if is_table else ()))
        return trace

    def note_mask(self, is_real: torch.Tensor, dims: tuple[Dim, ...], is_declared: bool = True) -> None:
        if self.keeps_notes:
            self.masks.append(Mask(is_real, dims, is_declared))

    def note_packing(self, packing: Packing) -> None:
        n_steps = packing.steps[0].size
        counts = torch.nn.functional.pad(packing.batch_sizes, (0, n_steps - len(packing.batch_sizes)))
        packing.steps[0].axis.root.is_steps = True
        is_real = torch.arange(int(counts[0]), device=counts.device)[:, None] < counts
        self.note_mask(is_real, (packing.samples, packing.steps))
