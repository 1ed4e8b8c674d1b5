"""YAML as a tree of nodes that know their line. No object is ever constructed from a tag."""

from __future__ import annotations

import math
from dataclasses import dataclass

import yaml

from infoatoms.errors import InputError

MAX_VALUES = 1_000_000  # with aliases expanded
MAX_DEPTH = 20
ARENA_TAGS = ("!ArenaConfig", "!Arena", "!Item", "!Vector3", "!RGB")
PLAIN = "tag:yaml.org,2002:"
PLAIN_TAGS = tuple(PLAIN + kind for kind in ("map", "seq", "str", "int", "float", "bool", "null"))

Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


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

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.origin}: {cause}")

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
            elif own.setdefault(key.text(), value) is not value:
                raise key.error(f"{value.label} appears twice in {self.label}. Rename or remove one.")
        return {key: value for key, value in (merged | own).items() if keep_empty or not value.is_empty}

    def as_yaml(self) -> str:
        return yaml.serialize(self.node)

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

    def _wrong_type(self, expected: str) -> InputError:
        found = {"mapping": "a mapping", "sequence": "a list"}.get(getattr(self.node, "id", ""))
        return self.error(f"{self.label} must be {expected}, not {found or repr(self.node.value[:40])}.")


def compose(text: str, file: str) -> Value:
    """The root of a one-document YAML text."""
    try:
        _check_events(text, file)
        root = yaml.compose(text, Loader)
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
            if event.tag and event.tag not in ARENA_TAGS + PLAIN_TAGS:
                problem = f"the tag {event.tag} has no place in an arena file. Use {', '.join(ARENA_TAGS)}."
        if count > MAX_VALUES:
            problem = (
                f"with its aliases expanded, the file passes the limit of {MAX_VALUES:,} values. Split it."
            )
        elif len(open_collections) > MAX_DEPTH:
            problem = f"the file is nested more than {MAX_DEPTH} deep, which no arena needs."
        if problem:
            assert event.start_mark is not None
            raise InputError(f"{file}, line {event.start_mark.line + 1}: {problem}")
