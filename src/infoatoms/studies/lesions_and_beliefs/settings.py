"""Settings of the study that joins the two papers. A seed is a subject, and a network of each condition."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from infoatoms.experiment.base import MAX_SEEDS, Step, Study
from infoatoms.experiment.binning import Binning
from infoatoms.experiment.sections import Section
from infoatoms.studies.gates import settings as gates
from infoatoms.studies.thesis import thesis_preferences
from infoatoms.studies.word_repetition import settings as words
from infoatoms.studies.word_repetition import wording

NETWORKS, SUBJECTS = "networks", "subjects"
MAX_LESIONED_WIDTH = 128  # 8,128 pairs in each layer of each network


class Training(Section):
    """How the networks and the subjects learn.

    Attributes
    ----------
    networks
        As `train` of a logic-gate study. Every pair of units is lesioned, so a layer has at most 128.
    subjects
        As `train` of a word-repetition study.
    """

    networks: gates.Training = gates.Training(gates={"xor": [0, 1, 1, 0]}, checkpoints=2)
    subjects: words.Learning = words.Learning()

    @model_validator(mode="after")
    def _pairs_are_few(self) -> Self:
        if max(self.networks.widths) > MAX_LESIONED_WIDTH:
            raise ValueError(
                f"every pair of units is lesioned, so keep widths to {MAX_LESIONED_WIDTH} or fewer"
            )
        return self


class Testing(Section):
    """How the subjects are tested.

    Attributes
    ----------
    subjects
        As `record` of a word-repetition study, with enough trials to estimate information.
    """

    subjects: words.Testing = words.Testing(trials=200)

    def idle_settings(self) -> Iterator[tuple[str, str]]:
        for axis, precisions in self.subjects.dose_response:
            if precisions:
                yield f"subjects.dose_response.{axis}", "only a word-repetition study reports doses"


class Beliefs(Section):
    # No edge lies where a belief is spread evenly over 2 to 5 levels, since rounding would then pick the bin.
    """How the subjects' beliefs are decomposed.

    Attributes
    ----------
    binning
        How each belief, a probability, becomes a symbol.
    surrogates
        The number of shuffles behind each bias correction and test.
    """

    binning: Binning = Binning(edges=[0.3, 0.6, 0.9])
    surrogates: int = Field(50, ge=20, le=10_000)

    @field_validator("binning")
    @classmethod
    def _suits_beliefs(cls, binning: Binning, info: ValidationInfo) -> Binning:
        return binning.suited_to("a belief", info)


class Measuring(Section):
    """What is measured of each system.

    Attributes
    ----------
    networks
        As `measure` of a logic-gate study. The first of its measures is compared with the lesions'
        damage.
    beliefs
        The decomposition of the subjects' beliefs.
    """

    networks: gates.Measuring = gates.Measuring(orders=[2])
    beliefs: Beliefs = Beliefs()


class LesionsAndBeliefsStudy(Study):
    """Each paper's method on the other's system: lesions of networks, and a decomposition of beliefs.

    Attributes
    ----------
    kind
        "two-papers".
    seeds, first_seed
        The number of seeds, and the first. A seed is a subject, and a network of each condition.
    train
        How both learn.
    record
        How the subjects are tested.
    measure
        What is measured.
    """

    steps_module: ClassVar[str | None] = "infoatoms.studies.lesions_and_beliefs.steps"
    revisions: ClassVar[dict[Step, int]] = {**Study.revisions, "train": 2, "measure": 3}
    report_module: ClassVar[str] = "infoatoms.studies.lesions_and_beliefs.figures"
    seeds_per_unit: ClassVar[int] = 50
    claims_file: ClassVar[Path | None] = Path(__file__).with_name("claims.yaml")
    about: ClassVar[str] = (
        "Trained networks are lesioned, and word-repetition subjects have their beliefs decomposed."
    )
    terms: ClassVar[dict[str, str]] = {
        **{term: meaning for term, meaning in wording.TERMS.items() if not term.startswith("redundancy")},
        "PID": "Partial information decomposition: into redundancy, unique information and synergy.",
        "free-energy redundancy": wording.TERMS["redundancy (in active inference)"],
    }
    metric_renames: ClassVar[dict[str, str]] = words.WordRepetitionStudy.metric_renames

    kind: Literal["two-papers"] = "two-papers"
    seeds: int = Field(50, ge=1, le=MAX_SEEDS)
    first_seed: int = Field(1, ge=0, lt=2**31)
    train: Training = Training()
    record: Testing = Testing()
    measure: Measuring = Field(Measuring(), validate_default=True)

    @field_validator("measure")
    @classmethod
    def _binnings_suit(cls, measure: Measuring, info: ValidationInfo) -> Measuring:
        if train := info.data.get("train"):
            networks = measure.networks.suited_to(train.networks.activation, info)
            return measure.model_copy(update={"networks": networks})
        return measure

    def idle_settings(self) -> Iterator[tuple[str, str]]:
        reasons = self.measure.networks.idle_orders(self.train.networks)
        return (("measure.networks.orders", reason) for reason in reasons)

    def preferred_methods(self) -> dict[str, list[str]]:
        """The networks' rows have no `sample`, and come before the subjects'."""
        networks, subjects = (
            thesis_preferences(self.measure.networks.measures, self.measure.networks.orders),
            words.PREFERRED_METHODS,
        )
        measures = networks["measure"] + subjects["measure"]
        return {**networks, "sample": ["", *subjects["sample"]], "measure": measures}

    def parts(self) -> dict[str, Study]:
        return {
            NETWORKS: gates.GateStudy(train=self.train.networks, measure=self.measure.networks),
            SUBJECTS: words.WordRepetitionStudy(train=self.train.subjects, record=self.record.subjects),
        }

    def relative_cost(self) -> float:
        return 2.0 * min(self.seeds, self.seeds_per_unit)
