"""Plots of users' own results. Each returns its pyplot figure, and draws on your axes if you give them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from infoatoms.drawing import (
    COLOURS,
    against_chance,
    as_text,
    legend_above,
    make_panels,
    title_of,
)
from infoatoms.errors import InputError
from infoatoms.information import QUANTITIES
from infoatoms.networks.curves import LesionCurves

if TYPE_CHECKING:
    from infoatoms.information import Analysis, Decomposition, Lattice
    from infoatoms.networks import Profile

BOTH = ("synergy", "redundancy")
QUANTITY_COLOURS = dict(zip(QUANTITIES, COLOURS, strict=False))
MAX_NAMED_TICKS = 32


def _by_quantity(table: pd.DataFrame, quantities: str | Sequence[str]) -> dict[str, pd.DataFrame]:
    names = [quantities] if isinstance(quantities, str) else quantities
    if table.empty:
        raise InputError("There is nothing to plot: no profile has been taken yet.")
    if not set(names) <= set(QUANTITIES):
        raise InputError(f"Choose quantities from {QUANTITIES}, not {quantities!r}.")
    return {name: table[table["quantity"] == name] for name in names}


def plot_profile(profile: Profile, quantities: str | Sequence[str] = BOTH, *, axes: Any = None) -> Figure:
    """Each quantity layer by layer, with its chance band."""
    tables = _by_quantity(profile.to_frame(), quantities)
    figure, panels = make_panels(axes, len(tables), (max(4.4, 0.25 * len(profile)), 3.6))
    for ax, (quantity, rows) in zip(panels, tables.items(), strict=True):
        against_chance(ax, rows, list(profile), QUANTITY_COLOURS[quantity], joined=True)
        ax.set(xlabel="Layer", ylabel=f"{title_of(quantity)} (bits)")
    legend_above(panels[0])
    return figure


def plot_analysis(analysis: Analysis, *, axes: Any = None) -> Figure:
    """The four quantities of one `analyze` against chance and, for many pairs, each pair's synergy."""
    from_pairs = analysis.corrected.order == 2 and len(analysis.corrected.subsets) > 1
    figure, panels = make_panels(axes, 2 if from_pairs else 1, (5.0, 4.0))
    analysis.plot(panels[0])
    if from_pairs:
        plot_pairs(analysis, axes=panels[1])
    return figure


def plot_pairs(result: Analysis | Decomposition, quantity: str = "synergy", *, axes: Any = None) -> Figure:
    """A heat map of one quantity for each pair of units. Pairs that were not analysed are grey."""
    pairs: Any = getattr(result, "corrected", result)
    if pairs.order != 2:
        raise InputError(f"A heat map shows pairs, but this result has order {pairs.order}. Use order=2.")
    matrix = np.full((pairs.n_sources, pairs.n_sources), np.nan, dtype=np.float32)
    first, second = pairs.subsets.T
    matrix[first, second] = matrix[second, first] = pairs.per_subset(quantity)
    figure, (ax,) = make_panels(axes, 1, (4.8, 4.0))
    image = ax.imshow(matrix, plt.get_cmap("viridis").with_extremes(bad="0.92"), interpolation="nearest")
    unit = "" if quantity.startswith("normalised") else f" ({pairs.unit})"
    figure.colorbar(image, ax=ax, label=title_of(quantity) + unit, shrink=0.85)
    if pairs.names and pairs.n_sources <= MAX_NAMED_TICKS:
        names = [as_text(name) for name in pairs.names]
        ax.set_xticks(range(len(names)), names, rotation=90, fontsize=8)
        ax.set_yticks(range(len(names)), names, fontsize=8)
    else:
        ax.set(xlabel="Unit", ylabel="Unit")
        ax.locator_params(integer=True)
    return figure


def plot_lattice(lattice: Lattice, *, axes: Any = None) -> Figure:
    """The atoms on their lattice, from redundancy at the bottom to synergy at the top."""
    heights = dict.fromkeys(lattice.atoms, 0)
    rank = {node: index for index, node in enumerate(lattice.atoms)}
    for lower, upper in sorted(lattice.covers, key=lambda edge: rank[edge[0]]):
        heights[upper] = max(heights[upper], heights[lower] + 1)
    places: dict[str, tuple[float, int]] = {}
    levels = [[node for node in heights if heights[node] == h] for h in range(max(heights.values()) + 1)]
    for height, level in enumerate(levels):
        below = {node: [places[low][0] for low, up in lattice.covers if up == node] for node in level}
        level.sort(key=lambda node: np.mean(below[node] or 0))  # above its neighbours, so fewer edges cross
        places |= {node: (index - (len(level) - 1) / 2, height) for index, node in enumerate(level)}
    width, longest = max(map(len, levels)), max(map(len, heights))
    figure, (ax,) = make_panels(axes, 1, (max(3.0, width * (0.4 + 0.06 * longest)), 0.8 * len(levels) + 0.5))
    for edge in lattice.covers:
        ax.plot(*zip(*(places[node] for node in edge), strict=True), color="0.75", linewidth=0.8)
    largest = max(*map(abs, lattice.atoms.values()), 1e-12)
    for node, bits in lattice.atoms.items():
        box = {"boxstyle": "round", "fc": plt.get_cmap("RdBu")(0.5 + 0.25 * bits / largest), "ec": "0.6"}
        ax.text(*places[node], f"{node}\n{bits:z.3f}", ha="center", va="center", fontsize=8, bbox=box)
    ax.set(
        xlim=(-width / 2, width / 2),
        ylim=(-0.5, len(levels) - 0.5),
        title=f"Atoms in bits ({lattice.measure})",
    )
    ax.set_axis_off()
    return figure


def plot_training(
    history: pd.DataFrame, quantities: str | Sequence[str] = BOTH, *, axes: Any = None
) -> Figure:
    """A monitor's `history`: each layer's bias-corrected course. Open points are not significant at 5%."""
    tables = _by_quantity(history, quantities)
    figure, panels = make_panels(axes, len(tables))
    layers = history["layer"].unique()
    colours = COLOURS if len(layers) <= 6 else plt.get_cmap("viridis")(np.linspace(0, 0.9, len(layers)))
    for ax, (quantity, table) in zip(panels, tables.items(), strict=True):
        for layer, colour in zip(layers, colours, strict=False):
            rows = table[table["layer"] == layer]
            ax.plot(rows["step"], rows["value"], "o-", color=colour, markersize=4, label=f" {as_text(layer)}")
            unsure = rows[rows["p_value"] > 0.05]
            ax.plot(unsure["step"], unsure["value"], "o", color=colour, markersize=4, markerfacecolor="white")
        ax.axhline(0, color="0.5", linewidth=0.6)
        ax.set(xlabel="Training step", ylabel=f"{title_of(quantity)} (bits)")
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    panels[-1].legend(frameon=False, fontsize=8, ncols=1 + len(layers) // 12)
    return figure


def plot_lesions(curves: pd.DataFrame, *, axes: Any = None) -> Figure:
    """`lesion_curves`: each ranking's curve against the mean and range of the random orders."""
    return LesionCurves(curves).plot(axes)
