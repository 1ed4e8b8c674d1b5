"""The player logs every tick beside its executable, without limit. So it runs from a folder of our own.

Only that folder is ever emptied, which keeps the user's own logs out of reach.
"""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from pathlib import Path

from infoatoms.arena.files.support import warn

LOGS = "ObservationLogs"
UNITY_SUFFIXES = (".x86_64", ".x86", ".exe")  # a launcher script or a macOS bundle may not bear moving


def private_player(player: Path, folder: Path) -> Path:
    """A copy of the executable in the new `folder`, among links to its neighbours; failing that, `player`."""
    original = player.resolve()
    if original.suffix in UNITY_SUFFIXES:
        with suppress(OSError):  # Windows lets few users make links
            _link_entries(original.parent, folder, skip=(original.name, LOGS), unfold=f"{original.stem}_Data")
            copy = Path(shutil.copy(original, folder))  # Unity would see through a link
            if os.access(copy, os.X_OK):
                return copy
    warn(
        f"{player} cannot be run from a temporary folder, so it will add a row to {LOGS} beside it at every "
        "tick, without limit. Empty that folder from time to time."
    )
    return player


def empty_logs(folder: Path) -> None:
    """Free the space that the logs of a `private_player` take. It holds them open, so they stay in place."""
    for path in (folder / LOGS).glob("*"):
        with suppress(OSError):  # Windows locks an open file
            os.truncate(path, 0)


def _link_entries(source: Path, folder: Path, skip: tuple[str, ...] = (), unfold: str = "") -> None:
    folder.mkdir()
    for entry in source.iterdir():
        if entry.name == unfold:  # a real folder, so that its `..` is ours too
            _link_entries(entry, folder / entry.name)
        elif entry.name not in skip:
            (folder / entry.name).symlink_to(entry, entry.is_dir())
