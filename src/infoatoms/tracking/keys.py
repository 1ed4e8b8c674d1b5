"""Names and settings in the form that MLflow accepts."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

LONGEST_KEY, LONGEST_VALUE = 250, 6000


def metric_key(name: str) -> str:
    """MLflow takes letters, digits, spaces and `_-./` on every system. Too long a name ends in its hash."""
    key = re.sub(r"[^\w\-./ ]", "-", name.replace("#", "-call-").replace("+", "-lag-"))
    if len(key) <= LONGEST_KEY:
        return key
    ending = "-" + hashlib.sha256(json.dumps(key).encode()).hexdigest()[:16]
    return key[: LONGEST_KEY - len(ending)] + ending


def as_params(settings: Mapping[str, Any]) -> dict[str, str]:
    """Nested settings as MLflow holds them: each a text, under its dotted path."""
    return {metric_key(name): str(value)[:LONGEST_VALUE] for name, value in _flattened(settings)}


def _flattened(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value
