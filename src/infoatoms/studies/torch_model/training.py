"""The user's training loop, with a checkpoint at each yield, and the recordings of those checkpoints."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import safetensors.torch
import torch

from infoatoms.errors import InfoatomsError, InputError
from infoatoms.experiment import Job, curves_table, run_row, runs_table
from infoatoms.experiment.recorded import ranking, target_of
from infoatoms.information.data.labels import holds_classes
from infoatoms.networks import lesion_curves
from infoatoms.networks.batches import as_batches, split_batch
from infoatoms.networks.running import Runner
from infoatoms.recordings import Recording
from infoatoms.studies.torch_model.model import UsersModel, Weights, attributes_beside, users_model
from infoatoms.studies.torch_model.settings import TorchStudy

FORMAT = {"format_version": "1"}
YIELD = "`train` must `yield step, {'loss': loss}` at each checkpoint"


def checkpoints_in(folder: Path) -> dict[int, Path]:
    paths = folder.glob("step*.safetensors")
    return dict(sorted((int(path.stem.removeprefix("step")), path) for path in paths))


def train_model(job: Job[TorchStudy]) -> None:
    with users_model(job, "train") as users:
        _train(job, users)


def _train(job: Job[TorchStudy], users: UsersModel) -> None:
    """The first checkpoint is the untrained model, even if `train` first yields after it has changed that."""
    (seed,) = job.seeds
    untrained: Weights | None = users.weights()
    where, curves = {"seed": seed, "condition": job.condition.name}, []
    for step, metrics in _checkpoints(users.code.train(users.model, users.options)):
        weights = users.weights()
        if any(value.isnan().any() for value in weights.values()):
            raise InfoatomsError(f"training diverged: the weights hold NaN at step {step}.")
        if untrained is not None and not _are_same(untrained, weights):
            _save(untrained, job.out, min(0, step - 1))
        untrained = None
        users.attributes.save(attributes_beside(_save(weights, job.out, step)))
        curves += [{**where, "training_step": step, "name": k, "value": v} for k, v in metrics.items()]
    if not (saved := list(checkpoints_in(job.out).values())):
        raise InputError(f"{YIELD}, but it ended without one.")
    ends = dict.fromkeys([saved[0].name, saved[-1].name])
    job.write_table("runs", runs_table([run_row(job.condition.name, seed, ends, **job.condition.columns)]))
    if curves:
        job.write_table("curves", curves_table(curves).assign(**job.condition.columns))


def _checkpoints(loop: Any) -> Iterator[tuple[int, dict[str, float]]]:
    if not isinstance(loop, Iterable):
        raise InputError(f"{YIELD}, but it returned {loop!r:.80}.")
    last = None
    for yielded in loop:
        try:
            step, metrics = operator.index(yielded[0]), {str(k): _number(v) for k, v in yielded[1].items()}
        except (TypeError, ValueError, RuntimeError, LookupError, AttributeError) as error:
            raise InputError(
                f"{YIELD}: a whole number, and numbers by name. It gave {yielded!r:.200}."
            ) from error
        if last is not None and step <= last:
            raise InputError(f"`train` yielded step {step} after step {last}. Steps must rise.")
        yield (last := step), metrics


def _number(value: Any) -> float:
    return float(value.item() if isinstance(value, torch.Tensor | np.ndarray) else value)


def _are_same(first: Weights, second: Weights) -> bool:
    return first.keys() == second.keys() and all(map(torch.equal, first.values(), second.values()))


def _save(weights: Weights, folder: Path, step: int) -> Path:
    (path := folder / f"step{step}.safetensors").write_bytes(safetensors.torch.save(weights, FORMAT))
    return path


def record_model(job: Job[TorchStudy]) -> None:
    with users_model(job, "record") as users:
        probe = users.probe()
        for step, path in checkpoints_in(job.checkpoints).items():
            users.load(path)
            job.save_recording(users.record(probe), step)


def lesion_model(job: Job[TorchStudy], recording: Recording, layer: str) -> pd.DataFrame:
    with users_model(job, "measure") as users:
        return _lesions(job, users, recording, layer)


def _lesions(job: Job[TorchStudy], users: UsersModel, recording: Recording, layer: str) -> pd.DataFrame:
    """The trained model, scored by the user's `evaluate` or else by its accuracy on the probe."""
    target = target_of(recording, None)[1]
    users.load(list(checkpoints_in(job.checkpoints).values())[-1])
    probe = users.probe()

    def evaluate(model: Any) -> float:
        users.seed_generators()
        if hasattr(users.code, "evaluate"):
            return users.code.evaluate(model, users.options)
        return _accuracy(users, probe, all(map(holds_classes, target.T)))

    options = {"target": target, "unit_axis": probe["unit_axis"], **ranking(job)}
    return lesion_curves(users.model, recording, layer, evaluate, **options)


def _accuracy(users: UsersModel, probe: dict[str, Any], has_classes: bool) -> float:
    runner, hits = Runner(users.network), []
    for batch in as_batches(probe["batches"], users.network, probe["batch_size"]):
        inputs, targets = split_batch(batch)
        scores = probe["forward"](runner.moved(batch)) if probe["forward"] else runner(runner.moved(inputs))
        scores, targets = getattr(scores, "logits", scores), torch.as_tensor(targets)
        is_scores = isinstance(scores, torch.Tensor) and scores.ndim == 2 and scores.shape[1] > 1
        if not (has_classes and is_scores and scores.shape[:1] == targets.shape):
            raise InputError(
                "The model does not give a score for each class of each sample, so lesions cannot be scored "
                f"by accuracy. Define `evaluate(model, options)` in {users.code.__file__}."
            )
        hits.append(scores.argmax(1).cpu() == targets.cpu())
    return torch.cat(hits).double().mean().item()
