"""The one Prefect artifact of a flow run: a page on the studies or the sweep that it ran."""

from __future__ import annotations

import json
import shlex
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from infoatoms.experiment.results import StudyResults
from infoatoms.experiment.summary import series_note, summary_table
from infoatoms.experiment.units import Unit
from infoatoms.pipeline.publish import Publication
from infoatoms.tracking.markdown import as_code, as_table, as_text

CLAIM_COLUMNS = {
    "name": "claim",
    "says": "says",
    "verdict": "verdict",
    "controlled_verdict": "with controls",
    "effect": "effect",
    "unit": "unit",
    "reason": "note",
}


@dataclass
class Page:
    root: Path
    subjects: list[str] = field(default_factory=list)  # the studies, or the sweep's groups
    blocks: list[str] = field(default_factory=list)
    _shown: set[str] = field(default_factory=set)

    @property
    def title(self) -> str:
        return as_text(", ".join(self.subjects))

    @property
    def markdown(self) -> str:
        return "\n\n".join([f"# {self.title}", *self.blocks])

    def add_units(self, units: Sequence[Unit]) -> None:
        counts = Counter(unit.name for unit in units)
        self.subjects += counts
        listed = ", ".join(f"{count} of {name}" for name, count in counts.items())
        self.blocks.append(as_text(f"Units of work: {listed}."))

    def add_studies(self, publication: Publication) -> None:
        """A run that is smaller than the stored one is published first, and the larger is then left out."""
        results = [each for each in publication.results if each.name in set(self.subjects) - self._shown]
        if names := [each.name for each in results]:
            self._shown.update(names)
            self.blocks += [
                *self._links(publication, names),
                *_means(results),
                *_verdicts(publication, names),
            ]

    def add_sweeps(self, publication: Publication, groups: Collection[str]) -> None:
        """Of the named groups, or of all."""
        swept = [group for group in publication.sweeps if not groups or group.name in groups]
        self.subjects += [f"sweep of {group.name}" for group in swept]
        self.blocks += self._links(publication, self.subjects)
        for group in swept:
            note = f"Each verdict's share of {len(group.settings)} settings, from 0 to 1."
            self.blocks += [f"## Claims in {as_text(group.name)}", note, as_table(group.overview())]
            if group.attacks:
                self.blocks.append(as_table(group.attacks_table()))

    def add_failure(self, error: Exception) -> None:
        self.blocks[:0] = ["## What failed", as_code(error)]

    def _links(self, publication: Publication, names: Sequence[str]) -> list[str]:
        from infoatoms.tracking.store import TrackingError, open_tracker, reporting_failure

        report = ["## Report and MLflow", "The report is the file", as_code(publication.report)]
        if not (runs := {name: publication.run_ids[name] for name in names if name in publication.run_ids}):
            reason = publication.tracking_problem or "MLflow keeps the larger run of these settings."
            return [*report, as_text(reason)]
        try:
            with reporting_failure():
                tracker, first = open_tracker(self.root), next(iter(runs.values()))
                # A browser follows no link from a served page to a file, so MLflow serves a copy.
                tracker.client.log_artifact(first, str(publication.report))
                links = {"The report": tracker.link(first, publication.report.name)}
                links |= {f"{name} in MLflow": tracker.link(run_id) for name, run_id in runs.items()}
        except TrackingError as error:
            return [*report, as_text(error)]
        report.insert(1, "\n".join(f"- [{as_text(text)}]({link})" for text, link in links.items()))
        if not tracker.is_server:
            command = ["infoatoms", "ui", "--out", str(self.root), "--port", str(tracker.ui_port)]
            report += ["The links open while MLflow's UI runs:", as_code(shlex.join(command))]
        return report


def _means(results: Sequence[StudyResults]) -> Iterator[str]:
    for units in dict.fromkeys(each.study.units for each in results):
        yield f"## Means at the last checkpoint ({as_text(units)})"
        yield as_table(summary_table([each for each in results if each.study.units == units]))
    yield from map(as_text, filter(None, map(series_note, results)))


def _verdicts(publication: Publication, names: Collection[str]) -> list[str]:
    entries = json.loads(publication.report.with_name("claims.json").read_bytes())
    own = [entry for entry in entries if not set(entry["studies"]).isdisjoint(names)]
    judged = pd.DataFrame([entry for entry in own if entry["has_data"]])
    reasons = [entry["reason"] for entry in own if not entry["has_data"]]
    unjudged = (
        [as_text(f"{len(reasons)} not judged: {'; '.join(dict.fromkeys(reasons))}.")] if reasons else []
    )
    if judged.empty:
        return ["## Verdicts", *(unjudged or ["No claim is about these studies."])]
    own_method, controlled = (
        ", ".join(f"{count} {verdict}" for verdict, count in judged[column].value_counts().items())
        for column in ("verdict", "controlled_verdict")
    )
    table = as_table(judged[list(CLAIM_COLUMNS)].rename(columns=CLAIM_COLUMNS))
    return ["## Verdicts", f"{own_method}; with controls, {controlled}.", table, *unjudged]
