"""False alarms, interval coverage and power of `analyze_dynamics`.

A system's true atoms, and which of them have no excess, are read from a sample 500 times as long.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from benchmarks.bounds import LEVEL, N_SURROGATES
from infoatoms import analyze_dynamics, phi_id

LONGER, NO_EXCESS = 500, 2e-4
OBSERVED = {
    "real": np.positive,
    "relu": lambda values: values.clip(0),
    "rare": lambda values: (values - 2).clip(0),
    "bits": lambda values: values > 0,
    "three symbols": lambda values: np.digitize(values, [-0.5, 0.5]),
    "heavy tails": np.sinh,
}
# The episodes' lengths. An evoked course is the same in all of them; an offset is each unit's own in each.
TIMES = {
    "one series": [1000],
    "few episodes": [250] * 4,
    "episodes": [50] * 20,
    "short episodes": [3] * 400,
    "uneven episodes with offsets": list(range(10, 70, 2)),
    "evoked course": [50] * 20,
    "few episodes, evoked course": [150] * 6,
    "trials cut from a series": [25] * 40,
}


class System(NamedTuple):
    """AR(1) units of unit variance, whose first two are coupled by a "drive" or a "common" input, or not."""

    time: str
    memory: float
    observed: str = "real"
    n_units: int = 2
    coupling: str = "no"

    def __str__(self) -> str:
        units = f"{self.n_units} {self.observed} AR({self.memory}) units"
        return f"ΦID, {units}, {self.coupling} coupling, {self.time}"

    @property
    def measure(self) -> str:
        kinds = {"bits": "mmi", "three symbols": "mmi", "heavy tails": "plain_gaussian"}
        return kinds.get(self.observed, "gaussian")

    def draw(self, rng: np.random.Generator, copies: int = 1) -> dict[str, Any]:
        lengths = np.array(TIMES[self.time] * copies)
        runs = lengths.sum(keepdims=True) if "cut" in self.time else lengths
        noise = rng.normal(size=(len(runs), runs.max() + 1, self.n_units + 1))
        noise[:, 1:] *= np.sqrt(1 - self.memory**2)
        units = lfilter([1], [1, -self.memory], noise, axis=1)
        if self.coupling == "drive":
            units[:, 1:, 1] = 0.8 * units[:, 1:, 1] + 0.6 * units[:, :-1, 0]
        if self.coupling == "common":
            units[..., :2] = np.sqrt(0.5) * (units[..., :2] + units[..., -1:])
        if "offsets" in self.time:
            units += rng.normal(size=(len(runs), 1, self.n_units + 1))
        if "evoked" in self.time:
            units += 1.5 * np.sin(np.arange(runs.max() + 1) / 4)[:, None]
        states = units[:, 1:, :-1][np.arange(runs.max()) < runs[:, None]]
        episodes = np.arange(len(lengths)).repeat(lengths)
        return {"states": OBSERVED[self.observed](states), "episodes": episodes, "measure": self.measure}

    def truth(self, rng: np.random.Generator) -> tuple[dict[str, float], dict[str, float]]:
        """The first pair's atoms, and their excess."""
        data = self._replace(n_units=2).draw(rng, LONGER)
        atoms = phi_id(**data).atoms
        if self.coupling == "no":
            return atoms, dict.fromkeys(atoms, 0.0)
        data["states"][:, 1] = np.roll(data["states"][:, 1], sum(TIMES[self.time]))
        return atoms, {atom: atoms[atom] - chance for atom, chance in phi_id(**data).atoms.items()}


SYSTEMS = [
    *(System(time, 0.7, n_units=n_units) for time in TIMES for n_units in (2, 24)),
    *(System("one series", 0.7, observed, 8) for observed in OBSERVED if observed != "real"),
    *(System("one series", memory, n_units=n_units) for memory in (0.0, 0.9) for n_units in (2, 24)),
    System("one series", 0.99, n_units=24),
    System("trials cut from a series", 0.98, n_units=24),
    System("evoked course", 0.7, "bits"),
    *(System("one series", 0.0, observed, coupling="drive") for observed in ("real", "bits")),
    *(System(time, 0.7, coupling="common") for time in ("one series", "episodes")),
    System("one series", 0.7, coupling="drive"),
    System("one series", 0.7, n_units=100, coupling="drive"),
]


def calibrate(system: System, repeats: int) -> pd.DataFrame:
    """A row per atom's mean, and rows for how often `significant` lists a pair."""
    rng = np.random.default_rng([repeats, *str(system).encode()])
    (truth, excess), outcomes = system.truth(rng), []
    is_planted = system.coupling != "no" and system.n_units > 2
    for seed in range(repeats):
        run = analyze_dynamics(**system.draw(rng), n_surrogates=N_SURROGATES, interval=1 - LEVEL, seed=seed)
        for atom, true in {} if is_planted else truth.items():
            each, is_null = run[atom], abs(excess[atom]) < NO_EXCESS
            is_power = not is_null and atom == ("r->r" if system.memory else "x->y")
            low, high = each.interval
            numbers = true, each.value - true, each.p_value <= LEVEL, low <= true <= high, high - low
            outcomes.append((atom, is_null, is_power, *numbers))
        for atom in ("s->s", "r->r") if system.n_units > 2 else ():
            found = set(run.significant(atom).sources)
            is_false = bool(found - {(0, 1)} if is_planted else found)
            outcomes.append(
                (f"{atom} of any uncoupled pair", True, False, 0.0, np.nan, is_false, np.nan, np.nan)
            )
            if is_planted and atom == "s->s":
                numbers = excess[atom], np.nan, (0, 1) in found, np.nan, np.nan
                outcomes.append((f"{atom} of the planted pair", False, True, *numbers))
    keys, columns = ["quantity", "is_null", "is_power"], ["truth", "error", "significant", "covered", "width"]
    rates = pd.DataFrame(outcomes, columns=keys + columns).set_index(keys).astype(float)
    rates = rates.groupby(keys, sort=False).mean().reset_index()
    return rates.assign(system=str(system), time=system.time, repeats=repeats)[
        ["system", "time", "repeats", "quantity", *columns, "is_null", "is_power"]
    ]
