"""Refuses what params.yaml sets to no effect, such as `bins` beside fixed edges."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from infoatoms.errors import InputError
from infoatoms.experiment.sections import Section

Keys = tuple[str, ...]
Layers = Sequence[tuple[str, Mapping[str, Any]]]


def refuse_idle_settings(readings: Sequence[tuple[Section, Layers]]) -> None:
    """Each reading is some checked settings, with the layers of the file that they were merged from.

    A key that several studies share needs an effect in one of them only. A key that holds its default asks
    for nothing, so a file may spell those out.
    """
    idle: dict[str, str] = {}
    used: set[str] = set()
    for settings, layers in readings:
        reasons = dict(_idle_keys(settings, None))
        origins = {keys: origin for origin, content in layers for keys in _written_keys(content)}
        for keys, origin in origins.items():
            place = ".".join(filter(None, [origin, *keys]))
            if keys in reasons:
                idle[place] = reasons[keys]
            else:
                used.add(place)
    if problems := [
        f"{place}: it has no effect, since {reason}. Change that, or remove it."
        for place, reason in idle.items()
        if place not in used
    ]:
        raise InputError("\n".join(problems))


def _written_keys(content: Any, above: Keys = ()) -> Iterator[Keys]:
    for key, value in content.items() if isinstance(content, Mapping) else ():
        yield (*above, str(key))
        yield from _written_keys(value, (*above, str(key)))


def _idle_keys(settings: Any, default: Any, above: Keys = ()) -> Iterator[tuple[Keys, str]]:
    """`default` is what would stand in the place of `settings`, had the file said nothing."""
    if isinstance(settings, Mapping):
        for key, value in settings.items():
            yield from _idle_keys(value, None, (*above, key))
    elif isinstance(settings, Section):
        own = {name: field.default for name, field in type(settings).model_fields.items()}
        inherited = dict(default) if isinstance(default, Section) else own
        for path, reason in settings.idle_settings():
            keys = tuple(path.split("."))
            if _at(dict(settings), keys) not in (_at(own, keys), _at(inherited, keys)):
                yield (*above, *keys), reason
        for name, value in settings:
            yield from _idle_keys(value, inherited.get(name), (*above, name))


def _at(content: Any, keys: Keys) -> Any:
    return _at(dict(content)[keys[0]], keys[1:]) if keys else content
