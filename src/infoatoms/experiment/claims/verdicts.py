"""A verdict on every claim, twice: by its study's main method, and under its controls."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from infoatoms.experiment.claims.effects import Rules, at_checkpoint, estimate, hypothesis_of
from infoatoms.experiment.claims.evidence import Evidence, NotEstimableError
from infoatoms.experiment.claims.settings import (
    BEYOND,
    CONTRADICTED,
    INCONCLUSIVE,
    MAIN,
    NOT_ESTIMABLE,
    SUPPORTED,
    Claim,
    Selection,
    Swap,
)
from infoatoms.experiment.claims.statistics import Effect, Hypothesis, holm

FORMAT_VERSION = 1
STATED = {"says", "paper", "cites", "figures", "headline", "unit", "expect", "baseline", "margin"}


@dataclass(frozen=True)
class Finding:
    """What one or several analyses say of a claim, before the correction for multiple tests."""

    effect: Effect | None = None
    p_for: float = 1.0
    p_against: float = 1.0
    obstacle: str = ""  # why it cannot be estimated, or not under every control
    note: str = ""
    least_favourable: str | None = None  # the control whose effect this is

    @property
    def p_value(self) -> float:
        return min(self.p_for, self.p_against)

    def verdict(self, p_value: float, level: float) -> str:
        if p_value < level:
            return SUPPORTED if self.p_for < self.p_against else CONTRADICTED
        return NOT_ESTIMABLE if self.obstacle else INCONCLUSIVE

    def to_dict(self, p_value: float, level: float) -> dict[str, Any]:
        """For JSON, with the verdict that the corrected `p_value` gives."""
        verdict = self.verdict(p_value, level)
        effect = None if verdict == NOT_ESTIMABLE else self.effect
        return {
            "effect": effect and effect.value,
            "interval": effect and list(effect.interval),
            "standardised_effect": effect and effect.standardised,
            "n_seeds": effect and effect.n_seeds,
            "p_value": effect and p_value,
            "verdict": verdict,
            "reason": self.note if effect else self.obstacle,
        }

    def by_seed(self) -> dict[str, Any]:
        effect = self.effect
        return {
            "seed_effects": dict(zip(map(str, effect.seeds), effect.by_seed, strict=True)) if effect else {},
            "partial_seeds": list(effect.partial_seeds) if effect else [],
        }


def examine(
    claim: Claim,
    evidence: Evidence,
    rules: Rules,
    control: Selection | None = None,
    method: Selection | None = None,
) -> Finding:
    """One analysis of a claim, with a `control` or a `method` as for `estimate`."""
    try:
        effect = estimate(claim, evidence, rules, control, method)
    except NotEstimableError as error:
        return Finding(obstacle=str(error))
    note = ""
    if effect.standardised is None and not claim.is_across_seeds:
        note = f"exactly {round(effect.value, 6):zg} in every seed"
    elif 2 * effect.ties > effect.n_seeds:
        note = f"exactly {claim.baseline:g} in {effect.ties} of {effect.n_seeds} seeds"
    return Finding(effect, effect.p_for, effect.p_against, note=note)


def judge(
    families: Mapping[str, Mapping[str, Claim]], evidence: Evidence, level: float
) -> list[dict[str, Any]]:
    """The entries of claims.json.

    A claim that cannot be estimated still counts in its family's correction, so no verdict is lost by
    running a further study.
    """
    entries = []
    for family, claims in families.items():
        own = [examine(claim, evidence, Rules(level)) for claim in claims.values()]
        controls = [_controls(claim, evidence) for claim in claims.values()]
        under_each = [
            {name: examine(claim, evidence, Rules(level), control=control) for name, control in its.items()}
            for claim, its in zip(claims.values(), controls, strict=True)
        ]
        controlled = list(map(_under_all_controls, under_each, own, map(hypothesis_of, claims.values())))
        own_p, controlled_p = (holm([each.p_value for each in findings]) for findings in (own, controlled))
        for at, (name, claim) in enumerate(claims.items()):
            second = controlled[at].to_dict((controlled_p if controls[at] else own_p)[at], level)
            entries.append(
                {
                    "name": name,
                    "family": family,
                    **_statement(claim, controls[at]),
                    "has_data": not evidence.lacking(claim.studies),
                    **own[at].to_dict(own_p[at], level),
                    **own[at].by_seed(),
                    **{f"controlled_{key}": value for key, value in second.items()},
                    "least_favourable": controlled[at].least_favourable,
                    "controls": {
                        key: _control_entry(controls[at][key], each, level)
                        for key, each in under_each[at].items()
                    },
                    "level": level,
                    "format_version": FORMAT_VERSION,
                }
            )
    return entries


def _statement(claim: Claim, controls: Mapping[str, Selection]) -> dict[str, Any]:
    notes = {name: why for name, why in claim.by_construction.items() if name == MAIN or name in controls}
    return {
        **claim.model_dump(include=STATED),
        "studies": claim.studies,
        "across_seeds": claim.is_across_seeds,
        "by_construction": notes,
    }


def _control_entry(control: Selection, finding: Finding, level: float) -> dict[str, Any]:
    changes = {key: each.model_dump() if isinstance(each, Swap) else each for key, each in control.items()}
    return {"changes": changes, **finding.to_dict(finding.p_value, level), **finding.by_seed()}


def _controls(claim: Claim, evidence: Evidence) -> dict[str, Selection]:
    if evidence.lacking(claim.studies):
        return {}
    return _usual_controls(claim, evidence) if claim.controls is None else claim.controls


def _usual_controls(claim: Claim, evidence: Evidence) -> dict[str, Selection]:
    """Those of the study's kind, as far as the claim's table has their columns."""
    usual = evidence.sources[claim.studies[0]].controls
    try:
        kept = {name: evidence.applicable(control, claim.terms[0]) for name, control in usual.items()}
    except NotEstimableError:  # no such table, which the uncontrolled finding reports
        return {}
    kept |= {name: control for name, control in usual.items() if BEYOND in control}
    return {
        name: control for name, control in kept.items() if control and _bears_on(control, claim, evidence)
    }


def _bears_on(control: Selection, claim: Claim, evidence: Evidence) -> bool:
    try:
        if BEYOND in control:
            return _is_later_difference(claim, evidence, control[BEYOND])
        return "binning" not in control or _is_binned(claim.terms[0], evidence)
    except NotEstimableError:
        return BEYOND not in control


def _is_later_difference(claim: Claim, evidence: Evidence, checkpoint: str) -> bool:
    """Only a difference from zero, at one time after a checkpoint, can exceed that of the checkpoint."""
    if claim.expect == "same" or claim.baseline or claim.partner or claim.slope_over == "training_step":
        return False

    def last_step(term: Selection) -> float:
        return evidence.rows(term, ["training_step"])["training_step"].max()

    return all(last_step(term) > last_step(at_checkpoint(term, checkpoint)) for term in claim.terms)


def _is_binned(term: Selection, evidence: Evidence) -> bool:
    methods: dict[str, str] = {}
    evidence.rows(term, methods=methods)
    return term.get("measure", methods.get("measure")) != "gaussian" and methods.get("binning") != ""


def _under_all_controls(
    controls: Mapping[str, Finding], uncontrolled: Finding, hypothesis: Hypothesis
) -> Finding:
    """Support needs every control, and one can contradict. The effect is that of the least favourable."""
    if not controls:
        return replace(uncontrolled, note="no control applies, so this is the same test")

    def labelled(texts: Mapping[str, str]) -> list[str]:
        return [f"{name}: {text}" if len(controls) > 1 else text for name, text in texts.items() if text]

    effects = {name: each.effect for name, each in controls.items() if each.effect}
    worst = min(effects, key=lambda name: hypothesis.lead(effects[name].value), default=None)
    p_for = max(each.p_for for each in controls.values())
    strongest = min(controls, key=lambda name: controls[name].p_against)
    p_against = min(1.0, controls[strongest].p_against * len(controls))
    notes = {name: controls[name].note for name in (worst, strongest if p_against < p_for else None) if name}
    obstacles = labelled({name: each.obstacle for name, each in controls.items()})
    effect = effects[worst] if worst else None
    return Finding(effect, p_for, p_against, next(iter(obstacles), ""), "; ".join(labelled(notes)), worst)
