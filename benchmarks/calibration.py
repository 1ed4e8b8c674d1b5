"""False alarms, interval coverage and power of `analyze`, on systems whose atoms are known.

A rate from 100 repeats is itself noisy, so a system that comes near a bound is run afresh with five times as
many, and judged by those. The exit status is 1 if a bound is then broken.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.systems import TIMES, UNITS, System, crossed_systems
from infoatoms.information import QUANTITIES, analyze

LEVEL, N_SURROGATES = 0.05, 59
MOST_FALSE_ALARMS, LEAST_COVERAGE, LEAST_POWER = 0.08, 0.9, 0.8
POWER_SYSTEMS = [System("noisy XOR", units, "independent", 1000) for units in UNITS]


def calibrate(system: System, repeats: int, **options: object) -> pd.DataFrame:
    """A row per quantity: its truth, the mean error, and how often it was significant and covered."""
    rng, truth = np.random.default_rng([repeats, *str(system).encode()]), system.truth()
    runs = [analyze(**system.draw(rng), interval=1 - LEVEL, seed=seed, **options) for seed in range(repeats)]
    rows = []
    for quantity in QUANTITIES:
        estimates, true = [getattr(run, quantity) for run in runs], truth[quantity]
        rows.append(
            {
                "system": str(system),
                "time": system.time,
                "repeats": repeats,
                "quantity": quantity,
                "truth": true,
                "error": np.mean([each.value - true for each in estimates]),
                "significant": np.mean([each.p_value <= LEVEL for each in estimates]),
                "covered": np.mean([each.interval[0] <= true <= each.interval[1] for each in estimates]),
                "width": np.mean([each.interval[1] - each.interval[0] for each in estimates]),
            }
        )
    return pd.DataFrame(rows)


def misses(table: pd.DataFrame, margin: float = 0.0) -> pd.Series:
    """Which rows break a bound, or come within `margin` of it."""
    return (
        ((table["truth"] == 0) & (table["significant"] >= MOST_FALSE_ALARMS - margin))
        | (table["covered"] < LEAST_COVERAGE + margin)
        | (is_power(table) & (table["significant"] < LEAST_POWER + margin))
    )


def is_power(table: pd.DataFrame) -> pd.Series:
    return table["system"].isin(map(str, POWER_SYSTEMS)) & (table["quantity"] == "synergy")


def calibrate_closely(system: System, repeats: int) -> pd.DataFrame:
    table = calibrate(system, repeats, n_surrogates=N_SURROGATES)
    return calibrate(system, 5 * repeats, n_surrogates=N_SURROGATES) if misses(table, 0.01).any() else table


def summary(table: pd.DataFrame) -> pd.DataFrame:
    """By course of time, the mean and the worst of each rate."""
    nulls, every = table[table["truth"] == 0].groupby("time")["significant"], table.groupby("time")
    columns = {
        "false alarms": nulls.mean(),
        "most": nulls.max(),
        "coverage": every["covered"].mean(),
        "least": every["covered"].min(),
        "mean absolute bias": table["error"].abs().groupby(table["time"]).mean(),
    }
    return pd.DataFrame(columns).loc[list(TIMES)]


def main(repeats: int = 100) -> None:
    systems = list(dict.fromkeys(crossed_systems() + POWER_SYSTEMS))
    with ProcessPoolExecutor() as pool:
        table = pd.concat(pool.map(partial(calibrate_closely, repeats=repeats), systems), ignore_index=True)
    is_missed = misses(table)
    for title, part in (
        ("Every system", table.drop(columns="time")),
        (f"{len(systems)} systems", summary(table)),
        ("Power", table[is_power(table)]),
        (f"Outside the bounds: {is_missed.sum()} of {len(table)}", table[is_missed]),
    ):
        print(f"\n### {title}\n\n{part.to_string(float_format='{:.3f}'.format)}")
    sys.exit(int(is_missed.any()))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
