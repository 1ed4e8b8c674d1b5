"""How performance falls as units are silenced, ranked by an information quantity or at random."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Sequence
from math import comb
from typing import Any

import numpy as np
import pandas as pd

from infoatoms.errors import InputError
from infoatoms.networks.lesions import silenced
from infoatoms.networks.profiles import affordable_subsets, analyze_layer, find_target, recorded
from infoatoms.networks.running import as_module, evaluating
from infoatoms.recordings import Recording

FEWEST_PARTNERS = 128  # a unit is ranked by at least this many of its pairs
CURVE_POINTS = 11


def lesion_curves(
    model: Any,
    data: Any,
    layer: str,
    evaluate: Callable[[Any], float],
    *,
    target: Any = None,
    by: str | Sequence[str] = ("synergy", "redundancy"),
    n_random: int = 10,
    counts: Iterable[int] | None = None,
    seed: int = 0,
    **options: Any,
) -> pd.DataFrame:
    """Silence more and more of a layer's units, the highest-ranked first, and score the model each time.

    Parameters
    ----------
    data, target, options
        Batches or a `Recording` from which the units are ranked, as for `profile_layers`. A unit's score is
        its bias-corrected mean over the pairs that it is in.
    evaluate
        A function of the model that returns its performance. It runs in evaluation mode without gradients,
        from the same state of torch's random numbers each time.
    by, n_random
        The quantities to rank by, and how many random orders to compare them with.
    counts
        The numbers of units to silence. By default, every tenth of the layer.

    Returns
    -------
    A row per point: `ranking`, `repeat`, `n_silenced`, `fraction`, `performance` and the silenced `units`.
    """
    unit_axis, rng = options.get("unit_axis"), np.random.default_rng(seed)
    source = data if isinstance(data, Recording) else model
    recording, options = recorded(source, data, [layer], target, options)
    options = {name: value for name, value in options.items() if name not in ("unit_axis", "sample_axis")}
    if layer in recording.metadata.get("joined_calls", {}):
        raise InputError(f"Layer {layer!r} runs more than once. Lesion one call, such as '{layer}#1'.")
    width = recording[layer].shape[1]
    counts = np.linspace(0, width, CURVE_POINTS).round() if counts is None else list(counts)
    if not all(0 <= count <= width and count == int(count) for count in counts):
        raise InputError(f"`counts` are whole numbers of units from 0 to {width}, not {counts}.")
    orders = {}
    if by:
        if not options.keys() & {"order", "subsets", "sample_subsets"}:
            options["subsets"] = _balanced_pairs(
                layer, width, affordable_subsets(recording.n_samples, options), rng
            )
        analysis = analyze_layer(
            recording, layer, find_target(recording, target)[0], {"seed": seed, **options}
        )
        for quantity in [by] if isinstance(by, str) else by:
            orders[quantity, 0] = np.argsort(-analysis.corrected.per_unit(quantity), kind="stable")
    orders |= {("random", repeat): rng.permutation(width) for repeat in range(n_random)}

    scores: dict[frozenset[int], float] = {}  # every curve shares its ends
    rows = []
    for (ranking, repeat), order in orders.items():
        for count in sorted(set(map(int, counts))):
            units = order[:count].tolist()
            if frozenset(units) not in scores:
                with evaluating(as_module(model)), silenced(model, {layer: units}, unit_axis=unit_axis):
                    scores[frozenset(units)] = float(evaluate(model))
            rows.append((ranking, repeat, count, count / width, scores[frozenset(units)], units))
    return pd.DataFrame(rows, columns=["ranking", "repeat", "n_silenced", "fraction", "performance", "units"])


def _balanced_pairs(layer: str, width: int, affordable: int, rng: np.random.Generator) -> np.ndarray | None:
    """None for all pairs. Else each unit with as many of its neighbours on a shuffled ring."""
    reach = max(FEWEST_PARTNERS // 2, affordable // width)
    if 2 * reach >= width - 1 or comb(width, 2) <= affordable:
        return None
    warnings.warn(
        f"Each unit of {layer!r} is ranked on a sample of {2 * reach} of its {width - 1} pairs, since no "
        "more were affordable. Pass sample_subsets=None to take all.",
        stacklevel=3,
    )
    ring = rng.permutation(width)
    return np.concatenate([np.c_[ring, np.roll(ring, gap)] for gap in range(1, reach + 1)])
