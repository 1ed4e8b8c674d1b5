import json

import numpy as np
import pandas as pd
import pytest

from infoatoms.active_inference import TERMS
from infoatoms.experiment.results import collect
from infoatoms.experiment.tables import metrics_table
from infoatoms.experiment.units import Workspace, complete, units_of
from infoatoms.recordings import Recording
from infoatoms.studies.word_repetition.figures import exhibits
from infoatoms.studies.word_repetition.figures.tables import PAPER_TABLE
from infoatoms.studies.word_repetition.groups import GROUPS, PAPER_GROUPS, Group
from infoatoms.studies.word_repetition.settings import WordRepetitionStudy
from infoatoms.studies.word_repetition.summary import subject_scores, superadditivity

NO_SWEEP = {"dose_response": {"extrinsic": [], "intrinsic": []}}
NAMES = [group.name for group in PAPER_GROUPS]


def run(folder, **settings):
    workspace = Workspace(folder)
    units = units_of("word-repetition", WordRepetitionStudy.model_validate(settings))
    for unit in units:
        complete(workspace, unit)
    return collect(workspace, units)


def group_means(results, reading="published"):
    return subject_scores(results.metrics, reading, "all").groupby("condition").mean()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("word-repetition")


@pytest.fixture(scope="module")
def full(folder):
    return run(folder, record={"dose_response": {"extrinsic": [0.4], "intrinsic": [0.5]}})


@pytest.fixture(scope="module")
def expected(reference):
    return json.loads((reference / "active-inference" / "table1.json").read_text())


def test_table_1_is_the_papers_to_0_001_in_every_cell(full):
    table = pd.read_csv(full.folder / "table1.csv")
    np.testing.assert_allclose(table[list(TERMS)], PAPER_TABLE, rtol=0, atol=0.001)
    assert set(table["reading"]) == {"published"}


def test_table_1_has_the_references_standard_errors(full, expected):
    table = pd.read_csv(full.folder / "table1.csv")
    errors = [expected["seeds_1_50"][name]["se"]["cost"] for name in NAMES]
    np.testing.assert_allclose(table["cost_se"], errors, atol=1e-6)


def test_default_redundancy_is_the_references_but_for_moves_that_a_lesion_leaves_uncertain(full, expected):
    by_epoch = [expected["seeds_1_50"][name]["mean"]["policy_redundancy"] for name in NAMES]
    excess = group_means(full, "default").loc[NAMES, "redundancy"] - by_epoch
    assert excess["A_Y"] == pytest.approx(0, abs=1e-5)
    assert excess[["B_Y", "B_N"]].between(0.1, 0.15).all()
    assert excess.drop(["B_Y", "B_N"]).abs().max() < 0.015


def test_every_subjects_every_test_trial_matches_the_reference(full, reference):
    columns = [*(f"published/{term}" for term in TERMS), "behaviour/correct"]
    trials = full.table("trials").set_index("condition")[columns]
    with np.load(reference / "active-inference" / "per_trial.npz") as stored:
        for name in NAMES[1:]:
            np.testing.assert_allclose(trials.loc[name], stored[f"all_{name}"].reshape(-1, 7), atol=1e-5)
        np.testing.assert_allclose(
            trials.loc["control_Y"][:500], stored["spm_control_Y"][0], rtol=0, atol=1e-8
        )


def test_mismatch_responses_match_the_reference(full, reference):
    for name, signal in full.table("violation").groupby("condition"):
        with np.load(reference / "active-inference" / f"violation_{name}.npz") as stored:
            np.testing.assert_allclose(signal["mismatch"], stored["mmn"].ravel(), rtol=0, atol=1e-8)


@pytest.mark.parametrize(
    ("reading", "settings"),
    [
        ("lesions_on_learned_model", {"record": {"lesioned_model": "learned"}}),
        ("no_learning_after_pruning", {"record": {"learn_after_disconnection": False}}),
        ("counts_A_plus_half", {"train": {"likelihood_counts": {"plausible": 1.5, "implausible": 0.5}}}),
        ("counts_1_and_half", {"train": {"likelihood_counts": {"plausible": 1, "implausible": 0.5}}}),
    ],
)
def test_the_papers_other_readings_are_settings(folder, full, expected, reading, settings):
    workspace = Workspace(folder)  # shared, so that the same learning is not repeated
    study = WordRepetitionStudy.model_validate(settings | {"record": NO_SWEEP | settings.get("record", {})})
    units = units_of("word-repetition", study)
    complete(workspace, units[0])
    metrics = pd.read_parquet(workspace.folder(units[0], "measure") / "metrics.table.parquet")
    means = subject_scores(metrics, "published", "all").groupby("condition").mean()
    for name, stored in expected["other_readings"][reading].items():
        np.testing.assert_allclose(
            means.loc[name, list(TERMS)], [stored["mean"][t] for t in TERMS], atol=1e-5
        )


def test_the_dose_response_surface_passes_through_the_groups(full):
    doses = full.table("doses").fillna(-1).groupby(["spurious", "extrinsic", "intrinsic"]).mean()
    for lesion, dose in {"intact": (-1, -1), "A": (0.4, -1), "B": (-1, 0.5), "AB": (0.4, 0.5)}.items():
        cost = group_means(full).loc[Group(lesion, "N").name, "cost"]
        assert doses.loc[("N", *dose), "published/cost"] == pytest.approx(cost)


def test_recordings_pair_beliefs_with_the_true_states(tmp_path):
    run(tmp_path, seeds=2, train={"trials": 12}, record=NO_SWEEP)
    recordings = {
        path.stem: Recording.load(path) for path in tmp_path.glob("data/units/activations/*/*/*_[YN].parquet")
    }
    assert {name: recording.n_samples for name, recording in recordings.items()} == {
        g.name: 60 for g in GROUPS
    }
    intact = recordings["intact_N"]
    np.testing.assert_array_equal(intact["belief_target"].argmax(axis=1), intact["true_target"][:, 0])


@pytest.mark.parametrize(("both", "excess"), [(0.7, 0), (0.4, 30), (0.8, -10)])
def test_superadditivity_is_the_deficit_beyond_the_sum_of_single_lesions(both, excess):
    levels = {"control": 1, "intact": 1, "A": 0.9, "B": 0.8, "AB": both}
    noise = {"AB": [-0.02, 0.02] * 10}
    rows = [
        {"condition": group.name, "seed": seed, "value": levels[group.lesion] + shift}
        for group in GROUPS
        for seed, shift in enumerate(noise.get(group.lesion, [0] * 20))
    ]
    result = superadditivity(
        metrics_table(pd.DataFrame(rows).assign(measure="behaviour", sample="last", quantity="correct"))
    )
    np.testing.assert_allclose(result["excess"], excess, atol=1e-9)
    assert ((result["p_value"] < 0.05) == (excess != 0)).all()


def test_averaging_over_factors_and_epochs_divides_terms_by_nine(tmp_path):
    small = {"seeds": 2, "train": {"trials": 3}, "record": NO_SWEEP}
    summed = group_means(run(tmp_path, **small))
    averaged = group_means(run(tmp_path, **small, measure={"over_factors_and_epochs": "mean"}))
    np.testing.assert_allclose(9 * averaged, summed)


def test_the_report_shows_both_readings_and_every_figure(full):
    shown = {exhibit.name: exhibit for exhibit in exhibits(full)}
    assert {name[6] for name in shown if name.startswith("figure")} == set("2345789")
    assert {"model", "dose-response", "table1-published", "table1-default"} < set(shown)
    assert shown["table1-published"].shown.loc[0, "Free energy"] == "5.803 (0.038)"
    assert shown["table1-published"].data.loc[0, "free_energy"] == pytest.approx(5.803, abs=0.001)


@pytest.mark.filterwarnings("error")
def test_one_subject_with_one_trial_can_still_be_reported(tmp_path):
    train = {"trials": 1, "learn_initial_states": True}
    results = run(tmp_path, seeds=1, train=train, record={"trials": 1, "dose_response": {"extrinsic": []}})
    assert np.isfinite(results.metrics["value"]).all()
    assert all(len(exhibit.data) for exhibit in exhibits(results))
