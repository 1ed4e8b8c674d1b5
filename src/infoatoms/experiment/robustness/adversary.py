"""A search for the setting that is worst for a claim, and a test of that setting on fresh seeds."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import optuna

from infoatoms.experiment.claims.settings import CONTRADICTED, NOT_ESTIMABLE
from infoatoms.experiment.robustness.design import Setting, canonical, distributions, equivalents
from infoatoms.experiment.robustness.settings import Adversary
from infoatoms.experiment.robustness.trials import Plan

Row = dict[str, Any]
# Carries out trials of a plan, and returns a row per claim for each setting.
Evaluate = Callable[[Plan, Sequence[Setting]], list[list[Row]]]

BATCH = 4  # fixed, so that the search does not depend on the number of workers
PATIENCE = 50  # repeated proposals in a row, after which the sampler has nothing new


def support(row: Row) -> float:
    """Below zero where the evidence is against the claim. The search minimises it."""
    return math.log(max(row["p_against"], 1e-300)) - math.log(max(row["p_for"], 1e-300))


def attack(
    plan: Plan, claim: str, known: Sequence[tuple[Setting, Row]], limits: Adversary, evaluate: Evaluate
) -> Row:
    """Search onwards from the sweep's `known` trials.

    The worst of many settings looks bad by chance, so only fresh seeds can overturn the claim.
    """
    tried = _search(plan.only(claim), known, limits.trials, evaluate)
    outcome = {"claim": claim, "settings_tried": len(tried), "overturned": False}
    if not (estimable := [trial for trial in tried if trial[1]["verdict"] != NOT_ESTIMABLE]):
        return {**outcome, "setting": None, "search": None, "fresh": None}
    setting, found = min(estimable, key=lambda trial: support(trial[1]))
    first_seed = max(study.unused_seed() for study in plan.studies.values())
    [[fresh]] = evaluate(plan.only(claim, seeds=limits.fresh_seeds, first_seed=first_seed), [setting])
    overturned = fresh["verdict"] == CONTRADICTED
    return {**outcome, "overturned": overturned, "setting": setting, "search": found, "fresh": fresh}


def _search(
    plan: Plan, known: Sequence[tuple[Setting, Row]], budget: int, evaluate: Evaluate
) -> list[tuple[Setting, Row]]:
    """Seeded, so that an interrupted search retraces its steps and finds their units stored."""
    tried, space = list(known), distributions(plan.factors)
    study = optuna.create_study(direction="minimize", sampler=optuna.samplers.TPESampler(seed=0))
    latest = list(known)
    while True:
        study.add_trials(
            optuna.trial.create_trial(
                params=equivalents(setting, plan.factors)[0], distributions=space, value=support(row)
            )
            for setting, row in latest
            if row["verdict"] != NOT_ESTIMABLE
        )
        wanted = min(BATCH, len(known) + budget - len(tried))
        if not (settings := _propose(study, space, [setting for setting, _ in tried], wanted)):
            return tried
        latest = [
            (setting, rows[0]) for setting, rows in zip(settings, evaluate(plan, settings), strict=True)
        ]
        tried += latest


def _propose(study: optuna.Study, space: dict, tried: list[Setting], count: int) -> list[Setting]:
    settings: list[Setting] = []
    repeats = 0
    while len(settings) < count and repeats < PATIENCE:
        # Left running, a proposal steers TPE away from itself (its "constant liar").
        setting = canonical(study.ask(space).params)
        if setting in tried or setting in settings:
            repeats += 1
        else:
            settings, repeats = [*settings, setting], 0
    return settings
