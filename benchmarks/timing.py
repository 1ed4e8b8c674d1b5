"""Side-by-side timing, shared by the benchmarks."""

import time
from collections.abc import Callable, Mapping


def best_seconds(
    contenders: Mapping[str, Callable[[], object]],
    rounds: int = 5,
    clock: Callable[[], float] = time.process_time,
) -> dict[str, float]:
    """Each contender's best time over interleaved rounds, after a warm-up call.

    The default clock counts CPU time, so other load on the machine hardly moves a one-thread ratio.
    Pass `time.perf_counter` to compare thread counts.
    """
    best = dict.fromkeys(contenders, float("inf"))
    for call in contenders.values():
        call()
    for _ in range(rounds):
        for name, call in contenders.items():
            start = clock()
            call()
            best[name] = min(best[name], clock() - start)
    return best
