"""What a kind of study supplies: typed settings in three sections, and a function for each step."""

from __future__ import annotations

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, Self, TypeAlias, TypeVar, get_args

from pydantic import Field

from infoatoms.experiment.analysis import Analysis
from infoatoms.experiment.checking import changed
from infoatoms.experiment.conditions import NO_CONDITION, Batch, Condition, Options
from infoatoms.experiment.sections import Section
from infoatoms.experiment.user_files import UserInputs, files_named_in

if TYPE_CHECKING:
    import pandas as pd

    from infoatoms.recordings import Recording

    # A kind may put any section in the place of these.
    Training: TypeAlias = Any
    Measuring: TypeAlias = Any
else:
    Training, Measuring = Options, Analysis

Step = Literal["train", "record", "measure"]
STEPS: tuple[Step, ...] = get_args(Step)
TABLE_SUFFIX = ".table.parquet"
RECORDING_SUFFIX = ".recording.parquet"
MAX_SEEDS = 10_000


class Study(Section):
    """The settings of one study.

    A step's files are stored under a hash of its section and the sections before it, so a step must
    read no later section, and nothing of the user's outside the settings and its `user_inputs`.
    """

    # The module with train(job), record(job) and measure(job); named, so that settings load no torch.
    # None: the class's own. Without a measure(job), the recordings that the job saved are measured.
    steps_module: ClassVar[str | None] = None
    # A module whose summarize(study, folder) adds files to the results folder, from the tables in it.
    summary_module: ClassVar[str | None] = None
    # The module whose exhibits(results) draws the study.
    report_module: ClassVar[str] = "infoatoms.report.standard"
    # Opens the study's section of the report. Its first sentence also introduces the study's claims.
    about: ClassVar[str] = ""
    # Words and controls, with the meanings that the report gives where they first appear.
    terms: ClassVar[dict[str, str]] = {}
    units: ClassVar[str] = "bits"
    # Regular expressions, and their replacements, that turn its metrics' names into those of MLflow.
    metric_renames: ClassVar[dict[str, str]] = {}
    # Claims that come with the kind: a YAML file of families, each with claims as in params.yaml.
    claims_file: ClassVar[Path | None] = None
    # A folder with the params.yaml and code of a first lab, for `infoatoms init --template KIND`.
    template: ClassVar[Path | None] = None
    # Raise a step's number when a change to the code changes its results: stored units are then redone.
    revisions: ClassVar[dict[Step, int]] = {"train": 1, "record": 1, "measure": 1}
    seeds_per_unit: ClassVar[int] = 1

    kind: str
    seeds: int = Field(10, ge=1, le=MAX_SEEDS)
    first_seed: int = Field(0, ge=0, lt=2**31)
    train: Training = Options()
    record: Section = Section()
    measure: Measuring = Analysis()

    def describe(self) -> str:
        """What sets this study apart from others of its kind, in a sentence for the report."""
        return ""

    def user_inputs(self, step: Step) -> UserInputs:
        """The user's code and files that `step` uses. Their checksums join its hash."""
        return UserInputs()

    def batches(self) -> list[Batch]:
        """The condition and seeds of each unit of work."""
        conditions = self.train.crossed() if isinstance(self.train, Options) else [NO_CONDITION]
        return [
            Batch(condition, seeds, files_named_in(condition.values))
            for condition in conditions
            for seeds in self.seed_batches()
        ]

    def unused_seed(self) -> int:
        """The first of a run of seeds that no sweep of this study has seen."""
        return self.first_seed + MAX_SEEDS

    def seed_batches(self) -> list[tuple[int, ...]]:
        seeds = range(self.first_seed, self.first_seed + self.seeds)
        return [
            tuple(seeds[at : at + self.seeds_per_unit]) for at in range(0, self.seeds, self.seeds_per_unit)
        ]

    def preferred_methods(self) -> dict[str, list[str]]:
        """What claims and views use unless told otherwise: for columns such as `measure`, the best first."""
        return self.measure.preferred_methods() if isinstance(self.measure, Analysis) else {}

    def controls(self) -> dict[str, dict[str, Any]]:
        """What is laid over the claims that name no controls of their own."""
        return self.measure.controls() if isinstance(self.measure, Analysis) else {}

    def usual_analysis(self) -> dict[str, Any]:
        """The `method`, `bins`, `range`, `measure` and `order` that a sweep keeps where it lists none.

        With `per`, what its binnings are fitted to. Empty if the study's analysis cannot be swept.
        """
        return self.measure.usual() if isinstance(self.measure, Analysis) else {}

    def sweep_factors(self) -> list[str]:
        """What a sweep's `architectures` may name."""
        train = self.train
        options = [*train.options.keys() - train.conditions] if isinstance(train, Options) else []
        return [*sorted(options), *(name for name, _ in train if name not in Options.model_fields)]

    def varied(self, factors: Mapping[str, Any]) -> Self:
        """This study with a level of some of its `sweep_factors`, and without what a sweep has no use for."""
        options = getattr(self.train, "options", {})
        train = {name: level for name, level in factors.items() if name not in options}
        if chosen := {name: level for name, level in factors.items() if name in options}:
            train["options"] = chosen
        return changed(self.replaced(measure={"control_binnings": {}, "lesions": []}), {"train": train})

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
    condition: Condition = NO_CONDITION

    @property
    def options(self) -> dict[str, Any]:
        """A fresh copy of `train.options`, with this unit's condition and its first `seed`."""
        given = getattr(self.study.train, "options", {})
        return deepcopy({**given, **self.condition.values, "seed": self.seeds[0]})

    def save_recording(self, recording: Recording, step: int, seed: int | None = None) -> None:
        """In the record step: keep a checkpoint's activations for the measure step."""
        seed = self.seeds[0] if seed is None else seed
        recording.save(self.out / f"seed{seed}_step{step}{RECORDING_SUFFIX}")

    def recordings(self, seed: int) -> dict[int, Path]:
        """The files that `save_recording` wrote, by rising step."""
        paths = self.activations.glob(f"seed{seed}_step*{RECORDING_SUFFIX}")
        return dict(sorted((int(path.name.split("_step")[1].split(".")[0]), path) for path in paths))

    def write_table(self, name: str, table: pd.DataFrame) -> None:
        """Add rows to `results/<study>/<name>.parquet`, which joins every unit's table of that name."""
        table.to_parquet(self.out / f"{name}{TABLE_SUFFIX}", index=False)
