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
VERDICTS = ("supported", "contradicted", "inconclusive", "not estimable")
SUPPORTED, CONTRADICTED, INCONCLUSIVE, NOT_ESTIMABLE = VERDICTS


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
    """In a control: a change to only some of a claim's terms.

    Attributes
    ----------
    replace
        The terms that select this value in the control's column are changed.
    by
        What they select instead.
    """

    replace: str
    by: str


def _is_change(change: Any) -> Any:
    is_swap = isinstance(change, dict) and "replace" in change
    return Swap.model_validate(change) if is_swap else _is_match(change)


Control = dict[str, Annotated[Any, AfterValidator(_is_change)]]


class Claim(Section):
    """A claim, as an entry of `claims.contrasts` in params.yaml or of a kind's claims file.

    For each seed, a term is the mean of the rows that it selects. If one of those is not estimable, the seed
    is left out of the term. The effect is the sum of the `plus` terms less the sum of the `minus` terms,
    averaged over seeds.

    Attributes
    ----------
    says
        The claim in words, for the report.
    paper, cites
        Its source, and the place in it. The report groups claims by `paper`.
    figures
        Names or patterns of the figures to which it links: the stems of the files in
        `results/<study>/figures/`. By default, each study's first.
    headline
        Whether it is among the findings that open the report. If a family marks none, its first claims are.
    unit
        The effect's unit, as text for the report.
    where
        A selection of rows that all terms share. It maps columns to a value, a pattern, a list of those, or
        a range. Its keys `study`, `table` and `column` say where to read.
    plus, minus
        The terms: selections that add to `where`, or override it. By default, `where` is the only term.
    slope_over
        Makes each term the least-squares slope over this column within each seed, in the place of the mean.
    correlate_with
        A further selection, which inherits only `study`. The effect is then Spearman's correlation between
        it and the contrast, across seeds.
    within
        With `correlate_with`: correlate across the values of these columns within each seed, and then
        average over seeds.
    strata
        With `correlate_with`: correlate across seeds for each value of these columns, and then average.
    expect
        Whether the effect should lie `above` or `below` the baseline, or be the `same`.
    baseline
        The value with which the effect is compared.
    margin
        Required by `same`: the largest departure from the baseline that does not matter. Fix it before you
        look at the results.
    controls
        Named changes to the terms, each tried in turn. By default they are those of the study's kind, as far
        as the table has their columns; an empty mapping means that none applies.
    by_construction
        For a control, or `main`, that settles the claim whatever was learned: a sentence on why. It is shown
        beside the verdict, and does not change it.

    Notes
    -----
    A claim is not estimable if a study has not been run, was a quick run, or has fewer than five seeds for a
    term; if the sample was too sparse in more than half of the seeds; if the quantity is always zero (for
    sameness and correlations, on either side); or if no row matches.

    Differences and slopes get a t-test whose variance is summed over seeds. That is the paired test where
    the terms share their seeds, Welch's where they share none, and in between where a seed lacks a term.
    Sameness gets two one-sided tests against the margin. Skew would make these too liberal, so each takes
    the more cautious of Student's statistic and Hall's skew-corrected one. Correlations across seeds are
    tested on Fisher's scale, with Bonett and Wright's variance. Several `strata` count as one sample of
    seeds, which is cautious. An effect that is identical in every seed gets a sign test.
    P-values are doubled tails.

    Exact ties with the baseline are evidence of no effect, so a further tie never weakens the case against a
    difference. That case rests on the t-test of the seeds that do not tie and, if at most one seed in ten
    goes as predicted, on a sign test of all. The claim is then contradicted for the typical seed, even if
    the rare others lift the mean. Sameness gets the same two tests, the sign test only if the bootstrap's
    percentiles lie inside the margin.

    Intervals are percentile bootstraps of 5,000 resamples of whole seeds. Those of means would be too narrow
    with few seeds, so they are stretched about the estimate to the coverage of Student's interval: by 58%
    with five seeds, and 6% with thirty. That of a correlation across five seeds covers about 90%.

    The tests in `tests/claims` check that planted effects get their verdicts, and that null data (normal,
    skewed and three-valued; 5 to 30 seeds; at zero and at the margin) are supported no more often than the
    level allows.

    A control maps columns to what the terms select instead, as in `{binning: unbinned}`. To change only some
    terms, write `{condition: {replace: control_N, by: intact_N}}`. With `{beyond: initial}`, the same
    contrast at that checkpoint is subtracted first. A usual control of that form applies only to a
    difference from zero that is no correlation, no slope over training, and has no term at that checkpoint.
    A usual control on the binning does not apply to the `gaussian` measure.

    With several controls, one can contradict the claim, at a p-value multiplied by their number. The effect
    shown is that of the least favourable: the one that lies furthest towards the wrong side of the baseline
    or, for sameness, furthest from it.

    At the top of a kind's claims file, `paper` and `figures` hold for all its claims.

    Examples
    --------
    >>> claim = Claim(
    ...     where={"study": "logic-gates", "quantity": "redundancy"},
    ...     plus=[{"checkpoint": "final"}],
    ...     minus=[{"checkpoint": "initial"}],
    ...     expect="above",
    ... )
    >>> claim.terms[1]
    {'study': 'logic-gates', 'quantity': 'redundancy', 'checkpoint': 'initial'}
    """

    says: str = Field("", max_length=500)
    paper: str = Field("", max_length=200)
    cites: str = Field("", max_length=100)
    figures: list[str] = Field(default_factory=list, max_length=20)
    headline: bool = False
    unit: str = Field("bits", max_length=40)
    where: Selection = Field(default_factory=dict)
    plus: list[Selection] = Field([{}], min_length=1, max_length=20)
    minus: list[Selection] = Field(default_factory=list, max_length=20)
    slope_over: str | None = None
    correlate_with: Selection | None = None
    within: list[str] = Field(default_factory=list)
    strata: list[str] = Field(default_factory=list)
    expect: Literal["above", "below", "same"]
    baseline: float = 0.0
    margin: float | None = Field(None, gt=0)
    controls: dict[Name, Control] | None = None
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
    """The `claims` section of params.yaml.

    Attributes
    ----------
    level
        The significance level. Intervals cover 1 - `level`.
    contrasts
        Your own claims, by name. Their p-values are corrected together, as one family.

    Notes
    -----
    Each entry of `results/claims.json` has these keys. Numbers are null where a claim is not estimable.

    - `name`, `family`, `studies`, `across_seeds`, and the claim's own `says`, `paper`, `cites`, `figures`,
      `headline`, `unit`, `expect`, `baseline`, `margin` and `by_construction`.
    - `has_data`: whether its studies have had a full run.
    - `effect`, `interval`, `standardised_effect`, `n_seeds`, `p_value`, `verdict` and `reason`, by the main
      method. The standardised effect is in standard deviations of the contrast between seeds. `n_seeds` is
      that of the term with fewest. The p-value is corrected, and is for or against, whichever is smaller.
    - The same seven under the controls, from `controlled_effect` to `controlled_reason`, and
      `least_favourable`, which names the control whose effect this is.
    - `seed_effects`: each seed's effect by the main method, whose mean is `effect`. For a correlation across
      seeds, it is the product of the seed's two standardised ranks. Where a seed lacks a term, that term's
      mean stands in, and the seed is among the `partial_seeds`.
    - `controls`: for each control alone, its `changes`, the seven uncorrected, and the seeds' effects.
    - `level`, and `format_version`, which is 1.
    """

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

    def beside(self, files: Iterable[Path]) -> AllClaims:
        """These claims, after those that come with the lab's kinds of study."""
        families = {family: claims for path in files for family, claims in read_claims(path).items()}
        for name in self.contrasts.keys() & {name for claims in families.values() for name in claims}:
            raise InputError(f"claims.contrasts.{name}: the name of a built-in claim. Choose another.")
        return AllClaims(level=self.level, families={**families, OWN_FAMILY: self.contrasts})


class AllClaims(Section):
    """Every claim of a lab, in the families within which p-values are corrected."""

    level: float
    families: dict[str, dict[str, Claim]]

    def by_name(self) -> dict[str, Claim]:
        return {name: claim for family in self.families.values() for name, claim in family.items()}


@cache
def read_claims(path: Path) -> dict[str, dict[str, Claim]]:
    """The families of a claims file, and the claims of each by name."""
    families = YAML(typ="safe").load(path)
    is_default = {key: not isinstance(families.get(key, {}), dict) for key in FILE_DEFAULTS}
    shared = (str(path), {key: families.pop(key) for key in FILE_DEFAULTS if is_default[key]})
    return {
        family: {name: validated(Claim, [shared, (f"{path}: {name}", own)]) for name, own in claims.items()}
        for family, claims in families.items()
    }
