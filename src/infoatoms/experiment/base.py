"""What a kind of study supplies: typed settings in three sections, and a function for each step."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, Self, TypeVar, get_args

from pydantic import Field

from infoatoms.experiment.sections import Section
from infoatoms.experiment.user_files import UserInputs

if TYPE_CHECKING:
    import pandas as pd

Step = Literal["train", "record", "measure"]
STEPS: tuple[Step, ...] = get_args(Step)
TABLE_SUFFIX = ".table.parquet"
MAX_SEEDS = 10_000


class Study(Section):
    """The settings of one study.

    A step's files are stored under a hash of its section and the sections before it, so a step must
    read no later section, and nothing of the user's outside the settings and its `user_inputs`.
    """

    # The module with train(job), record(job) and measure(job); named, so that settings load no torch.
    steps_module: ClassVar[str]
    # A module whose summarize(study, folder) adds files to the results folder, from the tables in it.
    summary_module: ClassVar[str | None] = None
    # The module whose exhibits(results) draws the study.
    report_module: ClassVar[str] = "infoatoms.report.standard"
    about: ClassVar[str] = ""  # opens the study's section of the report
    units: ClassVar[str] = "bits"
    # Claims that come with the kind: a YAML file of families, each with claims as in params.yaml.
    claims_file: ClassVar[Path | None] = None
    # Raise a step's number when a change to the code changes its results: stored units are then redone.
    revisions: ClassVar[dict[Step, int]] = {"train": 1, "record": 1, "measure": 1}
    seeds_per_unit: ClassVar[int] = 1

    kind: str
    seeds: int = Field(10, ge=1, le=MAX_SEEDS)
    first_seed: int = Field(0, ge=0, lt=2**31)
    train: Section = Section()
    record: Section = Section()
    measure: Section = Section()

    def user_inputs(self, step: Step) -> UserInputs:
        """The user's code and files that `step` uses. Their checksums join its hash."""
        return UserInputs()

    def seed_batches(self) -> list[tuple[int, ...]]:
        """The seeds of each unit of work."""
        seeds = range(self.first_seed, self.first_seed + self.seeds)
        return [
            tuple(seeds[at : at + self.seeds_per_unit]) for at in range(0, self.seeds, self.seeds_per_unit)
        ]

    def preferred_methods(self) -> dict[str, list[str]]:
        """What claims and views use unless told otherwise: for columns such as `measure`, the best first."""
        return {}

    def controls(self) -> dict[str, dict[str, Any]]:
        """What is laid over the claims that name no controls of their own."""
        return {}

    def usual_analysis(self) -> dict[str, Any]:
        """The `method`, `bins`, `range`, `measure` and `order` that a sweep keeps where it lists none.

        With `per`, what its binnings are fitted to. Empty if the study's analysis cannot be swept.
        """
        return {}

    def sweep_factors(self) -> list[str]:
        """What a sweep's `architectures` may name."""
        return []

    def varied(self, factors: Mapping[str, Any]) -> Self:
        """This study with a level of some of its `sweep_factors`, and without what a sweep has no use for."""
        return self

    def replaced(self, **sections: Mapping[str, Any]) -> Self:
        """A copy with new values in some sections, which are not checked."""
        changes = {step: getattr(self, step).model_copy(update=new) for step, new in sections.items()}
        return self.model_copy(update=changes)

    def relative_cost(self) -> float:
        """Rough CPU seconds for one unit. It only decides which units start first."""
        return 1.0


StudyT = TypeVar("StudyT", bound=Study)


@dataclass(frozen=True)
class Job(Generic[StudyT]):
    """One step of one unit. The step writes under `out`, which is kept only if it returns."""

    study: StudyT
    seeds: tuple[int, ...]
    checkpoints: Path  # what train wrote
    activations: Path  # what record wrote
    out: Path

    def write_table(self, name: str, table: pd.DataFrame) -> None:
        """Add rows to `results/<study>/<name>.parquet`, which joins every unit's table of that name."""
        table.to_parquet(self.out / f"{name}{TABLE_SUFFIX}", index=False)
