"""Trains an agent with memory and one without on each gate, and records them on fresh episodes."""

from __future__ import annotations

from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
import safetensors.torch

from infoatoms.agents.delayed_cue import DelayedCueEnv
from infoatoms.agents.recurrent import Trials, learn, make_agent
from infoatoms.experiment.base import Job
from infoatoms.experiment.parts import read_table
from infoatoms.experiment.tables import curves_table, run_row, runs_table
from infoatoms.studies.recurrent.settings import (
    CHECKPOINTS,
    FEEDFORWARD,
    RECURRENT,
    RecurrentStudy,
    Training,
    condition_name,
    recording_file,
)

FORMAT = {"format_version": "1"}
VALIDATION_EPISODES = 64  # for each pattern
# Above any seed of training's environments, so that the three samples stay apart.
VALIDATION_SEEDS, TEST_SEEDS = 2**50, 2**51


def _env(settings: Training, gate: str) -> DelayedCueEnv:
    return DelayedCueEnv(settings.gates[gate], settings.delay, settings.noise)


def _agent(settings: Training, gate: str, kind: str, seed: int) -> Any:
    make_env = partial(_env, settings, gate)
    ppo = settings.ppo.model_dump()
    return make_agent(make_env, kind == RECURRENT, settings.width, settings.n_envs, seed, **ppo)


def _weights(folder: Path, condition: str, checkpoint: str) -> Path:
    return folder / f"{condition}-{checkpoint}.safetensors"


def train_agents(job: Job[RecurrentStudy]) -> None:
    settings, (seed,) = job.study.train, job.seeds
    runs, curves = [], []
    for gate, kind in product(settings.gates, (RECURRENT, FEEDFORWARD)):
        condition, agent = condition_name(gate, kind), _agent(settings, gate, kind, seed)
        initial, final = (_weights(job.out, condition, checkpoint) for checkpoint in CHECKPOINTS)
        initial.write_bytes(safetensors.torch.save(agent.policy.state_dict(), FORMAT))
        trials = Trials(_env(settings, gate), VALIDATION_EPISODES, VALIDATION_SEEDS + seed)
        for steps, accuracy in learn(agent, trials, settings.max_steps):
            where = {"seed": seed, "condition": condition, "training_step": steps}
            curves.append({**where, "name": "train/accuracy", "value": accuracy})
            if accuracy >= settings.stop_accuracy:
                break
        final.write_bytes(safetensors.torch.save(agent.policy.state_dict(), FORMAT))
        runs.append(run_row(condition, seed, [initial.name, final.name], gate=gate, agent=kind, steps=steps))
    job.write_table("runs", runs_table(runs))
    job.write_table("curves", curves_table(curves))


def record_agents(job: Job[RecurrentStudy]) -> None:
    """Every agent's accuracy and, for those with memory, a recording; before training and after."""
    settings, (seed,) = job.study.train, job.seeds
    scores = []
    for run in read_table(job.checkpoints, "runs").itertuples():
        policy = _agent(settings, run.gate, run.agent, seed).policy
        trials = Trials(_env(settings, run.gate), job.study.record.episodes_per_pattern, TEST_SEEDS + seed)
        for checkpoint, steps in zip(CHECKPOINTS, (0, run.steps), strict=True):
            policy.load_state_dict(
                safetensors.torch.load_file(_weights(job.checkpoints, run.condition, checkpoint))
            )
            where = {
                "seed": seed,
                "condition": run.condition,
                "checkpoint": checkpoint,
                "training_step": steps,
            }
            scores.append({**where, "quantity": "accuracy", "value": trials.accuracy(policy)})
            if run.agent == RECURRENT:
                recording = trials.record(policy, seed, metadata=where)
                recording.save(job.out / recording_file(run.condition, checkpoint))
    job.write_table("accuracy", pd.DataFrame(scores))
