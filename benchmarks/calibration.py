"""False alarms, interval coverage and power of `analyze` at its defaults, on systems whose atoms are known.

`python -m benchmarks.calibration 100` runs fewer repeats. It exits with 1 if a bound is broken.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.systems import TIMES, UNITS, System, crossed_systems
from infoatoms.information import QUANTITIES, analyze

LEVEL = 0.05
MOST_FALSE_ALARMS, LEAST_COVERAGE, LEAST_POWER = 0.08, 0.9, 0.8
POWER_SYSTEMS = [System("noisy XOR", units, "independent", 1000) for units in UNITS]


def calibrate(system: System, repeats: int, **options: object) -> pd.DataFrame:
    """A row per quantity: its truth, the mean error, and how often it was significant and covered."""
    rng, truth = np.random.default_rng(list(str(system).encode())), system.truth()
    runs = [analyze(**system.draw(rng), interval=1 - LEVEL, seed=seed, **options) for seed in range(repeats)]
    rows = []
    for quantity in QUANTITIES:
        estimates, true = [getattr(run, quantity) for run in runs], truth[quantity]
        rows.append(
            {
                "system": str(system),
                "time": system.time,
                "quantity": quantity,
                "truth": true,
                "error": np.mean([each.value - true for each in estimates]),
                "significant": np.mean([each.p_value <= LEVEL for each in estimates]),
                "covered": np.mean([each.interval[0] <= true <= each.interval[1] for each in estimates]),
                "width": np.mean([each.interval[1] - each.interval[0] for each in estimates]),
            }
        )
    return pd.DataFrame(rows)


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


def main(repeats: int = 300) -> None:
    systems = list(dict.fromkeys(crossed_systems() + POWER_SYSTEMS))
    with ProcessPoolExecutor() as pool:
        table = pd.concat(pool.map(partial(calibrate, repeats=repeats), systems), ignore_index=True)
    is_planted = table["system"].isin(map(str, POWER_SYSTEMS)) & (table["quantity"] == "synergy")
    is_missed = (
        ((table["truth"] == 0) & (table["significant"] >= MOST_FALSE_ALARMS))
        | (table["covered"] < LEAST_COVERAGE)
        | (is_planted & (table["significant"] < LEAST_POWER))
    )
    for title, part in (
        ("Every system", table.drop(columns="time")),
        (f"{len(systems)} systems, {repeats} repeats each", summary(table)),
        ("Power", table[is_planted]),
        (f"Outside the bounds: {is_missed.sum()} of {len(table)}", table[is_missed]),
    ):
        print(f"\n### {title}\n\n{part.to_string(float_format='{:.3f}'.format)}")
    sys.exit(int(is_missed.any()))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
