"""The measure step of a study that has none of its own: the links of each recording that it saved."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd

from infoatoms.errors import InputError
from infoatoms.experiment.analysis import Analysis, LayerLink
from infoatoms.experiment.base import Job
from infoatoms.experiment.binning import MAIN_BINNING, Binning
from infoatoms.experiment.further import further_rows
from infoatoms.experiment.measuring import Link, Row, Sampling, binned, measure_links, of_order
from infoatoms.experiment.tables import metrics_table
from infoatoms.information.data.preparation import BinOptions, bin_target
from infoatoms.recordings import Recording
from infoatoms.recordings.names import USUAL_TARGETS, listed, match_names

# From a job, its last recording and one of the layers, the table of `lesion_curves`.
Lesioning = Callable[[Job, Recording, str], pd.DataFrame]


def measure_recordings(job: Job, lesioning: Lesioning | None = None) -> None:
    """Write `metrics` and, if the settings ask, `lesions`: by default those of a linear readout."""
    settings: Analysis = job.study.measure
    rows: list[Row] = []
    lesions = []
    for seed in job.seeds:
        if not (paths := job.recordings(seed)):
            raise InputError("There is nothing to measure. Call `job.save_recording` in the record step.")
        where = {"seed": seed, "condition": job.condition.name, **job.condition.columns}
        names = {min(paths): "initial", max(paths): "final"}
        for step, path in paths.items():
            recording, checkpoint = Recording.load(path), names.get(step, "")
            when = {"checkpoint": checkpoint, "training_step": step}
            rows += [when | row | where for row in _measured(recording, settings, bool(checkpoint), seed)]
        for layer in match_names(settings.lesions, list(recording), "layer") if settings.lesions else ():
            curves = (lesioning or _readout_lesions)(job, recording, layer)
            lesions.append(curves.drop(columns="units").assign(source=layer, **where))
    if not any(np.isfinite(row["value"]) for row in rows):
        raise InputError(
            f"Nothing could be measured in {recording}: no layer has enough units for the orders "
            f"{settings.orders}, or the samples are too few. Record more, or set `measure.exact: true` if "
            "these rows are the whole distribution."
        )
    extra = dict.fromkeys([*job.condition.columns, "depth", "surrogate_kind"])
    job.write_table("metrics", metrics_table(rows, extra=list(extra)))
    if lesions:
        job.write_table("lesions", pd.concat(lesions))


def _measured(recording: Recording, settings: Analysis, with_controls: bool, seed: int) -> Iterator[Row]:
    binnings = {MAIN_BINNING: settings.binning, **(settings.control_binnings if with_controls else {})}
    if settings.surrogate_kind == "episode" and recording.episodes is None:
        raise InputError(
            "`measure.surrogate_kind` is episode, but the recording has no episodes. Set `record.episodes`, "
            "or choose permutation if the rows are independent."
        )
    sampling = None if settings.exact else Sampling(settings.surrogates, seed, settings.declared_kind)
    depths = {layer: depth for depth, layer in enumerate(recording, start=1)}
    links = partial(_links, recording, settings)
    rows = measure_links(links, binnings, settings.measures, sampling)
    for row in chain(rows, further_rows(recording, settings, links(None), seed)):
        yield {"surrogate_kind": "", **row, "depth": depths[row["source"]]}


def _links(recording: Recording, settings: Analysis, binning: Binning | None) -> Iterator[Link]:
    for link in settings.links:
        name, values = target_of(recording, link.target)
        if binning is not None:
            is_layer = name in recording and name not in recording.labels
            values = binning.symbols(values) if is_layer else bin_target([values], BinOptions()).symbols.codes
        now, later = _lagged_rows(recording, link)
        episodes = None if recording.episodes is None else recording.episodes[now]
        target = f"{name}+{link.lag}" if link.lag else name
        given = None if link.given is None else target_of(recording, link.given)[1][now]
        target += f" | {link.given}" if link.given else ""
        for source in match_names(link.source, list(recording), "layer"):
            if source in (name, link.given) and not link.lag:
                continue
            sources = binned(recording[source], binning)[now]
            for order in settings.orders:
                if sources.shape[1] >= (2 if order == "full" else order):
                    selection = of_order(order, settings.max_subsets)
                    yield Link(source, target, order, sources, values[later], selection, episodes, given)


def target_of(recording: Recording, name: str | None) -> tuple[str, np.ndarray]:
    """A label or a layer as (samples, columns). A label of several columns is `name_0`, `name_1`..."""
    for stem in [name] if name else USUAL_TARGETS:
        parts = [key for key in recording.labels if key.removeprefix(f"{stem}_").isdecimal() or key == stem]
        if parts:
            return stem, np.column_stack([recording.labels[key] for key in parts])
        if stem in recording:
            return stem, recording[stem]
    raise InputError(
        f"The recording has no {name or 'targets'}. Record (inputs, targets), or set the `target` and "
        f"`given` in `measure.links` to one of {listed([*recording.labels, *recording])}."
    )


def _lagged_rows(recording: Recording, link: LayerLink) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the sources, and those of the target `lag` steps later in the same episode."""
    if not link.lag:
        return (np.arange(recording.n_samples),) * 2
    if recording.episodes is None:
        raise InputError("A link with a `lag` needs episodes, which say where each time series ends.")
    by_episode = np.argsort(recording.episodes, kind="stable")
    now, later = by_episode[: -link.lag], by_episode[link.lag :]
    if not (within := recording.episodes[now] == recording.episodes[later]).any():
        raise InputError(f"No episode is longer than the lag of {link.lag}. Lower it.")
    return now[within], later[within]


def _readout_lesions(job: Job, recording: Recording, layer: str) -> pd.DataFrame:
    from infoatoms.experiment.readout import readout_lesions  # it loads torch and scikit-learn

    target = target_of(recording, None)[1]
    return readout_lesions(recording[layer], target, recording.episodes, **ranking(job))


def ranking(job: Job) -> Row:
    """The options by which `lesion_curves` ranks a study's units."""
    settings: Analysis = job.study.measure
    surrogates = {"surrogates": settings.declared_kind, "n_surrogates": settings.surrogates}
    return {"measure": settings.measures[0], **surrogates, "seed": job.seeds[0]}
