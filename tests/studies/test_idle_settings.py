"""No setting is silently without effect, and no binning has edges that its values cannot reach."""

import numpy as np
import pytest

from infoatoms import InputError
from infoatoms.experiment.checking import merged
from infoatoms.experiment.params import parse_params
from infoatoms.experiment.results import StudyResults
from infoatoms.experiment.sealed import sealed_folder
from tests.support import tiny

AGENTS = {"kind": "agents"}
POLE = {"kind": "agents", "train": {"stages": [{"task": {"gymnasium": "CartPole-v1"}}]}}
THESIS = {"edges": [0, 2.5, 5]}
TANH = {"activation": "tanh"}


def study(settings, **sections):
    return parse_params({"studies": {"a": settings}, **sections}).studies["a"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (tiny(measure={"binning": {"bins": 16}}), "a.measure.binning: `bins` and `per` need `method"),
        (tiny(measure={"binning": {"method": "edges", "bins": 16}}), "a.measure.binning.bins: it has no"),
        (tiny(measure={"binning": {"method": "quantile", "edges": [1]}}), "binning.edges: it has no"),
        (tiny(measure={"control_binnings": {"c": {"method": "distinct", "per": "layer"}}}), "c.per: it has"),
        (tiny(measure={"orders": [2, 5]}), "no layer has 5 units"),
        (AGENTS | {"measure": {"orders": [2, 11]}}, "no layer has 11 sources"),
        (AGENTS | {"measure": {"gymnasium_binning": {"method": "uniform"}}}, "the tasks are arenas"),
        (AGENTS | {"measure": {"samples": ["greedy"], "surrogates": 999}}, "only the greedy sample"),
        (merged(POLE, {"train": {"rays_per_side": 3}}), "rays_per_side: it has no effect"),
        (POLE | {"measure": {"distance_binning": {"edges": [1]}}}, "distance_binning: it has no effect"),
        ({"kind": "recurrent", "measure": {"binning": {"bins": 4}}}, "need `method"),
        ({"kind": "two-papers", "record": {"subjects": {"dose_response": {"extrinsic": [1]}}}}, "doses"),
        (tiny(train=TANH, measure={"binning": THESIS}), "tanh lies between"),
        (tiny(train=TANH, measure={"control_binnings": {"c": THESIS}}), "tanh lies between"),
        (tiny(train={"activation": "sigmoid"}, measure={"binning": THESIS}), "has no edge"),
        (tiny(measure={"binning": {"edges": [-2, -1]}}), "relu lies between"),
        (AGENTS | {"train": TANH, "measure": {"binning": THESIS}}, "tanh lies between"),
        ({"kind": "orders", "train": TANH, "measure": {"binning": THESIS}}, "tanh lies between"),
        ({"kind": "recurrent", "measure": {"binning": THESIS}}, "LSTM's output lies between"),
        ({"kind": "two-papers", "measure": {"beliefs": {"binning": THESIS}}}, "belief lies between"),
    ],
)
def test_a_setting_without_effect_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        study(settings)


def test_sweeps_and_claims_are_held_to_the_same_rule():
    with pytest.raises(InputError, match=r"sweep\.analyses\.range: it has no effect"):
        study(tiny(), sweep={"analyses": {"method": ["quantile"], "range": [[0, 1]]}})
    claim = {"where": {"study": "a", "gate": "xor"}, "expect": "above"}
    claim["controls"] = {"other": {"gate": {"replace": "xro", "by": "unq"}}}
    with pytest.raises(InputError, match="replaces gate xro, which no term selects"):
        study(tiny(), claims={"contrasts": {"mine": claim}})


def test_a_shared_setting_needs_an_effect_in_one_study():
    defaults = {"agents": {"train": {"rays_per_side": 3}}}
    assert study(POLE, defaults=defaults, extra_studies={"b": AGENTS}).train.rays_per_side == 3
    with pytest.raises(InputError, match=r"defaults\.agents\.train\.rays_per_side: it has no effect"):
        study(POLE, defaults=defaults)


def test_spelling_out_a_default_is_no_mistake():
    distances = {"method": "quantile", "edges": [0, 0.5, 1]}
    settings = study(AGENTS | {"measure": {"distance_binning": distances}})
    assert study(settings.model_dump(mode="json")) == settings


@pytest.mark.parametrize("kind", ["gates", "agents", "orders"])
@pytest.mark.parametrize(("activation", "low"), [("tanh", -1), ("sigmoid", 0)])
def test_by_default_a_bounded_activation_has_four_symbols_like_a_relu(kind, activation, low):
    binning = study({"kind": kind, "train": {"activation": activation}}).measure.binning
    assert np.bincount(binning.symbols(np.linspace(low, 1, 40))).tolist() == [10] * 4


def test_results_that_were_measured_with_unsuitable_edges_still_open(tmp_path):
    settings = merged(study(tiny()).model_dump(mode="json"), {"train": TANH})
    with sealed_folder(tmp_path / "tiny", tmp_path / "scratch", {"settings": settings}):
        pass
    assert StudyResults(tmp_path / "tiny").study.model_dump(mode="json") == settings
