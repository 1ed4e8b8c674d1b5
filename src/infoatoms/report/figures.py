"""Saves exhibits as `figures/<name>.png` and `.csv`, and knows when they are already up to date."""

from __future__ import annotations

import importlib
import math
from collections.abc import Iterable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from infoatoms.experiment.results import StudyResults
from infoatoms.experiment.sealed import file_hash, fingerprint, scratch_beside, sealed_folder, verified_seal
from infoatoms.files import write_csv, write_json

if TYPE_CHECKING:
    from infoatoms.report.exhibits import Exhibit

DOTS_PER_INCH = 120
INDEX = "index.json"


@cache
def _drawing_code() -> str:
    """The whole package, since a study's figures may draw on any of it."""
    return fingerprint([file_hash(path) for path in sorted(Path(__file__).parents[1].rglob("*.py"))])


def is_drawn(results: StudyResults) -> bool:
    return has_exhibits(results.folder, _inputs(results))


def _inputs(results: StudyResults) -> str:
    """With the module that draws them, which may be the user's."""
    spec = find_spec(results.study.report_module)
    return results.digest + (file_hash(Path(spec.origin)) if spec and spec.origin else "")


def has_exhibits(folder: Path, digest: str) -> bool:
    """Whether `save_exhibits` has stored these inputs' exhibits, with the present drawing code."""
    seal = verified_seal(folder / "figures") or {}
    return seal.get("inputs") == fingerprint([digest, _drawing_code()])


def draw_study(results: StudyResults) -> None:
    module = importlib.import_module(results.study.report_module)
    save_exhibits(results.folder, module.exhibits(results), _inputs(results))


def save_exhibits(folder: Path, exhibits: Iterable[Exhibit], digest: str = "") -> None:
    """Replace `folder/figures`. The report shows numbered exhibits first, and the rest in this order."""
    description = {"inputs": fingerprint([digest, _drawing_code()])}
    with sealed_folder(folder / "figures", scratch_beside(folder / "figures"), description) as out:
        index = []
        for exhibit in exhibits:
            write_csv(out / f"{exhibit.name}.csv", exhibit.data)
            entry: dict[str, object] = {
                key: getattr(exhibit, key) for key in ("name", "title", "caption", "folded")
            }
            if exhibit.figure is None:
                table = exhibit.data if exhibit.shown is None else exhibit.shown
                entry["table"] = table.map(_cell).to_dict("split", index=False)
            else:
                exhibit.figure.savefig(out / f"{exhibit.name}.png", dpi=DOTS_PER_INCH)
            index.append(entry)
        write_json(out / INDEX, index)


def _cell(value: object) -> str:
    if not isinstance(value, float):
        return "" if value is None else str(value)
    if math.isnan(value):
        return ""
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:z.3f}"
