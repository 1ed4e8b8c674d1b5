"""Models in 16 bits, and on another device than their data. The device `meta` stands in for a GPU."""

import copy

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence

from infoatoms import lesion_curves, profile_layers, record, silenced
from tests.networks.test_generation import LLAMA, PROMPTS, generating
from tests.networks.test_transformers import built


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_a_model_in_16_bits_has_the_profile_and_lesions_of_its_original(dtype):
    model, x = nn.Sequential(nn.Linear(2, 4), nn.Tanh(), nn.Linear(4, 1)), torch.randn(3000, 2)
    data, narrow = (x, (x[:, 0] * x[:, 1] > 0).to(dtype)), copy.deepcopy(model).to(dtype)
    found, expected = (profile_layers(one, data, "1", n_surrogates=20)["1"] for one in (narrow, model))
    assert found.synergy.value == pytest.approx(expected.synergy.value, abs=0.02)
    order = list(torch.arange(4))
    found = lesion_curves(narrow, data, "1", lambda one: one(x.to(dtype)).std(), by=order, n_random=1)
    expected = lesion_curves(model, data, "1", lambda one: one(x).std(), by=order, n_random=1)
    np.testing.assert_allclose(found["performance"], expected["performance"], atol=0.01)


def test_packed_sequences_take_the_models_precision():
    model = nn.Sequential(nn.GRU(2, 3, batch_first=True))
    packed = pack_padded_sequence(torch.randn(3, 4, 2), [2, 4, 1], batch_first=True, enforce_sorted=False)
    expected = record(model, packed, steps="mean")["0"]
    np.testing.assert_allclose(record(model.bfloat16(), packed, steps="mean")["0"], expected, atol=0.02)


def test_heads_are_recorded_as_a_model_generates_in_bfloat16():
    found, expected = (
        record(model, PROMPTS, "**_attn:heads", forward=generating(model, max_new_tokens=2, min_new_tokens=2))
        for model in (copy.deepcopy(built(LLAMA)).bfloat16(), built(LLAMA))
    )
    (name,) = found
    assert found[name].dtype == np.float32
    np.testing.assert_allclose(found[name][::2], expected[name][::2], atol=0.002)


def test_a_lesion_follows_the_model_to_its_device():
    with torch.device("meta"):
        model, x = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True).eval(), torch.randn(3, 5, 8)
        with silenced(model, {"self_attn:heads": [1], "linear1": [0]}):
            assert model(x).is_meta
