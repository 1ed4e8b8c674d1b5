"""A contrast of means over seeds, which `compare` and the claims both test by Student's t."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

NEGLIGIBLE = 1e-9


class Contrast(NamedTuple):
    """A signed sum of means, each seed's share of its error, and the fewest seeds behind a term."""

    value: float
    shares: np.ndarray
    n_seeds: int

    @property
    def error(self) -> float:
        return float(np.linalg.norm(self.shares))

    def tails(self, null: float, skew: float = 0.0) -> tuple[float, float]:
        """The p-values of being above `null` and of being below it."""
        from scipy.special import stdtr

        t = (self.value - null) / self.error
        # Hall (1992), J. R. Stat. Soc. B 54:221. The statistic that says less is used.
        adjusted = t + skew * t**2 / 3 + skew**2 * t**3 / 27 + skew / 6
        above, below = stdtr(self.n_seeds - 1, [-min(t, adjusted), max(t, adjusted)]).tolist()
        return above, below

    def p_value(self) -> float:
        """Of any difference from zero. If every seed gives the same number, this is a sign test."""
        if self.error < NEGLIGIBLE:
            return 1.0 if abs(self.value) < NEGLIGIBLE else 2 * 0.5**self.n_seeds
        return 2 * min(self.tails(0.0))

    def interval(self, confidence: float) -> tuple[float, float]:
        from scipy.special import stdtrit

        margin = float(stdtrit(self.n_seeds - 1, (1 + confidence) / 2)) * self.error
        return self.value - margin, self.value + margin


def over_seeds(values: np.ndarray, signs: Sequence[int]) -> Contrast:
    """The signed sum of the column means of `values`, which is (seeds, terms), NaN for an absent seed.

    The variance is summed over seeds, so the test is the paired t-test if the terms share all their seeds,
    Welch's (with the smaller group's degrees of freedom) if they share none, and in between otherwise.
    """
    present = ~np.isnan(values)
    counts, means = present.sum(axis=0), np.nanmean(values, axis=0)
    shares = np.where(present, values - means, 0) / np.sqrt(counts * (counts - 1)) @ signs
    return Contrast(float(means @ signs), shares, int(counts.min()))
