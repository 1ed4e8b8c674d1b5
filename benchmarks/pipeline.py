"""Whole runs: the quick one, both papers, the default sweep, and a lab of every kind through each interface.

`python -m benchmarks.pipeline [quick|full|sweep|interfaces]...` picks parts; the default is all four.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import NamedTuple

import psutil
from ruamel.yaml import YAML

from benchmarks.own_study import LAB
from benchmarks.tables import Row, at_most, duration, print_table
from infoatoms.experiment.checking import merged
from infoatoms.experiment.params import TEMPLATE

SHIPPED = YAML(typ="safe").load(TEMPLATE / "params.yaml")
OWN = YAML(typ="safe").load(LAB / "params.yaml")
# Agents train to their cap, so that the work does not depend on when they happen to learn.
SMALL = {
    "logic-gates": {"seeds": 3},
    "unq2": {"seeds": 2, "train": {"stages": [{"task": "unq2", "stop_at": "cap"}], "max_steps": 100_000}},
    "word-repetition": {"seeds": 5},
    "digits": {
        "seeds": 2,
        "record": {"episodes": 997},  # dynamics needs a series, so the whole probe is taken as one
        "measure": {"lesions": ["hidden"], "dynamics": ["hidden"], "interactions": ["hidden"], "search": [3]},
    },
}
LARGE = {
    "logic-gates": {"seeds": 20, "train": {"widths": [24, 24]}},
    "unq2": {
        "seeds": 8,
        "train": {"widths": [24, 24, 9], "critic_widths": [24, 24, 1]},
        "record": {"episodes": 120},
    },
    "word-repetition": {"seeds": 50, "record": {"trials": 100}},
    "digits": {"seeds": 5, "train": {"options": {"width": 48}}},
}
INTERFACES = {
    "Python": [sys.executable, "-c", "from infoatoms.pipeline.run import run_studies; run_studies()"],
    "CLI": ["infoatoms", "run"],
    "flow": [sys.executable, "-c", "from infoatoms.pipeline.flows import reproduce; reproduce()"],
    "DVC": ["dvc", "repro"],
}
SWEEPS = {
    "CLI": ["infoatoms", "sweep"],
    "flow": [sys.executable, "-c", "from infoatoms.pipeline.flows import sweep; sweep()"],
    "DVC": ["dvc", "repro", "sweep/dvc.yaml"],
}


class Cost(NamedTuple):
    """Seconds, and peak bytes. CPU time and memory are summed over all the processes."""

    wall: float
    cpu: float
    memory: int

    def cells(self) -> Row:
        return {
            "Wall": duration(self.wall),
            "CPU": duration(self.cpu),
            "Memory": f"{self.memory / 1e9:.1f} GB",
        }


def measure(folder: Path, command: list[str], **variables: str) -> Cost:
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    state = {"PREFECT_HOME": str(folder.parent / "prefect"), "DVC_SITE_CACHE_DIR": str(folder.parent / "dvc")}
    began, cpu_before, peak = time.perf_counter(), sum(os.times()[2:4]), 0
    with (folder.parent / "log").open("w") as log:
        environment = {**os.environ, "PATH": path, **state, **variables}
        process = psutil.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
                process.wait(0.5)
    if process.returncode:
        sys.exit((folder.parent / "log").read_text()[-3000:])
    return Cost(time.perf_counter() - began, sum(os.times()[2:4]) - cpu_before, peak)


def new_lab(parent: Path, changes: dict | None = None) -> Path:
    """A folder with the two papers in full or, given changes, with the small studies and those changes."""
    lab = Path(tempfile.mkdtemp(dir=parent))
    subprocess.run([sys.executable, "-m", "infoatoms", "init", lab], check=True, capture_output=True)
    if changes is not None:
        shutil.copy(LAB / "digits.py", lab)
        known = SHIPPED["studies"] | OWN["studies"]
        studies = merged(merged({name: known[name] for name in SMALL}, SMALL), changes)
        YAML().dump(OWN | {"defaults": SHIPPED["defaults"], "studies": studies}, lab / "params.yaml")
    return lab


def interfaces(parent: Path) -> None:
    measure(new_lab(parent, {}), INTERFACES["CLI"])  # compiles
    rows = []
    for (size, changes), (name, command) in product(
        {"Small": {}, "Large": LARGE}.items(), INTERFACES.items()
    ):
        lab = new_lab(parent, changes)
        row = {"Lab": size, "Interface": name} | measure(lab, command).cells()
        row["Again, with nothing to do"] = duration(measure(lab, command).wall)
        if size == "Small" and name in SWEEPS:
            row["Its sweep"] = duration(measure(lab, SWEEPS[name]).wall)
        rows.append(row)
    print_table(rows, "interfaces")


def quick(parent: Path) -> None:
    command, cache = [*INTERFACES["CLI"], "--quick"], tempfile.mkdtemp(dir=parent)
    shown = measure(new_lab(parent), ["infoatoms", "--help"])
    cold, warm = (measure(new_lab(parent), command, NUMBA_CACHE_DIR=cache) for _ in range(2))
    at_most("seconds for --help", shown.wall, 0.3)
    at_most("seconds for the first quick run", cold.wall, 5 * 60)
    costs = {"`infoatoms run --quick`, with nothing compiled": cold, "The same, compiled": warm}
    print_table([{"Run": name} | cost.cells() for name, cost in costs.items()], "quick")


def sweep(parent: Path) -> None:
    print_table([{"Run": "The default sweep"} | measure(new_lab(parent), SWEEPS["CLI"]).cells()])


def full(parent: Path) -> None:
    lab = new_lab(parent)
    whole, again = (measure(lab, INTERFACES["DVC"]) for _ in range(2))
    at_most("seconds for both papers", whole.wall, 20 * 60)
    at_most("seconds with nothing to do", again.wall, 10)
    for view in ("results", "mlruns"):
        shutil.rmtree(lab / view)
    costs = {
        "Both papers at 30 seeds, by `dvc repro`": whole,
        "The same, with nothing to do": again,
        "Judging, drawing and logging alone": measure(lab, ["dvc", "repro", "--force"]),
    }
    print_table([{"Run": name} | cost.cells() for name, cost in costs.items()])


def main() -> None:
    parts = {part.__name__: part for part in (quick, full, sweep, interfaces)}
    with tempfile.TemporaryDirectory() as parent:
        for name in sys.argv[1:] or parts:
            parts[name](Path(parent))


if __name__ == "__main__":
    main()
