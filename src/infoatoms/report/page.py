"""`results/report.html`: the verdicts and every saved exhibit, in one file that needs no network."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from infoatoms import __version__
from infoatoms.experiment.claims.stored import claims_file
from infoatoms.experiment.results import StudyResults
from infoatoms.experiment.units import Workspace
from infoatoms.files import atomic_path
from infoatoms.information.display import count_of
from infoatoms.report import verdicts, wording
from infoatoms.report.glossary import Explainer
from infoatoms.report.sections import Section, saved_items, study_sections

SWEEP = "The same claims, judged again for other networks and other analyses."


def write_report(
    workspace: Workspace, results: Sequence[StudyResults], full_run: Mapping[str, int] | None = None
) -> Path:
    """`full_run` gives the seeds of each study in a default run, so a quick one can say what it lacks."""
    entries = json.loads(claims_file(workspace).read_bytes()) if claims_file(workspace).exists() else []
    studies = {section.name: section for section in study_sections(results)}
    sweep = Section("sweep", saved_items(workspace.results / "sweep"), SWEEP, command="infoatoms sweep")
    groups = verdicts.grouped(entries, studies, sweep)
    claims = [claim for group in groups for claim in group.claims]
    pages = Environment(
        loader=PackageLoader("infoatoms.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.globals.update(wording=wording, explainer=Explainer())
    page = pages.get_template("page.html.jinja").render(
        claims=claims,
        has_answer=any(claim[f"{key}effect"] is not None for claim in claims for key in wording.METHODS),
        groups=groups,
        findings=verdicts.main_findings(groups),
        waiting=verdicts.waiting(entries),
        overview=Section("claims", saved_items(workspace.results / "claims")),
        studies=studies,
        sweep=sweep,
        quick=[each.name for each in results if each.quick],
        full_run_adds=_full_run_adds(results, entries, full_run or {}),
        version=__version__,
    )
    path = workspace.results / "report.html"
    with atomic_path(path) as scratch:
        scratch.write_text(page, encoding="utf-8")
    return path


def _full_run_adds(
    results: Sequence[StudyResults], entries: Sequence[wording.Entry], full_run: Mapping[str, int]
) -> list[str]:
    additions, names = [], {each.name for each in results}
    after = full_run.keys() | {each.name for each in results if not each.quick}
    if count := sum(not entry["has_data"] and after.issuperset(entry["studies"]) for entry in entries):
        additions.append(f"verdicts on {count_of(count, 'claim')}, by the main method and with controls")
    seeds = {each.name: len(each.seeds) for each in results if each.quick and each.name in full_run}
    if short := [name for name, done in seeds.items() if done < full_run[name]]:
        planned, done = (_span([counts[name] for name in short]) for counts in (full_run, seeds))
        additions.append(f"{planned} seeds per study, where this run has {done}")
    if absent := [name for name in full_run if name not in names]:
        additions.append(f"the {'study' if len(absent) == 1 else 'studies'} {wording.joined(absent)}")
    return additions


def _span(counts: Sequence[int]) -> str:
    return " to ".join(map(str, sorted({min(counts), max(counts)})))
