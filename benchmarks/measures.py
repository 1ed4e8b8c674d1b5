"""BROJA, the lattices and the Gaussian copula against the peers, warm and on one thread.

We start from the samples. The peers of discrete measures are handed the finished distribution.
"""

from collections.abc import Callable
from functools import cache
from itertools import combinations

import numba
import numpy as np
from scipy.special import ndtri

from benchmarks.information import installed, mean_atoms, race
from benchmarks.tables import Row, print_table, ratios
from infoatoms.information import decompose, lattice


def race_lattice(measure: str, shape: tuple[int, ...], rng: np.random.Generator) -> Row:
    """Race for the top and bottom atoms of a random table; every contender solves the whole lattice."""
    counts = 1 + rng.multinomial(2000 - np.prod(shape), rng.dirichlet(np.ones(np.prod(shape))))
    table = dict(zip(np.ndindex(shape), (counts / counts.sum()).tolist(), strict=True))
    rows, n = np.repeat(list(table), counts, axis=0), len(shape) - 1
    sources, target = rows[:, :n].copy(), rows[:, n].copy()
    ends = (tuple(range(n)),), tuple((source,) for source in range(n))

    def ours() -> list[float]:
        bottom, *_, top = lattice(sources, target, measure).atoms.values()
        return [top, bottom]

    @cache
    def distribution() -> object:
        from dit import Distribution

        return Distribution(list(table), list(table.values()))

    def with_dit() -> list[float]:
        from dit import pid

        kind = {"broja": pid.PID_BROJA, "ccs": pid.PID_CCS}[measure]
        result = kind(distribution(), ends[1], (n,), **({"method": "cone"} if measure == "broja" else {}))
        return [result.get_pi(node) for node in ends]

    def with_syntropyx() -> list[float]:
        from syntropy.discrete.decompositions import partial_information_decomposition

        atoms = partial_information_decomposition(ends[0][0], (n,), table, measure.replace("sx", "isx"))[1]
        return [atoms[node] for node in ends]

    peers: dict[str, tuple[str, Callable]] = {"syntropyx": ("syntropy", with_syntropyx)}
    if measure in ("broja", "ccs"):  # syntropyx lacks these, and is far faster than dit at the others
        peers = {"dit": ("dit", with_dit)}
    seconds = race({"infoatoms": ours} | installed(peers), tolerance=1e-3 if measure == "ccs" else 1e-6)
    work = f"`{measure}`, {n} sources of {shape[0]} symbols"
    return ratios(work, seconds, {"dit": 30 if measure == "broja" else 2, "syntropyx": 2})


def copula_ours(data: np.ndarray) -> np.ndarray:
    results = [decompose(data[:, :-1], data[:, -1], order, "gaussian") for order in (2, 3)]
    return np.array([value for result in results for value in (result.synergy, result.redundancy)])


def copula_numpy(data: np.ndarray) -> np.ndarray:
    """One ranking, which ignores ties, and batched determinants."""
    n, m = len(data), data.shape[1] - 1
    scores = np.empty((m + 1, n))
    np.put_along_axis(scores, np.argsort(data.T.copy()), ndtri(np.arange(1, n + 1) / (n + 1))[None], axis=1)
    own = np.cov(scores)
    given = own - np.outer(own[m], own[m]) / own[m, m]
    values, tables = [], {}
    for order in (1, 2, 3):
        subsets = np.array(list(combinations(range(m), order)))
        blocks = subsets[:, :, None], subsets[:, None, :]
        joint = np.log2(np.linalg.det(own[blocks]) / np.linalg.det(given[blocks])) / 2
        tables[order] = np.zeros((m,) * order)
        tables[order][tuple(subsets.T)] = joint
        if order > 1:
            others = [tables[order - 1][tuple(np.delete(subsets, i, axis=1).T)] for i in range(order)]
            values += [(joint - np.max(others, axis=0)).mean(), tables[1][subsets].min(axis=1).mean()]
    return np.array(values)


def copula_syntropyx(data: np.ndarray) -> np.ndarray:
    from syntropy.gaussian.shannon import mutual_information
    from syntropy.gaussian.utils import copula_transform

    m, (_, correlation) = data.shape[1] - 1, copula_transform(data.T)
    information = cache(lambda group: np.array([mutual_information(group, (m,), correlation) / np.log(2)]))
    return np.concatenate([mean_atoms(information, list(combinations(range(m), k)))[:2] for k in (2, 3)])


def main() -> None:
    numba.set_num_threads(1)
    rng = np.random.default_rng(0)
    rows = [race_lattice(measure, (4, 4, 4), rng) for measure in ("broja", "broja", "broja", "ccs")]
    rows += [race_lattice(measure, (2,) * (n + 1), rng) for measure in ("mmi", "sx") for n in (3, 4)]
    data = rng.normal(size=(50_000, 65)) + 0.5 * rng.normal(size=(50_000, 1))
    peers = installed({"syntropyx": ("syntropy", copula_syntropyx)})
    contenders = {"infoatoms": copula_ours, "NumPy": copula_numpy} | peers
    # syntropyx divides ranks a little differently, hence the tolerance.
    seconds = race(contenders, (data,), 1e-4, rounds=3)
    work = "`gaussian`, pairs and triplets of 64 sources, 50,000 samples"
    print_table([*rows, ratios(work, seconds, {"syntropyx": 20})], "measures")


if __name__ == "__main__":
    main()
