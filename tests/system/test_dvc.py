import json
import re
import shutil

import pandas as pd
import psutil
import pytest
from ruamel.yaml import YAML

from infoatoms.experiment.checking import merged
from infoatoms.experiment.sealed import verified_seal
from infoatoms.pipeline.compute import compute
from infoatoms.pipeline.run import open_run
from tests.support import (
    REPOSITORY,
    commit_all,
    in_this_process,
    metrics_of,
    mlflow_contents,
    shell,
    stored_units,
    tiny,
    wait_until,
    write_params,
)

pytestmark = pytest.mark.system
STUDIES = {"tiny": tiny(), "other": tiny(seeds=1, train={"dropouts": [0.0]})}


def new_lab(parent, studies):
    shell(parent, "infoatoms", "init", "lab")
    return write_params(parent / "lab", studies)


@pytest.fixture(scope="module")
def reproduced(tmp_path_factory):
    lab = new_lab(tmp_path_factory.mktemp("dvc"), STUDIES)
    # The repository's own pipeline, with a stand-in for each source folder that it depends on.
    pipeline = shutil.copy(REPOSITORY / "dvc.yaml", lab)
    for source in re.findall(r"- (src/\S+)", (lab / pipeline).read_text()):
        (lab / source).mkdir(parents=True, exist_ok=True)
        (lab / source / "code.py").write_text("")
    assert len(repro(lab)) == 8
    commit_all(lab)
    return lab


@pytest.fixture
def lab(reproduced, tmp_path):
    return shutil.copytree(reproduced, tmp_path / "lab")


def repro(lab):
    return set(re.findall(r"Running stage '(.*)'", shell(lab, "dvc", "repro").stdout))


def test_with_nothing_changed_only_the_settings_are_checked(lab):
    assert repro(lab) == {"plan"}


def test_changing_a_plot_only_redraws(lab):
    (lab / "src/infoatoms/report/code.py").write_text("# changed")
    assert repro(lab) == {"plan", "report"}


def test_new_bins_retrain_nothing_and_going_back_leaves_mlflow_complete(lab):
    trained, logged, before = (
        stored_units(lab, ["checkpoints", "activations"]),
        mlflow_contents(lab),
        metrics_of(lab),
    )
    write_params(lab, {**STUDIES, "tiny": tiny(measure={"binning": {"edges": [0.0, 0.1, 0.3]}})})
    assert repro(lab) == {"plan", "measure@tiny", "report"}
    assert stored_units(lab, ["checkpoints", "activations"]) == trained
    changes = json.loads(shell(lab, "dvc", "metrics", "diff", "--json").stdout)["results/summary.json"]
    assert changes
    assert all(name.startswith("tiny.") for name in changes)

    shutil.rmtree(lab / "mlruns")
    write_params(lab, STUDIES)
    repro(lab)
    assert metrics_of(lab).equals(before)
    assert mlflow_contents(lab) == logged


def test_an_experiment_reruns_only_the_study_that_it_changes_and_dvc_loses_no_unit(lab):
    with open_run(lab / "params.yaml", lab) as run:
        compute(run.workspace, run.units(["tiny"], seeds=3), in_this_process)
    units = stored_units(lab)

    output = shell(lab, "dvc", "exp", "run", "-S", "studies.other.train.epochs=50").stdout
    stages = set(re.findall(r"Running stage '(.*)'", output))
    assert stages == {"plan", "train@other", "record@other", "measure@other", "report"}
    assert metrics_of(lab, "other")["training_step"].max() == 50
    (used,) = lab.glob("data/activations/other/*/manifest.json")
    assert json.loads(used.read_text())["train"]["epochs"] == 50
    assert units.items() < (units := stored_units(lab)).items()

    shell(lab, "git", "checkout", ".")
    shell(lab, "dvc", "checkout")
    shell(lab, "dvc", "gc", "--workspace", "--force")
    assert not used.exists()
    assert stored_units(lab) == units
    assert all(verified_seal(lab / "data" / name) for name in units)


def test_push_and_pull_carry_the_units_to_another_clone(lab, tmp_path):
    shell(lab, "dvc", "remote", "add", "--default", "store", tmp_path / "store")
    commit_all(lab)
    shell(lab, "dvc", "push")
    shell(tmp_path, "git", "clone", "--quiet", lab, "clone")
    clone = tmp_path / "clone"
    shell(clone, "dvc", "pull")
    assert "done" not in shell(clone, "infoatoms", "run").stdout
    assert stored_units(clone).keys() == stored_units(lab).keys()
    assert metrics_of(clone).equals(metrics_of(lab))


def test_the_torch_template_resumes_a_killed_repro_and_judges_and_sweeps_its_claim(tmp_path, start):
    shell(tmp_path, "infoatoms", "init", "lab", "--template", "torch")
    lab = tmp_path / "lab"
    small = {
        "studies": {
            "digits": {"seeds": 5, "train": {"options": {"epochs": 10}}, "measure": {"surrogates": 9}}
        },
        "sweep": {"analyses": {"bins": [3, 2]}, "groups": {"widths": {"seeds": 3}}},
    }
    YAML().dump(merged(YAML(typ="safe").load(lab / "params.yaml"), small), lab / "params.yaml")
    process = start(lab, "dvc", "repro")
    wait_until(lambda: stored_units(lab))
    for victim in [process, *process.children(recursive=True)]:
        try:
            victim.kill()
        except psutil.NoSuchProcess:
            continue
    process.wait()
    finished = stored_units(lab)
    assert "train@digits" in repro(lab)
    assert finished.items() < stored_units(lab).items()
    assert metrics_of(lab, "digits").groupby("dropout")["seed"].nunique().to_dict() == {0.0: 5, 0.5: 5}
    (claim,) = json.loads((lab / "results/claims.json").read_text())
    assert (claim["n_seeds"], claim["controlled_n_seeds"]) == (5, 5)

    shell(lab, "infoatoms", "sweep")
    trials = pd.read_parquet(lab / "results/sweep/widths/trials.parquet")
    assert trials.groupby(["width", "bins"])["effect"].first().nunique() == 4
    assert len(stored_units(lab, ["checkpoints"])) == 10 + 6  # width 32 was trained already
