"""The test and the interval of one quantity, which always agree on whether it is zero."""

from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from infoatoms.errors import InputError
from infoatoms.information.measures.decomposition import NEGLIGIBLE_BITS


class Bracket(NamedTuple):
    """The least and greatest estimate that the bias leaves open, and `Halves.differences` for the noise.

    `unseen` is a standard error for events too rare for the sample to show.
    """

    low: float
    high: float
    differences: np.ndarray
    unseen: float = 0.0

    @property
    def standard_error(self) -> float:
        return float(np.sqrt(np.mean(self.differences**2)))

    def score(self, unseen: float, is_signed: bool) -> float:
        """Its distance from zero in standard errors. Only a signed quantity can be below zero."""
        distance = max(self.low, -self.high) if is_signed else self.low
        error = max(np.hypot(self.standard_error, unseen), NEGLIGIBLE_BITS)
        return distance / error if distance > NEGLIGIBLE_BITS else 0.0

    def p_value(self, unseen: float, is_signed: bool) -> float:
        """The level at which `interval` would reach zero."""
        from scipy.special import stdtr

        return 2 * float(stdtr(len(self.differences), -self.score(unseen, is_signed)))

    def interval(self, unseen: float, confidence: float) -> tuple[float, float]:
        """Student's interval."""
        from scipy.special import stdtrit

        margin = stdtrit(len(self.differences), (1 + confidence) / 2) * np.hypot(self.standard_error, unseen)
        return float(self.low - margin), float(self.high + margin)


def check_confidence(interval: Any) -> float | None:
    """The level of the intervals that were asked for, if any."""
    if interval is None or isinstance(interval, bool):
        return 0.95 if interval else None
    if not isinstance(interval, Real) or not 0 < float(interval) < 1:
        raise InputError(f"interval is a confidence level between 0 and 1, such as 0.95, not {interval!r}.")
    return float(interval)


def surrogate_p_value(observed: float, null: np.ndarray) -> float:
    """The share of the surrogates, and the data among them, that reach the observed value."""
    return (1 + int(np.count_nonzero(null >= observed - NEGLIGIBLE_BITS))) / (1 + len(null))


def chance_band(null: np.ndarray) -> tuple[float, float]:
    """The middle 95% of the surrogates' values."""
    low, high = np.quantile(null, [0.025, 0.975]).tolist()
    return low, high


def rare_event_error(n_independent: float) -> float:
    """The bits that one event in so many can tell, which a sample may not have shown."""
    return float(np.log2(n_independent) / n_independent)


def rejects(p_value: float, confidence: float) -> bool:
    """Whether a test rejects at the level that goes with an interval."""
    return p_value <= round(1 - confidence, 12)


def lacks_surrogates(of_surrogates: float, own: float, n_surrogates: int, confidence: float) -> bool:
    """Whether of two tests only the surrogates' fails, and only as they are too few to reject anything."""
    is_least = of_surrogates == 1 / (1 + n_surrogates)
    return is_least and rejects(own, confidence) and not rejects(of_surrogates, confidence)


def agreeing(interval: tuple[float, float], is_significant: bool, is_negative: bool) -> tuple[float, float]:
    """The interval without zero if the test rejects it, and otherwise with it."""
    low, high = interval
    if not is_significant:
        return min(low, 0.0), max(high, 0.0)
    if is_negative:
        return low, min(high, -NEGLIGIBLE_BITS)
    return max(low, NEGLIGIBLE_BITS), max(high, NEGLIGIBLE_BITS)
