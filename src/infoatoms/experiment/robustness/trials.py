"""A trial: a group's studies under one setting, as units of work, and what they say of each claim."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from infoatoms.errors import InputError
from infoatoms.experiment.base import Study
from infoatoms.experiment.binning import RANGES, Binning
from infoatoms.experiment.checking import changed, choices
from infoatoms.experiment.claims.effects import Rules
from infoatoms.experiment.claims.evidence import Evidence, Source
from infoatoms.experiment.claims.settings import Claim
from infoatoms.experiment.claims.verdicts import examine
from infoatoms.experiment.params import Params
from infoatoms.experiment.results import unit_tables
from infoatoms.experiment.robustness.design import Level, Setting, crossed, factors_of, label
from infoatoms.experiment.robustness.settings import Analyses, Architectures
from infoatoms.experiment.units import Unit, Workspace, units_of

# Trials that differ only in these share their units: one counting pass gives them all.
METHOD_FACTORS = ("measure", "order")
TRIAL_COLUMNS = ("trial", "claim", "effect", "low", "high", "n_seeds", "verdict", "reason")
MIN_SEEDS = 3
RESAMPLES = 1000


@dataclass(frozen=True)
class Plan:
    """One group of a sweep."""

    name: str
    studies: dict[str, Study]
    claims: dict[str, Claim]
    architectures: Architectures
    analyses: Analyses
    level: float

    @property
    def factors(self) -> dict[str, list[Level]]:
        return factors_of(self.architectures, self.analyses)

    def settings(self) -> list[Setting]:
        return crossed(self.architectures, self.analyses)

    def units(self, setting: Setting) -> list[Unit]:
        return [
            unit
            for name, study in self.studies.items()
            for unit in units_of(name, self._vary(study, setting))
        ]

    def only(self, claim: str, **seeding: int) -> Plan:
        """The part that one claim needs, with other `seeds` or `first_seed` if given."""
        studies = {name: changed(self.studies[name], seeding) for name in self.claims[claim].studies}
        return replace(self, studies=studies, claims={claim: self.claims[claim]})

    def _vary(self, study: Any, setting: Mapping[str, Any]) -> Study:
        chosen = {
            name: next(each for each in levels if label(each) == setting[name])
            for space in (self.architectures, self.analyses)
            for name, levels in space.choices.items()
            if name != "range" or setting["method"] == "edges"
        }
        measure = {
            "measures": list(dict.fromkeys(study.measure.measures + self.analyses.measure)),
            "orders": list(dict.fromkeys(study.measure.orders + self.analyses.order)),
        }
        # The binning is set last and unchecked, as the study's own may not suit another activation.
        varied = study.replaced(measure={"binning": Binning(method="uniform")}).varied(
            {name: chosen[name] for name in self.architectures.choices}
        )
        bounds = RANGES.get(getattr(varied.train, "activation", ""), (-np.inf, np.inf))
        binning = changed(study.measure.binning, _binning(chosen, study.usual_analysis()["per"], bounds))
        return changed(varied, {"measure": measure}).replaced(measure={"binning": binning})


def _binning(chosen: Mapping[str, Any], per: str, bounds: tuple[float, float]) -> dict[str, Any]:
    if chosen["method"] != "edges":
        return {"method": chosen["method"], "bins": chosen["bins"], "per": per}
    # Below the range and above it are a symbol each, so 4 bins on [0, 5] have the edges 0, 2.5 and 5.
    low, high = chosen["range"]
    # An end that the activation cannot pass moves to its bound, and gets no symbol beyond it.
    floor, ceiling = bounds
    at_floor, at_ceiling = low < floor, low < ceiling <= high
    n_edges = chosen["bins"] - 1
    points = np.linspace(max(low, floor), ceiling if at_ceiling else high, n_edges + at_floor + at_ceiling)
    edges = points[1:] if at_floor else points
    return {"method": "edges", "edges": edges[:n_edges].tolist()}


def plan_group(params: Params, name: str) -> Plan:
    """Check a group against its studies, so that a mistake shows before any work starts."""
    sweep, place = params.outline.sweep, f"sweep.groups.{name}"
    group = sweep.groups[name]
    try:
        studies = params.select(group.studies, seeds=group.seeds)
    except InputError as error:
        raise InputError(f"{place}.studies: {error}") from None
    architectures = _checked_architectures(group.architectures, studies, place)
    claims = {key: each for key, each in params.claims.by_name().items() if {*each.studies} <= {*studies}}
    if not claims:
        raise InputError(f"{place}: no claim is about these studies alone. Add one under `claims.contrasts`.")
    analyses = (group.analyses or sweep.analyses).completed(studies[group.studies[0]].usual_analysis())
    plan = Plan(name, studies, claims, architectures, analyses, params.claims.level)
    first = {factor: levels[0] for factor, levels in plan.factors.items()}
    for factor, levels in factors_of(architectures).items():
        for level in levels:
            try:
                plan.units({**first, factor: level})
            except InputError as error:
                raise InputError(f"{place}.architectures cannot be used: {error}") from None
    return plan


def _checked_architectures(space: Architectures, studies: Mapping[str, Study], place: str) -> Architectures:
    """In the studies' own order of factors, so that the file's order does not change the sample."""
    for name, study in studies.items():
        if not study.usual_analysis():
            raise InputError(f"{place}.studies: {name} is of kind {study.kind}, which cannot be swept.")
        known = study.sweep_factors()
        for factor in space.choices.keys() - known:
            raise InputError(f"{place}.architectures.{factor}: {name} lacks it. {choices(factor, known)}")
    for factor in space.choices.keys() & {*Analyses.model_fields, *TRIAL_COLUMNS}:
        raise InputError(f"{place}.architectures.{factor}: a sweep has its own {factor}. Rename the option.")
    ordered = {factor: space.choices[factor] for factor in known if factor in space.choices}
    return Architectures(sample=space.sample, **ordered)


def batched(settings: Sequence[Setting]) -> list[list[Setting]]:
    """Group the settings that share their units of work."""
    batches: dict[tuple, list[Setting]] = {}
    for setting in settings:
        key = tuple(item for item in sorted(setting.items()) if item[0] not in METHOD_FACTORS)
        batches.setdefault(key, []).append(setting)
    return list(batches.values())


def judge_batch(
    workspace: Workspace, plan: Plan, settings: Sequence[Setting], units: Sequence[Unit]
) -> list[list[dict[str, Any]]]:
    """For each setting, a row per claim. `units` are those of the batch that finished.

    Each trial stands for a study that someone might have run alone, so its p-values are not corrected.
    """

    @cache
    def read(study: str, table: str) -> pd.DataFrame | None:
        return unit_tables(workspace, [unit for unit in units if unit.name == study], table).get(table)

    evidence = Evidence(
        {
            unit.name: Source(partial(read, unit.name), methods=unit.study.preferred_methods())
            for unit in units
        }
    )
    rules = Rules(plan.level, MIN_SEEDS, RESAMPLES)
    return [
        [_row(name, claim, evidence, rules, setting) for name, claim in plan.claims.items()]
        for setting in settings
    ]


def _row(name: str, claim: Claim, evidence: Evidence, rules: Rules, setting: Setting) -> dict[str, Any]:
    finding = examine(claim, evidence, rules, method={key: setting[key] for key in METHOD_FACTORS})
    effect, reason = finding.effect, finding.obstacle or finding.note
    return {
        "claim": name,
        "effect": effect and effect.value,
        "low": effect and effect.interval[0],
        "high": effect and effect.interval[1],
        "n_seeds": effect.n_seeds if effect else 0,
        "as_predicted": bool(effect and effect.as_predicted),
        "p_for": finding.p_for,
        "p_against": finding.p_against,
        "verdict": finding.verdict(finding.p_value, rules.level),
        "reason": "training failed in every seed" if evidence.lacking(claim.studies) else reason,
    }
