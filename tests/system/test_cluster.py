import shutil

import pandas as pd
import pytest
from distributed import Client

from tests.support import (
    REPOSITORY,
    free_port,
    metrics_of,
    shell,
    stored_units,
    tiny,
    wait_until,
    write_params,
)

pytestmark = pytest.mark.system
STUDIES = {"tiny": tiny(seeds=11, train={"dropouts": [0.5], "epochs": 2000})}
STUDIES["own"] = {"kind": "torch", "seeds": 1, "train": {"module": "own"}, "measure": {"surrogates": 9}}


def new_lab(folder, **sections):
    """The user's module is in this folder alone, where no worker looks."""
    shutil.copy(
        REPOSITORY / "tests/studies/tiny_model.py", write_params(folder, STUDIES, **sections) / "own.py"
    )
    return folder


def test_a_cluster_gives_the_local_results_even_if_a_worker_is_killed(tmp_path, start):
    port = free_port()
    address, loopback = (
        f"tcp://127.0.0.1:{port}",
        ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"],
    )
    start(tmp_path, "dask", "scheduler", "--port", port, "--no-dashboard", *loopback)
    workers = {}
    for name in ("first", "second"):
        home = tmp_path / name
        home.mkdir()
        options = ["--nthreads", 1, "--no-nanny", "--no-dashboard", *loopback]
        workers[home] = start(home, "dask", "worker", address, *options, TMPDIR=home, OMP_NUM_THREADS=1)
    with Client(address, timeout=120) as client:
        client.wait_for_workers(2, timeout=120)

    lab = new_lab(tmp_path / "lab", execution={"dask_scheduler": address})
    driver = start(lab, "infoatoms", "run", PREFECT_HOME=tmp_path / "prefect")

    def training():
        return [worker for home, worker in workers.items() if list(home.glob("infoatoms-*"))]

    wait_until(lambda: training() or driver.poll() is not None, 300)
    training()[0].kill()
    assert driver.wait(900) == 0
    assert len(stored_units(lab)) == 3 * 3

    local = new_lab(tmp_path / "local")
    shell(local, "infoatoms", "run")
    for name in STUDIES:
        pd.testing.assert_frame_equal(metrics_of(lab, name), metrics_of(local, name), check_exact=True)


def test_an_absent_scheduler_is_named(tmp_path):
    address = f"tcp://127.0.0.1:{free_port()}"
    done = shell(
        write_params(tmp_path, execution={"dask_scheduler": address}), "infoatoms", "run", check=False
    )
    assert done.returncode == 1
    assert f"No Dask scheduler answers at {address}" in done.stdout
