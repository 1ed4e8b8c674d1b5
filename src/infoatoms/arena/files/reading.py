"""Animal-AI arena files, in the spellings of versions 2 to 5.

Both backends read through here, so it refuses only mistakes. `support` has the simulator's own limits.
"""

from __future__ import annotations

import json
from collections.abc import Collection
from dataclasses import replace
from difflib import get_close_matches
from itertools import zip_longest
from pathlib import Path

from infoatoms.arena.files.description import RANDOM, Arena, Item, Task, Vector
from infoatoms.arena.files.nodes import UnclearError, Value, compose
from infoatoms.arena.files.support import warn
from infoatoms.errors import InputError

MAX_BYTES = 4_000_000
MAX_FILE_ITEMS = 50_000
DEFAULT_TIME_LIMIT = 1000.0
ANY, ANYWHERE = (RANDOM, RANDOM, RANDOM), (RANDOM, 0.0, RANDOM)

FILE_KEYS = ("arenas",)
ARENA_KEYS = ("items", "t", "timeLimit", "pass_mark", "passMark", "mergeNextArena")
LIST_KEYS = ("positions", "sizes", "rotations", "colors")
ITEM_KEYS = ("name", *LIST_KEYS, "frozenAgentDelays")
# These change only what a camera or a human player sees.
COSMETIC_KEYS = (
    *("blackouts", "skins", "showNotification"),
    *("canResetEpisode", "canChangePerspective", "defaultPerspective"),
)


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    _check_size(len(content), str(path))
    # A byte-order mark names the encoding, and a stray byte in a comment is harmless.
    return content.decode(json.detect_encoding(content), errors="replace")


def parse_task(text: str, file: str) -> Task:
    """The arenas in a file's text, in the order of their numbers. `file` names it in messages."""
    _check_size(len(text), file)
    root = compose(text, file)
    fields = root.fields()
    for key, origin in _player_only(fields, FILE_KEYS):
        if not fields[key].is_collection:  # a list or mapping up here only holds anchors
            warn(f"{origin}: `{key}` has no effect. Arenas are played one after another, in order.")
    listed = fields.get("arenas")
    if listed is None or not listed.node.value:
        raise (listed or root).error("there are no arenas. Put at least one under `arenas`, as `0: !Arena`.")
    name = Path(file).stem
    arenas, n_items = [], 0
    for number, value in _numbered(listed):
        arenas.append(_arena(value, f"{name}/{number}", room=MAX_FILE_ITEMS - n_items))
        n_items += max(len(arenas[-1].items), 1)  # there is always an agent
    if arenas[-1].merges_next:
        warn(f"{value.origin}: `mergeNextArena` has no effect in a file's last arena.")
        arenas[-1] = replace(arenas[-1], merges_next=False)
    # Unity moves on both at an ending and at the trainer's reset, so files made for it list each arena twice.
    if arenas[::2] == arenas[1::2] and not any(arena.merges_next for arena in arenas):
        arenas = arenas[::2]
    return Task(name, tuple(arenas))


def _check_size(size: int, file: str) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{file} is larger than the limit of {MAX_BYTES // 10**6} MB. Split it.")


def _numbered(arenas: Value) -> list[tuple[int, Value]]:
    numbered = []
    for key, value in arenas.fields().items():
        try:
            numbered.append((int(key), value))
        except ValueError:
            raise value.error(
                f"arenas are numbered 0, 1, 2 and so on, so {key!r:.40} cannot be one."
            ) from None
    if not numbered:
        raise arenas.error("every arena is blank. Give one some `items`.")
    return sorted(numbered, key=lambda entry: entry[0])


def _arena(value: Value, name: str, room: int) -> Arena:
    fields = value.fields()
    _check_room(value, 1, room)
    try:
        arena, is_whole = _describe(fields, room)
    except UnclearError as error:
        arena, is_whole = Arena((), time_limit=0.0, refusal=str(error)), False
    return replace(
        arena,
        name=name,
        source="" if is_whole else value.as_yaml(without="mergeNextArena"),
        merges_next="mergeNextArena" in fields and fields["mergeNextArena"].flag(),
    )


def _describe(fields: dict[str, Value], room: int) -> tuple[Arena, bool]:
    """An arena, and whether writing it out again would tell the player the same as its file does."""
    player_only = _player_only(fields, ARENA_KEYS)
    items: list[Item] = []
    has_gaps = False
    for entry in _entries(fields, "items"):
        item_fields = entry.fields()
        player_only += _player_only(item_fields, ITEM_KEYS)
        items += _copies(entry, item_fields, room - len(items))
        vectors = [vector for key in ("positions", "sizes") for vector in _entries(item_fields, key)]
        has_gaps |= any(len(vector.node.value) < 3 for vector in vectors)
    limit = _either_spelling(fields, "t", "timeLimit")
    if limit and limit.number() != 0 and limit.number() < 1:
        cause = f"a time limit of {limit.number():g} is too small. Give at least 1, or 0 for none."
        raise limit.error(cause, UnclearError)
    pass_mark = _either_spelling(fields, "pass_mark", "passMark")
    arena = Arena(
        tuple(items),
        time_limit=limit.number() if limit else DEFAULT_TIME_LIMIT,
        pass_mark=pass_mark.number() if pass_mark else 0.0,
        player_only=tuple(player_only),
    )
    return arena, limit is not None and not has_gaps and not player_only


def _entries(fields: dict[str, Value], key: str) -> list[Value]:
    return fields[key].entries() if key in fields else []


def _check_room(value: Value, n_items: int, room: int) -> None:
    if n_items > room:
        raise value.error(f"the file passes the limit of {MAX_FILE_ITEMS:,} items in all. Split it.")


def _either_spelling(fields: dict[str, Value], old: str, new: str) -> Value | None:
    if old in fields and new in fields and fields[old].number() != fields[new].number():
        cause = f"`{old}` and `{new}` are one setting, but differ here. Keep one."
        raise fields[new].error(cause, UnclearError)
    return fields.get(new) or fields.get(old)


def _player_only(fields: dict[str, Value], known: Collection[str]) -> list[tuple[str, str]]:
    """The keys in use that are not read here. Players keep adding keys, so only a near miss is an error."""
    others = []
    for key, value in fields.items():
        if key in known or key in COSMETIC_KEYS:
            continue
        if near := get_close_matches(key.lower(), known, n=1, cutoff=0.8):
            raise value.error(f"`{key}` is not a setting. Did you mean `{near[0]}`?")
        if value.node.value not in ("false", "False", []):
            others.append((key, value.origin))
    return others


def _copies(entry: Value, fields: dict[str, Value], room: int) -> list[Item]:
    """An entry yields as many items as its longest list, and at least one."""
    if "name" not in fields:
        raise entry.error("this item has no `name`. Add one, such as `name: Wall`.", UnclearError)
    name = fields["name"].text()
    copies = list(zip_longest(*(_entries(fields, key) for key in LIST_KEYS))) or [(None, None, None, None)]
    _check_room(entry, len(copies), room)
    delays = _entries(fields, "frozenAgentDelays")[: len(copies)] if name == "Agent" else []
    return [
        Item(
            name,
            _vector(position, "xyz", ANYWHERE) if position else ANYWHERE,
            _vector(size, "xyz", ANY) if size else ANY,
            rotation.number() if rotation else RANDOM,
            _vector(colour, "rgb", ANY) if colour else None,
            origin=(position or fields["name"]).origin,
            frozen_seconds=max(0.0, delay.number()) if delay else 0.0,
        )
        for (position, size, rotation, colour), delay in zip_longest(copies, delays)
    ]


def _vector(value: Value, axes: str, defaults: Vector) -> Vector:
    fields = value.fields(keep_empty=True)  # YAML reads {x:1} and {x: 0,5} as having keys without values
    for key in fields:
        if key not in tuple(axes):
            example = ", ".join(f"{axis}: 1" for axis in axes)
            raise value.error(f"{key!r:.40} is not a component of {value.label}. Write it as {{{example}}}.")
    first, second, third = (
        fields[axis].number() if axis in fields else default
        for axis, default in zip(axes, defaults, strict=True)
    )
    return first, second, third
