"""Table 1 in both readings, and the test of superadditivity."""

import numpy as np
import pandas as pd

from infoatoms.active_inference import TERMS
from infoatoms.experiment.results import StudyResults
from infoatoms.report.exhibits import Exhibit
from infoatoms.studies.word_repetition.summary import SUPERADDITIVITY_FILE, TABLE_FILES

READING_TITLES = {"published": "As published", "default": "By the paper's equations"}

# Table 1 of Sajid, Parr, Hope, Price and Friston (2020), Cerebral Cortex 30, 5750-5766, in nats. It is only
# compared with, here and in the tests. Rows are as PAPER_GROUPS, and columns as TERMS.
PAPER_TABLE = np.array([
    [5.803, 5.631, 1.981, 7.611, 7.784, -0.173],
    [1.831, 1.752, 1.340, 3.092, 3.172, -0.080],
    [6.871, 6.871, 3.590, 10.461, 10.461, 0.000],
    [2.805, 2.742, 2.986, 5.728, 5.790, -0.063],
    [13.252, 5.800, 2.028, 7.828, 15.280, -7.452],
    [16.324, 8.717, 1.561, 10.279, 17.886, -7.607],
    [14.876, 7.075, 4.825, 11.900, 19.700, -7.801],
    [19.942, 11.918, 4.303, 16.221, 24.245, -8.024],
])  # fmt: skip


def term_title(term: str) -> str:
    return term.replace("_", " ").capitalize()


def read_table(results: StudyResults, reading: str) -> pd.DataFrame:
    return pd.read_csv(results.folder / TABLE_FILES[reading])


def _readable(table: pd.DataFrame) -> pd.DataFrame:
    """Each mean with its standard error in brackets."""
    shown = table[["group", "spurious", "trials"]].rename(columns=term_title)
    for column, digits in [*((term, 3) for term in TERMS), ("correct_percent", 1)]:
        cells = zip(table[column], table[f"{column}_se"], strict=True)
        shown[term_title(column)] = [f"{mean:z.{digits}f} ({error:.{digits}f})" for mean, error in cells]
    return shown


def published_table(results: StudyResults) -> Exhibit:
    table = read_table(results, "published")
    gap = np.abs(table[list(TERMS)].to_numpy() - PAPER_TABLE).max()
    caption = (
        f"Nats per trial: the mean of {len(results.seeds)} subjects, with its standard error. This is the "
        "calculation behind the paper's table, which is not quite the one in its equations (see the next "
        f"table). The largest difference from a cell in the paper is {gap:.4f}; it is near zero only with "
        "the paper's subjects, trials and settings. A is the extrinsic lesion and B the intrinsic one; Y "
        'groups keep the spurious word "read" and N groups have it disconnected.'
    )
    return Exhibit(
        "table1-published", "Table 1, in the published reading", caption, table, shown=_readable(table)
    )


def default_table(results: StudyResults) -> Exhibit:
    tables = {reading: read_table(results, reading) for reading in TABLE_FILES}
    change = {reading: table["redundancy"][1] - table["redundancy"][0] for reading, table in tables.items()}
    caption = (
        "The same trials, with each policy's beliefs scored against that policy's own prior. The published "
        "reading instead scores beliefs averaged over policies against the action really taken, which the "
        'subject never observes. Any belief in "read" when "red" was said then meets a prior of zero, and '
        "costs 16 nats per unit of belief: a figure set by the floor under the logarithm, and by nothing in "
        "the model. The published reading also counts each outcome once for each of the three factors. "
        f"From Control Y to Control N, redundancy changes by {change['published']:+.2f} nats as published "
        f"and by {change['default']:+.2f} here."
    )
    return Exhibit(
        "table1-default",
        "Table 1, by the paper's equations",
        caption,
        tables["default"],
        shown=_readable(tables["default"]),
    )


def superadditivity(results: StudyResults) -> Exhibit:
    caption = (
        "Deficits are percentage points of correct trials lost from the baseline: the paper's controls, or "
        "the model that was lesioned, left intact. The excess is the deficit with both lesions minus the "
        "sum of the single deficits; above zero, lesions are superadditive. Its interval and p-value come "
        "from a paired, two-sided t-test over subjects."
    )
    table = pd.read_csv(results.folder / SUPERADDITIVITY_FILE)
    return Exhibit("superadditivity-test", "Are the lesions superadditive?", caption, table)
