"""The measure step: information from each layer to the next, as in the thesis's section 4.2.2."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import combinations, pairwise
from math import comb
from typing import Any

import numpy as np
import pandas as pd

from infoatoms.arena.envs.layout import ObservationLayout
from infoatoms.errors import InputError
from infoatoms.experiment.analysis import Order
from infoatoms.experiment.base import Job
from infoatoms.experiment.binning import MAIN_BINNING, Binning
from infoatoms.experiment.measuring import Link, Sampling, binned, measure_links, of_order
from infoatoms.experiment.parts import read_table
from infoatoms.experiment.tables import metrics_table
from infoatoms.recordings import Recording
from infoatoms.studies.agents.promotion import with_promotions
from infoatoms.studies.agents.settings import GREEDY, AgentStudy, Measuring


def measure_agent(job: Job[AgentStudy]) -> None:
    settings, rows = job.study.measure, []
    measured: dict[tuple, list[dict[str, Any]]] = {}
    for sample in job.study.measured_samples:
        recording = Recording.load(job.activations / f"{sample}.parquet")
        for name, identity in recording.metadata["checkpoints"].items():
            if name in recording.labels["checkpoint"]:
                part, is_drawn = recording.where(checkpoint=name), sample != GREEDY
                # Checkpoints at one step, such as `solved` and `end`, have the same rows on the same tasks.
                key = is_drawn, identity["training_step"], *pd.unique(part.labels["task"])
                if key not in measured:
                    measured[key] = list(measure_recording(part, settings, is_drawn, *job.seeds))
                rows += [{**identity, "sample": sample, **row} for row in measured[key]]
    if not rows:
        raise InputError(f"No layer has as many sources as the orders {settings.orders} need. Lower them.")
    metrics, checkpoints = metrics_table(rows, extra=["solved"]), read_table(job.checkpoints, "checkpoints")
    job.write_table("metrics", with_promotions(metrics, checkpoints, job.study.train.stages))


def measure_recording(
    recording: Recording, settings: Measuring, with_controls: bool, seed: int = 0
) -> Iterator[dict[str, Any]]:
    """Rows of the metrics table for one checkpoint. The controls are bias correction and surrogates."""
    sampling = Sampling(settings.surrogates, seed) if with_controls else None
    links = partial(_links, recording, settings)
    return measure_links(links, {MAIN_BINNING: settings.binning}, settings.measures, sampling)


def _links(recording: Recording, settings: Measuring, binning: Binning | None) -> Iterator[Link]:
    def real_as_symbols(values: np.ndarray) -> np.ndarray:
        return settings.gymnasium_binning.symbols(values) if binning and values.dtype.kind == "f" else values

    hidden = [name for name in recording if name.startswith("layer")]
    measured = hidden if settings.layers == "all" else hidden[: settings.layers]
    layers = {name: binned(recording[name], binning) for name in measured}
    layers["output"] = real_as_symbols(recording["action"])
    inputs, layout = recording["observation"], recording.metadata["layout"]
    if layout:
        layout = ObservationLayout(**layout)
        inputs = _ray_symbols(inputs, layout, settings) if binning else inputs
    else:
        layers = {"input": real_as_symbols(inputs), **layers}
    for order in settings.orders:
        for source, selection in _ray_sources(layout, order, settings.max_subsets) if layout else ():
            yield Link(source, "layer1", order, inputs, layers["layer1"], selection, recording.episodes)
        for (source, sources), (target, targets) in pairwise(layers.items()):
            if sources.shape[1] >= (2 if order == "full" else order):
                chosen = of_order(order, settings.max_subsets)
                yield Link(source, target, order, sources, targets, chosen, recording.episodes)


def _ray_symbols(observations: np.ndarray, layout: ObservationLayout, settings: Measuring) -> np.ndarray:
    distances = [layout.ray_distance(ray) for ray in range(layout.n_rays)]
    symbols = (observations > 0).astype(np.uint8)
    symbols[:, distances] = settings.distance_binning.symbols(observations[:, distances])
    symbols[:, layout.position] = settings.position_binning.symbols(observations[:, layout.position])
    return symbols


def _ray_sources(layout: ObservationLayout, order: Order, most: int) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each ray is one source, and so is the position. Health and velocity are left out, as in the thesis."""
    rays = range(layout.n_rays)
    groups = [range(layout.ray_flags(ray).start, layout.ray_distance(ray) + 1) for ray in rays]
    if order == "full" or order <= layout.n_rays:
        yield "ray-ray", {"groups": groups, **of_order(order, most)}
    companions = layout.n_rays if order == "full" else order - 1
    if comb(layout.n_rays, companions) > most:
        raise InputError(
            f"Order {order} makes more subsets of rays than measure.max_subsets. Lower the order."
        )
    if subsets := [(*chosen, layout.n_rays) for chosen in combinations(rays, companions)]:
        groups = [*groups, range(layout.position.start, layout.position.stop)]
        yield "ray-position", {"groups": groups, "subsets": subsets}
