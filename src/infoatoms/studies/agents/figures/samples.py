"""An agent study's synergy, in each of its samples."""

from __future__ import annotations

import pandas as pd

from infoatoms.experiment.results import StudyResults
from infoatoms.experiment.summary import main_method
from infoatoms.report.exhibits import measure_name
from infoatoms.report.rows import where

SAMPLES = {
    "balanced": ("corrected", "bias-corrected, on the balanced sample"),
    "greedy": ("plugin", "uncorrected, on one greedy episode per arena"),
}


def synergy_by_method(results: StudyResults) -> dict[str, tuple[str, pd.DataFrame]]:
    """For each sample of an agent study, the balanced one first: how synergy was estimated, and its rows."""
    main = main_method(results)
    synergy = where(results.metrics, quantity="synergy", measure=main["measure"], order=main["order"])
    methods = {}
    for sample, (estimator, words) in SAMPLES.items():
        if len(rows := where(synergy, sample=sample, estimator=estimator)):
            methods[sample] = f"{measure_name(main['measure'])}, order {main['order']}, {words}", rows
    return methods
