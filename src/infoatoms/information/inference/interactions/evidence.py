"""From the subsets' dependence, its surrogates and its halves to the test and interval of each mean."""

from functools import partial
from typing import NamedTuple

import numpy as np

from infoatoms.information.inference.bias import SMOOTH_GAIN, TIE_GAIN, Halves, halve
from infoatoms.information.inference.estimates import Estimate
from infoatoms.information.inference.interactions.independence import Chance, Independence, Sampled
from infoatoms.information.inference.significance import (
    Bracket,
    agreeing,
    chance_band,
    lacks_surrogates,
    rejects,
    surrogate_p_value,
)
from infoatoms.information.measures.decomposition import NEGLIGIBLE_BITS
from infoatoms.information.measures.interactions import O_INFORMATION, PLUGIN, UNBIASED, interaction_of
from infoatoms.progress import step

# The mean over many subsets varies with its variables, and this many subsets for each all but show how.
_SUBSETS_PER_VARIABLE = 10
_FEWEST_SAMPLED = 500


class InteractionEvidence(NamedTuple):
    """`plugin` and `corrected` are (total | dual total correlation, subset). The rest is of their means."""

    plugin: np.ndarray
    corrected: np.ndarray
    chance: Chance
    halves: Halves
    blurred: np.ndarray
    independence: Independence

    def estimate(self, quantity: str, confidence: float | None) -> Estimate:
        """The mean of one quantity. The O-information is not significant unless there is any dependence."""
        of, means = partial(interaction_of, quantity=quantity), self.plugin.mean(axis=1)
        value = float(of(self.corrected.mean(axis=1)))
        bracket, surrogates = self._bracket(quantity, value), self.chance.means[0]
        of_dependence = max(surrogate_p_value(means[0], surrogates), self.independence.rows.least_p_value)
        is_signed = quantity == O_INFORMATION
        of_sign = bracket.p_value(float(self.independence.unseen_error(means[0])), True) if is_signed else 0.0
        p_value, interval = float(max(of_dependence, of_sign)), None
        if confidence is not None:
            interval = bracket.interval(bracket.unseen, confidence)
            if not lacks_surrogates(of_dependence, of_sign, len(surrogates), confidence):
                interval = agreeing(interval, rejects(p_value, confidence), is_signed and value < 0)
        values = value, float(of(means)), float(of(self.chance.level))
        return Estimate(*values, p_value, chance_band(of(self.chance.means)), interval, bracket)

    def _bracket(self, quantity: str, value: float) -> Bracket:
        """The bias may be what the surrogates show, within half, or what the halves show, or more."""
        residue, by_halves, blurred = (
            float(interaction_of(each, quantity))
            for each in (self.chance.residue.mean(axis=1), self.halves.step[0], self.blurred)
        )
        beyond = (TIE_GAIN - SMOOTH_GAIN) * by_halves
        doubts = -residue / 2, residue / 2, residue + SMOOTH_GAIN * by_halves, beyond
        low, high = value + min(doubts) + min(blurred, 0), value + max(doubts) + max(blurred, 0)
        differences = interaction_of(self.halves.differences.T, quantity)
        return Bracket(low, high, differences, float(self.independence.unseen_error()))


def examine(independence: Independence, is_complete: bool, rng: np.random.Generator) -> InteractionEvidence:
    """Every subset is measured once. A sample of them shows the noise of the mean."""
    variables, subsets = independence.variables, independence.subsets
    blocks = independence.rows.blocks(rng)
    with step(0.1):
        observed = variables.dependence()(subsets)
    wanted = max(_SUBSETS_PER_VARIABLE * len(variables.values), _FEWEST_SAMPLED)
    sampled = _sample(observed[PLUGIN, 0], wanted, rng)
    with step(0.8):
        chance = independence.chance(observed, sampled, is_complete, rng)
    of_blocks, few = variables.by_blocks(blocks), subsets[sampled.numbers]
    halves = halve(
        lambda kept: of_blocks(kept)(few)[None, UNBIASED] @ sampled.weights,
        observed[None, UNBIASED][..., sampled.numbers] @ sampled.weights,
        np.arange(int(blocks.max()) + 1),
    )
    observed[UNBIASED] -= chance.residue
    blurred = variables.blurred(few) @ sampled.weights
    return InteractionEvidence(observed[PLUGIN], observed[UNBIASED], chance, halves, blurred, independence)


def _sample(total_correlation: np.ndarray, wanted: int, rng: np.random.Generator) -> Sampled:
    """Subsets drawn in proportion to their noise, so that a few strong ones among many are not missed."""
    n_subsets = len(total_correlation)
    if n_subsets <= 2 * wanted:
        return Sampled(np.arange(n_subsets), np.full(n_subsets, 1 / n_subsets))
    noise = np.sqrt(total_correlation.clip(0) + max(total_correlation.mean(), NEGLIGIBLE_BITS))
    reach = np.cumsum(noise)
    places = (np.arange(wanted) + rng.random(wanted)) * (reach[-1] / wanted)
    numbers = np.searchsorted(reach[:-1], places)
    weights = 1 / noise[numbers]
    return Sampled(numbers, weights / weights.sum())
