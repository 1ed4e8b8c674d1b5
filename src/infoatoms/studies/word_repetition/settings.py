"""Settings of the word-repetition study. The defaults are those that give the paper's Table 1."""

from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from infoatoms.experiment.base import MAX_SEEDS, Step, Study
from infoatoms.experiment.sections import Section
from infoatoms.studies.word_repetition.wording import ABOUT, TERMS

MAX_TRIALS = 20_000
PREFERRED_METHODS = {"sample": ["all"], "measure": ["published"]}  # as in Table 1

Count = Annotated[float, Field(ge=0, le=1e9)]
Precision = Annotated[float, Field(ge=0, le=100)]


class StartingCounts(Section):
    """The Dirichlet counts that a subject starts with.

    Attributes
    ----------
    plausible
        The count of each connection that the world has.
    implausible
        The count of each connection that it lacks. A count of zero is never learned.
    """

    plausible: float = Field(gt=0, le=1e9)
    implausible: Count


class Lesion(Section):
    """A lesion, which blurs each of an array's distributions.

    Attributes
    ----------
    precision
        The power to which each probability is raised before they are normalised. Lower is more severe.
    offset
        What is first added to each probability. A power alone changes neither 0 nor 1.
    """

    precision: Precision
    offset: float = Field(ge=0, le=100)


class DoseResponse(Section):
    """The lesions' precisions to cross. Each axis also gets an intact level; two empty lists skip the sweep.

    Attributes
    ----------
    extrinsic
        The precisions of lesion A.
    intrinsic
        The precisions of lesion B.
    """

    extrinsic: list[Precision] = Field(default=[4.0, 2.0, 1.0, 0.4, 0.2], max_length=50)
    intrinsic: list[Precision] = Field(default=[2.0, 1.0, 0.5, 0.25, 0.1], max_length=50)


class Learning(Section):
    """How subjects learn the task, with the spurious word "read" connected.

    Attributes
    ----------
    trials
        How many each subject does.
    likelihood_counts
        The starting counts of the likelihood. The default appears in neither the paper nor its code: it
        is the value found to give the paper's table.
    transition_counts
        The starting counts of the transitions.
    learn_initial_states
        Whether the initial states are learned too, from counts of 10.
    preference_for_right, preference_for_wrong
        The log preference for each feedback, in nats.
    action_precision
        How sharply the likeliest word is preferred.
    """

    trials: int = Field(default=500, ge=1, le=MAX_TRIALS)
    likelihood_counts: StartingCounts = StartingCounts(plausible=1 + 1 / 32, implausible=1 / 32)
    transition_counts: StartingCounts = StartingCounts(plausible=10, implausible=0)
    learn_initial_states: bool = False
    preference_for_right: float = Field(default=0.5, ge=-100, le=100)
    preference_for_wrong: float = Field(default=-0.5, ge=-100, le=100)
    action_precision: float = Field(default=16, ge=0, le=1e6)


class Testing(Section):
    """How the groups are tested after learning.

    Attributes
    ----------
    trials
        How many each subject does in each group.
    learn_after_disconnection
        Whether the controls go on learning once "read" is disconnected.
    lesioned_model
        What is lesioned: an "idealised" model, whose counts are ten times the world's arrays, or each
        subject's "learned" one.
    extrinsic_lesion
        Lesion A, to the likelihood of the feedback.
    intrinsic_lesion
        Lesion B, to the transitions of the target word.
    dose_response
        A sweep over the strengths of both lesions.
    """

    trials: int = Field(default=10, ge=1, le=MAX_TRIALS)
    learn_after_disconnection: bool = True
    lesioned_model: Literal["idealised", "learned"] = "idealised"
    extrinsic_lesion: Lesion = Lesion(precision=0.4, offset=0.5)
    intrinsic_lesion: Lesion = Lesion(precision=0.5, offset=0.1)
    dose_response: DoseResponse = DoseResponse()


class Scoring(Section):
    """How a trial is scored.

    Attributes
    ----------
    over_factors_and_epochs
        Whether each free-energy term is the "sum" over them, as in the paper's table, or the "mean", as
        in its text.
    """

    over_factors_and_epochs: Literal["sum", "mean"] = "sum"


class WordRepetitionStudy(Study):
    """The word-repetition experiment of Sajid et al. (2020). The defaults give its Table 1.

    Attributes
    ----------
    kind
        "word-repetition".
    seeds, first_seed
        The number of subjects, and the first one's seed.
    train
        How they learn.
    record
        How they are lesioned and tested.
    measure
        How their trials are scored.
    """

    steps_module: ClassVar[str | None] = "infoatoms.studies.word_repetition.steps"
    summary_module: ClassVar[str | None] = "infoatoms.studies.word_repetition.summary"
    revisions: ClassVar[dict[Step, int]] = {**Study.revisions, "train": 2}
    seeds_per_unit: ClassVar[int] = 50
    report_module: ClassVar[str] = "infoatoms.studies.word_repetition.figures"
    claims_file: ClassVar[Path | None] = Path(__file__).with_name("claims.yaml")
    about: ClassVar[str] = ABOUT
    terms: ClassVar[dict[str, str]] = TERMS
    units: ClassVar[str] = "free-energy terms in nats"
    metric_renames: ClassVar[dict[str, str]] = {
        r"^(\w+)/(default|published|behaviour)( all)?$": r"\1/mean \2",
        r"^(\w+)/(default|published|behaviour) (first|last)$": r"\1/mean_\3 \2",
        r"^(default|published|behaviour)/(\w+)$": r"\2/by_trial \1",
    }

    kind: Literal["word-repetition"] = "word-repetition"
    seeds: int = Field(default=50, ge=1, le=MAX_SEEDS)
    first_seed: int = Field(default=1, ge=0, lt=2**31)
    train: Learning = Learning()
    record: Testing = Testing()
    measure: Scoring = Scoring()

    def preferred_methods(self) -> dict[str, list[str]]:
        return PREFERRED_METHODS

    def controls(self) -> dict[str, dict[str, Any]]:
        return {"default-terms": {"measure": "default"}}

    def relative_cost(self) -> float:
        sweep = self.record.dose_response
        groups = 9 + 2 * (len(sweep.extrinsic) + 1) * (len(sweep.intrinsic) + 1)
        return 1e-4 * min(self.seeds, self.seeds_per_unit) * (self.train.trials + groups * self.record.trials)
