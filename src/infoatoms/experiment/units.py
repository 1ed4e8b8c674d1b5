"""Units of work, where their files are stored, and the one function that carries them out."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock

from infoatoms import __version__
from infoatoms.experiment.base import MAX_SEEDS, STEPS, Job, Step, Study
from infoatoms.experiment.conditions import NO_CONDITION, Batch, Condition, Options
from infoatoms.experiment.sealed import fingerprint, read_seal, scratch_beside, sealed_folder, verified_seal
from infoatoms.experiment.steps import inputs_of, run_step
from infoatoms.experiment.timing import timed
from infoatoms.experiment.user_files import Checksums, Files, UserInputs, checksums_of, unchanged

STEP_FOLDERS = {"train": "checkpoints", "record": "activations", "measure": "measures"}


def steps_through(last: Step) -> tuple[Step, ...]:
    return STEPS[: STEPS.index(last) + 1]


@dataclass(frozen=True)
class Unit:
    """One seed of a study, or one batch of seeds, in one condition."""

    name: str
    study: Study
    seeds: tuple[int, ...]
    user_files: dict[Step, Checksums] = field(default_factory=dict)  # as they were when the run was planned
    condition: Condition = NO_CONDITION
    own_inputs: UserInputs = field(default_factory=UserInputs)  # the files that it alone reads
    own_files: Checksums = ()
    study_files: str = ""  # a hash of every unit's own files
    located: dict[Step, Files] = field(default_factory=dict, compare=False)  # where the `user_files` are

    @property
    def label(self) -> str:
        first, last = self.seeds[0], self.seeds[-1]
        return f"seed{first}" if first == last else f"seeds{first}-{last}"

    def recipe(self, step: Step) -> dict[str, Any]:
        """Everything that decides what `step` produces."""
        steps = steps_through(step)
        user_files = {each: self.user_files[each] for each in steps if each in self.user_files}
        return {
            "kind": self.study.kind,
            "seeds": list(self.seeds),
            "revisions": [self.study.revisions[each] for each in steps],
            **{each: _without_conditions(getattr(self.study, each)) for each in steps},
            **({"condition": self.condition._asdict()} if self.condition.name else {}),
            **({"own_files": self.own_files} if self.own_files else {}),
            **({"user_files": user_files} if user_files else {}),
        }

    def __str__(self) -> str:
        return " ".join(filter(None, [self.name, self.condition.name, self.label]))


def _without_conditions(section: Any) -> dict[str, Any]:
    """So that adding a condition leaves the units of the others as they are."""
    return section.model_dump(mode="json", exclude={"conditions"} if isinstance(section, Options) else None)


def units_of(name: str, study: Study, traces: Path | None = None) -> list[Unit]:
    located = {step: inputs_of(study, step).files(traces) for step in STEPS}
    shared = {step: checksums_of(files) for step, files in located.items() if files}
    batches, study_files = study.batches(), ""
    if any(batch.files for batch in batches):
        every = study.model_copy(update={"seeds": MAX_SEEDS}).batches()  # the same for a run of any size
        paths = tuple(dict.fromkeys(path for batch in every for path in batch.files))
        study_files = fingerprint([paths, UserInputs(paths).checksums()])

    def unit(batch: Batch) -> Unit:
        own = UserInputs(batch.files)
        return Unit(
            name, study, batch.seeds, shared, batch.condition, own, own.checksums(), study_files, located
        )

    return list(map(unit, batches))


@dataclass(frozen=True)
class Workspace:
    """The folder that a run writes to."""

    root: Path
    view: str = "results"  # where the tables, figures and report go

    @property
    def results(self) -> Path:
        return self.root / self.view

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def store(self) -> Path:
        """Every unit ever made. It must never be an output of DVC, which prunes those."""
        return self.data / "units"

    @property
    def traces(self) -> Path:
        return self.data / ".work" / "traces"

    def folder(self, unit: Unit, step: Step) -> Path:
        key = fingerprint(unit.recipe(step))
        return self.store / STEP_FOLDERS[step] / unit.name / f"{unit.label}-{key}"

    def lock(self, name: str) -> FileLock:
        """A lock between processes, which the system releases if its holder is killed."""
        (self.data / ".work").mkdir(parents=True, exist_ok=True)
        return FileLock(self.data / ".work" / f"{name}.lock")

    def lock_for(self, folder: Path) -> FileLock:
        """The lock on a step's folder, and on its mirror."""
        return self.lock(f"{folder.parent.name}-{folder.name}")


def _finished_seal(workspace: Workspace, unit: Unit, step: Step, source: str | None) -> dict[str, Any] | None:
    seal = verified_seal(workspace.folder(unit, step))
    return seal if seal and seal.get("made_from") == source else None


def finished_steps(workspace: Workspace, unit: Unit, last: Step = "measure") -> tuple[Step, ...]:
    """The leading steps whose files are whole, and were made from the files now before them."""
    source = None
    for done, step in enumerate(steps_through(last)):
        if not (seal := _finished_seal(workspace, unit, step, source)):
            return STEPS[:done]
        source = seal["digest"]
    return steps_through(last)


def complete(workspace: Workspace, unit: Unit, last: Step = "measure") -> None:
    """Carry out whichever of the unit's steps, up to `last`, are missing or damaged."""
    source = None
    for step in steps_through(last):
        folder = workspace.folder(unit, step)
        with workspace.lock_for(folder):
            if not _finished_seal(workspace, unit, step, source):
                description = {**unit.recipe(step), "infoatoms": __version__, "made_from": source}
                with (
                    sealed_folder(folder, scratch_beside(folder), description) as out,
                    unchanged(
                        inputs_of(unit.study, step), unit.user_files.get(step, ()), unit.located.get(step)
                    ),
                    unchanged(unit.own_inputs, unit.own_files),
                    timed(folder),
                ):
                    inputs = workspace.folder(unit, "train"), workspace.folder(unit, "record")
                    run_step(Job(unit.study, unit.seeds, *inputs, out, unit.condition), step)
            source = read_seal(folder)["digest"]
