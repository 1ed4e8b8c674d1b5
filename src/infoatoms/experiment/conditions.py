"""A study's conditions: the options that differ between the systems that it compares."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field, JsonValue, StringConstraints, model_validator

from infoatoms.experiment.sections import Section, distinct

MAX_CONDITIONS = 1000
# A condition becomes a column, so it cannot be named as one that the tables or the claims already use.
TAKEN = {
    *("seed", "condition", "stage", "checkpoint", "training_step", "sample", "binning", "source", "target"),
    *("order", "measure", "estimator", "quantity", "value", "name", "files", "study", "table", "column"),
    *("ranking", "repeat", "fraction", "performance", "beyond", "train", "record", "surrogate_kind"),
}
OptionName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_-]{0,63}$")]
Levels = Annotated[list[JsonValue], distinct, Field(min_length=1)]


class Condition(NamedTuple):
    name: str  # such as "dropout=0.5,width=8"
    values: dict[str, Any]
    columns: dict[str, Any]  # the values as the tables hold them


NO_CONDITION = Condition("", {}, {})


class Batch(NamedTuple):
    """What one unit of work covers, with the user's files that it alone reads."""

    condition: Condition
    seeds: tuple[int, ...]
    files: tuple[str, ...] = ()


class Options(Section):
    """The `train` section of a study of your own.

    Attributes
    ----------
    options
        Settings of yours, by name. Your code gets them in a dict, with the unit's `seed`. A file that one of
        them names joins the unit's hash.
    conditions
        The levels of each option that the study compares. They are crossed, and each combination is a unit of
        its own for each seed. Each name becomes a column that claims can select.
    """

    options: dict[OptionName, JsonValue] = Field(default_factory=dict)
    conditions: dict[OptionName, Levels] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _can_be_crossed(self) -> Self:
        refuse_taken(self.conditions)
        if "seed" in self.options:
            raise ValueError("each run gets its own `seed`; set the study's `seeds` and `first_seed` instead")
        if math.prod(map(len, self.conditions.values())) > MAX_CONDITIONS:
            raise ValueError(f"the conditions cross to more than {MAX_CONDITIONS:,}; list fewer")
        return self

    def crossed(self) -> Iterator[Condition]:
        levels = [zip(each, as_cells(each), strict=True) for each in self.conditions.values()]
        for chosen in product(*levels):
            values = {key: value for key, (value, _) in zip(self.conditions, chosen, strict=True)}
            cells = {key: cell for key, (_, cell) in zip(self.conditions, chosen, strict=True)}
            yield Condition(condition_name(cells), values, cells)


def refuse_taken(names: Iterable[str]) -> None:
    for name in TAKEN.intersection(names):
        raise ValueError(f"the tables have a column `{name}` already; give the condition another name")


def condition_name(cells: Mapping[str, Any]) -> str:
    return ",".join(f"{key}={cell}" for key, cell in cells.items())


def as_cells(levels: Sequence[Any]) -> list[Any]:
    """A column has one type, so levels of mixed kinds become text.

    >>> as_cells([0, 0.5]), as_cells([None, "l2", [8, 8]])
    ([0, 0.5], ['null', 'l2', '[8, 8]'])
    """
    kinds = set(map(type, levels))
    if kinds <= {int, float} or kinds == {bool}:
        return list(levels)
    return [level if isinstance(level, str) else json.dumps(level) for level in levels]
