"""Agent studies from their settings to their tables and figures."""

import shutil
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from infoatoms.agents import DivergenceError, load_policy
from infoatoms.agents.policies import hidden_layers
from infoatoms.arena import write_task
from infoatoms.errors import InputError
from infoatoms.experiment.checking import merged
from infoatoms.experiment.claims.evidence import Evidence, Source
from infoatoms.experiment.claims.settings import read_claims
from infoatoms.experiment.results import StudyResults, collect
from infoatoms.experiment.units import Workspace, complete, units_of
from infoatoms.recordings import Recording
from infoatoms.studies.agents.figures import exhibits
from infoatoms.studies.agents.figures.information import information_exhibits
from infoatoms.studies.agents.measuring import measure_recording
from infoatoms.studies.agents.promotion import with_promotions
from infoatoms.studies.agents.settings import AgentStudy, Measuring

SMALL = {
    "seeds": 1,
    "train": {
        "max_steps": 512,
        "evaluate_every": 1,
        "max_test_steps": 60,
        "ppo": {"n_steps": 128, "n_epochs": 2},
    },
    "record": {"episodes": 5, "rows_per_episode": 4},
    "measure": {"surrogates": 9},
}
CURRICULUM = {
    "seeds": 2,
    "train": {"stages": [{"task": "xor2", "stop_at": 3.96}, {"task": "xor3", "stop_at": "cap"}]},
    "record": {"test_sets": {"gates": ["unq2", "xor2"]}},
}


def run(folder, changes, name="study"):
    workspace, units = Workspace(folder), units_of(name, AgentStudy.model_validate(merged(SMALL, changes)))
    for unit in units:
        complete(workspace, unit)
    return collect(workspace, units)


@pytest.fixture(scope="module")
def curriculum(tmp_path_factory):
    return run(tmp_path_factory.mktemp("curriculum"), CURRICULUM, "xor2-to-xor3")


def stored(results, folder, pattern):
    return next((results.folder.parents[1] / "data/units" / folder / results.name).glob(f"seed0-*/{pattern}"))


def test_every_checkpoint_is_tested_on_the_whole_curriculum(curriculum):
    names = curriculum.table("checkpoints").query("seed == 0")["name"]
    assert {"stage1-initial", "stage1-cap", "stage2-adaptation", "stage2-end"} <= set(names)
    greedy, balanced = (
        Recording.load(stored(curriculum, "activations", f"{n}.parquet")) for n in ("greedy", "balanced")
    )
    for name in names:
        assert len(set(greedy.where(checkpoint=name).episodes)) == 4 + 8
        assert balanced.where(checkpoint=name).n_samples == (4 + 8) * 5 * 4


def test_a_recording_comes_from_the_checkpoint_that_it_names(curriculum):
    recording = Recording.load(stored(curriculum, "activations", "balanced.parquet"))
    for name in ("stage1-initial", "stage2-end"):
        part = recording.where(checkpoint=name)
        layers = hidden_layers(
            load_policy(stored(curriculum, "checkpoints", f"{name}.json")), part["observation"].copy()
        )
        np.testing.assert_allclose(part["layer2"], layers["layer2"], atol=1e-4)


def test_metrics_have_the_thesis_method_first_and_controls_on_the_other_samples(curriculum):
    metrics = curriculum.metrics
    assert metrics.iloc[0][["sample", "estimator", "source"]].tolist() == ["greedy", "plugin", "ray-ray"]
    assert not metrics.drop(columns="value").duplicated().any()
    assert metrics.groupby("sample")["estimator"].nunique().to_dict() == {
        "greedy": 1,
        "balanced": 4,
        "gates": 4,
    }
    assert set(metrics.query("sample == 'gates'")["checkpoint"]) == {"end"}
    assert list(metrics["source"].unique()) == ["ray-ray", "ray-position", "layer1", "layer2"]


def test_a_test_set_is_measured_on_its_own_rows_though_it_shares_the_checkpoint(curriculum):
    recording = Recording.load(stored(curriculum, "activations", "gates.parquet"))
    alone = pd.DataFrame(measure_recording(recording, curriculum.study.measure, with_controls=True))
    np.testing.assert_array_equal(
        curriculum.metrics.query("seed == 0 and sample == 'gates'")["value"], alone["value"]
    )


def test_performance_covers_the_test_tasks_and_agrees_with_training(curriculum):
    greedy = curriculum.table("performance").query("sample == 'greedy'")
    assert set(greedy["task"]) == {"xor2", "xor3", "unq2"}
    own = greedy.merge(curriculum.table("checkpoints")[["seed", "stage", "checkpoint", "task"]])
    assert len(own) == len(curriculum.table("checkpoints"))
    np.testing.assert_allclose(own["success"] * own["arenas"], own["solved"])


def test_a_seed_gives_the_same_files_whatever_ran_before_it(curriculum, tmp_path):
    alone = run(tmp_path, {**CURRICULUM, "seeds": 1, "first_seed": 1}, curriculum.name)
    assert alone.description["units"] == curriculum.description["units"][1:]


def test_figures_show_means_and_paired_changes_with_their_seed_counts(curriculum):
    shown = {exhibit.name: exhibit for exhibit in exhibits(curriculum)}
    assert shown["changes-imin"].title.startswith("Figure 6.5")
    assert shown["synergy-mmi"].folded
    line = "sample == 'greedy' and source == 'ray-ray'"
    rows = curriculum.metrics.query(f"{line} and measure == 'imin' and quantity == 'synergy'")
    means = rows.groupby("checkpoint")["value"].mean()
    levels, changes = (
        shown[name].data.query(line).set_index("point") for name in ("synergy-imin", "changes-imin")
    )
    assert levels.loc["2E", ["mean", "n_seeds"]].tolist() == [pytest.approx(means["end"]), 2]
    assert changes.loc["2A-1C", "mean"] == pytest.approx(means["adaptation"] - means["cap"])


def test_a_row_says_how_its_latest_stage_ended_even_if_an_older_unit_called_that_a_threshold():
    stages = AgentStudy(
        train={"stages": [{"task": "xor2", "stop_at": 3.9}, *[{"task": "xor2"}] * 2]}
    ).train.stages
    stored = pd.DataFrame(
        {
            "stage": [1, 1, 2, 2, 3, 3],
            "checkpoint": ["initial", "threshold", "adaptation", "threshold", "adaptation", "end"],
            "test_reward": [0, 3.5, 4, 3.5, 0, 0],
            "solved": [0, 4, 0, 4, 0, 0],
        }
    ).assign(seed=0, arenas=4)
    marked = with_promotions(stored, stored, stages)
    assert marked["checkpoint"][[1, 3]].tolist() == ["cap", "threshold"]
    assert marked["promotion"].tolist() == ["cap"] * 3 + ["threshold"] * 3


def test_figures_and_claims_keep_seeds_at_the_cap_apart_from_those_at_the_threshold(curriculum, tmp_path):
    mixed = StudyResults(shutil.copytree(curriculum.folder, tmp_path / curriculum.name))
    checkpoints = curriculum.table("checkpoints")
    checkpoints.loc[checkpoints["seed"] == 0, "test_reward"] = 4.0
    checkpoints.to_parquet(mixed.folder / "checkpoints.parquet")
    mixed.metrics = with_promotions(curriculum.metrics, checkpoints, curriculum.study.train.stages)
    mixed.metrics.to_parquet(mixed.folder / "metrics.parquet")
    shown = {exhibit.name: exhibit.data for exhibit in islice(information_exhibits(mixed), 2)}
    dots = {name: set(data["promotion"] + " " + data["point"].astype(str)) for name, data in shown.items()}
    assert {"threshold 1T", "threshold 2E", "cap 1C", "cap 2E"} <= dots["synergy-imin"]
    assert {"threshold 2A-1T", "cap 2A-1C"} <= dots["changes-imin"]
    assert {data["n_seeds"].max() for data in shown.values()} == {1}
    claims, evidence = (
        read_claims(AgentStudy.claims_file)["agents"],
        Evidence({mixed.name: Source.stored(mixed)}),
    )
    for seed, suffix in enumerate(["", "-at-cap"]):
        for term in claims[f"synergy-dips-after-change-xor3{suffix}"].terms:
            assert evidence.rows(term)["seed"].tolist() == [seed]


@pytest.mark.parametrize("task", ["CartPole-v1", "Pendulum-v1", "FrozenLake-v1"])
def test_any_gymnasium_id_makes_a_study(task, tmp_path):
    training = {
        "stages": [{"task": {"gymnasium": task, "starts": 2}}],
        "max_steps": 128,
        "max_test_steps": 12,
    }
    results = run(tmp_path, {"train": training, "record": {"checkpoints": ["end"]}})
    assert list(results.metrics["source"].unique()) == ["input", "layer1", "layer2"]
    assert next(exhibits(results)).name == "outcome"  # There is no arena to draw.


def test_settings_reach_the_network_and_the_measures(tmp_path):
    write_task("and2", tmp_path)
    training = {
        "stages": [{"task": str(tmp_path / "and2-all.yml")}],
        "widths": [6, 3, 4],
        "activation": "tanh",
    }
    training |= {"observation_scaling": "unit", "rays_per_side": 2, "n_envs": 2}
    measuring = {"orders": [4, "full"], "samples": ["greedy"], "measures": ["mmi"]}
    results = run(tmp_path, {"train": training, "measure": measuring})
    policy = load_policy(stored(results, "checkpoints", "stage1-end.json"))
    assert (policy.net_arch, policy.activation_fn.__name__) == ([6, 3, 4], "Tanh")
    assert policy.features_extractor.scale[40] == pytest.approx(0.01)
    sources = results.metrics.groupby("order")["source"].agg(set)
    assert sources["full"] - sources["4"] == {"layer2"}
    assert set(results.metrics["sample"] + results.metrics["measure"]) == {"greedymmi"}


def test_a_diverged_seed_fails_with_a_clear_error_and_stores_nothing(tmp_path):
    with pytest.raises(DivergenceError, match="diverged"):
        run(tmp_path, {"train": {"ppo": {"learning_rate": 1e30}}})
    assert not list(tmp_path.rglob("*.safetensors"))


def test_tasks_with_different_observations_are_refused_before_training(tmp_path):
    stages = [{"task": {"gymnasium": name}} for name in ("CartPole-v1", "Acrobot-v1")]
    with pytest.raises(InputError, match="cannot play both CartPole-v1 and Acrobot-v1"):
        run(tmp_path, {"train": {"stages": stages}})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"train": {"stages": [{"task": "xor9"}]}}, "neither an arena file nor a built-in task"),
        ({"train": {"player": "/opt/player"}}, "needs `backend: unity`"),
        ({"record": {"test_sets": {"greedy": ["xor2"]}}}, "another name"),
        ({"record": {"test_sets": {"pole": [{"gymnasium": "CartPole-v1"}]}}}, "use one kind"),
        ({"measure": {"samples": ["gates"]}}, "among those recorded"),
    ],
)
def test_settings_that_cannot_work_are_refused(changes, message):
    with pytest.raises(ValidationError, match=message):
        AgentStudy.model_validate(changes)


def as_recording(observations, layer1, layer2, action, episodes=None):
    arrays = {"observation": observations, "layer1": layer1, "layer2": layer2, "action": action}
    return Recording(arrays, episodes=episodes, metadata={"layout": {"n_rays": 3}})


def test_too_small_a_sample_is_not_estimable_but_keeps_its_plugin_value():
    rng = np.random.default_rng(0)
    recording = as_recording(rng.random((8, 31)), *rng.random((2, 8, 3)), np.arange(8), np.arange(8) // 4)
    rows = pd.DataFrame(measure_recording(recording, Measuring(), with_controls=True))
    assert (rows["value"].notna() == (rows["estimator"] == "plugin")).all()


def test_the_authors_recordings_give_her_published_synergy(reference):
    steps = pd.read_parquet(reference / "animalai" / "recordings" / "xor2.parquet")
    published = pd.read_parquet(reference / "pid" / "published_values.parquet").query("study == 'xor2'")
    differences = []
    for (seed, checkpoint), rows in steps.groupby(["seed", "checkpoint"]):
        # Her analysis took each observation as stored, and the argmax of a hidden layer as the action.
        arrays = (np.stack(rows[name]) for name in ("obs", "layer1", "layer2", "layer3_argmax"))
        ours = pd.DataFrame(measure_recording(as_recording(*arrays), Measuring(), with_controls=False))
        hers = published[(published["seed"] == seed) & (published["checkpoint"] == checkpoint)]
        hers = hers.assign(
            source=hers["source_grouping"].where(hers["source_layer"] == "input", hers["source_layer"])
        )
        both = ours.merge(hers, on=["source", "measure", "quantity"])
        differences += (both["value_x"] - both["value_y"]).tolist()
    assert len(differences) > 100
    np.testing.assert_allclose(differences, 0, atol=1e-9)


def test_the_critic_has_layers_of_its_own_and_the_last_measured_layer_answers_for_the_action(tmp_path):
    network = {"widths": [6, 5, 3], "critic_widths": [4, 1]}
    results = run(tmp_path, {"train": network, "measure": {"layers": 2}})
    hidden = results.metrics.query("target != 'layer1'")
    assert set(hidden["source"] + " " + hidden["target"]) == {"layer1 layer2", "layer2 output"}
    body = load_policy(stored(results, "checkpoints", "stage1-end.json")).mlp_extractor
    widths = [[layer.out_features for layer in net[::2]] for net in (body.policy_net, body.value_net)]
    assert widths == [[6, 5, 3], [4, 1]]
