"""Settings of a study of recurrent agents."""

from __future__ import annotations

from pathlib import Path
from typing import ClassVar, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from infoatoms.experiment.analysis import Measures
from infoatoms.experiment.base import MAX_SEEDS, Step, Study
from infoatoms.experiment.binning import Binning
from infoatoms.experiment.sections import Name, Section
from infoatoms.studies.gates.settings import TruthTable, n_inputs
from infoatoms.studies.thesis import TERMS, thesis_preferences

RECURRENT, FEEDFORWARD = "recurrent", "feedforward"
CHECKPOINTS = ("initial", "final")
LAST_CUE = "last cue"


class Hyperparameters(Section):
    """PPO's settings under `train.ppo`, named as in Stable-Baselines3.

    Attributes
    ----------
    n_steps
        The steps of each environment in one rollout.
    batch_size
        The steps in one minibatch.
    n_epochs
        The passes over each rollout.
    learning_rate
        Adam's step size.
    ent_coef
        The weight of the policy's entropy in the loss.
    """

    n_steps: int = Field(20, ge=2, le=10_000)
    batch_size: int = Field(640, ge=2)
    n_epochs: int = Field(4, ge=1, le=100)
    learning_rate: float = Field(0.01, gt=0)
    ent_coef: float = Field(0.01, ge=0)


class Training(Section):
    """The `train` section of a study of recurrent agents.

    Attributes
    ----------
    gates
        For each gate by name, its outputs for 00, 01, 10, 11 and so on. Its bits are shown in turn.
    delay
        The blank steps after each cue.
    noise
        The standard deviation of the noise on cues of -1 and +1.
    width
        The units of each of two layers: an LSTM and a ReLU layer or, without memory, two ReLU layers.
    n_envs
        The environments that run side by side.
    max_steps, stop_accuracy
        Training ends after this many steps, or at this accuracy on validation episodes.
    ppo
        The settings of PPO.
    """

    gates: dict[Name, TruthTable] = Field({"xor": [0, 1, 1, 0], "unq": [0, 0, 1, 1]}, min_length=1)
    delay: int = Field(1, ge=0, le=100)
    noise: float = Field(0.25, ge=0, le=2)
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
        cues = ["cue"] * (n_inputs(truth_table) - 1) + [LAST_CUE]
        return [moment for cue in cues for moment in [cue, *["blank"] * self.delay]] + ["go"]


class Sampling(Section):
    """The `record` section of a study of recurrent agents.

    Attributes
    ----------
    episodes_per_pattern
        The fresh episodes that are played for each pattern of bits.
    """

    episodes_per_pattern: int = Field(256, ge=1, le=100_000)


class Measuring(Section):
    """The `measure` section of a study of recurrent agents.

    Attributes
    ----------
    binning
        How the cue and the LSTM's output are cut into classes.
    measures
        Names of redundancy measures.
    surrogates
        The shuffles from which each estimate's bias is found.
    """

    binning: Binning = Binning(method="quantile")
    measures: Measures = Field(["imin", "mmi"])
    surrogates: int = Field(100, ge=20, le=10_000)

    @field_validator("binning")
    @classmethod
    def _suits_the_memory(cls, binning: Binning, info: ValidationInfo) -> Binning:
        return binning.suited_to("an LSTM's output", info)


class RecurrentStudy(Study):
    """A study of `kind: recurrent`: agents with and without memory see a gate's bits in turn, then answer.

    Its table `episode` has the atoms of cue and memory at every step, and `metrics` those at the last cue.
    The table `accuracy` has each agent's score on fresh episodes.

    Attributes
    ----------
    seeds
        How many agents of each kind learn each gate.
    train
        The task, the agents and their training.
    record
        The episodes that are recorded, before training and after.
    measure
        How they are decomposed.
    """

    steps_module: ClassVar[str | None] = "infoatoms.studies.recurrent.steps"
    revisions: ClassVar[dict[Step, int]] = {**Study.revisions, "measure": 3}
    report_module: ClassVar[str] = "infoatoms.studies.recurrent.figures"
    claims_file: ClassVar[Path | None] = Path(__file__).with_name("claims.yaml")
    about: ClassVar[str] = "Agents with and without memory see a gate's bits in turn, and answer later."
    terms: ClassVar[dict[str, str]] = {
        **TERMS,
        "cue": "One of the bits, as the agent sees it.",
        "go signal": "The last step of an episode, whose action is the answer.",
    }
    metric_renames: ClassVar[dict[str, str]] = {"memory": "mem"}  # or the target misses a chart's title

    kind: Literal["recurrent"] = "recurrent"
    seeds: int = Field(5, ge=1, le=MAX_SEEDS)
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
