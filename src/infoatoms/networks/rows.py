"""Lining up each batch's layers and labels, and gathering them into a recording."""

from __future__ import annotations

from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from infoatoms.errors import InputError
from infoatoms.networks.activity import Activity
from infoatoms.networks.capture import Capture
from infoatoms.networks.generation import Generated
from infoatoms.networks.running import to_numpy
from infoatoms.networks.spill import RowStore
from infoatoms.networks.steps import labels_by_step, labels_the_outputs_steps
from infoatoms.networks.token_labels import IGNORED_TARGET
from infoatoms.recordings import Recording

MAX_LABEL_COLUMNS = 64  # a wider target, such as an image, is not kept


class Rows:
    """A recording in the making."""

    def __init__(
        self,
        capture: Capture,
        steps: str,
        expected_batches: int,
        max_memory: int,
        directory: str | PathLike[str] | None,
    ) -> None:
        self._capture, self._steps, self._expected_batches = capture, steps, expected_batches
        self._max_memory, self._directory = max_memory, directory
        self._stores: dict[str, RowStore] = {}
        self._labels: list[dict[str, np.ndarray]] = []
        self._lengths: list[np.ndarray] = []  # of the sequences, when a row is a step
        self._n_prompts = 0

    def add_generated(self, generated: Generated, targets: Any) -> None:
        """A prompt's target goes to all that was generated from it."""
        self._refuse_mixture(has_other_kind=not self._n_prompts)
        prompts = generated.prompts
        n_prompts = int(prompts[-1]) + 1
        by_prompt = _label_columns(_as_arrays({"target": targets}), n_prompts)
        by_prompt["prompt"] = self._n_prompts + np.arange(n_prompts)
        self._n_prompts += n_prompts
        self._steps = "all" if self._steps == "auto" else self._steps
        labels = {name: values[prompts] for name, values in by_prompt.items()}
        self._add(generated.activities, {"token": generated.tokens.numpy(), **labels})

    def add(self, activities: dict[str, Activity], labels: dict[str, Any]) -> None:
        self._refuse_mixture(has_other_kind=self._n_prompts > 0)
        self._add(activities, _as_arrays(labels))

    def _refuse_mixture(self, has_other_kind: bool) -> None:
        if self._stores and has_other_kind:
            raise InputError(
                "The model generated tokens for some batches and not for others. Record them apart, or let "
                "your decoding loop return its prompts followed by the new tokens."
            )

    def _add(self, activities: dict[str, Activity], given: dict[str, np.ndarray]) -> None:
        if not self._stores and self._steps == "auto" and self._all_have_steps(activities, given):
            self._steps = "all"
        arrays, columns = (self._per_step if self._steps == "all" else self._per_sample)(activities, given)
        counts = {name: len(values) for name, values in arrays.items()}
        if len(set(counts.values())) > 1:
            raise InputError(
                f"For one batch, the layers gave these numbers of rows: {counts}. Record them apart."
            )
        self._store(arrays)
        n_rows = next(iter(counts.values()))
        self._labels.append(_label_columns(columns, n_rows))
        if self._capture.layout.is_one_sequence() and self._steps != "all":
            self._lengths.append(np.array([n_rows]))

    def _all_have_steps(self, activities: dict[str, Activity], labels: dict[str, np.ndarray]) -> bool:
        first = next(iter(activities.values()))
        if not all(activity.shares_steps(first) for activity in activities.values()):
            return False
        return all(self._step_labels(values, activities) is not None for values in labels.values())

    def _step_labels(self, values: np.ndarray, activities: dict[str, Activity]) -> np.ndarray | None:
        """The labels as (samples, steps, ...), if there is one for every step of a layer."""
        layout = self._capture.layout
        found = (
            labels_by_step(values, activity.values.shape[:2], activity.steps, layout)
            for activity in activities.values()
            if activity.has_steps and activity.steps is not None
        )
        return next((by_step for by_step in found if by_step is not None), None)

    def _per_sample(
        self, activities: dict[str, Activity], labels: dict[str, np.ndarray]
    ) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        for name, activity in activities.items():
            if any(self._steps != "first" or not mask[..., 0].all() for mask in activity.lost_masks):
                raise _lost_padding(name)
        whole = {  # a label for each step says nothing of a whole sequence
            name: values
            for name, values in labels.items()
            if self._step_labels(values, activities) is None
            and not labels_the_outputs_steps(values, self._capture.layout)
        }
        return {name: to_numpy(one.per_sequence(self._steps)) for name, one in activities.items()}, whole

    def _per_step(
        self, activities: dict[str, Activity], labels: dict[str, np.ndarray]
    ) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        if not self._all_have_steps(activities, {}):
            shapes = {name: tuple(activity.values.shape) for name, activity in activities.items()}
            raise InputError(
                f"A row per step needs layers with the same steps of the same input; their shapes are "
                f'{shapes}. Record them apart, or choose steps="last" or "mean".'
            )
        real = np.ones(next(iter(activities.values())).values.shape[:2], dtype=bool)
        for activity in activities.values():
            real = real if activity.is_real is None else real & to_numpy(activity.is_real)
        by_step = {name: self._step_labels(values, activities) for name, values in labels.items()}
        targets = by_step.get("target")
        if (
            targets is not None
            and targets.ndim == 2
            and targets.dtype.kind == "i"
            and IGNORED_TARGET in targets
        ):
            real = real & (targets != IGNORED_TARGET)
        elif lost := [name for name, activity in activities.items() if activity.lost_masks]:
            raise _lost_padding(lost[0])
        self._lengths.append(real.sum(axis=1))
        columns = {}
        for name, values in labels.items():
            if (stepwise := by_step[name]) is not None:
                columns[name] = stepwise[real]
            elif len(values) == len(real) and not labels_the_outputs_steps(values, self._capture.layout):
                columns[name] = values.repeat(self._lengths[-1], axis=0)
        arrays = {name: to_numpy(activity.values) for name, activity in activities.items()}
        if real.all():  # then nothing need be copied
            return {name: values.reshape(-1, values.shape[2]) for name, values in arrays.items()}, columns
        return {name: values[real] for name, values in arrays.items()}, columns

    def _store(self, arrays: dict[str, np.ndarray]) -> None:
        if not self._stores:
            batch_bytes = max(1, sum(values.nbytes for values in arrays.values()))
            n_batches = int(np.clip(self._max_memory / batch_bytes, 0, self._expected_batches))
            self._stores = {name: RowStore(values, n_batches) for name, values in arrays.items()}
        before = {name: store.width for name, store in self._stores.items()}
        if before != (now := {name: values.shape[1] for name, values in arrays.items()}):
            raise InputError(
                f"The layers' widths changed between batches, from {before} to {now}. "
                "Name one call (as in 'relu#1'), or say which axis holds units in `unit_axis`."
            )
        for name, values in arrays.items():
            self._stores[name].append(values)
        if sum(store.bytes_in_memory for store in self._stores.values()) > self._max_memory:
            for store in self._stores.values():
                store.move_to_disk(self._directory)

    def recording(self, episodes: ArrayLike | None, metadata: dict[str, Any]) -> Recording:
        if not self._stores:
            raise InputError(
                "`batches` is empty. A generator can be used only once: pass a list or a loader."
            )
        if episodes is None and self._lengths:
            lengths = np.concatenate(self._lengths)
            episodes = np.repeat(np.arange(len(lengths)), lengths)
        complete = [name for name in self._labels[0] if all(name in batch for batch in self._labels)]
        return Recording(
            {name: store.array() for name, store in self._stores.items()},
            episodes=None if episodes is None else to_numpy(episodes),
            labels={name: np.concatenate([batch[name] for batch in self._labels]) for name in complete},
            metadata={**metadata, "steps": self._steps, "joined_calls": self._capture.joined_calls},
        )

    def close(self) -> None:
        for store in self._stores.values():
            store.close()


def _lost_padding(layer: str) -> InputError:
    return InputError(
        f"The batch has padding, but layer {layer!r} has another number of steps than its mask, so the "
        "padding cannot be left out. Pass batches of equally long sequences, record a row per step with "
        "targets of -100 on the padding, or choose another layer."
    )


def _as_arrays(labels: dict[str, Any]) -> dict[str, np.ndarray]:
    return {name: to_numpy(values) for name, values in labels.items() if _is_column_like(values)}


def _is_column_like(values: Any) -> bool:
    if hasattr(values, "ndim"):
        return values.ndim > 0
    return isinstance(values, tuple | list) and all(np.isscalar(value) for value in values)


def _label_columns(labels: dict[str, np.ndarray], n_rows: int) -> dict[str, np.ndarray]:
    columns: dict[str, np.ndarray] = {}
    for name, values in labels.items():
        if len(values) == n_rows and 0 < values.size <= n_rows * MAX_LABEL_COLUMNS:
            table = values.reshape(n_rows, -1).T.copy()
            names = [name] if len(table) == 1 else [f"{name}_{index}" for index in range(len(table))]
            columns.update(zip(names, table, strict=True))
    return columns
