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
    """The settings of one study, and the base class of every kind of study.

    In `params.yaml`, `kind: package.module:Class` names a subclass of your own. Its module has the functions
    `train(job)`, `record(job)` and `measure(job)`, or those of them that it needs; see `Job`. Without a
    `measure(job)`, the recordings that the job saved are measured.

    Attributes
    ----------
    kind
        A built-in kind, such as "torch" or "gates", or `package.module:Class`.
    seeds, first_seed
        How many seeds to run (10 by default), counting from which (0).
    train, record, measure
        The settings of each step. A change redoes that step and those after it. A subclass may put any
        `Section` in their place. By default `train` is an `Options`, `record` is empty, and `measure` is an
        `Analysis`.

    Notes
    -----
    A step's files are stored under a hash of its section and the sections before it. So a step must read no
    later section, and nothing of yours outside the settings and `user_inputs`.

    A subclass may set these class variables:

    - `steps_module`: the module with the steps, if not the class's own. Settings then load without importing
      what the steps need.
    - `revisions`: a number for each step. Raise it when a change to installed code changes the step's
      results, and stored units are redone.
    - `seeds_per_unit`: how many seeds one job takes.
    - `summary_module`: a module whose `summarize(study, folder)` adds files to the results folder.
    - `report_module`: the module whose `exhibits(results)` draws the study.
    - `about`: the text that opens the study's section of the report. Its first sentence also introduces the
      study's claims.
    - `terms`: words and controls, with the meanings that the report gives where they first appear.
    - `units`: those of the study's values, "bits" by default.
    - `metric_renames`: regular expressions and their replacements, applied to metrics' names in MLflow.
    - `claims_file`: a YAML file of the claims that come with the kind, by family.
    - `template`: a folder with the `params.yaml` and code that `infoatoms init --template` copies.

    Examples
    --------
    >>> class Population(Study):
    ...     about = "Noisy neurons respond to a stimulus."
    >>> study = Population(kind="population:Population", seeds=3, train={"conditions": {"noise": [0.5, 2.0]}})
    >>> len(study.batches())
    6
    """

    steps_module: ClassVar[str | None] = None
    revisions: ClassVar[dict[Step, int]] = {"train": 1, "record": 1, "measure": 1}
    seeds_per_unit: ClassVar[int] = 1
    summary_module: ClassVar[str | None] = None
    report_module: ClassVar[str] = "infoatoms.report.standard"
    about: ClassVar[str] = ""
    terms: ClassVar[dict[str, str]] = {}
    units: ClassVar[str] = "bits"
    metric_renames: ClassVar[dict[str, str]] = {}
    claims_file: ClassVar[Path | None] = None
    template: ClassVar[Path | None] = None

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
        """Name the code and files of yours that a step uses. Their checksums join its hash.

        Parameters
        ----------
        step
            "train", "record" or "measure".
        """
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
        """The study's seeds, in groups of `seeds_per_unit`."""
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
        """Copy this study for a trial of a sweep, without control binnings and lesions.

        Parameters
        ----------
        factors
            A level for some of the `sweep_factors`, by name.
        """
        options = getattr(self.train, "options", {})
        train = {name: level for name, level in factors.items() if name not in options}
        if chosen := {name: level for name, level in factors.items() if name in options}:
            train["options"] = chosen
        return changed(self.replaced(measure={"control_binnings": {}, "lesions": []}), {"train": train})

    def replaced(self, **sections: Mapping[str, Any]) -> Self:
        """Copy this study with some new values, which are not checked.

        Parameters
        ----------
        sections
            The new values for each section, as in `measure={"lesions": []}`.
        """
        changes = {step: getattr(self, step).model_copy(update=new) for step, new in sections.items()}
        return self.model_copy(update=changes)

    def relative_cost(self) -> float:
        """Rough CPU seconds for one unit. It only decides which units start first."""
        return 1.0


StudyT = TypeVar("StudyT", bound=Study)


@dataclass(frozen=True)
class Job(Generic[StudyT]):
    """One step of one unit of work: what a study's `train`, `record` and `measure` functions are given.

    Attributes
    ----------
    study
        The study's settings.
    seeds
        The seeds of this unit: one, unless the study sets `seeds_per_unit`.
    checkpoints, activations
        The folders that the train step and the record step wrote, for later steps to read.
    out
        The folder that this step writes to. It is kept only if the step returns.
    condition
        This unit's condition, with its `name`, its `values` by option, and its `columns` for the tables.

    Examples
    --------
    >>> study = Study(kind="mine:Mine", train={"options": {"width": 8}})
    >>> job = Job(study, (3,), Path("checkpoints"), Path("activations"), Path("out"))
    >>> job.options
    {'width': 8, 'seed': 3}
    """

    study: StudyT
    seeds: tuple[int, ...]
    checkpoints: Path
    activations: Path
    out: Path
    condition: Condition = NO_CONDITION

    @property
    def options(self) -> dict[str, Any]:
        """A fresh copy of `train.options`, with this unit's condition and its first `seed`."""
        given = getattr(self.study.train, "options", {})
        return deepcopy({**given, **self.condition.values, "seed": self.seeds[0]})

    def save_recording(self, recording: Recording, step: int, seed: int | None = None) -> None:
        """In the record step, keep a checkpoint's activations for the measure step.

        Parameters
        ----------
        recording
            The activations, with the targets among its labels.
        step
            The training step of the checkpoint. The lowest is called `initial`, and the highest `final`.
        seed
            The seed that it belongs to; by default the job's first.
        """
        seed = self.seeds[0] if seed is None else seed
        recording.save(self.out / f"seed{seed}_step{step}{RECORDING_SUFFIX}")

    def recordings(self, seed: int) -> dict[int, Path]:
        """Find the files that `save_recording` wrote, by rising training step.

        Parameters
        ----------
        seed
            One of the job's seeds.
        """
        paths = self.activations.glob(f"seed{seed}_step*{RECORDING_SUFFIX}")
        return dict(sorted((int(path.name.split("_step")[1].split(".")[0]), path) for path in paths))

    def write_table(self, name: str, table: pd.DataFrame) -> None:
        """Add rows to `results/<study>/<name>.parquet`, which joins every unit's table of that name.

        Parameters
        ----------
        name
            The table's name, such as "metrics", "curves", "runs" or one of your own.
        table
            This unit's rows. The index is not stored.
        """
        table.to_parquet(self.out / f"{name}{TABLE_SUFFIX}", index=False)
