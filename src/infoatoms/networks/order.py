"""Checking that batches come in the order of their data, when values given apart are matched by position."""

from __future__ import annotations

import copy
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from torch.nn.utils.rnn import PackedSequence, pad_packed_sequence
from torch.utils.data import DataLoader, Dataset, IterableDataset, default_collate

from infoatoms.errors import InputError
from infoatoms.networks.running import to_numpy
from infoatoms.networks.tracing.ledger import leaves

COMPARED_BATCHES = 32  # or samples; a few could agree by chance


def in_data_order(batches: Any, argument: str) -> Any:
    """The same batches, which raise an error as soon as they prove to be in another order."""
    if isinstance(batches, IterableDataset):
        return _Stream(batches, argument)
    if _is_indexed(batches):
        return _checked_loader(batches, argument)
    is_fixed = isinstance(batches, Iterator) or _is_whole(batches) or not isinstance(batches, Iterable)
    return batches if is_fixed else _repeatable(batches, argument)


def refuse_reordered_labels(batches: Any, labels: np.ndarray, target: np.ndarray) -> None:
    """A stream shows no indices, but its own labels may be the target in another order."""
    if (
        (type(batches) is DataLoader and _is_indexed(batches))
        or _is_whole(batches)
        or labels.shape != target.shape
    ):
        return
    if not np.array_equal(labels, target) and np.array_equal(np.sort(labels), np.sort(target)):
        raise _out_of_order("its own labels are the same values in another order", "target")


def _is_indexed(batches: Any) -> bool:
    return isinstance(batches, DataLoader) and not isinstance(batches.dataset, IterableDataset)


def _is_whole(data: Any) -> bool:
    is_dataset = isinstance(data, Dataset) and not isinstance(data, IterableDataset)
    return is_dataset or isinstance(data, Sequence | Mapping) or hasattr(data, "shape")


def _out_of_order(evidence: str, argument: str) -> InputError:
    return InputError(
        f"The loader shuffles or reorders its samples ({evidence}), so they would not line up with "
        f"`{argument}`. Pass its dataset, a loader that keeps the order, or a list of batches in that order."
    )


def _checked_loader(loader: DataLoader[Any], argument: str) -> Iterator[Any]:
    """Watch, on a copy, the indices that this very pass draws: a sampler may differ from pass to pass."""
    watched = copy.copy(loader)
    name = "sampler" if loader.batch_sampler is None else "batch_sampler"
    checked = {name: _Indices(loader, getattr(loader, name), argument)}
    vars(watched).update(checked, _iterator=None, persistent_workers=False, in_order=True)
    is_wrapper = type(loader).__iter__ is not DataLoader.__iter__  # which may not draw on its own sampler
    yield from _repeatable(watched, argument) if is_wrapper else watched


class _Indices:
    """A sampler's indices, which must rise."""

    def __init__(self, loader: DataLoader[Any], sampler: Iterable[Any], argument: str) -> None:
        self._loader, self._sampler, self._argument = loader, sampler, argument

    def __iter__(self) -> Iterator[Any]:
        previous, checks_collation = -1, self._loader.collate_fn is not default_collate
        for drawn in self._sampler:
            indices = np.ravel(drawn).tolist()
            for index in indices if all(isinstance(index, Integral) for index in indices) else ():
                if index <= previous:
                    raise _out_of_order(f"sample {index} came after sample {previous}", self._argument)
                previous = index
            if checks_collation and self._loader.batch_sampler is not None and len(indices) > 1:
                checks_collation = self._check_collation(indices)
            yield drawn

    def _check_collation(self, indices: list[Any]) -> bool:
        """Samples in reverse should give rows in reverse. Returns whether this batch left that open."""
        items = [self._loader.dataset[index] for index in indices]
        forth, back = (_arrays(self._loader.collate_fn(order)) for order in (items[:], items[::-1]))
        for one, other in zip(forth, back, strict=False):
            axes = [axis for axis, size in enumerate(one.shape[:2]) if size == len(items)]
            if one.shape != other.shape or any(np.array_equal(one, np.flip(other, at)) for at in axes):
                continue
            if any(np.array_equal(np.sort(one, at), np.sort(other, at)) for at in axes):
                raise _out_of_order("its collate_fn moves them within a batch", self._argument)
        return len({np.shape(array) for item in items for array in _arrays(item)[:1]}) == 1


def _arrays(batch: Any) -> list[np.ndarray]:
    parts = (pad_packed_sequence(x, True)[0] if isinstance(x, PackedSequence) else x for x in leaves(batch))
    return [to_numpy(part) for part in parts]


def _repeatable(batches: Iterable[Any], argument: str) -> Iterator[Any]:
    """Without indices to watch, a second pass must at least start with the same data."""

    def checksums(batch: Any) -> list[int]:
        return [zlib.crc32(array.tobytes()) for array in _arrays(batch)]

    start: list[list[int]] = []
    for batch in batches:
        if len(start) < COMPARED_BATCHES:
            start.append(checksums(batch))
        yield batch
    if any(first != checksums(again) for first, again in zip(start, batches, strict=False)):
        raise _out_of_order("a second pass began with other data", argument)


class _Stream(IterableDataset[Any]):
    def __init__(self, samples: Iterable[Any], argument: str) -> None:
        self._samples, self._argument = samples, argument

    def __iter__(self) -> Iterator[Any]:
        return _repeatable(self._samples, self._argument)
