"""YAML as a tree of nodes that know their line. No object is ever constructed from a tag."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from typing import Any

import yaml

from infoatoms.arena.files.support import warn
from infoatoms.errors import InputError

MAX_VALUES = 1_000_000  # with aliases expanded
MAX_DEPTH = 50
PLAIN = "tag:yaml.org,2002:"
PLAIN_TAGS = tuple(PLAIN + kind for kind in ("map", "seq", "str", "int", "float", "bool", "null"))
FLAGS = dict.fromkeys(("true", "yes", "y", "on"), True) | dict.fromkeys(("false", "no", "n", "off"), False)
# YAML allows tabs before a comment and on a blank line, but libyaml does not.
IDLE_INDENT = re.compile(r"^[ \t]+(?=#|\r?$)", re.MULTILINE)

Loader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class UnclearError(InputError):
    """Something that the simulator will not guess the meaning of, but that the Unity player may take."""


@dataclass(frozen=True)
class Value:
    """A node, and what to call it in a message."""

    node: yaml.Node
    file: str
    label: str

    @property
    def origin(self) -> str:
        return f"{self.file}, line {self.node.start_mark.line + 1}"

    @property
    def is_empty(self) -> bool:
        return self.node.tag == PLAIN + "null"

    @property
    def is_collection(self) -> bool:
        return isinstance(self.node, yaml.CollectionNode)

    def error(self, cause: str, kind: type[InputError] = InputError) -> InputError:
        return kind(f"{self.origin}: {cause}")

    def fields(self, keep_empty: bool = False) -> dict[str, Value]:
        """A mapping's entries, with `<<` merges applied. A key with no value counts as absent."""
        if not isinstance(self.node, yaml.MappingNode):
            raise self._wrong_type("a mapping of keys to values")
        merged: dict[str, Value] = {}
        own: dict[str, Value] = {}
        for key_node, node in self.node.value:
            key = Value(key_node, self.file, "a key")
            value = Value(node, self.file, f"`{key.text()}`")
            if key_node.tag == PLAIN + "merge":
                for other in value.entries() if isinstance(node, yaml.SequenceNode) else [value]:
                    merged = other.fields() | merged
                continue
            if key.text() in own:
                warn(f"{key.origin}: {value.label} appears twice in {self.label}. Only the last one counts.")
            own[key.text()] = value
        return {key: value for key, value in (merged | own).items() if keep_empty or not value.is_empty}

    def as_yaml(self, without: str) -> str:
        """A mapping as it was written, less one key."""
        kept = [(key, value) for key, value in self.node.value if key.value != without]
        return yaml.serialize(yaml.MappingNode(self.node.tag, kept))

    def entries(self) -> list[Value]:
        if not isinstance(self.node, yaml.SequenceNode):
            raise self._wrong_type("a list")
        return [Value(node, self.file, f"an entry of {self.label}") for node in self.node.value]

    def text(self) -> str:
        if not isinstance(self.node, yaml.ScalarNode):
            raise self._wrong_type("a single word")
        return self.node.value

    def number(self) -> float:
        # float() reads 045 and 1e3 as people mean them; YAML 1.1 has an octal and a string there.
        try:
            number = float(self.node.value)
        except (TypeError, ValueError):
            raise self._wrong_type("a number") from None
        if not math.isfinite(number):
            raise self._wrong_type("a finite number")
        return number

    def flag(self) -> bool:
        if self.text().lower() not in FLAGS:
            raise self._wrong_type("true or false")
        return FLAGS[self.text().lower()]

    def _wrong_type(self, expected: str) -> InputError:
        if self.is_empty or self.node.value == "":
            return self.error(f"{self.label} must be {expected}, but is blank.", UnclearError)
        found = {"mapping": "a mapping", "sequence": "a list"}.get(getattr(self.node, "id", ""))
        return self.error(f"{self.label} must be {expected}, not {found or repr(self.node.value[:40])}.")


class _Composer(yaml.composer.Composer):
    """Lets a later anchor take over a name, which YAML allows and PyYAML does not."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self._parser = Loader(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._parser, name)

    def compose_node(self, parent: Any, index: Any) -> Any:
        if not self.check_event(yaml.AliasEvent):
            self.anchors.pop(self.peek_event().anchor, None)
        return super().compose_node(parent, index)


def compose(text: str, file: str) -> Value:
    """The root of a one-document YAML text."""
    text = IDLE_INDENT.sub("", text)
    try:
        _check_events(text, file)
        root = _Composer(text).get_single_node()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        context = f" {error.context} on line {error.context_mark.line + 1}" if error.context_mark else ""
        raise InputError(
            f"{file}, line {line}: this is not valid YAML ({error.problem}{context}). "
            "Check the brackets, and that it is indented with spaces."
        ) from None
    except yaml.reader.ReaderError as error:
        raise InputError(f"{file} is not YAML text ({error.reason}). Save it as plain UTF-8.") from None
    if root is None:
        raise InputError(f"{file}, line 1: the file is empty. It needs `arenas`, with at least one arena.")
    return Value(root, file, "the file")


def _check_events(text: str, file: str) -> None:
    """Refuse foreign tags, and a tree that is too deep or too large, before building any of it."""
    count = 0
    open_collections: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    for event in yaml.parse(text, Loader):
        problem = ""
        if isinstance(event, yaml.AliasEvent):
            count += sizes.get(event.anchor, 0)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = open_collections.pop()
            sizes[anchor] = count - start
        elif isinstance(event, yaml.ScalarEvent | yaml.CollectionStartEvent):
            sizes[event.anchor] = 1
            if isinstance(event, yaml.CollectionStartEvent):
                open_collections.append((event.anchor, count))
                sizes[event.anchor] = MAX_VALUES  # an alias inside its own anchor expands for ever
            count += 1
            # Players keep adding tags of their own, such as !endEpisode.
            if event.tag and not event.tag.startswith("!") and event.tag not in PLAIN_TAGS:
                problem = f"the tag {event.tag} has no place in an arena file. Remove it."
        if count > MAX_VALUES:
            problem = (
                f"with its aliases expanded, the file passes the limit of {MAX_VALUES:,} values. Split it."
            )
        elif len(open_collections) > MAX_DEPTH:
            problem = f"the file is nested more than {MAX_DEPTH} deep, which no arena needs."
        if problem:
            assert event.start_mark is not None
            raise InputError(f"{file}, line {event.start_mark.line + 1}: {problem}")
