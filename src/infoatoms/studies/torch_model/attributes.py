"""What a loop changes in a model that its `state_dict` leaves out, such as an annealed gain or a mask.

Checkpoints are recorded on a model that is built anew, which would otherwise have the first values of these.
"""

from __future__ import annotations

import copy
import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from safetensors import safe_open

TORCHS_OWN = frozenset(vars(torch.nn.Module()))  # the mode, the hooks and the tables of parameters
ARRAYS = (torch.Tensor, np.ndarray)


class Attributes:
    """The numbers, texts, lists of them and unsaved arrays that a network's modules have once it is built."""

    def __init__(self, network: torch.nn.Module) -> None:
        self.network = network
        self.built = {name: _copy(value) for name, value in self._current().items()}
        self._loaded: set[str] = set()  # a later checkpoint may be back at the first value

    def _current(self) -> dict[str, Any]:
        saved, found = self.network.state_dict().keys(), {}
        for prefix, module in self.network.named_modules():
            for name, value in [*vars(module).items(), *module.named_buffers(recurse=False)]:
                if name not in TORCHS_OWN and _is_plain(value):
                    found[f"{prefix}.{name}" if prefix else name] = value
        return {name: value for name, value in found.items() if name not in saved}

    def save(self, path: Path) -> None:
        """Those that have changed, if any. A tensor that changed its shape is a cache of some batch."""
        tensors, values = {}, {}
        for name, value in self._current().items():
            if name not in self.built:
                continue
            now, then = _copy(value), self.built[name]
            if not isinstance(now, ARRAYS):
                if isinstance(then, ARRAYS) or now != then:
                    values[name] = now
            elif now.shape == getattr(then, "shape", ()) and not _is_same(now, then):
                tensors[name] = torch.as_tensor(now).contiguous()
        if tensors or values:
            # Under one key, since safetensors writes several in no fixed order.
            described = {"attributes": json.dumps({"format_version": 1, "values": values}, default=_copy)}
            path.write_bytes(safetensors.torch.save(tensors, described))

    def load(self, path: Path) -> None:
        changed = {}
        if path.exists():
            with safe_open(path, "pt") as file:
                changed = json.loads(file.metadata()["attributes"])["values"]
            changed |= safetensors.torch.load_file(path)
        current = self._current()
        for name in changed.keys() | self._loaded:
            prefix, _, own = name.rpartition(".")
            built = self.built.get(name)
            value = _copy(changed.get(name, built))
            if isinstance(value, torch.Tensor) and isinstance(built, np.ndarray):
                value = value.numpy()
            elif isinstance(value, torch.Tensor):
                value = value.to(getattr(current.get(name), "device", "cpu"))
            elif isinstance(value, list) and isinstance(built, tuple):  # JSON has no tuples
                value = tuple(value)
            setattr(self.network.get_submodule(prefix), own, value)
        self._loaded = set(changed)


def _is_plain(value: Any) -> bool:
    if isinstance(value, torch.Tensor):
        return value.layout == torch.strided and not torch.nn.parameter.is_lazy(value)
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "biuf"
    if type(value) is dict:
        return all(isinstance(key, str) and _is_scalar(item) for key, item in value.items())
    return all(map(_is_scalar, value)) if type(value) in (list, tuple) else _is_scalar(value)


def _is_scalar(value: Any) -> bool:
    return isinstance(value, int | float | str | np.integer | np.floating)


def _is_same(now: Any, then: Any) -> bool:
    return isinstance(then, ARRAYS) and torch.equal(torch.as_tensor(now), torch.as_tensor(then))


def _copy(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return value.detach().cpu().clone()
    return value.item() if isinstance(value, np.number) else copy.copy(value)
