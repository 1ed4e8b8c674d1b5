"""`analyze_interactions` and `search` against THOI and hoi, warm and on one thread, from the samples.

Ours run with default settings, so they also give chance levels and tests. The peers give values alone.
"""

import contextlib
import io
import logging

import numba
import numpy as np

from benchmarks.information import installed
from benchmarks.tables import Row, print_table, ratios
from benchmarks.timing import best_seconds
from infoatoms.information import analyze_interactions, search

N_SAMPLES = 1000
N_SEARCHES = 5


def with_thoi(x: np.ndarray, order: int) -> np.ndarray:
    """Bias-corrected values in bits."""
    from thoi.measures.gaussian_copula import multi_order_measures

    return multi_order_measures(x, order, order)["o"].to_numpy() / np.log(2)


def with_hoi(x: np.ndarray, order: int, **options: bool) -> np.ndarray:
    from hoi.metrics import Oinfo

    return np.asarray(Oinfo(x, verbose=False).fit(minsize=order, maxsize=order, method="gc", **options))[:, 0]


def race_subsets(n_units: int, order: int, rng: np.random.Generator) -> Row:
    x = (
        rng.normal(size=(N_SAMPLES, n_units))
        + rng.normal(size=(N_SAMPLES, 3)) @ rng.normal(size=(3, n_units)) / 2
    )
    ours = analyze_interactions(x, order)
    peers = installed(
        {"THOI": ("thoi", lambda: with_thoi(x, order)), "hoi": ("hoi", lambda: with_hoi(x, order))}
    )
    gaps = {}
    if "THOI" in peers:
        gaps["THOI, corrected"] = with_thoi(x, order) - ours.per_subset()
    if "hoi" in peers:
        gaps["hoi, plug-in"] = with_hoi(x, order, biascorrect=False) - ours.per_subset(plugin=True)
    seconds = best_seconds({"infoatoms": lambda: analyze_interactions(x, order), **peers}, rounds=2)
    for name, gap in gaps.items():
        print(f"\nLargest difference from {name}: {np.abs(gap).max():.1g} bits")
        np.testing.assert_allclose(gap, 0, atol=1e-4, err_msg=name)  # hoi works in single precision
    work = f"All {len(ours.subsets):,} subsets of {order} of {n_units} units"
    return ratios(work, seconds, {"THOI": 30, "hoi": 30})


def true_o_information(covariance: np.ndarray, members: np.ndarray) -> float:
    own = covariance[np.ix_(members, members)]
    return float(
        np.log2(own.diagonal() / np.linalg.inv(own).diagonal()).sum() / 2
        - np.linalg.slogdet(own)[1] / np.log(2)
    )


def race_search(by: str, mixing: np.ndarray, title: str, rng: np.random.Generator) -> Row:
    """Each group is judged by the covariance that made the data. THOI's is the best of its ten chains."""
    x, found = rng.normal(size=(N_SAMPLES, len(mixing))) @ mixing, {}

    def ours() -> None:
        found["infoatoms"] = [search(x, size=10, by=by, seed=seed).columns for seed in range(N_SEARCHES)]

    def annealing() -> None:
        import torch
        from thoi.heuristics.simulated_annealing import simulated_annealing

        torch.manual_seed(0)
        runs = [
            simulated_annealing(x, 10, largest=by == "redundancy", verbose=logging.ERROR)
            for _ in range(N_SEARCHES)
        ]
        found["THOI"] = [
            groups[scores.argmax() if by == "redundancy" else scores.argmin()].numpy()
            for groups, scores in runs
        ]

    seconds = best_seconds({"infoatoms": ours, **installed({"THOI": ("thoi", annealing)})}, rounds=1)
    each = {name: total / N_SEARCHES for name, total in seconds.items()}
    row = ratios(f"Most {by}, {title}", each, {"THOI": 10})
    for name, groups in found.items():
        bits = np.mean([true_o_information(mixing.T @ mixing, group) for group in groups])
        row[f"Bits found by {name}"] = f"{bits:.2f}"
    return row


def main() -> None:
    import torch

    numba.set_num_threads(1)
    torch.set_num_threads(1)
    rng = np.random.default_rng(0)
    planted = np.eye(400)
    planted[1:10, 0] = 1
    factors = np.vstack((np.eye(400), rng.normal(size=(20, 400)) * (rng.random((20, 400)) < 0.15)))
    with contextlib.redirect_stderr(io.StringIO()):  # the peers' progress bars
        print_table([race_subsets(100, 3, rng), race_subsets(30, 5, rng)], "interactions")
        rows = [race_search("synergy", planted, "one unit being the noisy sum of nine", rng)]
        rows += [
            race_search(by, factors, "mixing 20 sparse factors", rng) for by in ("synergy", "redundancy")
        ]
        print_table(rows, "search")


if __name__ == "__main__":
    main()
