"""`data/checkpoints`, `data/activations` and `data/measures`: mirrors of the store, for people and for DVC.

DVC deletes from its outputs whatever the version that it checks out did not have. So it is given only these.
"""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from infoatoms.experiment.base import Step
from infoatoms.experiment.sealed import MANIFEST, is_mirrored, mirror, unlisted_files, verified_seal
from infoatoms.experiment.units import STEP_FOLDERS, Unit, Workspace, steps_through


def adopt_new(workspace: Workspace) -> None:
    """Store every unit that only a mirror holds: one that DVC has fetched, or that release 0.1 made."""
    for kind in STEP_FOLDERS.values():
        for manifest in (workspace.data / kind).glob(f"*/*/{MANIFEST}"):
            if not (stored := workspace.store / manifest.parent.relative_to(workspace.data)).exists():
                _adopt(workspace, stored)


def restore(workspace: Workspace, unit: Unit, last: Step) -> None:
    """Mend the unit's damaged steps from their mirrors, where those are whole."""
    for step in steps_through(last):
        _adopt(workspace, workspace.folder(unit, step))


def _adopt(workspace: Workspace, stored: Path) -> None:
    if verified_seal(mirrored := _mirror_of(workspace, stored)):
        with workspace.lock_for(stored):
            if not verified_seal(stored):
                mirror(mirrored, stored)


def show(workspace: Workspace, units: Sequence[Unit], last: Step) -> None:
    """Add finished units to the mirrors that DVC does not version. The others must match dvc.lock."""
    lock = workspace.root / "dvc.lock"
    versioned = set(lock.read_text(encoding="utf-8").split()) if lock.exists() else set()
    for unit in units:
        for step in steps_through(last):
            if f"data/{STEP_FOLDERS[step]}/{unit.name}" not in versioned:
                _show(workspace, workspace.folder(unit, step))


def show_only(workspace: Workspace, units: Sequence[Unit], step: Step) -> None:
    """Make one step's mirrors hold just these finished units, so that DVC versions what a run used."""
    wanted = {_show(workspace, workspace.folder(unit, step)) for unit in units}
    for parent in {folder.parent for folder in wanted}:
        for folder in set(parent.iterdir()) - wanted:
            stored = workspace.store / folder.relative_to(workspace.data)
            if verified_seal(stored) and not unlisted_files(folder):
                shutil.rmtree(folder)


def _show(workspace: Workspace, stored: Path) -> Path:
    shown = _mirror_of(workspace, stored)
    with suppress(FileNotFoundError):  # another run is replacing it
        if is_mirrored(stored, shown):  # the locks would be most of the time that a large run takes to resume
            return shown
    with workspace.lock_for(stored):
        mirror(stored, shown)
    return shown


def _mirror_of(workspace: Workspace, stored: Path) -> Path:
    return workspace.data / stored.relative_to(workspace.store)
