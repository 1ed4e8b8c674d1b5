"""The steps of a study of recurrent agents."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, product
from typing import Any

import numpy as np

from infoatoms.experiment.base import Job
from infoatoms.experiment.binning import Binning
from infoatoms.experiment.measuring import Link, Sampling, binned, measure_links
from infoatoms.experiment.tables import metrics_table
from infoatoms.recordings import Recording
from infoatoms.studies.recurrent.settings import (
    CHECKPOINTS,
    LAST_CUE,
    RECURRENT,
    Measuring,
    RecurrentStudy,
    condition_name,
    recording_file,
)


def train(job: Job[RecurrentStudy]) -> None:
    from infoatoms.studies.recurrent.training import train_agents

    train_agents(job)


def record(job: Job[RecurrentStudy]) -> None:
    from infoatoms.studies.recurrent.training import record_agents

    record_agents(job)


def measure(job: Job[RecurrentStudy]) -> None:
    """The table `episode` has every step, and `metrics` the one at which the last cue meets the memory."""
    rows = []
    for (gate, table), checkpoint in product(job.study.train.gates.items(), CHECKPOINTS):
        file = recording_file(condition_name(gate, RECURRENT), checkpoint)
        recording, moments = Recording.load(job.activations / file), job.study.train.moments(table)
        for (step,), part in recording.groups("step"):
            where = {**recording.metadata, "step": step, "moment": moments[step]}
            rows += [where | row for row in decompose_step(part, job.study.measure, *job.seeds)]
    episode = metrics_table(rows, extra=["step", "moment"])
    job.write_table("episode", episode)
    metrics = episode[episode["moment"] == LAST_CUE]
    corrected_first = metrics.sort_values("estimator", key=lambda names: names != "corrected", kind="stable")
    job.write_table("metrics", corrected_first)


def decompose_step(step: Recording, settings: Measuring, seed: int) -> Iterator[dict[str, Any]]:
    """The cue with each memory unit, and memory units in pairs, about the last action and the right one.

    Each row of `step` is from a different episode, so rows are independent.
    """
    width = step["memory"].shape[1]
    pairs = {
        "cue-memory": [(unit, width) for unit in range(width)],
        "memory-memory": list(combinations(range(width), 2)),
    }

    def links(binning: Binning | None) -> Iterator[Link]:
        sources = np.hstack([binned(step[name], binning) for name in ("memory", "cue")])
        for (source, subsets), target in product(pairs.items(), ("action", "answer")):
            yield Link(source, target, 2, sources, step[target], {"subsets": subsets})

    # This study has one binning, which its tables leave unnamed.
    return measure_links(
        links, {"": settings.binning}, settings.measures, Sampling(settings.surrogates, seed)
    )
