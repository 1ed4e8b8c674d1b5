"""Finding files by a pattern such as `runs/{condition}/seed{seed}_step{step}.npz`."""

from __future__ import annotations

import glob
import re
from collections import defaultdict
from string import Formatter
from typing import Any

from infoatoms.errors import InputError
from infoatoms.experiment.conditions import Condition, condition_name, refuse_taken

NUMBERS = {"seed": r"\d+", "step": r"-?\d+"}
DECIMAL = re.compile(r"-?\d+(\.\d+)?(e-?\d+)?")
# The files of one system by step, under its seed and the texts of the other fields.
Found = dict[tuple[int, tuple[tuple[str, str], ...]], dict[int, str]]


def checked_pattern(pattern: str) -> str:
    fields = [field for _, field, _, _ in Formatter().parse(pattern) if field is not None]
    if "seed" not in fields or not all(field.isidentifier() for field in fields):
        raise ValueError("name the seed, and any condition and step, as in {condition}/{seed}_{step}.npz")
    refuse_taken(set(fields) - {"seed", "condition"})
    return pattern


def find_files(pattern: str) -> Found:
    wildcards, expression, seen = "", "", set()
    for text, field, _, _ in Formatter().parse(pattern):
        wildcards += glob.escape(text) + ("*" if field else "")
        expression += re.escape(text)
        if field:
            expression += f"(?P={field})" if field in seen else f"(?P<{field}>{NUMBERS.get(field, '[^/]+?')})"
            seen.add(field)
    found: Found = defaultdict(dict)
    for path in sorted(glob.glob(wildcards)):  # noqa: PTH207 (the pattern may be absolute)
        if match := re.fullmatch(expression, path):
            fields = match.groupdict()
            seed, step = int(fields.pop("seed")), int(fields.pop("step", 0))
            if (other := found[seed, tuple(fields.items())].setdefault(step, path)) != path:
                raise InputError(f"{other} and {path} have the same seed, condition and step. Remove one.")
    return dict(found)


def conditions_of(found: Found) -> dict[tuple[tuple[str, str], ...], Condition]:
    """A field whose texts are all distinct numbers holds numbers, so that claims can take slopes over it."""
    texts = defaultdict(set)
    for _, fields in found:
        for key, text in fields:
            texts[key].add(text)
    cells: dict[str, dict[str, Any]] = {}
    for key, levels in texts.items():
        numbers = {
            text: int(text) if text.isdecimal() else float(text) for text in levels if DECIMAL.fullmatch(text)
        }
        cells[key] = numbers if len(set(numbers.values())) == len(levels) else {text: text for text in levels}
    conditions = {}
    for _, fields in found:
        columns = {key: cells[key][text] for key, text in fields if key != "condition"}
        name = ",".join(filter(None, [dict(fields).get("condition"), condition_name(columns)]))
        conditions[fields] = Condition(name, dict(fields), columns)
    return conditions
