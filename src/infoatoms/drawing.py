"""What the plots of results share. Import it only to draw, as Matplotlib is slow to load."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from infoatoms.errors import InputError
from infoatoms.optional import explaining_missing

with explaining_missing("Plotting"):
    import matplotlib.pyplot as plt
    from matplotlib.axes import Axes

# Okabe and Ito's palette, which stays distinct under the common colour-vision deficiencies.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000", "#F0E442")
CHANCE_COLOUR = "0.82"


def as_text(name: object) -> str:
    """Matplotlib would read a name between dollar signs as a formula."""
    return str(name).replace("$", r"\$")


def title_of(quantity: str) -> str:
    return quantity if "->" in quantity else quantity.replace("_", " ").capitalize()


def make_panels(axes: Any, count: int, size: tuple[float, float] = (4.4, 3.4)) -> tuple[Any, list[Axes]]:
    if axes is None:
        axes = plt.subplots(1, count, figsize=(size[0] * count, size[1]), layout="constrained")[1]
    panels = list(np.ravel(axes))
    if len(panels) != count:
        raise InputError(f"This plot needs {count} axes, one for each quantity, but got {len(panels)}.")
    for panel in panels:
        panel.spines[["top", "right"]].set_visible(False)
    return panels[0].figure, panels


def legend_above(ax: Axes) -> None:
    ax.legend(
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=3,
        frameon=False,
        fontsize=7.5,
        columnspacing=1,
        handletextpad=0.3,
    )


def against_chance(ax: Axes, rows: pd.DataFrame, names: Sequence[str], colour: str, joined: bool) -> None:
    """The corrected value, and the plug-in value against the band that surrogates give it."""
    places, low, high = np.arange(len(rows)), rows["chance_low"], rows["chance_high"]
    line = "-" if joined else ""
    ax.plot(places, rows["value"], f"o{line}", color=colour, label="bias-corrected", zorder=3)
    ax.plot(places, rows["plugin"], "o", color="0.3", markerfacecolor="none", markersize=8, label="plug-in")
    width, grey = 1.0 if joined else 0.5, CHANCE_COLOUR
    ax.bar(places, high - low, width, low, color=grey, edgecolor=grey, label="plug-in by chance (95%)")
    if "interval" in rows:
        ax.vlines(places, *np.transpose(rows["interval"].tolist()), color=colour)
    ax.axhline(0, color="0.5", linewidth=0.6)
    slant: dict[str, Any] = {"rotation": 35, "ha": "right"} if len(names) * max(map(len, names)) > 45 else {}
    ax.set_xticks(places, [as_text(name) for name in names], **slant)
    ax.use_sticky_edges = False
