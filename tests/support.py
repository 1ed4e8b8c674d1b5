"""What the tests of whole runs share: small settings, the command line, and a look at what a run left."""

import os
import re
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pandas as pd
import psutil
from ruamel.yaml import YAML

from infoatoms.experiment.checking import merged
from infoatoms.pipeline.compute import attempt

REPOSITORY = Path(__file__).resolve().parents[1]
LOOPBACK = {"127.0.0.1", "::1"}
TINY_GATES = {
    "kind": "gates",
    "seeds": 2,
    "train": {
        "gates": {"xor": [0, 1, 1, 0]},
        "dropouts": [0.0, 0.5],
        "widths": [4],
        "epochs": 40,
        "checkpoints": 2,
    },
    "measure": {"measures": ["imin"], "orders": [2]},
}


def tiny(**changes):
    return merged(TINY_GATES, changes)


def write_params(folder, studies=None, **sections):
    folder.mkdir(parents=True, exist_ok=True)
    YAML().dump({"studies": studies or {"tiny": tiny()}, **sections}, folder / "params.yaml")
    return folder


def in_this_process(workspace, units, last, on_end):
    """A runner that starts no workers."""
    for unit in units:
        on_end(unit, attempt(workspace, unit, last))


def environment(**variables):
    """The environment of a user who has activated the virtual environment that runs the tests."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return {**os.environ, "PATH": path, **{name: str(value) for name, value in variables.items()}}


def shell(folder, *command, check=True, **variables):
    done = subprocess.run(
        [str(part) for part in command],
        cwd=folder,
        env=environment(**variables),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=1500,
    )
    assert not check or done.returncode == 0, done.stdout[-6000:]
    return done


def traced(folder, *command, wrapper=(), path=None):
    """Run a command as a user would. Gives its output, the programs started and the addresses sent to."""
    calls = folder.parent / "calls"
    tracing = ["strace", "--seccomp-bpf", "-f", "-e", "trace=connect,sendto,sendmsg,sendmmsg,execve"]
    # MLflow keeps quiet by itself under CI and pytest, which would hide a switch that we had missed.
    as_a_user = ["env", "-i", f"PATH={path or environment()['PATH']}", f"HOME={folder.parent}"]
    output = shell(folder, *wrapper, *tracing, "-o", calls, *as_a_user, *command).stdout
    log = calls.read_text()
    addresses = set(re.findall(r'(?:inet_addr\(|AF_INET6, )"([^"]+)"', log))
    return output, "\n".join(re.findall(r"execve\(.*", log)), addresses


def commit_all(folder):
    shell(folder, "git", "add", "--all")
    shell(folder, "git", "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-qm", "Test")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)


def metrics_of(folder, study="tiny"):
    return pd.read_parquet(folder / "results" / study / "metrics.parquet")


def stored_units(folder, kinds=("checkpoints", "activations", "measures")):
    """When each finished step's manifest was written. A step that is redone gets a new time."""
    return {
        path.parent.relative_to(folder / "data").as_posix(): path.stat().st_mtime_ns
        for kind in kinds
        for path in folder.glob(f"data/units/{kind}/*/*/manifest.json")
    }


def mlflow_contents(folder):
    """Each run's name and status, with how many points and parameters it has, deleted runs included."""
    with closing(sqlite3.connect(folder / "mlruns" / "mlflow.db")) as connection:
        return connection.execute(
            "SELECT name, status,"
            " (SELECT count(*) FROM metrics WHERE run_uuid = runs.run_uuid),"
            " (SELECT count(*) FROM params WHERE run_uuid = runs.run_uuid)"
            " FROM runs ORDER BY 1, 2, 3, 4"
        ).fetchall()


def still_running(processes):
    def is_alive(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [process for process in processes if is_alive(process)]


def press_ctrl_c(process):
    """Interrupt as a terminal does, and check that nothing the process started outlives it."""
    family = [process, *process.children(recursive=True)]
    os.killpg(process.pid, signal.SIGINT)
    process.wait(90)
    wait_until(lambda: not still_running(family), 20)


def listening_addresses(process):
    family = [process, *process.children(recursive=True)]
    sockets = [each for member in still_running(family) for each in member.net_connections()]
    return {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN}
