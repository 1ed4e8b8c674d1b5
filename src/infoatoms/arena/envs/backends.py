"""One way in to the simulator and the Unity player."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from infoatoms.arena.files.tasks import TaskSpec
from infoatoms.errors import InputError

if TYPE_CHECKING:
    from infoatoms.arena.envs.env import ArenaEnv
    from infoatoms.arena.envs.unity import UnityEnv


def make_env(
    task: TaskSpec,
    backend: str = "simulator",
    player: str | os.PathLike[str] | None = None,
    seed: int = 0,
    rays_per_side: int = 1,
    ray_max_degrees: float = 90,
) -> ArenaEnv | UnityEnv:
    """A Gymnasium environment for `task`, with `task` and `layout` attributes. Close it when done.

    The `unity` backend starts the Animal-AI executable at `player`.
    """
    if backend == "unity":
        from infoatoms.arena.envs.unity import UnityEnv

        return UnityEnv(task, player, seed, rays_per_side, ray_max_degrees)
    if backend != "simulator":
        raise InputError(f"There is no backend {backend!r}. Choose 'simulator' or 'unity'.")
    if player is not None:
        raise InputError(
            f"The simulator would ignore the player {player}. Set `backend: unity`, or remove it."
        )
    from infoatoms.arena.envs.env import ArenaEnv

    env = ArenaEnv(task, rays_per_side, ray_max_degrees)
    env.simulator.seed(0, seed)
    return env
