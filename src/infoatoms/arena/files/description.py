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
    """One object. `position` is the middle of its base, and `rotation` its yaw in degrees.

    An agent can only watch for its first `frozen_seconds`.
    """

    name: str
    position: Vector = (RANDOM, 0.0, RANDOM)
    size: Vector = (RANDOM, RANDOM, RANDOM)
    rotation: float = RANDOM
    colour: Vector | None = None
    origin: str = field(default="", compare=False, repr=False)  # file and line, for messages
    frozen_seconds: float = 0.0


@dataclass(frozen=True)
class Arena:
    """One episode's items. Full health lasts 5 x `time_limit` physics ticks; 0 means no limit.

    With `merges_next`, reaching the goal carries the episode on into the task's next arena.
    """

    items: tuple[Item, ...]
    time_limit: float
    pass_mark: float = 0.0
    # Settings that only the Unity player acts on, as (key, file and line).
    player_only: tuple[tuple[str, str], ...] = field(default=(), compare=False, repr=False)
    source: str = ""  # the arena's own YAML, for the player, if these fields do not hold all of it
    name: str = field(default="", compare=False, repr=False)
    merges_next: bool = False
    refusal: str = field(default="", compare=False, repr=False)  # why only the player can read `source`


@dataclass(frozen=True)
class Task:
    """The arenas that episodes cycle through."""

    name: str
    arenas: tuple[Arena, ...]

    @property
    def fingerprint(self) -> str:
        """A hash of what the arenas hold, whatever they are called and however their file is laid out."""
        content = repr(self.arenas)
        for unused in (", frozen_seconds=0.0)", ", merges_next=False)"):  # they leave stored hashes valid
            content = content.replace(unused, ")")
        return hashlib.sha256(content.encode()).hexdigest()[:16]

    @property
    def starts(self) -> list[int]:
        """The arenas in which the cycle's episodes begin: those that no other is merged into."""
        return [0, *(index for index, arena in enumerate(self.arenas[:-1], 1) if not arena.merges_next)]

    def episode(self, first: int) -> tuple[Arena, ...]:
        """An arena, and those that are merged to it."""
        last = first
        while last + 1 < len(self.arenas) and self.arenas[last].merges_next:
            last += 1
        return self.arenas[first : last + 1]

    def check_index(self, arena: object) -> int:
        if not isinstance(arena, Integral) or not 0 <= int(arena) < len(self.arenas):
            raise InputError(f"{self.name} has no arena {arena!r}. Choose from 0 to {len(self.arenas) - 1}.")
        return int(arena)

    def chosen_arena(self, options: Mapping[str, object] | None) -> int | None:
        """The arena that the options of a Gymnasium `reset` ask for, if any."""
        arena = (options or {}).get("arena")
        return None if arena is None else self.check_index(arena)
