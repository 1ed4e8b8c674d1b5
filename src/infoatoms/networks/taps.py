"""The forward hooks through which a layer's activations are read or replaced."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import nn
from torch.nn.utils.rnn import PackedSequence

from infoatoms.errors import InputError
from infoatoms.networks.heads import output_projection, unmixed_heads
from infoatoms.networks.layers import Layer

Visit = Callable[[torch.Tensor], torch.Tensor | None]


def main_tensor(value: Any) -> torch.Tensor | None:
    """The first tensor in a tuple or mapping, other than a loss: by convention, the activations."""
    if isinstance(value, torch.Tensor):
        return value
    items = value.values() if isinstance(value, Mapping) else value if isinstance(value, tuple | list) else ()
    return next((found for item in items if (found := main_tensor(item)) is not None and found.ndim), None)


def _swapped(value: Any, old: torch.Tensor, new: torch.Tensor) -> Any:
    """`value` with one tensor exchanged, in containers of the same types."""
    if value is old:
        return new
    if isinstance(value, PackedSequence):
        return value._replace(data=_swapped(value.data, old, new))
    if isinstance(value, dict):
        return type(value)(**{key: _swapped(item, old, new) for key, item in value.items()})
    if isinstance(value, tuple | list):
        items = [_swapped(item, old, new) for item in value]
        return type(value)(*items) if hasattr(value, "_fields") else type(value)(items)
    return value


def tap(layer: Layer, visit: Visit) -> torch.utils.hooks.RemovableHandle:
    """Show `visit` the layer's activations at each call. A tensor that it returns takes their place."""

    def pass_through(value: Any) -> Any:
        tensor = main_tensor(value)
        if tensor is None:
            raise InputError(f"Layer {layer.name!r} gives no tensor. Choose a layer inside it.")
        changed = visit(tensor)
        return None if changed is None else _swapped(value, tensor, changed)

    def through_heads(module: Any, args: tuple[Any, ...], kwargs: dict[str, Any], output: Any) -> Any:
        changed = visit(unmixed_heads(module, args, kwargs))
        projection = module.out_proj
        if changed is None:
            return None
        return nn.functional.linear(changed, projection.weight, projection.bias), *output[1:]

    if layer.part == "heads" and isinstance(layer.module, nn.MultiheadAttention):
        return layer.module.register_forward_hook(through_heads, with_kwargs=True)
    projection = output_projection(layer.module) if layer.part == "heads" else None
    if projection is not None or layer.part == "input":
        return (layer.module if projection is None else projection).register_forward_pre_hook(
            lambda _, args, kwargs: pass_through((args, kwargs)), with_kwargs=True
        )
    return layer.module.register_forward_hook(lambda _, args, output: pass_through(output))


def running_eagerly(model: nn.Module) -> AbstractContextManager[Any]:
    """Within this block nothing runs compiled, since compiled code goes round hooks."""
    if any(isinstance(module, torch.jit.ScriptModule) for module in model.modules()):
        raise InputError("A TorchScript module takes no hooks. Pass the model from before `torch.jit`.")
    if "torch._dynamo" not in sys.modules:  # nothing is compiled, and the import is slow
        return nullcontext()
    if hasattr(torch.compiler, "set_stance"):
        return torch.compiler.set_stance("force_eager")
    if any(hasattr(part, "_orig_mod") or part._compiled_call_impl for part in model.modules()):
        raise InputError(
            "Before torch 2.6, the compiled parts of a model take no hooks. Pass the model from before "
            "`torch.compile`, or upgrade torch."
        )
    return nullcontext()
