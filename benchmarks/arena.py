"""The simulator's speed, beside the real client's protocol (which needs Python 3.14 and `animalai`)."""

import tempfile
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import numba
import numpy as np
import psutil

from benchmarks.tables import Row, at_least, print_table, rounded
from benchmarks.timing import best_seconds
from infoatoms.arena import Arena, ArenaEnv, ArenaVecEnv, Item, Task, engine, make_env
from tests.arena import stand_in_player

TASKS = ("xor2", "xor3", "xor2-d10", "xor2-d30")
N_ENVS = 512
ACTIONS = np.random.default_rng(0).integers(0, 9, 400 * N_ENVS)


@numba.njit
def _play(simulation, actions, observation):
    for action in actions:
        engine.step_and_reset(simulation, np.int64(0), action, observation)


def compiled(task, steps: int) -> Callable[[], None]:
    env = ArenaEnv(task)
    observation, _ = env.reset(seed=0)
    return lambda: _play(env.simulation, ACTIONS[:steps], observation)


def batched(task, steps: int) -> Callable[[], None]:
    env = ArenaVecEnv(task, N_ENVS, seed=0)
    env.reset()

    def play():
        for actions in ACTIONS[:steps].reshape(-1, N_ENVS):
            env.step(actions)

    return play


def one_at_a_time(env, steps: int) -> Callable[[], None]:
    env.reset(seed=0)

    def play():
        for action in ACTIONS[:steps].tolist():
            if env.step(action)[2]:
                env.reset()

    return play


def rate(play: Callable[[], None], steps: int, clock=time.process_time) -> float:
    return steps / best_seconds({"": play}, rounds=3, clock=clock)[""]


def protocol_rate(steps: int = 1000) -> float:
    """Steps a second through gRPC, to a player whose physics costs next to nothing.

    Client and player take turns, so their summed CPU time is what a quiet machine would take.
    """
    with tempfile.TemporaryDirectory() as folder:
        executable = stand_in_player.install(Path(folder))
        with make_env("xor2-d30", "unity", executable) as env:
            player = psutil.Process(int((Path(folder) / "pids").read_text()))
            return rate(
                one_at_a_time(env, steps), steps, lambda: time.process_time() + sum(player.cpu_times()[:2])
            )


def scattered_walls(count: int) -> Task:
    side = int(np.ceil(np.sqrt(count)))
    spots = np.linspace(1, 39, side)
    walls = [Item("Wall", (x, 0, z), (0.2, 2, 0.2), 30) for x in spots for z in spots][:count]
    return Task("walls", (Arena((Item("Agent", (20, 3, 20), rotation=0), *walls), 250),))


def task_rates(task: str, protocol: float | None) -> Row:
    rates = {
        f"`ArenaVecEnv`, {N_ENVS} copies": (in_batches := rate(batched(task, len(ACTIONS)), len(ACTIONS))),
        "One environment, from numba": rate(compiled(task, len(ACTIONS)), len(ACTIONS)),
        "`ArenaEnv`": rate(one_at_a_time(ArenaEnv(task), 20_000), 20_000),
    }
    cells = {name: rounded(value) for name, value in rates.items()}
    if protocol:
        at_least(f"{task} in batches, times as fast as the protocol", in_batches / protocol, 2000)
        cells = {name: f"{cell} ({rounded(rates[name] / protocol)}x)" for name, cell in cells.items()}
        cells["The real client"] = rounded(protocol)
    return {"Task": f"`{task}`"} | cells


def main() -> None:
    ArenaEnv("xor2").reset()
    protocol = protocol_rate() if find_spec("animalai") else None
    print_table([task_rates(task, protocol) for task in TASKS], "arena" if protocol else None)
    row = {"Items": "Microseconds a step"}
    for count in (16, 64, 256, 1024, 1936):
        row[f"{count:,}"] = rounded(1e6 / rate(compiled(scattered_walls(count), 5000), 5000))
    print_table([row], "arena_items")


if __name__ == "__main__":
    main()
