"""How a claim is stated, in a kind's claims file and under `claims` in params.yaml."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator
from ruamel.yaml import YAML

from infoatoms.errors import InputError
from infoatoms.experiment.checking import choices, validated
from infoatoms.experiment.sections import Name, Section

OWN_FAMILY = "params.yaml"
# In a control: the contrast must exceed the same contrast at this checkpoint, such as the untrained one.
BEYOND = "beyond"
MAIN = "main"  # in `by_construction`: the study's main method
FILE_DEFAULTS = ("paper", "figures")  # at the top of a claims file, these hold for all its claims
QUICK = "a quick run has too few seeds to judge"


def _is_match(match: Any) -> Any:
    if isinstance(match, dict):
        bounds_are_numbers = all(isinstance(bound, int | float) for bound in match.values())
        valid = match and match.keys() <= {"from", "to"} and bounds_are_numbers
    else:
        valid = match != [] and all(isinstance(value, str | int | float) for value in listed(match))
    if not valid:
        raise ValueError("give a value, a pattern such as layer*, a list of those, or {from: 1, to: 50}")
    return match


def listed(match: Any) -> list[Any]:
    return match if isinstance(match, list) else [match]


# Rows of a table, by what their columns hold. The keys `study`, `table` and `column` say where to read.
Selection = dict[str, Annotated[Any, AfterValidator(_is_match)]]


class Swap(Section):
    """In a control: changes only the terms that select `replace`."""

    replace: str
    by: str


def _is_change(change: Any) -> Any:
    is_swap = isinstance(change, dict) and "replace" in change
    return Swap.model_validate(change) if is_swap else _is_match(change)


Control = dict[str, Annotated[Any, AfterValidator(_is_change)]]


class Claim(Section):
    """A contrast: for each seed, the sum of the `plus` terms less the sum of the `minus` terms."""

    says: str = Field("", max_length=500)
    paper: str = Field("", max_length=200)  # the report groups claims by it
    cites: str = Field("", max_length=100)  # where in the paper
    figures: list[str] = Field(default_factory=list, max_length=20)  # of its studies, by name or pattern
    headline: bool = False  # whether it is among the findings that open the report
    unit: str = Field("bits", max_length=40)
    where: Selection = Field(default_factory=dict)  # shared by the terms
    plus: list[Selection] = Field([{}], min_length=1, max_length=20)
    minus: list[Selection] = Field(default_factory=list, max_length=20)
    # A term is the mean of its rows or, with this, their least-squares slope over a column.
    slope_over: str | None = None
    # With this the effect is a rank correlation: across seeds, or `within` each seed across these columns.
    correlate_with: Selection | None = None
    within: list[str] = Field(default_factory=list)
    strata: list[str] = Field(default_factory=list)  # across seeds for each value of these, then the mean
    expect: Literal["above", "below", "same"]
    baseline: float = 0.0
    margin: float | None = Field(None, gt=0)
    # Each is laid over the terms in turn. None: those of the study's kind.
    controls: dict[Name, Control] | None = None
    # For a control, or `main`, that settles the claim whatever the systems learned: why it does.
    by_construction: dict[Name, Annotated[str, Field(min_length=1, max_length=500)]] = Field(
        default_factory=dict
    )

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if (self.expect == "same") != (self.margin is not None):
            raise ValueError("`expect: same` needs a `margin`, fixed beforehand, and nothing else takes one")
        if self.within and (self.correlate_with is None or self.slope_over or len(self.terms) > 1):
            raise ValueError("`within` needs `correlate_with` and a single term, without `slope_over`")
        if {"seed", "value"} & {*self.within, *self.strata}:
            raise ValueError("`within` and `strata` name what tells a seed's rows apart, such as source")
        if self.strata and (self.correlate_with is None or self.within):
            raise ValueError("`strata` needs `correlate_with`, and cannot go with `within`")
        if self.is_across_seeds and abs(self.baseline) + (self.margin or 0) >= 1:
            raise ValueError("a correlation's baseline and margin must stay between -1 and 1")
        for selection in self.selections:
            if not all(isinstance(name, str) for name in listed(selection.get("study"))):
                raise ValueError("every term needs the name of a `study`, in `where` or of its own")
            if not str(selection.get("table", "metrics")).isidentifier():
                raise ValueError("`table` takes one plain name, such as metrics")
        controls = list((self.controls or {}).values())
        if any({"study", "table"} & control.keys() for control in controls):
            raise ValueError("a control changes the rows or the column, never the `study` or the `table`")
        if not all(isinstance(each.get("column", ""), str | Swap) for each in self.selections + controls):
            raise ValueError("`column` takes one name, such as value")
        return self

    def idle_settings(self) -> Iterator[tuple[str, str]]:
        for name, control in (self.controls or {}).items():
            for column, change in control.items():
                if isinstance(change, Swap) and all(s.get(column) != change.replace for s in self.selections):
                    yield "controls", f"{name} replaces {column} {change.replace}, which no term selects"

    @property
    def terms(self) -> list[Selection]:
        return [{**self.where, **term} for term in [*self.plus, *self.minus]]

    @property
    def signs(self) -> list[int]:
        return [1] * len(self.plus) + [-1] * len(self.minus)

    @property
    def partner(self) -> Selection | None:
        """What the contrast is correlated with: in the first term's study, unless it names its own."""
        if self.correlate_with is None:
            return None
        return {"study": self.terms[0].get("study"), **self.correlate_with}

    @property
    def is_across_seeds(self) -> bool:
        """Whether the effect is one correlation over all seeds, and no mean of their own effects."""
        return self.correlate_with is not None and not self.within

    @property
    def selections(self) -> list[Selection]:
        return self.terms + ([self.partner] if self.partner else [])

    @property
    def studies(self) -> list[str]:
        return list(dict.fromkeys(name for each in self.selections for name in listed(each["study"])))


class Claims(Section):
    level: float = Field(0.05, gt=0, lt=1)
    contrasts: dict[Name, Claim] = Field(default_factory=dict, max_length=500)

    def studies_named(self) -> dict[str, list[str]]:
        """By their place in params.yaml."""
        return {f"claims.contrasts.{name}": claim.studies for name, claim in self.contrasts.items()}

    def check_notes(self, usual_controls: Callable[[str], Iterable[str]]) -> None:
        """A note on a control that the claim lacks would never be shown. `usual_controls` takes a study."""
        for name, claim in self.contrasts.items():
            known = [MAIN, *(usual_controls(claim.studies[0]) if claim.controls is None else claim.controls)]
            for control in claim.by_construction.keys() - known:
                place = f"claims.contrasts.{name}.by_construction.{control}"
                raise InputError(f"{place}: the claim has no such control. {choices(control, known)}")

    def beside(self, files: Iterable[Path]) -> Docket:
        """These claims, after those that come with the lab's kinds of study."""
        families = {family: claims for path in files for family, claims in read_claims(path).items()}
        for name in self.contrasts.keys() & {name for claims in families.values() for name in claims}:
            raise InputError(f"claims.contrasts.{name}: the name of a built-in claim. Choose another.")
        return Docket(level=self.level, families={**families, OWN_FAMILY: self.contrasts})


class Docket(Section):
    """Every claim of a lab, in the families within which p-values are corrected."""

    level: float
    families: dict[str, dict[str, Claim]]

    def by_name(self) -> dict[str, Claim]:
        return {name: claim for family in self.families.values() for name, claim in family.items()}


@cache
def read_claims(path: Path) -> dict[str, dict[str, Claim]]:
    families = YAML(typ="safe").load(path)
    is_default = {key: not isinstance(families.get(key, {}), dict) for key in FILE_DEFAULTS}
    shared = (str(path), {key: families.pop(key) for key in FILE_DEFAULTS if is_default[key]})
    return {
        family: {name: validated(Claim, [shared, (f"{path}: {name}", own)]) for name, own in claims.items()}
        for family, claims in families.items()
    }
