"""Spreading a kernel that releases the GIL over threads.

Unlike numba's own parallel loops, this is safe after a fork and when several threads call at once.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numba

from infoatoms.progress import steps as shown

# In steps of about a nanosecond: less work than this does not repay starting a thread.
_STEPS_PER_THREAD = 1_000_000


def run_in_slices(work: Callable[[slice], object], n_items: int, steps: float) -> None:
    """Call `work` on slices that cover `range(n_items)`, on at most `numba.get_num_threads()` threads."""
    useful = min(n_items, int(steps / _STEPS_PER_THREAD))
    threads = min(useful, _allowed_threads()) if useful > 1 else 1
    # Long jobs are cut finer, which balances the load and lets Ctrl-C through between slices.
    pieces = max(threads, min(n_items, useful // 100))
    slices = [slice(*ends) for ends in pairwise(n_items * i // pieces for i in range(pieces + 1))]
    if pieces == 1:
        work(slices[0])
    elif threads == 1:
        for part in shown(slices, pieces):
            work(part)
    else:
        with ThreadPoolExecutor(threads) as pool:
            done = pool.map(work, slices)
            # A short job is no step of its own: its caller may run many.
            list(shown(done, pieces) if pieces > threads else done)


def _allowed_threads() -> int:
    """Asking numba would start its OpenMP pool, and so reset the number of threads that torch shares."""
    try:
        numba.threading_layer()
    except ValueError:  # not started, so nobody has called `set_num_threads`
        return numba.config.NUMBA_NUM_THREADS
    return numba.get_num_threads()
