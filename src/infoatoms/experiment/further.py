"""The measure step's further questions: dynamics, interactions, and the best group, as rows of `metrics`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from infoatoms import information
from infoatoms.errors import InputError
from infoatoms.experiment.analysis import Analysis
from infoatoms.experiment.measuring import ESTIMATORS, Link, Row
from infoatoms.recordings import Recording
from infoatoms.recordings.names import match_names

_TRIPLET = 3


def further_rows(recording: Recording, settings: Analysis, links: Iterable[Link], seed: int) -> Iterator[Row]:
    """Each takes the recorded values, and bins them, if at all, as its function does by default."""
    common: dict[str, Any] = {"n_surrogates": settings.surrogates, "seed": seed}
    of_layer: dict[str, Any] = common | {
        "episodes": recording.episodes,
        "sample_subsets": settings.max_subsets,
    }
    for layer in _layers(recording, settings.dynamics, 2):
        if recording.episodes is None:
            raise InputError("`measure.dynamics` needs episodes, which say where each time series ends.")
        ask = partial(information.analyze_dynamics, recording[layer], **of_layer)
        yield from _rows(ask, {"source": layer, "target": f"{layer}+1", "order": "2"})
    for layer in _layers(recording, settings.interactions, _TRIPLET):
        options: dict[str, Any] = of_layer | {"surrogates": settings.declared_kind}
        ask_groups = partial(information.analyze_interactions, recording[layer], _TRIPLET, **options)
        yield from _rows(ask_groups, {"source": layer, "target": "", "order": str(_TRIPLET)})
    distinct = {(link.source, link.target): link for link in (links if settings.search else ())}
    for link in (each for each in distinct.values() if each.given is None):
        options = common | {"episodes": link.episodes, "surrogates": settings.declared_kind}
        for size in (each for each in settings.search if each <= link.sources.shape[1]):
            find = partial(information.search, link.sources, link.targets, size, **options)
            rows = _rows(find, {"source": link.source, "target": link.target, "order": str(size)})
            yield from (row | {"quantity": "best_synergy"} for row in rows if row["quantity"] == "synergy")


def _layers(recording: Recording, patterns: list[str], fewest_units: int) -> list[str]:
    names = match_names(patterns, list(recording), "layer") if patterns else []
    return [name for name in names if recording[name].shape[1] >= fewest_units]


def _rows(ask: Callable[[], Any], place: Row) -> Iterator[Row]:
    """None if the sample is too small."""
    try:
        result = ask()
    except information.TooFewSamplesError:
        return
    method = {"binning": "", "measure": getattr(getattr(result, "analysis", result), "measure", "")}
    for quantity, estimate in result.estimates.items():
        numbers = estimate.to_dict()
        for estimator, name in (ESTIMATORS | {"excess": "excess"}).items():
            if name in numbers:
                yield place | method | {"estimator": estimator, "quantity": quantity, "value": numbers[name]}
