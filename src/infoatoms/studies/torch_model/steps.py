"""The steps of a study of the user's model. Measuring needs no torch, unless lesions are asked for."""

from __future__ import annotations

from infoatoms.experiment import Job
from infoatoms.experiment.recorded import measure_recordings
from infoatoms.studies.torch_model.settings import TorchStudy


def train(job: Job[TorchStudy]) -> None:
    from infoatoms.studies.torch_model.training import train_model

    train_model(job)


def record(job: Job[TorchStudy]) -> None:
    from infoatoms.studies.torch_model.training import record_model

    record_model(job)


def measure(job: Job[TorchStudy]) -> None:
    if not job.study.measure.lesions:
        return measure_recordings(job)
    from infoatoms.studies.torch_model.training import lesion_model

    return measure_recordings(job, lesion_model)
