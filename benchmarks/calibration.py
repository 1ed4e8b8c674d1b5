"""False alarms, interval coverage and power of the `analyze` family, on systems whose atoms are known.

The arguments are the number of repeats, and the families to run (default: all). The exit status is 1 if a
bound is broken.
"""

import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd

from benchmarks import calibration_dynamics, calibration_groups, calibration_questions
from benchmarks.bounds import LEVEL, N_SURROGATES, closely, misses
from benchmarks.systems import UNITS, System, crossed_systems
from infoatoms.information import QUANTITIES, analyze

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
                "is_null": true == 0,
                "is_power": system in POWER_SYSTEMS and quantity == "synergy",
            }
        )
    return pd.DataFrame(rows)


def families() -> dict[str, list[Callable[[int], pd.DataFrame]]]:
    """For each system of each family, a function from the number of repeats to its rows."""
    systems = dict.fromkeys(crossed_systems() + POWER_SYSTEMS)
    return {
        "analyze": [partial(calibrate, system, n_surrogates=N_SURROGATES) for system in systems],
        "questions": [partial(calibration_questions.calibrate, case) for case in calibration_questions.CASES],
        "dynamics": [partial(calibration_dynamics.calibrate, each) for each in calibration_dynamics.SYSTEMS],
        "groups": [
            *(
                partial(calibration_groups.calibrate_interactions, each)
                for each in calibration_groups.SYSTEMS
            ),
            *(partial(calibration_groups.calibrate_search, each) for each in calibration_groups.SEARCHED),
        ],
    }


def summary(table: pd.DataFrame, by: str) -> pd.DataFrame:
    """The mean and the worst of each rate."""
    nulls, every = table[table["is_null"]].groupby(by)["significant"], table.groupby(by)
    columns = {
        "systems": every["system"].nunique(),
        "false alarms": nulls.mean(),
        "most": nulls.max(),
        "coverage": every["covered"].mean(),
        "least": every["covered"].min(),
        "least power": table[table["is_power"]].groupby(by)["significant"].min(),
        "mean absolute bias": table["error"].abs().groupby(table[by]).mean(),
    }
    return pd.DataFrame(columns).loc[table[by].unique()]


def main(repeats: str = "100", *names: str) -> None:
    chosen = {name: systems for name, systems in families().items() if name in names or not names}
    with ProcessPoolExecutor() as pool:
        parts = {
            name: pool.map(partial(closely, repeats=int(repeats)), each) for name, each in chosen.items()
        }
        tables = [rows.assign(family=name) for name, part in parts.items() for rows in part]
    table = pd.concat(tables, ignore_index=True)
    is_missed = misses(table)
    for title, part in (
        ("Every system", table.drop(columns=["time", "family", "is_null", "is_power"])),
        ("analyze, by course of time", summary(table[table["family"] == "analyze"], "time")),
        ("By family", summary(table, "family")),
        (f"Outside the bounds: {is_missed.sum()} of {len(table)}", table[is_missed]),
    ):
        print(f"\n### {title}\n\n{part.to_string(float_format='{:.3f}'.format)}")
    sys.exit(int(is_missed.any()))


if __name__ == "__main__":
    main(*sys.argv[1:])
