"""Turning what the layers did in one forward pass into rows of units."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import torch
from torch import nn

from infoatoms.errors import InputError
from infoatoms.networks.activity import POOLS, Activity, laid_out
from infoatoms.networks.heads import count_heads, require_unmixed
from infoatoms.networks.layers import Layer
from infoatoms.networks.layout import Layout
from infoatoms.networks.steps import note_attention_mask, watch_attention_masks
from infoatoms.networks.taps import main_tensor, tap
from infoatoms.networks.tracing.axes import Trace, new_trace, stacked_dim
from infoatoms.networks.tracing.ledger import Ledger, leaves
from infoatoms.networks.tracing.tracer import Tracer

Call = tuple[torch.Tensor, Trace | None]  # without a trace, it is known to be (samples, units)


class Capture:
    """Hooks on a model's layers, which last until `stack` closes."""

    def __init__(
        self,
        model: nn.Module,
        layers: list[Layer],
        stack: ExitStack,
        pool: str,
        unit_axis: Mapping[str, int],
        sample_axis: Mapping[str, int],
    ) -> None:
        self._tracer = Tracer(Ledger())
        self.layout = Layout(self._tracer.ledger)
        self.joined_calls: dict[str, int] = {}
        self._pool, self._unit_axis, self._sample_axis = pool, unit_axis, sample_axis
        self._calls: dict[Layer, list[Call]] = {layer: [] for layer in layers}
        self._is_tracing = True
        self._is_flat = not (unit_axis or sample_axis)  # every layer so far has given a table
        self._shapes: list[Any] = []  # of the batch last traced
        self._plain_shapes: list[Any] = []  # the same, if its layers were all just (samples, units)
        self._awaits_inputs = False
        for module in {module for layer in layers for module in layer.lineage}:
            stack.enter_context(module.register_forward_pre_hook(self._note_inputs, with_kwargs=True))
        watch_attention_masks(model, self._tracer, stack)
        for layer in layers:
            stack.enter_context(tap(layer, partial(self._keep, layer)))

    @contextmanager
    def watching(self, batch: Any) -> Iterator[None]:
        """Around one forward pass."""
        shapes = [getattr(value, "shape", None) for value in leaves(batch)]
        self._is_tracing = not shapes or shapes != self._plain_shapes
        if not self._is_tracing:  # tracing would take longer than a small model does
            yield
            return
        self._shapes, self._awaits_inputs = shapes, True
        ledger = self._tracer.ledger = Ledger()
        ledger.add_inputs(batch)
        if isinstance(batch, Mapping):
            note_attention_mask(ledger, batch)
        with self._tracer:
            yield

    def _note_inputs(self, _: nn.Module, args: Any, kwargs: Any) -> None:
        """The first module called may get tensors that were not in the batch, as when `forward` tokenizes."""
        if self._awaits_inputs:
            self._awaits_inputs = False
            self._tracer.ledger.add_inputs((args, kwargs))

    def _keep(self, layer: Layer, tensor: torch.Tensor) -> None:
        if not self._is_tracing and tensor.ndim == 2:
            self._calls[layer].append((tensor.clone(), None))
            return
        with self._tracer.paused():
            self._is_flat &= tensor.ndim == 2 and layer.part != "heads"
            trace = self._tracer.ledger.recovered(tensor) or new_trace(tensor.shape)
            self._calls[layer].append(self._condensed(layer, tensor, trace))

    def _condensed(self, layer: Layer, tensor: torch.Tensor, trace: Trace) -> tuple[torch.Tensor, Trace]:
        """What must be kept until the pass ends, when all that it shows about the axes is known."""
        if tensor.is_floating_point() and tensor.element_size() < 4:
            tensor = tensor.float()
        if layer.part == "heads":
            require_unmixed(layer.module, layer.name, trace)
            tensor = tensor.unflatten(-1, (count_heads(layer.module, layer.name), -1)).norm(dim=-1)
            return tensor, trace.with_new_units(-1, tensor.shape[-1])
        if tensor.ndim > 3 and layer.name not in self._unit_axis and layer.name not in self._sample_axis:
            units = trace.holding(trace.units)
            positions = [
                at
                for at, dim in enumerate(trace.dims)
                if at > 1 and at not in units and all(factor.axis.root.is_steps for factor in dim)
            ]
            if units and len(positions) > 1:
                dims = tuple(dim for at, dim in enumerate(trace.dims) if at not in positions)
                return POOLS[self._pool](tensor, dim=positions), trace._replace(dims=dims)
        return tensor.clone(), trace  # a later in-place step may overwrite it

    def take(self, output: Any) -> dict[str, Activity]:
        """The activities of the pass that has just ended, by name."""
        ledger = self._tracer.ledger
        if ledger.is_unbatched:
            raise InputError(
                "A batch holds one sample without an axis of samples, so its units would be taken for rows. "
                "Stack the samples into one tensor, or pass a Dataset or a DataLoader."
            )
        if self._is_tracing:
            self.layout = Layout(ledger, ledger.get(main_tensor(output)))
            self._plain_shapes = self._shapes if self._is_plain() else []
        activities = {}
        for layer, calls in self._calls.items():
            if _is_unrolled(layer, calls):
                activities[layer.name] = self._activity(layer, *_stacked(calls))
            else:
                activities.update(self._named(layer, [self._activity(layer, *call) for call in calls]))
            calls.clear()
        if not activities:
            raise InputError("None of the layers ran when the model was called. Name others in `layers`.")
        return activities

    def _activity(self, layer: Layer, tensor: torch.Tensor, trace: Trace | None) -> Activity:
        if trace is None:
            return Activity(tensor, layer)
        axes = self._unit_axis.get(layer.name), self._sample_axis.get(layer.name)
        return laid_out(tensor, trace, layer, self.layout, self._pool, *axes)

    def _is_plain(self) -> bool:
        """Whether the pass showed nothing that the values of another batch of its shape could change."""
        if any(_is_unrolled(layer, calls) for layer, calls in self._calls.items()):
            return False
        traces = [trace for calls in self._calls.values() for _, trace in calls]
        if not self._is_flat or self.layout.ledger.picks_by_value:
            return False
        return all(
            trace is not None
            and [(at, factor.order) for at, factor in trace.factors] == [(0, None), (1, None)]
            and self.layout.traced_samples(trace) == [0]
            for trace in traces
        )

    def _named(self, layer: Layer, calls: list[Activity]) -> dict[str, Activity]:
        if len(calls) < (layer.call or 1):
            if layer.named:
                raise InputError(
                    f"Layer {layer.name!r} ran {len(calls)} times when the model was called, so there is "
                    "nothing to record. Choose a layer that runs, or call the model with `forward=`."
                )
            return {}
        if layer.call is not None or len(calls) == 1:
            return {layer.name: calls[(layer.call or 1) - 1]}
        values = [call.values for call in calls]
        if not layer.named:
            return {f"{layer.name}#{number}": call for number, call in enumerate(calls, start=1)}
        if len({value.shape[:-1] for value in values}) > 1:
            raise InputError(
                f"Layer {layer.name!r} ran {len(calls)} times, with shapes that do not line up. "
                f"Record one call, such as '{layer.name}#1'."
            )
        self.joined_calls[layer.name] = len(calls)
        is_backward = [flag for call in calls for flag in call.is_backward or [False] * call.values.shape[-1]]
        return {layer.name: replace(calls[0], values=torch.cat(values, dim=-1), is_backward=is_backward)}


def _is_unrolled(layer: Layer, calls: list[Call]) -> bool:
    """The calls of a recurrent cell are steps."""
    if not isinstance(layer.module, nn.RNNCellBase) or layer.call is not None or len(calls) < 2:
        return False
    return len({tensor.shape for tensor, _ in calls}) == 1


def _stacked(calls: list[Call]) -> Call:
    tensor = torch.stack([tensor for tensor, _ in calls], dim=-2)
    traces = [trace or new_trace(values.shape) for values, trace in calls]
    dims = (*traces[0].dims[:-1], stacked_dim([trace.moment for trace in traces]), ())
    dims[-2][0].axis.root.is_steps = True
    return tensor, Trace(dims).with_new_units(-1, tensor.shape[-1])
