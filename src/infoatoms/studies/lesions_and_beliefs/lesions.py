"""What silencing each unit, and each pair of units, costs a trained network."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations, product
from pathlib import Path

import pandas as pd
import torch
from torch import nn

from infoatoms.networks.ensemble import load_history
from infoatoms.networks.lesions import silenced
from infoatoms.studies.gates.settings import Training, condition_name
from infoatoms.studies.gates.training import checkpoint_path, input_rows


@torch.no_grad()
def pair_lesions(network: nn.Module, layer: str, width: int, truth_table: list[int]) -> pd.DataFrame:
    """A row for each pair of units. Damage is the accuracy lost.

    `single_damage` is the mean for the two units alone, and `excess` is how far `paired_damage` is above
    their sum: positive where the lesions are superadditive.
    """
    inputs, labels = input_rows(truth_table).float(), torch.tensor(truth_table)

    def accuracy(*units: int) -> float:
        with silenced(network, {layer: units}):
            return (network(inputs).argmax(1) == labels).double().mean().item()

    intact = accuracy()
    alone = pd.Series([intact - accuracy(unit) for unit in range(width)])
    pairs = pd.DataFrame(combinations(range(width), 2), columns=["first", "second"])
    apart = pairs["first"].map(alone) + pairs["second"].map(alone)
    together = pd.Series([intact - accuracy(*pair) for pair in combinations(range(width), 2)])
    return pairs.assign(single_damage=apart / 2, paired_damage=together, excess=together - apart)


def lesion_networks(checkpoints: Path, settings: Training, seeds: Sequence[int]) -> Iterator[pd.DataFrame]:
    """`pair_lesions` for each hidden layer of each trained network."""
    for (gate, table), dropout, seed in product(settings.gates.items(), settings.dropouts, seeds):
        network = load_history(checkpoint_path(checkpoints, gate, dropout, seed))[settings.epochs]
        for depth, width in enumerate(settings.widths, start=1):
            layer = f"layer{depth}"
            pairs = pair_lesions(network, layer, width, table)
            yield pairs.assign(seed=seed, condition=condition_name(gate, dropout), source=layer)
