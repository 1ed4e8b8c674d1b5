"""What a loop changes in a model that its `state_dict` leaves out, such as an annealed gain or a mask.

Checkpoints are recorded on a model that is built anew, which would otherwise have the first values of these.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from safetensors import safe_open


class Attributes:
    """The numbers, texts and unsaved tensors that a network's modules have once it is built."""

    def __init__(self, network: torch.nn.Module) -> None:
        self.network = network
        self.built = {name: _copy(value) for name, value in self._current().items()}
        self._loaded: set[str] = set()  # a later checkpoint may be back at the first value

    def _current(self) -> dict[str, Any]:
        saved, found = self.network.state_dict().keys(), {}
        for prefix, module in self.network.named_modules():
            for name, value in [*vars(module).items(), *module.named_buffers(recurse=False)]:
                if name != "training" and _is_plain(value):
                    found[f"{prefix}.{name}" if prefix else name] = value
        return {name: value for name, value in found.items() if name not in saved}

    def save(self, path: Path) -> None:
        """Those that have changed, if any. A tensor that changed its shape is a cache of some batch."""
        tensors, values = {}, {}
        for name, value in self._current().items():
            if name not in self.built:
                continue
            now, then = _copy(value), self.built[name]
            if not isinstance(now, torch.Tensor):
                if isinstance(then, torch.Tensor) or now != then:
                    values[name] = now
            elif now.shape == getattr(then, "shape", ()) and not _is_same(now, then):
                tensors[name] = now.contiguous()
        if tensors or values:
            # Under one key, since safetensors writes several in no fixed order.
            described = {"attributes": json.dumps({"format_version": 1, "values": values})}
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
            value = _copy(changed.get(name, self.built.get(name)))
            if isinstance(value, torch.Tensor):
                value = value.to(getattr(current.get(name), "device", "cpu"))
            setattr(self.network.get_submodule(prefix), own, value)
        self._loaded = set(changed)


def _is_plain(value: Any) -> bool:
    if isinstance(value, torch.Tensor):
        return value.layout == torch.strided and not torch.nn.parameter.is_lazy(value)
    return isinstance(value, int | float | str | np.integer | np.floating)


def _is_same(now: torch.Tensor, then: Any) -> bool:
    return isinstance(then, torch.Tensor) and torch.equal(now, then)


def _copy(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return value.detach().cpu().clone()
    return value.item() if isinstance(value, np.number) else value
