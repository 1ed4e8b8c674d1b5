"""Effects over seeds: bootstrap intervals, tests of a difference or of sameness, and Holm's rule."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
from scipy import special, stats

from infoatoms.information.inference.multiplicity import adjusted
from infoatoms.information.inference.seeds import NEGLIGIBLE as NEGLIGIBLE
from infoatoms.information.inference.seeds import over_seeds

RESAMPLES = 5000
MIN_SEEDS = 5
EXCEPTIONS = 0.1  # the share of seeds that may depart from a tie, for the sign test to apply


@dataclass(frozen=True)
class Hypothesis:
    """What a claim predicts of its effect."""

    expect: Literal["above", "below", "same"]
    baseline: float = 0.0
    margin: float | None = None

    def lead(self, value: float) -> float:
        """How far inside the predicted range an effect lies; negative if it is outside."""
        gap = value - self.baseline
        return {"above": gap, "below": -gap, "same": (self.margin or 0) - abs(gap)}[self.expect]

    def admits(self, value: float) -> bool:
        """Whether an effect of this size is what the claim predicts. A tie is no difference."""
        return self.lead(value) > NEGLIGIBLE


@dataclass(frozen=True)
class Effect:
    """An estimate and the evidence on it. Each p-value is a doubled tail, to match a two-sided interval."""

    value: float
    interval: tuple[float, float]
    standardised: float | None  # in standard deviations between seeds (Cohen's d), from the baseline
    n_seeds: int  # behind the term that has fewest
    as_predicted: bool
    p_for: float
    p_against: float
    by_seed: tuple[float, ...]  # their mean is the value
    ties: int = 0  # the seeds that are exactly at the baseline, where others are not
    seeds: tuple[int, ...] = ()  # those of `by_seed`
    partial_seeds: tuple[int, ...] = ()  # those that lack a term, whose mean stands in


def contrast(
    values: np.ndarray, signs: Sequence[int], hypothesis: Hypothesis, level: float, resamples: int = RESAMPLES
) -> Effect:
    """The effect of `over_seeds`, where `values` is (seeds, terms), NaN for an absent seed."""
    value, error, n, p_values = _test_of_means(values, signs, hypothesis)
    by_seed = tuple((_filled(values, np.nanmean) @ signs).tolist())
    if error < NEGLIGIBLE:
        return Effect(value, (value, value), None, n, hypothesis.admits(value), *p_values, by_seed)
    interval = _bootstrap(len(values), lambda seeds: np.nanmean(values[seeds], -2) @ signs, level, resamples)
    standardised = (value - hypothesis.baseline) / (error * math.sqrt(n))
    effect = Effect(value, interval, standardised, n, hypothesis.admits(value), *p_values, by_seed)
    return _widened(_with_ties(effect, values, signs, hypothesis), level)


def _widened(effect: Effect, level: float) -> Effect:
    """Stretch the bootstrap's percentiles about the estimate, to the coverage of Student's interval.

    Resampling takes the spread of the seeds as known, and divides by n in the place of n - 1.
    """
    n, value, (low, high) = effect.n_seeds, effect.value, effect.interval
    factor = math.sqrt(n / (n - 1)) * float(special.stdtrit(n - 1, level / 2) / special.ndtri(level / 2))
    return replace(effect, interval=(value + factor * (low - value), value + factor * (high - value)))


def _filled(values: np.ndarray, typical: Callable[..., np.ndarray]) -> np.ndarray:
    return np.where(np.isnan(values), typical(values, axis=0), values)


def _test_of_means(
    values: np.ndarray, signs: Sequence[int], hypothesis: Hypothesis
) -> tuple[float, float, int, tuple[float, float]]:
    """The contrast, its standard error, its seeds, and the p-values for and against."""
    means = over_seeds(values, signs)
    value, error, n = means.value, means.error, means.n_seeds
    if error < NEGLIGIBLE:  # every seed gives the same number
        p_value = _sign_test(0, n)
        return value, error, n, (p_value, 1.0) if hypothesis.admits(value) else (1.0, p_value)
    # At the edge of a margin no symmetry protects the t-test from skew, as it does at zero difference.
    skew = float(np.sum((means.shares / error) ** 3)) if hypothesis.expect == "same" else 0.0
    return value, error, n, _p_values(partial(means.tails, skew=skew), hypothesis)


def _with_ties(effect: Effect, values: np.ndarray, signs: Sequence[int], hypothesis: Hypothesis) -> Effect:
    """Count seeds that are exactly at the baseline as evidence of no effect.

    To a t-test they are noise, so that one stray seed would undo the verdict of any number of ties. No
    further tie can weaken either test here: the sign test, and the t-test of the seeds that do not tie.
    """
    present = ~np.isnan(values)
    by_seed = (_filled(values, np.nanmedian) @ signs)[present[:, present.sum(axis=0).argmin()]]
    if not (tied := np.abs(by_seed - hypothesis.baseline) < NEGLIGIBLE).any():
        return effect
    is_sameness = hypothesis.expect == "same"
    p_value = effect.p_for if is_sameness else effect.p_against
    if present.all() and not is_sameness:
        p_value = 1.0  # the t-test of all seeds is the one that ties dilute
    if present.all() and (~tied).sum() >= MIN_SEEDS:
        p_for, p_against = _test_of_means(values[~tied], signs, hypothesis)[-1]
        p_value = min(p_value, p_for if is_sameness else p_against)
    exceptions = sum(hypothesis.admits(each) != is_sameness for each in by_seed)
    # A few large exceptions can carry the mean out of a margin.
    is_contained = not is_sameness or all(map(hypothesis.admits, effect.interval))
    if exceptions <= EXCEPTIONS * len(by_seed) and is_contained:
        p_value = min(p_value, _sign_test(exceptions, len(by_seed)))
    effect = replace(effect, ties=int(tied.sum()))
    return replace(effect, p_for=p_value) if is_sameness else replace(effect, p_against=p_value)


def _sign_test(exceptions: int, n: int) -> float:
    """The doubled chance of so few exceptions among `n` seeds, if they were as common as the rule."""
    return min(1.0, 2 * float(stats.binom.cdf(exceptions, n, 0.5)))


def correlation(
    x: np.ndarray, y: np.ndarray, hypothesis: Hypothesis, level: float, resamples: int = RESAMPLES
) -> Effect:
    """Spearman's correlation across seeds, averaged over the rows of `x` and `y`, which are (strata, seeds).

    It is tested on Fisher's scale with Bonett and Wright's variance, which errs high for several strata.
    """
    n, value = x.shape[1], float(rank_correlation(x, y).mean())
    error = math.sqrt((1 + value**2 / 2) / (n - 3))
    rarest = math.exp(-math.lgamma(n + 1))  # a perfect ranking is still one of only n! orders

    def tails(null: float) -> tuple[float, float]:
        z = (math.atanh(np.clip(value, NEGLIGIBLE - 1, 1 - NEGLIGIBLE)) - math.atanh(null)) / error
        return max(stats.norm.sf(z), rarest), max(stats.norm.cdf(z), rarest)

    def resampled(seeds: np.ndarray) -> np.ndarray:
        return np.nanmean(rank_correlation(x[:, seeds], y[:, seeds]), axis=0)

    interval = _bootstrap(n, resampled, level, resamples)
    by_seed = tuple((_standard_ranks(x) * _standard_ranks(y)).mean(axis=0).tolist())
    return Effect(value, interval, None, n, hypothesis.admits(value), *_p_values(tails, hypothesis), by_seed)


def rank_correlation(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Along the last axis; NaN where either side is constant."""
    return (_standard_ranks(x) * _standard_ranks(y)).mean(axis=-1)


def _standard_ranks(values: np.ndarray) -> np.ndarray:
    """With mean 0 and variance 1 along the last axis. Rounding noise does not break ties."""
    ranks = stats.rankdata(values.round(9), axis=-1) - (values.shape[-1] + 1) / 2
    with np.errstate(invalid="ignore"):
        return ranks / np.sqrt((ranks * ranks).mean(axis=-1, keepdims=True))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false rejection in the family stays under the level (Holm 1979).

    >>> holm([0.01, 0.04, 0.03])
    [0.03, 0.06, 0.06]
    """
    return adjusted(np.array(p_values, float), "fwer").tolist()


def _p_values(tails: Callable[[float], tuple[float, float]], hypothesis: Hypothesis) -> tuple[float, float]:
    """For and against. `tails(null)` gives the p-values of being above `null` and of being below it."""
    baseline, margin = hypothesis.baseline, hypothesis.margin
    if margin is None:
        above, below = tails(baseline)
        p_for, p_against = (above, below) if hypothesis.expect == "above" else (below, above)
    else:  # two one-sided tests
        (above_low, below_low), (above_high, below_high) = tails(baseline - margin), tails(baseline + margin)
        p_for, p_against = max(above_low, below_high), min(below_low, above_high)
    return min(1.0, 2 * float(p_for)), min(1.0, 2 * float(p_against))


def _bootstrap(
    n_seeds: int, statistic: Callable[[np.ndarray], np.ndarray], level: float, resamples: int
) -> tuple[float, float]:
    """A percentile interval from resampling whole seeds. Resamples that lose a term are left out."""
    generator, batch = np.random.default_rng(0), max(1, 200_000 // n_seeds)
    sizes = [min(batch, resamples - done) for done in range(0, resamples, batch)]
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        draws = np.concatenate(
            [statistic(generator.integers(n_seeds, size=(size, n_seeds))) for size in sizes]
        )
    low, high = np.nanquantile(draws, [level / 2, 1 - level / 2])
    return float(low), float(high)
