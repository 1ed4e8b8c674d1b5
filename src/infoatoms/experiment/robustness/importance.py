"""For each claim of a sweep: the share of settings where it holds, and which choice matters most."""

from __future__ import annotations

import warnings

import optuna
import pandas as pd
from optuna.distributions import BaseDistribution, IntDistribution
from optuna.importance import FanovaImportanceEvaluator

from infoatoms.experiment.claims.settings import VERDICTS
from infoatoms.experiment.claims.statistics import NEGLIGIBLE
from infoatoms.experiment.robustness.design import Factors, Setting, equivalents

TREES = 16


def shares(trials: pd.DataFrame) -> pd.DataFrame:
    """A row per claim: the share of all its trials with each verdict, and with an effect as predicted."""
    flags = pd.DataFrame({verdict: trials["verdict"] == verdict for verdict in VERDICTS})
    by_claim = flags.assign(as_predicted=trials["as_predicted"]).groupby(trials["claim"], sort=False)
    return by_claim.mean().assign(trials=by_claim.size()).reset_index()


def importances(factors: Factors, effects: list[tuple[Setting, float]]) -> dict[str, float]:
    """The share of the effect's variance over the space that each factor explains by itself (fANOVA).

    What is missing from 1 lies in interactions. Empty if the effect does not vary.
    """
    values = [effect for _, effect in effects]
    varying = {name: levels for name, levels in factors.items() if len(levels) > 1}
    if len(values) < 2 or max(values) - min(values) < NEGLIGIBLE:
        return {}
    # As numbered levels each choice weighs the same; one-hot coding would count impossible combinations.
    space: dict[str, BaseDistribution] = {
        name: IntDistribution(0, len(levels) - 1) for name, levels in varying.items()
    }
    study = optuna.create_study()
    study.add_trials(
        optuna.trial.create_trial(
            params={name: levels.index(each[name]) for name, levels in varying.items()},
            distributions=space,
            value=effect,
        )
        for setting, effect in effects
        for each in equivalents(setting, factors)
    )
    evaluator = FanovaImportanceEvaluator(n_trees=TREES, seed=0)
    with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
        return optuna.importance.get_param_importances(study, evaluator=evaluator, normalize=False)
