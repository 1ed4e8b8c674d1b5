"""The steps of an agent study, in each direction."""

from __future__ import annotations

from infoatoms.experiment.base import Job
from infoatoms.experiment.parts import run_parts, write_tables
from infoatoms.studies.agents.settings import GREEDY
from infoatoms.studies.transfer.settings import TransferStudy


def train(job: Job[TransferStudy]) -> None:
    write_tables(job, run_parts(job, "train", job.study.parts()))


def record(job: Job[TransferStudy]) -> None:
    performance = run_parts(job, "record", job.study.parts())["performance"]
    # Without a `sample` column, so that a control on how synergy is sampled leaves the score as it is.
    scores = performance[performance["sample"] == GREEDY].drop(columns="sample")
    write_tables(job, {"performance": performance, "scores": scores})


def measure(job: Job[TransferStudy]) -> None:
    write_tables(job, run_parts(job, "measure", job.study.parts()))
