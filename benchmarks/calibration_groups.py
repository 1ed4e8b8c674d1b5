"""False alarms, coverage and power of `analyze_interactions` and `search`, for `benchmarks.calibration`."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.bounds import LEVEL, N_SURROGATES
from benchmarks.systems import TIMES, UNITS
from infoatoms.information import analyze_interactions, search

POPULATION = 400_000
ALL = "o_information s_information total_correlation dual_total_correlation"
ALL_UNITS = {**UNITS, "rare spikes": lambda x: np.maximum(x - 1.75, 0), "binary": lambda x: x > 0}


class Rule(NamedTuple):
    """`make` takes (latents, samples) and gives variables. Those in `zero` are zero by construction."""

    make: Callable[[np.ndarray], Any]
    zero: str = ""
    n_latents: int = 4
    order: int = 3


RULES = {
    "noise": Rule(lambda z: z[:3], ALL),
    "noise, 8 units": Rule(lambda z: z, ALL, 8),
    "noise, order 5": Rule(lambda z: z, ALL, 5, 5),
    "pair and bystander": Rule(lambda z: [z[0], z[0] + z[1] / 2, z[2]], "o_information"),
    "two pairs": Rule(lambda z: [z[0], z[0] + z[1], z[2], z[2] + z[3]], "o_information", order=4),
    "sum": Rule(lambda z: [z[0], z[1], z[:3].sum(axis=0)]),
    "tight sum": Rule(lambda z: [z[0], z[1], z[0] + z[1] + z[2] / 5]),
    "copies": Rule(lambda z: z[0] + z[1:]),
    "noisy XOR": Rule(lambda z: [z[0], z[1], z[0] * z[1] * (z[2] + 0.85)]),
}
# The planted effects that must be found.
POWER = [
    (rule, units, "independent", 1000)
    for rule, units in (("sum", "Gaussian"), ("sum", "ReLU"), ("copies", "discrete"), ("noisy XOR", "binary"))
]
SYSTEMS = [
    *POWER,
    ("noise", "Gaussian", "independent", 50),
    ("noise", "rare spikes", "independent", 500),
    ("noise", "Gaussian", "slow series", 1000),
    ("noise", "discrete", "short episodes", 1000),
    ("noise", "ReLU", "uneven trials", 1000),
    ("noise", "heavy-tailed", "three episodes", 1000),
    ("noise, 8 units", "Gaussian", "independent", 500),
    ("noise, 8 units", "ReLU", "trials", 500),
    ("noise, order 5", "discrete", "independent", 1000),
    ("pair and bystander", "Gaussian", "independent", 500),
    ("pair and bystander", "ReLU", "slow series", 1000),
    ("pair and bystander", "discrete", "independent", 200),
    ("pair and bystander", "discrete", "slow series", 1000),
    ("two pairs", "discrete", "trials", 1000),
    ("sum", "Gaussian", "slow series", 1000),
    ("sum", "discrete", "short episodes", 1000),
    ("tight sum", "Gaussian", "independent", 500),
    ("copies", "ReLU", "three episodes", 1000),
]


class Search(NamedTuple):
    """`make` takes (latents, samples), and gives sources and any target. The first three hold `bits`."""

    make: Callable[[np.ndarray], tuple[np.ndarray, Any]]
    bits: float = 0.0
    by: str = "synergy"


def _parity(z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A fifth of the labels are flipped."""
    return z[1:] > 0, (z[1:4].prod(axis=0) > 0) ^ (z[0] > stats.norm.ppf(0.8))


# Three unit-variance copies that correlate 1/2 have 1/2 bit of total correlation; each shares log2(3/2) / 2.
_COPIES = 1 - 1.5 * np.log2(1.5)
SEARCHES = {
    "noise": Search(lambda z: (z[1:], z[0] > 0)),
    "binary noise": Search(lambda z: (z[1:] > 0, z[0] > 0)),
    "noise without a target": Search(lambda z: (z, None)),
    "sum": Search(lambda z: (z[1:], z[:4].sum(axis=0)), 0.5),
    "noisy parity": Search(_parity, 1 - stats.entropy([0.2, 0.8], base=2)),
    "copies without a target": Search(
        lambda z: (np.vstack((z[0] + z[1:4], z[4:])), None), _COPIES, "redundancy"
    ),
}
SEARCHED = [
    ("noise", "sorted by class"),
    ("binary noise", "slow series"),
    ("binary noise", "trials"),
    ("noise without a target", "slow series"),
    ("sum", "independent"),
    ("noisy parity", "independent"),
    ("copies without a target", "independent"),
]


def _draw(time: str, n_latents: int, n_samples: int, rng: np.random.Generator) -> tuple[np.ndarray, dict]:
    """Latents, and the options that go with them. A single series must be noticed."""
    episodes = TIMES[time].episodes(n_samples)
    options = {"episodes": episodes if episodes.any() else None, "n_surrogates": N_SURROGATES}
    return TIMES[time].latents(rng, n_latents, episodes), options | {"interval": 1 - LEVEL}


def _row(system: str, time: str, quantity: str, estimates: list, truths: Any, is_planted: bool) -> dict:
    values, p_values = np.transpose([(each.value, each.p_value) for each in estimates])
    low, high = np.transpose([each.interval for each in estimates])
    return {
        "system": system,
        "time": time,
        "repeats": len(estimates),
        "quantity": quantity,
        "truth": np.mean(truths),
        "error": np.mean(values - truths),
        "significant": np.mean(p_values <= LEVEL),
        "covered": np.mean((low <= truths) & (truths <= high)),
        "width": np.mean(high - low),
        "is_null": not np.any(truths),
        "is_power": is_planted,
    }


def calibrate_interactions(system: tuple[str, str, str, int], repeats: int) -> pd.DataFrame:
    """A row per quantity. What is not zero by construction is measured on a very large sample."""
    (name, units, time, n_samples), title = system, "interactions: " + ", ".join(map(str, system))
    rule, rng = RULES[name], np.random.default_rng([repeats, *title.encode()])

    def analyze(time: str, n_samples: int, **overrides: Any) -> Any:
        latents, options = _draw(time, rule.n_latents, n_samples, rng)
        return analyze_interactions(
            ALL_UNITS[units](np.transpose(rule.make(latents))), rule.order, **options | overrides
        )

    truths = dict.fromkeys(ALL.split(), 0.0)
    if rule.zero != ALL:
        population = analyze("independent", POPULATION, n_surrogates=1, surrogates="permutation")
        truths |= {each: population[each].value for each in truths if each not in rule.zero.split()}
    runs = [analyze(time, n_samples, seed=seed) for seed in range(repeats)]
    return pd.DataFrame(
        _row(title, time, each, [run[each] for run in runs], truth, system in POWER)
        for each, truth in truths.items()
    )


def calibrate_search(system: tuple[str, str], repeats: int) -> pd.DataFrame:
    """Three of 16 sources in 1,000 rows. The truth is that of the group found: zero, unless it is planted."""
    (name, time), title = system, "search: " + ", ".join(system)
    case, rng, groups = SEARCHES[name], np.random.default_rng([repeats, *title.encode()]), []
    for seed in range(repeats):
        latents, options = _draw(time, 17, 1000, rng)
        if time == "sorted by class":
            latents = latents[:, np.argsort(latents[0] > 0, kind="stable")]
        sources, target = case.make(latents)
        groups.append(search(sources.T, target, 3, case.by, seed=seed, **options))
    truths = np.array([case.bits * (group.sources == (0, 1, 2)) for group in groups])
    return pd.DataFrame([_row(title, time, groups[0].quantity, groups, truths, bool(case.bits))])
