"""Calling a study's step, and what that step takes from the user."""

from __future__ import annotations

import importlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from infoatoms.experiment.base import TABLE_SUFFIX, Job, Step, Study
from infoatoms.experiment.sections import Section
from infoatoms.experiment.user_files import UserInputs


def run_step(job: Job, step: Step) -> None:
    """The study's own function for the step, or else what any study gets."""
    module = importlib.import_module(job.study.steps_module or type(job.study).__module__)
    if hasattr(module, step):
        getattr(module, step)(job)
    elif step == "measure":
        from infoatoms.experiment.recorded import measure_recordings  # planning must not load numba

        measure_recordings(job)
    if step == "train" and not (job.out / f"runs{TABLE_SUFFIX}").exists():
        from infoatoms.experiment.tables import run_row, runs_table

        rows = [run_row(job.condition.name, seed, **job.condition.columns) for seed in job.seeds]
        job.write_table("runs", runs_table(rows))


def inputs_of(study: Study, step: Step) -> UserInputs:
    """What the study says that the step uses, with the user's modules that define the study or a measure."""
    own = [type(study).__module__, study.steps_module, *_measure_modules(getattr(study, step))]
    inputs = study.user_inputs(step)
    modules = [name for name in own if name and name.split(".")[0] != "infoatoms"]
    return replace(inputs, modules=tuple(dict.fromkeys([*inputs.modules, *modules])))


def _measure_modules(section: Any) -> Iterator[str]:
    for key, value in section if isinstance(section, Section) else ():
        if key == "measures":
            yield from (name.partition(":")[0] for name in value if ":" in str(name))
        yield from _measure_modules(value)
