"""The measure step: information from each layer to the next, as in the thesis's section 4.2.2."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, pairwise
from math import comb
from typing import Any, NamedTuple

import numpy as np

from infoatoms.arena.envs.layout import ObservationLayout
from infoatoms.errors import InputError
from infoatoms.experiment.base import Job
from infoatoms.experiment.estimates import estimates
from infoatoms.experiment.tables import metrics_table
from infoatoms.information import decompose_measures
from infoatoms.recordings import Recording
from infoatoms.studies.agents.settings import GREEDY, AgentStudy, Measuring


class Link(NamedTuple):
    """Sources and a target, as symbols, and the arguments that choose subsets of the sources."""

    source: str
    target: str
    sources: np.ndarray
    targets: np.ndarray
    selection: dict[str, Any]


def measure_agent(job: Job[AgentStudy]) -> None:
    settings, rows = job.study.measure, []
    for sample in job.study.measured_samples:
        recording = Recording.load(job.activations / f"{sample}.parquet")
        for name, identity in recording.metadata["checkpoints"].items():
            if name in recording.labels["checkpoint"]:
                measured = measure_recording(
                    recording.where(checkpoint=name), settings, sample != GREEDY, *job.seeds
                )
                rows += [{**identity, "sample": sample, "binning": "main", **row} for row in measured]
    if not rows:
        raise InputError(f"No layer has as many sources as the orders {settings.orders} need. Lower them.")
    job.write_table("metrics", metrics_table(rows, extra=["solved"]))


def measure_recording(
    recording: Recording, settings: Measuring, with_controls: bool, seed: int = 0
) -> Iterator[dict[str, Any]]:
    """Rows of the metrics table for one checkpoint. The controls are bias correction and surrogates."""
    for order in settings.orders:
        for link in _links(recording, settings, None if order == "full" else order):
            place = {"source": link.source, "target": link.target, "order": str(order)}
            if with_controls:
                controls = settings.surrogates, seed, recording.episodes
                rows = estimates(link.sources, link.targets, settings.measures, *controls, **link.selection)
            else:
                rows = _plugin(link, settings)
            yield from (place | row for row in rows)


def _links(recording: Recording, settings: Measuring, order: int | None) -> Iterator[Link]:
    def real_as_symbols(values: np.ndarray) -> np.ndarray:
        return settings.gymnasium_binning.symbols(values) if values.dtype.kind == "f" else values

    layers = {
        name: settings.binning.symbols(each) for name, each in recording.items() if name.startswith("layer")
    }
    layers["output"] = real_as_symbols(recording["action"])
    if layout := recording.metadata["layout"]:
        yield from _ray_links(
            recording["observation"], ObservationLayout(**layout), layers["layer1"], settings, order
        )
    else:
        layers = {"input": real_as_symbols(recording["observation"]), **layers}
    for (source, sources), (target, targets) in pairwise(layers.items()):
        if sources.shape[1] >= (order or 2):
            yield Link(source, target, sources, targets, _selection(sources.shape[1], order, settings))


def _ray_links(
    observations: np.ndarray,
    layout: ObservationLayout,
    layer: np.ndarray,
    settings: Measuring,
    order: int | None,
) -> Iterator[Link]:
    """Each ray is one source, and so is the position. Health and velocity are left out, as in the thesis."""
    rays, size = range(layout.n_rays), order or layout.n_rays
    distances = [layout.ray_distance(ray) for ray in rays]
    symbols = (observations > 0).astype(np.uint8)
    symbols[:, distances] = settings.distance_binning.symbols(observations[:, distances])
    symbols[:, layout.position] = settings.position_binning.symbols(observations[:, layout.position])
    groups = [range(layout.ray_flags(ray).start, distances[ray] + 1) for ray in rays]
    if size <= layout.n_rays:
        yield Link(
            "ray-ray", "layer1", symbols, layer, {"groups": groups, **_selection(len(rays), order, settings)}
        )
    companions = order - 1 if order else layout.n_rays
    if comb(layout.n_rays, companions) > settings.max_subsets:
        raise InputError(
            f"Order {order} makes more subsets of rays than measure.max_subsets. Lower the order."
        )
    if subsets := [(*chosen, layout.n_rays) for chosen in combinations(rays, companions)]:
        groups = [*groups, range(layout.position.start, layout.position.stop)]
        yield Link("ray-position", "layer1", symbols, layer, {"groups": groups, "subsets": subsets})


def _selection(n_sources: int, order: int | None, settings: Measuring) -> dict[str, Any]:
    are_many = order is not None and comb(n_sources, order) > settings.max_subsets
    return {"order": order, "sample_subsets": settings.max_subsets if are_many else None}


def _plugin(link: Link, settings: Measuring) -> Iterator[dict[str, Any]]:
    found = decompose_measures(link.sources, link.targets, measures=settings.measures, **link.selection)
    for measure, decomposition in found.items():
        for quantity, value in decomposition.to_dict().items():
            yield {"measure": measure, "estimator": "plugin", "quantity": quantity, "value": value}
