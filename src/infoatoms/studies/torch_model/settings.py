"""Settings of a study of the user's torch model."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from infoatoms.experiment.base import Step, Study
from infoatoms.experiment.conditions import Options
from infoatoms.experiment.sections import Section
from infoatoms.experiment.user_files import UserInputs, files_named_in
from infoatoms.studies.torch_model.unlisted import changed_files


class Training(Options):
    """The `train` section of a torch study.

    Attributes
    ----------
    module
        The module with `build`, `train` and `probe`: a file beside `params.yaml`, or an installed one.
    options
        Any values. The functions get them as a dict, with the condition's values, `seed` and, if it is set,
        `device`.
    conditions
        Lists of levels, which are crossed. Each becomes an option and a column of the results. The column
        `condition` holds them all, as in `decay=1.0`.
    files
        The files or folders that training reads. A change in one trains the models again.
    device
        Such as `cuda`. The model is moved there, and otherwise stays where `build` put it. Your loop moves
        its own data. Workers share the device, so lower `execution.workers` if its memory is short.

    Notes
    -----
    A checkpoint is the model's `state_dict`, stored as `step<n>.safetensors`, and is recorded on a model that
    is built anew. The first is always the untrained model. If the first yield has other weights, the
    untrained ones are added at step 0, or just before a first yield at 0.

    A loop may also set a module's attributes, such as an annealed gain or a mask. None, numbers, texts and
    arrays, and lists, tuples and dicts of them, are stored in `attributes_step<n>.safetensors`. An array of a
    new shape that every forward pass sets anew, such as a hidden state, belongs to a training batch and is
    not restored. A loop that replaces a layer or a function by another kind is refused.

    A file in the lab that the functions open through Python is noticed without being listed. Its first
    checksum is kept in the lab's `data/units/reads`, and it counts as listed whenever it differs from that.
    Files in hidden folders, and those that change while the step runs, are left out.
    """

    module: str = Field(pattern=r"^\w+(\.\w+)*$")
    files: list[str] = Field(default_factory=list)
    device: str | None = None


class Probing(Section):
    """The `record` section of a torch study.

    Attributes
    ----------
    layers, steps, pool, unit_axis, sample_axis, batch_size, max_memory, spill_directory
        As for `infoatoms.record`.
    episodes
        For time series: the number of rows in each episode, or an id for each row. With `steps: all`, each
        sequence is an episode already.
    forward
        The name of a function of `(model, batch)` in your module, for other calling conventions.
    files
        The files or folders that only `probe` reads. A change in one records the checkpoints again.
    """

    layers: str | Annotated[list[str], Field(min_length=1)] | None = None
    episodes: Annotated[int, Field(ge=1)] | list[int] | None = None
    steps: Literal["auto", "all", "mean", "first", "last"] = "auto"
    pool: Literal["mean", "max"] = "mean"
    unit_axis: dict[str, int] | None = None
    sample_axis: dict[str, int] | None = None
    forward: str | None = None
    batch_size: int = Field(256, ge=1)
    max_memory: int = Field(2**30, ge=0)
    spill_directory: str | None = None
    files: list[str] = Field(default_factory=list)


class TorchStudy(Study):
    """A study of `kind: torch`, whose module has the functions `build`, `train` and `probe`."""

    steps_module: ClassVar[str | None] = "infoatoms.studies.torch_model.steps"
    revisions: ClassVar[dict[Step, int]] = {**Study.revisions, "train": 2, "measure": 3}
    template: ClassVar[Path | None] = Path(__file__).with_name("template")

    kind: str = "torch"
    train: Training
    record: Probing = Probing()

    def user_inputs(self, step: Step) -> UserInputs:
        if step == "measure" and not self.measure.lesions:
            return UserInputs()
        module, listed = self.train.module, self.listed_files(step)
        return UserInputs((*listed, *changed_files(module, step, listed)), modules=(module,))

    def listed_files(self, step: Step) -> tuple[str, ...]:
        probed = self.record.files if step != "train" else []
        return *self.train.files, *files_named_in(self.train.options), *probed
