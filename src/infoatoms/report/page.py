"""`results/report.html`: every saved exhibit in one file that needs no network."""

from __future__ import annotations

import base64
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from infoatoms import __version__
from infoatoms.experiment.results import StudyResults
from infoatoms.experiment.units import Workspace
from infoatoms.files import atomic_path
from infoatoms.report.figures import INDEX


def write_report(workspace: Workspace, results: Sequence[StudyResults]) -> Path:
    sections = [
        _section(workspace.results / "claims", "Which claims hold?"),
        *map(_study_section, results),
        _section(workspace.results / "sweep", "Robustness", command="infoatoms sweep"),
    ]
    pages = Environment(
        loader=PackageLoader("infoatoms.report", "."), autoescape=True, undefined=StrictUndefined
    )
    page = pages.get_template("report.html.jinja").render(
        sections=[section for section in sections if section["exhibits"]], version=__version__
    )
    path = workspace.results / "report.html"
    with atomic_path(path) as scratch:
        scratch.write_text(page, encoding="utf-8")
    return path


def _study_section(results: StudyResults) -> dict[str, Any]:
    asked, done = results.study.seeds, len(results.seeds)
    notes = [results.study.about, f"{done} seed{'s' * (done != 1)}."]
    if done < asked:
        notes.append(f"Another {asked - done} failed, and are left out.")
    if results.quick:
        notes.append("A quick run: real training, but too few seeds to judge a claim.")
    command = f"infoatoms run {results.name}{' --quick' * results.quick} --seeds {asked}"
    settings = json.dumps(results.description["settings"], indent=2)
    return _section(results.folder, results.name, " ".join(notes).strip(), command, settings)


def _section(
    folder: Path, title: str, note: str = "", command: str = "", settings: str = ""
) -> dict[str, Any]:
    index = folder / "figures" / INDEX
    exhibits = json.loads(index.read_bytes()) if index.exists() else []
    for exhibit in exhibits:
        if "table" not in exhibit:
            exhibit["png"] = base64.b64encode(index.with_name(f"{exhibit['name']}.png").read_bytes()).decode()
    return {
        "name": folder.name,
        "title": title,
        "note": note,
        "command": command,
        "settings": settings,
        "exhibits": exhibits,
    }
