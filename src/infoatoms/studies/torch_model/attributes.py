"""What a loop changes in a model that its `state_dict` leaves out, such as an annealed gain or a mask.

Checkpoints are recorded on a model that is built anew, which would otherwise have the first values of these.
"""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from safetensors import safe_open

from infoatoms.errors import InputError

TORCHS_OWN = frozenset(vars(torch.nn.Module()))  # the mode, the hooks and the tables of parameters
ABSENT = object()
Tensors = dict[str, torch.Tensor]


class Attributes:
    """The numbers, texts and unsaved arrays of a network's modules, alone or in lists, tuples and dicts."""

    def __init__(self, network: torch.nn.Module) -> None:
        self.network, self.modules = network, dict(network.named_modules())
        self.in_state_dict, self.code = set(network.state_dict()), self._code()
        self.built = {name: _packed(name, value) for name, value in self._current().items()}
        self._replaced: dict[str, Any] = {}  # a later checkpoint may be back at the first value

    def _all(self) -> Iterator[tuple[str, Any]]:
        for prefix, module in self.network.named_modules():
            for name, value in [*vars(module).items(), *module.named_buffers(recurse=False)]:
                if prefix in self.modules and name not in TORCHS_OWN:
                    yield f"{prefix}.{name}" if prefix else name, value

    def _current(self) -> dict[str, Any]:
        unsaved = ((name, value) for name, value in self._all() if name not in self.in_state_dict)
        return {name: value for name, value in unsaved if all(map(_is_plain, _leaves(value)))}

    def _code(self) -> dict[str, Any]:
        functions = {name: value for name, value in self._all() if inspect.isroutine(value)}
        return functions | {name: type(module) for name, module in self.network.named_modules()}

    def save(self, path: Path) -> None:
        """Those that have changed, if any."""
        for name, code in self._code().items():
            if _name_of(code) != _name_of(self.code.get(name, code)):
                raise InputError(
                    f"`train` replaced the model's {name}, which a checkpoint cannot hold. Make both in "
                    "`build`, and let `forward` choose between them by a number or a text that `train` sets."
                )
        values, reshaped, tensors = {}, [], Tensors()
        for name, value in self._current().items():
            (now, arrays), (then, first) = _packed(name, value), self.built.get(name, (ABSENT, {}))
            if now != then or not all(map(torch.equal, arrays.values(), first.values())):
                values[name] = now
                tensors |= arrays
                if arrays and now != then:
                    reshaped.append(name)
        if values:
            # Under one key, since safetensors writes several in no fixed order.
            described = json.dumps({"format_version": 2, "values": values, "reshaped": reshaped})
            path.write_bytes(safetensors.torch.save(tensors, {"attributes": described}))

    def load(self, path: Path, batch_state: Callable[[], set[str]]) -> None:
        """Arrays of a new shape are left out if `batch_state` names them: they fit only a training batch."""
        for name in list(self._replaced):
            self._set(name, self._replaced.pop(name))
        if not path.exists():
            return
        with safe_open(path, "pt") as file:
            stored = json.loads(file.metadata()["attributes"])
        tensors, first = safetensors.torch.load_file(path), dict(self._all())
        device = next((each.device for each in self.network.state_dict().values()), torch.device("cpu"))
        for name, value in stored["values"].items():
            if name not in stored["reshaped"] or name not in batch_state():
                self._replaced[name] = first.get(name, ABSENT)
                self._set(name, _unpacked(value, tensors, device))

    def _set(self, name: str, value: Any) -> None:
        prefix, _, own = name.rpartition(".")
        module = self.modules[prefix]
        if value is ABSENT and own in vars(module):
            delattr(module, own)
        else:  # a buffer that is None is not listed, and so was absent
            setattr(module, own, None if value is ABSENT else value)

    def renewed_by(self, run: Callable[[], object]) -> set[str]:
        """Those that every run of the model sets anew, unlike a mask that it draws once."""
        run()
        before = {name: _leaves(value) for name, value in self._current().items()}
        run()
        after = {name: _leaves(value) for name, value in self._current().items()}
        return {name for name in after if list(map(id, after[name])) != list(map(id, before.get(name, [])))}


def _name_of(code: Any) -> str | None:
    return getattr(code, "__qualname__", None)


def _leaves(value: Any) -> list[Any]:
    if type(value) is dict:
        return _leaves([*value, *value.values()])
    return [leaf for item in value for leaf in _leaves(item)] if type(value) in (list, tuple) else [value]


def _is_plain(leaf: Any) -> bool:
    if isinstance(leaf, torch.Tensor):  # an LSTM also keeps its parameters in a list
        is_weight = isinstance(leaf, torch.nn.Parameter) or torch.nn.parameter.is_lazy(leaf)
        return leaf.layout == torch.strided and not is_weight
    if isinstance(leaf, np.ndarray | np.generic):
        return leaf.dtype.kind in "biuf" and leaf.dtype.itemsize <= 8
    return isinstance(leaf, int | float | str | None)


def _packed(name: str, value: Any) -> tuple[Any, Tensors]:
    """A description that JSON can hold, and copies of the arrays that it names."""
    tensors: Tensors = {}

    def described(part: Any) -> Any:
        if isinstance(part, torch.Tensor | np.ndarray):
            key = f"{name}/{len(tensors)}"
            if isinstance(part, np.ndarray):  # torch takes only this machine's byte order
                kind, tensor = "numpy", torch.from_numpy(part.astype(part.dtype.newbyteorder("=")))
            else:
                kind, tensor = "cpu" if part.is_cpu else "device", part.detach()
            tensors[key] = tensor.cpu().clone().contiguous()
            return [kind, key, list(tensor.shape)]
        if type(part) in (list, tuple, dict):
            return [type(part).__name__, *map(described, part.items() if type(part) is dict else part)]
        return part.item() if isinstance(part, np.generic) else part

    return described(value), tensors


def _unpacked(described: Any, tensors: Tensors, device: Any) -> Any:
    match described:
        case ["numpy", key, _]:
            return tensors[key].numpy()
        case ["cpu" | "device" as place, key, _]:
            return tensors[key].to("cpu" if place == "cpu" else device)
        case [kind, *parts]:
            container = {"list": list, "tuple": tuple, "dict": dict}[kind]
            return container(_unpacked(part, tensors, device) for part in parts)
    return described
