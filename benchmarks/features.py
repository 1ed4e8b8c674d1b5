"""Each question, asked from Python and through `infoatoms pid`, of a small ReLU layer and of a large one.

Python's time is that of a second call. The command's is that of a new process, which reads a Parquet file.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numba
import numpy as np
import pandas as pd

import infoatoms as ia
from benchmarks.pid_command import cost
from benchmarks.tables import Row, duration, print_table
from benchmarks.timing import best_seconds

SIZES = ((1_500, 12), (30_000, 150))
N_CLASSES, TRIAL_LENGTH = 7, 10

Question = Callable[[np.ndarray, pd.DataFrame], object]


def over_time(x: np.ndarray, table: pd.DataFrame) -> object:
    trials = x.reshape(-1, TRIAL_LENGTH, x.shape[1]).swapaxes(1, 2)
    return ia.analyze_over_time(trials, table["label"].to_numpy()[::TRIAL_LENGTH])


ABOUT_LABEL = "--target label --episodes trial"
QUESTIONS: dict[str, tuple[Question, str]] = {
    "`analyze`": (lambda x, t: ia.analyze(x, t["label"], episodes=t["trial"]), ABOUT_LABEL),
    "`significant`, with its `analyze`": (
        lambda x, t: ia.analyze(x, t["label"], episodes=t["trial"]).significant("synergy"),
        f"{ABOUT_LABEL} --significant synergy",
    ),
    '`measure="gaussian"`': (
        lambda x, t: ia.analyze(x, t["label"], measure="gaussian", episodes=t["trial"]),
        f"{ABOUT_LABEL} --measure gaussian",
    ),
    "`given`": (
        lambda x, t: ia.analyze(x, t["label"], given=t["cue"], episodes=t["trial"]),
        f"{ABOUT_LABEL} --given cue",
    ),
    "`analyze_over_time`": (over_time, f"{ABOUT_LABEL} --over-time"),
    "`analyze_dynamics`": (
        lambda x, t: ia.analyze_dynamics(x, episodes=t["trial"]),
        "--episodes trial --dynamics",
    ),
    "`analyze_interactions`": (
        lambda x, t: ia.analyze_interactions(x, episodes=t["trial"]),
        "--episodes trial --interactions",
    ),
    "`search` for four": (
        lambda x, t: ia.search(x, t["label"], size=4, episodes=t["trial"]),
        f"{ABOUT_LABEL} --search 4",
    ),
}


def layer(n_samples: int, n_units: int) -> pd.DataFrame:
    """Trials with one label each, seen through noisy ReLU units."""
    rng = np.random.default_rng(0)
    trial = np.arange(n_samples) // TRIAL_LENGTH
    label, cue = (rng.integers(n, size=trial[-1] + 1)[trial] for n in (N_CLASSES, 2))
    drive = rng.normal(size=(N_CLASSES, n_units))[label] + rng.normal(size=(n_samples, n_units))
    return pd.DataFrame(np.maximum(drive, 0)).add_prefix("unit_").assign(label=label, cue=cue, trial=trial)


def time_question(question: Question, options: str, table: pd.DataFrame, path: Path) -> Row:
    x = table.filter(like="unit_").to_numpy()
    python = best_seconds({"python": lambda: question(x, table)}, rounds=1)["python"]
    command, _ = cost("-m", "infoatoms", "pid", str(path), "--sources", "unit_*", *options.split())
    size = "{:,} x {}".format(*x.shape)
    return {f"{size}: Python": duration(python), f"{size}: `pid`": duration(command)}


def main() -> None:
    numba.set_num_threads(1)
    rows = {name: {"Question": name} for name in QUESTIONS}
    with tempfile.TemporaryDirectory() as folder:
        for size in SIZES:
            table, path = layer(*size), Path(folder) / "layer.parquet"
            table.to_parquet(path)
            for name, (question, options) in QUESTIONS.items():
                rows[name] |= time_question(question, options, table, path)
    print_table(rows.values(), "features")


if __name__ == "__main__":
    main()
