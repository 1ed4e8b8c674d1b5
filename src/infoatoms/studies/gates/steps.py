"""The steps of a logic-gate study. Each loads only the libraries that it needs."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from infoatoms.experiment.base import Job
from infoatoms.experiment.binning import Binning
from infoatoms.experiment.tables import metrics_table
from infoatoms.information import decompose_measures
from infoatoms.recordings import Recording
from infoatoms.studies.gates.settings import MAIN_BINNING, GateStudy, Measuring


def train(job: Job[GateStudy]) -> None:
    from infoatoms.studies.gates.training import train_networks

    train_networks(job)


def record(job: Job[GateStudy]) -> None:
    from infoatoms.studies.gates.training import record_networks

    record_networks(job)


def measure(job: Job[GateStudy]) -> None:
    settings, last = job.study.measure, job.study.train.epochs
    rows = []
    for gate in job.study.train.gates:
        recording = Recording.load(job.activations / f"{gate}.parquet")
        for (condition, seed, epoch), part in recording.groups("condition", "seed", "epoch"):
            checkpoint = {0: "initial", last: "final"}.get(epoch, "")
            where = {"seed": seed, "condition": condition, "checkpoint": checkpoint, "training_step": epoch}
            binnings = {MAIN_BINNING: settings.binning, **(settings.control_binnings if checkpoint else {})}
            for name, binning in binnings.items():
                rows += [{**where, "binning": name, **row} for row in _decompose(part, binning, settings)]
    job.write_table("metrics", metrics_table(rows).assign(estimator="plugin"))


def _decompose(network: Recording, binning: Binning, settings: Measuring) -> Iterator[dict[str, Any]]:
    """Each layer as the sources, with the next layer and with the output as the target."""
    symbols = {name: binning.symbols(values) for name, values in network.items() if name.startswith("layer")}
    symbols = {"input": network["input"], **symbols, "output": np.argmax(network["logits"], axis=1)}
    for source, following in pairwise(symbols):
        for target in dict.fromkeys([following, "output"]):
            for order in settings.orders:
                if order != "full" and order > symbols[source].shape[1]:
                    continue
                decompositions = decompose_measures(
                    symbols[source],
                    symbols[target],
                    order=None if order == "full" else order,
                    measures=settings.measures,
                    sample_subsets=settings.max_subsets,
                )
                for name, result in decompositions.items():
                    method = {"source": source, "target": target, "order": str(order), "measure": name}
                    normalised = result.normalised.to_dict()
                    for quantity, value in result.to_dict().items():
                        yield {**method, "quantity": quantity, "value": value}
                        if quantity != "mutual_information":
                            yield {
                                **method,
                                "quantity": f"normalised_{quantity}",
                                "value": normalised[quantity],
                            }
