"""The bounds that every test and interval must keep, and which rows of a calibration's table break them."""

from collections.abc import Callable

import pandas as pd

LEVEL, N_SURROGATES = 0.05, 59
MOST_FALSE_ALARMS, LEAST_COVERAGE, LEAST_POWER = 0.08, 0.9, 0.8


def misses(rows: pd.DataFrame, margin: float = 0.0) -> pd.Series:
    """Which rows break a bound, or come within `margin` of it."""
    return (
        (rows["is_null"] & (rows["significant"] >= MOST_FALSE_ALARMS - margin))
        | (rows["covered"] < LEAST_COVERAGE + margin)
        | (rows["is_power"] & (rows["significant"] < LEAST_POWER + margin))
    )


def closely(calibrate: Callable[[int], pd.DataFrame], repeats: int) -> pd.DataFrame:
    """A rate from few repeats is noisy, so a system near a bound is run afresh with five times as many."""
    rows = calibrate(repeats)
    return calibrate(5 * repeats) if misses(rows, 0.01).any() else rows
