"""The worker processes of one machine."""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager

import loky
import psutil

from infoatoms.errors import InfoatomsError

# Units are spread over the cores, so each keeps to one thread. Results then cannot depend on the core count.
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1"
)
# Or loky takes the import of torch in a later unit for a leak, and replaces the worker.
KEEP_WORKERS = {"LOKY_MAX_MEMORY_LEAK_SIZE": "4e9"}


def worker_count(asked: int | None) -> int:
    return asked or loky.cpu_count()


@contextmanager
def worker_pool(workers: int | None = None) -> Iterator[Executor]:
    """A pool whose processes start on first use and never outlive this one, even if it is killed."""
    pool = loky.ProcessPoolExecutor(
        worker_count(workers),
        initializer=_start_worker,
        initargs=(os.getpid(),),
        env=ONE_THREAD | KEEP_WORKERS,
    )
    try:
        yield pool
    except BrokenExecutor as error:
        raise InfoatomsError(
            "A worker process was killed, most likely for want of memory. Finished units are kept: "
            "lower `execution.workers` in params.yaml and run again."
        ) from error
    finally:
        stop(pool)


def stop(pool: loky.ProcessPoolExecutor) -> None:
    pool.shutdown(kill_workers=True)


def _start_worker(parent: int) -> None:
    # loky makes itself the default, which cannot start a user's own processes, such as a DataLoader's.
    multiprocessing.set_start_method(None, force=True)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C, and stops the pool

    def exit_with_parent() -> None:
        try:
            psutil.Process(parent).wait()
        finally:
            os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()
