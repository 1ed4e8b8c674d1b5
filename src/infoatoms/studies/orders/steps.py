"""The steps of a logic-gate study at each width, and where along the orders each network's synergy lies."""

from __future__ import annotations

import pandas as pd

from infoatoms.experiment.base import Job
from infoatoms.experiment.parts import run_parts, write_tables
from infoatoms.information.measures.decomposition import NEGLIGIBLE_BITS
from infoatoms.studies.orders.settings import OrderStudy

PROFILE = ["seed", "condition", "checkpoint", "training_step", "binning", "source", "target", "measure"]


def train(job: Job[OrderStudy]) -> None:
    parts = job.study.parts()
    tables = run_parts(job, "train", parts)
    tables["runs"]["width"] = [parts[part].train.widths[0] for part in tables["runs"]["part"]]
    write_tables(job, tables)


def record(job: Job[OrderStudy]) -> None:
    run_parts(job, "record", job.study.parts())


def measure(job: Job[OrderStudy]) -> None:
    metrics = run_parts(job, "measure", job.study.parts())["metrics"]
    write_tables(job, {"metrics": metrics, "concentration": concentration(metrics)})


def concentration(metrics: pd.DataFrame) -> pd.DataFrame:
    """A row for each profile of synergy over the orders.

    `centre` is the mean order, weighted by synergy, and `peak` the order with the most; both are NaN where
    there is none. `lead` is the lowest order's synergy less the greatest at any other order.
    """
    rows = metrics[metrics["quantity"] == "synergy"].astype({"order": int})
    synergy = rows.pivot_table("value", PROFILE, "order", sort=False).sort_index(axis="columns")
    total = synergy.sum(axis="columns").where(lambda bits: bits > NEGLIGIBLE_BITS)
    summary = {
        "centre": (synergy * synergy.columns).sum(axis="columns") / total,
        "peak": synergy.idxmax(axis="columns").where(total.notna()).astype(float),
        "lead": synergy.iloc[:, 0] - synergy.iloc[:, 1:].max(axis="columns"),
    }
    return pd.DataFrame(summary).reset_index()
