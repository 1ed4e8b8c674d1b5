"""The 80 logic-gate networks as one batched model, against a plain torch loop over them."""

import torch
from torch import nn

from benchmarks.tables import print_table, ratios
from benchmarks.timing import best_seconds
from infoatoms.networks.ensemble import Architecture, Ensemble, Member

# Every epoch costs the same, so a slice of the study's 15,000 gives the same ratio.
EPOCHS = 300
ROWS = torch.tensor([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])
MEMBERS = [
    Member(seed, dropout, labels)
    for labels in [(0, 0, 1, 1), (0, 1, 1, 0)]
    for dropout in (0.0, 0.1, 0.3, 0.5)
    for seed in range(10)
]


def batched() -> None:
    list(Ensemble(Architecture(2, (10, 10), 2), MEMBERS).fit(ROWS, [EPOCHS], 3e-4))


def loop() -> None:
    for member in MEMBERS:
        torch.manual_seed(member.seed)
        hidden = [[nn.Linear(fan_in, 10), nn.Dropout(member.dropout), nn.ReLU()] for fan_in in (2, 10)]
        network = nn.Sequential(*hidden[0], *hidden[1], nn.Linear(10, 2))
        optimiser, labels = torch.optim.Adam(network.parameters(), 3e-4), torch.tensor(member.labels)
        for _ in range(EPOCHS):
            optimiser.zero_grad()
            nn.functional.cross_entropy(network(ROWS), labels).backward()
            optimiser.step()


def main() -> None:
    torch.set_num_threads(1)
    seconds = best_seconds({"infoatoms": batched, "A loop over networks": loop}, rounds=2)
    print_table([ratios(f"80 networks, {EPOCHS} epochs", seconds, {"A loop over networks": 60})], "ensemble")


if __name__ == "__main__":
    main()
