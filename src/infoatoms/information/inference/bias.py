"""Bias correction and standard errors. Three kinds of bias get a remedy each.

1. Entropies of thinly filled tables are too low, so they come from an estimator made for such tables.
2. Other biases grow as the sample shrinks, so they are extrapolated from its halves: that of taking the least
   or greatest of several noisy values and, in a time series, that of rows which repeat their neighbours.
   Halves keep episodes and stretches of time whole, so this takes nothing that more data would confirm.
3. What remains shows in the surrogates. It is subtracted to the extent that the data's tables are as thinly
   spread as theirs. Subtracting it in full, as shuffle correction does, would take real information from a
   strong dependence.
"""

from collections.abc import Callable, Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np

from infoatoms.information.inference.dependence import N_BLOCKS
from infoatoms.information.kernels.counting import MUTUAL, REDUNDANCY, SYNERGY
from infoatoms.information.measures.catalogue import is_pointwise
from infoatoms.information.measures.decomposition import NEGLIGIBLE_BITS
from infoatoms.progress import step, steps

# Halving a sample doubles a smooth bias, and raises that of a tie by sqrt(2). These gains remove them.
SMOOTH_GAIN, TIE_GAIN = 1.0, 1 / (np.sqrt(2) - 1)
MINIMUM_GAIN = (SMOOTH_GAIN + TIE_GAIN) / 2  # the least of two values has both kinds of bias
TIE_BIAS = np.sqrt(2 / np.pi)  # in standard errors: the mean size of a normal error
# What the surrogates keep beyond this multiple of their estimated bias is information, and no bias at all.
_MOST_BIAS_MISSED = 3
_NEAR_CHANCE = 2  # times the surrogates' mean


class Halves(NamedTuple):
    """What the halves of a sample show of a statistic that has subsets on its first axis.

    `step` is the whole sample's value less the halves' mean, and `variance` that of the whole sample's value.
    `differences` has, for each split, half the difference of its halves in the mean over subsets: their mean
    square is the variance of that mean (balanced half-samples).
    """

    whole: np.ndarray
    step: np.ndarray
    variance: np.ndarray
    differences: np.ndarray


def halve(
    statistic: Callable[[np.ndarray], np.ndarray],
    whole: np.ndarray,
    blocks: np.ndarray,
    splits: Iterable[int] | None = None,
) -> Halves:
    """Evaluate a statistic of some rows on both sides of orthogonal splits of the blocks (default: all)."""
    return halve_at_once(
        lambda _, unions: chain([whole], (statistic(each[blocks]) for each in unions[1:])), blocks, splits
    )


def halve_at_once(
    statistics: Callable[[np.ndarray, np.ndarray], Iterable[np.ndarray]],
    blocks: np.ndarray,
    splits: Iterable[int] | None = None,
) -> Halves:
    """As `halve`, for a statistic that takes the blocks and all (union, block) unions, the whole first."""
    numbers = np.arange(int(blocks.max()) + 1)
    is_even = np.array([number.bit_count() % 2 == 0 for number in range(len(numbers))])
    sides = is_even[numbers & np.array(list(splits or numbers[1:]))[:, None]]  # rows of a Hadamard matrix
    unions = np.vstack((numbers >= 0, np.hstack((sides, ~sides)).reshape(-1, len(numbers))))
    with step(1 / len(unions)):
        values = iter(statistics(blocks, unions))
        whole = next(values)
    total = squares = np.zeros(1, whole.dtype)
    differences = []
    for _ in steps(sides, len(sides)):
        first, second = next(values), next(values)
        total, difference = first + second + total, first - second
        differences.append(mean_over_subsets(difference) / 2)
        squares = difference**2 + squares
    return Halves(whole, whole - total / (2 * len(sides)), squares / (4 * len(sides)), np.array(differences))


class Gains(NamedTuple):
    """Factors on the halves' step: on its part that is linear in entropies, and on each measure's rest."""

    linear: float
    rest: np.ndarray

    def extrapolation(self, step: np.ndarray) -> np.ndarray:
        """What to add to atoms, from their step."""
        linear = step[:, -1:]
        return self.linear * linear + np.append(self.rest, 0)[:, None] * (step - linear)


def choose_gains(measures: tuple[str, ...], is_series: bool, blocks: np.ndarray) -> Gains:
    """Pointwise measures take no minimum, and only in a series is the linear part still biased."""
    if blocks.max() + 1 < N_BLOCKS:  # the halves of so short a series are too unlike it
        return Gains(0.0, np.zeros(len(measures)))
    rest = [SMOOTH_GAIN if is_pointwise(name) else MINIMUM_GAIN for name in measures]
    return Gains(SMOOTH_GAIN if is_series else 0.0, np.array(rest))


def extrapolation_doubt(step: float, gain: float, most_gain: float = TIE_GAIN) -> tuple[float, float]:
    """How far the truth may lie below and above a value that was corrected by `gain` times the halves' step.

    The correction may be too large by half, or as much too small as it would be for `most_gain`.
    """
    doubts = -gain * step / 2, (most_gain - gain) * step
    return min(doubts), max(doubts)


class Null(NamedTuple):
    """What the surrogates show.

    `means` has each one's plug-in atoms, averaged over subsets. The other arrays are means over surrogates:
    the `plugin` atoms, and what the first remedy and the first two leave of them. `bias` is what both find in
    the mutual information, on average, and `variance` is that of a subset's unbiased one.
    """

    means: np.ndarray
    plugin: np.ndarray
    unbiased: np.ndarray
    residue: np.ndarray
    bias: float
    variance: float

    @property
    def sampling_bias(self) -> np.ndarray:
        return sampling_bias(self.plugin, self.unbiased)


def sampling_bias(plugin: np.ndarray, unbiased: np.ndarray) -> np.ndarray:
    """What the first remedy takes from each subset's mutual information."""
    return plugin[:, -1, MUTUAL] - unbiased[:, -1, MUTUAL]


def beyond_chance(plugin: np.ndarray, null: Null) -> np.ndarray:
    """From 0 for a subset that tells no more than surrogates, and so has their bias, to 1 at twice that."""
    chance = null.plugin[:, -1, MUTUAL]
    return _share(plugin[:, -1, MUTUAL] - chance, chance)


def remaining_bias(
    plugin: np.ndarray, unbiased: np.ndarray, null: Null, overall: Null, are_permutations: bool
) -> np.ndarray:
    """What the third remedy subtracts. `null` is that of these subsets, and `overall` stands for all."""
    share = _share(sampling_bias(plugin, unbiased), null.sampling_bias)
    kept, most = overall.residue[:, -1, MUTUAL].mean(), _MOST_BIAS_MISSED * max(null.bias, 0)
    if not are_permutations and kept > most:
        share *= (most / kept) ** 2
    # The surrogates' sources and parts are all tied at zero, and the data's only if they too are near chance.
    tied = _share(_NEAR_CHANCE * null.plugin[:, -1, REDUNDANCY], plugin[:, -1, REDUNDANCY])
    tied = tied.repeat(plugin.shape[2], axis=2)
    tied[..., SYNERGY] = _share(_NEAR_CHANCE * mean_part(null.plugin), mean_part(plugin))[..., 0]
    linear = null.residue[:, -1:]
    return share * (linear + tied * (null.residue[:, :-1] - linear))


def mean_part(atoms: np.ndarray) -> np.ndarray:
    """What each subset tells without one of its members, on average."""
    return atoms[:, -1, MUTUAL] - atoms[:, -1, SYNERGY]


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """For each subset, a factor from 0 to 1 on its atoms."""
    ratio = np.divide(part, whole, out=np.ones(len(part)), where=whole > NEGLIGIBLE_BITS)
    return ratio.clip(0, 1)[:, None, None]


def mean_over_subsets(values: np.ndarray) -> np.ndarray:
    """`values.mean(axis=0)`, which is several times slower."""
    return np.einsum("s...->...", values) / len(values)
