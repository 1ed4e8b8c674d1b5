"""How performance falls as units are silenced, in the order of a ranking or at random."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable
from math import comb
from typing import Any

import numpy as np

from infoatoms.errors import InputError
from infoatoms.networks.curves import MATCHED, RANDOM, LesionCurves
from infoatoms.networks.layers import find_layers
from infoatoms.networks.lesions import silenced
from infoatoms.networks.profiles import affordable_subsets, analyze_layer, find_target, recorded
from infoatoms.networks.rankings import Units
from infoatoms.networks.running import as_module, evaluating
from infoatoms.recordings import Recording
from infoatoms.recordings.names import listed, match_names

FEWEST_PARTNERS = 128  # a unit is ranked by at least this many of its pairs
CURVE_POINTS = 11


def lesion_curves(
    model: Any,
    data: Any,
    layer: str | Iterable[str],
    evaluate: Callable[[Any], float],
    *,
    target: Any = None,
    by: Any = ("synergy", "redundancy"),
    n_random: int = 10,
    match_layers: bool = False,
    counts: Iterable[int] | None = None,
    seed: int = 0,
    **options: Any,
) -> LesionCurves:
    """Silence more and more units, the highest-ranked first, and score the model each time.

    Parameters
    ----------
    model
        A `torch.nn.Module`, or a Stable-Baselines3 algorithm or policy.
    data, target
        Batches or a `Recording`, and a target, as for `profile_layers`. The data show which units are live,
        meaning that they vary. Only a ranking by a quantity needs a target.
    layer
        A name, a glob or a list of them. The units of all these layers share one ranking.
    evaluate
        A function of the model that returns its performance. It runs in evaluation mode without gradients,
        from the same state of torch's random numbers each time.
    by
        What to silence first:

        - A quantity of `analyze`, or a list of them. A unit's score is its bias-corrected mean over its
          pairs, which run across the layers.
        - A float array with a score for each unit, or a pandas Series of scores by unit. NaN comes last.
        - A list of units in order, or an array of whole numbers. The curve ends where the list does.
        - A mapping from the curves' names to any of these.

        A unit is `"fc1_3"`, `("fc1", 3)`, or its number when the layers stand side by side, in the order
        that you name them and a glob's in the model's.
    n_random
        How many random orders to compare with.
    match_layers
        Give each ranking its own random orders, which take as many units from each layer as it does.
    counts
        The numbers of units to silence. By default, every tenth of the units.
    seed
        Fixes the random orders and the analysis.
    **options
        Those of `record` and of `analyze`.

    Returns
    -------
    LesionCurves
        A data frame with a row per point of each curve.

    Notes
    -----
    Dead units come last in the random orders and in rankings by a quantity, so a ranking gains nothing by
    avoiding them. Where `profile_layers` would sample the pairs, each unit is ranked on equally many of its
    own, at least 128, with a warning.

    Examples
    --------
    >>> import torch
    >>> import infoatoms as ia
    >>> model, x = torch.nn.Sequential(torch.nn.ReLU()), torch.diag(torch.tensor([1.0, 2.0, 4.0]))
    >>> curves = ia.lesion_curves(model, x, "0", lambda model: model(x).sum(), by={"mine": [2, 0, 1]})
    >>> curves.summary()["mine"].tolist()
    [7.0, 3.0, 2.0, 0.0]
    """
    unit_axis, rng = options.get("unit_axis"), np.random.default_rng(seed)
    layer = layer if isinstance(layer, str) else list(layer)
    recording, options = recorded(
        data if isinstance(data, Recording) else model, data, layer, target, options
    )
    options = {name: value for name, value in options.items() if name not in ("unit_axis", "sample_axis")}
    units = Units(recording, _lesioned_layers(model, recording, layer, isinstance(data, Recording)))
    counts = _checked_counts(counts, len(units))
    rankings = _orders(recording, units, by, target, {"seed": seed, **options}, rng)
    if match_layers and not rankings:
        raise InputError("`match_layers` matches random orders to a ranking, but `by` has none.")
    orders = {(name, 0): order for name, order in rankings.items()}
    controls = {MATCHED + name: order for name, order in rankings.items()} if match_layers else {RANDOM: None}
    for name, like in controls.items():
        orders |= {(name, repeat): units.shuffled(rng, like) for repeat in range(n_random)}

    scores: dict[frozenset[int], float] = {}  # every curve shares its ends
    rows = []
    for (ranking, repeat), order in orders.items():
        for count in sorted({min(count, len(order)) for count in counts}):
            chosen, key = units.by_layer(order[:count]), frozenset(order[:count].tolist())
            if key not in scores:
                with evaluating(as_module(model)), silenced(model, chosen, unit_axis=unit_axis):
                    scores[key] = float(evaluate(model))
            shown = order[:count].tolist() if units.layers == [layer] else chosen
            rows.append((ranking, repeat, count, count / len(units), scores[key], shown))
    return LesionCurves(rows, columns=["ranking", "repeat", "n_silenced", "fraction", "performance", "units"])


def _lesioned_layers(model: Any, recording: Recording, layer: str | list[str], is_given: bool) -> list[str]:
    """Globs mean what they do in `record`, where a `*` stays within one part of a name."""
    layers = list(recording)
    if is_given:
        layers = []
        for found in find_layers(as_module(model), layer):
            calls = [name for name in recording if name.partition("#")[0] == found.name]
            layers += [found.name] if found.named else calls
        layers = match_names(layers or layer, list(recording), "recorded array")
    for name in layers:
        if name in recording.metadata.get("joined_calls", {}):
            raise InputError(f"Layer {name!r} runs more than once. Lesion one call, such as '{name}#1'.")
    return layers


def _checked_counts(counts: Iterable[int] | None, width: int) -> list[int]:
    given = list(np.linspace(0, width, CURVE_POINTS).round() if counts is None else counts)
    if not all(0 <= count <= width and count == int(count) for count in given):
        raise InputError(f"`counts` are whole numbers of units from 0 to {width}, not {given}.")
    return list(map(int, given))


def _orders(
    recording: Recording,
    units: Units,
    by: Any,
    target: Any,
    options: dict[str, Any],
    rng: np.random.Generator,
) -> dict[str, np.ndarray]:
    """Each ranking's units, first to last. For a quantity, pairs run across the layers too."""
    rankings = units.named_rankings(by)
    orders = {name: units.order(name, one) for name, one in rankings.items() if not isinstance(one, str)}
    if len(orders) == len(rankings):
        return orders
    label = listed(units.layers) if len(units.layers) > 1 else units.layers[0]
    if not options.keys() & {"order", "subsets", "sample_subsets"}:
        affordable = affordable_subsets(recording.n_samples, options)
        options = options | {"subsets": _balanced_pairs(label, len(units), affordable, rng)}
    joined = Recording(
        {label: np.hstack([recording[name] for name in units.layers])}, episodes=recording.episodes
    )
    analysis = analyze_layer(joined, label, find_target(recording, target)[0], options)
    for name in rankings.keys() - orders.keys():
        scores = np.asarray(analysis.corrected.per_unit(rankings[name]))
        orders[name] = units.live_first(np.argsort(-scores, kind="stable"))
    return {name: orders[name] for name in rankings}


def _balanced_pairs(layer: str, width: int, affordable: int, rng: np.random.Generator) -> np.ndarray | None:
    """None for all pairs. Else each unit with as many of its neighbours on a shuffled ring."""
    reach = max(FEWEST_PARTNERS // 2, affordable // width)
    if 2 * reach >= width - 1 or comb(width, 2) <= affordable:
        return None
    warnings.warn(
        f"Each unit of {layer!r} is ranked on a sample of {2 * reach} of its {width - 1} pairs, since no "
        "more were affordable. Pass sample_subsets=None to take all.",
        stacklevel=4,
    )
    ring = rng.permutation(width)
    return np.concatenate([np.c_[ring, np.roll(ring, gap)] for gap in range(1, reach + 1)])
