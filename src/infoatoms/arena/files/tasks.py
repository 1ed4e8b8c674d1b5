"""From a name, a path or a few settings to a task."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from infoatoms.arena.files.description import Task
from infoatoms.arena.files.gates import GATES, gate_task
from infoatoms.arena.files.reading import parse_task, read_text
from infoatoms.errors import InputError

TaskSpec: TypeAlias = "str | os.PathLike[str] | Mapping[str, Any] | Task | Sequence[TaskSpec]"

BUILT_IN = re.compile(rf"({'|'.join(GATES)})([23])(?:-d(\d+(?:\.\d+)?))?")


def load_task(spec: TaskSpec) -> Task:
    """The task that `spec` describes.

    - A built-in name, `<gate><bits>[-d<platform length>]`, such as `unq2`, `xor3` or `xor2-d10`.
    - The path of an Animal-AI arena file, or `{"file": path}`, or `{"text": its text, "name": a label}`.
    - `{"gate": a name or a truth table, "bits": 2 or 3, "length": platform length}`.
    - A list of these, whose arenas are joined in order.

    >>> len(load_task(["xor2", {"gate": [0, 0, 0, 1, 0, 1, 1, 1], "length": 5}]).arenas)
    12
    """
    if isinstance(spec, Task):
        return spec
    if isinstance(spec, list | tuple) and spec:
        parts = [load_task(part) for part in spec]
        return Task("+".join(part.name for part in parts), sum((part.arenas for part in parts), ()))
    spec = _with_file_read(spec)
    if isinstance(spec, str) and (match := BUILT_IN.fullmatch(spec)):
        return gate_task(match[1], int(match[2]), float(match[3] or 1))
    if isinstance(spec, Mapping):
        if "gate" in spec and set(spec) <= {"gate", "bits", "length"}:
            return gate_task(**spec)
        if isinstance(spec.get("text"), str) and set(spec) <= {"text", "name"}:
            return parse_task(spec["text"], str(spec.get("name", "arenas")))
    raise InputError(
        f"{spec!r:.200} does not describe a task. Give a name such as 'xor2', an arena file's path, "
        "or settings such as {gate: xor, bits: 2, length: 10}."
    )


def portable_spec(spec: TaskSpec) -> Any:
    """A checked `spec` with the text of its files in place of their paths, fit to hash or send elsewhere."""
    if isinstance(spec, list | tuple) and spec:
        return [portable_spec(part) for part in spec]
    spec = _with_file_read(spec)
    load_task(spec)
    return {**spec, "name": Path(spec["name"]).name} if isinstance(spec, Mapping) and "name" in spec else spec


def _with_file_read(spec: Any) -> Any:
    path = spec["file"] if isinstance(spec, Mapping) and set(spec) == {"file"} else spec
    if not isinstance(path, str | os.PathLike) or (isinstance(spec, str) and BUILT_IN.fullmatch(spec)):
        return spec
    if not os.path.isfile(path):  # noqa: PTH113  (Path.is_file raises on a name that is too long)
        raise InputError(
            f"{os.fspath(path)!r:.200} is neither an arena file nor a built-in task. Files are looked for "
            f"from {Path.cwd()}. A task is a gate ({', '.join(GATES)}), 2 or 3 bits and an optional "
            "platform length: unq2, xor3, xor2-d10."
        )
    return {"text": read_text(Path(path)), "name": os.fspath(path)}
