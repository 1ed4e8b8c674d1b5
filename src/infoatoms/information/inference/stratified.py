"""Surrogates that keep the target's tie to what is given, by exchanging rows only within its strata."""

from collections.abc import Callable

import numpy as np

# Two moving averages of this length have that memory together.
_WINDOW_PER_MEMORY = 1.5


def permuting_within(groups: np.ndarray) -> Callable[[np.random.Generator], np.ndarray]:
    """Random orders in which each item is replaced by one of its own group."""
    members = np.argsort(groups, kind="stable")

    def draw(rng: np.random.Generator) -> np.ndarray:
        order = np.empty_like(members)
        order[members] = np.argsort(groups + rng.random(len(groups)) / 2)
        return order

    return draw


def matching_quantiles(
    strata: np.ndarray, target: np.ndarray, memory: float
) -> Callable[[np.ndarray, np.random.Generator], np.ndarray]:
    """Turns the places that a series' surrogate reads into places in each reader's own stratum.

    What moves in time is the target's quantile within its stratum, so the surrogate keeps both the target's
    tie to the strata and the memory of the rest. Ties are ranked by noise that has as much memory.
    """
    from scipy.ndimage import uniform_filter1d

    sizes, cases = np.bincount(strata), np.unique(strata * len(strata) + target, return_inverse=True)[1]
    starts, sizes = (np.cumsum(sizes) - sizes)[strata], sizes[strata]

    def match(places: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        noise = uniform_filter1d(rng.random(len(strata)), round(_WINDOW_PER_MEMORY * (memory - 1)) + 1)
        order, ranks = np.argsort(cases + noise / 2), np.empty(len(strata))
        ranks[order] = np.arange(len(strata))
        quantiles = (ranks - starts + 0.5) / sizes
        return order[starts + (quantiles[places] * sizes).astype(np.int64)]

    return match
