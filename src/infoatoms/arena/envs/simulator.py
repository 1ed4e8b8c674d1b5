"""What the single and the vector environment share: checked access to one simulation."""

from __future__ import annotations

from numbers import Integral
from typing import Any

import numpy as np

from infoatoms.arena import engine
from infoatoms.arena.envs.layout import ObservationLayout, ray_angles
from infoatoms.arena.files.catalogue import spawn_order
from infoatoms.arena.files.description import Item, chosen_arena
from infoatoms.arena.files.support import check_supported, warn_dropped
from infoatoms.arena.files.tasks import TaskSpec, load_task
from infoatoms.arena.physics.state import build_simulation
from infoatoms.errors import InputError


class Simulator:
    """The state of `n_envs` copies of a task, and the warnings about what their spawning drops."""

    def __init__(self, task: TaskSpec, n_envs: int, rays_per_side: int, ray_max_degrees: float) -> None:
        self.task = load_task(task)
        check_supported(self.task)
        angles = ray_angles(rays_per_side, ray_max_degrees)
        self.layout = ObservationLayout(len(angles))
        self.state = build_simulation(self.task, n_envs, angles)
        self.items = [spawn_order(arena) for arena in self.task.arenas]
        self._starts = self.task.starts
        self._is_random = bool(self.state.arenas["is_random"].any())
        self._reported = np.zeros(len(self.state.items), bool)
        scratch = np.empty(self.layout.size, np.float32)
        for arena in np.flatnonzero(self.state.arenas["is_random"] == 0):
            engine.reset(self.state, 0, int(arena), scratch)
        self._report_dropped()
        for env in range(n_envs):
            self.seed(env, None)

    def seed(self, env: int, seed: int | None) -> None:
        """Restart an environment's random numbers and its cycle, which begins at episode `env`."""
        if seed is not None and (not isinstance(seed, Integral) or seed < 0):
            raise InputError(f"The seed is {seed!r}; give a whole number, at least 0.")
        self.state.agents["random_state"][env] = np.random.SeedSequence(seed).generate_state(1, np.uint64)[0]
        self.state.agents["arena"][env] = self._starts[env % len(self._starts)] - 1

    def reset(self, env: int, options: dict[str, Any] | None, observation: np.ndarray) -> dict[str, Any]:
        chosen = chosen_arena(self.task, options)
        engine.reset(self.state, env, engine.NEXT_ARENA if chosen is None else chosen, observation)
        self.after_spawning()
        return {"arena": int(self.state.agents["arena"][env])}

    def after_spawning(self) -> None:
        if self._is_random:
            self._report_dropped()

    def dropped(self, env: int) -> list[Item]:
        """The items that the spawn rules left out of an environment's current episode."""
        agent = self.state.agents[env]
        items = self.items[agent["arena"]]
        spawned = set(self.state.bodies["item"][env, : agent["n_bodies"]].tolist())
        spawned.add(next(index for index, item in enumerate(items) if item.name == "Agent"))
        return [item for index, item in enumerate(items) if index not in spawned]

    def _report_dropped(self) -> None:
        """Warn once of each item, the first time that it is dropped."""
        firsts = self.state.arenas["first"]
        for row in np.flatnonzero((self.state.items["times_dropped"] > 0) & ~self._reported):
            self._reported[row] = True
            arena = int(np.searchsorted(firsts, row, side="right")) - 1
            warn_dropped(self.items[arena][row - firsts[arena]], self.task.arenas[arena].name)


def ending_info(arena: int, outcome: int) -> dict[str, Any]:
    return {"arena": arena, "is_success": outcome == engine.GOAL, "outcome": engine.OUTCOMES[outcome]}
