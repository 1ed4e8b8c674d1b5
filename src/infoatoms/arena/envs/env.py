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
    """A Gymnasium environment that simulates Animal-AI 2.2.3 from the geometry of its arenas.

    Parameters
    ----------
    task
        Anything that `load_task` takes, such as "xor2" or the path of an arena file.
    rays_per_side
        The number of rays on each side of the front one.
    ray_max_degrees
        The outermost ray's angle from the front, from 0 to 180.
    render_mode
        None or "rgb_array".

    Attributes
    ----------
    task : Task
        The arenas that episodes cycle through.
    layout : ObservationLayout
        Which column of an observation holds what.
    simulation
        The state that the compiled functions of `engine` take.

    Raises
    ------
    InputError
        If the task needs the Unity player. The simulator refuses an item that it does not know or that has
        no name, more than 2,000 items in an arena, an agent outside the walls or above y = 1,000, another
        item beyond 1,000,000, a negative time limit and a blank number.

    Notes
    -----
    **Time.** A step is three physics ticks of 0.02 s, and a turn is 6 degrees a step. With a time limit
    `t`, each tick costs `1 / (5 t)`. Every reward also adds 100 times itself to health, and the episode ends
    at health 0. The agent observes its health, so a time-out is `terminated`, never `truncated`.

    **Rays.** A ray is a sphere of radius 0.5, swept level from the agent's centre. It skips anything that
    the agent is touching.

    **Spawning.** Sizes are clamped to each item's range, then multiplied by 0.999. The ranges are 0.1 to
    (40, 10, 40) for a wall, (0.5, 0.1, 0.5) to the same for a ramp, (1, 0.5, 1) to the same for a zone,
    0.5 to 10 for a cardbox and 0.5 to 5 for a goal. A listed agent is placed first, and otherwise a random
    one last. An item that overlaps an earlier solid or the agent is dropped (after 20 tries, if it is
    random), with one `ArenaWarning`. Zones may overlap anything. An agent that finds no free spot starts on
    top of what is there.

    **Moving items.** In Unity every item is a free body. Here a cardbox slides along its own axes and
    pushes the cardboxes and goals in its way, and any item without support falls straight down. Only the
    moving goals roll, also up and down ramps: they start at a speed of 10 along their rotation, and do not
    bounce. Nothing turns or tips, a ramp stops a cardbox, and walls cannot be pushed. An item that falls on
    the agent rests there until it leaves, and an overhang lower than the agent stops it.

    Examples
    --------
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
        """Start an episode in the task's next arena.

        Parameters
        ----------
        seed
            Restarts the cycle of arenas, and fixes every later random draw.
        options
            `{"arena": k}` picks an arena, counting from 0.

        Returns
        -------
        tuple
            The observation, of shape (layout.size,), and an info with the `arena`.
        """
        super().reset(seed=seed)
        if seed is not None:
            self.simulator.seed(0, seed)
        observation = np.empty(self._size, np.float32)
        info = self.simulator.reset(0, options, observation)
        self._started = True
        return observation, info

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        """Take an action.

        Parameters
        ----------
        action
            `3 * move + turn`, where move is none, forward or backward, and turn is none, right or left. It
            may be a NumPy or torch scalar.

        Returns
        -------
        tuple
            The observation, the reward, `terminated`, `truncated` (always False) and an info. At an ending,
            the info has the `arena` in which the episode began, `is_success` and the `outcome`.
        """
        self._check_started()
        observation = np.empty(self._size, np.float32)
        reward, outcome = engine.step(self.simulation, 0, int(check_action(action)), observation)
        if outcome == engine.RUNNING:
            return observation, reward, False, False, {}
        arena = int(self.simulation.agents["last_arena"][0])
        return observation, reward, True, False, ending_info(arena, outcome)

    def render(self) -> Any:
        """Draw the arena from above, with the agent's rays.

        Returns
        -------
        numpy.ndarray
            Bytes, of shape (400, 400, 3).
        """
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
