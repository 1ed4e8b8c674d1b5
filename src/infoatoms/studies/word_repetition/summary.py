"""Results over subjects: Table 1 in both readings, and the test of superadditivity."""

import math
from pathlib import Path
from typing import Any

import pandas as pd

from infoatoms.active_inference import TERMS
from infoatoms.files import write_csv

from .groups import LEARNERS, PAPER_GROUPS, Group
from .settings import WordRepetitionStudy

TABLE_FILES = {"published": "table1.csv", "default": "table1_default.csv"}
SUPERADDITIVITY_FILE = "superadditivity.csv"


def summarize(study: WordRepetitionStudy, folder: Path) -> None:
    metrics = pd.read_parquet(folder / "metrics.parquet")
    for reading, name in TABLE_FILES.items():
        write_csv(folder / name, table_1(study, metrics, reading))
    write_csv(folder / SUPERADDITIVITY_FILE, superadditivity(metrics))


def subject_scores(metrics: pd.DataFrame, measure: str, sample: str) -> pd.DataFrame:
    """A row for each (condition, seed), and a column for each quantity."""
    chosen = metrics[(metrics["measure"] == measure) & (metrics["sample"] == sample)]
    return chosen.pivot(index=["condition", "seed"], columns="quantity", values="value")


def table_1(study: WordRepetitionStudy, metrics: pd.DataFrame, reading: str) -> pd.DataFrame:
    """Means over trials and subjects, in the paper's order, with standard errors over subjects."""
    scores = subject_scores(metrics, reading, "all")[list(TERMS)]
    scores["correct_percent"] = 100 * subject_scores(metrics, "behaviour", "all")["correct"]
    rows = [
        {
            "group": group.label,
            "spurious": group.spurious,
            "trials": study.train.trials if group == LEARNERS else study.record.trials,
            "reading": reading,
            **scores.loc[group.name].mean(),
            **scores.loc[group.name].sem().add_suffix("_se"),
        }
        for group in PAPER_GROUPS
    ]
    return pd.DataFrame(rows)


def superadditivity(metrics: pd.DataFrame) -> pd.DataFrame:
    """Whether both lesions together cost more percentage points of correct trials than the two apart.

    Subjects keep their seeds across groups, so this is a paired, two-sided t-test of the interaction. It is
    given against the paper's controls, and against the very model that was lesioned.
    """
    correct = 100 * subject_scores(metrics, "behaviour", "last")["correct"]
    rows = []
    for baseline in ("control", "intact"):
        for spurious in "YN":
            before = correct[Group(baseline, spurious).name]
            a, b, both = (before - correct[Group(lesion, spurious).name] for lesion in ("A", "B", "AB"))
            deficits = {"deficit_A": a.mean(), "deficit_B": b.mean(), "deficit_AB": both.mean()}
            rows.append(
                {"baseline": baseline, "spurious": spurious, **deficits, **_test_excess(both - a - b)}
            )
    return pd.DataFrame(rows)


def _test_excess(excess: pd.Series) -> dict[str, Any]:
    from scipy.stats import ttest_1samp  # slow to import, and the report uses this module without it

    low = high = p_value = math.nan
    if excess.round(9).nunique() > 1:
        test = ttest_1samp(excess, 0)
        (low, high), p_value = test.confidence_interval(0.95), test.pvalue
    return {
        "excess": excess.mean(),
        "low_95": low,
        "high_95": high,
        "p_value": p_value,
        "subjects": len(excess),
    }
