"""Follow synergy and redundancy as a classifier learns scikit-learn's digits, then lesion it.

Needs scikit-learn. Writes figures to the working directory; `infoatoms ui` shows the logged run.
"""

from collections import OrderedDict

import torch
from sklearn.datasets import load_digits
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

import infoatoms as ia

torch.manual_seed(0)
pixels, digits = load_digits(return_X_y=True)
images, digits = torch.tensor(pixels / 16, dtype=torch.float32).view(-1, 1, 8, 8), torch.tensor(digits)
# The images are stored in runs of similar handwriting, and in that order they would be taken for a series.
# Our question is about this pool of images, so both halves are drawn from it at random.
seen, unseen = torch.randperm(len(images)).chunk(2)
training = DataLoader(TensorDataset(images[seen], digits[seen]), batch_size=32, shuffle=True)
held_out = (images[unseen], digits[unseen])

model = nn.Sequential(
    OrderedDict(
        conv=nn.Sequential(nn.Conv2d(1, 16, 3), nn.ReLU(inplace=True)),
        fc1=nn.Sequential(nn.Flatten(), nn.Linear(16 * 6 * 6, 64), nn.ReLU()),
        fc2=nn.Sequential(nn.Linear(64, 32), nn.ReLU()),
        logits=nn.Linear(32, 10),
    )
)
optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)


def accuracy(model):
    return (model(held_out[0]).argmax(1) == held_out[1]).float().mean().item()


with ia.Monitor(model, held_out, layers="*", every=2, run_name="digits") as monitor:
    monitor.log(0, accuracy=accuracy(model))
    for epoch in range(1, 21):
        for inputs, labels in training:
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(inputs), labels).backward()
            optimizer.step()
        profile = monitor.log(epoch, accuracy=accuracy(model))

print(f"Accuracy on held-out digits: {accuracy(model):.3f}", profile, sep="\n")
ia.plot_training(monitor.history).savefig("digits-training.png")
ia.plot_profile(profile).savefig("digits-profile.png")
ia.plot_pairs(profile["fc2"]).savefig("digits-pairs.png")
ia.plot_lesions(ia.lesion_curves(model, held_out, "fc2", accuracy)).savefig("digits-lesions.png")
