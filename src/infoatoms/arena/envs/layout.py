"""Which column of an observation holds what."""

from __future__ import annotations

import operator
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from gymnasium import spaces

from infoatoms.arena.files.catalogue import TAGS
from infoatoms.errors import InputError

N_ACTIONS = 9  # 3 * move + turn; move: none, forward, backward; turn: none, right, left
MAX_RAYS_PER_SIDE = 1000
BODY_COLUMNS = ("health", "velocity_right", "velocity_up", "velocity_forward", "x", "y", "z")


@dataclass(frozen=True)
class ObservationLayout:
    """Which column of an observation holds what. An environment has one as `layout`.

    Each ray has a block: a one-hot tag, a flag for hitting nothing, and the distance over 200. The front ray
    comes first, then right and left in turn, moving outwards. Health, velocity and position follow. The
    simulator's tags are `arena`, `Immovable`, `Movable`, `goodGoal`, `goodGoalMulti` and `badGoal`.

    Attributes
    ----------
    n_rays
        The number of rays.
    n_tags
        The number of tags that a ray tells apart.

    Examples
    --------
    >>> layout = ObservationLayout(n_rays=3)
    >>> layout.size, layout.ray_names, layout.ray_flags(1), layout.ray_distance(1)
    (31, ('front', 'right', 'left'), slice(8, 15, None), 15)
    """

    n_rays: int
    n_tags: int = len(TAGS)

    @classmethod
    def from_ray_columns(cls, n_columns: int, n_rays: int) -> ObservationLayout:
        """Work out a Unity player's layout from the length of what it sends.

        Parameters
        ----------
        n_columns
            How many numbers the player sends for all its rays.
        n_rays
            The number of rays.

        Returns
        -------
        ObservationLayout
            With as many tags as fit.
        """
        block, spare = divmod(n_columns, n_rays)
        if spare or block < 3:
            raise InputError(
                f"The player sent {n_columns} ray values, which do not make {n_rays} equal rays. "
                "Check that it is an Animal-AI player that takes --raysPerSide."
            )
        return cls(n_rays, block - 2)

    def ray_flags(self, ray: int) -> slice:
        """Find the columns that say what a ray hit.

        Parameters
        ----------
        ray
            Its place in `ray_names`.

        Returns
        -------
        slice
            Its one-hot tag, and its flag for hitting nothing.
        """
        return slice(ray * (self.n_tags + 2), self.ray_distance(ray))

    def ray_distance(self, ray: int) -> int:
        """Find the column that says how far a ray went.

        Parameters
        ----------
        ray
            Its place in `ray_names`.

        Returns
        -------
        int
            The column, which holds the distance over 200.
        """
        return (ray + 1) * (self.n_tags + 2) - 1

    @property
    def health(self) -> int:
        """The column of health, which runs from 100 down to 0."""
        return self.n_rays * (self.n_tags + 2)

    @property
    def velocity(self) -> slice:
        """The columns of the agent's velocity to its right, up and forward, in arena units a second."""
        return slice(self.health + 1, self.health + 4)

    @property
    def position(self) -> slice:
        """The columns of x, y and z. The floor spans 0 to 40 in x and z, and y is up."""
        return slice(self.health + 4, self.size)

    @property
    def size(self) -> int:
        """The number of columns."""
        return self.health + len(BODY_COLUMNS)

    @property
    def ray_names(self) -> tuple[str, ...]:
        """A name for each ray, in order."""
        steps = [""] if self.n_rays == 3 else range(1, self.n_rays // 2 + 1)
        return ("front", *(f"{side}{step}" for step in steps for side in ("right", "left")))

    @property
    def column_names(self) -> tuple[str, ...]:
        """A name for each column, such as `front_distance`."""
        tags = TAGS if self.n_tags == len(TAGS) else [f"tag{tag}" for tag in range(self.n_tags)]
        parts = (*tags, "nothing", "distance")
        return (*(f"{ray}_{part}" for ray in self.ray_names for part in parts), *BODY_COLUMNS)

    def space(self) -> spaces.Box:
        """The Gymnasium space of such observations."""
        low = np.array([0] * self.health + [0] + [-100] * 3 + [-1, -1, -1], np.float32)
        high = np.array([1] * self.health + [100] + [100] * 3 + [41, 1010, 41], np.float32)
        return spaces.Box(low, high, dtype=np.float32)


def ray_angles(rays_per_side: int, max_degrees: float) -> np.ndarray:
    """Degrees to the right of forward: the centre ray, then right and left, moving outwards.

    >>> ray_angles(2, 60).tolist()
    [0.0, 30.0, -30.0, 60.0, -60.0]
    """
    if not isinstance(rays_per_side, Integral) or not 0 <= rays_per_side <= MAX_RAYS_PER_SIDE:
        raise InputError(
            f"rays_per_side is {rays_per_side!r}; give a whole number from 0 to {MAX_RAYS_PER_SIDE}."
        )
    if not isinstance(max_degrees, Real) or not 0 <= max_degrees <= 180:
        raise InputError(f"ray_max_degrees is {max_degrees!r}; give an angle from 0 to 180.")
    outwards = np.linspace(0, max_degrees, rays_per_side + 1)[1:]
    return np.concatenate([[0.0], np.column_stack([outwards, -outwards]).ravel()])


def check_action(action: Any) -> int:
    """An action as a plain integer. Policies give them as scalars or one-element arrays of any library."""
    try:
        value = action.item() if hasattr(action, "item") else operator.index(action)
    except (TypeError, ValueError, RuntimeError):  # no whole number, or several; the last is torch's
        value = None
    if not isinstance(value, int) or not 0 <= value < N_ACTIONS:
        raise InputError(
            f"{action!r} is not an action. Give 3 * move + turn, from 0 to 8, where move is none, forward "
            "or backward and turn is none, right or left."
        )
    return value
