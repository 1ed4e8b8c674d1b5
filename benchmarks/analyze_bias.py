"""The bias and error of `analyze` beside other corrections, on small samples of known distributions."""

from collections.abc import Callable, Iterable

import numpy as np

from infoatoms.information import QUANTITIES, analyze, decompose

N_SYMBOLS = 4
RULES: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "XOR": np.bitwise_xor,
    "copy": lambda first, second: first,
    "minimum": np.minimum,
}
# A rule, and in how many tenths of the samples a uniformly random symbol replaces its result.
DISTRIBUTIONS = {
    "noise": ("XOR", 10),
    "noisy XOR": ("XOR", 2),
    "copy": ("copy", 0),
    "minimum": ("minimum", 0),
    "noisy copy": ("copy", 2),
    "noisy minimum": ("minimum", 2),
}


def population(name: str) -> np.ndarray:
    """Rows (first, second, target) whose frequencies are exactly the distribution."""
    rule, noisy_tenths = DISTRIBUTIONS[name]
    first, second, random, tenth = np.indices((N_SYMBOLS, N_SYMBOLS, N_SYMBOLS, 10)).reshape(4, -1)
    return np.column_stack(
        (first, second, np.where(tenth < noisy_tenths, random, RULES[rule](first, second)))
    )


def jackknife(rows: np.ndarray, quantity: str) -> float:
    """The leave-one-out jackknife, as a rival; equal rows need leaving out only once."""
    _, examples, counts = np.unique(rows, axis=0, return_index=True, return_counts=True)
    samples = [rows, *(np.delete(rows, example, axis=0) for example in examples)]
    whole, *without = (getattr(decompose(sample[:, :2], sample[:, 2]), quantity) for sample in samples)
    return len(rows) * whole - (len(rows) - 1) * np.average(without, weights=counts)


def errors(name: str, n_samples: int, repeats: int, rivals: bool = True) -> dict[str, dict[str, np.ndarray]]:
    """For each quantity and estimator, each repeat's error; under "covered", whether the interval held."""
    rows, rng = population(name), np.random.default_rng([n_samples, *name.encode()])
    truth = decompose(rows[:, :2], rows[:, 2]).to_dict()
    found: dict[str, list[dict[str, float]]] = {quantity: [] for quantity in QUANTITIES}
    for seed in range(repeats):
        sample = rng.choice(rows, n_samples)
        result = analyze(sample[:, :2], sample[:, 2], n_surrogates=50, interval=0.95, seed=seed)
        for quantity, true in truth.items():
            e = getattr(result, quantity)
            row = {"plug-in": e.plugin - true, "shuffle": e.plugin - e.chance - true}
            if rivals and quantity == "synergy":
                row["jackknife"] = jackknife(sample, quantity) - true
            found[quantity].append(
                {**row, "analyze": e.value - true, "covered": e.interval[0] <= true <= e.interval[1]}
            )
    return {
        quantity: {key: np.array([row[key] for row in runs]) for key in runs[0]}
        for quantity, runs in found.items()
    }


def print_table(title: str, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    header = list(header)
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def summary(runs: list[np.ndarray], signed: bool = False) -> str:
    """Mean bias and mean RMS error over distributions, in thousandths of a bit."""
    bias = np.mean([run.mean() if signed else abs(run.mean()) for run in runs])
    return f"{1e3 * bias:.1f} ({1e3 * np.mean([np.sqrt(np.mean(run**2)) for run in runs]):.0f})"


def report_bias(n_samples: int, repeats: int) -> None:
    found = {name: errors(name, n_samples, repeats) for name in DISTRIBUTIONS}
    estimators = ["plug-in", "shuffle", "jackknife", "analyze"]
    rows = [
        [
            name,
            *(summary([runs["synergy"][e]], True) for e in estimators),
            f"{runs['synergy']['covered'].mean():.0%}",
        ]
        for name, runs in found.items()
    ]
    for label, count in (("first four", 4), ("all six", 6)):
        for quantity in QUANTITIES:
            runs = [run[quantity] for run in list(found.values())[:count]]
            cells = [summary([run[e] for run in runs]) if e in runs[0] else "" for e in estimators]
            rows.append([f"{quantity}, {label}", *cells, f"{np.mean([run['covered'] for run in runs]):.0%}"])
    print_table(f"{n_samples} samples: bias (RMS error), millibits", ["", *estimators, "covered"], rows)


def main() -> None:
    for n_samples in (200, 500):
        report_bias(n_samples, repeats=200)


if __name__ == "__main__":
    main()
