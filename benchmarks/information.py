"""The counting engine against NumPy and the peers, through the public call, warm and on one thread.

Every contender must agree with ours before it is timed. Peers that are not installed are left out.
"""

from collections.abc import Callable, Iterable, Iterator
from importlib.util import find_spec
from itertools import combinations

import numba
import numpy as np

from benchmarks.tables import Row, print_table, ratios
from benchmarks.timing import best_seconds
from infoatoms.information import decompose_measures

N_SYMBOLS = 4

Subsets = list[tuple[int, ...]]
# Mean (synergy, redundancy) under MMI, followed by the same under I_min if the contender has it.
Contender = Callable[[np.ndarray, np.ndarray, Subsets], np.ndarray]


def ours(sources: np.ndarray, target: np.ndarray, subsets: Subsets) -> np.ndarray:
    results = decompose_measures(sources, target, len(subsets[0]), ("mmi", "imin"))
    return np.array([value for result in results.values() for value in (result.synergy, result.redundancy)])


def joined(columns: np.ndarray) -> np.ndarray:
    """One integer for each row of four-symbol columns."""
    return columns if columns.ndim == 1 else columns @ N_SYMBOLS ** np.arange(columns.shape[1])


def mean_atoms(shares_of: Callable[[tuple[int, ...]], np.ndarray], subsets: Subsets) -> np.ndarray:
    """Both measures from each group's shares by class; no group is computed twice."""
    order = len(subsets[0])
    parts = [[list(combinations(subset, size)) for subset in subsets] for size in (order, order - 1, 1)]
    shares = {group: shares_of(group) for group in {g for part in parts for groups in part for g in groups}}
    joint, others, singles = (np.array([[shares[g] for g in groups] for groups in part]) for part in parts)
    mutual = joint.sum(axis=(1, 2))
    mmi = mutual - others.sum(axis=2).max(axis=1), singles.sum(axis=2).min(axis=1)
    imin = mutual - others.max(axis=1).sum(axis=1), singles.min(axis=1).sum(axis=1)
    return np.mean([*mmi, *imin], axis=1)


def numpy_counting(sources: np.ndarray, target: np.ndarray, subsets: Subsets) -> np.ndarray:
    """A bincount for each group whose table is small, and a sort for the others."""
    _, classes, class_counts = np.unique(joined(target), return_inverse=True, return_counts=True)
    n, n_classes, columns = len(classes), len(class_counts), np.ascontiguousarray(sources.T)

    def shares_of(group: tuple[int, ...]) -> np.ndarray:
        states = columns[group[0]]
        for member in group[1:]:
            states = states * N_SYMBOLS + columns[member]
        if len(group) > 2:
            states = np.unique(states, return_inverse=True)[1]
            cells, counts = np.unique(states * n_classes + classes, return_counts=True)
        else:
            table = np.bincount(states * n_classes + classes)
            cells = np.flatnonzero(table > 0)
            counts = table[cells]
        state, label = np.divmod(cells, n_classes)
        local = np.log2(counts * n / (np.bincount(state, counts)[state] * class_counts[label]))
        return np.bincount(label, counts * local, n_classes) / n

    return mean_atoms(shares_of, subsets)


def infomeasure(sources: np.ndarray, target: np.ndarray, subsets: Subsets) -> np.ndarray:
    import infomeasure as im

    classes = joined(target)

    def information(group: tuple[int, ...]) -> np.ndarray:
        return np.array(
            [im.mutual_information(joined(sources[:, group]), classes, approach="discrete", base=2)]
        )

    return mean_atoms(information, subsets)[:2]


def syntropyx(sources: np.ndarray, target: np.ndarray, subsets: Subsets) -> np.ndarray:
    """Its own PID of each pair. The tables come from a bincount, far faster than its own constructor."""
    from syntropy.discrete.decompositions import partial_information_decomposition

    columns, n_classes, rows = np.ascontiguousarray(sources.T), target.max() + 1, []
    outcomes = list(np.ndindex(N_SYMBOLS, N_SYMBOLS, n_classes))
    for a, b in subsets:
        table = np.bincount((columns[a] * N_SYMBOLS + columns[b]) * n_classes + target) / len(target)
        atoms = partial_information_decomposition(
            (0, 1), (2,), dict(zip(outcomes, table.tolist(), strict=True)), "mmi"
        )[1]
        rows.append((atoms[((0, 1),)], atoms[(0,), (1,)]))
    return np.mean(rows, axis=0)


def installed(peers: dict[str, tuple[str, Callable]]) -> dict[str, Callable]:
    """The peers whose module can be imported."""
    missing = [name for name, (module, _) in peers.items() if not find_spec(module)]
    if missing:
        print(f"\nNot installed, so left out: {', '.join(missing)}")
    return {name: call for name, (_, call) in peers.items() if name not in missing}


def race(
    contenders: dict[str, Callable], arguments: Iterable = (), tolerance: float = 1e-9, rounds: int = 5
) -> dict[str, float]:
    """Check that every contender returns (the start of) our numbers, then time them side by side."""
    expected = contenders["infoatoms"](*arguments)
    for name, call in contenders.items():
        found = call(*arguments)
        np.testing.assert_allclose(found, expected[: len(found)], rtol=0, atol=tolerance, err_msg=name)
    calls = {name: lambda call=call: call(*arguments) for name, call in contenders.items()}
    return best_seconds(calls, rounds)


def small_layers(rng: np.random.Generator) -> Iterator[Row]:
    peers = installed({"infomeasure": ("infomeasure", infomeasure)})
    contenders = {"infoatoms": ours, "NumPy": numpy_counting} | peers
    sources, pairs = rng.integers(N_SYMBOLS, size=(2000, 10)), list(combinations(range(10), 2))
    weighted = (sources - 1.5) @ rng.normal(size=(10, 10))
    layers = {
        "a ReLU layer": np.digitize(weighted, [0, 2.5, 5], right=True),
        "10 random units": rng.integers(N_SYMBOLS, size=(2000, 10)),
    }
    for name, layer in layers.items():
        seconds = race(contenders, (sources, layer, pairs), rounds=20)
        targets = {"NumPy": 8, "infomeasure": 25}
        yield ratios(f"Pairs of 10 sources about {name}, 2,000 samples", seconds, targets)
        seconds = race(contenders, (sources, layer, [tuple(range(10))]), rounds=20)
        yield ratios("The same, all 10 at once", seconds, {"NumPy": 3, "infomeasure": 20})
    seconds = race(contenders, (sources[:4], layer[:4], pairs), rounds=20)
    yield ratios("Pairs of 10 sources, 4 samples", seconds, {"infomeasure": 2})


def wide_layer(rng: np.random.Generator) -> Row:
    peers = installed({"syntropyx": ("syntropy", syntropyx)})  # infomeasure is far slower on this work
    sources, target = rng.integers(N_SYMBOLS, size=(50_000, 64)), rng.integers(10, size=50_000)
    contenders = {"infoatoms": ours, "NumPy": numpy_counting} | peers
    seconds = race(contenders, (sources, target, list(combinations(range(64), 2))), rounds=3)
    targets = {"NumPy": 15, "syntropyx": 300}
    return ratios("Pairs of 64 sources about 10 classes, 50,000 samples", seconds, targets)


def main() -> None:
    numba.set_num_threads(1)
    rng = np.random.default_rng(0)
    print_table([*small_layers(rng), wide_layer(rng)], "information")


if __name__ == "__main__":
    main()
