"""The user's module: calling its functions with seeded generators, and keeping its model's weights."""

from __future__ import annotations

import importlib
import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import safetensors.torch
import torch

from infoatoms.errors import InputError
from infoatoms.experiment import Job
from infoatoms.experiment.base import Step
from infoatoms.networks import record
from infoatoms.networks.running import as_module
from infoatoms.recordings import Recording
from infoatoms.studies.torch_model.attributes import Attributes
from infoatoms.studies.torch_model.settings import TorchStudy
from infoatoms.studies.torch_model.unlisted import noting_reads

FUNCTIONS = ("build", "train", "probe")
Weights = dict[str, torch.Tensor]


@contextmanager
def users_model(job: Job[TorchStudy], step: Step) -> Iterator[UsersModel]:
    name = job.study.train.module
    if not find_spec(name.partition(".")[0]):
        raise InputError(f"There is no module {name}. Put {name}.py beside params.yaml, or install it.")
    _seed(0)  # data that the module draws as it is imported must be the same in every process
    code = importlib.import_module(name)
    for function in filter(None, [*FUNCTIONS, job.study.record.forward]):
        if not callable(getattr(code, function, None)):
            raise InputError(f"{code.__file__} has no function `{function}`. Define it.")
    with noting_reads(job, step):
        yield UsersModel(job, code)


class UsersModel:
    """The model that `build` gives for a job's options."""

    def __init__(self, job: Job[TorchStudy], code: ModuleType) -> None:
        self.job, self.code = job, code
        self.options = job.study.train.model_dump(include={"device"}, exclude_none=True) | job.options
        device = _available(self.options["device"]) if "device" in self.options else None
        self.seed_generators()
        self.model = self.code.build(self.options)
        self.network = as_module(self.model).to(device=device)  # without one, it stays where it was built
        self.attributes = Attributes(self.network)
        self.batch_state = cache(partial(_batch_state, job, code))

    def seed_generators(self) -> None:
        _seed(*self.job.seeds)

    def weights(self) -> Weights:
        """Copies, so that tied weights are stored under each of their names."""
        state = self.network.state_dict()
        for name, value in state.items():
            if not isinstance(value, torch.Tensor) or torch.nn.parameter.is_lazy(value):
                raise InputError(
                    f"The model's {name} is no tensor yet, so it cannot be saved. If it belongs to a lazy "
                    "layer, run a batch through the model in `build`."
                )
        return {name: value.detach().cpu().clone().contiguous() for name, value in state.items()}

    def load(self, path: Path) -> None:
        self.attributes.load(attributes_beside(path), self.batch_state)  # first, for buffers that were None
        self.network.load_state_dict(safetensors.torch.load_file(path))

    def probe(self) -> dict[str, Any]:
        """The arguments of `record`. Every checkpoint, and every condition of a seed, gets the same draws."""
        self.seed_generators()
        given = self.code.probe(self.options)
        own = given if isinstance(given, Mapping) and "batches" in given else {"batches": given}
        settings = self.job.study.record.model_dump(exclude={"files"})
        if settings["forward"]:
            settings["forward"] = partial(getattr(self.code, settings["forward"]), self.model)
        arguments = {**settings, **own}
        if isinstance(arguments["batches"], Iterator):
            arguments["batches"] = list(arguments["batches"])
        return arguments

    def record(self, probe: Mapping[str, Any]) -> Recording:
        self.seed_generators()  # for a loader that shuffles
        if not isinstance(length := probe["episodes"], int):
            return record(self.model, **probe)
        rows = record(self.model, **{name: value for name, value in probe.items() if name != "episodes"})
        if rows.n_samples % length:
            raise InputError(f"{rows.n_samples} rows are no whole number of episodes of {length} rows.")
        episodes = np.arange(rows.n_samples) // length
        return Recording(rows, episodes=episodes, labels=rows.labels, metadata=rows.metadata)


def _batch_state(job: Job[TorchStudy], code: ModuleType) -> set[str]:
    """The attributes that hold something of the last batch, as a spare model shows on the probe."""
    spare = UsersModel(job, code)
    return spare.attributes.renewed_by(partial(spare.record, spare.probe()))


def attributes_beside(checkpoint: Path) -> Path:
    return checkpoint.with_name(f"attributes_{checkpoint.name}")


def _seed(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    torch.manual_seed(seed)


def _available(name: str) -> torch.device:
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:  # the second, from a build of torch without that backend
        raise InputError(f"The device {name} cannot be used ({error}). Set `train.device` to cpu.") from error
