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
    """Read or generate the arenas of a task.

    Parameters
    ----------
    spec
        One of these:

        - A built-in name, `<gate><bits>[-d<platform length>]`, such as "unq2", "xor3" or "nand3-d7.5". The
          gates are `xor`, `xnor`, `unq` (the left bit), `and`, `nand`, `or` and `nor`, of 2 or 3 bits.
        - A gate's settings, `{"gate": "xor", "bits": 2, "length": 10}`. The gate may be a truth table: the
          outputs for 00, 01, 10 and 11 (or 000 to 111), with the left, right and front barriers in that
          order. A platform is 0.1 to 32 long, or up to 30 with three bits, to leave room for the goal.
        - The path of an Animal-AI arena file, or `{"file": path}`, or `{"text": its text, "name": a label}`.
        - A `Task`.
        - A list of these, whose arenas are joined in order.

    Returns
    -------
    Task
        The arenas, before anything is spawned.

    Raises
    ------
    InputError
        For a mistake in a file, with its line and cause.

    Notes
    -----
    A file is UTF-8, or UTF-16 with a byte-order mark. No Python object is constructed from a tag.

    - Arenas play in the order of their numbers. A file that lists every arena twice in a row, as files for
      training in Unity do, is played with each once.
    - Both `t` and `timeLimit`, and `pass_mark` and `passMark`, are read. A time limit of 0 means none. A
      missing one is 1000, as in the 2.2.3 client; current players take it to mean none.
    - An entry yields as many items as its longest list.
    - `frozenAgentDelays: [2]` on the agent freezes it for 2 seconds, to the end of a step. It observes and
      falls, but cannot move or turn, and its time costs nothing.
    - With `mergeNextArena: true`, the goal that would end the episode moves the agent to the start of the
      next arena instead. Health and reward carry over, that arena's time limit and delay apply, and
      `passMark` plays no part. Any other ending ends the episode. Resets visit only `Task.starts`.
    - Colours, skins and blackouts change nothing that rays see. Other settings, such as `randomizeArenas`,
      have no effect on the simulator, and give an `ArenaWarning`. So does a repeated key, of which the last
      counts.

    Examples
    --------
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
