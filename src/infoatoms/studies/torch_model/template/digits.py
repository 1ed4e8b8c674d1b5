"""A digit classifier. infoatoms calls these three functions for each seed and condition."""

from collections import OrderedDict

import torch
from sklearn.datasets import load_digits
from sklearn.utils import shuffle
from torch import nn

# The images are stored in runs of similar handwriting. Shuffled, both parts are random samples of them all.
pixels, digits = shuffle(*load_digits(return_X_y=True), random_state=0)
images, labels = torch.tensor(pixels / 16).float(), torch.tensor(digits)
N_TRAINING = 800  # the other 997 images are the probe


def build(options):
    width = options["width"]
    return nn.Sequential(
        OrderedDict(
            fc1=nn.Linear(64, width),
            hidden=nn.ReLU(),
            dropout=nn.Dropout(options["dropout"]),
            fc2=nn.Linear(width, 10),
        )
    )


def train(model, options):
    x, y = (part[:N_TRAINING].to(options.get("device", "cpu")) for part in (images, labels))
    optimiser = torch.optim.Adam(model.parameters(), options["learning_rate"])
    for epoch in range(1, options["epochs"] + 1):
        for batch in torch.randperm(len(x)).split(100):
            optimiser.zero_grad()
            loss = nn.functional.cross_entropy(model(x[batch]), y[batch])
            loss.backward()
            optimiser.step()
        if epoch % 10 == 0 or epoch == options["epochs"]:
            yield epoch, {"loss": loss}


def probe(options):
    return images[N_TRAINING:], labels[N_TRAINING:]
