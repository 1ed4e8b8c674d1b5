"""examples/neurogym at a small size, in an environment that has NeuroGym: `make test-oldest`."""

import json
import shutil

import pandas as pd
import pytest
from ruamel.yaml import YAML

from infoatoms.experiment.checking import merged
from infoatoms.optional import is_installed
from tests.support import REPOSITORY, metrics_of, shell, write_params

pytestmark = [
    pytest.mark.system,
    pytest.mark.skipif(not is_installed("neurogym"), reason="needs NeuroGym: run `make test-oldest`"),
]
EXAMPLE = REPOSITORY / "examples" / "neurogym"


def resized(study, seeds, options, **conditions):
    train = {"options": options, "conditions": conditions}
    return merged(study, {"seeds": seeds, "train": train, "measure": {"surrogates": 3}})


@pytest.fixture(scope="module")
def lab(tmp_path_factory, empty_store):
    """The example's study, barely trained but with seeds enough for a verdict, and one seed that learns."""
    params = YAML(typ="safe").load(EXAMPLE / "params.yaml")
    study = params["studies"]["decisions"]
    studies = {
        "decisions": resized(study, 5, {"steps_per_task": 5, "training_trials": 64, "held_out_trials": 30}),
        "learning": resized(study, 1, {"steps_per_task": 1000, "training_trials": 1000}, pair=["ctxdm"]),
    }
    folder = write_params(tmp_path_factory.mktemp("lab"), studies, claims=params["claims"])
    shutil.copy(EXAMPLE / "decisions.py", folder)
    empty_store(folder)
    shell(folder, "infoatoms", "run")
    return folder


def test_interleaved_tasks_are_both_kept_and_the_first_in_turn_is_forgotten(lab):
    curves = pd.read_parquet(lab / "results" / "learning" / "curves.parquet")
    accuracy = curves.pivot(index=["schedule", "training_step"], columns="name", values="value")
    # A network that ignores the cue gets at most 75% of both context tasks right, on average.
    assert accuracy.loc["interleaved", 2000].min() > 0.8
    assert accuracy.loc["in_turn", 1000]["accuracy_first"] > 0.8
    assert accuracy.loc["in_turn", 2000]["accuracy_second"] > 0.8
    assert accuracy.loc["in_turn", 2000]["accuracy_first"] < 0.65


def test_the_trials_count_as_independent_so_little_is_put_down_to_chance(lab):
    chance = metrics_of(lab, "learning").query("quantity == 'synergy' and estimator == 'chance'")
    assert chance["value"].max() < 0.05  # about 0.27 bits if they are taken for one series


def test_each_claim_is_judged_on_the_copula_synergy_about_the_next_state(lab):
    synergy = metrics_of(lab, "decisions").query(
        "quantity == 'synergy' and estimator == 'corrected' and checkpoint == 'final'"
    )
    assert set(zip(synergy["measure"], synergy["target"], strict=True)) == {("gaussian", "rnn+1")}
    means = synergy.groupby(["pair", "schedule"], observed=True)["value"].mean()
    claims = json.loads((lab / "results" / "claims.json").read_text())
    for claim, pair in zip(claims, ["dm", "ctxdm"], strict=True):
        assert claim["n_seeds"] == 5
        assert claim["effect"] == pytest.approx(means[pair, "interleaved"] - means[pair, "in_turn"])
        assert "not estimable" not in (claim["verdict"], claim["controlled_verdict"])
