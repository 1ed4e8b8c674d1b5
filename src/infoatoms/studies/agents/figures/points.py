"""The thesis's short names for checkpoints, and their order along an axis."""

from __future__ import annotations

import pandas as pd

from infoatoms.experiment.results import StudyResults
from infoatoms.studies.agents.promotion import with_promotions

# In the order in which they come within a stage.
LETTERS = {
    "initial": "I",
    "solved": "",
    "adaptation": "A",
    "recovery": "R",
    "threshold": "T",
    "cap": "C",
    "end": "E",
}


def promoted(results: StudyResults, table: pd.DataFrame) -> pd.DataFrame:
    return with_promotions(table, results.table("checkpoints"), results.study.train.stages)


def with_points(table: pd.DataFrame, n_stages: int) -> pd.DataFrame:
    """Add `point`, an ordered category: 1I, 1T, 2A... in a curriculum; I, 2, 3... E on a single task."""
    counts = table["solved"].where(table["checkpoint"] == "solved", 0)
    letters = table["checkpoint"].map(LETTERS)
    names = (
        table["stage"].astype(str) + letters
        if n_stages > 1
        else letters.where(counts == 0, counts.astype(str))
    )
    ranks = table["checkpoint"].map(list(LETTERS).index)
    places = pd.DataFrame({"stage": table["stage"], "rank": ranks, "count": counts, "name": names})
    order = places.sort_values(["stage", "rank", "count"])["name"].unique()
    return table.assign(point=pd.Categorical(names, order, ordered=True))


def key_to_points(n_stages: int) -> str:
    if n_stages == 1:
        return "I: untrained; a number: when that many arenas were first solved; E: end of training."
    return (
        "After the stage's number, I: untrained; A: adaptation; R: recovery; T: threshold reached; "
        "C: stopped at the step cap instead; E: end. Seeds are shown apart by how their latest stage ended."
    )
