"""Figures 6.1 to 6.10 of the thesis, for any agent study, with its tasks, training curves and outcome."""

from __future__ import annotations

from collections.abc import Iterator

from infoatoms.experiment.results import StudyResults
from infoatoms.report.exhibits import Exhibit
from infoatoms.studies.agents.figures.information import information_exhibits
from infoatoms.studies.agents.figures.training import learning_curves, outcome, performance, task_pictures


def exhibits(results: StudyResults) -> Iterator[Exhibit]:
    yield from task_pictures(results)
    yield outcome(results)
    yield learning_curves(results)
    yield from information_exhibits(results)
    yield performance(results)
