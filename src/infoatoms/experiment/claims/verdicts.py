"""A verdict on every claim, twice: by its study's main method, and under its controls."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from infoatoms.experiment.claims.effects import Rules, at_checkpoint, estimate
from infoatoms.experiment.claims.evidence import Evidence, NotEstimableError
from infoatoms.experiment.claims.settings import BEYOND, Claim, Selection
from infoatoms.experiment.claims.statistics import Effect, holm

SUPPORTED, CONTRADICTED, INCONCLUSIVE, NOT_ESTIMABLE = VERDICTS = (
    "supported",
    "contradicted",
    "inconclusive",
    "not estimable",
)
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Finding:
    """What one or several analyses say of a claim, before the correction for multiple tests."""

    effect: Effect | None = None
    p_for: float = 1.0
    p_against: float = 1.0
    obstacle: str = ""  # why it cannot be estimated, or not under every control
    note: str = ""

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


def examine(claim: Claim, evidence: Evidence, rules: Rules, **options: Any) -> Finding:
    """One analysis of a claim. The options are those of `estimate`."""
    try:
        effect = estimate(claim, evidence, rules, **options)
    except NotEstimableError as error:
        return Finding(obstacle=str(error))
    across_seeds = claim.correlate_with is not None and not claim.within
    constant = effect.standardised is None and not across_seeds
    note = f"exactly {round(effect.value, 6) + 0:g} in every seed" if constant else ""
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
        controls = [_under_controls(claim, evidence, level) for claim in claims.values()]
        controlled = [_jointly(each, alone) for each, alone in zip(controls, own, strict=True)]
        own_p, controlled_p = (holm([each.p_value for each in findings]) for findings in (own, controlled))
        for at, (name, claim) in enumerate(claims.items()):
            second = controlled[at].to_dict((controlled_p if controls[at] else own_p)[at], level)
            entries.append(
                {
                    "name": name,
                    "family": family,
                    **claim.model_dump(include={"says", "cites", "unit", "expect", "baseline", "margin"}),
                    "studies": claim.studies,
                    "has_data": not evidence.lacking(claim.studies),
                    **own[at].to_dict(own_p[at], level),
                    **{f"controlled_{key}": value for key, value in second.items()},
                    "controls": {
                        key: each.to_dict(each.p_value, level) for key, each in controls[at].items()
                    },
                    "level": level,
                    "format_version": FORMAT_VERSION,
                }
            )
    return entries


def _under_controls(claim: Claim, evidence: Evidence, level: float) -> dict[str, Finding]:
    if evidence.lacking(claim.studies):
        return {}
    controls = _usual_controls(claim, evidence) if claim.controls is None else claim.controls
    return {
        name: examine(claim, evidence, Rules(level), control=control) for name, control in controls.items()
    }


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
    """Bins have no bearing on the copula. Only a difference, at one time, can be beyond an earlier one."""
    try:
        if BEYOND in control:
            is_difference = claim.expect != "same" and not claim.baseline and not claim.partner
            earlier = [at_checkpoint(term, control[BEYOND]) for term in claim.terms]
            steps = [
                evidence.rows(term, ["training_step"])["training_step"] for term in [*claim.terms, *earlier]
            ]
            is_later = all(
                own.max() > first.max() for own, first in zip(steps, steps[len(earlier) :], strict=False)
            )
            return is_difference and is_later and claim.slope_over != "training_step"
        methods: dict[str, str] = {}
        evidence.rows(claim.terms[0], methods=methods)
    except NotEstimableError:
        return BEYOND not in control
    return "binning" not in control or claim.terms[0].get("measure", methods.get("measure")) != "gaussian"


def _jointly(controls: Mapping[str, Finding], uncontrolled: Finding) -> Finding:
    """Support needs every control, and one can contradict. The effect is that of the least favourable."""
    if not controls:
        note = "no control applies, so this is the same test"
        return Finding(
            uncontrolled.effect, uncontrolled.p_for, uncontrolled.p_against, uncontrolled.obstacle, note
        )

    def labelled(name: str, text: str) -> str:
        return ": ".join(filter(None, [name, text])) if len(controls) > 1 else text

    name, worst = min(controls.items(), key=lambda item: (item[1].p_against, -item[1].p_for))
    obstacles = [labelled(key, each.obstacle) for key, each in controls.items() if each.obstacle]
    return Finding(
        worst.effect,
        max(each.p_for for each in controls.values()),
        min(1.0, worst.p_against * len(controls)),
        next(iter(obstacles), ""),
        labelled(name, worst.note),
    )
