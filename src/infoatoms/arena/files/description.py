"""What an arena file says, before anything is spawned."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral

from infoatoms.errors import InputError

ARENA_SIZE = 40.0
RANDOM = -1.0  # any negative x, z, size or rotation is drawn afresh at each reset

Vector = tuple[float, float, float]


@dataclass(frozen=True)
class Item:
    """One object in an arena. A negative x, z, size or rotation is drawn at random at each reset.

    Attributes
    ----------
    name
        Animal-AI's name for it, such as "Agent", "Wall" or "GoodGoal".
    position
        The x, y and z of the middle of its base. The floor spans 0 to 40 in x and z, and y is up.
    size
        Its extent along its own x, y and z. A goal's diameter is the first.
    rotation
        Its yaw in degrees. At 0 it faces +z, and at 90 it faces +x.
    colour
        Red, green and blue, from 0 to 255. Rays do not see it.
    origin
        The file and line that it came from, for messages.
    frozen_seconds
        For the agent: how long it can only watch at the start.

    Examples
    --------
    >>> Item("GoodGoal", position=(20, 0, 30), size=(2, 2, 2)).rotation == RANDOM
    True
    """

    name: str
    position: Vector = (RANDOM, 0.0, RANDOM)
    size: Vector = (RANDOM, RANDOM, RANDOM)
    rotation: float = RANDOM
    colour: Vector | None = None
    origin: str = field(default="", compare=False, repr=False)
    frozen_seconds: float = 0.0


@dataclass(frozen=True)
class Arena:
    """The items of one episode, and its time limit.

    Attributes
    ----------
    items
        In the order in which they are placed.
    time_limit
        Full health lasts five times this many physics ticks, of which a step has three. 0 means no limit.
    pass_mark
        The reward that passes the arena. Only the Unity player uses it.
    name
        For pictures and messages.
    merges_next
        Whether reaching the goal carries the episode on into the task's next arena.
    player_only, source, refusal
        Set when a file holds more than the other fields can: the settings that only the Unity player acts
        on, the arena's own YAML, and why the simulator cannot read it, if so.

    Examples
    --------
    >>> Arena((Item("Agent"), Item("GoodGoal")), time_limit=250).merges_next
    False
    """

    items: tuple[Item, ...]
    time_limit: float
    pass_mark: float = 0.0
    player_only: tuple[tuple[str, str], ...] = field(default=(), compare=False, repr=False)  # (key, origin)
    source: str = ""
    name: str = field(default="", compare=False, repr=False)
    merges_next: bool = False
    refusal: str = field(default="", compare=False, repr=False)


@dataclass(frozen=True)
class Task:
    """The arenas that episodes cycle through. Get one from `load_task`, or build your own.

    Attributes
    ----------
    name
        For tables, pictures and exported files.
    arenas
        In the order in which they are played.

    Examples
    --------
    >>> from infoatoms.arena import ArenaEnv
    >>> items = Item("Agent", (20, 0, 10), rotation=0), Item("GoodGoal", (20, 0, 30), (2, 2, 2))
    >>> env = ArenaEnv(Task("straight-ahead", (Arena(items, time_limit=100),)))
    >>> env.reset()[1]
    {'arena': 0}
    """

    name: str
    arenas: tuple[Arena, ...]

    @property
    def starts(self) -> list[int]:
        """The arenas in which the cycle's episodes begin: those that no other is merged into."""
        return [0, *(index for index, arena in enumerate(self.arenas[:-1], 1) if not arena.merges_next)]

    def episode(self, first: int) -> tuple[Arena, ...]:
        """List the arenas that one episode passes through.

        Parameters
        ----------
        first
            The number of the arena in which it begins.

        Returns
        -------
        tuple of Arena
            That arena, and those that are merged to it.
        """
        last = first
        while last + 1 < len(self.arenas) and self.arenas[last].merges_next:
            last += 1
        return self.arenas[first : last + 1]


def check_index(task: Task, arena: object) -> int:
    if not isinstance(arena, Integral) or not 0 <= int(arena) < len(task.arenas):
        raise InputError(f"{task.name} has no arena {arena!r}. Choose from 0 to {len(task.arenas) - 1}.")
    return int(arena)


def chosen_arena(task: Task, options: Mapping[str, object] | None) -> int | None:
    """The arena that the options of a Gymnasium `reset` ask for, if any."""
    arena = (options or {}).get("arena")
    return None if arena is None else check_index(task, arena)
