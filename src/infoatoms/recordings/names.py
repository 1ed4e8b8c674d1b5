"""Choosing layers and columns by name or glob."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase

from infoatoms.errors import InputError

NAMES_SHOWN = 12
USUAL_TARGETS = ("target", "action", "token")  # the labels that stand as the target where none is named


class UnknownNameError(InputError, KeyError):
    """A name that is not there. It is a KeyError too, so that mappings can raise it."""

    __str__ = InputError.__str__  # KeyError would print the message in quotes


def unknown_name(name: object, known: Iterable[str], kind: str) -> UnknownNameError:
    """An error that lists the names nearest to `name`, or else the first few that exist."""
    names, text = list(known), str(name)
    containing = [other for other in names if text.strip("*").casefold() in other.casefold()]
    near = list(dict.fromkeys([*get_close_matches(text, names, n=5), *containing]))
    hint = f"Did you mean {listed(near)}?" if near else f"There are: {listed(names) or 'none'}."
    return UnknownNameError(f"No {kind} matches {name!r}. {hint}")


def listed(names: Sequence[str]) -> str:
    shown = ", ".join(map(repr, names[:NAMES_SHOWN]))
    return shown if len(names) <= NAMES_SHOWN else f"{shown} and {len(names) - NAMES_SHOWN} more"


def match_names(patterns: str | Iterable[str], known: Sequence[str], kind: str) -> list[str]:
    """The names that the patterns pick, each once. An exact name wins over its reading as a glob.

    >>> match_names(["y", "h*"], ["h0", "h1", "y"], "column")
    ['y', 'h0', 'h1']
    """
    chosen, exact = [], set(known)
    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        matches = [pattern] if pattern in exact else [name for name in known if fnmatchcase(name, pattern)]
        if not matches:
            raise unknown_name(pattern, known, kind)
        chosen += matches
    return list(dict.fromkeys(chosen))
