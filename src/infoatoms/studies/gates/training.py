"""Trains every gate, dropout and seed of a unit as one ensemble, and records the networks."""

from __future__ import annotations

from collections import defaultdict
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch

from infoatoms.errors import InfoatomsError
from infoatoms.experiment.base import Job
from infoatoms.experiment.tables import curves_table, run_row, runs_table
from infoatoms.networks.ensemble import Architecture, Ensemble, Member, load_history, save_history
from infoatoms.recordings import Recording
from infoatoms.studies.gates.settings import GateStudy, Training, condition_name, n_inputs

CURVE_POINTS = 30


def input_rows(truth_table: list[int]) -> torch.Tensor:
    """Every pattern of bits, in counting order."""
    return torch.tensor(list(product((0, 1), repeat=n_inputs(truth_table))), dtype=torch.uint8)


def checkpoint_path(folder: Path, gate: str, dropout: float, seed: int) -> Path:
    return folder / f"{condition_name(gate, dropout)}-seed{seed}.safetensors"


def spread_epochs(epochs: int, count: int) -> list[int]:
    """From 0 to `epochs`, closer together early on, when networks change fastest."""
    return sorted({round(epochs * fraction**2) for fraction in np.linspace(0, 1, count).tolist()})


def train_networks(job: Job[GateStudy]) -> None:
    settings = job.study.train
    gates_by_shape = defaultdict(list)
    for gate, table in settings.gates.items():
        shape = n_inputs(table), tuple(settings.widths), max(2, max(table) + 1)
        gates_by_shape[Architecture(*shape, settings.activation)].append(gate)
    runs, curves = [], []
    for architecture, gates in gates_by_shape.items():
        networks = list(product(gates, settings.dropouts, job.seeds))
        curves += _train_ensemble(architecture, networks, settings, job.out)
        for gate, dropout, seed in networks:
            file = checkpoint_path(job.out, gate, dropout, seed).name
            runs.append(run_row(condition_name(gate, dropout), seed, [file], gate=gate, dropout=dropout))
    job.write_table("runs", runs_table(runs))
    job.write_table("curves", curves_table(curves))


def _train_ensemble(
    architecture: Architecture, networks: list[tuple[str, float, int]], settings: Training, out: Path
) -> list[dict[str, Any]]:
    members = [Member(seed, dropout, tuple(settings.gates[gate])) for gate, dropout, seed in networks]
    ensemble = Ensemble(architecture, members)
    saved = spread_epochs(settings.epochs, settings.checkpoints)
    stops = sorted({*saved, *spread_epochs(settings.epochs, CURVE_POINTS)})
    histories: list[dict[int, dict[str, torch.Tensor]]] = [{} for _ in networks]
    curves = []
    rows = input_rows(settings.gates[networks[0][0]])
    for epoch, losses, accuracies in ensemble.fit(rows, stops, settings.learning_rate, settings.optimiser):
        if not losses.isfinite().all():
            raise InfoatomsError(f"training diverged by epoch {epoch}. Lower `train.learning_rate`.")
        for index, (gate, dropout, seed) in enumerate(networks):
            where = {"seed": seed, "condition": condition_name(gate, dropout), "training_step": epoch}
            curves.append({**where, "name": "train/loss", "value": losses[index].item()})
            curves.append({**where, "name": "train/accuracy", "value": accuracies[index].item()})
            if epoch in saved:
                histories[index][epoch] = ensemble.state_of(index)
    for network, history in zip(networks, histories, strict=True):
        save_history(checkpoint_path(out, *network), architecture, history)
    return curves


@torch.no_grad()
def record_networks(job: Job[GateStudy]) -> None:
    """A recording for each gate: every network at every checkpoint, on every input, dropout off."""
    settings = job.study.train
    for gate, table in settings.gates.items():
        rows, parts = input_rows(table), []
        for dropout, seed in product(settings.dropouts, job.seeds):
            for epoch, network in load_history(checkpoint_path(job.checkpoints, gate, dropout, seed)).items():
                arrays, signal = {"input": rows.numpy(), "label": np.array(table)}, rows.float()
                for name, module in network.named_children():
                    signal = module(signal)
                    if not name.startswith("linear"):
                        arrays[name] = signal.numpy()
                condition = condition_name(gate, dropout)
                labels: dict[str, Any] = {"condition": condition, "seed": seed, "epoch": epoch}
                parts.append(Recording(arrays, labels=labels))
        Recording.concatenate(parts, metadata={"gate": gate}).save(job.out / f"{gate}.parquet")
