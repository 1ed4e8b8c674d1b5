"""The steps of a logic-gate study. Each loads only the libraries that it needs."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import pairwise, product

import numpy as np

from infoatoms.experiment.base import Job
from infoatoms.experiment.binning import MAIN_BINNING, Binning
from infoatoms.experiment.measuring import Link, binned, measure_links, of_order
from infoatoms.experiment.tables import metrics_table
from infoatoms.recordings import Recording
from infoatoms.studies.gates.settings import GateStudy, Measuring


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
            found = measure_links(
                partial(_links, part, settings), binnings, settings.measures, normalised=True
            )
            rows += [where | row for row in found]
    job.write_table("metrics", metrics_table(rows))


def _links(network: Recording, settings: Measuring, binning: Binning | None) -> Iterator[Link]:
    """Each layer as the sources, with the next layer and with the output as the target."""
    layers = {name: binned(values, binning) for name, values in network.items() if name.startswith("layer")}
    layers = {"input": network["input"], **layers, "output": np.argmax(network["logits"], axis=1)}
    for source, following in pairwise(layers):
        for target, order in product(dict.fromkeys([following, "output"]), settings.orders):
            if order == "full" or order <= layers[source].shape[1]:
                selection = of_order(order, settings.max_subsets)
                yield Link(source, target, order, layers[source], layers[target], selection)
