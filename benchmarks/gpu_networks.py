"""The part of `benchmarks.gpu` that runs networks on the device. It is also the module of its torch study."""

import tempfile
from collections import OrderedDict
from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path

import numpy as np
import torch
from torch import nn

import infoatoms as ia

# How far activations, and bits of information, may lie from those of float32 on the CPU.
TOLERANCES = {"float32": 5e-3, "bfloat16": 5e-2}


def build(options: dict) -> nn.Module:
    layers = OrderedDict(fc1=nn.Linear(2, 8), hidden=nn.Tanh(), fc2=nn.Linear(8, 2))
    return nn.Sequential(layers).to(getattr(torch, options["precision"]))


def train(model: nn.Module, options: dict) -> Iterator[tuple[int, dict]]:
    (x, y), weight = probe(options), model.fc1.weight
    assert weight.device == torch.device(options["device"]), f"The model is on {weight.device}"
    x, y, optimiser = x.to(weight), y.to(weight.device), torch.optim.Adam(model.parameters(), 0.05)
    for _ in range(100):
        optimiser.zero_grad()
        loss = nn.functional.cross_entropy(model(x), y)
        loss.backward()
        optimiser.step()
    yield 100, {"loss": loss}


def probe(options: dict) -> tuple[torch.Tensor, torch.Tensor]:
    """XOR of two signs."""
    x = torch.randn(2000, 2, generator=torch.Generator().manual_seed(0))
    return x, (x[:, 0] * x[:, 1] < 0).long()


def copies(model: nn.Module, device: torch.device) -> Iterator[tuple[nn.Module, torch.dtype, float]]:
    for precision, tolerance in TOLERANCES.items():
        dtype = getattr(torch, precision)
        yield deepcopy(model).to(device, dtype), dtype, tolerance


def check_record(device: torch.device, is_small: bool) -> None:
    """A convolution, a recurrent layer and attention, each of which CUDA runs through kernels of its own."""
    torch.manual_seed(0)
    cases = (
        (nn.Sequential(nn.Conv2d(1, 4, 3), nn.ReLU()), (64, 1, 8, 8), ["1"]),
        (nn.Sequential(nn.GRU(3, 4, batch_first=True)), (64, 5, 3), ["0"]),
        (nn.TransformerEncoderLayer(8, 2, 16, batch_first=True), (64, 5, 8), ["linear1", "self_attn:heads"]),
    )
    for model, shape, layers in cases:
        x = torch.randn(shape)
        expected = ia.record(model, x, layers)
        for moved, _, tolerance in copies(model, device):
            for batches in (x, x.to(device)):
                found = ia.record(moved, batches, layers)
                for name in expected:
                    np.testing.assert_allclose(found[name], expected[name], rtol=0, atol=tolerance)


def check_profile_and_silenced(device: torch.device, is_small: bool) -> None:
    torch.manual_seed(0)
    model, (x, y) = build({"precision": "float32"}), probe({})
    expected = ia.profile_layers(model, (x, y), ["hidden"], n_surrogates=9)["hidden"]
    lesioned = model.fc2(model[:2](x).index_fill(1, torch.tensor([0, 3]), 0)).detach()
    for moved, dtype, tolerance in copies(model, device):
        batches = x.to(device), y.to(device)
        found = ia.profile_layers(moved, batches, ["hidden"], n_surrogates=9, device=device)["hidden"]
        np.testing.assert_allclose(found.synergy.plugin, expected.synergy.plugin, rtol=0, atol=tolerance)
        with ia.silenced(moved, {"hidden": torch.tensor([0, 3], device=device)}):
            outputs = moved(x.to(device, dtype))
        assert (outputs.device, outputs.dtype) == (device, dtype)
        torch.testing.assert_close(outputs.float().cpu(), lesioned, rtol=0, atol=tolerance)


def check_study(device: torch.device, is_small: bool) -> None:
    """Training, checkpoints, recording, measuring and lesions."""
    from tests.studies.own import run

    training = {"module": __name__, "device": str(device), "conditions": {"precision": list(TOLERANCES)}}
    study = {"kind": "torch", "seeds": 1, "train": training, "record": {"layers": ["hidden"]}}
    with tempfile.TemporaryDirectory() as folder:
        results = run(Path(folder), study | {"measure": {"surrogates": 9, "lesions": ["hidden"]}})
        metrics, curves = results.metrics, results.table("lesions")
    for precision in TOLERANCES:
        told = metrics.query(
            "precision == @precision and checkpoint == 'final' and quantity == 'mutual_information' "
            "and binning == 'main' and estimator == 'corrected'"
        )["value"]
        accuracy = curves.query("precision == @precision").groupby("n_silenced")["performance"].mean()
        assert len(told) and (told > 0.1).all(), f"In {precision}, pairs tell {told.tolist()} bits"
        assert accuracy.iloc[0] > 0.9 > accuracy.iloc[-1], f"In {precision}, lesions give {accuracy.tolist()}"


CHECKS = check_record, check_profile_and_silenced, check_study
