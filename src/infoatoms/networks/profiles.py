"""Synergy and redundancy, layer by layer."""

from __future__ import annotations

import html
import inspect
import warnings
from collections.abc import Iterable, Iterator, Mapping
from math import comb
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from infoatoms.errors import InputError
from infoatoms.information import QUANTITIES, Analysis, analyze
from infoatoms.networks.order import in_data_order, refuse_reordered_labels
from infoatoms.networks.recorder import record
from infoatoms.networks.running import to_numpy
from infoatoms.recordings import Recording
from infoatoms.recordings.names import USUAL_TARGETS, listed, match_names

# A layer gets about as much work as all pairs of 768 units take on 20,000 samples.
AFFORDABLE_PAIRS, FEWEST_SUBSETS = 1_050_000, 1000
COST_DOUBLES_AT_SAMPLES, USUAL_SURROGATES = 8000, 200
PAIR_COSTS = {"imin": 1, "mmi": 1, "gaussian": 20}  # the other measures cost hundreds of times as much
COST_PER_FURTHER_SOURCE = 20
RECORD_OPTIONS = frozenset(inspect.signature(record).parameters)


class Profile(Mapping[str, Analysis]):
    """The result of `profile_layers`: a mapping from each layer's name to its `Analysis`.

    It prints as a table, with a row per layer in the order recorded.

    Parameters
    ----------
    analyses
        The result of `analyze` for each layer.

    Examples
    --------
    >>> import numpy as np
    >>> import infoatoms as ia
    >>> bits = np.random.default_rng(0).integers(2, size=(2000, 2))
    >>> profile = ia.profile_layers(ia.Recording({"inputs": bits}), target=bits[:, 0] ^ bits[:, 1])
    >>> list(profile), len(profile.to_frame())
    (['inputs'], 4)
    """

    def __init__(self, analyses: Mapping[str, Analysis]) -> None:
        self._analyses = dict(analyses)

    def __getitem__(self, layer: str) -> Analysis:
        return self._analyses[layer]

    def __iter__(self) -> Iterator[str]:
        return iter(self._analyses)

    def __len__(self) -> int:
        return len(self._analyses)

    def to_dict(self) -> dict[str, Any]:
        """Each layer's `Analysis.to_dict`, by the layer's name."""
        return {layer: analysis.to_dict() for layer, analysis in self.items()}

    def to_frame(self) -> pd.DataFrame:
        """A row per layer and quantity. `chance_low` and `chance_high` bound 95% of the surrogates."""
        return pd.DataFrame(
            {"layer": layer, "quantity": quantity, **estimate}
            | dict(zip(("chance_low", "chance_high"), getattr(analysis, quantity).chance_band, strict=True))
            for layer, analysis in self.items()
            for quantity, estimate in analysis.to_dict().items()
        )

    def __repr__(self) -> str:
        title, table = self._summary()
        return f"{title}\n{table.to_string(index=False, float_format='{:.4f}'.format)}"

    def _repr_html_(self) -> str:
        title, table = self._summary()
        return (
            f"<p>{html.escape(title)}</p>{table.to_html(index=False, float_format='{:.4f}'.format, border=0)}"
        )

    def _summary(self) -> tuple[str, pd.DataFrame]:
        rows = [
            {"layer": layer, "units": analysis.plugin.n_sources, "subsets": _coverage(analysis)}
            | {quantity: getattr(analysis, quantity).value for quantity in QUANTITIES}
            | {"p (synergy)": analysis.synergy.p_value}
            for layer, analysis in self.items()
        ]
        first = next(iter(self.values()))
        kinds = " or ".join(dict.fromkeys(analysis.surrogates for analysis in self.values()))
        title = (
            f"{first.measure}, bias-corrected bits, mean over subsets of units; "
            f"{first.n_samples:,} samples, {first.n_surrogates} surrogates ({kinds})"
        )
        return title, pd.DataFrame(rows)


def _n_possible_subsets(analysis: Analysis) -> int:
    return comb(analysis.plugin.n_sources, analysis.plugin.subsets.shape[1])


def _is_sampled(analysis: Analysis) -> bool:
    return len(analysis.plugin.subsets) < _n_possible_subsets(analysis)


def _coverage(analysis: Analysis) -> str:
    taken = f"{len(analysis.plugin.subsets):,}"
    return f"{taken} of {_n_possible_subsets(analysis):,}" if _is_sampled(analysis) else taken


def profile_layers(
    model: Any,
    batches: Any = None,
    layers: str | Iterable[str] | None = None,
    *,
    target: Any = None,
    **options: Any,
) -> Profile:
    """Record a model, and `analyze` what the units of each layer tell about a target.

    Parameters
    ----------
    model, batches, layers
        As for `record`. Or give a `Recording` as the model, and no batches.
    target
        An array with a row per sample, or the name (or glob) of a recorded label or layer. By default the
        targets in the batches, a policy's greedy action or the generated token.
    **options
        Those of `record` and of `analyze`.

    Returns
    -------
    Profile
        Each layer's `Analysis`, in bits. A layer of one unit is left out.

    Notes
    -----
    All pairs of a layer's units are taken up to about 1,300 units on 2,000 samples, or 770 on 20,000. More
    surrogates, triples and `measure="gaussian"` lower that, and `broja`, `ccs` and `sx` get 1,000 subsets. A
    wider layer is averaged over a seeded sample of them, with a warning. `sample_subsets` sets the size of
    the sample, and None takes all.

    An array given as `target` or `episodes` is matched to the rows by position, so a loader's order is
    checked. The indices that it draws must rise, and its `collate_fn` must not move samples. A stream has no
    indices, so it must start the same way twice, and its own labels must not be the target in another order.
    A list of batches, or a generator without labels, is taken in the order given.

    Examples
    --------
    >>> import torch
    >>> import infoatoms as ia
    >>> bits = torch.tensor([[0, 0], [0, 1], [1, 0], [1, 1]]).repeat(500, 1)
    >>> model = torch.nn.Sequential(torch.nn.ReLU())
    >>> profile = ia.profile_layers(model, (bits.float(), bits[:, 0] ^ bits[:, 1]))
    >>> print(f"{profile['0'].synergy.value:.1f}")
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
    is_chosen = options.get("subsets") is not None or "sample_subsets" in options
    limit = {} if is_chosen else {"sample_subsets": affordable_subsets(recording.n_samples, options)}
    profile = Profile({name: analyze_layer(recording, name, values, options | limit) for name in names})
    sampled = [f"{name} ({_coverage(one)})" for name, one in profile.items() if _is_sampled(one)]
    if sampled and not is_chosen:
        warnings.warn(
            f"Only a sample of the subsets of units was affordable in {', '.join(sampled)}. Means are "
            "unbiased, but a single strong subset can be missed. Pass sample_subsets=None to take all.",
            stacklevel=2,
        )
    return profile


def affordable_subsets(n_samples: int, options: Mapping[str, Any]) -> int:
    """By a count of the work and not by the clock, so that a seed gives the same result on any machine."""
    order, n_surrogates = options.get("order", 2), options.get("n_surrogates", USUAL_SURROGATES)
    measure = options.get("measure", "imin")
    if measure not in list(PAIR_COSTS) or order not in (2, 3) or not isinstance(n_surrogates, Real):
        return FEWEST_SUBSETS
    cost = PAIR_COSTS[measure] * COST_PER_FURTHER_SOURCE ** (order - 2)
    cost *= (1 + n_samples / COST_DOUBLES_AT_SAMPLES) * max(1, float(n_surrogates) / USUAL_SURROGATES)
    return max(FEWEST_SUBSETS, int(AFFORDABLE_PAIRS / cost))


def recorded(
    model: Any, batches: Any, layers: Any, target: Any, options: dict[str, Any]
) -> tuple[Recording, dict[str, Any]]:
    """A recording, made now unless one was given, and the options that are left for `analyze`."""
    if isinstance(model, Recording):
        return model, options
    if batches is None:
        raise InputError("Give the batches to run the model on, or a Recording in place of the model.")
    is_apart = target is not None and not isinstance(target, str)
    for_record = {name: value for name, value in options.items() if name in RECORD_OPTIONS}
    rest = {name: value for name, value in options.items() if name not in RECORD_OPTIONS}
    recording = record(model, in_data_order(batches, "target") if is_apart else batches, layers, **for_record)
    if is_apart and "target" in recording.labels:
        refuse_reordered_labels(batches, recording.labels["target"], to_numpy(target))
    return recording, rest


def analyze_layer(recording: Recording, name: str, target: Any, options: dict[str, Any]) -> Analysis:
    try:
        return analyze(recording[name], target, **{"episodes": recording.episodes, **options})
    except InputError as error:
        raise type(error)(f"Layer {name!r}: {error}") from error


def find_target(recording: Recording, target: Any) -> tuple[Any, list[str]]:
    """The target's values, and the names of the recorded arrays that it is made of."""
    if target is None:
        stems = [stem for stem in USUAL_TARGETS if {stem, f"{stem}_0"} & recording.labels.keys()]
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
