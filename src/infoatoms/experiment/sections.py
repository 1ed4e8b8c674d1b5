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
    """The base class of a part of `params.yaml`, such as a study's `train` settings.

    It is a frozen pydantic model that refuses unknown keys and converts no types. So give its fields the
    types that YAML has: numbers, strings, `Literal` choices, lists, dicts and other sections.

    Examples
    --------
    >>> class Training(Section):
    ...     epochs: int = 100
    >>> Training(epochs=5).epochs
    5
    """

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    def idle_settings(self) -> Iterator[tuple[str, str]]:
        """The dotted path of each key that the other settings leave without effect, and why."""
        return iter(())
