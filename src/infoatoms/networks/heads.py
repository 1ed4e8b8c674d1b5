"""Reaching the heads of an attention module, before its output projection mixes them."""

from __future__ import annotations

import copy
from typing import Any

import torch
from torch import nn

from infoatoms.errors import InputError
from infoatoms.networks.tracing.axes import Trace

# What torch, Hugging Face and timm call these.
HEAD_COUNTS = ("num_heads", "num_attention_heads", "n_heads", "n_head")
PROJECTIONS = ("out_proj", "o_proj", "c_proj", "out_lin", "proj", "o", "dense", "Wo", "wo", "to_out", "out")


def count_heads(module: nn.Module, name: str) -> int:
    for owner in (module, getattr(module, "config", None)):
        for attribute in HEAD_COUNTS:
            if isinstance(count := getattr(owner, attribute, None), int):
                return count
    raise InputError(
        f"Layer {name!r} ({type(module).__name__}) has no attention heads that can be found. Name the "
        f"attention module itself; it must have one of the attributes {', '.join(HEAD_COUNTS)}."
    )


def output_projection(module: nn.Module) -> nn.Module | None:
    """The child whose input is the heads side by side. Without one, the module's own output is."""
    children = dict(module.named_children())
    return next((children[name] for name in PROJECTIONS if name in children), None)


def require_unmixed(module: nn.Module, name: str, trace: Trace | None) -> None:
    """The projection is found by its name, so check that no weights came between attention and the hook."""
    if isinstance(module, nn.MultiheadAttention) or trace is None:
        return
    units = [axis.root for axis in trace.units if trace.holding([axis])]
    if units and not any(axis.is_attended for axis in units):
        raise InputError(
            f"Layer {name!r} ({type(module).__name__}) has no attention heads that can be reached before "
            "weights mix them. Name the attention module itself; its output projection must be a module "
            f"named one of {', '.join(PROJECTIONS)}."
        )


def unmixed_heads(
    module: nn.MultiheadAttention, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> torch.Tensor:
    """Torch applies the projection without calling it, so run a twin whose projection is the identity."""
    weight = module.out_proj.weight
    identity = nn.Module()
    identity.register_buffer("weight", torch.eye(len(weight), dtype=weight.dtype, device=weight.device))
    identity.register_buffer("bias", weight.new_zeros(len(weight)))
    twin = copy.copy(module)
    twin._modules = {**module._modules, "out_proj": identity}
    return twin.forward(*args, **kwargs)[0]
