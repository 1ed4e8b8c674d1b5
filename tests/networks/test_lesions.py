import copy

import pytest
import torch
from torch import nn

from infoatoms import InputError, silenced
from tests.networks.test_record import X, shared_relu


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize(
    ("kind", "shape"),
    [
        (nn.Linear, (5, 4)),
        (lambda *n: nn.Conv1d(*n, 1), (5, 4, 4)),
        (lambda *n: nn.Conv2d(*n, 1), (5, 4, 4, 4)),
    ],
)
def test_silencing_a_unit_equals_cutting_its_outgoing_weights(kind, shape):
    model, x = nn.Sequential(kind(4, 4), nn.Tanh(), kind(4, 2)), torch.randn(shape)
    intact, cut = model(x), copy.deepcopy(model)
    cut[2].weight.data[:, [1, 3]] = 0
    for layer in ("1", "2:input"):
        with silenced(model, {layer: [1, 3]}):
            torch.testing.assert_close(model(x), cut(x))
    assert torch.equal(model(x), intact)


def test_one_call_of_a_shared_module_is_silenced_in_every_pass():
    model = shared_relu().eval()
    cut = copy.deepcopy(model)
    cut.fc2.weight.data[:, :3] = 0
    with silenced(model, {"relu#1": [0, 1, 2]}):
        torch.testing.assert_close([model(X), model(X)], [cut(X), cut(X)])


def test_silencing_a_head_equals_cutting_its_share_of_the_projection():
    model, x = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True).eval(), torch.randn(3, 5, 8)
    cut = copy.deepcopy(model)
    cut.self_attn.out_proj.weight.data[:, 4:] = 0
    with torch.no_grad(), silenced(model, {"self_attn:heads": [1]}):
        torch.testing.assert_close(model(x), cut(x))


def test_a_silent_recurrent_unit_reaches_neither_later_steps_nor_the_final_state():
    model, x = nn.Sequential(nn.LSTM(3, 4, num_layers=2, bidirectional=True)), torch.randn(6, 5, 3)
    intact, cut = model(x), copy.deepcopy(model)
    cut[0].bias_ih_l1.data[12 + 1] = cut[0].bias_ih_l1_reverse.data[12 + 2] = -1e4  # shuts the output gates
    with silenced(model, {"0": [1, 4 + 2]}):
        steps, (hidden, _) = model(x)
    torch.testing.assert_close((steps, hidden), (cut(x)[0], cut(x)[1][0]))
    torch.testing.assert_close(model(x), intact, rtol=0, atol=0)


@pytest.mark.parametrize(
    ("units", "message"),
    [
        ({"fc1": [5]}, "has 5 units"),
        ({"fc1": [0.5]}, "whole numbers"),
        ({"unused": [0]}, "never ran"),
        ({"un*": [0]}, "never ran"),
    ],
)
def test_a_lesion_that_cannot_act_is_refused(units, message):
    model = shared_relu()
    with pytest.raises(InputError, match=message), silenced(model, units):
        model(X)
