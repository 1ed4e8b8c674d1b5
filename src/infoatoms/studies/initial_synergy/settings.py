"""An agent study that is drawn as synergy at initialisation against the steps that learning takes."""

from __future__ import annotations

from pathlib import Path
from typing import ClassVar, Literal, Self

from pydantic import model_validator

from infoatoms.studies.agents.settings import AgentStudy


class InitialSynergyStudy(AgentStudy):
    """A study of `kind: initial-synergy`: agents' synergy before training, against the steps that they need.

    It takes the settings of a study of agents, `defaults.agents` included, and writes the same tables.

    Attributes
    ----------
    train
        As for agents, with one stage that stops at `solved`.
    record
        As for agents. Its `checkpoints` must include `initial`.
    """

    report_module: ClassVar[str] = "infoatoms.studies.initial_synergy.figures"
    claims_file: ClassVar[Path | None] = Path(__file__).with_name("claims.yaml")
    about: ClassVar[str] = "Agents' synergy before training is set against the steps that they need."

    kind: Literal["initial-synergy"] = "initial-synergy"  # type: ignore[assignment]

    @model_validator(mode="after")
    def _times_learning(self) -> Self:
        if [stage.stop_at for stage in self.train.stages] != ["solved"]:
            raise ValueError(
                "the steps trained stand for the speed of learning, so give one stage that stops at `solved`"
            )
        if "initial" not in self.record.checkpoints:
            raise ValueError("record.checkpoints needs `initial`")
        return self
