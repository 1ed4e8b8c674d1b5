"""Units of work, where their files are stored, and the one function that carries them out."""

from __future__ import annotations

import importlib
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from infoatoms import __version__
from infoatoms.studies.base import STEPS, Job, Step, Study
from infoatoms.studies.sealed import fingerprint, read_seal, sealed_folder, verified_seal

STEP_FOLDERS = {"train": "checkpoints", "record": "activations", "measure": "measures"}


def steps_through(last: Step) -> tuple[Step, ...]:
    return STEPS[: STEPS.index(last) + 1]


@dataclass(frozen=True)
class Unit:
    """One seed of a study, or one batch of seeds."""

    name: str
    study: Study
    seeds: tuple[int, ...]

    @property
    def label(self) -> str:
        first, last = self.seeds[0], self.seeds[-1]
        return f"seed{first}" if first == last else f"seeds{first}-{last}"

    def recipe(self, step: Step) -> dict[str, Any]:
        """Everything that decides what `step` produces."""
        steps = steps_through(step)
        return {
            "kind": self.study.kind,
            "seeds": list(self.seeds),
            "revisions": [self.study.revisions[each] for each in steps],
            **{each: getattr(self.study, each).model_dump(mode="json") for each in steps},
        }

    def __str__(self) -> str:
        return f"{self.name} {self.label}"


def units_of(name: str, study: Study) -> list[Unit]:
    return [Unit(name, study, seeds) for seeds in study.seed_batches()]


@dataclass(frozen=True)
class Workspace:
    """The folder that a run writes to."""

    root: Path

    @property
    def results(self) -> Path:
        return self.root / "results"

    @property
    def scratch(self) -> Path:
        return self.root / "data" / ".work"

    def folder(self, unit: Unit, step: Step) -> Path:
        key = fingerprint(unit.recipe(step))
        return self.root / "data" / STEP_FOLDERS[step] / unit.name / f"{unit.label}-{key}"

    def lock(self, name: str) -> FileLock:
        """A lock between processes, which the system releases if its holder is killed."""
        self.scratch.mkdir(parents=True, exist_ok=True)
        return FileLock(self.scratch / f"{name}.lock")

    def lock_for(self, unit: Unit, step: Step) -> FileLock:
        return self.lock(self._work_name(unit, step))

    def writing(self, unit: Unit, step: Step, description: dict[str, Any]) -> AbstractContextManager[Path]:
        """A scratch folder that becomes the step's own if the block succeeds. Hold `lock_for` meanwhile."""
        return sealed_folder(self.folder(unit, step), self.scratch / self._work_name(unit, step), description)

    def _work_name(self, unit: Unit, step: Step) -> str:
        return f"{unit.name}-{self.folder(unit, step).name}"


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
        with workspace.lock_for(unit, step):
            if not _finished_seal(workspace, unit, step, source):
                description = {**unit.recipe(step), "infoatoms": __version__, "made_from": source}
                with workspace.writing(unit, step, description) as out:
                    inputs = workspace.folder(unit, "train"), workspace.folder(unit, "record")
                    run_step = getattr(importlib.import_module(unit.study.steps_module), step)
                    run_step(Job(unit.study, unit.seeds, *inputs, out))
            source = read_seal(workspace.folder(unit, step))["digest"]
