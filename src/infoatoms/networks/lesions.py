"""Silencing chosen units of a model for a while."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import nn

from infoatoms.errors import InputError
from infoatoms.networks.heads import count_heads
from infoatoms.networks.layers import Layer, find_layers
from infoatoms.networks.layout import Layout
from infoatoms.networks.running import as_module, to_numpy
from infoatoms.networks.taps import hooks_honoured, tap
from infoatoms.recordings.names import listed


@contextmanager
def silenced(
    model: Any, units: Mapping[str, ArrayLike], *, unit_axis: Mapping[str, int] | None = None
) -> Iterator[None]:
    """Within the block, these units of these layers put out zero.

    Layers are named as for `record`, and units are the columns of its arrays: neurons, channels or heads.
    A module that runs several times loses the units at every call, unless one is named (`"relu#2"`).

    Examples
    --------
    >>> model = nn.Sequential(nn.Identity())
    >>> with silenced(model, {"0": [0, 2]}):
    ...     model(torch.ones(1, 3))
    tensor([[0., 1., 0.]])
    """
    module = as_module(model)
    with hooks_honoured(module), ExitStack() as stack:
        layout = Layout(module, stack)
        lesions = [
            _Lesion(layer, _as_indices(name, chosen), layout, (unit_axis or {}).get(layer.name), stack)
            for name, chosen in units.items()
            for layer in find_layers(module, name)
        ]
        yield
    if idle := [lesion.layer.name for lesion in lesions if lesion.layer.named and not lesion.has_acted]:
        raise InputError(f"{listed(idle)} never ran, so nothing was silenced. Choose a layer that is used.")


def _as_indices(name: str, units: ArrayLike) -> torch.Tensor:
    indices = to_numpy(units).reshape(-1)
    if len(indices) and (indices.dtype.kind not in "iu" or indices.min() < 0):
        raise InputError(f"Give the units of {name!r} as whole numbers from 0, not {units!r}.")
    return torch.from_numpy(indices.astype(np.int64))


class _Lesion:
    def __init__(
        self, layer: Layer, units: torch.Tensor, layout: Layout, axis: int | None, stack: ExitStack
    ) -> None:
        self.layer, self.has_acted = layer, False
        self._units, self._layout, self._axis = units, layout, axis
        self._calls = self._depth = 0
        stack.enter_context(tap(layer, self._silence))
        if layer.call is not None:
            for ancestor in layer.lineage[:-1]:
                stack.enter_context(ancestor.register_forward_pre_hook(self._enter))
                stack.enter_context(ancestor.register_forward_hook(self._leave, always_call=True))
        if isinstance(layer.module, nn.RNNBase) and layer.part == "output":
            self._cut_recurrence(layer.module, stack)

    def _enter(self, *_: Any) -> None:
        """A forward pass starts with the outermost module called, which need not be the model."""
        self._calls *= self._depth > 0
        self._depth += 1

    def _leave(self, *_: Any) -> None:
        self._depth -= 1

    def _is_silent(self, width: int, device: torch.device) -> torch.Tensor:
        if len(self._units) and self._units.max() >= width:
            raise InputError(
                f"Layer {self.layer.name!r} has {width} units, so no unit {int(self._units.max())}."
            )
        return torch.zeros(width, dtype=torch.bool).index_fill(0, self._units, True).to(device)

    def _silence(self, tensor: torch.Tensor) -> torch.Tensor | None:
        self._calls += 1
        if self.layer.call is not None and self._depth == 0:
            raise InputError(
                f"To count the calls of {self.layer.name!r}, run `model(x)`, not `model.forward(x)`."
            )
        if self.layer.call not in (None, self._calls):
            return None
        self.has_acted = True
        if self.layer.part == "heads":
            n_heads = count_heads(self.layer.module, self.layer.name)
            is_silent = self._is_silent(n_heads, tensor.device).repeat_interleave(tensor.shape[-1] // n_heads)
            return tensor.masked_fill(is_silent, 0)
        axis = (self._layout.unit_axis(tensor) if self._axis is None else self._axis) % tensor.ndim
        is_silent = self._is_silent(tensor.shape[axis], tensor.device)
        return tensor.masked_fill(is_silent.reshape(-1, *[1] * (tensor.ndim - axis - 1)), 0)

    def _cut_recurrence(self, rnn: nn.RNNBase, stack: ExitStack) -> None:
        """A recurrent unit also speaks to its own layer's next step, and through the final state."""
        suffixes = ["", "_reverse"] if rnn.bidirectional else [""]
        weights = [getattr(rnn, f"weight_hh_l{rnn.num_layers - 1}{suffix}").data for suffix in suffixes]
        is_silent = self._is_silent(len(weights) * weights[0].shape[1], weights[0].device).view(
            len(weights), -1
        )

        def silence_state(_: nn.Module, args: Any, output: Any) -> Any:
            steps, state = output
            hidden = (state[0] if isinstance(state, tuple) else state).clone()
            for direction, silent in enumerate(is_silent):
                hidden[direction - len(is_silent), ..., silent] = 0
            return steps, (hidden, *state[1:]) if isinstance(state, tuple) else hidden

        if self.layer.call is not None:
            raise InputError(
                f"A recurrent layer's calls share their weights. Silence all of {self.layer.name!r}."
            )
        stack.enter_context(rnn.register_forward_hook(silence_state))
        for weight, silent in zip(weights, is_silent, strict=True):
            stack.callback(weight.__setitem__, (slice(None), silent), weight[:, silent])
            weight[:, silent] = 0
