"""Telling the user where the simulator departs from what a file asks for."""

from __future__ import annotations

import warnings
from difflib import get_close_matches

from infoatoms.arena.files.catalogue import KINDS
from infoatoms.arena.files.description import ARENA_SIZE, Item, Task
from infoatoms.errors import InputError

MAX_ITEMS = 2_000  # in one arena
MAX_COORDINATE = 1_000_000  # designers delay an item by dropping it from far above
MAX_AGENT_HEIGHT = 1_000  # the observation space ends just above
USE_UNITY = "run the real player with `backend: unity`"


class ArenaWarning(UserWarning):
    """Part of an arena file has no effect."""


def check_supported(task: Task) -> None:
    """Refuse what cannot be simulated, and warn of settings that are not."""
    _check_names(task)
    ignored: dict[str, str] = {}
    for arena in task.arenas:
        if arena.refusal:
            raise InputError(arena.refusal)
        if len(arena.items) > MAX_ITEMS:
            raise InputError(
                f"{arena.items[MAX_ITEMS].origin or arena.name}: this arena passes the simulator's limit of "
                f"{MAX_ITEMS:,} items. Use fewer, larger ones, or {USE_UNITY}."
            )
        for item in arena.items:
            _check_position(item, arena.name)
        for key, origin in arena.player_only:
            ignored.setdefault(key, origin)
    for key, origin in ignored.items():
        warn(f"{origin}: `{key}` has no effect in this simulator of Animal-AI 2.2.3. To use it, {USE_UNITY}.")


def _check_names(task: Task) -> None:
    unknown: dict[str, Item] = {}
    for arena in task.arenas:
        for item in arena.items:
            if item.name not in KINDS:
                unknown.setdefault(item.name, item)
    if unknown:
        first = next(iter(unknown.values()))
        near = get_close_matches(first.name, KINDS, n=1, cutoff=0.85)
        remedy = f"If you meant {near[0]}, correct the name; otherwise" if near else "Remove it, or"
        raise InputError(
            f"{first.origin or task.name}: the simulator has no {', '.join(unknown)}. {remedy} {USE_UNITY}. "
            f"It simulates {', '.join(KINDS)}."
        )


def _check_position(item: Item, arena_name: str) -> None:
    x, y, z = item.position
    widest, highest = (ARENA_SIZE, MAX_AGENT_HEIGHT) if item.name == "Agent" else (MAX_COORDINATE,) * 2
    if max(x, z) > widest or y > highest:
        raise InputError(
            f"{item.origin or arena_name}: the {item.name} at x={x:g}, y={y:g}, z={z:g} is outside the "
            f"arena. Keep x and z from 0 to {ARENA_SIZE:g} (-1 draws them at random) and y up to "
            f"{highest:,}, or {USE_UNITY}."
        )


def warn_dropped(item: Item, arena_name: str) -> None:
    reason = "an arena has one agent" if item.name == "Agent" else "it overlaps an earlier item or the agent"
    warn(f"{item.origin or arena_name}: Animal-AI's spawn rules drop this {item.name}, because {reason}.")


def warn(message: str) -> None:
    warnings.warn(message, ArenaWarning, stacklevel=2)
