"""Merging and checking settings, with each problem reported where the user wrote it."""

from __future__ import annotations

import difflib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from infoatoms.errors import InputError
from infoatoms.experiment.sections import NAME_PATTERN

ModelT = TypeVar("ModelT", bound=BaseModel)
# Where in the file some settings stand, and those settings. Later layers override earlier ones.
Layer = tuple[str, Mapping[str, Any]]


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes` applied: mappings merge key by key, and anything else is replaced."""
    result = dict(base)
    for key, value in changes.items():
        both_mappings = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
        result[key] = merged(result[key], value) if both_mappings else value
    return result


def changed(settings: ModelT, changes: Mapping[str, Any], origin: str = "") -> ModelT:
    """A checked copy of `settings` with nested `changes`, which errors place at `origin` in the file."""
    return validated(type(settings), [("", settings.model_dump(mode="json")), (origin, changes)])


def validated(model: type[ModelT], layers: Sequence[Layer]) -> ModelT:
    """Merge and check the layers. Each problem is reported at the path where the user wrote it."""
    content: dict[str, Any] = {}
    for _, layer in layers:
        content = merged(content, layer)
    try:
        return model.model_validate(content)
    except ValidationError as error:
        raise InputError("\n".join(_explain(problem, model, layers) for problem in error.errors())) from None


def _explain(problem: Any, model: type[BaseModel], layers: Sequence[Layer]) -> str:
    # Pydantic's own steps, such as [key] and the tags of unions, are no keys of the file.
    location = [part for part in problem["loc"] if not str(part).startswith("[")]
    origin, _ = max(reversed(layers), key=lambda layer: _depth_reached(layer[1], location))
    path = ".".join(str(part) for part in [origin, *location] if part != "")
    if problem["type"] == "extra_forbidden":
        return f"{path}: unknown key. {choices(location[-1], _keys_at(model, location[:-1]))}"
    message = problem["msg"].removeprefix("Value error, ").rstrip(".")
    if problem.get("ctx", {}).get("pattern") == NAME_PATTERN:
        message = "a name is up to 64 letters, digits, hyphens and underscores, the first a letter or digit"
    given = "" if isinstance(problem["input"], dict) else f" (given: {problem['input']!r:.80})"
    return f"{path}: {message}{given}."


def _depth_reached(content: Any, location: Sequence[Any]) -> int:
    if location and isinstance(content, Mapping) and location[0] in content:
        return 1 + _depth_reached(content[location[0]], location[1:])
    return 0


def _keys_at(model: type[BaseModel], location: Sequence[Any]) -> list[str]:
    for part in location:
        if part in model.model_fields:  # otherwise an index, or a key of the user's choice
            model = next(_models_in(model.model_fields[part].annotation), model)
    return list(model.model_fields)


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)


def choices(given: object, allowed: list[str]) -> str:
    near = difflib.get_close_matches(str(given), allowed, n=1)
    return (f"Did you mean {near[0]}? " if near else "") + f"Allowed: {', '.join(allowed) or 'nothing'}."
