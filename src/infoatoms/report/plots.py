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
    """Plot each quantity layer by layer, against what chance gives.

    Filled points are bias-corrected. Open points are plug-in values, and grey bands hold 95% of the plug-in
    values that surrogates give.

    Parameters
    ----------
    profile
        The result of `profile_layers`.
    quantities
        Any of `synergy`, `redundancy`, `unique` and `mutual_information`. Each gets a panel.
    axes
        Matplotlib axes to draw on, one for each quantity. By default, a new figure is made.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that was drawn on.

    Examples
    --------
    >>> import numpy as np
    >>> import infoatoms as ia
    >>> units = np.random.default_rng(0).normal(size=(400, 4))
    >>> target = (units[:, 0] > 0) ^ (units[:, 1] > 0)
    >>> recording = ia.Recording({"first": units[:, :2], "second": units[:, 2:]}, labels={"target": target})
    >>> profile = ia.profile_layers(recording, n_surrogates=40)
    >>> figure = ia.plot_profile(profile)
    >>> [panel.get_ylabel() for panel in figure.axes]
    ['Synergy (bits)', 'Redundancy (bits)']
    """
    tables = _by_quantity(profile.to_frame(), quantities)
    figure, panels = make_panels(axes, len(tables), (max(4.4, 0.25 * len(profile)), 3.6))
    for ax, (quantity, rows) in zip(panels, tables.items(), strict=True):
        against_chance(ax, rows, list(profile), QUANTITY_COLOURS[quantity], joined=True)
        ax.set(xlabel="Layer", ylabel=f"{title_of(quantity)} (bits)")
    legend_above(panels[0])
    return figure


def plot_analysis(analysis: Analysis, *, axes: Any = None) -> Figure:
    """Plot the four quantities of an analysis against chance.

    If the analysis is of several pairs, a heat map of each pair's synergy stands beside them.

    Parameters
    ----------
    analysis
        The result of `analyze`.
    axes
        Matplotlib axes to draw on: two if there is a heat map, or else one. By default, a new figure is made.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that was drawn on.

    Examples
    --------
    >>> import numpy as np
    >>> import infoatoms as ia
    >>> units = np.random.default_rng(0).normal(size=(400, 4))
    >>> target = (units[:, 0] > 0) ^ (units[:, 1] > 0)
    >>> figure = ia.plot_analysis(ia.analyze(units, target, n_surrogates=40))
    >>> figure.axes[-1].get_ylabel()
    'Synergy (bits)'
    """
    from_pairs = analysis.corrected.order == 2 and len(analysis.corrected.subsets) > 1
    figure, panels = make_panels(axes, 2 if from_pairs else 1, (5.0, 4.0))
    analysis.plot(panels[0])
    if from_pairs:
        plot_pairs(analysis, axes=panels[1])
    return figure


def plot_pairs(result: Analysis | Decomposition, quantity: str = "synergy", *, axes: Any = None) -> Figure:
    """Plot a heat map of one quantity for each pair of units.

    Parameters
    ----------
    result
        The result of `analyze`, whose bias-corrected values are drawn, or of `decompose`. Pairs that it
        left out are grey.
    quantity
        What to draw, such as `synergy` or `redundancy`.
    axes
        The Matplotlib axes to draw on. By default, a new figure is made.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that was drawn on.

    Raises
    ------
    InputError
        If the result is not of order 2.

    Examples
    --------
    >>> import numpy as np
    >>> import infoatoms as ia
    >>> units = np.random.default_rng(0).normal(size=(400, 4))
    >>> target = (units[:, 0] > 0) ^ (units[:, 1] > 0)
    >>> figure = ia.plot_pairs(ia.decompose(units > 0, target))
    >>> bits = figure.axes[0].images[0].get_array()
    >>> print(f"{bits[0, 1]:.1f} {bits[2, 3]:.1f}")
    1.0 0.0
    """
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
    """Plot the atoms on their lattice, from redundancy at the bottom to synergy at the top.

    Parameters
    ----------
    lattice
        The result of `lattice`. Positive atoms are blue, and negative ones red.
    axes
        The Matplotlib axes to draw on. By default, a new figure is made.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that was drawn on.

    Examples
    --------
    >>> import infoatoms as ia
    >>> xor = ia.lattice([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
    >>> ia.plot_lattice(xor).axes[0].get_title()
    'Atoms in bits (imin)'
    """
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
    """Plot each layer's bias-corrected values over the course of training.

    Parameters
    ----------
    history
        A monitor's `history`: a table with the columns `step`, `layer`, `quantity`, `value` (in bits) and
        `p_value`. Points whose p-value is above 0.05 are drawn open.
    quantities
        Any of `synergy`, `redundancy`, `unique` and `mutual_information`. Each gets a panel.
    axes
        Matplotlib axes to draw on, one for each quantity. By default, a new figure is made.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that was drawn on.

    Examples
    --------
    >>> import pandas as pd
    >>> import infoatoms as ia
    >>> course = {"step": [0, 100], "value": [0.01, 0.4], "p_value": [0.6, 0.01]}
    >>> history = pd.DataFrame({"layer": "hidden", "quantity": "synergy", **course})
    >>> ia.plot_training(history, "synergy").axes[0].get_xlabel()
    'Training step'
    """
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
    beside: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
    legend = panels[-1].legend(frameon=False, fontsize=8, ncols=1 + len(layers) // 16, **beside)
    if axes is None:  # or the names of many layers would squeeze the panels
        figure.set_figwidth(figure.get_figwidth() + legend.get_window_extent().width / figure.dpi)
    return figure


def plot_lesions(curves: pd.DataFrame, *, axes: Any = None) -> Figure:
    """Plot performance as units are silenced, for each ranking and for random orders.

    Parameters
    ----------
    curves
        The result of `lesion_curves`: a table with the columns `ranking`, `fraction` and `performance`.
        The random orders are drawn as their mean and range.
    axes
        The Matplotlib axes to draw on. By default, a new figure is made.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that was drawn on.

    Examples
    --------
    >>> import pandas as pd
    >>> import infoatoms as ia
    >>> curves = pd.DataFrame({"ranking": "random", "fraction": [0, 0.5, 1], "performance": [1, 0.8, 0.5]})
    >>> len(ia.plot_lesions(curves).axes)
    1
    """
    return LesionCurves(curves).plot(axes)
