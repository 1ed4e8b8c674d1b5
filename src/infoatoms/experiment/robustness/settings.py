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
    """Lists of choices, whose combinations a sweep tries."""

    sample: int | None = Field(None, ge=1)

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
    """The networks that a group of a sweep trains: a list of levels for each choice.

    A choice that is left out stays as the study has it. The studies' kind decides which there are:

    - `width`, `depth` and `activation`, of the hidden layers of gates or agents. For agents, width and depth
      are those of the `measure.layers`.
    - `dropout` and `optimiser`, for gates. Each dropout is trained beside none, so that claims about dropout
      can be judged.
    - `network`, for agents. `coded` is as the study has it. `described` drops the layers after the measured
      ones, and gives the critic the actor's.
    - For a study of your own, any of its `train.options`.

    Attributes
    ----------
    sample
        How many combinations to try, spread evenly; None for all.
    """

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Choices[JsonValue] | None]


class Analyses(Space):
    """The ways in which a sweep measures each network. A choice that is left out stays the studies' own.

    Attributes
    ----------
    sample
        How many combinations to try, spread evenly; None for all.
    method
        Of binning: `edges` are evenly spaced over `range`; `uniform` and `quantile` are fitted to the values.
    bins
        Symbols per hidden unit. Below and above a range are one each, so 4 on 0 to 5 is the thesis's binning.
    range
        Pairs of a low and a high end, for `edges`. An end beyond a bounded activation moves to its bound, so
        that `tanh` keeps all its symbols.
    measure
        Names of redundancy measures. A claim that names its own keeps it.
    order
        How many units are taken at once: a number, or `full`. A claim that names its own keeps it.
    """

    method: Choices[Literal["edges", "uniform", "quantile"]] = Field(["edges"])
    bins: Choices[Annotated[int, Field(ge=2, le=256)]] = Field([4])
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
    """Studies that are swept together. Every claim that needs no other study is judged in each trial.

    Attributes
    ----------
    studies
        Their names: studies of gates, of agents, or of your own.
    seeds
        The seeds of each study in each trial.
    architectures
        The networks to train, as `Architectures` describes.
    analyses
        The group's own, in the place of the sweep's. An empty mapping is the studies' usual analysis alone.
    """

    studies: Choices[Name]
    seeds: int = Field(10, ge=3, le=MAX_SEEDS)
    architectures: Architectures = Architectures()
    analyses: Analyses | None = None


class Adversary(Section):
    """The budget of `infoatoms sweep --against CLAIM`.

    Attributes
    ----------
    trials
        The settings to try beyond those of the sweep. Optuna's TPE sampler, primed with the sweep's trials,
        proposes them from the whole space.
    fresh_seeds
        How many seeds, unused by any run or sweep, test the worst setting again.
    """

    trials: int = Field(12, ge=0, le=1000)
    fresh_seeds: int = Field(20, ge=5, le=MAX_SEEDS)


class Sweep(Section):
    """The `sweep` section of params.yaml: each group's architectures are crossed with the analyses.

    Attributes
    ----------
    analyses
        The `Analyses` of every group that has none of its own.
    groups
        Each `Group` of studies, by name.
    adversary
        The budget of the search for a setting that overturns a claim.

    Notes
    -----
    The sampler that picks the combinations never sees an outcome. It starts from the first choice in each
    list, and then always takes the combination that shares fewest choices with those before it. A space
    holds at most 20,000 combinations, and a group as many trials.

    Trials rest on the same stored units as `infoatoms run`, and use the same workers or cluster. Those that
    differ only in analysis share their training and recordings. Seeds whose training diverges are named,
    and left out of their trials.

    A trial needs three seeds for a term, or five for a correlation across seeds. Its intervals come from
    1,000 resamples.
    """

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
