"""Settings of a study of the user's torch model."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from infoatoms.experiment.base import Step, Study
from infoatoms.experiment.conditions import Options
from infoatoms.experiment.sections import Section
from infoatoms.experiment.user_files import UserInputs, files_named_in


class Training(Options):
    module: str = Field(pattern=r"^\w+(\.\w+)*$")
    files: list[str] = Field(default_factory=list)  # the files or folders that training reads
    device: str | None = None


class Probing(Section):
    """The options of `record`."""

    layers: str | Annotated[list[str], Field(min_length=1)] | None = None
    episodes: Annotated[int, Field(ge=1)] | list[int] | None = None  # the rows in each, or an id for each row
    steps: Literal["auto", "all", "mean", "first", "last"] = "auto"
    pool: Literal["mean", "max"] = "mean"
    unit_axis: dict[str, int] | None = None
    sample_axis: dict[str, int] | None = None
    forward: str | None = None  # the name of a function(model, batch) in the module
    batch_size: int = Field(256, ge=1)
    max_memory: int = Field(2**30, ge=0)
    spill_directory: str | None = None
    files: list[str] = Field(default_factory=list)  # those that only `probe` reads


class TorchStudy(Study):
    steps_module: ClassVar[str | None] = "infoatoms.studies.torch_model.steps"
    revisions: ClassVar[dict[Step, int]] = {**Study.revisions, "measure": 2}
    template: ClassVar[Path | None] = Path(__file__).with_name("template")

    kind: str = "torch"
    train: Training
    record: Probing = Probing()

    def user_inputs(self, step: Step) -> UserInputs:
        if step == "measure" and not self.measure.lesions:
            return UserInputs()
        probed = self.record.files if step != "train" else []
        paths = (*self.train.files, *files_named_in(self.train.options), *probed)
        return UserInputs(paths, modules=(self.train.module,))
