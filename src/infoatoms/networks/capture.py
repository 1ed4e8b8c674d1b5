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
from infoatoms.networks.running import widened
from infoatoms.networks.steps import note_attention_mask, watch_attention_masks
from infoatoms.networks.taps import main_tensor, tap
from infoatoms.networks.tracing.axes import Trace, new_trace, size_of, stacked_dim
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
        self.tracer = Tracer(Ledger())
        self.layout = Layout(self.tracer.ledger)
        self.joined_calls: dict[str, int] = {}
        self._pool, self._unit_axis, self._sample_axis = pool, unit_axis, sample_axis
        self._calls: dict[Layer, list[Call]] = {layer: [] for layer in layers}
        self._is_tracing = True
        self._is_flat = not (unit_axis or sample_axis)  # every layer so far has given a table
        self._shapes: list[Any] = []  # of the batch last traced
        self._plain_shapes: list[Any] = []  # the same, if its layers were all just (samples, units)
        self._awaits_inputs = False
        # For generation, in which each forward pass is a step:
        self._earlier_calls = dict.fromkeys(layers, 0)  # those before the latest pass
        self._traces: dict[Layer, list[Trace]] = {layer: [] for layer in layers}  # of the calls last traced
        self._tokens: Trace | None = None  # what that pass was fed
        self._step_shape: torch.Size | None = None
        self._repeats_step = False
        for module in {module for layer in layers for module in layer.lineage}:
            stack.enter_context(module.register_forward_pre_hook(self._note_inputs, with_kwargs=True))
        watch_attention_masks(model, self.tracer, stack)
        for layer in layers:
            stack.enter_context(tap(layer, partial(self._keep, layer)))

    @contextmanager
    def watching(self, batch: Any) -> Iterator[None]:
        """Around all that the model does with one batch."""
        self._forget_calls(keeps_traces=False)
        self._step_shape, self._repeats_step, self.tracer.is_paused = None, False, False
        shapes = [getattr(value, "shape", None) for value in leaves(batch)]
        self._is_tracing = not shapes or shapes != self._plain_shapes
        if not self._is_tracing:  # tracing would take longer than a small model does
            yield
            return
        self._shapes, self._awaits_inputs = shapes, True
        ledger = self.tracer.ledger = Ledger()
        ledger.add_inputs(batch)
        if isinstance(batch, Mapping):
            note_attention_mask(ledger, batch)
        with self.tracer:
            yield

    def start_pass(self, inputs: Any, tokens: torch.Tensor | None, is_step: bool) -> None:
        """Before a call of the model. A step of generation stands alone, and a new shape is traced."""
        shape = None if tokens is None else tokens.shape
        if is_step:
            is_alike = shape is not None and shape == self._step_shape and not self._has_reordered()
            self._repeats_step = self.tracer.is_paused = is_alike
            self._forget_calls(keeps_traces=self._repeats_step)
            if self._repeats_step:
                return
            self._step_shape, self.tracer.ledger = shape, Ledger()
            self.tracer.ledger.add_inputs((tokens, inputs))
        self._earlier_calls = {layer: len(calls) for layer, calls in self._calls.items()}
        self._tokens = self.tracer.ledger.get(tokens)

    def _has_reordered(self) -> bool:
        """An order that was found by value, as in a sort, may differ at the next step."""
        traces = (trace for traces in self._traces.values() for trace in traces)
        return any(factor.order for trace in traces for _, factor in trace.factors)

    def _forget_calls(self, keeps_traces: bool) -> None:
        for layer, calls in self._calls.items():
            calls.clear()
            self._earlier_calls[layer] = 0
            if not keeps_traces:
                self._traces[layer].clear()

    def _note_inputs(self, _: nn.Module, args: Any, kwargs: Any) -> None:
        """The first module called may get tensors that were not in the batch, as when `forward` tokenizes."""
        if self._awaits_inputs:
            self._awaits_inputs = False
            self.tracer.ledger.add_inputs((args, kwargs))

    def _keep(self, layer: Layer, tensor: torch.Tensor) -> None:
        if not self._is_tracing and tensor.ndim == 2:
            self._calls[layer].append((tensor.clone(), None))
            return
        with self.tracer.paused():
            self._is_flat &= tensor.ndim == 2 and layer.part != "heads"
            self._calls[layer].append(self._condensed(layer, tensor, self._trace(layer, tensor)))

    def _trace(self, layer: Layer, tensor: torch.Tensor) -> Trace:
        traces, call = self._traces[layer], len(self._calls[layer])
        if not self._repeats_step:
            traces.append(self.tracer.ledger.recovered(tensor) or new_trace(tensor.shape))
            return traces[-1]
        if call >= len(traces) or tuple(map(size_of, traces[call].dims)) != tensor.shape:
            raise _not_at_each_token(layer.name)
        return traces[call]

    def _condensed(self, layer: Layer, tensor: torch.Tensor, trace: Trace) -> tuple[torch.Tensor, Trace]:
        """What must be kept until the pass ends, when all that it shows about the axes is known."""
        tensor = widened(tensor)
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
        ledger = self.tracer.ledger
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
            activities.update(self._activities(layer, calls, self._pool))
            calls.clear()
        if not activities:
            raise InputError("None of the layers ran when the model was called. Name others in `layers`.")
        return activities

    def take_step(self, n_sequences: int) -> dict[str, Activity]:
        """The latest pass at its last position, whose output chooses the next token: (sequences, units)."""
        self.tracer.ledger.masks.clear()  # that position is read even if it is padding
        self.layout, self._plain_shapes = Layout(self.tracer.ledger), []
        positions = self._tokens.dims[1] if self._tokens else ()
        step = {}
        with self.tracer.paused():
            for layer, calls in self._calls.items():
                latest = calls[self._earlier_calls[layer] :]
                for name, one in self._activities(layer, latest, "last").items() if latest else ():
                    is_other_input = one.steps and one.steps.are_apart_from({f.axis.root for f in positions})
                    if len(one.values) == n_sequences and not is_other_input:
                        values = one.values[:, -1] if one.has_steps else one.values
                        step[name] = Activity(values.to("cpu", copy=True), layer)
        return step

    def names_in_all(self, steps: list[dict[str, Activity]]) -> list[str]:
        """The layers that answered at every step. An encoder does not, and is left out unless named."""
        self.layout = Layout(Ledger())  # the steps are no axis of any one pass
        names = [name for name in steps[0] if all(name in step for step in steps)] if steps else []
        for layer in self._calls:
            if not names or (layer.named and layer.name not in names):
                raise _not_at_each_token(layer.name)
        return names

    def _activities(self, layer: Layer, calls: list[Call], pool: str) -> dict[str, Activity]:
        if _is_unrolled(layer, calls):
            return {layer.name: self._activity(layer, *_stacked(calls), pool)}
        return self._named(layer, [self._activity(layer, *call, pool) for call in calls])

    def _activity(self, layer: Layer, tensor: torch.Tensor, trace: Trace | None, pool: str) -> Activity:
        if trace is None:
            return Activity(tensor, layer)
        # With one token for each sequence, the shape settles what the routing of experts may have hidden.
        is_one_token = tensor.shape[:-1] == self._step_shape and tensor.shape[1] == 1
        axes = self._unit_axis.get(layer.name), self._sample_axis.get(layer.name, 0 if is_one_token else None)
        return laid_out(tensor, trace, layer, self.layout, pool, *axes)

    def _is_plain(self) -> bool:
        """Whether the pass showed nothing that the values of another batch of its shape could change."""
        if any(_is_unrolled(layer, calls) for layer, calls in self._calls.items()):
            return False
        traces = [trace for calls in self._calls.values() for _, trace in calls]
        ledger = self.layout.ledger
        # Untraced, torch's transformers take a fused path, which skips hooks and zeroes the padding.
        if not self._is_flat or ledger.picks_by_value or ledger.has_sequence_layer:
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


def _not_at_each_token(name: str) -> InputError:
    return InputError(
        f"Layer {name!r} does not answer once for each generated token. Choose layers of the decoder. "
        "Record those that read only the prompt, as an encoder's do, without generating."
    )


def _is_unrolled(layer: Layer, calls: list[Call]) -> bool:
    """The calls of a recurrent cell are steps."""
    if len(calls) < 2 or layer.call is not None or not isinstance(layer.module, nn.RNNCellBase):
        return False
    return len({tensor.shape for tensor, _ in calls}) == 1


def _stacked(calls: list[Call]) -> Call:
    tensor = torch.stack([tensor for tensor, _ in calls], dim=-2)
    traces = [trace or new_trace(values.shape) for values, trace in calls]
    dims = (*traces[0].dims[:-1], stacked_dim([trace.moment for trace in traces]), ())
    dims[-2][0].axis.root.is_steps = True
    return tensor, Trace(dims).with_new_units(-1, tensor.shape[-1])
