"""Generated systems whose atoms are known: a rule, the kind of unit that shows it, and a course of time.

Every rule is a function of independent standard normal latents, which share the system's course of time.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy import signal, special, stats

from infoatoms.information import QUANTITIES, decompose, discretize

POPULATION = 2_000_000
RARE = 0.04


def _above(score: np.ndarray, variance: float, share: float) -> np.ndarray:
    """Whether a centred normal score is among the highest `share`."""
    return score > np.sqrt(variance) * special.ndtri(1 - share)


class Rule(NamedTuple):
    """`make` takes (latents, samples) and the share of the rarer class, and gives sources and a target."""

    make: Callable[[np.ndarray, float], tuple[Any, np.ndarray]]
    zero: str = ""  # the quantities that are zero by construction
    n_latents: int = 3


def _xor(z: np.ndarray, share: float) -> tuple[Any, np.ndarray]:
    """Balanced, this is XOR with 30% of labels flipped."""
    return z[:2], special.ndtr(z[2]) < 2 * share * np.where((z[0] > 0) ^ (z[1] > 0), 0.7, 0.3)


RULES = {
    "noise": Rule(lambda z, p: (z[:2], _above(z[2], 1, p)), " ".join(QUANTITIES)),
    "noise, 12 units": Rule(lambda z, p: (z[1:], _above(z[0], 1, p)), " ".join(QUANTITIES), 13),
    "XOR": Rule(lambda z, p: (z[:2], (z[0] > 0) ^ (z[1] > 0)), "redundancy unique"),
    "noisy XOR": Rule(_xor, "redundancy unique"),
    "AND": Rule(lambda z, p: (z[:2], (z[0] > 0) & (z[1] > 0)), "unique"),
    "sum": Rule(lambda z, p: (z[:2], _above(z.sum(axis=0), 3, p)), "unique"),
    "uneven sum": Rule(lambda z, p: (z[:2], _above(2 * z[0] + z[1] + z[2], 6, p))),
    "one of two": Rule(lambda z, p: (z[:2], _above(2 * z[0] + z[2], 5, p)), "synergy redundancy"),
    "one of twelve": Rule(lambda z, p: (z[1:], _above(z[0] + 2 * z[1], 5, p)), "synergy redundancy", 13),
    "twins": Rule(lambda z, p: (z[[0, 0]], _above(2 * z[0] + z[2], 5, p)), "synergy unique"),
    "twelve alike": Rule(lambda z, p: ((z[0] + z[1:]) / np.sqrt(2), _above(z[0], 1, p)), "unique", 13),
    "noisy twin": Rule(lambda z, p: ([z[0], z[0] + 0.3 * z[1]], _above(z[0], 1, min(p, 0.16))), "synergy"),
    "ten classes": Rule(
        lambda z, p: (z[:2], (10 * special.ndtr(z[0] + z[2] / 2)).astype(int)), "synergy redundancy"
    ),
    "real noise": Rule(lambda z, p: (z[:2], z[2]), " ".join(QUANTITIES)),
    "real sum": Rule(lambda z, p: (z[:2], z.sum(axis=0)), "unique"),
    "real one of two": Rule(lambda z, p: (z[:2], z[0] + z[2]), "synergy redundancy"),
    "class means": Rule(
        lambda z, p: (z[:2] + np.where(_above(z[2], 1, p), 1, -1), _above(z[2], 1, p)), "unique"
    ),
}

UNITS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "discrete": lambda x: np.digitize(x, [-0.8, 0, 0.8]),
    "Gaussian": lambda x: x,
    "ReLU": lambda x: np.maximum(x, 0),
    "heavy-tailed": lambda x: np.sinh(2 * x),
}


class Time(NamedTuple):
    """Each step correlates `memory` with the last. Episodes have `lengths` in turn, or are `count` in all."""

    memory: float = 0.0
    lengths: tuple[int, ...] = ()
    count: int = 1

    def episodes(self, n_samples: int) -> np.ndarray:
        lengths = np.resize(self.lengths or -(-n_samples // self.count), n_samples)
        return np.searchsorted(np.cumsum(lengths), np.arange(n_samples), "right")

    def latents(self, rng: np.random.Generator, n_latents: int, episodes: np.ndarray) -> np.ndarray:
        """A first-order autoregression that starts afresh in each episode."""
        noise, starts = rng.normal(size=(n_latents, len(episodes))), np.searchsorted(episodes, episodes)
        series = signal.lfilter([np.sqrt(1 - self.memory**2)], [1, -self.memory], noise)
        fresh = rng.normal(size=noise.shape) - series
        return series + fresh[:, starts] * self.memory ** (np.arange(len(episodes)) - starts)


TIMES = {
    "independent": Time(),
    "sorted by class": Time(),
    "trials": Time(1.0, (5,)),
    "uneven trials": Time(0.99, (2, 14, 5, 3, 26)),
    "short episodes": Time(0.9, (20,)),
    "three episodes": Time(0.9, count=3),
    "slow series": Time(0.95),
}


@dataclass(frozen=True)
class System:
    rule: str
    units: str
    time: str
    n_samples: int
    share: float = 0.5
    measure: str = "imin"

    def __str__(self) -> str:
        extras = ["rare class"] * (self.share == RARE) + [self.measure] * (self.measure != "imin")
        return ", ".join([self.rule, self.units, self.time, f"{self.n_samples:,}", *extras])

    def draw(self, rng: np.random.Generator) -> dict[str, Any]:
        """Arguments for `analyze`. It is told of several episodes, but must notice a single series."""
        rule, time = RULES[self.rule], TIMES[self.time]
        episodes = time.episodes(self.n_samples)
        sources, target = rule.make(time.latents(rng, rule.n_latents, episodes), self.share)
        order = np.argsort(target, kind="stable") if self.time == "sorted by class" else slice(None)
        return {
            "sources": UNITS[self.units](np.transpose(sources))[order],
            "target": target[order],
            "measure": self.measure,
            "episodes": episodes if episodes.any() else None,
        }

    def truth(self) -> dict[str, float]:
        """Each quantity in the population: in its quartile bins or, under the copula, without bins."""
        units = "Gaussian" if self.units == "heavy-tailed" else self.units  # ranks are all that matters
        atoms = _population_atoms(self.rule, units, self.share, self.measure)
        return atoms | dict.fromkeys(RULES[self.rule].zero.split(), 0.0)


@cache
def _population_atoms(name: str, units: str, share: float, measure: str) -> dict[str, float]:
    if measure == "gaussian" and name.startswith("real"):
        return _regression_atoms(name, units)
    rule = RULES[name]
    latents = np.random.default_rng(0).normal(size=(rule.n_latents, POPULATION))
    latents[:2] -= np.median(latents[:2], axis=1, keepdims=True)  # so that a sign falls on an edge
    sources, target = rule.make(latents, share)
    values, target = (
        UNITS[units](np.transpose(sources)),
        discretize(target) if target.dtype == float else target,
    )
    if measure == "gaussian":
        return decompose(discretize(values, bins=64), target, measure="mmi").to_dict()
    return decompose(discretize(values), target, measure=measure).to_dict()


def _regression_atoms(name: str, units: str) -> dict[str, float]:
    """For a target that is unit noise plus none, one or both of the latents behind the sources."""
    n_causes = ["real noise", "real one of two", "real sum"].index(name)
    step, hidden = 0.01, 0.5 if units == "ReLU" else 0.0
    grid = np.arange(-12 + step / 2, 12, step)

    def entropy(variance: int, n_hidden: int) -> float:
        """Of a normal variable plus latents that are only known to be negative."""
        density = stats.norm.pdf(grid, scale=np.sqrt(variance))
        for _ in range(n_hidden):
            density = np.convolve(density, stats.halfnorm.pdf(-grid)) * step
        return special.entr(density).sum() * step / np.log(2)

    def information(n_seen: int) -> float:
        left = [
            stats.binom.pmf(k, n_seen, hidden) * entropy(1 + n_causes - n_seen, k) for k in range(n_seen + 1)
        ]
        return entropy(1 + n_causes, 0) - sum(left)

    joint, best, worst = information(n_causes), information(min(n_causes, 1)), information(n_causes // 2)
    return dict(zip(QUANTITIES, (joint - best, worst, best - worst, joint), strict=True))


def crossed_systems() -> list[System]:
    """Each rule under each course of time. The kinds of unit, sizes and class shares take turns."""
    systems, units, sizes = [], list(UNITS), (200, 1000, 4000, 20_000, 500)
    for row, rule in enumerate(RULES):
        for column, time in enumerate(TIMES):
            unit, n_samples = units[(row + column) % 4], sizes[(row + 2 * column) % 5]
            has_share = rule not in ("XOR", "AND", "ten classes") and not rule.startswith("real")
            share = RARE if has_share and (row + column // 2) % 3 == 0 else 0.5
            takes_copula = (rule.startswith("real") and unit != "discrete") or rule == "class means"
            if rule == "noisy twin" and unit == "discrete":
                unit = "Gaussian"  # coarse units do restore each other, and that is synergy
            systems.append(System(rule, unit, time, n_samples, share, "gaussian" if takes_copula else "imin"))
    return systems
