"""The cost of `analyze` on one thread: in calls of `decompose`, and against an older release.

`--against FOLDER` names that release's `src`. Its long runs are extrapolated from two samples of subsets.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from ast import literal_eval
from collections.abc import Callable, Iterator
from functools import partial
from math import comb
from statistics import median
from typing import NamedTuple

import numba
import numpy as np

import infoatoms as ia
from benchmarks.tables import Row, at_least, at_most, duration, print_table


class Work(NamedTuple):
    """With no classes the target is real. An older release is timed on `sampled` subsets, if not on all."""

    units: int
    classes: int = 10
    order: int = 2
    measure: str = "imin"
    values: str = "informative"
    samples: int = 20_000
    sampled: int | None = None

    def data(self) -> tuple[np.ndarray, np.ndarray]:
        rng, shape = np.random.default_rng(0), (self.samples, self.units)
        target = (
            rng.integers(self.classes, size=self.samples) if self.classes else rng.normal(size=self.samples)
        )
        if self.values == "symbols":
            return rng.integers(4, size=shape, dtype=np.uint8), target
        sources = rng.standard_normal(shape, np.float32)
        if self.values != "noise":
            tuning = 0.5 * rng.standard_normal((self.classes or 1, self.units), np.float32)
            sources += tuning[target] if self.classes else target[:, None] * tuning
        return np.maximum(sources, 0) if self.values == "ReLU" else sources, target

    def row(self) -> Row:
        return {
            "Samples x units": f"{self.samples:,} x {self.units:,}",
            "Values": self.values,
            "Classes": f"{self.classes:,}" if self.classes else "real target",
            "Order": str(self.order),
            "Measure": f"`{self.measure}`",
        }


VALUES = ("informative", "noise", "symbols")
WORK = [
    *(Work(64, 1000, values=values, sampled=400) for values in VALUES),
    Work(768, 1000, sampled=600),
    Work(16, order=3),
    *(Work(16, order=order, sampled=150) for order in (4, 5)),
    *(Work(64, measure=name, sampled=n) for name, n in (("broja", 10), ("ccs", 40), ("sx", 60))),
    *(Work(256, n, measure="gaussian", values=values) for values in ("informative", "ReLU") for n in (0, 10)),
]
TALL = Work(8, samples=1_000_000)
WIDTHS = [Work(640), Work(768), Work(768, values="symbols"), Work(4096)]
FIRST_CALLS = [Work(4, 2, samples=2000), Work(64)]


def seconds_of(call: Callable[[], object]) -> float:
    start = time.process_time()
    call()
    return time.process_time() - start


def warm_seconds(work: Work, extrapolates: bool = False) -> float:
    sources, labels = work.data()
    numba.set_num_threads(1)
    some, count = (sources[:20_000, :16], labels[:20_000]), 30 if work.measure == "imin" else 2
    ia.analyze(*some, work.order, work.measure, sample_subsets=count, n_surrogates=10)
    call = partial(ia.analyze, sources, labels, work.order, work.measure)
    if not (extrapolates and work.sampled):
        return seconds_of(call)
    few, more = (seconds_of(partial(call, sample_subsets=count)) for count in (2, work.sampled))
    return few + (more - few) * (comb(work.units, work.order) - 2) / (work.sampled - 2)


def first_seconds(work: Work) -> float:
    numba.set_num_threads(1)
    return seconds_of(partial(ia.analyze, *work.data()))


def width_figures(work: Work) -> tuple[float, float, float]:
    """The seconds of `analyze` with `significant`, those in calls of `decompose`, and its peak gigabytes."""
    sources, labels = work.data()
    numba.set_num_threads(1)
    ia.analyze(sources[:, :64], labels).significant("synergy")
    analysis = seconds_of(lambda: ia.analyze(sources, labels).significant("synergy"))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    symbols = sources if work.values == "symbols" else ia.discretize(sources)
    one = median(seconds_of(partial(ia.decompose, symbols, labels)) for _ in range(3))
    return analysis, analysis / one, peak


def elsewhere(expression: str, source: str | None = None, **environment: str) -> str:
    """The value of an expression in a new process, which may import another release."""
    if source:
        environment["PYTHONPATH"] = source
    command = [sys.executable, "-c", f"from benchmarks.analyze import *; print({expression})"]
    return subprocess.check_output(command, env=os.environ | environment, text=True).strip()


def seconds_in_new_install(work: Work, source: str | None = None) -> float:
    with tempfile.TemporaryDirectory() as cache:
        return float(elsewhere(f"first_seconds({work})", source, NUMBA_CACHE_DIR=cache))


def costs(older: str | None) -> Iterator[Row]:
    for work in WORK:
        seconds = warm_seconds(work)
        if older:
            theirs = float(elsewhere(f"warm_seconds({work}, True)", older))
            at_least(f"{work}, times as fast as the older release", theirs / seconds, 10)
        yield work.row() | {"Time": duration(seconds)}
    yield TALL.row() | {"Time": duration(warm_seconds(TALL))}


def widths(older: str | None) -> Iterator[Row]:
    for work in WIDTHS:
        seconds, calls, peak = literal_eval(elsewhere(f"width_figures({work})"))
        at_most(f"{work.units} units, calls of decompose", calls, 20)
        at_most(f"{work.units} units, gigabytes", peak, 4)
        size = {"Units": f"{work.units:,}", "Values": work.values, "Time": duration(seconds)}
        yield size | {"Calls of `decompose`": f"{calls:.0f}", "Peak memory": f"{peak:.1f} GB"}


def first_calls(older: str | None) -> Iterator[Row]:
    for work in FIRST_CALLS:
        seconds = seconds_in_new_install(work)
        if older:
            theirs = seconds_in_new_install(work, older)
            at_least(f"{work}, first call, times as fast as the older release", theirs / seconds, 2)
        yield work.row() | {"First call in a new install": duration(seconds)}


def main() -> None:
    parts = {part.__name__: part for part in (costs, widths, first_calls)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", metavar="FOLDER")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    for name in options.only:
        print_table(parts[name](options.against), f"analyze_{name}")


if __name__ == "__main__":
    main()
