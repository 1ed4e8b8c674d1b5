"""No way of running opens a connection beyond loopback."""

import os
import shutil
import sys

import pytest

from tests.robustness.lab import write_lab
from tests.support import LOOPBACK, shell, traced

pytestmark = pytest.mark.system


@pytest.fixture
def lab(tmp_path):
    if not shutil.which("strace"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no strace on the PATH")
    shell(tmp_path, "infoatoms", "init", "lab")
    return tmp_path / "lab"


@pytest.mark.parametrize(
    "command",
    [
        ["dvc", "repro"],
        ["infoatoms", "sweep"],
        [sys.executable, "-c", "from infoatoms.pipeline.flows import reproduce; reproduce()"],
    ],
    ids=["dvc", "sweep", "flow"],
)
def test_each_interface_stays_on_this_machine(lab, command):
    _, programs, addresses = traced(write_lab(lab), *command)
    assert (lab / "results" / "report.html").exists()
    assert "loky" in programs, "the workers were traced too"
    assert addresses <= LOOPBACK
    assert addresses or command[0] != sys.executable, "the flow's calls to its own server were seen"


@pytest.mark.skipif(bool(os.environ.get("CI")), reason="it takes ten minutes")
def test_a_full_run_of_both_papers_stays_on_this_machine(lab):
    output, _, addresses = traced(lab, "infoatoms", "run")
    assert "xor2-increasing-distance" in output
    assert addresses <= LOOPBACK
