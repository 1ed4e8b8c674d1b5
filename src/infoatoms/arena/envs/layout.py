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
    """A block per ray (a one-hot tag, a nothing-hit flag, distance / 200), then health, velocity, position.

    >>> layout = ObservationLayout(n_rays=3)
    >>> layout.size, layout.ray_names, layout.ray_flags(1), layout.ray_distance(1)
    (31, ('front', 'right', 'left'), slice(8, 15, None), 15)
    """

    n_rays: int
    n_tags: int = len(TAGS)

    @classmethod
    def from_ray_columns(cls, n_columns: int, n_rays: int) -> ObservationLayout:
        """The layout of a player that sends `n_columns` numbers for its rays."""
        block, spare = divmod(n_columns, n_rays)
        if spare or block < 3:
            raise InputError(
                f"The player sent {n_columns} ray values, which do not make {n_rays} equal rays. "
                "Check that it is an Animal-AI player that takes --raysPerSide."
            )
        return cls(n_rays, block - 2)

    def ray_flags(self, ray: int) -> slice:
        return slice(ray * (self.n_tags + 2), self.ray_distance(ray))

    def ray_distance(self, ray: int) -> int:
        return (ray + 1) * (self.n_tags + 2) - 1

    @property
    def health(self) -> int:
        return self.n_rays * (self.n_tags + 2)

    @property
    def velocity(self) -> slice:
        return slice(self.health + 1, self.health + 4)

    @property
    def position(self) -> slice:
        return slice(self.health + 4, self.size)

    @property
    def size(self) -> int:
        return self.health + len(BODY_COLUMNS)

    @property
    def ray_names(self) -> tuple[str, ...]:
        steps = [""] if self.n_rays == 3 else range(1, self.n_rays // 2 + 1)
        return ("front", *(f"{side}{step}" for step in steps for side in ("right", "left")))

    @property
    def column_names(self) -> tuple[str, ...]:
        tags = TAGS if self.n_tags == len(TAGS) else [f"tag{tag}" for tag in range(self.n_tags)]
        parts = (*tags, "nothing", "distance")
        return (*(f"{ray}_{part}" for ray in self.ray_names for part in parts), *BODY_COLUMNS)

    @property
    def low(self) -> np.ndarray:
        return np.array([0] * (self.health + 1) + [-100] * 3 + [-1, -1, -1], np.float32)

    @property
    def high(self) -> np.ndarray:
        return np.array([1] * self.health + [100] + [100] * 3 + [41, 1010, 41], np.float32)

    def space(self) -> spaces.Box:
        return spaces.Box(self.low, self.high, dtype=np.float32)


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
