"""Running a user's model on a user's batches, and leaving both as they were."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn.utils.rnn import PackedSequence

from infoatoms.errors import InputError


def as_module(model: Any) -> nn.Module:
    """The torch module of a model, a compiled model or a Stable-Baselines3 algorithm."""
    module = model if isinstance(model, nn.Module) else getattr(model, "policy", None)
    if not isinstance(module, nn.Module):
        raise InputError(f"Give a torch.nn.Module or a Stable-Baselines3 model, not {type(model).__name__}.")
    return getattr(module, "_orig_mod", module)


def is_policy(module: nn.Module) -> bool:
    policies = sys.modules.get("stable_baselines3.common.policies")
    return policies is not None and isinstance(module, policies.BasePolicy)


def is_recurrent_policy(module: nn.Module) -> bool:
    return is_policy(module) and hasattr(module, "lstm_actor")


def _tensors(model: nn.Module) -> list[torch.Tensor]:
    return [*model.parameters(), *model.buffers()]


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    """Evaluation mode without gradients. Each module's own mode and torch's random state come back after."""
    modes = {module: module.training for module in model.modules()}
    devices = dict.fromkeys(tensor.device for tensor in _tensors(model))
    accelerators = [device for device in devices if device.type not in ("cpu", "meta")]
    device_type = accelerators[0].type if accelerators else "cpu"
    try:
        for module in modes:
            module.training = False
        with torch.no_grad(), torch.random.fork_rng(accelerators, device_type=device_type):
            yield
    finally:
        for module, mode in modes.items():
            module.training = mode


class Runner:
    """Feeds batches to a model, on its device and in its precision."""

    def __init__(self, model: nn.Module) -> None:
        self.model, self.is_policy = model, is_policy(model)
        tensors = _tensors(model)
        # Offloaded weights are on no device, and inputs never take the 8 bits of quantised ones.
        self._device = min(tensors, key=lambda one: one.is_meta, default=torch.empty(0)).device
        precisions = (one.dtype for one in tensors if one.is_floating_point() and one.element_size() > 1)
        self._dtype = next(precisions, torch.get_default_dtype())

    def moved(self, value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            dtype = self._dtype if value.is_floating_point() else None
            # A copy, since a model that starts with an in-place step would change the user's data.
            return value.to(self._device, dtype, copy=True)
        value = np.asarray(value) if hasattr(value, "to_numpy") else value
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            return self.moved(torch.from_numpy(np.array(value)))
        if isinstance(value, PackedSequence):
            return value._replace(data=self.moved(value.data)).to(self._device)  # type: ignore[arg-type]
        if isinstance(value, Mapping):
            return {key: self.moved(item) for key, item in value.items()}
        return [self.moved(item) for item in value] if isinstance(value, tuple | list) else value

    def __call__(self, inputs: Any) -> Any:
        """The model's output, for inputs already moved; for a policy, its greedy actions."""
        if self.is_policy:
            return _greedy_actions(self.model, inputs)
        if isinstance(inputs, dict):
            return self.model(**inputs)
        return self.model(*inputs) if isinstance(inputs, list) else self.model(inputs)


def _greedy_actions(policy: Any, inputs: Any) -> torch.Tensor:
    is_mapping = isinstance(inputs, Mapping)
    arrays = {key: to_numpy(value) for key, value in inputs.items()} if is_mapping else to_numpy(inputs)
    observations = policy.obs_to_tensor(arrays)[0]
    if is_recurrent_policy(policy):  # the batch is one episode, so the memory starts empty and is never reset
        empty = torch.zeros(policy.lstm_hidden_state_shape, device=policy.device)
        resets = empty.new_zeros(len(next(iter(observations.values())) if is_mapping else observations))
        return policy.get_distribution(observations, (empty, empty), resets)[0].mode()
    output = policy(observations, deterministic=True)
    return output[0] if isinstance(output, tuple) else output


def to_numpy(values: Any) -> np.ndarray:
    if isinstance(values, torch.Tensor):
        return widened(values).numpy(force=True)
    if isinstance(values, tuple | list) and values and isinstance(values[0], torch.Tensor):
        return np.asarray([to_numpy(value) for value in values])
    return np.asarray(values)


def widened(tensor: torch.Tensor) -> torch.Tensor:
    """Floats of under 32 bits as `float32`, since NumPy has no bfloat16."""
    dtype = tensor.dtype
    return tensor.float() if dtype.is_floating_point and dtype.itemsize < 4 else tensor
