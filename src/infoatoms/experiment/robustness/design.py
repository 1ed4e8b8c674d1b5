"""Which settings a sweep tries: an even sample of architectures, crossed with one of analyses."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.trial import FrozenTrial

from infoatoms.experiment.robustness.settings import Space

FITTED = "fitted"  # the range of a binning that is fitted to the activations
Level = str | int | float
Setting = dict[str, Level]
Factors = Mapping[str, Sequence[Level]]

optuna.logging.set_verbosity(optuna.logging.WARNING)


def label(choice: Any) -> Level:
    """A choice as Optuna and the tables hold it."""
    if isinstance(choice, list | dict | None):
        return json.dumps(choice)
    return f"{choice[0]:g} to {choice[1]:g}" if isinstance(choice, tuple) else choice


def factors_of(*spaces: Space) -> dict[str, list[Level]]:
    return {name: list(map(label, choices)) for space in spaces for name, choices in space.choices.items()}


def canonical(setting: Mapping[str, Level]) -> Setting:
    """Only fixed edges have a range, so other settings that differ in it alone are one setting."""
    return {**setting, "range": FITTED} if setting.get("method", "edges") != "edges" else dict(setting)


def equivalents(setting: Setting, factors: Factors) -> list[Setting]:
    """The combinations of `factors` whose canonical form is `setting`."""
    fitted = setting.get("range") == FITTED
    return [{**setting, "range": each} for each in factors["range"]] if fitted else [setting]


def without_repeats(settings: Iterable[Setting]) -> list[Setting]:
    return list({tuple(setting.items()): setting for setting in settings}.values())


def distributions(factors: Factors) -> dict[str, BaseDistribution]:
    return {name: CategoricalDistribution(levels) for name, levels in factors.items()}


class EvenSampler(optuna.samplers.BaseSampler):
    """Takes next the setting that shares fewest choices, and pairs of choices, with the trials so far.

    It never looks at an outcome. Optuna's own samplers either chase the best value, or need the whole grid.
    """

    def __init__(self, factors: Factors) -> None:
        self.factors = factors
        grid = (dict(zip(factors, levels, strict=True)) for levels in product(*factors.values()))
        self.settings = without_repeats(map(canonical, grid))
        self._levels = np.array([[str(level) for level in setting.values()] for setting in self.settings])
        self._overlap = np.zeros(len(self.settings))

    def infer_relative_search_space(
        self, study: optuna.Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        return distributions(self.factors)

    def sample_relative(
        self, study: optuna.Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        chosen = int(self._overlap.argmin())
        self._overlap += (self._levels == self._levels[chosen]).sum(axis=1) ** 2
        self._overlap[chosen] = np.inf
        return equivalents(self.settings[chosen], self.factors)[0]

    def sample_independent(
        self, study: optuna.Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        raise ValueError(f"{param_name} is not among the sampler's factors")


def even_sample(space: Space) -> list[Setting]:
    """Distinct settings of a space, starting with the first choice of each factor."""
    factors = factors_of(space)
    sampler = EvenSampler(factors)
    if space.sample is None or space.sample >= len(sampler.settings):
        return sampler.settings
    study = optuna.create_study(sampler=sampler)
    return [canonical(study.ask(distributions(factors)).params) for _ in range(space.sample)]


def crossed(architectures: Space, analyses: Space) -> list[Setting]:
    return [first | second for first, second in product(even_sample(architectures), even_sample(analyses))]
