"""Effects over seeds: bootstrap intervals, tests of a difference or of sameness, and Holm's rule."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import stats

NEGLIGIBLE = 1e-9
RESAMPLES = 5000


@dataclass(frozen=True)
class Hypothesis:
    expect: Literal["above", "below", "same"]
    baseline: float = 0.0
    margin: float | None = None

    def admits(self, value: float) -> bool:
        """Whether an effect of this size is what the claim predicts. A tie is no difference."""
        gap = value - self.baseline
        return {"above": gap, "below": -gap, "same": (self.margin or 0) - abs(gap)}[self.expect] > NEGLIGIBLE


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


def contrast(
    values: np.ndarray, signs: Sequence[int], hypothesis: Hypothesis, level: float, resamples: int = RESAMPLES
) -> Effect:
    """The signed sum of the column means of `values`, which is (seeds, terms), NaN for an absent seed.

    The variance is summed over seeds, so the test is the paired t-test if the terms share all their seeds,
    Welch's (with the smaller group's degrees of freedom) if they share none, and in between otherwise.
    """
    present = ~np.isnan(values)
    counts, means = present.sum(axis=0), np.nanmean(values, axis=0)
    n, value = int(counts.min()), float(means @ signs)
    shares = np.where(present, values - means, 0) / np.sqrt(counts * (counts - 1)) @ signs
    error = float(np.linalg.norm(shares))
    if error < NEGLIGIBLE:
        return _without_variation(value, n, hypothesis)
    # At the edge of a margin no symmetry protects the t-test from skew, as it does at zero difference.
    skew = float(np.sum((shares / error) ** 3)) if hypothesis.expect == "same" else 0.0

    def tails(null: float) -> tuple[float, float]:
        t = (value - null) / error
        # Hall (1992), J. R. Stat. Soc. B 54:221. The more cautious of the two statistics is used.
        adjusted = t + skew * t**2 / 3 + skew**2 * t**3 / 27 + skew / 6
        return stats.t.sf(min(t, adjusted), n - 1), stats.t.cdf(max(t, adjusted), n - 1)

    interval = _bootstrap(len(values), lambda seeds: np.nanmean(values[seeds], -2) @ signs, level, resamples)
    standardised = (value - hypothesis.baseline) / (error * math.sqrt(n))
    return Effect(value, interval, standardised, n, hypothesis.admits(value), *_p_values(tails, hypothesis))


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
    return Effect(value, interval, None, n, hypothesis.admits(value), *_p_values(tails, hypothesis))


def rank_correlation(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Along the last axis; NaN where either side is constant. Rounding noise does not break ties."""
    x, y = (stats.rankdata(side.round(9), axis=-1) - (side.shape[-1] + 1) / 2 for side in (x, y))
    with np.errstate(invalid="ignore"):
        return (x * y).sum(-1) / np.sqrt((x * x).sum(-1) * (y * y).sum(-1))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false rejection in the family stays under the level (Holm 1979).

    >>> holm([0.01, 0.04, 0.03])
    [0.03, 0.06, 0.06]
    """
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1).tolist()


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


def _without_variation(value: float, n: int, hypothesis: Hypothesis) -> Effect:
    """Every seed gives the same number, so this is a sign test."""
    holds = hypothesis.admits(value)
    p_values = (2 * 0.5**n, 1.0) if holds else (1.0, 2 * 0.5**n)
    return Effect(value, (value, value), None, n, holds, *p_values)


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
