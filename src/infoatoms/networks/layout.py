"""Working out which axis of an activation holds units, which holds steps, and which steps are padding.

A ReLU's output does not say whether it is (batch, channels, length) or (batch, steps, units). The layers
that made it do, so they are watched as the model runs.
"""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any, TypeVar

import numpy as np
import torch
from torch import nn
from torch.nn.utils.rnn import PackedSequence, pad_packed_sequence

from infoatoms.networks.layers import Layer

Array = TypeVar("Array", torch.Tensor, np.ndarray)

CHANNELS_FIRST = (nn.modules.conv._ConvNd, nn.modules.batchnorm._NormBase, nn.GroupNorm)
UNITS_LAST = (nn.Linear, nn.Embedding, nn.LayerNorm)
SEQUENTIAL = (nn.RNNBase, nn.MultiheadAttention)
TORCH_TRANSFORMERS = (
    nn.TransformerEncoderLayer,
    nn.TransformerDecoderLayer,
    nn.TransformerEncoder,
    nn.TransformerDecoder,
    nn.Transformer,
)


class Layout:
    """What the current forward pass has shown about its tensors' axes."""

    def __init__(self, model: nn.Module, stack: ExitStack) -> None:
        self._unit_axes: dict[tuple[int, int, int], None] = {}  # (dimensions, axis, width), the latest last
        self.start_pass()
        for module in model.modules():
            if isinstance(module, SEQUENTIAL):
                stack.enter_context(module.register_forward_hook(self._note_sequence, with_kwargs=True))
            elif isinstance(module, CHANNELS_FIRST + UNITS_LAST):
                stack.enter_context(module.register_forward_hook(self._note_units))

    def start_pass(self, inputs: Any = None) -> None:
        self.masks: list[torch.Tensor] = []  # (batch, steps), true where a step is real
        self._time_first_shapes: set[tuple[int, ...]] = set()
        self._packed: PackedSequence | None = None
        self._takes_vector = getattr(inputs, "ndim", None) == 1
        self.is_one_sequence = False  # given as (steps, units)
        self.is_unbatched = False  # torch's layers also take one sample, without the axis of samples
        if isinstance(inputs, Mapping) and inputs.get("attention_mask") is not None:
            self.masks.append(torch.as_tensor(inputs["attention_mask"]) != 0)

    def _note_units(self, module: nn.Module, _: Any, output: Any) -> None:
        if isinstance(module, nn.Linear):
            self.is_unbatched |= self._takes_vector and getattr(output, "ndim", None) == 1
        elif isinstance(module, nn.modules.conv._ConvNd):
            self.is_unbatched |= getattr(output, "ndim", None) == len(module.kernel_size) + 1
        is_spread = isinstance(output, torch.Tensor) and output.ndim > 2
        if is_spread and len(getattr(module, "normalized_shape", ())) <= 1:
            axis = 1 if isinstance(module, CHANNELS_FIRST) else -1
            key = (output.ndim, axis, output.shape[axis])
            self._unit_axes.pop(key, None)
            self._unit_axes[key] = None

    def _note_sequence(self, module: Any, args: tuple[Any, ...], kwargs: dict[str, Any], output: Any) -> None:
        steps = output[0]
        if isinstance(steps, PackedSequence):
            self._packed = steps
            is_real = steps._replace(data=torch.ones_like(steps.data[:, 0], dtype=torch.bool))
            self.masks.append(pad_packed_sequence(is_real, batch_first=True)[0])
            shape = self.masks[-1].shape[::-1]
        else:
            self._note_units(module, args, steps)
            shape = steps.shape[:2]
            self.is_one_sequence |= steps.ndim == 2
        if not module.batch_first:
            self._time_first_shapes.add(tuple(shape))
        padding = kwargs.get("key_padding_mask")
        if padding is not None and len(args) > 1 and args[0] is args[1]:  # self-attention
            self.masks.append(padding == 0)

    def unit_axis(self, tensor: torch.Tensor) -> int:
        """1 for channels, -1 for units that come last. Ask from within the layer's hook."""
        for dimensions, axis, width in reversed(self._unit_axes):
            if tensor.ndim == dimensions and tensor.shape[axis] == width:
                return axis
        return 1 if tensor.ndim > 3 else -1

    def unpacked(self, tensor: torch.Tensor) -> torch.Tensor | None:
        """(batch, steps, units), if the tensor is the data of the latest packed sequence."""
        if self._packed is None or tensor is not self._packed.data:
            return None
        return pad_packed_sequence(self._packed, batch_first=True)[0]

    def batch_first(self, steps: Array, layer: Layer | None = None) -> Array:
        """The tensor with sequences along axis 0. Ask once the forward pass is over."""
        declared = None if layer is None else _declared_batch_first(layer)
        is_time_first = (
            tuple(steps.shape[:2]) in self._time_first_shapes if declared is None else not declared
        )
        return steps.swapaxes(0, 1) if is_time_first else steps


def _declared_batch_first(layer: Layer) -> bool | None:
    for module in reversed(layer.lineage):
        if isinstance(module, SEQUENTIAL + TORCH_TRANSFORMERS):
            return next(part.batch_first for part in module.modules() if isinstance(part, SEQUENTIAL))
    return None


def may_take_time_first(model: nn.Module, inputs: torch.Tensor | np.ndarray) -> bool:
    """Whether axis 0 of the inputs could be time, so that cutting it would wipe the model's memory."""
    is_table = inputs.ndim == 2 and "float" in str(inputs.dtype)
    return any(
        (isinstance(module, SEQUENTIAL) and (is_table or not module.batch_first))
        or isinstance(module, nn.RNNCellBase)
        for module in model.modules()
    )
