"""A trial: a group's studies under one setting, as units of work, and what they say of each claim."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from infoatoms.errors import InputError
from infoatoms.studies.base import Study
from infoatoms.studies.claims.effects import Rules
from infoatoms.studies.claims.evidence import Evidence, Source
from infoatoms.studies.claims.settings import Claim
from infoatoms.studies.claims.verdicts import examine
from infoatoms.studies.params import Params, changed
from infoatoms.studies.results import unit_tables
from infoatoms.studies.robustness.design import Level, Setting, crossed, factors_of, label
from infoatoms.studies.robustness.settings import Analyses, Architectures
from infoatoms.studies.units import Unit, Workspace, units_of

# A sweep reads the trained networks by the paper's own estimator, so it skips the rest of each study.
SHORTCUTS: dict[str, dict[str, dict[str, Any]]] = {
    "gates": {"train": {"checkpoints": 2}, "measure": {"control_binnings": {}}},
    "agents": {"measure": {"samples": ["greedy"]}},
}
# Trials that differ only in these share their units: one counting pass gives them all.
METHOD_FACTORS = ("measure", "order")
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
        train = {name: setting[name] for name in ("activation", "optimiser") if name in setting}
        if "width" in setting or "depth" in setting:
            widths = study.train.widths
            train["widths"] = [setting.get("width", widths[0])] * setting.get("depth", len(widths))
        if "dropout" in setting:
            train["dropouts"] = [0.0, setting["dropout"]]
        measure = {
            "binning": {"method": "uniform"},
            "measures": list(dict.fromkeys(study.measure.measures + self.analyses.measure)),
            "orders": list(dict.fromkeys(study.measure.orders + self.analyses.order)),
        }
        varied = changed(study, {"train": train, "measure": measure})
        # Set unchecked: edges that miss an activation's range make a trial not estimable, not an error.
        return _replaced(
            varied, {"measure": {"binning": changed(study.measure.binning, self._binning(setting))}}
        )

    def _binning(self, setting: Mapping[str, Any]) -> dict[str, Any]:
        if setting["method"] != "edges":
            return {"method": setting["method"], "bins": setting["bins"], "per": "layer"}
        low, high = next(ends for ends in self.analyses.range if label(ends) == setting["range"])
        # Below the range and above it are a symbol each, so 4 bins on [0, 5] are the thesis's.
        return {"method": "edges", "edges": np.linspace(low, high, setting["bins"] - 1).tolist()}


def plan_group(params: Params, name: str) -> Plan:
    """Check a group against its studies, so that a mistake shows before any work starts."""
    sweep, place = params.outline.sweep, f"sweep.groups.{name}"
    group = sweep.groups[name]
    try:
        studies = params.select(group.studies, seeds=group.seeds)
    except InputError as error:
        raise InputError(f"{place}.studies: {error}") from None
    for study_name, study in studies.items():
        if study.kind not in SHORTCUTS:
            raise InputError(f"{place}.studies: {study_name} is not of kind {' or '.join(SHORTCUTS)}.")
        for factor in {"dropout", "optimiser"} & group.architectures.choices.keys():
            if study.kind != "gates":
                raise InputError(f"{place}.architectures.{factor}: only gates have it, and not {study_name}.")
    claims = {
        key: each for key, each in params.outline.claims.by_name().items() if {*each.studies} <= {*studies}
    }
    if not claims:
        raise InputError(f"{place}: no claim is about these studies alone. Add one under `claims.contrasts`.")
    shortened = {key: _replaced(study, SHORTCUTS[study.kind]) for key, study in studies.items()}
    plan = Plan(name, shortened, claims, group.architectures, sweep.analyses, params.outline.claims.level)
    first = {factor: levels[0] for factor, levels in plan.factors.items()}
    for factor, levels in factors_of(group.architectures).items():
        for level in levels:
            try:
                plan.units({**first, factor: level})
            except InputError as error:
                raise InputError(f"{place}.architectures cannot be used: {error}") from None
    return plan


def _replaced(study: Study, sections: Mapping[str, Mapping[str, Any]]) -> Study:
    changes = sections.items()
    return study.model_copy(
        update={step: getattr(study, step).model_copy(update=new) for step, new in changes}
    )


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
