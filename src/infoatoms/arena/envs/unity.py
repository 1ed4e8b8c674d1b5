"""The real Animal-AI player, behind the same interface as `ArenaEnv`."""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from infoatoms.arena.envs.layout import N_ACTIONS, ObservationLayout, check_action, ray_angles
from infoatoms.arena.envs.player_logs import empty_logs, private_player
from infoatoms.arena.files.catalogue import is_random
from infoatoms.arena.files.description import chosen_arena
from infoatoms.arena.files.support import warn
from infoatoms.arena.files.tasks import TaskSpec, load_task
from infoatoms.arena.files.writing import file_text
from infoatoms.errors import InfoatomsError, InputError

TIME_SCALE = 20  # physics has a fixed tick, so this only stops the player from waiting for the clock
TIMEOUT_SECONDS = 60
LOGGED_STEPS = 1000  # the player's log is emptied this often
GET_PLAYER = (
    "Download and unpack one from https://github.com/Kinds-of-Intelligence-CFI/animal-ai/releases, "
    "and set `player` to its executable."
)


class UnityEnv(gymnasium.Env):
    """Starts the executable at `player` and drives it through the `animalai` package. Close it when done."""

    def __init__(
        self,
        task: TaskSpec,
        player: str | os.PathLike[str] | None,
        seed: int = 0,
        rays_per_side: int = 1,
        ray_max_degrees: float = 90,
    ) -> None:
        self.task = load_task(task)
        n_rays = len(ray_angles(rays_per_side, ray_max_degrees))
        if ray_max_degrees != int(ray_max_degrees):
            raise InputError(f"ray_max_degrees is {ray_max_degrees}; the player takes whole degrees.")
        self._executable = _checked_player(player)
        self._folder = tempfile.TemporaryDirectory(prefix="infoatoms-arenas-")
        self._player_folder = Path(self._folder.name) / "player"
        self._settings = {
            "file_name": str(private_player(self._executable, self._player_folder)),
            "raysPerSide": rays_per_side,
            "rayMaxDegrees": int(ray_max_degrees),
        }
        # What only the player reads may draw random numbers too.
        self._is_random = any(arena.source or is_random(arena) for arena in self.task.arenas)
        if any(sum(item.name == "Agent" for item in arena.items) > 1 for arena in self.task.arenas):
            warn(f"{self.task.name} has an arena with several agents. One is driven; the rest stand still.")
        self._player: Any = None
        self._arena: int | None = None
        self._next_arena = self._steps = 0
        with self._closing_on_failure():
            self._start(seed)
            self.layout = ObservationLayout.from_ray_columns(self._ray_columns(), n_rays)
        self.observation_space = self.layout.space()
        self.action_space = gymnasium.spaces.Discrete(N_ACTIONS)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        chosen = chosen_arena(self.task, options)
        self._check_open()
        with self._closing_on_failure():
            if seed is not None:
                self._next_arena = 0
                # A player is seeded only as it starts.
                if self._is_random and (self._arena is not None or seed != self._seed):
                    self._player.close()
                    self._start(seed)
            self._arena = self._next_arena if chosen is None else chosen
            self._next_arena = (self._arena + len(self.task.episode(self._arena))) % len(self.task.arenas)
            self._load(self._arena)
            while not len(decision := self._player.get_steps(self._behaviour)[0]):
                self._player.step()
            return _observation(decision), {"arena": self._arena}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        from mlagents_envs.base_env import ActionTuple

        move_and_turn = divmod(check_action(action), 3)
        self._check_open()
        if self._arena is None:
            raise gymnasium.error.ResetNeeded("There is no episode yet. Call reset() first.")
        with self._closing_on_failure():
            self._steps += 1
            if self._steps % LOGGED_STEPS == 0:
                empty_logs(self._player_folder)
            branches = np.zeros((len(self._player.get_steps(self._behaviour)[0]), 2), np.int32)
            branches[:1] = move_and_turn  # a row for each agent
            self._player.set_actions(self._behaviour, ActionTuple(discrete=branches))
            while True:  # the player may report back before the agent is due to decide
                self._player.step()
                decision, ending = self._player.get_steps(self._behaviour)
                if len(ending):
                    reward = float(ending.reward[0])  # only a goal ends an episode with a gain
                    info = {"arena": self._arena, "is_success": reward > 0}
                    return _observation(ending), reward, True, False, info
                if len(decision):
                    return _observation(decision), float(decision.reward[0]), False, False, {}

    def close(self) -> None:
        player, self._player = self._player, None
        if player:
            player.close()
        self._folder.cleanup()

    def _start(self, seed: int) -> None:
        from infoatoms.arena.envs.player import Player

        self._player = Player(
            **self._settings,
            arenas_configurations=self._file(0),
            seed=seed % 2**31,
            useCamera=False,
            useRayCasts=True,
            no_graphics=True,
            timescale=TIME_SCALE,
            targetFrameRate=-1,
            timeout=TIMEOUT_SECONDS,
        )
        while not self._player.behavior_specs:
            self._player.step()
        self._seed, self._behaviour = seed, min(self._player.behavior_specs)  # the first team

    def _ray_columns(self) -> int:
        return int(np.prod(self._player.behavior_specs[self._behaviour].observation_specs[0].shape))

    def _load(self, first: int) -> None:
        """Begin an episode. Each reset moves the player's arena counter on, and no new file sets it back."""
        n_arenas = len(self.task.episode(first))
        if n_arenas > 1:
            self._player.reset(self._file(first + n_arenas - 1))  # in a file of one, it can only be 0
        for _ in range(n_arenas):  # once round the file
            self._player.reset(self._file(first))

    def _file(self, arena: int) -> str:
        """The player is sent a path, and steps through a file on its own count: so, a file per episode."""
        path = Path(self._folder.name) / f"{arena}.yml"
        if not path.exists():
            path.write_text(file_text(self.task.episode(arena)), encoding="utf-8")
        return str(path)

    def _check_open(self) -> None:
        if self._player is None:
            raise InfoatomsError("This environment's player has been closed. Make a new environment.")

    @contextmanager
    def _closing_on_failure(self) -> Iterator[None]:
        """An exchange that was cut short leaves the protocol out of step, so the player must go."""
        from mlagents_envs.exception import UnityException

        try:
            yield
        except BaseException as error:
            if self._player:
                self._player.close(timeout=0)
            self.close()
            if isinstance(error, UnityException | OSError):
                raise InfoatomsError(
                    f"The Animal-AI player {self._executable} failed: {error} "
                    "Check that it starts by itself, and that its version suits the animalai package."
                ) from error
            raise


def _observation(steps: Any) -> np.ndarray:
    """The rays, then health, velocity and position."""
    return np.concatenate([sensor[0].ravel() for sensor in steps.obs], dtype=np.float32)


def _checked_player(player: str | os.PathLike[str] | None) -> Path:
    """Checked here because, given no path, the client would download a player."""
    path = Path(player).expanduser().absolute() if player else None
    problems = []
    if path is None or not path.exists():
        problems.append(f"There is no Animal-AI player{f' at {path}' if path else ' set'}. {GET_PLAYER}")
    if sys.version_info < (3, 14):
        problems.append(
            f"The animalai package needs Python 3.14, and this is {sys.version.split()[0]}. Install "
            "infoatoms under 3.14, as in `micromamba create -n infoatoms -c conda-forge python=3.14`."
        )
    elif find_spec("animalai") is None:
        problems.append("The animalai package is missing. Run `pip install animalai`.")
    if problems:
        raise InputError(" ".join(["The unity backend cannot start.", *problems]))
    assert path is not None
    return path
