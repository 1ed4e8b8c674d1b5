"""Animal-AI arena files, in the spellings of versions 2 to 5."""

from __future__ import annotations

from collections.abc import Collection
from difflib import get_close_matches
from itertools import zip_longest
from pathlib import Path

from infoatoms.arena.files.description import ARENA_SIZE, RANDOM, Arena, Item, Task, Vector
from infoatoms.arena.files.nodes import Value, compose
from infoatoms.arena.files.support import warn
from infoatoms.errors import InputError

MAX_BYTES = 4_000_000
MAX_ITEMS = 2_000  # in one arena
MAX_FILE_ITEMS = 50_000
MAX_COORDINATE = 1_000
DEFAULT_TIME_LIMIT = 1000.0

FILE_KEYS = ("arenas",)
ARENA_KEYS = ("items", "t", "timeLimit", "pass_mark", "passMark")
ITEM_KEYS = ("name", "positions", "sizes", "rotations", "colors")
# These change only what a camera or a human player sees.
COSMETIC_KEYS = (
    *("blackouts", "skins", "showNotification"),
    *("canResetEpisode", "canChangePerspective", "defaultPerspective"),
)


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        _check_size(len(content), str(path))
        return content.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from None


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
        arenas.append(_arena(value, f"{name}/{number}"))
        n_items += max(len(arenas[-1].items), 1)  # there is always an agent
        if n_items > MAX_FILE_ITEMS:
            raise value.error(f"the file passes the limit of {MAX_FILE_ITEMS:,} items in all. Split it.")
    # Unity moves on both at an ending and at the trainer's reset, so files made for it list each arena twice.
    if arenas[::2] == arenas[1::2]:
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


def _arena(value: Value, name: str) -> Arena:
    fields = value.fields()
    player_only = _player_only(fields, ARENA_KEYS)
    items: list[Item] = []
    for entry in fields["items"].entries() if "items" in fields else []:
        item_fields = entry.fields()
        player_only += _player_only(item_fields, ITEM_KEYS)
        items += _copies(entry, item_fields, room=MAX_ITEMS - len(items))
    limit = _either_spelling(fields, "t", "timeLimit")
    if limit and limit.number() != 0 and limit.number() < 1:
        raise limit.error(f"a time limit of {limit.number():g} is too small. Give at least 1, or 0 for none.")
    pass_mark = _either_spelling(fields, "pass_mark", "passMark")
    return Arena(
        tuple(items),
        time_limit=limit.number() if limit else DEFAULT_TIME_LIMIT,
        pass_mark=pass_mark.number() if pass_mark else 0.0,
        player_only=tuple(player_only),
        source=value.as_yaml() if player_only else "",
        name=name,
    )


def _either_spelling(fields: dict[str, Value], old: str, new: str) -> Value | None:
    if old in fields and new in fields and fields[old].number() != fields[new].number():
        raise fields[new].error(f"`{old}` and `{new}` are one setting, but differ here. Keep one.")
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
        raise entry.error("this item has no `name`. Add one, such as `name: Wall`.")
    name = fields["name"].text()
    lists = [fields[key].entries() if key in fields else [] for key in ITEM_KEYS[1:]]
    if max(1, *map(len, lists)) > room:
        raise entry.error(f"this arena passes the limit of {MAX_ITEMS:,} items. Use fewer, larger ones.")
    return [
        Item(
            name,
            _position(position, name) if position else (RANDOM, 0.0, RANDOM),
            _vector(size, "xyz") if size else (RANDOM, RANDOM, RANDOM),
            rotation.number() if rotation else RANDOM,
            _vector(colour, "rgb") if colour else None,
            origin=(position or fields["name"]).origin,
        )
        for position, size, rotation, colour in list(zip_longest(*lists)) or [(None, None, None, None)]
    ]


def _vector(value: Value, axes: str) -> Vector:
    fields = value.fields(keep_empty=True)  # YAML reads {x:1} and {x: 0,5} as having keys without values
    for key in fields:
        if key not in tuple(axes):
            example = ", ".join(f"{axis}: 1" for axis in axes)
            raise value.error(f"{key!r:.40} is not a component of {value.label}. Write it as {{{example}}}.")
    first, second, third = (fields[axis].number() if axis in fields else RANDOM for axis in axes)
    return first, second, third


def _position(value: Value, name: str) -> Vector:
    x, y, z = _vector(value, "xyz")
    if max(x, y, z) > MAX_COORDINATE or (name == "Agent" and max(x, z) > ARENA_SIZE):
        raise value.error(
            f"the {name} at x={x:g}, y={y:g}, z={z:g} is outside the arena. Keep x and z from 0 to "
            f"{ARENA_SIZE:g} (-1 draws them at random) and y below {MAX_COORDINATE}."
        )
    return x, max(y, 0.0), z
