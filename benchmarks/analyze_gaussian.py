"""The cost of `analyze` under the Gaussian copula, for the usual kinds of unit and target.

It uses nothing that release 0.1 lacks, so it times that too if its source comes first on the path.
"""

from functools import partial
from itertools import product

import numba
import numpy as np

from benchmarks.timing import best_seconds
from infoatoms.information import analyze, decompose

UNITS = ("noise", "informative", "ReLU")
N_CLASSES = (0, 2, 10)  # none for a real-valued target


def draw(units: str, n_classes: int, n_units: int = 256, n_samples: int = 20_000) -> tuple[np.ndarray, ...]:
    rng = np.random.default_rng(0)
    sources = rng.normal(size=(n_samples, n_units))
    if n_classes:
        target = rng.integers(n_classes, size=n_samples)
        signal = rng.normal(size=(n_classes, n_units))[target]
    else:
        target = rng.normal(size=n_samples)
        signal = np.outer(target, rng.normal(size=n_units))
    sources += 0 if units == "noise" else signal / 2
    return np.maximum(sources, 0) if units == "ReLU" else sources, target


def main() -> None:
    numba.set_num_threads(1)
    print("\n### 256 units, pairs, 20,000 samples\n")
    print("| Units | Target | `analyze` (s) | Calls of `decompose` |\n|---|---|---|---|")
    for units, n_classes in product(UNITS, N_CLASSES):
        data = draw(units, n_classes)
        calls = {call.__name__: partial(call, *data, measure="gaussian") for call in (analyze, decompose)}
        whole, single = best_seconds(calls, rounds=1).values()
        target = f"{n_classes} classes" if n_classes else "real"
        print(f"| {units} | {target} | {whole:.2f} | {whole / single:.0f} |", flush=True)


if __name__ == "__main__":
    main()
