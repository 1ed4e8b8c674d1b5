import numpy as np
import pytest
import torch
from torch import nn

from infoatoms import InputError, Recording, analyze, lesion_curves, profile_layers

RNG = np.random.default_rng(0)
BITS = torch.tensor(RNG.integers(2, size=(2000, 2))).float()
XOR = (BITS[:, 0] != BITS[:, 1]).long()


class XorNet(nn.Module):
    """`bits` holds the answer only jointly, and `copies` holds it twice."""

    def __init__(self):
        super().__init__()
        self.bits, self.copies, self.answer = nn.ReLU(), nn.ReLU(), nn.ReLU()

    def forward(self, x):
        x = self.bits(x)
        return self.answer(self.copies((x[:, :1] - x[:, 1:2]).abs().repeat(1, 2))[:, 0])


def test_a_profile_shows_synergy_turning_into_redundancy():
    profile = profile_layers(XorNet(), (BITS, XOR), n_surrogates=40, batch_size=500)
    assert list(profile) == ["bits", "copies"]  # one unit alone has nothing to decompose
    found = [[layer.synergy.value, layer.redundancy.value] for layer in profile.values()]
    np.testing.assert_allclose(found, [[1, 0], [0, 1]], atol=0.01)
    assert len(profile.to_frame()) == 8
    assert "copies" in repr(profile)


def test_a_layers_name_stays_text_in_a_notebook():
    profile = profile_layers(Recording({"<i>": BITS}, labels={"token": XOR}), n_surrogates=20)
    assert "<td>&lt;i&gt;</td>" in profile._repr_html_()


@pytest.mark.parametrize("target", [XOR, XOR.tolist(), "answer", "target"])
def test_the_target_may_be_an_array_a_layer_or_a_label(target):
    profile = profile_layers(XorNet(), (BITS, XOR), target=target, n_surrogates=20)
    assert profile["bits"].to_dict() == analyze(BITS, XOR, n_surrogates=20).to_dict()


def test_a_recordings_episodes_choose_time_series_surrogates():
    recording = Recording({"h": BITS}, episodes=np.arange(2000) // 100, labels={"action": XOR})
    assert profile_layers(recording, n_surrogates=20)["h"].surrogates == "episode"


def test_one_strong_pair_among_a_hundred_units_is_found():
    units = RNG.integers(2, size=(300, 100))
    recording = Recording({"wide": units}, labels={"target": units[:, 17] ^ units[:, 83]})
    per_unit = profile_layers(recording, n_surrogates=20)["wide"].corrected.per_unit("synergy")
    assert sorted(np.argsort(per_unit)[-2:]) == [17, 83]


def test_a_layer_with_more_pairs_than_are_affordable_is_sampled_and_says_so(monkeypatch):
    monkeypatch.setattr("infoatoms.networks.profiles.AFFORDABLE_PAIRS", 1)
    inputs = torch.tensor(RNG.integers(2, size=(200, 140))).float()
    recording = Recording({"bits": inputs[:, :60]}, labels={"target": XOR[:200]})
    with pytest.warns(UserWarning, match=r"bits \(1,000 of 1,770\)"):
        assert "1,000 of 1,770" in repr(profile_layers(recording, n_surrogates=20))
    assert len(profile_layers(recording, n_surrogates=20, sample_subsets=None)["bits"].plugin.subsets) == 1770
    with pytest.warns(UserWarning, match="128 of its 139 pairs"):
        lesion_curves(XorNet(), (inputs, XOR[:200]), "bits", lambda _: 0, counts=[], n_surrogates=20)


def test_a_missing_or_hopeless_target_is_explained():
    with pytest.raises(InputError, match="There is no target"):
        profile_layers(XorNet(), BITS)
    with pytest.raises(InputError, match=r"Layer 'bits'.*seen only once"):
        profile_layers(XorNet(), BITS, target=np.arange(2000))


def test_a_target_that_would_not_line_up_with_the_rows_is_refused():
    with pytest.raises(InputError, match="target per sequence"):
        profile_layers(nn.Sequential(nn.GRU(2, 3, batch_first=True)), BITS.view(-1, 10, 2), target=XOR[::10])


@pytest.mark.parametrize("width", [8, 140])
def test_silencing_the_synergistic_units_first_breaks_the_model_first(width):
    inputs = torch.cat(
        [BITS, BITS.repeat(1, 2), torch.tensor(RNG.integers(2, size=(2000, width - 6)))], dim=1
    )

    def accuracy(model):
        return (model(inputs) == XOR).float().mean()

    curves = lesion_curves(
        XorNet(), (inputs, XOR), "bits", accuracy, by="synergy", counts=[0, 6], n_surrogates=20
    )
    ranked = curves[curves["ranking"] == "synergy"]
    assert sorted(ranked["units"].iloc[1]) == [0, 1, 2, 3, 4, 5]
    assert ranked["performance"].tolist() == pytest.approx([1, 0.5], abs=0.03)
    at_random = curves.query("ranking == 'random' and n_silenced == 6")
    assert at_random["performance"].eq(1).tolist() == [
        not {0, 1} & set(units) for units in at_random["units"]
    ]
    assert at_random["units"].map(tuple).nunique() == 10
