"""Turning what the layers did in one forward pass into rows of units."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

import torch
from torch import nn

from infoatoms.errors import InputError
from infoatoms.networks.heads import count_heads
from infoatoms.networks.layers import RECURRENT, Layer
from infoatoms.networks.layout import Layout
from infoatoms.networks.taps import tap

POOLS: dict[str, Callable[..., torch.Tensor]] = {"mean": torch.mean, "max": torch.amax}
STEP_CHOICES = ("auto", "all", "mean", "first", "last")


@dataclass
class Activity:
    """One layer's response to one batch: (batch, units), or (batch, steps, units)."""

    values: torch.Tensor
    layer: Layer
    is_batch_first: bool = False  # known to be so, whatever the module declares

    @property
    def has_steps(self) -> bool:
        return self.values.ndim == 3

    def per_sequence(self, how: str, mask: torch.Tensor | None) -> torch.Tensor:
        if not self.has_steps:
            return self.values
        mask = torch.ones_like(self.values[..., 0], dtype=torch.bool) if mask is None else mask
        if how == "auto":
            how = "last" if isinstance(self.layer.module, RECURRENT) else "mean"
        if how == "mean":
            n_real = mask.sum(1, keepdim=True).clamp(min=1)
            return self.values.masked_fill(~mask[..., None], 0).sum(1) / n_real
        step = mask.byte().argmax(1) if how == "first" else mask.cumsum(1).argmax(1)
        return self.values[torch.arange(len(step), device=step.device), step]


class Capture:
    """Hooks on a model's layers, which last until `stack` closes."""

    def __init__(
        self, model: nn.Module, layers: list[Layer], stack: ExitStack, pool: str, unit_axis: Mapping[str, int]
    ) -> None:
        self.layout = Layout(model, stack)
        self.joined_calls: dict[str, int] = {}
        self._pool, self._unit_axis = POOLS[pool], unit_axis
        self._calls: dict[Layer, list[Activity]] = {layer: [] for layer in layers}
        for layer in layers:
            stack.enter_context(tap(layer, partial(self._keep, layer)))

    def _keep(self, layer: Layer, tensor: torch.Tensor) -> None:
        if (unpacked := self.layout.unpacked(tensor)) is not None:
            self._calls[layer].append(Activity(unpacked, layer, is_batch_first=True))
            return
        if tensor.is_floating_point() and tensor.element_size() < 4:
            tensor = tensor.float()
        axis = self._unit_axis.get(layer.name, self.layout.unit_axis(tensor))
        if layer.part == "heads":
            values = tensor.unflatten(-1, (count_heads(layer.module, layer.name), -1)).norm(dim=-1)
        elif tensor.ndim > 3 or (tensor.ndim == 3 and axis % 3 != 2):
            values = self._pool(tensor.movedim(axis, 1).flatten(2), dim=2)
        else:  # a copy, because a later in-place step may overwrite it
            values = tensor.clone() if tensor.ndim > 1 else tensor.reshape(-1, 1).clone()
        self._calls[layer].append(Activity(values, layer))

    def take(self) -> dict[str, Activity]:
        """The activities of the pass that has just ended, by name."""
        if self.layout.is_unbatched:
            raise InputError(
                "A batch holds one sample without an axis of samples, so its units would be taken for rows. "
                "Stack the samples into one tensor, or pass a Dataset or a DataLoader."
            )
        activities = {}
        for layer, calls in self._calls.items():
            for call in calls:
                if call.has_steps and not call.is_batch_first:
                    call.values = self.layout.batch_first(call.values, layer)
            activities.update(self._named(layer, calls))
            calls.clear()
        if not activities:
            raise InputError("None of the layers ran when the model was called. Name others in `layers`.")
        return activities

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
        if isinstance(layer.module, nn.RNNCellBase) and len({value.shape for value in values}) == 1:
            return {layer.name: Activity(torch.stack(values, dim=1), layer)}
        if not layer.named:
            return {f"{layer.name}#{number}": call for number, call in enumerate(calls, start=1)}
        if len({value.shape[:-1] for value in values}) > 1:
            raise InputError(
                f"Layer {layer.name!r} ran {len(calls)} times, with shapes that do not line up. "
                f"Record one call, such as '{layer.name}#1'."
            )
        self.joined_calls[layer.name] = len(calls)
        return {layer.name: Activity(torch.cat(values, dim=-1), layer)}

    def mask_for(self, activity: Activity) -> torch.Tensor | None:
        """Which of an activity's steps are real, if the pass showed any to be padding."""
        if not activity.has_steps:
            return None
        fitting = (mask for mask in self.layout.masks if mask.shape == activity.values.shape[:-1])
        mask = next(fitting, None)
        return None if mask is None else mask.to(activity.values.device)
