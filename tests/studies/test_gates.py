import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from infoatoms.experiment.params import load_params
from infoatoms.experiment.results import collect
from infoatoms.experiment.tables import METRIC_COLUMNS
from infoatoms.experiment.units import Workspace, complete, units_of
from infoatoms.studies.gates.figures import exhibits
from infoatoms.studies.gates.settings import GateStudy
from tests.support import REPOSITORY, tiny


def results_of(study, folder):
    units = units_of("gates", study)
    for unit in units:
        complete(Workspace(folder), unit)
    return collect(Workspace(folder), units)


@pytest.fixture(scope="module")
def thesis(tmp_path_factory):
    study = load_params(REPOSITORY / "params.yaml").select(["logic-gates"], seeds=10)["logic-gates"]
    return results_of(study, tmp_path_factory.mktemp("thesis"))


def final_rows(results):
    rows = results.metrics.query("checkpoint == 'final' and binning == 'main'")
    return rows.merge(results.table("runs"), on=["condition", "seed"])


def test_all_eighty_networks_learn_their_gate(thesis):
    accuracy = thesis.table("curves").query("name == 'train/accuracy' and training_step == 15000")
    assert accuracy["value"].tolist() == [1.0] * 80


def test_the_pairwise_points_agree_with_the_authors_figures(thesis):
    published = tomllib.loads(Path(__file__).with_name("published_gates.toml").read_text())
    points = [
        (gate, quantity, source, dropout, mean, sem)
        for gate, quantities in published.items()
        for quantity, sources in quantities.items()
        for source, values in sources.items()
        for dropout, (mean, sem) in zip([0, 0.1, 0.3, 0.5], values, strict=True)
    ]
    theirs = pd.DataFrame(points, columns=["gate", "quantity", "source", "dropout", "mean", "sem"])
    assert_nine_in_ten_agree(thesis, theirs.assign(order="2", measure="imin"))


def test_the_points_of_every_order_and_measure_agree_with_the_authors_figures(thesis, reference):
    theirs = pd.read_csv(reference / "pid" / "figure_means.csv").query("study in ['unq', 'xor']")
    assert_nine_in_ten_agree(thesis, theirs.rename(columns={"study": "gate", "source_layer": "source"}))


def assert_nine_in_ten_agree(thesis, theirs):
    rows = final_rows(thesis)
    following = rows["source"].map({"input": "layer1", "layer1": "layer2", "layer2": "output"})
    keys = ["gate", "dropout", "source", "order", "measure", "quantity"]
    ours = rows[rows["target"] == following].groupby(keys)["value"].agg(["mean", "sem"]).reset_index()
    both = theirs.merge(ours, on=keys, suffixes=("_theirs", ""))
    assert len(both) == len(theirs)
    error = np.hypot(both["sem"], both["sem_theirs"])
    agrees = (both["mean"] - both["mean_theirs"]).abs() <= 3 * error + 0.01
    for label, group in agrees.groupby(np.where(error < 1e-9, "zero SEM", "nonzero SEM")):
        print(f"{label}: {group.sum()} of {len(group)} points agree")
        assert group.mean() >= 0.9


def test_the_inputs_carry_the_known_information_about_the_output(thesis):
    # Williams and Beer: XOR is one bit of synergy, and copying one input is one unique bit.
    rows = final_rows(thesis).query("source == 'input' and target == 'output'")
    values = rows.groupby(["gate", "quantity"])["value"].agg(set)
    assert (values["xor", "synergy"], values["xor", "unique"]) == ({1.0}, {0.0})
    assert (values["unq", "synergy"], values["unq", "unique"]) == ({0.0}, {1.0})


def test_the_metrics_table_has_one_value_per_row_of_labels(thesis):
    assert list(thesis.metrics) == list(METRIC_COLUMNS)
    assert not thesis.metrics.drop(columns="value").duplicated().any()


def test_the_figures_of_the_thesis_are_there_for_both_measures(thesis):
    titles = [exhibit.title for exhibit in exhibits(thesis)]
    numbered = sorted(
        title[7:10] + title[title.index("(") :] for title in titles if title.startswith("Figure")
    )
    assert numbered == [f"5.{number}({measure})" for number in range(1, 5) for measure in ("I_min", "MMI")]


def test_any_truth_table_depth_and_activation_can_be_studied(tmp_path):
    train = {"gates": {"count": [0, 1, 1, 2, 1, 2, 2, 3]}, "widths": [8, 8, 8], "activation": "tanh"}
    train |= {"dropouts": [0.0], "epochs": 300, "learning_rate": 0.02}
    results = results_of(GateStudy.model_validate(tiny(train=train, measure={"orders": [3]})), tmp_path)
    rows = final_rows(results).query("gate == 'count' and quantity == 'mutual_information'")
    assert set(rows["source"]) == {"input", "layer1", "layer2", "layer3"}
    # The entropy of the number of ones among three fair bits.
    entropy = 3 - 0.75 * np.log2(3)
    assert rows.query("source == 'input' and target == 'output'")["value"].tolist() == pytest.approx(
        [entropy] * 2
    )
    assert len(list(exhibits(results))) == 10
