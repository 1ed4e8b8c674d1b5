"""Which axis of an activation holds its samples and which its units, from the trace of the pass.

Both are given as places in `Trace.factors`, since a reshape may have split an axis or merged it with another.
"""

from __future__ import annotations

from math import prod

import torch
from torch.nn.utils.rnn import PackedSequence, pad_packed_sequence

from infoatoms.errors import InputError
from infoatoms.networks.tracing.axes import Axis, Trace, mark_steps, size_of
from infoatoms.networks.tracing.ledger import Ledger


def unit_factors(trace: Trace, layer: str, given: int | None) -> list[int]:
    """The units are what the latest weights wrote or, before any, what the next ones read."""
    if given is not None:
        return _within(trace, given, layer)
    roots = [(at, factor.axis.root) for at, factor in trace.factors]
    written = {axis.root for axis in trace.units}
    units = [place for place, (_, root) in enumerate(roots) if root in written]
    units = [place for place in units if not roots[place][1].is_input] or units  # a mixer also writes steps
    units = units or [place for place, (_, root) in enumerate(roots) if root.is_read]
    dims, ndim = {roots[place][0] for place in units}, len(trace.dims)
    if len(dims) == 1 and dims != {0}:  # with whatever was flattened into them
        return _within(trace, dims.pop(), layer)
    if len({roots[place][1] for place in units}) == 1 or dims == {0}:
        return _within(trace, 1, layer) if dims == {1, 2, 3} else units  # a vector made into an image
    if ndim <= 2:
        return _within(trace, 1, layer) if ndim == 2 else []
    free = {at for at, root in roots if at > 0 and not root.is_steps}
    if not units and len(free) == 1:
        return _within(trace, free.pop(), layer)
    made = {at for at, root in roots if not root.is_input or root in written}
    if ndim == 3 and made <= {2}:  # raw sequences, or a vector for each of their entries
        return _within(trace, 2, layer)
    if not made:  # raw images
        return _within(trace, 1, layer)
    raise _unknown(trace, layer, "units", "unit_axis")


def _within(trace: Trace, dim: int, layer: str) -> list[int]:
    ndim = len(trace.dims)
    if not -ndim <= dim < ndim:
        raise InputError(f"Layer {layer!r} has {ndim} axes, so no axis {dim}.")
    return [place for place, (at, _) in enumerate(trace.factors) if at == dim % ndim]


def _unknown(trace: Trace, layer: str, what: str, option: str) -> InputError:
    return InputError(
        f"Layer {layer!r} has the shape {tuple(map(size_of, trace.dims))}, and the model's operations do not "
        f"show which axis holds its {what}. Say so, as in {option}={{{layer!r}: 1}}, or choose another layer."
    )


def _keeps_only_axis_1(inputs: Trace, output: Trace) -> bool:
    """A model that pools over axis 0, and answers once for each place along axis 1, is time-first."""
    if len(inputs.dims) < 2 or (second := inputs.dims[1][0].axis) in inputs.units or second.root.is_steps:
        return False
    units = {axis.root for axis in output.units}
    return [factor.axis.root for _, factor in output.factors if factor.axis.root not in units] == [
        second.root
    ]


class Layout:
    """What a finished forward pass has shown about its samples."""

    def __init__(self, ledger: Ledger, output: Trace | None = None) -> None:
        self.ledger, self.output = ledger, output
        if output and ledger.inputs and _keeps_only_axis_1(ledger.inputs[0], output):
            mark_steps(ledger.inputs[0], 0)
        self._samples: list[tuple[Axis, int]] = []
        for trace in ledger.inputs:  # an input's samples are its first axis that is neither steps nor units
            for (factor,) in trace.dims[:2]:
                root = factor.axis.root
                if not (root.is_steps or root.is_read or factor.axis in trace.units):
                    self._samples.append((root, factor.size))
                    break

    def is_time_first(self) -> bool:
        inputs = self.ledger.inputs
        return bool(inputs and inputs[0].dims) and inputs[0].dims[0][0].axis.root.is_steps

    def is_one_sequence(self) -> bool:
        """Whether the model was given (steps, units)."""
        return self.ledger.has_sequence_layer and self.is_time_first() and not self._samples

    def traced_samples(self, trace: Trace) -> list[int]:
        roots = [factor.axis.root for _, factor in trace.factors]
        found = next((axis for axis, _ in self._samples if axis in roots), None)
        return [place for place, root in enumerate(roots) if root is found]

    def sample_factors(self, trace: Trace, units: list[int], layer: str, given: int | None) -> list[int]:
        """The batch's own axis. Where that was lost, the only axis that can be the samples."""
        if given is not None:
            return _within(trace, given, layer)
        if traced := self.traced_samples(trace):
            return traced
        rest = {at for place, (at, _) in enumerate(trace.factors) if place not in units}
        free = {at for at in rest if not any(factor.axis.root.is_steps for factor in trace.dims[at])}
        fitting = {at for at in free if self._samples and size_of(trace.dims[at]) == self._samples[0][1]}
        for dims in (rest, free, fitting):
            if len(dims) == 1:
                return [place for place in _within(trace, dims.pop(), layer) if place not in units]
        raise _unknown(trace, layer, "samples", "sample_axis")


def arranged(tensor: torch.Tensor, trace: Trace, *groups: list[int]) -> torch.Tensor:
    """A dimension for each group of factors. All but the last get back their order in the batch."""
    factors = [factor for _, factor in trace.factors]
    tensor = tensor.reshape([factor.size for factor in factors])
    for place, factor in enumerate(factors):
        if factor.order is not None and place not in groups[-1]:
            tensor = tensor.index_select(place, torch.tensor(factor.order, device=tensor.device).argsort())
    tensor = tensor.permute([place for group in groups for place in group])
    return tensor.reshape([prod(factors[place].size for place in group) for group in groups])


def unpacked(tensor: torch.Tensor, trace: Trace) -> tuple[torch.Tensor, Trace]:
    """The data of a packed sequence, as (samples, steps, ...)."""
    packing = trace.dims[0][0].axis.root.packing
    if packing is None or len(tensor) != packing.batch_sizes.sum():
        return tensor, trace
    packed = PackedSequence(tensor, packing.batch_sizes)
    padded = pad_packed_sequence(packed, batch_first=True, total_length=size_of(packing.steps))[0]
    return padded, trace._replace(dims=(packing.samples, packing.steps, *trace.dims[1:]))
