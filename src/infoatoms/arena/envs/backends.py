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
    """Make a Gymnasium environment on the simulator or on the real Unity player.

    Parameters
    ----------
    task
        Anything that `load_task` takes.
    backend
        "simulator" or "unity". The latter needs Python 3.14, and has been run only against a stand-in player.
    player
        The path of the Animal-AI executable, for the Unity backend. Nothing is downloaded.
    seed
        For random items.
    rays_per_side, ray_max_degrees
        As for `ArenaEnv`. The player takes whole degrees.

    Returns
    -------
    gymnasium.Env
        With the attributes `task` and `layout`. Close it when done.

    Notes
    -----
    On the Unity backend:

    - The connection listens on 127.0.0.1 only. The player is stopped on `close`, on an error, on Ctrl-C,
      and if Python is killed.
    - Items, settings and tags that only the player knows, such as `!endEpisode`, reach it as written. So do
      a missing time limit and a missing component of a vector. Of several agents in an arena, one is driven
      and the rest stand still.
    - Each episode is sent as a file of its own, so arenas play in order, whatever `randomizeArenas` says.
    - The player logs every tick to `ObservationLogs` beside its executable. It is therefore run from a
      temporary folder of links to its files, whose log is emptied every 1,000 steps (except on Windows) and
      removed on `close`. Your own logs are never touched. A macOS bundle, a launcher script, or a player
      that cannot be linked runs in place, with a warning that its log grows.
    - Current players have more ray tags than version 2.2.3, so observations are longer. `layout` is derived
      from their length.
    - A player is seeded as it starts, so `reset(seed=...)` restarts it if the task has anything random, or
      anything that reaches it as written.
    - The player does not say why an episode ended. `is_success` means that the last reward was positive.

    Examples
    --------
    >>> make_env("xor2", rays_per_side=2).observation_space.shape
    (47,)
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
