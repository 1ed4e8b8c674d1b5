"""A target given beside a loader is matched by position, so the loader's order is checked."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.utils import data

from infoatoms import InputError, profile_layers, record

BITS = torch.tensor(np.random.default_rng(0).integers(2, size=(400, 2))).float()
XOR = (BITS[:, 0] != BITS[:, 1]).long()
MODEL, PAIRS = nn.Sequential(nn.ReLU()), data.TensorDataset(BITS, XOR)


class Stream(data.IterableDataset):
    def __init__(self, order):
        self.order = order

    def __iter__(self):
        return iter(BITS[self.order(len(BITS))])


def sorting(samples):
    return torch.stack(sorted(samples, key=sum))


@pytest.mark.parametrize(
    "make",
    [
        lambda: data.DataLoader(BITS, 50, shuffle=True),
        lambda: data.DataLoader(BITS, 50, sampler=data.DistributedSampler(BITS, 1, 0)),
        lambda: data.DataLoader(BITS, batch_sampler=data.BatchSampler(data.RandomSampler(BITS), 50, False)),
        lambda: data.DataLoader(BITS, None, sampler=[list(range(200, 400)), list(range(200))]),
        lambda: data.DataLoader(BITS, 50, sampler=[*range(398), 399, 398]),
        lambda: data.DataLoader(BITS, 50, collate_fn=sorting),
        lambda: data.DataLoader(Stream(torch.randperm), 50),
        lambda: Stream(torch.randperm),
        lambda: iter(data.DataLoader(PAIRS, 50, shuffle=True)),
    ],
)
def test_a_loader_in_another_order_is_refused(make):
    with pytest.raises(InputError, match="would not line up with `target`"):
        profile_layers(MODEL, make(), target=XOR)


@pytest.mark.parametrize(
    "make",
    [
        lambda: data.DataLoader(BITS, 50),
        lambda: data.DataLoader(BITS, 50, sampler=data.DistributedSampler(BITS, 1, 0, shuffle=False)),
        lambda: data.DataLoader(BITS, 50, sampler=iter(range(400))),
        lambda: data.DataLoader(BITS, 50, collate_fn=torch.stack),
        lambda: data.DataLoader(Stream(torch.arange), 50),
        lambda: Stream(torch.arange),
        lambda: iter(data.DataLoader(PAIRS, 50)),
    ],
)
def test_a_loader_in_the_datas_order_is_taken(make):
    assert profile_layers(MODEL, make(), target=XOR, n_surrogates=20)["0"].synergy.value > 0.95


def test_the_check_leaves_the_loader_and_the_random_state_as_found():
    loader, state = data.DataLoader(BITS, 50), torch.get_rng_state()
    before = dict(vars(loader))
    record(MODEL, loader, episodes=np.arange(400) // 10)
    assert vars(loader).keys() == before.keys()
    assert loader.batch_sampler is before["batch_sampler"]
    assert torch.equal(torch.get_rng_state(), state)
