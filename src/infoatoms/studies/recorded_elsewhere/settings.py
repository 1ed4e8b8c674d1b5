"""Settings of a study of recordings made elsewhere."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, ClassVar, Self

from pydantic import AfterValidator, Field, model_validator

from infoatoms.errors import InputError
from infoatoms.experiment.base import MAX_SEEDS, Step, Study
from infoatoms.experiment.conditions import Batch
from infoatoms.experiment.sections import Section
from infoatoms.studies.recorded_elsewhere.pattern import checked_pattern, conditions_of, find_files


class Files(Section):
    """The `record` section of a study of `kind: recordings`.

    Attributes
    ----------
    files
        A pattern of paths. `{seed}` and `{step}` match whole numbers, and only the seed is required.
        `{condition}` names the condition, and any other field becomes a column of the results, as in
        `drop{dropout}/{seed}.csv`. A changed file redoes only its own seed and condition.
    layers
        Arrays or globs of columns; or those by the layer's name, as in `{v1: "v1_*"}`. For `.npz` files and a
        saved `Recording`, the default is every matrix but the target.
    target
        The array or columns to predict. The results call it `target`.
    labels
        Further arrays or columns, which `measure.links` may name.
    episodes, dim_order, sheet
        As for `infoatoms pid`, whose formats are all read.
    """

    files: Annotated[str, AfterValidator(checked_pattern)]
    layers: Annotated[list[str] | dict[str, str], Field(min_length=1)] | None = None
    target: str = "target"
    labels: list[str] = Field(default_factory=list)
    episodes: str | None = None
    dim_order: str | None = None
    sheet: str | None = None


class RecordingsStudy(Study):
    """`seeds` takes that many of the files' seeds, from `first_seed` up. By default it takes all."""

    steps_module: ClassVar[str | None] = "infoatoms.studies.recorded_elsewhere.steps"
    revisions: ClassVar[dict[Step, int]] = {**Study.revisions, "measure": 3}

    kind: str = "recordings"
    train: Section = Section()
    record: Files

    @model_validator(mode="after")
    def _counts_its_seeds(self) -> Self:
        if "seeds" not in self.model_fields_set:  # in place, since a validator may not return a copy
            object.__setattr__(self, "seeds", min(max(1, len(self._seeds_found())), MAX_SEEDS))
        return self

    def _seeds_found(self) -> list[int]:
        return sorted({seed for seed, _ in find_files(self.record.files) if seed >= self.first_seed})

    def batches(self) -> list[Batch]:
        if not (found := find_files(self.record.files)):
            raise InputError(f"No file matches {self.record.files}. Paths start from {Path.cwd()}.")
        seeds, conditions = set(self._seeds_found()[: self.seeds]), conditions_of(found)
        return [
            Batch(conditions[fields], (seed,), tuple(paths.values()))
            for (seed, fields), paths in sorted(found.items(), key=lambda item: item[0][::-1])
            if seed in seeds
        ]

    def unused_seed(self) -> int:
        """No fresh recording can be made, so a sweep keeps back the seeds that it does not take."""
        return max(self._seeds_found()[: self.seeds], default=self.first_seed) + 1
