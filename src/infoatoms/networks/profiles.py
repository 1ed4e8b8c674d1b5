"""Synergy and redundancy, layer by layer."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from infoatoms.errors import InputError
from infoatoms.information import QUANTITIES, Analysis, analyze
from infoatoms.networks.recorder import record
from infoatoms.networks.running import refuse_shuffling, to_numpy
from infoatoms.recordings import Recording
from infoatoms.recordings.names import listed, match_names

SAMPLED_SUBSETS = 1000
RECORD_OPTIONS = frozenset(inspect.signature(record).parameters)


class Profile(Mapping[str, Analysis]):
    """Each layer's `Analysis`, in order. It prints as a table."""

    def __init__(self, analyses: Mapping[str, Analysis]) -> None:
        self._analyses = dict(analyses)

    def __getitem__(self, layer: str) -> Analysis:
        return self._analyses[layer]

    def __iter__(self) -> Iterator[str]:
        return iter(self._analyses)

    def __len__(self) -> int:
        return len(self._analyses)

    def to_dict(self) -> dict[str, Any]:
        return {layer: analysis.to_dict() for layer, analysis in self.items()}

    def to_frame(self) -> pd.DataFrame:
        """A row per layer and quantity, with the middle 95% of the surrogates as `chance_low` to `_high`."""
        return pd.DataFrame(
            {"layer": layer, "quantity": quantity, **estimate}
            | dict(zip(("chance_low", "chance_high"), getattr(analysis, quantity).chance_band, strict=True))
            for layer, analysis in self.items()
            for quantity, estimate in analysis.to_dict().items()
        )

    def __repr__(self) -> str:
        rows = [
            {"layer": layer, "units": analysis.plugin.n_sources, "subsets": len(analysis.plugin.subsets)}
            | {quantity: getattr(analysis, quantity).value for quantity in QUANTITIES}
            | {"p (synergy)": analysis.synergy.p_value}
            for layer, analysis in self.items()
        ]
        first = next(iter(self.values()))
        title = (
            f"{first.measure}, bias-corrected bits, mean over subsets of units; "
            f"{first.n_samples:,} samples, {first.n_surrogates} surrogates ({first.surrogates})"
        )
        return f"{title}\n{pd.DataFrame(rows).to_string(index=False, float_format='{:.4f}'.format)}"


def profile_layers(
    model: Any,
    batches: Any = None,
    layers: str | Iterable[str] | None = None,
    *,
    target: Any = None,
    **options: Any,
) -> Profile:
    """Record a model and `analyze` what the units of each layer tell about a target.

    Parameters
    ----------
    model, batches, layers
        As for `record`. Or give a `Recording` alone.
    target
        An array with a row per sample, or the name (or glob) of a recorded label or layer. By default the
        targets in the batches or, for a policy, its greedy action.
    options
        Those of `record` and of `analyze`. A layer with more than `sample_subsets` (1000) pairs of units is
        averaged over a seeded sample of them; pass None for all.

    Examples
    --------
    >>> bits = np.random.default_rng(0).integers(2, size=(2000, 2))
    >>> recording = Recording({"inputs": bits}, labels={"target": bits[:, 0] ^ bits[:, 1]})
    >>> round(profile_layers(recording)["inputs"].synergy.value, 1)
    1.0
    """
    recording, options = recorded(model, batches, layers, target, options)
    values, used = find_target(recording, target)
    names = list(recording)
    if isinstance(model, Recording) and layers is not None:
        names = match_names(layers, names, "recorded array")
    names = [name for name in names if name not in used and recording[name].shape[1] > 1]
    if not names:
        raise InputError(f"A profile needs a layer of two or more units besides the target; got {recording}.")
    if options.get("subsets") is None:
        options.setdefault("sample_subsets", SAMPLED_SUBSETS)
    return Profile({name: analyze_layer(recording, name, values, options) for name in names})


def recorded(
    model: Any, batches: Any, layers: Any, target: Any, options: dict[str, Any]
) -> tuple[Recording, dict[str, Any]]:
    """A recording, made now unless one was given, and the options that are left for `analyze`."""
    if isinstance(model, Recording):
        return model, options
    if batches is None:
        raise InputError("Give the batches to run the model on, or a Recording in place of the model.")
    if target is not None and not isinstance(target, str):
        refuse_shuffling(batches, "target")
    for_record = {name: value for name, value in options.items() if name in RECORD_OPTIONS}
    rest = {name: value for name, value in options.items() if name not in RECORD_OPTIONS}
    return record(model, batches, layers, **for_record), rest


def analyze_layer(recording: Recording, name: str, target: Any, options: dict[str, Any]) -> Analysis:
    try:
        return analyze(recording[name], target, **{"episodes": recording.episodes, **options})
    except InputError as error:
        raise type(error)(f"Layer {name!r}: {error}") from error


def find_target(recording: Recording, target: Any) -> tuple[Any, list[str]]:
    """The target's values, and the names of the recorded arrays that it is made of."""
    if target is None:
        stems = [stem for stem in ("target", "action") if {stem, f"{stem}_0"} & recording.labels.keys()]
        if not stems:
            raise InputError(
                "There is no target. Give batches of (inputs, targets) with a target for each row, or pass "
                f"`target=` an array or one of {listed([*recording.labels, *recording])}."
            )
        target = stems[0] if stems[0] in recording.labels else f"{stems[0]}_[0-9]*"
    if not isinstance(target, str):
        values = target if hasattr(target, "iloc") else to_numpy(target)
        if recording.metadata.get("steps") == "all" and values.shape[:1] != (recording.n_samples,):
            raise InputError(
                f"The target has shape {values.shape}, but the recording has a row for each of "
                f'{recording.n_samples} steps. For a target per sequence, record with steps="last" or "mean".'
            )
        return values, []
    names = match_names(target, [*recording.labels, *recording], "label or layer")
    arrays = [name for name in names if name not in recording.labels]
    parts = [recording[name] if name in arrays else recording.labels[name] for name in names]
    return np.column_stack(parts), arrays
