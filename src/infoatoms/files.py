"""What every stored format shares: atomic writes, a version check, and CSV that is safe to open."""

from __future__ import annotations

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from infoatoms.errors import InputError, NewerFormatError

if TYPE_CHECKING:
    import pandas as pd


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".partial-{uuid.uuid4().hex}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def check_format_version(found: object, supported: int, path: Path) -> None:
    """Refuse a file that this release cannot read whole."""
    if not isinstance(found, int):
        raise InputError(f"{path} has no format version, so infoatoms did not write it. Check the path.")
    if found > supported:
        raise NewerFormatError(
            f"{path} has format version {found}, and this infoatoms reads up to {supported}. "
            "Upgrade infoatoms to open it."
        )


def write_json(path: Path, content: Any) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")


def read_versioned_json(path: Path, supported: int) -> dict[str, Any]:
    """Read a JSON object that carries a `format_version`."""
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is damaged ({error}). Restore it, or delete it and run again.") from error
    check_format_version(
        content.get("format_version") if isinstance(content, dict) else None, supported, path
    )
    return content


def write_csv(path: Path, table: pd.DataFrame) -> None:
    """Write a table so that a spreadsheet shows text such as `=1+1` instead of running it."""

    def as_text(cell: Any) -> Any:
        is_formula = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{cell}" if is_formula else cell

    safe = table.copy()
    for column in table.select_dtypes(exclude=["number", "bool"]):
        safe[column] = table[column].astype(object).map(as_text)
    with atomic_path(path) as scratch:
        safe.rename(columns=as_text).to_csv(scratch, index=False)
