"""The cost of `analyze` and its 200 surrogates, in single calls of `decompose` on the same data."""

from functools import partial

import numba
import numpy as np

from benchmarks.timing import best_seconds, print_ratios
from infoatoms.information import analyze, decompose


def main() -> None:
    numba.set_num_threads(1)
    rng = np.random.default_rng(0)
    symbols, labels = rng.integers(4, size=(50_000, 64)), rng.integers(10, size=50_000)
    for dtype in (np.int64, np.uint8):
        sources = symbols.astype(dtype)
        contenders = {
            "decompose": partial(decompose, sources, labels),
            "analyze, permutations": partial(analyze, sources, labels),
            "analyze, shifts": partial(analyze, sources, labels, episodes=np.arange(100).repeat(500)),
        }
        title = f"64 sources as {np.dtype(dtype)}, pairs, 10 classes, 50,000 samples"
        print_ratios(title, best_seconds(contenders, rounds=3), ours="decompose")


if __name__ == "__main__":
    main()
