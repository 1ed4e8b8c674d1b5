"""Settings of a transfer study: an agent study of two stages, run forward and backward."""

from __future__ import annotations

from pathlib import Path
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from infoatoms.studies.agents.settings import AgentStudy, Stage, Training


class TwoStages(Training):
    """The `train` section of a study of transfer: that of a study of agents, with exactly two stages.

    Attributes
    ----------
    stages
        The two tasks, in their forward order.
    """

    stages: list[Stage] = Field(
        [{"task": "xor2"}, {"task": "xor3"}],
        min_length=2,
        max_length=2,
        validate_default=True,
    )


class TransferStudy(AgentStudy):
    """A study of `kind: transfer`: agents learn two tasks in turn, and others learn them in reverse.

    It takes the settings of a study of agents, `defaults.agents` included, and writes the same tables, with
    the `condition` forward or backward. The table `scores` adds the share of each task that greedy play
    solves after each stage.

    Attributes
    ----------
    train
        The agents and their two stages.
    record
        As for agents. Its `checkpoints` must include `threshold` and `end`.
    """

    steps_module: ClassVar[str | None] = "infoatoms.studies.transfer.steps"
    report_module: ClassVar[str] = "infoatoms.studies.transfer.figures"
    claims_file: ClassVar[Path | None] = Path(__file__).with_name("claims.yaml")
    about: ClassVar[str] = "Agents learn two tasks in turn, and others learn them in reverse."

    kind: Literal["transfer"] = "transfer"  # type: ignore[assignment]
    train: TwoStages = TwoStages()

    @model_validator(mode="after")
    def _records_both_stages(self) -> Self:
        if not {"threshold", "end"} <= set(self.record.checkpoints):
            raise ValueError("record.checkpoints needs `threshold` and `end`, which close the two stages")
        return self

    def parts(self) -> dict[str, AgentStudy]:
        backward = self.train.model_copy(update={"stages": self.train.stages[::-1]})
        return {
            direction: AgentStudy(train=training, record=self.record, measure=self.measure)
            for direction, training in {"forward": self.train, "backward": backward}.items()
        }

    def relative_cost(self) -> float:
        return 2 * super().relative_cost()
