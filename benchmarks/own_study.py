"""What the framework costs a user's study: its overhead on training, and planning and resuming 1,000 units.

`python -m benchmarks.own_study [overhead|units]...` picks parts; the default is both.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from ruamel.yaml import YAML

from benchmarks.tables import at_most, duration, print_table
from infoatoms.experiment.checking import merged

LAB = Path(__file__).parents[1] / "src/infoatoms/studies/torch_model/template"
SECONDS = 60
# The example's model, trained for a set time with five checkpoints.
TIMED = f"""
import time
from digits import build, probe, train as train_briefly

def train(model, options):
    start = time.perf_counter()
    for step in range(1, 6):
        while time.perf_counter() - start < step * {SECONDS} / 5:
            *_, (_, metrics) = train_briefly(model, options | dict(epochs=1))
        yield step, metrics
"""


def new_lab(folder: Path, study: dict) -> Path:
    shutil.copytree(LAB, folder)
    (folder / "timed.py").write_text(TIMED)
    settings = merged(YAML(typ="safe").load(LAB / "params.yaml"), {"studies": {"digits": study}})
    YAML().dump(settings, folder / "params.yaml")
    return folder


def seconds(lab: Path, *arguments: str) -> np.ndarray:
    """A command's wall time, and the CPU time of the processes that it waited for."""

    def clocks() -> np.ndarray:
        now = os.times()
        return np.array([now.elapsed, now.children_user + now.children_system])

    start = clocks()
    subprocess.run([sys.executable, "-m", "infoatoms", *arguments], cwd=lab, check=True, capture_output=True)
    return clocks() - start


def overhead(folder: Path) -> None:
    """One network trains for SECONDS, so all of the wall time past that is overhead."""
    lab = new_lab(
        folder / "overhead", {"seeds": 1, "train": {"module": "timed", "conditions": {"dropout": [0.5]}}}
    )
    rows = []
    for name in ("A new lab", "Trained again, with MLflow's store in place"):
        extra = seconds(lab, "run")[0] - SECONDS
        at_most(f"{name}, overhead as a share of training", extra / SECONDS, 0.1)
        rows.append({f"Beside {SECONDS} s of training": name, "Overhead": duration(extra)})
        (lab / "timed.py").write_text(f"{TIMED}# edited\n")
    print_table(rows, "own_study")


def units(folder: Path) -> None:
    measure = {"exact": True, "control_binnings": {}}
    train = {"options": {"width": 2, "epochs": 1}}
    lab = new_lab(folder / "units", {"seeds": 500, "train": train, "measure": measure})
    times = {"Plan, in a new lab": seconds(lab, "stage", "plan")}
    seconds(lab, "run")
    times["Plan, and verify that every step is done"] = seconds(lab, "stage", "measure")
    times["`infoatoms run`, with the report and MLflow up to date"] = seconds(lab, "run")
    print_table(
        {"1,000 units": name, "Wall": duration(wall), "CPU": duration(cpu)}
        for name, (wall, cpu) in times.items()
    )


def main() -> None:
    parts = {"overhead": overhead, "units": units}
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or parts:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
