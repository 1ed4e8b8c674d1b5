"""Draws xor.png: three ways in which two units can tell a label, and the decomposition of each."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import infoatoms as ia
from infoatoms.drawing import COLOURS

rng = np.random.default_rng(0)
first, second = np.tile([[0, 0, 1, 1], [0, 1, 0, 1]], 80)
CASES = {
    "Redundant\nEither unit tells the colour": ((first, first), first),
    "Unique\nOnly unit 1 tells it": ((first, second), first),
    "Synergistic (XOR)\nIt takes both units": ((first, second), first ^ second),
}
QUANTITIES = ("redundancy", "unique", "synergy")

figure, axes = plt.subplots(2, 3, figsize=(10, 4.2), height_ratios=(3, 1), layout="constrained")
for (scatter, bars), (title, (bits, label)) in zip(axes.T, CASES.items(), strict=True):
    units = np.transpose(bits) + 0.1 * rng.normal(size=(len(label), 2))
    for value, marker in enumerate("o^"):
        scatter.scatter(*units[label == value].T, s=10, color=COLOURS[value], marker=marker)
    scatter.set(title=title, xlabel="Unit 1", ylabel="Unit 2", xticks=[], yticks=[])

    result = ia.decompose(ia.discretize(units, edges=[0.5]), label)
    values = [round(getattr(result, quantity), 2) for quantity in QUANTITIES]
    labels = [f"{value:g} bit" if value else "0" for value in values]
    bars.bar_label(bars.barh(QUANTITIES, values, color="0.4"), labels, padding=4)
    bars.set(xlim=(0, 1.4), xticks=[])
    bars.invert_yaxis()
    bars.spines[["top", "right", "bottom"]].set_visible(False)
figure.savefig(Path(__file__).with_suffix(".png"), dpi=110)
