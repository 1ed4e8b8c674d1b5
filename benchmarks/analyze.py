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
from collections.abc import Callable
from functools import partial
from math import comb
from typing import NamedTuple

import numba
import numpy as np

import infoatoms as ia


class Work(NamedTuple):
    """`sampled` is how many subsets an older release is timed on, if not on all."""

    units: int
    classes: int = 10
    order: int = 2
    measure: str = "imin"
    values: str = "telling"
    samples: int = 20_000
    sampled: int | None = None

    def data(self) -> tuple[np.ndarray, np.ndarray]:
        rng, shape = np.random.default_rng(0), (self.samples, self.units)
        labels = rng.integers(self.classes, size=self.samples)
        if self.values == "symbols":
            return rng.integers(4, size=shape, dtype=np.uint8), labels
        sources = rng.standard_normal(shape, np.float32)
        if self.values == "telling":
            sources += 0.5 * rng.standard_normal((self.classes, self.units), np.float32)[labels]
        return sources, labels


VALUES = ("telling", "noise", "symbols")
WORK = {
    "classes": [Work(64, 1000, values=values, sampled=400) for values in VALUES],
    "orders": [
        *(Work(16, order=3, values=values) for values in VALUES),
        *(Work(16, order=order, sampled=150) for order in (4, 5)),
    ],
    "measures": [Work(64, measure=name, sampled=n) for name, n in (("broja", 10), ("ccs", 40), ("sx", 60))],
    "tall": [Work(8, samples=1_000_000)],
    "wide-classes": [Work(768, 1000, sampled=600)],
}
WIDTHS = {"pairs": [Work(640), Work(768), Work(768, values="symbols")], "widest": [Work(4096)]}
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


def calls_of_decompose(work: Work) -> str:
    """A table's cells. `analyze` includes `significant`, and `decompose` is the median of its calls."""
    sources, labels = work.data()
    numba.set_num_threads(1)
    ia.analyze(sources[:, :64], labels).significant("synergy")
    analysis = seconds_of(lambda: ia.analyze(sources, labels).significant("synergy"))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    symbols = sources if work.values == "symbols" else ia.discretize(sources)
    one = np.median([seconds_of(partial(ia.decompose, symbols, labels)) for _ in range(3)])
    return f"{analysis:.3g} | {one:.3g} | {analysis / one:.1f} | {peak:.2f}"


def elsewhere(expression: str, source: str | None = None, **environment: str) -> str:
    """The value of an expression in a new process, which may import another release."""
    if source:
        environment["PYTHONPATH"] = source
    command = [sys.executable, "-c", f"from benchmarks.analyze import *; print({expression})"]
    return subprocess.check_output(command, env=os.environ | environment, text=True).strip()


def print_row(work: Work, ours: float, theirs: float | None) -> None:
    older = f"{theirs:.3g} | {theirs / ours:.1f}" if theirs else " | "
    print(f"| {describe(work)} | {ours:.3g} | {older} |", flush=True)


def describe(work: Work) -> str:
    sizes = f"{work.samples:,} x {work.units:,} ({work.values}), {work.classes:,} classes"
    return f"{sizes}, order {work.order}, {work.measure}"


def seconds_in_new_install(work: Work, source: str | None = None) -> float:
    with tempfile.TemporaryDirectory() as cache:
        return float(elsewhere(f"first_seconds({work})", source, NUMBA_CACHE_DIR=cache))


def main() -> None:
    parts = [*WORK, *WIDTHS, "first"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", metavar="FOLDER")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    older, header = options.against, "| Time (s) | Older release (s) | Ratio |\n|---|---|---|---|"
    for part in options.only:
        if part in WIDTHS:
            print(f"\n| {part} | analyze (s) | decompose (s) | Calls | Peak (GB) |\n|---|---|---|---|---|")
            for work in WIDTHS[part]:
                print(f"| {describe(work)} | {elsewhere(f'calls_of_decompose({work})')} |", flush=True)
            continue
        print(f"\n| {part} {header}")
        for work in WORK.get(part, FIRST_CALLS):
            if part == "first":
                print_row(work, seconds_in_new_install(work), older and seconds_in_new_install(work, older))
            else:
                theirs = older and float(elsewhere(f"warm_seconds({work}, True)", older))
                print_row(work, warm_seconds(work), theirs)


if __name__ == "__main__":
    main()
