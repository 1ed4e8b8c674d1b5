"""What MLflow's pages say about a study's experiment and runs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from infoatoms.experiment.results import StudyResults
from infoatoms.experiment.summary import main_method
from infoatoms.tracking.markdown import as_code, as_text

STUDIES = (
    "A top-level run is a study's mean over seeds: unfold it for the seeds. "
    "To compare studies, open the chart view and search the charts for `synergy`."
)


def describe_study(results: StudyResults, n_runs: int, is_timed: bool) -> str:
    study, n_seeds = results.study, len(results.seeds)
    method = ", ".join(f"{part} {value}" for part, value in main_method(results).items() if value)
    opening = [
        f"{'A quick run of the' if results.quick else 'The'} study {results.name}, of kind {study.kind}.",
        study.describe(),
        study.about,
        f"Seeds: {n_seeds}. Runs under it: {n_runs}. Units: {study.units}.",
        "Its duration is the sum of their training times." if is_timed else "",
    ]
    curves = [
        "Each curve is a mean over the same seeds at every step: a seed that stopped keeps its last value.",
        "Conditions are kept apart.",
        f"The preferred method is {method}." if method else "",
        "A short name, such as 'syn mmi' for synergy by MMI, is spelled out at its end.",
    ]
    command = f"infoatoms run {results.name}{' --quick' if results.quick else ''} --seeds {study.seeds}"
    return "\n\n".join([as_text(" ".join(opening)), as_text(" ".join(curves)), as_code(command)])


def describe_system(results: StudyResults, row: Mapping[str, Any], n_together: int) -> str:
    """From its row of the `runs` table. `n_together` runs were timed as one; 0 if it was not timed."""
    subject = f"Seed {row['seed']}" if "seed" in row else f"The mean over {len(results.seeds)} seeds"
    details = ", ".join(f"{name} {value}" for name, value in row.items() if name != "seed")
    duration = {0: "Its training time is not known.", 1: "Its duration is its training time."}.get(
        n_together, f"Its duration is the training time of the {n_together} runs that were trained together."
    )
    subject += f" of the study {results.name}{': ' if details else ''}{details}."
    return as_text(f"{subject} Units: {results.study.units}. {duration}")
