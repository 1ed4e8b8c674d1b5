"""The parts from which the settings of params.yaml are made."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints

# The context in which stored settings are read: they say what was done, so nothing adjusts them.
STORED = {"stored": True}

# Names become folders, MLflow keys and spreadsheet cells, so they are held to what is safe in all three.
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$"
LOCATION = re.compile(r"\w+(\.\w+)*:\w+")  # package.module:name
Name = Annotated[str, StringConstraints(pattern=NAME_PATTERN)]


def _without_repeats(values: list[Any]) -> list[Any]:
    if len({json.dumps(each) if isinstance(each, list | dict) else each for each in values}) < len(values):
        raise ValueError("a value is listed twice")
    return values


distinct = AfterValidator(_without_repeats)


class Section(BaseModel):
    """A part of params.yaml. Strict, so fields are plain YAML types: lists, strings, Literals."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    def idle_settings(self) -> Iterator[tuple[str, str]]:
        """The dotted path of each key that the other settings leave without effect, and why."""
        return iter(())
