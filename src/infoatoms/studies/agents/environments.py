"""A Gymnasium task, and what it takes from the user: the environment's module and its files."""

from __future__ import annotations

import json
import random
from collections.abc import Sequence
from contextlib import closing
from typing import Any

from pydantic import Field, JsonValue, model_serializer

from infoatoms.experiment.sections import Section
from infoatoms.experiment.user_files import UserInputs, files_named_in


class GymnasiumTask(Section):
    """A Gymnasium environment as a stage's `task`.

    Attributes
    ----------
    gymnasium
        A registered id, or `module:Id` if importing that module registers it. The module must be installed
        or on `PYTHONPATH`. Editing it, or what it imports and reads, retrains.
    options
        Keywords for `gymnasium.make`.
    starts
        The number of seeded starts, from seed 0, which stand in for a task's arenas.
    solved_at
        The reward of a successful episode. Without it, the environment's `is_success` decides or, failing
        that, its registered reward threshold. With none of the three, no episode succeeds.
    files
        Files or folders that the environment reads only after its first step, or from compiled code, so that
        editing them retrains too.
    """

    gymnasium: str
    options: dict[str, JsonValue] = Field(default_factory=dict)
    starts: int = Field(4, ge=1, le=1000)
    solved_at: float | None = None
    files: list[str] = Field(default_factory=list)

    @model_serializer(mode="wrap")
    def _without_unused_files(self, dump: Any) -> dict[str, Any]:
        """Or the key would change the hash of every unit that was stored without it."""
        return {key: value for key, value in dump(self).items() if key != "files" or value}


def user_inputs(tasks: Sequence[GymnasiumTask]) -> UserInputs:
    paths = (
        *files_named_in([task.options for task in tasks]),
        *(path for task in tasks for path in task.files),
    )
    if not any(":" in task.gymnasium for task in tasks):  # only `module:Id` brings in code
        return UserInputs(paths)
    arguments = [[task.gymnasium, task.options, task.starts] for task in tasks]
    return UserInputs(paths, f"{__name__}:rehearse", json.dumps(arguments))


def rehearse(*tasks: tuple[str, dict[str, Any], int]) -> None:
    """Take a step from each start of each environment."""
    import gymnasium
    import numpy as np

    # As in training, for environments that draw from the global generators.
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002
    for name, options, starts in tasks:
        with closing(gymnasium.make(name, **options)) as env:
            for seed in range(starts):
                env.reset(seed=seed)
                env.action_space.seed(seed)
                env.step(env.action_space.sample())
