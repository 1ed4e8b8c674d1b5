"""One study of each kind through every interface, cold and warm, and at ten times the size.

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

import psutil
from ruamel.yaml import YAML

from infoatoms.experiment.checking import merged
from infoatoms.experiment.params import TEMPLATE

SHIPPED = YAML(typ="safe").load(TEMPLATE / "params.yaml")
# Agents train to their cap, so that the work does not depend on when they happen to learn.
USUAL = {
    "logic-gates": {"seeds": 3},
    "unq2": {"seeds": 2, "train": {"stages": [{"task": "unq2", "stop_at": "cap"}], "max_steps": 100_000}},
    "word-repetition": {"seeds": 5},
}
SIZES = {
    "usual size": {},
    "ten times the seeds": {
        "logic-gates": {"seeds": 30},
        "unq2": {"seeds": 20},
        "word-repetition": {"seeds": 50},
    },
    "ten times the samples": {
        "unq2": {"record": {"episodes": 400}},
        "word-repetition": {"record": {"trials": 100}},
    },
    "ten times the width": {
        "logic-gates": {"train": {"widths": [100, 100]}},
        "unq2": {"train": {"widths": [100, 100, 9], "critic_widths": [100, 100, 1]}},
    },
}
FROM_PYTHON = """
from infoatoms.pipeline.run import open_run
with open_run() as run:
    run.reproduce(run.units(), quick=False, show=print)
"""
INTERFACES = {
    "Python": [sys.executable, "-c", FROM_PYTHON],
    "CLI": ["infoatoms", "run"],
    "flow": [sys.executable, "-c", "from infoatoms.pipeline.flows import reproduce; reproduce()"],
    "DVC": ["dvc", "repro"],
}
SWEEPS = {
    "CLI": ["infoatoms", "sweep"],
    "flow": [sys.executable, "-c", "from infoatoms.pipeline.flows import sweep; sweep()"],
    "DVC": ["dvc", "repro", "sweep/dvc.yaml"],
}


def measure(label: str, folder: Path, command: list[str], **variables: str) -> float:
    """Print and return the wall time; with it, the CPU time and peak memory of all the processes."""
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
    wall, cpu = time.perf_counter() - began, sum(os.times()[2:4]) - cpu_before
    print(f"| {label} | {wall:.2f} | {cpu:.2f} | {peak / 1e9:.2f} |", flush=True)
    return wall


def new_lab(parent: Path, changes: dict | None) -> Path:
    """A folder with the usual small studies and these changes to them; with None, the two papers in full."""
    lab = Path(tempfile.mkdtemp(dir=parent))
    subprocess.run([sys.executable, "-m", "infoatoms", "init", lab], check=True, capture_output=True)
    if changes is not None:
        studies = merged(merged({name: SHIPPED["studies"][name] for name in USUAL}, USUAL), changes)
        YAML().dump({"defaults": SHIPPED["defaults"], "studies": studies}, lab / "params.yaml")
    return lab


def cold_then_warm(label: str, parent: Path, changes: dict | None, command: list[str]) -> None:
    """Run in a new folder with nothing compiled, then in another with that run's code, then there again."""
    cache = {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=parent)}
    measure(f"{label}, cold", new_lab(parent, changes), command, **cache)
    measure(f"{label}, warm", lab := new_lab(parent, changes), command, **cache)
    measure(f"{label}, nothing to do", lab, command, **cache)


def interfaces(parent: Path) -> None:
    for (size, changes), (name, command) in product(SIZES.items(), INTERFACES.items()):
        cold_then_warm(f"{name}, {size}", parent, changes, command)


def quick(parent: Path) -> None:
    measure("`infoatoms --help`", new_lab(parent, {}), ["infoatoms", "--help"])
    cold_then_warm("`run --quick`", parent, None, [*INTERFACES["CLI"], "--quick"])


def sweep(parent: Path) -> None:
    lab = new_lab(parent, None)
    measure("The default sweep, CLI", lab, ["infoatoms", "sweep"])
    for name, command in SWEEPS.items():
        measure(f"The sweep with nothing to do, {name}", lab, command)


def full(parent: Path) -> None:
    lab = new_lab(parent, None)
    whole = measure("Both papers, `dvc repro`", lab, INTERFACES["DVC"])
    measure("The same, nothing to do", lab, INTERFACES["DVC"])
    for view in ("results", "mlruns"):
        shutil.rmtree(lab / view)
    overhead = measure("Every stage again, with the units kept", lab, ["dvc", "repro", "--force"])
    print(f"| Orchestration, tracking and plotting | {overhead / whole:.0%} of the run | | |")


def main() -> None:
    parts = {part.__name__: part for part in (quick, full, sweep, interfaces)}
    print("\n| Run | Wall (s) | CPU (s) | Peak memory (GB) |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as parent:
        for name in sys.argv[1:] or parts:
            parts[name](Path(parent))


if __name__ == "__main__":
    main()
