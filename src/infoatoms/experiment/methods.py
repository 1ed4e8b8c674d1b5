"""Which of the methods in a table stands for a study, wherever none is named."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from infoatoms.errors import InputError

METHOD_COLUMNS = ["sample", "binning", "order", "measure", "estimator"]
# For some of those columns, their values in order of preference.
Preferences = Mapping[str, Sequence[str]]


class AmbiguousMethodError(InputError):
    """Rows hold several methods, and their study prefers none of them."""


def preferred(column: str, found: Collection[Any], preferences: Preferences) -> Any:
    """The one of `found` to use. Methods are never averaged, and the order of rows never decides."""
    candidates = found if len(found) == 1 else [each for each in preferences.get(column, ()) if each in found]
    if candidates:
        return next(iter(candidates))
    raise AmbiguousMethodError(f"name one {column} (there are: {', '.join(sorted(map(str, found)))})")
