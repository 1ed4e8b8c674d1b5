"""Settings of a study of recurrent agents."""

from __future__ import annotations

from pathlib import Path
from typing import ClassVar, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from infoatoms.experiment.analysis import Measures
from infoatoms.experiment.base import Step, Study
from infoatoms.experiment.binning import Binning
from infoatoms.experiment.sections import Name, Section
from infoatoms.studies import thesis
from infoatoms.studies.gates.settings import TruthTable
from infoatoms.studies.thesis import thesis_preferences

RECURRENT, FEEDFORWARD = "recurrent", "feedforward"
CHECKPOINTS = ("initial", "final")
LAST_CUE = "last cue"


class Hyperparameters(Section):
    """Named as in Stable-Baselines3."""

    n_steps: int = Field(20, ge=2, le=10_000)
    batch_size: int = Field(640, ge=2)
    n_epochs: int = Field(4, ge=1, le=100)
    learning_rate: float = Field(0.01, gt=0)
    ent_coef: float = Field(0.01, ge=0)


class Training(Section):
    gates: dict[Name, TruthTable] = Field({"xor": [0, 1, 1, 0], "unq": [0, 0, 1, 1]}, min_length=1)
    delay: int = Field(1, ge=0, le=100)  # blank steps after each cue
    noise: float = Field(0.25, ge=0, le=2)  # standard deviation; the cues are -1 and +1
    width: int = Field(16, ge=2, le=256)
    n_envs: int = Field(64, ge=1, le=1024)
    max_steps: int = Field(200_000, ge=1, le=100_000_000)
    stop_accuracy: float = Field(0.99, gt=0, le=1)
    ppo: Hyperparameters = Hyperparameters()

    @model_validator(mode="after")
    def _fits_a_rollout(self) -> Self:
        if self.max_steps < (rollout := self.n_envs * self.ppo.n_steps):
            raise ValueError(f"max_steps is below one rollout (n_envs x ppo.n_steps = {rollout}); raise it")
        return self

    def moments(self, truth_table: list[int]) -> list[str]:
        """What each step of an episode shows.

        >>> Training().moments([0, 1, 1, 0])
        ['cue', 'blank', 'last cue', 'blank', 'go']
        """
        cues = ["cue"] * (len(truth_table).bit_length() - 2) + [LAST_CUE]
        return [moment for cue in cues for moment in [cue, *["blank"] * self.delay]] + ["go"]


class Sampling(Section):
    episodes_per_pattern: int = Field(256, ge=1, le=100_000)


class Measuring(Section):
    binning: Binning = Binning(method="quantile")
    measures: Measures = Field(["imin", "mmi"])
    surrogates: int = Field(100, ge=20, le=10_000)

    @field_validator("binning")
    @classmethod
    def _suits_the_memory(cls, binning: Binning, info: ValidationInfo) -> Binning:
        return binning.suited_to("an LSTM's output", info)


class RecurrentStudy(Study):
    steps_module: ClassVar[str | None] = "infoatoms.studies.recurrent.steps"
    revisions: ClassVar[dict[Step, int]] = {**Study.revisions, "measure": 3}
    report_module: ClassVar[str] = "infoatoms.studies.recurrent.figures"
    claims_file: ClassVar[Path | None] = Path(__file__).with_name("claims.yaml")
    about: ClassVar[str] = "Agents with and without memory see a gate's bits in turn, and answer later."
    terms: ClassVar[dict[str, str]] = {
        **thesis.TERMS,
        "cue": "One of the bits, as the agent sees it.",
        "go signal": "The last step of an episode, whose action is the answer.",
    }
    metric_renames: ClassVar[dict[str, str]] = {"memory": "mem"}  # or the target misses a chart's title

    kind: Literal["recurrent"] = "recurrent"
    seeds: int = Field(5, ge=1, le=10_000)
    train: Training = Training()
    record: Sampling = Sampling()
    measure: Measuring = Measuring()

    def preferred_methods(self) -> dict[str, list[str]]:
        # No paper's method takes precedence here, so the better estimate leads.
        return {**thesis_preferences(self.measure.measures), "estimator": ["corrected", "plugin"]}

    def relative_cost(self) -> float:
        return len(self.train.gates) * self.train.max_steps / 15_000


def condition_name(gate: str, agent: str) -> str:
    return f"{gate}-{agent}"


def recording_file(condition: str, checkpoint: str) -> str:
    return f"{condition}-{checkpoint}.recording.parquet"
