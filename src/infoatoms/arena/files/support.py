"""Telling the user where the simulator departs from what a file asks for."""

from __future__ import annotations

import warnings
from difflib import get_close_matches

from infoatoms.arena.files.catalogue import KINDS
from infoatoms.arena.files.description import Item, Task
from infoatoms.errors import InputError

USE_UNITY = "run the real player with `backend: unity`"


class ArenaWarning(UserWarning):
    """Part of an arena file has no effect."""


def check_supported(task: Task) -> None:
    """Refuse items that are not simulated, and warn of settings that are not."""
    unknown: dict[str, Item] = {}
    ignored: dict[str, str] = {}
    for arena in task.arenas:
        for item in arena.items:
            if item.name not in KINDS:
                unknown.setdefault(item.name, item)
        for key, origin in arena.player_only:
            ignored.setdefault(key, origin)
    if unknown:
        first = next(iter(unknown.values()))
        near = get_close_matches(first.name, KINDS, n=1, cutoff=0.85)
        remedy = f"If you meant {near[0]}, correct the name; otherwise" if near else "Remove it, or"
        raise InputError(
            f"{first.origin or task.name}: the simulator has no {', '.join(unknown)}. {remedy} {USE_UNITY}. "
            f"It simulates {', '.join(KINDS)}."
        )
    for key, origin in ignored.items():
        warn(f"{origin}: `{key}` has no effect in this simulator of Animal-AI 2.2.3. To use it, {USE_UNITY}.")


def warn_dropped(item: Item, arena_name: str) -> None:
    reason = "an arena has one agent" if item.name == "Agent" else "it overlaps an earlier item or the agent"
    warn(f"{item.origin or arena_name}: Animal-AI's spawn rules drop this {item.name}, because {reason}.")


def warn(message: str) -> None:
    warnings.warn(message, ArenaWarning, stacklevel=2)
