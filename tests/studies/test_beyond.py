"""The studies beyond the papers: known answers, and small runs from settings to claims and figures."""

import numpy as np
import pandas as pd
import pytest
import torch

from infoatoms.errors import InputError
from infoatoms.experiment.binning import Binning
from infoatoms.experiment.checking import changed
from infoatoms.experiment.claims.evidence import Evidence, Source
from infoatoms.experiment.claims.settings import Swap
from infoatoms.experiment.measuring import Link, Sampling, measure_links
from infoatoms.experiment.params import load_params
from infoatoms.experiment.results import collect
from infoatoms.experiment.tables import METRIC_COLUMNS
from infoatoms.experiment.units import Workspace, complete, units_of
from infoatoms.networks.ensemble import Architecture
from infoatoms.recordings import Recording
from infoatoms.report.figures import draw_study
from infoatoms.studies.lesions_and_beliefs.lesions import pair_lesions
from infoatoms.studies.lesions_and_beliefs.settings import Beliefs
from infoatoms.studies.lesions_and_beliefs.steps import belief_atoms, layer_summaries
from infoatoms.studies.orders.steps import PROFILE, concentration
from tests.support import REPOSITORY

BRIEF_AGENTS = {
    "seeds": 1,
    "train": {"max_steps": 256, "evaluate_every": 1, "max_test_steps": 60, "ppo": {"n_steps": 128}},
    "record": {"episodes": 5, "rows_per_episode": 4},
    "measure": {"surrogates": 9},
}
SHRUNK = {
    "transfer": BRIEF_AGENTS,
    "initial-synergy": BRIEF_AGENTS,
    "recurrent": {"seeds": 1, "train": {"max_steps": 40_000}, "measure": {"surrogates": 20}},
    "orders": {
        "seeds": 2,
        "train": {"epochs": 5, "scales": [1, 8]},
        "measure": {"orders": [2, 3], "max_subsets": 20},
    },
    "two-papers": {
        "seeds": 2,
        "train": {"networks": {"epochs": 20, "widths": [4, 4]}, "subjects": {"trials": 60}},
        "record": {"subjects": {"trials": 60}},
    },
}


@pytest.fixture(scope="module")
def params():
    return load_params(REPOSITORY / "params.yaml")


@pytest.fixture(scope="module")
def small(params, tmp_path_factory):
    """A study's results, shrunk. Its units are made on the first call."""
    workspace = Workspace(tmp_path_factory.mktemp("beyond"))

    def results(name):
        units = units_of(name, changed(params.studies[name], SHRUNK[name]))
        for unit in units:
            complete(workspace, unit)
        return collect(workspace, units)

    return results


def test_a_default_run_leaves_these_studies_out(params):
    assert not SHRUNK.keys() & {*params.select(), *params.select(quick=True)}


@pytest.mark.parametrize("name", SHRUNK)
def test_a_study_has_its_figure_and_the_rows_that_its_claims_select(small, name):
    results = small(name)
    draw_study(results)
    assert list(results.folder.glob("figures/*.png"))
    assert not results.metrics.duplicated([column for column in METRIC_COLUMNS if column != "value"]).any()
    evidence = Evidence({name: Source.stored(results)})
    claims = [
        claim
        for claim in load_params(REPOSITORY / "params.yaml").claims.by_name().values()
        if name in claim.studies
    ]
    assert claims
    for claim in claims:
        assert all(list(results.folder.glob(f"figures/{pattern}.csv")) for pattern in claim.figures)
        for selection in claim.selections:
            for control in [{}, *(claim.controls or {}).values()]:
                plain = {key: match for key, match in control.items() if not isinstance(match, Swap)}
                rows = evidence.rows(
                    selection | evidence.applicable(plain, selection), claim.within + claim.strata
                )
                assert set(rows["seed"]) == set(results.seeds)


@pytest.mark.parametrize("name", ["transfer", "orders", "two-papers"])
def test_runs_name_checkpoints_that_exist(small, name):
    results = small(name)
    folder = results.folder.parents[1] / results.description["units"][0]["checkpoints"]
    files = results.table("runs")["files"].explode().dropna()
    assert len(files) and all((folder / file).is_file() for file in files)


def test_transfer_trains_in_both_orders_and_scores_both_tasks_after_each_stage(small):
    results = small("transfer")
    stages = results.table("checkpoints").query("checkpoint in ['threshold', 'cap', 'end']")
    order = stages.groupby("condition")["task"].agg(list).to_dict()
    assert order == {"forward": ["xor2", "xor3"], "backward": ["xor3", "xor2"]}
    scored = results.table("scores").groupby(["condition", "checkpoint"])["task"].agg(sorted)
    assert scored.tolist() == [["xor2", "xor3"]] * 4


def test_only_agents_with_memory_learn_the_delayed_gates(small):
    accuracy = small("recurrent").table("accuracy").query("checkpoint == 'final'").set_index("condition")
    assert (accuracy.loc[["xor-recurrent", "unq-recurrent"], "value"] > 0.9).all()
    assert accuracy.loc[["xor-feedforward", "unq-feedforward"], "value"].tolist() == pytest.approx(
        [0.5] * 2, abs=0.05
    )


def test_cue_and_memory_are_synergistic_only_when_xor_meets_its_last_cue(small):
    rows = (
        small("recurrent")
        .table("episode")
        .query(
            "checkpoint == 'final' and source == 'cue-memory' and target == 'action'"
            " and quantity == 'synergy' and estimator == 'corrected' and measure == 'imin'"
        )
    )
    integrating = (rows["condition"] == "xor-recurrent") & (rows["moment"] == "last cue")
    assert rows.loc[integrating, "value"].item() > 0.5
    assert rows.loc[~integrating, "value"].abs().max() < 0.05


def test_the_centre_of_synergy_is_its_weighted_mean_order():
    profiles = {0: {2: 0.1, 4: 0.3, 10: 0.0}, 1: {2: 0.0, 4: 0.0, 10: 0.0}}
    rows = [
        {
            **dict.fromkeys(PROFILE, ""),
            "seed": seed,
            "quantity": "synergy",
            "order": str(order),
            "value": bits,
        }
        for seed, profile in profiles.items()
        for order, bits in profile.items()
    ]
    found = concentration(pd.DataFrame(rows))[["centre", "peak", "lead"]]
    np.testing.assert_allclose(found, [[3.5, 4, -0.2], [np.nan, np.nan, 0]])


def test_twin_units_back_each_other_up_so_their_lesion_is_superadditive():
    # Units 0 and 1 both copy the first bit, which is the answer. Unit 2 is idle.
    network = Architecture(inputs=2, hidden=(3,), classes=2).network()
    weights = {
        "linear1.weight": [[1, 0], [1, 0], [0, 0]],
        "linear1.bias": [0, 0, 0],
        "logits.weight": [[0, 0, 0], [1, 1, 0]],
        "logits.bias": [0.5, 0],
    }
    network.load_state_dict({name: torch.tensor(values).float() for name, values in weights.items()})
    pairs = pair_lesions(network, "layer1", 3, [0, 0, 1, 1])
    assert pairs["single_damage"].tolist() == [0, 0, 0]
    assert pairs["paired_damage"].tolist() == pairs["excess"].tolist() == [0.5, 0, 0]
    layer = pairs.assign(seed=0, condition="", source="layer1", binning="main", redundancy=[1.0, 0, 0])
    assert layer_summaries(layer)["agreement"].item() == pytest.approx(1)
    assert layer_summaries(layer.assign(redundancy=0.0))["agreement"].item() == 0


@pytest.mark.parametrize(("repeats_it", "redundancy", "unique"), [(True, 2, 0), (False, 0, 2)])
def test_two_beliefs_are_redundant_if_both_hold_the_word(repeats_it, redundancy, unique):
    word = np.arange(80) % 4
    beliefs = {"belief_target": np.eye(4)[word], "belief_repeated": np.eye(5)[word * repeats_it]}
    group = Recording({**beliefs, "true_target": word}, labels={"seed": 1, "epoch": 3})
    rows = pd.DataFrame(belief_atoms(group, Beliefs())).query("estimator == 'plugin'").set_index("quantity")
    found = rows.loc[["redundancy", "unique", "synergy"], "value"]
    assert found.tolist() == pytest.approx([redundancy, unique, 0], abs=1e-9)


def test_too_small_a_sample_has_a_plugin_value_and_no_other():
    bits = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    link = Link("bits", "xor", 2, bits, np.array([0, 1, 1, 0]), {})
    rows = pd.DataFrame(measure_links(lambda _: [link], {"": Binning()}, ["imin"], Sampling(20, 0)))
    synergy = rows.query("quantity == 'synergy'").set_index("estimator")["value"]
    assert synergy.pop("plugin") == pytest.approx(1)
    assert synergy.isna().all()


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("transfer", {"train": {"stages": [{"task": "xor2"}]}}, "at least 2"),
        ("transfer", {"record": {"checkpoints": ["end"]}}, "needs `threshold`"),
        ("initial-synergy", {"train": {"stages": [{"task": "xor2", "stop_at": "cap"}]}}, "stops at `solved`"),
        ("initial-synergy", {"record": {"checkpoints": ["end"]}}, "needs `initial`"),
        ("recurrent", {"train": {"max_steps": 100}}, "below one rollout"),
        ("orders", {"measure": {"orders": [2, 11]}}, "narrowest layer"),
        ("orders", {"train": {"scales": [1, 200]}}, "above the limit"),
        ("two-papers", {"train": {"networks": {"widths": [500]}}}, "every pair of units"),
    ],
)
def test_settings_that_would_spoil_a_study_are_refused(params, name, changes, message):
    with pytest.raises(InputError, match=message):
        changed(params.studies[name], changes)
