"""The simulator as a Gymnasium environment."""

from __future__ import annotations

from typing import Any

import gymnasium
import numpy as np

from infoatoms.arena import engine
from infoatoms.arena.envs.layout import N_ACTIONS, check_action
from infoatoms.arena.envs.rendering import picture
from infoatoms.arena.envs.simulator import Simulator, ending_info
from infoatoms.arena.files.description import Item
from infoatoms.arena.files.tasks import TaskSpec
from infoatoms.errors import InputError

METADATA = {"render_modes": ["rgb_array"], "render_fps": 1 / 0.06}


def check_render_mode(render_mode: str | None) -> str | None:
    if render_mode not in (None, "rgb_array"):
        raise InputError(f"render_mode is {render_mode!r}; an arena renders only as 'rgb_array'.")
    return render_mode


class ArenaEnv(gymnasium.Env):
    """Animal-AI 2.2.3, simulated. `task` is a built-in name or an arena file; see `load_task`.

    Each reset moves to the task's next arena. A seed restarts the cycle, and `options={"arena": k}` picks
    one. Every ending is `terminated`, time-outs too, because the agent observes its remaining health.

    >>> env = ArenaEnv("xor2")
    >>> observation, info = env.reset(seed=0)
    >>> terminated = False
    >>> while not terminated:  # forward, which is right for the input 00
    ...     observation, reward, terminated, truncated, info = env.step(3)
    >>> info
    {'arena': 0, 'is_success': True, 'outcome': 'goal'}
    """

    metadata = METADATA

    def __init__(
        self,
        task: TaskSpec,
        rays_per_side: int = 1,
        ray_max_degrees: float = 90,
        render_mode: str | None = None,
    ) -> None:
        self.render_mode = check_render_mode(render_mode)
        self.simulator = Simulator(task, 1, rays_per_side, ray_max_degrees)
        self.task, self.layout = self.simulator.task, self.simulator.layout
        self.simulation = self.simulator.state
        self.observation_space = self.layout.space()
        self.action_space = gymnasium.spaces.Discrete(N_ACTIONS)
        self._size = self.layout.size
        self._started = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None:
            self.simulator.seed(0, seed)
        observation = np.empty(self._size, np.float32)
        info = self.simulator.reset(0, options, observation)
        self._started = True
        return observation, info

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        self._check_started()
        observation = np.empty(self._size, np.float32)
        reward, outcome = engine.step(self.simulation, 0, int(check_action(action)), observation)
        if outcome == engine.RUNNING:
            return observation, reward, False, False, {}
        arena = int(self.simulation.agents["last_arena"][0])
        return observation, reward, True, False, ending_info(arena, outcome)

    def render(self) -> Any:
        """The arena from above, with the agent's rays, as a (height, width, 3) array."""
        self._check_started()
        return picture(self.simulator, 0)

    @property
    def dropped_items(self) -> list[Item]:
        """What the spawn rules left out of the current episode."""
        self._check_started()
        return self.simulator.dropped(0)

    def _check_started(self) -> None:
        if not self._started:
            raise gymnasium.error.ResetNeeded("There is no episode yet. Call reset() first.")
