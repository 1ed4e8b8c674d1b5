"""Finding the layers that a user names: `fc1`, `blocks.*`, `fc2:input`, `attn:heads`, `relu#2`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase

from torch import nn

from infoatoms.errors import InputError
from infoatoms.networks.heads import count_heads
from infoatoms.recordings.names import unknown_name

SELECTOR = re.compile(r"(?P<path>.*?)(?P<suffix>(:(?P<part>input|heads))?(#(?P<call>[1-9]\d*))?)", re.DOTALL)
RECURRENT = (nn.RNNBase, nn.RNNCellBase)
CRITIC_NAMES = re.compile(r"(^|\.)(value_net|vf_features_extractor|(lstm_)?critic\w*)(\.|$)")


@dataclass(frozen=True, eq=False)
class Layer:
    """A place in a model where activations can be read or changed."""

    name: str
    lineage: tuple[nn.Module, ...]  # from the model down to the module itself
    part: str  # "output", "input" or "heads"
    call: int | None  # which call of the module in a forward pass, from 1; None for all
    named: bool  # asked for by its own name, not found by a glob or by default

    @property
    def module(self) -> nn.Module:
        return self.lineage[-1]


def find_layers(model: nn.Module, selectors: str | Iterable[str] | None) -> list[Layer]:
    """The layers selected. As with files, a `*` stays within one part of a dotted name and `**` does not."""
    modules = {name: module for name, module in model.named_modules(remove_duplicate=False) if name}
    if selectors is None:
        layers = [_layer(model, path, _parse(path), named=False) for path in _default_paths(modules)]
        first_names = {(layer.module, layer.call): layer for layer in reversed(layers)}
        found = [layer for layer in layers if first_names[layer.module, layer.call] is layer]
    else:
        texts = [selectors] if isinstance(selectors, str) else selectors
        found = [layer for text in texts for layer in _select(model, modules, _parse(text))]
    if not found:
        raise InputError("There is no layer to record. Name some from `model.named_modules()` in `layers`.")
    return list({layer.name: layer for layer in found}.values())


def _parse(selector: object) -> re.Match[str]:
    if not isinstance(selector, str) or not (parsed := SELECTOR.fullmatch(selector)):
        raise InputError(f"Give layers by name, as `model.named_modules()` lists them, not {selector!r}.")
    return parsed


def _select(model: nn.Module, modules: dict[str, nn.Module], selector: re.Match[str]) -> list[Layer]:
    pattern = selector["path"]
    if pattern in modules or not pattern:
        return [_layer(model, pattern, selector, named=True)]
    paths = [
        path
        for path in modules
        if fnmatchcase(path, pattern) and ("**" in pattern or path.count(".") == pattern.count("."))
    ]
    if not paths:
        raise unknown_name(pattern, modules, "layer")
    return [_layer(model, path, selector, named=False) for path in paths]


def _layer(model: nn.Module, path: str, selector: re.Match[str], named: bool) -> Layer:
    lineage = [model]
    for step in path.split(".") if path else []:
        lineage.append(lineage[-1].get_submodule(step))
    if selector["part"] == "heads":
        count_heads(lineage[-1], path)
    call = int(selector["call"]) if selector["call"] else _place_in_sequence(lineage, path)
    return Layer(path + selector["suffix"], tuple(lineage), selector["part"] or "output", call, named)


def _place_in_sequence(lineage: list[nn.Module], path: str) -> int | None:
    """In `Sequential(a, relu, b, relu)` the names "1" and "3" mean the two calls of one module."""
    if len(lineage) < 2 or not isinstance(lineage[-2], nn.Sequential):
        return None
    places = [name for name, module in lineage[-2]._modules.items() if module is lineage[-1]]
    return places.index(path.rpartition(".")[2]) + 1 if len(places) > 1 else None


def _default_paths(modules: dict[str, nn.Module]) -> list[str]:
    """A model's outermost blocks, activations and recurrent layers; without any, its layers with weights."""
    paths: list[str] = []
    for path, module in modules.items():
        parent = modules.get(path.rpartition(".")[0])
        is_block = isinstance(parent, nn.ModuleList | nn.Sequential) and _is_block(module)
        is_inside_chosen = bool(paths) and path.startswith(paths[-1] + ".")
        if (is_block or _is_activation(module) or isinstance(module, RECURRENT)) and not is_inside_chosen:
            paths.append(path)
    weighted = [path for path, module in modules.items() if list(module.parameters(recurse=False))]
    return [path for path in paths or weighted if not CRITIC_NAMES.search(path)]


def _is_block(module: nn.Module) -> bool:
    has_parts = any(True for _ in module.children())
    return has_parts and not isinstance(module, nn.Sequential | nn.ModuleList | nn.ModuleDict)


def _is_activation(module: nn.Module) -> bool:
    in_activation_file = type(module).__module__.endswith(("activation", "activations"))
    return in_activation_file and not isinstance(module, nn.Softmax | nn.LogSoftmax)
