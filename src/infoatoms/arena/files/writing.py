"""Tasks as arena files for the Unity player."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from infoatoms.arena.files.description import RANDOM, Arena, Item
from infoatoms.arena.files.nodes import compose
from infoatoms.arena.files.tasks import TaskSpec, load_task
from infoatoms.errors import InputError
from infoatoms.files import atomic_path

CURRENT_NAMES = {"Cardbox1": "LightBlock", "Cardbox2": "HeavyBlock"}


def write_task(task: TaskSpec, folder: str | Path) -> list[Path]:
    """Write a task as arena files for the Unity player.

    Parameters
    ----------
    task
        Anything that `load_task` takes.
    folder
        It gets `<name>-<k>.yml` for each episode, and `<name>-all.yml` for them all.

    Returns
    -------
    list of pathlib.Path
        The files.

    Raises
    ------
    InputError
        If one of them exists with other content. Nothing is written then.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     [path.name for path in write_task("xor2", folder)]
    ['xor2-0.yml', 'xor2-1.yml', 'xor2-2.yml', 'xor2-3.yml', 'xor2-all.yml']
    """
    task = load_task(task)
    texts = {f"{task.name}-{index}.yml": file_text(task.episode(index)) for index in task.starts}
    texts[f"{task.name}-all.yml"] = file_text(task.arenas)
    files = {Path(folder) / name: text.encode() for name, text in texts.items()}
    for path, content in files.items():
        if path.exists() and path.read_bytes() != content:
            raise InputError(f"{path} exists with other content. Move it away, or choose another folder.")
    for path, content in files.items():
        with atomic_path(path) as scratch:
            scratch.write_bytes(content)
    return list(files)


def file_text(arenas: Sequence[Arena]) -> str:
    """An arena file in the spellings of current players."""
    numbered = {index: _arena_node(arena) for index, arena in enumerate(arenas)}
    for index, arena in enumerate(arenas[:-1]):
        if arena.merges_next:
            numbered[index].value += _tagged("", {"mergeNextArena": True}).value
    return yaml.serialize(_tagged("!ArenaConfig", {"arenas": numbered}), width=200)


class _Representer(yaml.representer.SafeRepresenter):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_data(self, data: Any) -> yaml.Node:
        if isinstance(data, float) and data.is_integer():
            data = int(data)  # 250, not 250.0: a player may read it as an integer
        return data if isinstance(data, yaml.Node) else super().represent_data(data)


def _tagged(tag: str, fields: dict[str, Any], inline: bool = False) -> yaml.Node:
    return _Representer(sort_keys=False).represent_mapping(tag, fields, flow_style=inline)


def _arena_node(arena: Arena) -> yaml.Node:
    if arena.source:
        return compose(arena.source, arena.name).node
    items = [_item_node(item) for item in arena.items]
    return _tagged("!Arena", {"timeLimit": arena.time_limit, "passMark": arena.pass_mark, "items": items})


def _item_node(item: Item) -> yaml.Node:
    def vector(tag: str, axes: str, values: Sequence[float]) -> list[yaml.Node]:
        return [_tagged(tag, dict(zip(axes, values, strict=True)), inline=True)]

    fields: dict[str, Any] = {
        "name": CURRENT_NAMES.get(item.name, item.name),
        "positions": vector("!Vector3", "xyz", item.position),
    }
    if item.rotation != RANDOM:
        fields["rotations"] = [item.rotation]
    if item.size != (RANDOM,) * 3:
        fields["sizes"] = vector("!Vector3", "xyz", item.size)
    if item.colour:
        fields["colors"] = vector("!RGB", "rgb", item.colour)
    if item.frozen_seconds:
        fields["frozenAgentDelays"] = [item.frozen_seconds]
    return _tagged("!Item", fields)
