"""Saves exhibits as `figures/<name>.png` and `.csv`, and knows when they are already up to date."""

from __future__ import annotations

import importlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from infoatoms.files import write_csv, write_json
from infoatoms.studies.results import StudyResults
from infoatoms.studies.sealed import file_hash, fingerprint, sealed_folder, verified_seal
from infoatoms.studies.units import Workspace

if TYPE_CHECKING:
    from infoatoms.report.exhibits import Exhibit

DOTS_PER_INCH = 120
INDEX = "index.json"


@cache
def _drawing_code() -> str:
    return fingerprint([file_hash(path) for path in sorted(Path(__file__).parent.rglob("*.py"))])


def is_drawn(results: StudyResults) -> bool:
    return has_exhibits(results.folder, results.digest)


def has_exhibits(folder: Path, digest: str) -> bool:
    """Whether `save_exhibits` has stored these inputs' exhibits, with the present drawing code."""
    seal = verified_seal(folder / "figures") or {}
    return seal.get("inputs") == fingerprint([digest, _drawing_code()])


def draw_study(workspace: Workspace, results: StudyResults) -> None:
    """Draw the exhibits of `report/<kind of study>`."""
    study = results.study
    module = importlib.import_module(
        study.report_module or f"infoatoms.report.{study.kind.replace('-', '_')}"
    )
    save_exhibits(workspace, results.folder, module.exhibits(results), results.digest)


def save_exhibits(workspace: Workspace, folder: Path, exhibits: Iterable[Exhibit], digest: str = "") -> None:
    """Replace `folder/figures`. The report shows its exhibits in this order."""
    description = {"inputs": fingerprint([digest, _drawing_code()])}
    with sealed_folder(folder / "figures", workspace.scratch / f"figures-{folder.name}", description) as out:
        index = []
        for exhibit in exhibits:
            write_csv(out / f"{exhibit.name}.csv", exhibit.data)
            entry: dict[str, object] = {
                key: getattr(exhibit, key) for key in ("name", "title", "caption", "folded")
            }
            if exhibit.figure is None:
                entry["table"] = exhibit.data.map(_cell).to_dict("split", index=False)
            else:
                exhibit.figure.savefig(out / f"{exhibit.name}.png", dpi=DOTS_PER_INCH)
            index.append(entry)
        write_json(out / INDEX, index)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if value != value else f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3f}"
    return "" if value is None else str(value)
