"""A user's module: a network that learns XOR of noisy bits in a few steps."""

from collections import OrderedDict

import torch
from torch import nn


def build(options):
    width = options.get("width", 4)
    return nn.Sequential(OrderedDict(fc1=nn.Linear(2, width), hidden=nn.Tanh(), fc2=nn.Linear(width, 2)))


def train(model, options):
    if options["seed"] == options.get("faulty_seed"):
        raise ZeroDivisionError("a mistake of the user's")
    (x, y), optimiser = probe(options), torch.optim.SGD(model.parameters(), options.get("rate", 0.5))
    for step in range(1, 5):
        optimiser.zero_grad()
        loss = nn.functional.cross_entropy(model(x), y)
        loss.backward()
        optimiser.step()
        if step % 2 == 0:
            yield step, {"loss (train)": loss}


def probe(options):
    x = torch.randn(400, 2)
    return x, ((x[:, 0] > 0) ^ (x[:, 1] > 0)).long()
