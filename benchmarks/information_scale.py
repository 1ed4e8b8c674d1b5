"""How the counting engine scales: with pairs times samples, in memory, and with a second thread."""

import time
import tracemalloc

import numba
import numpy as np

from benchmarks.tables import at_least, duration, print_table
from benchmarks.timing import best_seconds
from infoatoms.information import decompose_measures


def on_threads(n_threads: int, sources: np.ndarray, target: np.ndarray) -> None:
    numba.set_num_threads(n_threads)
    decompose_measures(sources, target)


def main() -> None:
    rng = np.random.default_rng(0)
    everything, labels = rng.integers(4, size=(500_000, 512), dtype=np.uint8), rng.integers(10, size=500_000)
    rows = []
    for n_sources, n_samples in ((128, 125_000), (128, 500_000), (512, 125_000), (512, 500_000)):
        data = np.ascontiguousarray(everything[:n_samples, :n_sources]), labels[:n_samples]
        seconds = best_seconds({"one": lambda data=data: on_threads(1, *data)}, rounds=2)["one"]
        work = n_sources * (n_sources - 1) / 2 * n_samples
        size = {"Sources": f"{n_sources}", "Samples": f"{n_samples:,}", "Time": duration(seconds)}
        rows.append(size | {"Picoseconds for each pair and sample": f"{seconds / work * 1e12:.0f}"})
    print_table(rows, "information_scale")
    for dtype in (np.uint8, np.int64):
        sources = everything.astype(dtype, copy=False)
        calls = {str(n): lambda n=n, sources=sources: on_threads(n, sources, labels) for n in (1, 2)}
        wall = best_seconds(calls, rounds=2, clock=time.perf_counter)
        tracemalloc.start()  # it sees the allocations of NumPy and of the kernels
        decompose_measures(sources, labels)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"{np.dtype(dtype)}: {peak / 1e6:.0f} MB beyond the input")
        at_least("the speed of two threads over one", wall["1"] / wall["2"], 1.7)


if __name__ == "__main__":
    main()
