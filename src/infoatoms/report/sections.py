"""The report's sections of figures, from the exhibits that were saved: in their papers' order."""

from __future__ import annotations

import base64
import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from infoatoms.experiment.results import StudyResults
from infoatoms.information.display import count_of
from infoatoms.report.figures import INDEX
from infoatoms.report.glossary import Glossary, glossary

NUMBERED = re.compile(r"(Figure|Table) (\d+(?:\.\d+)*)[:,] ?")


@dataclass
class Item:
    """A saved exhibit, with its files as addresses that hold them whole."""

    section: str
    name: str
    title: str
    caption: str
    folded: bool
    csv: str
    png: str | None
    table: dict[str, list[Any]] | None

    @property
    def anchor(self) -> str:
        return f"{self.section}/{self.name}"

    @property
    def number(self) -> tuple[str, list[int]] | None:
        """Such as ("Figure", [6, 10]), if the title starts with one."""
        found = NUMBERED.match(self.title)
        return (found[1], [int(part) for part in found[2].split(".")]) if found else None


@dataclass
class Section:
    """The exhibits of one study, of the sweep, or of the claims."""

    name: str
    items: list[Item]
    about: str = ""  # its kind of study
    description: str = ""  # the study itself
    command: str = ""
    settings: str = ""
    terms: Mapping[str, str] = field(default_factory=dict)

    @property
    def known(self) -> Glossary:
        return glossary([self.terms])

    @property
    def leading(self) -> list[Item]:
        """What the section is for: the figures that have numbers, if any has."""
        shown = [item for item in self.items if not item.folded]
        return [item for item in shown if item.number] or shown


def data_address(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def saved_items(folder: Path) -> list[Item]:
    """Numbered figures first, then numbered tables, then the rest as they were saved."""
    index = folder / "figures" / INDEX
    items = []
    for saved in json.loads(index.read_bytes()) if index.exists() else []:
        csv, png = (index.with_name(f"{saved['name']}.{suffix}") for suffix in ("csv", "png"))
        items.append(
            Item(
                folder.name,
                **{key: saved[key] for key in ("name", "title", "caption", "folded")},
                csv=data_address("text/csv", csv.read_bytes()),
                png=None if "table" in saved else data_address("image/png", png.read_bytes()),
                table=saved.get("table"),
            )
        )
    return sorted(items, key=lambda item: (item.folded, not item.number, item.number or ()))


def study_sections(results: Sequence[StudyResults]) -> list[Section]:
    """Studies of a kind stand together, in the order of their first figures."""
    kinds = list(dict.fromkeys(each.study.kind for each in results))
    placed = [(kinds.index(each.study.kind), _study_section(each)) for each in results]

    def place(pair: tuple[int, Section]) -> tuple[Any, ...]:
        number = next((item.number for item in pair[1].items), None)
        return pair[0], not number, number or ()

    sections = [section for _, section in sorted(placed, key=place) if section.items]
    _tell_apart([item for section in sections for item in section.items])
    return sections


def _tell_apart(items: Sequence[Item]) -> None:
    """A title that another study has too, but for its number, gets the name of its own."""
    wordings = [NUMBERED.sub("", item.title, count=1) for item in items]
    counts = Counter(wordings)
    for item, wording in zip(items, wordings, strict=True):
        if counts[wording] > 1:
            item.title += f", in {item.section}"


def _study_section(results: StudyResults) -> Section:
    asked, done = results.study.seeds, len(results.seeds)
    how, option = (", in a quick run", " --quick") if results.quick else ("", "")
    notes = [results.study.describe(), f"{count_of(done, 'seed')}{how}."]
    if done < asked:
        notes.append(f"Another {asked - done} failed, and are left out.")
    return Section(
        results.name,
        saved_items(results.folder),
        results.study.about,
        " ".join(notes).strip(),
        command=f"infoatoms run {results.name}{option} --seeds {asked}",
        settings=json.dumps(results.description["settings"], indent=2),
        terms=results.study.terms,
    )
