"""From all that is known of a sample's atoms to each quantity's test and interval."""

from dataclasses import dataclass

import numpy as np

from infoatoms.information.inference.bias import (
    SMOOTH_GAIN,
    TIE_BIAS,
    TIE_GAIN,
    Gains,
    Halves,
    extrapolation_doubt,
    mean_over_subsets,
)
from infoatoms.information.inference.corrections import Corrected
from infoatoms.information.inference.estimates import Estimate
from infoatoms.information.inference.significance import (
    Bracket,
    agreeing,
    chance_band,
    lacks_surrogates,
    rare_event_error,
    rejects,
    surrogate_p_value,
)
from infoatoms.information.measures.catalogue import is_pointwise
from infoatoms.information.measures.decomposition import NEGLIGIBLE_BITS, Decomposition, quantity_of

MUTUAL_INFORMATION = "mutual_information"
# How far fitted edges may have moved a value, in standard errors.
_EDGES_GAIN, _EDGES_LOSE = 1.0, 2.5


@dataclass(frozen=True)
class Evidence:
    """`halves` and `edge_noise` give the noise of the subsets' `mean`, and `chance` is its surrogates'.

    `n_independent` is the number of independent samples that the rows are worth.
    """

    mean: Corrected
    halves: Halves
    edge_noise: np.ndarray
    gains: Gains
    chance: np.ndarray
    n_independent: float
    least_p_value: float
    surrogates_suffice: bool  # for the mutual information

    def estimate(
        self,
        row: int,
        quantity: str,
        corrected: Decomposition,
        plugin: Decomposition,
        confidence: float | None,
    ) -> Estimate:
        """One quantity of the measure in `row`."""
        chance = quantity_of(self.chance[:, row], quantity)
        chance = np.where(np.abs(chance) < NEGLIGIBLE_BITS, 0.0, chance)
        p_value, interval = self.judge(row, quantity, is_pointwise(plugin.measure), confidence)
        values = getattr(corrected, quantity), getattr(plugin, quantity), float(chance.mean())
        return Estimate(*values, p_value, chance_band(chance), interval, self._span(row, quantity))

    def judge(
        self, row: int, quantity: str, is_signed: bool, confidence: float | None
    ) -> tuple[float, tuple[float, float] | None]:
        """The p-value and the interval. No atom is significant unless the mutual information is."""
        information, surrogates = self.information(row)
        of_information = max(surrogate_p_value(information, surrogates), self.least_p_value)
        tested = self.tested(row, quantity)
        is_signed = is_signed and quantity != MUTUAL_INFORMATION
        of_atom = tested.p_value(tested.unseen, is_signed) if self.needs_own_test(quantity) else 0.0
        p_value = max(of_information, of_atom)
        if confidence is None:
            return p_value, None
        interval = self._span(row, quantity).interval(rare_event_error(self.n_independent), confidence)
        if lacks_surrogates(of_information, of_atom, len(surrogates), confidence):
            return p_value, interval
        return p_value, agreeing(interval, rejects(p_value, confidence), is_signed and tested.high < 0)

    def needs_own_test(self, quantity: str) -> bool:
        return quantity != MUTUAL_INFORMATION or not self.surrogates_suffice

    def information(self, row: int) -> tuple[float, np.ndarray]:
        """The plug-in mutual information, and the surrogates'."""
        surrogates = quantity_of(self.chance[:, row], MUTUAL_INFORMATION)
        return _mean(self.mean.plugin, row, MUTUAL_INFORMATION), surrogates

    def tested(self, row: int, quantity: str) -> Bracket:
        """What an atom's own test goes by. Synergy must beat the parts in finer bins."""
        # An unseen event cannot fake an atom in subsets that tell next to nothing.
        unseen = rare_event_error(self.n_independent) * min(self.information(row)[0], 1)
        binned = self._bracket(row, quantity)._replace(unseen=unseen)
        if quantity != "synergy":
            return binned
        clear, _, unclear, differences = self.mean.restoration
        low = binned.low + _mean(clear, row, quantity) - unclear.item()
        return binned._replace(low=low, differences=binned.differences - differences)

    def _span(self, row: int, quantity: str) -> Bracket:
        """What the interval goes by: the parts in these bins and in finer ones, and the edges' noise."""
        binned, tested = self._bracket(row, quantity), self.tested(row, quantity)
        change = _mean(self.mean.restoration.clear, row, quantity)
        edges = _mean(self.edge_noise, row, quantity)
        low, high = min(tested.low, binned.low + min(change, 0)), binned.high + max(change, 0)
        noisier = max(binned, tested, key=lambda bracket: bracket.standard_error)
        # An edge that strays from a threshold loses information on either side of it.
        return Bracket(
            low - _EDGES_GAIN * edges, high + _EDGES_LOSE * edges, noisier.differences, tested.unseen
        )

    def _bracket(self, row: int, quantity: str) -> Bracket:
        """The values that the doubts about each correction leave open."""
        value, residue = _mean(self.mean.atoms, row, quantity), _mean(self.mean.residue, row, quantity)
        low, high = value + min(residue, -residue / 2), value + abs(residue) / 2
        linear = _mean(self.mean.step, -1, quantity)
        rest = _mean(self.mean.step, row, quantity) - linear
        # Among independent rows, only thin tables raise the linear part, and their bias is smooth.
        most = SMOOTH_GAIN if linear < 0 and self.gains.rest[row] and not self.gains.linear else TIE_GAIN
        for extrapolated in (linear, self.gains.linear, most), (rest, self.gains.rest[row]):
            below, above = extrapolation_doubt(*extrapolated)
            low, high = low + below, high + above
        # Tied sources that happen to look unequal show no step, yet turn shared information into unique.
        tie = TIE_BIAS * _mean(np.sqrt(self.halves.variance), row, quantity)
        if quantity == "unique":
            low = min(low, _mean(self.mean.plugin, row, quantity)) - tie
        elif quantity != MUTUAL_INFORMATION:
            high += tie
        return Bracket(low, high, quantity_of(self.halves.differences[:, row], quantity))


def _mean(atoms: np.ndarray, row: int, quantity: str) -> float:
    return float(quantity_of(mean_over_subsets(atoms[:, row]), quantity))
