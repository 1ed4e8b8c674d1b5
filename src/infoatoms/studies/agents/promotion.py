"""How each seed of a curriculum came to its next task: at the stage's threshold, or at its cap of steps."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from infoatoms.agents.goals import is_met
from infoatoms.studies.agents.settings import Stage

THRESHOLD, CAP = PROMOTIONS = "threshold", "cap"


def with_promotions(table: pd.DataFrame, checkpoints: pd.DataFrame, stages: Sequence[Stage]) -> pd.DataFrame:
    """Add `promotion` to a table of checkpoints: how the latest stage ended, or will if it is the first.

    It is empty for a single task. The scores decide, since older units call every stage's end `threshold`.
    """
    promotions = {
        (end.seed, end.stage): THRESHOLD
        if is_met(stages[end.stage - 1].stop_at, end.test_reward, end.solved == end.arenas)
        else CAP
        for end in checkpoints[checkpoints["checkpoint"].isin(PROMOTIONS)].itertuples()
    }
    ends_stage = table["checkpoint"].isin(PROMOTIONS)
    latest = table["stage"].where(ends_stage, table["stage"] - 1).clip(lower=1)
    table = table.assign(
        promotion=[promotions.get(key, "") for key in zip(table["seed"], latest, strict=True)]
    )
    return table.assign(checkpoint=table["checkpoint"].mask(ends_stage, table["promotion"]))
