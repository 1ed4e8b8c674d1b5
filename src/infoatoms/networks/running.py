"""Running a user's model on a user's batches, and leaving both as they were."""

from __future__ import annotations

import itertools
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn.utils.rnn import PackedSequence
from torch.utils.data import RandomSampler, SubsetRandomSampler, WeightedRandomSampler

from infoatoms.errors import InputError
from infoatoms.networks.layout import may_take_time_first

TARGET_KEYS = ("labels", "label", "target")
ARRAYS = (torch.Tensor, np.ndarray)
SHUFFLERS = (RandomSampler, SubsetRandomSampler, WeightedRandomSampler)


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


def _first_weight(model: nn.Module) -> torch.Tensor:
    tensors = itertools.chain(model.parameters(), model.buffers())
    return next((tensor for tensor in tensors if tensor.is_floating_point()), torch.empty(0))


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    """Evaluation mode without gradients. Each module's own mode and torch's random state come back after."""
    modes = {module: module.training for module in model.modules()}
    device = _first_weight(model).device
    accelerators = [device] if device.type not in ("cpu", "meta") else []
    try:
        for module in modes:
            module.training = False
        with torch.no_grad(), torch.random.fork_rng(accelerators, device_type=device.type):
            yield
    finally:
        for module, mode in modes.items():
            module.training = mode


def as_batches(data: Any, model: nn.Module, batch_size: int) -> Iterable[Any]:
    """Cut a dataset, an array, a mapping of arrays or `(x, y)` into batches. Other iterables hold batches."""
    if isinstance(data, torch.utils.data.Dataset):
        return torch.utils.data.DataLoader(data, batch_size)
    data = _as_array_if_table(data)
    if pair := _inputs_and_targets(data):
        data = pair
    elif not isinstance(data, (*ARRAYS, Mapping, PackedSequence)):
        if not isinstance(data, Iterable) or isinstance(data, str):
            raise InputError(f"`batches` is an array, a dataset or an iterable of batches, not {data!r}.")
        return data
    parts = list(data.values() if isinstance(data, Mapping) else data if isinstance(data, tuple) else [data])
    lengths = {len(part) if isinstance(part, ARRAYS) and part.ndim else None for part in parts}
    if len(lengths) != 1 or (length := lengths.pop()) is None or may_take_time_first(model, parts[0]):
        return [data]  # axis 0 may not be the samples
    return (_cut(data, slice(start, start + batch_size)) for start in range(0, length, batch_size))


def as_episodes(observations: Any, episodes: Any) -> Iterator[Any]:
    """A batch for each run of rows with one episode id."""
    if episodes is None or not isinstance(observations, (*ARRAYS, Mapping)):
        raise InputError(
            "A recurrent policy needs all its observations in one array with their `episodes`. "
            "`record_episodes` gathers both."
        )
    ids = to_numpy(episodes)
    bounds = [0, *(np.flatnonzero(ids[1:] != ids[:-1]) + 1), None]
    return (_cut(observations, slice(*ends)) for ends in itertools.pairwise(bounds))


def refuse_shuffling(batches: Any, argument: str) -> None:
    """Values given apart from the batches are matched to them by position."""
    if isinstance(getattr(batches, "sampler", None), SHUFFLERS):
        raise InputError(
            f"The loader shuffles its samples, so they would not line up with `{argument}`. "
            "Pass its dataset, or a loader with shuffle=False."
        )


def _as_array_if_table(data: Any, cells: tuple[type, ...] = (float,)) -> Any:
    """A data frame, a series or nested lists of such cells as an array. Other lists may be batches."""
    first = data
    while isinstance(first, list) and first:
        first = first[0]
    is_nested_list = first is not data and isinstance(first, cells)
    return np.asarray(data) if is_nested_list or hasattr(data, "to_numpy") else data


def _inputs_and_targets(data: Any) -> tuple[Any, Any] | None:
    """Two batches of one source have the same type and number of axes; inputs and targets seldom do."""
    if type(data) not in (tuple, list) or len(data) < 2:
        return None
    first, second = pair = _as_array_if_table(data[0]), _as_array_if_table(data[1], np.ScalarType)
    if not all(isinstance(part, ARRAYS) for part in pair):
        return None
    widths_differ = first.ndim == 2 and "float" in str(first.dtype) and first.shape[1:] != second.shape[1:]
    is_unlike_pair = (
        isinstance(data, tuple) and len(data) == 2 and (widths_differ or first.dtype != second.dtype)
    )
    return pair if first.ndim != second.ndim or is_unlike_pair else None


def _cut(data: Any, rows: slice) -> Any:
    if isinstance(data, Mapping):
        return {key: value[rows] for key, value in data.items()}
    return tuple(part[rows] for part in data) if isinstance(data, tuple) else data[rows]


def split_batch(batch: Any) -> tuple[Any, Any]:
    """Inputs and targets, from `x`, `(x, y, ...)` or a mapping with `labels`. The targets may be None."""
    if isinstance(batch, Mapping):
        key = next((key for key in TARGET_KEYS if key in batch), None)
        return {name: value for name, value in batch.items() if name != key}, batch.get(key)
    if isinstance(batch, tuple | list) and not isinstance(batch, PackedSequence):
        return batch[0], batch[1] if len(batch) > 1 else None
    return batch, None


class Runner:
    """Feeds batches to a model, on its device and in its precision."""

    def __init__(self, model: nn.Module) -> None:
        self.model, self.is_policy = model, is_policy(model)
        self._weight = _first_weight(model)

    def moved(self, value: Any) -> Any:
        value = np.asarray(value) if hasattr(value, "to_numpy") else value
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            value = torch.from_numpy(np.array(value))
        if isinstance(value, torch.Tensor):
            dtype = self._weight.dtype if value.is_floating_point() else None
            # A copy, since a model that starts with an in-place step would change the user's data.
            return value.to(self._weight.device, dtype, copy=True)
        if isinstance(value, PackedSequence):
            return value.to(self._weight.device)  # type: ignore[arg-type]
        if isinstance(value, Mapping):
            return {key: self.moved(item) for key, item in value.items()}
        return [self.moved(item) for item in value] if isinstance(value, tuple | list) else value

    def __call__(self, inputs: Any) -> Any:
        """The model's output; for a policy, its greedy actions."""
        if self.is_policy:
            return _greedy_actions(self.model, inputs)
        inputs = self.moved(inputs)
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
    if not isinstance(values, torch.Tensor):
        return np.asarray(values)
    is_narrow = values.is_floating_point() and values.element_size() < 4  # NumPy has no bfloat16
    return (values.float() if is_narrow else values).numpy(force=True)
