"""Calibration of `significant`, `given=`, `lag=`, `compare` and `analyze_over_time`, and of wide layers.

A search among subsets or times counts as one test, which is significant if it finds what is not there.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import signal, special

from benchmarks.bounds import LEVEL, N_SURROGATES
from benchmarks.systems import TIMES, UNITS, System
from infoatoms import information
from infoatoms.information import QUANTITIES, compare, discretize

OPTIONS = {"n_surrogates": N_SURROGATES, "interval": 1 - LEVEL}
analyze = partial(information.analyze, **OPTIONS)
NOTHING = dict.fromkeys(QUANTITIES, 0.0)


class Found(NamedTuple):
    """What a search found, in the form of an estimate."""

    p_value: float
    value: float = np.nan
    interval: tuple[float, float] = (-np.inf, np.inf)


class Question(NamedTuple):
    """`ask` gives estimates by name. Those whose truth is NaN are planted, and should be found."""

    ask: Callable[[np.random.Generator, str, int], Any]
    truth: dict[str, float]
    times: tuple[str, ...] = ("independent",)


def latents(rng: np.random.Generator, time: str, n_samples: int, count: int) -> tuple[np.ndarray, Any]:
    """(Samples, count) normal scores, and the episode ids that `analyze` is told."""
    episodes = TIMES[time].episodes(n_samples)
    return TIMES[time].latents(rng, count, episodes).T, episodes if episodes.any() else None


def flipped_xor(a: np.ndarray, b: np.ndarray, noise: np.ndarray, share: float) -> np.ndarray:
    return (a > 0) ^ (b > 0) ^ (special.ndtr(noise) < share)


def _searched(found: set, planted: set) -> dict[str, Found]:
    return {"planted": Found(float(not found & planted)), "others": Found(float(not found - planted))}


def one_pair(rng: np.random.Generator, time: str, seed: int) -> dict[str, Found]:
    """Among 4,950, and beside a unit that tells about the target by itself."""
    z, episodes = latents(rng, time, 1000 if time == "independent" else 5000, 101)
    target = flipped_xor(z[:, 0], z[:, 1], z[:, 100], 0.2)
    z[:, 2] += target
    found = set(analyze(z[:, :100], target, episodes=episodes, seed=seed).significant("synergy")["sources"])
    return _searched(found, {(0, 1)})


def sparse_units(rng: np.random.Generator, time: str, seed: int) -> dict[str, Found]:
    """Spike counts of very different rates, and a rare class."""
    z, episodes = latents(rng, time, 800, 41)
    counts = rng.poisson(np.geomspace(0.01, 2, 40) * np.exp(z[:, 1:] / 2))
    result = analyze(counts, z[:, 0] > 1.5, episodes=episodes, seed=seed)
    return {
        name: Found(float(all(result.significant(name, per=per).empty for per in ("subset", "unit"))))
        for name in QUANTITIES
    }


def wide_noise(rng: np.random.Generator, time: str, seed: int) -> Any:
    """Correlated ReLU units, from dense to nearly dead, of which the surrogates see a probe."""
    z, episodes = latents(rng, time, 1500, 42)
    units = np.maximum(z[:, 2:] + z[:, 1:2] - np.linspace(-1, 3, 40), 0)
    return analyze(units, discretize(z[:, 0], bins=5), episodes=episodes, seed=seed)


def wide_signal(rng: np.random.Generator, time: str, seed: int) -> Any:
    z, episodes = latents(rng, time, 2000, 31)
    return analyze((z[:, :1] + z[:, 1:]) / np.sqrt(2), z[:, 0] > 0, episodes=episodes, seed=seed)


def confound(
    rng: np.random.Generator, time: str, seed: int, units: str, is_real: bool, measure: str = "imin"
) -> Any:
    """The sources and the target follow the confound, and nothing else in common."""
    z, episodes = latents(rng, time, 1500, 4)
    given = z[:, 0] if is_real else discretize(z[:, 0]) - 1.5
    sources, target = UNITS[units](given[:, None] + z[:, 1:3] / 2), given + z[:, 3] / 2
    target = target if units == "Gaussian" else target > 0
    return analyze(sources, target, measure=measure, given=given, episodes=episodes, seed=seed)


def several_confounds(rng: np.random.Generator, time: str, seed: int, shape: str) -> Any:
    """ReLU units and a class that follow the sum of three columns, or real ones that follow a place field."""
    z, episodes = latents(rng, time, 2000, 6)
    if shape == "sum":
        given, noisy = z[:, :3], z[:, :3].sum(axis=1, keepdims=True) / np.sqrt(3) + 0.3 * z[:, 3:]
        sources, target = np.maximum(noisy[:, :2], 0), noisy[:, 2] > 0
    else:
        given = 2 * special.ndtr(z[:, :2]) - 1
        noisy = np.exp(-2 * np.sum(given**2, axis=1, keepdims=True)) + 0.1 * z[:, 3:]
        sources, target = noisy[:, :2], noisy[:, 2]
    return analyze(sources, target, given=given, episodes=episodes, seed=seed)


def quick_confound(rng: np.random.Generator, time: str, seed: int) -> Any:
    """It changes at every step, while the rest is slow."""
    (z, episodes), given = latents(rng, time, 1500, 3), rng.integers(4, size=1500)
    return analyze(
        z[:, :2] + given[:, None], z[:, 2] + given / 2 > 1, given=given, episodes=episodes, seed=seed
    )


def gated_xor(rng: np.random.Generator, time: str, seed: int) -> Any:
    """Only the condition tells which way round the gate is."""
    z, episodes = latents(rng, time, 2000, 4)
    target = flipped_xor(z[:, 0], z[:, 1], z[:, 3], 0.2) ^ (z[:, 2] > 0)
    return analyze(z[:, :2] > 0, target, given=z[:, 2] > 0, episodes=episodes, seed=seed)


def delayed_xor(rng: np.random.Generator, time: str, seed: int) -> Any:
    z, episodes = latents(rng, time, 2000, 3)
    target = np.roll(flipped_xor(*z.T, 0.2), 2)
    return analyze(z[:, :2] > 0, target, lag=2, episodes=episodes, seed=seed)


def two_layers(rng: np.random.Generator, time: str, seed: int, noise: float = 1.0) -> Any:
    """On the same samples. The second has so many times the noise of the first."""
    z, episodes = latents(rng, time, 1500, 7)
    layers = np.split(z[:, :1] + z[:, 1:] * np.repeat([1, noise], 3), 2, axis=1)
    return compare(*(analyze(layer, z[:, 0] > 0, episodes=episodes, seed=seed) for layer in layers))


def two_samples(rng: np.random.Generator, time: str, seed: int, rules: tuple[str, str], sizes: Any) -> Any:
    systems = (System(rule, "Gaussian", time, size) for rule, size in zip(rules, sizes, strict=True))
    return compare(*(analyze(**system.draw(rng), seed=seed) for system in systems))


def two_lists(rng: np.random.Generator, time: str, seed: int) -> Any:
    system = System("uneven sum", "discrete", time, 300)
    return compare(*([analyze(**system.draw(rng), n_surrogates=9) for _ in range(n)] for n in (3, 4)))


def window(rng: np.random.Generator, time: str, seed: int, correction: str) -> dict[str, Found]:
    """XOR at three of ten smooth steps, and a single informative unit at three others."""
    trials = signal.lfilter([0.6], [1, -0.8], rng.normal(size=(300, 2, 20)))[..., 10:]
    target = rng.random(300) < 0.5
    signs = np.where(target[:, None] ^ (trials[:, 0, :3] > 0), 1, -1)
    trials[:, 1, :3] = np.abs(trials[:, 1, :3]) * signs * np.where(rng.random((300, 3)) < 0.1, -1, 1)
    trials[:, 0, 6:9] += 2 * target[:, None]
    course = information.analyze_over_time(trials, target, correction=correction, seed=seed, **OPTIONS)
    return _searched(set(course.significant("synergy")["time"]), {0, 1, 2})


def no_window(rng: np.random.Generator, time: str, seed: int, correction: str) -> dict[str, Found]:
    z, _ = latents(rng, time, 300, 3)
    trials = z[:, 1:, None] + signal.lfilter([0.6], [1, -0.8], rng.normal(size=(300, 2, 8)))
    course = information.analyze_over_time(trials, z[:, 0] > 0, correction=correction, seed=seed, **OPTIONS)
    return {name: Found(course.p_values[name].min()) for name in QUANTITIES}


SEARCH = {"planted": np.nan, "others": 0.0}
NOISY_XOR = NOTHING | dict.fromkeys(
    ("synergy", "mutual_information"), 1 - special.entr([0.2, 0.8]).sum() / np.log(2)
)
SOME, ALL = ("independent", "short episodes"), ("independent", "trials", "short episodes", "slow series")
QUESTIONS = {
    "significant, one pair": Question(one_pair, SEARCH, SOME),
    "significant, sparse units": Question(sparse_units, NOTHING, ("independent", "trials", "slow series")),
    "wide, noise": Question(wide_noise, NOTHING, ALL),
    "wide, alike": Question(wide_signal, System("twelve alike", "Gaussian", "", 0).truth(), SOME),
    "given a class": Question(partial(confound, units="ReLU", is_real=False), NOTHING, ALL),
    "given a class, gaussian": Question(
        partial(confound, units="Gaussian", is_real=False, measure="gaussian"), NOTHING
    ),
    "given a quantity, gaussian": Question(
        partial(confound, units="Gaussian", is_real=True, measure="gaussian"), NOTHING, ALL[::3]
    ),
    "given a quantity": Question(partial(confound, units="Gaussian", is_real=True), NOTHING, ALL),
    "given a quantity, symbols": Question(partial(confound, units="discrete", is_real=True), NOTHING, ALL),
    **{
        f"given a {each}": Question(partial(several_confounds, shape=each), NOTHING, SOME)
        for each in ("sum", "place")
    },
    "given a quick class": Question(quick_confound, NOTHING, ALL[1:]),
    "given a gate": Question(gated_xor, NOISY_XOR, SOME),
    "lag": Question(delayed_xor, NOISY_XOR, SOME),
    "compare layers": Question(two_layers, NOTHING, SOME),
    "compare a noisier layer": Question(partial(two_layers, noise=1.4), {"mutual_information": np.nan}),
    "compare sizes": Question(partial(two_samples, rules=("sum",) * 2, sizes=(30, 2000)), NOTHING),
    "compare sizes, XOR": Question(
        partial(two_samples, rules=("XOR",) * 2, sizes=(300, 3000)), NOTHING, SOME
    ),
    "compare rules": Question(
        partial(two_samples, rules=("noisy XOR", "noise"), sizes=(2000, 2000)), {"synergy": np.nan}
    ),
    "compare seeds": Question(two_lists, NOTHING),
    **{
        f"over time, {each}": Question(partial(window, correction=each), SEARCH)
        for each in ("maximum", "cluster")
    },
    **{
        f"over time, noise, {each}": Question(partial(no_window, correction=each), NOTHING, times)
        for each, times in {"maximum": ("independent", "slow series"), "cluster": ("independent",)}.items()
    },
}
CASES = [(name, time) for name, question in QUESTIONS.items() for time in question.times]


def calibrate(case: tuple[str, str], repeats: int) -> pd.DataFrame:
    """As `benchmarks.calibration.calibrate`, for one of the `CASES`."""
    (name, time), question = case, QUESTIONS[case[0]]
    rng, rows = np.random.default_rng([repeats, *f"{name}{time}".encode()]), []
    runs = [question.ask(rng, time, seed) for seed in range(repeats)]
    for quantity, true in question.truth.items():
        estimates = [run[quantity] for run in runs]
        rows.append(
            {
                "system": f"{name}, {time}",
                "time": time,
                "repeats": repeats,
                "quantity": quantity,
                "truth": true,
                "error": np.mean([each.value - true for each in estimates]),
                "significant": np.mean([each.p_value <= LEVEL for each in estimates]),
                "covered": np.mean(
                    [not (true < each.interval[0] or true > each.interval[1]) for each in estimates]
                ),
                "width": np.mean([each.interval[1] - each.interval[0] for each in estimates]),
                "is_null": true == 0,
                "is_power": bool(np.isnan(true)),
            }
        )
    return pd.DataFrame(rows)
