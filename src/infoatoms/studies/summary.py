"""A few headline numbers per study, for the terminal, Prefect and `dvc metrics`."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from infoatoms.files import write_json
from infoatoms.studies.results import StudyResults
from infoatoms.studies.units import Workspace

HEADLINE_QUANTITIES = ["synergy", "redundancy", "degeneracy"]
METHOD_COLUMNS = ["sample", "binning", "order", "measure", "estimator"]


def main_method(metrics: pd.DataFrame) -> dict[str, str]:
    """How the study's first synergy or redundancy was estimated. Studies list the paper's own way first."""
    headline = metrics[metrics["quantity"].isin(HEADLINE_QUANTITIES)]
    return (headline if len(headline) else metrics)[METHOD_COLUMNS].iloc[0].to_dict()


def headline(results: StudyResults) -> pd.DataFrame:
    """At each run's last checkpoint, by the main method: the mean over seeds, by condition and source."""
    metrics = results.metrics
    rows = metrics[metrics["quantity"].isin(HEADLINE_QUANTITIES)]
    for column, value in main_method(metrics).items():
        rows = rows[rows[column] == value]
    rows = rows[
        rows["training_step"] == rows.groupby(["condition", "seed"])["training_step"].transform("max")
    ]
    means = rows.groupby(["condition", "measure", "source", "target", "quantity"], sort=False)["value"].mean()
    return means.dropna().reset_index()


def summary_table(results: Sequence[StudyResults]) -> pd.DataFrame:
    """A row per study and condition, with the headline quantities at its first source."""
    parts = []
    for each in results:
        first = headline(each).groupby(["condition", "quantity"], sort=False).head(1)
        wide = first.pivot_table(
            "value", ["condition", "measure", "source", "target"], "quantity", sort=False
        )
        parts.append(wide.reset_index().assign(study=each.name, seeds=len(each.seeds)))
    table = pd.concat(parts, ignore_index=True)
    quantities = [name for name in HEADLINE_QUANTITIES if name in table]
    return table[["study", "condition", "seeds", "measure", "source", "target", *quantities]]


def write_summary(workspace: Workspace, results: Sequence[StudyResults]) -> None:
    summary = {
        each.name: {
            "/".join(filter(None, [row.condition, row.quantity, row.measure, row.source, row.target])): round(
                row.value, 6
            )
            for row in headline(each).itertuples()
        }
        for each in results
    }
    write_json(workspace.results / "summary.json", summary)
