"""Settings of the study that joins the two papers. A seed is a subject, and a network of each condition."""

from __future__ import annotations

from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from infoatoms.studies.base import MAX_SEEDS, Section, Study
from infoatoms.studies.binning import Binning
from infoatoms.studies.gates import settings as gates
from infoatoms.studies.word_repetition import settings as words

NETWORKS, SUBJECTS = "networks", "subjects"
MAX_LESIONED_WIDTH = 128  # 8,128 pairs in each layer of each network


class Training(Section):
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
    subjects: words.Testing = words.Testing(trials=200)


class Beliefs(Section):
    # No edge lies where a belief is spread evenly over 2 to 5 levels, since rounding would then pick the bin.
    binning: Binning = Binning(edges=[0.3, 0.6, 0.9])
    surrogates: int = Field(50, ge=20, le=10_000)


class Measuring(Section):
    networks: gates.Measuring = gates.Measuring(orders=[2])
    beliefs: Beliefs = Beliefs()


class TwoPapersStudy(Study):
    steps_module: ClassVar[str] = "infoatoms.studies.beyond.two_papers.steps"
    report_module: ClassVar[str] = "infoatoms.report.beyond.two_papers"
    seeds_per_unit: ClassVar[int] = 50

    kind: Literal["two-papers"] = "two-papers"
    seeds: int = Field(50, ge=1, le=MAX_SEEDS)
    first_seed: int = Field(1, ge=0, lt=2**31)
    train: Training = Training()
    record: Testing = Testing()
    measure: Measuring = Measuring()

    def parts(self) -> dict[str, Study]:
        return {
            NETWORKS: gates.GateStudy(train=self.train.networks, measure=self.measure.networks),
            SUBJECTS: words.WordRepetitionStudy(train=self.train.subjects, record=self.record.subjects),
        }

    def relative_cost(self) -> float:
        return 2.0 * min(self.seeds, self.seeds_per_unit)
