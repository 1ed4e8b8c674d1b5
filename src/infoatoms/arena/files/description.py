"""What an arena file says, before anything is spawned."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral

from infoatoms.errors import InputError

ARENA_SIZE = 40.0
RANDOM = -1.0  # any negative x, z, size or rotation is drawn afresh at each reset

Vector = tuple[float, float, float]


@dataclass(frozen=True)
class Item:
    """One object. `position` is the middle of its base, and `rotation` its yaw in degrees."""

    name: str
    position: Vector = (RANDOM, 0.0, RANDOM)
    size: Vector = (RANDOM, RANDOM, RANDOM)
    rotation: float = RANDOM
    colour: Vector | None = None
    origin: str = field(default="", compare=False, repr=False)  # file and line, for messages


@dataclass(frozen=True)
class Arena:
    """One episode's items. It lasts at most 5 x `time_limit` physics ticks; 0 means no limit."""

    items: tuple[Item, ...]
    time_limit: float
    pass_mark: float = 0.0
    # Settings that only the Unity player acts on, as (key, file and line).
    player_only: tuple[tuple[str, str], ...] = field(default=(), compare=False, repr=False)
    source: str = ""  # the arena's own YAML if it has such settings, so that the player gets them
    name: str = field(default="", compare=False, repr=False)


@dataclass(frozen=True)
class Task:
    """The arenas that episodes cycle through."""

    name: str
    arenas: tuple[Arena, ...]

    @property
    def fingerprint(self) -> str:
        """A hash of what the arenas hold, whatever they are called and however their file is laid out."""
        return hashlib.sha256(repr(self.arenas).encode()).hexdigest()[:16]

    def check_index(self, arena: object) -> int:
        if not isinstance(arena, Integral) or not 0 <= int(arena) < len(self.arenas):
            raise InputError(f"{self.name} has no arena {arena!r}. Choose from 0 to {len(self.arenas) - 1}.")
        return int(arena)

    def chosen_arena(self, options: Mapping[str, object] | None) -> int | None:
        """The arena that the options of a Gymnasium `reset` ask for, if any."""
        arena = (options or {}).get("arena")
        return None if arena is None else self.check_index(arena)
