"""The steps of an agent study. Each imports its own module, since measuring needs no torch."""

from __future__ import annotations

from infoatoms.experiment.base import Job
from infoatoms.studies.agents.settings import AgentStudy


def train(job: Job[AgentStudy]) -> None:
    from infoatoms.studies.agents.training import train_agent

    train_agent(job)


def record(job: Job[AgentStudy]) -> None:
    from infoatoms.studies.agents.recording import record_agent

    record_agent(job)


def measure(job: Job[AgentStudy]) -> None:
    from infoatoms.studies.agents.measuring import measure_agent

    measure_agent(job)
