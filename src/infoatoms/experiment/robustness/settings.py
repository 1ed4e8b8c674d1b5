"""The `sweep` section of params.yaml."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, ConfigDict, Field, JsonValue, model_validator

from infoatoms.experiment.analysis import MeasureName, Order
from infoatoms.experiment.base import MAX_SEEDS
from infoatoms.experiment.sections import Name, Section, distinct

MAX_COMBINATIONS = 20_000  # in one space, and trials in one group

T = TypeVar("T")
Choices = Annotated[list[T], distinct, Field(min_length=1, max_length=100)]


def _as_range(ends: list[float]) -> tuple[float, ...]:
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise ValueError("a range is [low, high], with low below high")
    return tuple(ends)


class Space(Section):
    sample: int | None = Field(None, ge=1)  # how many combinations to try, spread evenly; None for all

    @property
    def choices(self) -> dict[str, list]:
        return {name: values for name, values in self if name != "sample" and values is not None}

    @property
    def size(self) -> int:
        return math.prod(map(len, self.choices.values()))

    @model_validator(mode="after")
    def _can_be_listed(self) -> Self:
        if self.size > MAX_COMBINATIONS:
            raise ValueError(f"{self.size:,} combinations are more than {MAX_COMBINATIONS:,}. List fewer")
        return self


class Architectures(Space):
    """Levels of any of the studies' `sweep_factors`. What is left out stays as the study has it."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Choices[JsonValue] | None]


class Analyses(Space):
    """What is left out is the studies' `usual_analysis`."""

    method: Choices[Literal["edges", "uniform", "quantile"]] = Field(["edges"])
    bins: Choices[Annotated[int, Field(ge=2, le=256)]] = Field([4])  # symbols per unit
    range: Choices[Annotated[list[float], AfterValidator(_as_range)]] = Field([[0, 5]], validate_default=True)
    measure: Choices[MeasureName] = Field(["imin"])
    order: Choices[Order] = Field([2])

    def completed(self, usual: Mapping[str, Any]) -> Self:
        given = self.model_fields_set | ({"method"} if "range" in self.model_fields_set else set())
        return self.model_copy(update={name: [usual[name]] for name in self.choices.keys() - given})

    def idle_settings(self) -> Iterator[tuple[str, str]]:
        if "edges" not in self.method and self.range != [(0, 5)]:
            yield "range", "`method` does not list edges"


class Group(Section):
    """Studies that are swept together. Every claim that needs no other study is judged in each trial."""

    studies: Choices[Name]
    seeds: int = Field(10, ge=3, le=MAX_SEEDS)
    architectures: Architectures = Architectures()
    analyses: Analyses | None = None  # None: the sweep's


class Adversary(Section):
    trials: int = Field(12, ge=0, le=1000)  # settings to try beyond those of the sweep
    fresh_seeds: int = Field(20, ge=5, le=MAX_SEEDS)


class Sweep(Section):
    analyses: Analyses = Analyses()
    groups: dict[Name, Group] = Field(default_factory=dict)
    adversary: Adversary = Adversary()

    @model_validator(mode="after")
    def _groups_can_run(self) -> Self:
        for at, (name, group) in enumerate(self.groups.items()):
            if name.lower() in ["figures", *map(str.lower, list(self.groups)[:at])]:
                raise ValueError(f"the group name {name} is taken. Choose another")
            spaces = group.architectures, group.analyses or self.analyses
            if math.prod(min(space.size, space.sample or space.size) for space in spaces) > MAX_COMBINATIONS:
                raise ValueError(f"{name} has more than {MAX_COMBINATIONS:,} trials. Lower a `sample`")
        return self
