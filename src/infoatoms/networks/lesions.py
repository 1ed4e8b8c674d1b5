"""Silencing chosen units of a model for a while."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from math import prod
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import nn

from infoatoms.errors import InputError
from infoatoms.networks.heads import count_heads, require_unmixed
from infoatoms.networks.layers import Layer, find_layers
from infoatoms.networks.layout import unit_factors
from infoatoms.networks.running import as_module, to_numpy
from infoatoms.networks.taps import running_eagerly, tap
from infoatoms.networks.tracing.axes import Trace
from infoatoms.networks.tracing.ledger import Ledger
from infoatoms.networks.tracing.tracer import Tracer
from infoatoms.recordings.names import listed


@contextmanager
def silenced(
    model: Any, units: Mapping[str, ArrayLike], *, unit_axis: Mapping[str, int] | None = None
) -> Iterator[None]:
    """Make some units of a model put out zero, for the length of a `with` block.

    A recurrent unit is also cut off from its layer's next step and from the final state.

    Parameters
    ----------
    model
        A `torch.nn.Module`, or a Stable-Baselines3 algorithm or policy.
    units
        The numbers of the units, by layer. Layers are named as for `record`, and units are the columns of its
        arrays: neurons, channels or heads. A module that runs several times loses the units at every call,
        unless one is named (`"relu#2"`).
    unit_axis
        As for `record`.

    Yields
    ------
    None
        The model is whole again when the block ends.

    Raises
    ------
    InputError
        If a layer has no such unit, or never ran within the block.

    Examples
    --------
    >>> import torch
    >>> import infoatoms as ia
    >>> model = torch.nn.Sequential(torch.nn.Identity())
    >>> with ia.silenced(model, {"0": [0, 2]}):
    ...     model(torch.ones(1, 3))
    tensor([[0., 1., 0.]])
    """
    module = as_module(model)
    with running_eagerly(module), ExitStack() as stack:
        ledger = Ledger(keeps_notes=False)
        stack.enter_context(
            module.register_forward_pre_hook(lambda _, *inputs: ledger.add_inputs(inputs), with_kwargs=True)
        )
        by_name = {
            name: [
                _Lesion(layer, _as_indices(name, chosen), ledger, (unit_axis or {}).get(layer.name), stack)
                for layer in find_layers(module, name)
            ]
            for name, chosen in units.items()
        }
        lesions = [lesion for matches in by_name.values() for lesion in matches]
        tracer = Tracer(ledger)

        def stop_tracing_heads(*_: Any) -> None:
            """One pass shows that they are unmixed, and generating takes a pass for each token."""
            tracer.is_paused = all(one.layer.part == "heads" and one.has_acted for one in lesions)

        with tracer, module.register_forward_hook(stop_tracing_heads):
            yield
    for lesion in lesions:
        lesion.confirm_units()
    if idle := [name for name, matches in by_name.items() if not any(one.has_acted for one in matches)]:
        raise InputError(f"{listed(idle)} never ran, so nothing was silenced. Choose a layer that is used.")


def _as_indices(name: str, units: ArrayLike) -> torch.Tensor:
    indices = to_numpy(units).reshape(-1)
    if len(indices) and (indices.dtype.kind not in "iu" or indices.min() < 0):
        raise InputError(f"Give the units of {name!r} as whole numbers from 0, not {units!r}.")
    return torch.from_numpy(indices.astype(np.int64))


class _Lesion:
    def __init__(
        self, layer: Layer, units: torch.Tensor, ledger: Ledger, axis: int | None, stack: ExitStack
    ) -> None:
        self.layer, self.has_acted = layer, False
        self._units, self._ledger, self._axis = units, ledger, axis
        self._latest: tuple[Trace, list[int]] | None = None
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
        if self._depth == 0:
            self._calls = 0
        self._depth += 1

    def _leave(self, *_: Any) -> None:
        self._depth -= 1

    def _is_silent(self, width: int, device: torch.device) -> torch.Tensor:
        if len(self._units) and self._units.max() >= width:
            raise InputError(
                f"Layer {self.layer.name!r} has {width} units, so no unit {int(self._units.max())}."
            )
        return self._units.new_zeros(width, dtype=torch.bool).index_fill(0, self._units, True).to(device)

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
            require_unmixed(self.layer.module, self.layer.name, self._ledger.get(tensor))
            n_heads = count_heads(self.layer.module, self.layer.name)
            is_silent = self._is_silent(n_heads, tensor.device).repeat_interleave(tensor.shape[-1] // n_heads)
            return tensor.masked_fill(is_silent, 0)
        self.confirm_units()
        trace = self._ledger.recovered(tensor) or self._ledger.add_input(tensor)
        if self.layer.part == "input" and isinstance(self.layer.module, nn.modules.conv._ConvNd):
            trace = trace.with_new_units(at := -1 - len(self.layer.module.kernel_size), tensor.shape[at])
        units, factors = unit_factors(trace, self.layer.name, self._axis), trace.factors
        self._latest = None if trace.holding(trace.units) else (trace, units)
        sizes = [factor.size if place in units else 1 for place, (_, factor) in enumerate(factors)]
        is_silent = self._is_silent(prod(sizes), tensor.device).reshape(sizes)
        dims = {factors[place][0] for place in units}
        is_silent = is_silent.expand([factor.size if at in dims else 1 for at, factor in factors])
        shape = [size if at in dims else 1 for at, size in enumerate(tensor.shape)]
        return tensor.masked_fill(is_silent.reshape(shape), 0)

    def confirm_units(self) -> None:
        """Before any weights, only later layers show which axis holds units."""
        if self._latest and unit_factors(self._latest[0], self.layer.name, self._axis) != self._latest[1]:
            raise InputError(
                f"The layers after {self.layer.name!r} read another axis as its units than the one that was "
                f"silenced. Say which you mean, as in unit_axis={{{self.layer.name!r}: 1}}."
            )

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
