"""A few headline numbers per study, for the terminal, Prefect and `dvc metrics`."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from infoatoms.experiment.analysis import Analysis
from infoatoms.experiment.methods import METHOD_COLUMNS, preferred
from infoatoms.experiment.results import StudyResults
from infoatoms.experiment.units import Workspace
from infoatoms.files import write_json

HEADLINE_QUANTITIES = ["synergy", "redundancy", "degeneracy"]
LINK = ["condition", "measure", "source", "target"]


def main_method(results: StudyResults) -> dict[str, str]:
    """The method that the study prefers, of those by which it estimated its headline quantities."""
    metrics, preferences = results.metrics, results.study.preferred_methods()
    rows = metrics[metrics["quantity"].isin(HEADLINE_QUANTITIES)]
    methods = (rows if len(rows) else metrics)[METHOD_COLUMNS].drop_duplicates()
    for column in METHOD_COLUMNS:
        methods = methods[methods[column] == preferred(column, set(methods[column]), preferences)]
    return methods.iloc[0].to_dict()


def headline(results: StudyResults) -> pd.DataFrame:
    """At each run's last checkpoint, by the main method: the mean `value` over its `seeds`, for each link."""
    metrics = results.metrics
    rows = metrics[metrics["quantity"].isin(HEADLINE_QUANTITIES)]
    for column, value in main_method(results).items():
        rows = rows[rows[column] == value]
    rows = rows[
        rows["training_step"] == rows.groupby(["condition", "seed"])["training_step"].transform("max")
    ]
    # Checkpoints that share a step, such as `solved` and `end`, are the same weights under two names.
    by_seed = rows.groupby([*LINK, "quantity", "seed"], sort=False)["value"].mean()
    means = by_seed.groupby([*LINK, "quantity"], sort=False).agg(value="mean", seeds="count")
    return means.dropna().reset_index()


def series_note(results: StudyResults) -> str:
    """Says so if rows were taken as a time series unasked, since sorted rows can look like one."""
    settings, kinds = results.study.measure, results.metrics.get("surrogate_kind")
    if kinds is None or not isinstance(settings, Analysis) or settings.declared_kind:
        return ""
    if not (shifted := int((kinds == "shift").sum())):
        return ""
    return (
        f"In {results.name}, {shifted:,} of {len(kinds):,} values take the recording as one time series. "
        "If it is only sorted, such as by task, `corrected` values are too low: set `measure.surrogate_kind` "
        "to permutation for independent rows, or to episode for independent episodes."
    )


def summary_table(results: Sequence[StudyResults]) -> pd.DataFrame:
    """A row per study and condition, with the headline quantities at its first source."""
    parts = []
    for each in results:
        first = headline(each).groupby(["condition", "quantity"], sort=False).head(1)
        wide = first.pivot_table("value", [*LINK, "seeds"], "quantity", sort=False)
        parts.append(wide.reset_index().assign(study=each.name))
    table = pd.concat(parts, ignore_index=True)
    quantities = [name for name in HEADLINE_QUANTITIES if name in table]
    return table[["study", "condition", "seeds", "measure", "source", "target", *quantities]]


def write_summary(workspace: Workspace, results: Sequence[StudyResults]) -> None:
    summary = {each.name: _headline_by_name(each) for each in results}
    write_json(workspace.results / "summary.json", summary)


def _headline_by_name(results: StudyResults) -> dict[str, float]:
    values = {}
    for row in headline(results).itertuples():
        name = "/".join(filter(None, [row.condition, row.quantity, row.measure, row.source, row.target]))
        values[name] = round(row.value, 6)
    return values
