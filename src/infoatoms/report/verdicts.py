"""The claims as the page shows them: in groups, each with its reasons and figures, and the main findings."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from infoatoms.experiment.claims.settings import OWN_FAMILY
from infoatoms.report import wording
from infoatoms.report.glossary import Glossary, glossary
from infoatoms.report.sections import Item, Section
from infoatoms.report.strips import strips
from infoatoms.report.wording import Entry

OWN_TITLE = "Your claims"
MAIN_FINDINGS = 6  # shared among the groups that name no headline


@dataclass(frozen=True)
class Group:
    """The claims of one family that come from one paper."""

    paper: str
    family: str
    claims: list[dict[str, Any]]
    studies: list[Section]

    @property
    def title(self) -> str:
        if self.family == OWN_FAMILY:
            return self.paper or OWN_TITLE
        return self.family[:1].upper() + self.family[1:]

    @property
    def authors(self) -> str:
        """The start of `paper`, if it has the form "Authors (year), Title"."""
        found = re.match(r"(.+? \(\d{4}\)), ", self.paper)
        return found[1] if found else ""

    @property
    def about(self) -> str:
        """What each of its kinds of study does, in a sentence."""
        sentences = (re.split(r"(?<=[.!?]) (?=[A-Z])", section.about)[0] for section in self.studies)
        return " ".join(dict.fromkeys(sentences)).strip()

    @property
    def known(self) -> Glossary:
        return _known(self.studies)


def grouped(entries: Sequence[Entry], sections: Mapping[str, Section], sweep: Section) -> list[Group]:
    """The claims whose studies have had a full run, with those of a paper together."""
    family_sizes = Counter(entry["family"] for entry in entries)
    by_paper: dict[str, dict[str, list[Entry]]] = {}
    for entry in entries:
        if entry["has_data"]:
            by_paper.setdefault(entry["paper"], {}).setdefault(entry["family"], []).append(entry)
    return [
        Group(
            paper,
            family,
            [_shown(entry, family_sizes[family], sections, sweep) for entry in members],
            _studies(members, sections),
        )
        for paper, families in by_paper.items()
        for family, members in families.items()
    ]


def main_findings(groups: Sequence[Group]) -> list[tuple[Group, list[dict[str, Any]]]]:
    """The claims that are marked as headlines or, failing those, the first. No verdict has a say."""
    share = max(1, MAIN_FINDINGS // max(1, len(groups)))
    return [
        (group, [claim for claim in group.claims if claim["headline"]] or group.claims[:share])
        for group in groups
    ]


def waiting(entries: Sequence[Entry]) -> dict[str, list[str]]:
    """What the claims that are not judged say, by the reason."""
    by_reason: dict[str, list[str]] = {}
    for entry in entries:
        if not entry["has_data"]:
            by_reason.setdefault(entry["reason"], []).append(entry["says"] or entry["name"])
    return by_reason


def _studies(entries: Sequence[Entry], sections: Mapping[str, Section]) -> list[Section]:
    names = {name for entry in entries for name in entry["studies"]}
    return [section for name, section in sections.items() if name in names]


def _known(studies: Sequence[Section]) -> Glossary:
    return glossary(section.terms for section in studies)


def _shown(entry: Entry, family_size: int, sections: Mapping[str, Section], sweep: Section) -> dict[str, Any]:
    phrase, colour = wording.outcome(entry)
    studies = _studies([entry], sections)
    curves = [item for item in sweep.items if item.name.endswith(f".curve.{entry['name']}")]
    return {
        **entry,
        "says": entry["says"] or entry["name"],
        "outcome": phrase,
        "outcome_colour": colour,
        "evidence": wording.evidence(entry),
        "explanation": wording.main_reason(entry, family_size),
        "controlled_explanation": wording.controlled_reason(entry),
        "strips": strips(entry, _known(studies)),
        "figures": [item for section in studies for item in _figures(entry["figures"], section)] + curves,
    }


def _figures(patterns: Sequence[str], section: Section) -> list[Item]:
    named = [item for item in section.items if any(fnmatchcase(item.name, each) for each in patterns)]
    return named or section.leading[:1]
