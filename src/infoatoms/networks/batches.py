"""The forms in which users hand over their data, as batches of inputs and targets."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn.utils.rnn import PackedSequence

from infoatoms.errors import InputError
from infoatoms.networks.running import to_numpy

TARGET_KEYS = ("labels", "label", "target")
ARRAYS = (torch.Tensor, np.ndarray)


@dataclass
class Slices:
    """Data that we cut along axis 0, which the first pass must show not to be time."""

    data: Any
    length: int
    batch_size: int

    def __len__(self) -> int:
        return -(-self.length // self.batch_size)

    def __iter__(self) -> Iterator[Any]:
        for start in range(0, self.length, self.batch_size):
            yield _cut(self.data, slice(start, start + self.batch_size))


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
    if len(lengths) != 1 or (length := lengths.pop()) is None or _may_take_time_first(model, parts[0]):
        return [data]  # axis 0 may not be the samples
    if length > batch_size:
        return Slices(data, length, batch_size)
    return [data] if length else []


def expected_count(batches: Iterable[Any]) -> int:
    """How many batches there are, or 0 if that is not known."""
    try:
        return operator.length_hint(batches)
    except NotImplementedError:  # from a stream's `__len__`
        return 0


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


def _may_take_time_first(model: nn.Module, inputs: torch.Tensor | np.ndarray) -> bool:
    """Cutting time would wipe the model's memory, so data for torch's time-first layers is left whole."""
    is_table = inputs.ndim == 2 and "float" in str(inputs.dtype)
    return any(
        (isinstance(module, nn.RNNBase | nn.MultiheadAttention) and (is_table or not module.batch_first))
        or isinstance(module, nn.RNNCellBase)
        for module in model.modules()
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
    if first.ndim != second.ndim:
        return pair
    if not isinstance(data, tuple) or len(data) > 2:
        return None
    is_table = first.ndim == 2 and "float" in str(first.dtype)
    if first.dtype != second.dtype or (is_table and first.shape[1:] != second.shape[1:]):
        return pair
    if first.shape[:2] == second.shape[:2] and not _are_split_from_one(first, second):
        raise InputError(
            f"Two arrays of one type, with the shapes {tuple(first.shape)} and {tuple(second.shape)}, may be "
            "inputs and targets or two batches. Pass `[(x, y)]` or a TensorDataset for the first, and "
            "`[one, other]` for the second."
        )
    return None


def _are_split_from_one(first: Any, second: Any) -> bool:
    """Whether the second's rows go on where the first's end, as those from `split` and `chunk` do."""
    if not isinstance(first, torch.Tensor) or not first.ndim or first.stride() != second.stride():
        return False
    is_one_storage = first.untyped_storage().data_ptr() == second.untyped_storage().data_ptr()
    return is_one_storage and second.storage_offset() - first.storage_offset() == len(first) * first.stride(0)


def _cut(data: Any, rows: slice) -> Any:
    if isinstance(data, Mapping):
        return {key: value[rows] for key, value in data.items()}
    return tuple(part[rows] for part in data) if isinstance(data, tuple) else data[rows]


def split_batch(batch: Any) -> tuple[Any, Any]:
    """Inputs and targets, from `x`, `(x, y, ...)` or a mapping with `labels`. The targets may be None."""
    if isinstance(batch, Mapping):
        key = next((key for key in TARGET_KEYS if key in batch), None)
        return {name: value for name, value in batch.items() if name != key}, batch[key] if key else None
    if isinstance(batch, tuple | list) and not isinstance(batch, PackedSequence):
        return batch[0], batch[1] if len(batch) > 1 else None
    return batch, None
