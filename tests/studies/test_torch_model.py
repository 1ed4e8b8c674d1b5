import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

import infoatoms as ia
from infoatoms.experiment.checking import merged
from infoatoms.experiment.params import parse_params
from infoatoms.experiment.robustness.trials import plan_group
from infoatoms.experiment.units import Workspace
from infoatoms.pipeline.compute import compute, failure_error
from infoatoms.pipeline.lab_copy import copy_lab, unpacked
from infoatoms.report.figures import draw_study
from infoatoms.report.page import write_report
from infoatoms.studies.torch_model.attributes import Attributes
from infoatoms.tracking.points import metric_points
from infoatoms.tracking.studies import systems
from tests.studies import tiny_model
from tests.studies.own import folders, judged, planned, run
from tests.support import in_this_process

STUDY = {
    "kind": "torch",
    "seeds": 2,
    "train": {"module": tiny_model.__name__, "options": {"width": 4}, "conditions": {"rate": [0, 0.5]}},
    "record": {"layers": ["hidden"]},
    "measure": {"surrogates": 9, "lesions": ["hidden"]},
}

ANNEALED = """
import numpy as np
import torch


class Scaled(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.gain, self.mask, self.hidden = 1, torch.ones(2), torch.nn.Identity()
        self.register_buffer("shift", torch.zeros(2), persistent=False)

    def forward(self, x):
        return self.hidden(self.gain * self.mask * x + self.shift)


def build(options):
    return Scaled()


def train(model, options):
    yield 0, {}
    model.gain, model.mask[1] = np.float32(0.5), 6
    yield 1, {"loss": np.array([1.0])}
    model.gain, model.mask[1], model.shift[1] = 1, 1, 3
    yield 2, {}


def probe(options):
    return torch.ones(4, 2), torch.arange(4)
"""

MASKED = """
import torch


class Masked(torch.nn.Module):
    gain = 1

    def __init__(self):
        super().__init__()
        self.mask, self.first, self.state, self.shifts, self.scale = None, None, None, {}, torch.ones(1)
        self.hidden = torch.nn.Identity()
        self.register_buffer("kept", None)

    def forward(self, x):
        if self.first is None:
            self.first = x.mean(0)
        self.state = torch.zeros_like(x) if self.state is None or not self.training else self.state
        self.state = self.state + 0 * x
        for factor in (self.mask, self.kept):
            x = x if factor is None else x * factor
        return self.hidden(self.gain * self.scale * x + sum(self.shifts.values()) + self.first)


def build(options):
    return Masked()


def train(model, options):
    model(torch.full((7, 2), 100.0))
    model.mask = torch.tensor([1.0, 0.0])
    yield 0, {}
    model.mask, model.kept, model.gain = None, torch.tensor([2.0, 3.0]), 2
    yield 1, {}
    del model.gain
    model.kept, model.scale, model.shifts[0] = None, torch.tensor([4.0, 5.0]), torch.ones(2)
    yield 2, {}


def probe(options):
    return torch.ones(4, 2), torch.arange(4)
"""

READING = """
from pathlib import Path

import torch


def build(options):
    return torch.nn.Sequential(torch.nn.Linear(2, 2, bias=False))


def train(model, options):
    if not Path("downloaded.txt").exists():
        Path("downloaded.txt").write_text("1")
    model[0].weight.data.fill_(float(Path("weight.txt").read_text()))
    torch.save(model.state_dict(), "best.pt")
    model.load_state_dict(torch.load("best.pt"))
    yield int(Path("downloaded.txt").read_text()), {}


def probe(options):
    return torch.full((4, 2), float(Path("input.txt").read_text())), torch.arange(4)
"""


def study(**changes):
    return merged(STUDY, changes)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return run(tmp_path_factory.mktemp("lab"), STUDY)


@pytest.fixture(scope="module")
def by_hand():
    """Seed 1 at rate 0.5, without the framework: its untrained weights, trained model and probe."""
    options = {"seed": 1}
    torch.manual_seed(1)
    model = tiny_model.build(options)
    untrained = {name: value.clone() for name, value in model.state_dict().items()}
    list(tiny_model.train(model, options))
    torch.manual_seed(1)
    return untrained, model, tiny_model.probe(options)


def test_the_values_are_those_of_profiling_the_model_by_hand(results, by_hand):
    _, model, probe = by_hand
    expected = ia.profile_layers(model, probe, ["hidden"], n_surrogates=9, seed=1)["hidden"].synergy
    rows = results.metrics.query(
        "seed == 1 and rate == 0.5 and checkpoint == 'final' and binning == 'main' and quantity == 'synergy'"
    )
    found = rows.set_index("estimator")["value"]
    assert (found["corrected"], found["plugin"]) == pytest.approx((expected.value, expected.plugin))
    assert set(rows["source"]) == {"hidden"}


def test_the_first_checkpoint_is_untrained_though_the_loop_first_yields_later(results, by_hand):
    steps = results.metrics.groupby("rate")[["training_step", "checkpoint"]].apply(lambda t: dict(t.values))
    assert steps[0.5] == {0: "initial", 2: "", 4: "final"}
    assert steps[0] == {2: "initial", 4: "final"}  # nothing changed before its first yield
    stored = results.folder.parents[1] / results.description["units"][-1]["checkpoints"]
    torch.testing.assert_close(load_file(stored / "step0.safetensors"), by_hand[0])


def test_lesion_curves_start_at_the_models_accuracy(results, by_hand):
    _, model, (x, y) = by_hand
    curves = results.table("lesions").query("seed == 1 and rate == 0.5")
    (intact,) = curves.query("n_silenced == 0")["performance"].unique()
    assert intact == pytest.approx((model(x).argmax(1) == y).double().mean().item())
    assert curves["performance"].nunique() > 1


def test_the_report_and_mlflow_show_the_users_study_and_nothing_of_the_papers(results):
    draw_study(results)
    root = results.folder.parents[1]
    assert judged(results, where={"quantity": "synergy"}, expect="above")["family"] == "params.yaml"
    page = write_report(Workspace(root), [results]).read_text()
    for name in ("profiles", "conditions", "information", "training", "lesions"):
        assert f'id="mine/{name}"' in page
    assert not [word for word in ("Proca", "Sajid", "thesis", "paper") if word in page]
    *_, system = systems(results, root, metric_points(results))
    assert (system.name, system.parameters["rate"]) == ("rate=0.5 seed 1", 0.5)
    assert {"loss -train-", "synergy/hidden_to_target imin_order_2"} <= set(system.points["name"])
    assert all(path.is_file() for path in system.files)


def test_an_error_in_the_users_code_fails_that_unit_with_its_traceback(tmp_path):
    units = planned(study(train={"options": {"faulty_seed": 0}}))
    failures = compute(Workspace(tmp_path), units, in_this_process, "train")
    assert [unit.seeds for unit, _ in failures] == [(0,), (0,)]
    message = str(failure_error(failures))
    assert message.count('tiny_model.py", line') == 1
    assert "mine rate=0.5 seed0 failed: ZeroDivisionError: a mistake of the user's" in message
    assert len(list(tmp_path.glob("data/units/checkpoints/mine/seed1-*"))) == 2


@pytest.mark.parametrize(
    ("name", "code", "expected"),
    [
        ("annealed", ANNEALED, [[1, 1], [0.5, 3], [1, 4]]),
        ("masked", MASKED, [[101, 100], [104, 106], [105, 106]]),
    ],
    ids=["annealed", "masked"],
)
def test_what_the_loop_changes_outside_the_state_dict_is_recorded_too(
    name, code, expected, tmp_path, monkeypatch
):
    (tmp_path / f"{name}.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    own = {"kind": "torch", "seeds": 1, "train": {"module": name}, "record": {"layers": ["hidden"]}}
    units = planned(own)
    assert not compute(Workspace(tmp_path), units, in_this_process, "record")
    paths = sorted(Workspace(tmp_path).folder(units[0], "record").glob("*.recording.parquet"))
    rows = [ia.Recording.load(path)["hidden"][0].tolist() for path in paths]
    assert rows == expected


def test_a_hidden_state_of_the_last_training_batch_is_not_restored(tmp_path):
    class Stateful(torch.nn.Module):
        state = None

        def forward(self, x):
            self.state = x if self.state is None else self.state + x

    trained, fresh, spare = Stateful(), Stateful(), Stateful()
    saver = Attributes(trained)
    trained(torch.ones(7))
    saver.save(tmp_path / "attributes")
    renewed = Attributes(spare).renewed_by(lambda: spare(torch.ones(4)))
    Attributes(fresh).load(tmp_path / "attributes", lambda: renewed)
    assert fresh.state is None


@pytest.mark.parametrize(("name", "other"), [("layer", torch.nn.Tanh()), ("function", torch.tanh)])
def test_a_loop_that_swaps_code_is_refused(name, other, tmp_path):
    network = torch.nn.LSTM(1, 1)
    network.layer, network.function = torch.nn.ReLU(), torch.relu
    attributes = Attributes(network)
    network.weight_hh_l0.data += 1
    attributes.save(tmp_path / "attributes")
    assert not (tmp_path / "attributes").exists()
    setattr(network, name, other)
    with pytest.raises(ia.InputError, match=f"replaced the model's {name}"):
        attributes.save(tmp_path / "attributes")


def test_an_edit_to_an_unlisted_file_redoes_what_read_it_and_the_loops_own_files_do_not(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    for name, text in {"reading.py": READING, "weight.txt": "1", "input.txt": "1"}.items():
        Path(name).write_text(text)
    own = {"kind": "torch", "seeds": 2, "train": {"module": "reading"}, "record": {"layers": ["0"]}}
    workspace = Workspace(tmp_path)

    def output_and_times_trained():
        units = planned(own)
        assert not compute(workspace, units, in_this_process, "record")
        recording = ia.Recording.load(max(workspace.folder(units[0], "record").glob("*.recording.parquet")))
        return recording["0"][0, 0], len(list(workspace.store.glob("checkpoints/mine/seed0-*")))

    assert output_and_times_trained() == output_and_times_trained() == (2, 1)
    Path("input.txt").write_text("3")
    assert output_and_times_trained() == (6, 1)
    Path("weight.txt").write_text("5")
    assert output_and_times_trained() == output_and_times_trained() == (30, 2)
    Path("weight.txt").write_text("1")
    assert output_and_times_trained() == (6, 2)


def test_lists_and_numpy_arrays_that_the_loop_changes_in_place_are_restored(tmp_path):
    def build():
        network = torch.nn.Identity()
        network.gains, network.window, network.rates, network.mask = [1, 1], (0, 1), {"a": 0}, np.ones(2)
        return network, Attributes(network)

    (trained, saver), (fresh, loader) = build(), build()
    trained.gains[0], trained.window, trained.rates["a"], trained.mask[1] = np.float32(2), (2, 3), 0.5, 0
    saver.save(tmp_path / "attributes")
    loader.load(tmp_path / "attributes", set)
    assert (fresh.gains, fresh.window, fresh.rates) == ([2, 1], (2, 3), {"a": 0.5})
    assert isinstance(fresh.mask, np.ndarray)
    assert fresh.mask.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("built", "later"),
    [
        (np.ones(2), np.ones((3, 2))),
        ([1, 1], np.zeros(2)),
        ([np.False_], [np.True_]),
        ({0: 1.0}, {0: 0.5}),
        (np.ones(2, ">f8"), np.zeros(2)),
        (np.ones(2), torch.ones(2).double()),
        (torch.ones(2), None),
    ],
)
def test_an_attribute_comes_back_as_the_loop_left_it(built, later, tmp_path):
    trained, fresh = torch.nn.Identity(), torch.nn.Identity()
    trained.value = fresh.value = built
    saver, trained.value = Attributes(trained), later
    saver.save(tmp_path / "attributes")
    Attributes(fresh).load(tmp_path / "attributes", set)
    assert type(fresh.value) is type(later)
    assert np.array_equal(fresh.value, later)


def test_a_new_condition_or_analysis_leaves_the_trained_units_as_they_are():
    assert folders(STUDY, "measure") < folders(study(train={"conditions": {"rate": [1, 0, 0.5]}}), "measure")
    other = study(measure={"measures": ["broja"]})
    assert folders(STUDY, "record") == folders(other, "record")
    assert not folders(STUDY, "measure") & folders(other, "measure")


def test_an_edit_redoes_what_depends_on_it_and_the_files_travel(tmp_path, monkeypatch):
    lab = tmp_path / "lab"
    lab.mkdir()
    monkeypatch.chdir(lab)
    monkeypatch.syspath_prepend(lab)
    files = {"own.py": "def build(): import helper", "helper.py": "", "probe.txt": "", "other.py": ""}
    for name, text in files.items():
        (lab / name).write_text(text)
    own = study(train={"module": "own"}, record={"files": ["probe.txt"]})

    def redone_after_editing(name):
        before = {step: folders(own, step) for step in ("train", "record")}
        (lab / name).write_text("EDITED = True")
        return [step for step in before if folders(own, step) != before[step]]

    assert redone_after_editing("other.py") == []
    assert redone_after_editing("probe.txt") == ["record"]
    assert redone_after_editing("helper.py") == ["train", "record"]

    lab_copy = pickle.dumps(copy_lab(planned(own)[0]))
    monkeypatch.undo()
    with unpacked(pickle.loads(lab_copy), tmp_path / "worker"):
        assert __import__("helper").EDITED
        assert sorted(path.name for path in Path().glob("*.*")) == ["helper.py", "own.py", "probe.txt"]
    assert "helper" not in sys.modules


def test_a_sweep_varies_any_option_and_keeps_the_studys_own_analysis():
    claim = {"where": {"study": "mine"}, "expect": "above"}
    own = study(train={"options": {"sizes": [1]}}, measure={"measures": ["ccs"]})
    group = {"studies": ["mine"], "seeds": 3, "architectures": {"sizes": [[1], [2, 2]]}}
    sweep = {"analyses": {"bins": [3]}, "groups": {"g": group}}
    plan = plan_group(
        parse_params({"studies": {"mine": own}, "claims": {"contrasts": {"c": claim}}, "sweep": sweep}), "g"
    )
    varied = plan.units(plan.settings()[1])[0].study
    assert varied.train.options == {"width": 4, "sizes": [2, 2]}
    assert (varied.measure.measures, varied.measure.binning.method, varied.measure.binning.bins) == (
        ["ccs"],
        "quantile",
        3,
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"train": {"conditions": {"order": [1, 2]}}}, "have a column `order` already"),
        ({"measure": {"measures": ["imn"]}}, "give one of imin"),
        ({"record": {"layer": "hidden"}}, "Did you mean layers"),
        ({"seeds": 1, "train": {"device": "cuda:99"}}, "The device cuda:99 cannot be used"),
        ({"seeds": 1, "train": {"module": "absent"}}, "Put absent.py beside params.yaml"),
        ({"seeds": 1, "measure": {"links": [{"lag": 1}]}}, "needs episodes"),
        ({"seeds": 1, "measure": {"surrogate_kind": "episode"}}, "the recording has no episodes"),
        ({"kind": "pathlib:Path"}, "no subclass of infoatoms.experiment.Study"),
    ],
)
def test_a_mistake_is_named(changes, message, tmp_path):
    with pytest.raises(ia.InfoatomsError, match=message):
        run(tmp_path, study(**changes))
