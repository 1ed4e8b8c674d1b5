import numpy as np
import pytest

from infoatoms import InputError
from infoatoms.experiment.tables import METRIC_COLUMNS, curves_table, metrics_table, run_row, runs_table

ROW = {"seed": 1, "quantity": "synergy", "value": 0.5}


def test_a_column_that_does_not_apply_is_blank_and_a_declared_one_is_kept():
    table = metrics_table([ROW | {"step": 2}, ROW | {"step": 3, "value": np.nan}], extra=["step"])
    assert list(table) == [*METRIC_COLUMNS, "step"]
    assert table.loc[0, ["stage", "source", "step"]].tolist() == [0, "", 2]


@pytest.mark.parametrize(
    ("make", "rows", "message"),
    [
        (metrics_table, [ROW | {"mesure": "imin"}], "Did you mean 'measure'"),
        (metrics_table, [{"quantity": "synergy", "value": 0.5}], "has no seed"),
        (metrics_table, [ROW, ROW | {"seed": None}], "has no seed"),
        (metrics_table, [{"seed": 1, "quantity": "synergy"}], "has no value"),
        (metrics_table, [ROW | {"seed": 1.5}], "seed takes whole numbers"),
        (metrics_table, [ROW, ROW | {"value": 0.7}], "two rows for"),
        (curves_table, [{"seed": 1, "name": "loss", "value": 1.0}], "has no training_step"),
        (runs_table, [{"condition": "a", "files": []}], "has no seed"),
        (runs_table, [run_row("a", 1), run_row("a", 1)], "two rows for"),
    ],
)
def test_a_table_that_would_be_misread_is_refused(make, rows, message):
    with pytest.raises(InputError, match=message):
        make(rows)
