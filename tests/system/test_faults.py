import os
import random
import re
import shutil
import time
from contextlib import suppress

import pandas as pd
import psutil
import pytest

from tests.support import (
    metrics_of,
    mlflow_contents,
    press_ctrl_c,
    shell,
    still_running,
    stored_units,
    tiny,
    wait_until,
    write_params,
)

pytestmark = pytest.mark.system
KILLS = 4 if os.environ.get("CI") else 20
STUDIES = {"tiny": tiny(seeds=25, train={"dropouts": [0.5], "epochs": 1500})}


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    """A run that nothing went wrong with, and the seconds that it took."""
    folder = write_params(tmp_path_factory.mktemp("undisturbed"), STUDIES)
    began = time.monotonic()
    shell(folder, "infoatoms", "run")
    return folder, time.monotonic() - began


@pytest.fixture
def lab(tmp_path):
    return write_params(tmp_path / "lab", STUDIES)


def assert_same_outcome(folder, undisturbed):
    pd.testing.assert_frame_equal(metrics_of(folder), metrics_of(undisturbed[0]), check_exact=True)
    assert mlflow_contents(folder) == mlflow_contents(undisturbed[0])
    assert (folder / "results/report.html").read_text() == (
        undisturbed[0] / "results/report.html"
    ).read_text()


@pytest.mark.parametrize("kill", range(KILLS))
def test_a_killed_run_resumes_to_the_same_outcome(lab, undisturbed, start, kill):
    process = start(lab, "infoatoms", "run")
    # A random moment within this kill's own slice of the run, so that together they cover all of it.
    time.sleep(undisturbed[1] * (kill + random.Random(kill).random()) / KILLS)
    with suppress(psutil.NoSuchProcess):
        family = process.children(recursive=True)
        # Killing the driver alone, as the system does for want of memory, must stop the workers too.
        for victim in [process, *family * (kill % 2)]:
            victim.kill()
        process.wait()
        wait_until(lambda: not still_running(family), 60)
    finished = stored_units(lab)
    shell(lab, "infoatoms", "run")
    assert finished.items() <= stored_units(lab).items()
    assert_same_outcome(lab, undisturbed)


def test_ctrl_c_stops_a_run_and_its_workers(tmp_path, start):
    lab = write_params(
        tmp_path / "lab", {"tiny": tiny(train={"epochs": 10_000_000})}, execution={"workers": 1}
    )
    process = start(lab, "infoatoms", "run")
    wait_until(lambda: list(lab.glob("data/units/checkpoints/tiny/.partial-*/new")))
    press_ctrl_c(process)
    assert "Traceback" not in process.log.read_text()


def test_two_runs_at_once_in_one_folder_both_succeed(lab, undisturbed, start):
    both = [start(lab, "infoatoms", "run") for _ in range(2)]
    assert [process.wait(600) for process in both] == [0, 0]
    assert_same_outcome(lab, undisturbed)


@pytest.mark.parametrize("kilobytes", [64, 1500])
def test_a_full_disk_is_named_and_the_run_finishes_once_there_is_room(tmp_path, lab, undisturbed, kilobytes):
    disk = tmp_path / "disk"
    disk.mkdir()
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = f'mount -t tmpfs -o size={kilobytes}k tmpfs "$0"'
    if not shutil.which("unshare") or shell(lab, *private, mount, disk, check=False).returncode:
        pytest.skip("this system does not let a test mount a small disk")
    script = f'{mount} && infoatoms run --out "$0"; echo "status $?"; cp -r "$0"/. .'
    output = shell(lab, *private, script, disk).stdout
    assert re.search("disk is full.*status 1", output, re.DOTALL), output
    assert "Traceback" not in output
    finished = stored_units(lab)
    shell(lab, "infoatoms", "run")
    assert finished.items() <= stored_units(lab).items()
    assert_same_outcome(lab, undisturbed)


def test_a_damaged_mlflow_database_costs_no_result(undisturbed, tmp_path):
    lab = shutil.copytree(undisturbed[0], tmp_path / "lab")
    os.truncate(lab / "mlruns" / "mlflow.db", 5000)
    output = shell(lab, "infoatoms", "run").stdout
    assert "mlruns/ is damaged" in output
    assert "Report:" in output
