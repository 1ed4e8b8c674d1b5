"""From all that is known of a sample's atoms to each quantity's test and interval."""

from dataclasses import dataclass

import numpy as np

from infoatoms.information.inference.bias import SMOOTH_GAIN, TIE_GAIN, Gains, Halves, Null, mean_over_subsets
from infoatoms.information.inference.estimates import Estimate
from infoatoms.information.inference.restoration import Restoration
from infoatoms.information.inference.significance import Bracket, agreeing, surrogate_p_value
from infoatoms.information.measures.catalogue import is_pointwise
from infoatoms.information.measures.decomposition import NEGLIGIBLE_BITS, Decomposition, quantity_of

MUTUAL_INFORMATION = "mutual_information"
# In standard errors: the mean size of a normal error, and how far fitted edges may have moved a value.
_TIE_BIAS = np.sqrt(2 / np.pi)
_EDGES_GAIN, _EDGES_LOSE = 1.0, 2.5


@dataclass(frozen=True)
class Evidence:
    """`atoms` are corrected, with `residue` as the last step, and do not include the `restoration`.

    `n_independent` is the number of independent samples that the rows are worth, and `doubt` how far each
    subset's corrections are uncertain.
    """

    plugin: np.ndarray
    atoms: np.ndarray
    residue: np.ndarray
    halves: Halves
    gains: Gains
    null: Null
    restoration: Restoration
    n_independent: float
    edge_noise: np.ndarray
    doubt: np.ndarray | float
    least_p_value: float

    def estimate(
        self,
        row: int,
        quantity: str,
        corrected: Decomposition,
        plugin: Decomposition,
        confidence: float | None,
    ) -> Estimate:
        """One quantity of the measure in `row`."""
        chance = quantity_of(self.null.means[:, row], quantity)
        chance = np.where(np.abs(chance) < NEGLIGIBLE_BITS, 0.0, chance)
        low, high = np.quantile(chance, [0.025, 0.975]).tolist()
        p_value, interval = self.judge(row, quantity, is_pointwise(plugin.measure), confidence)
        values = getattr(corrected, quantity), getattr(plugin, quantity)
        return Estimate(*values, float(chance.mean()), p_value, (low, high), interval)

    def judge(
        self, row: int, quantity: str, is_signed: bool, confidence: float | None
    ) -> tuple[float, tuple[float, float] | None]:
        """The p-value and the interval. No atom is significant unless the mutual information is."""
        surrogates = quantity_of(self.null.means[:, row], MUTUAL_INFORMATION)
        information = _mean(self.plugin, row, MUTUAL_INFORMATION)
        of_information = max(surrogate_p_value(information, surrogates), self.least_p_value)
        # What one event in n can tell. It cannot fake an atom in subsets that tell next to nothing.
        unseen = np.log2(self.n_independent) / self.n_independent
        tested, spanned = self._at_both_resolutions(row, quantity)
        of_atom = (
            0.0 if quantity == MUTUAL_INFORMATION else tested.p_value(unseen * min(information, 1), is_signed)
        )
        p_value = max(of_information, of_atom)
        if confidence is None:
            return p_value, None
        # An edge that strays from a threshold loses information on either side of it.
        edges = _mean(self.edge_noise, row, quantity)
        low, high = spanned.interval(unseen, confidence)
        interval, level = (low - _EDGES_GAIN * edges, high + _EDGES_LOSE * edges), round(1 - confidence, 12)
        if of_atom <= level < of_information == 1 / (1 + len(surrogates)):
            return p_value, interval  # too few surrogates to reject at this level, whatever the data
        is_negative = is_signed and quantity != MUTUAL_INFORMATION and tested.high < 0
        return p_value, agreeing(interval, p_value <= level, is_negative)

    def _at_both_resolutions(self, row: int, quantity: str) -> tuple[Bracket, Bracket]:
        """What the test goes by, and what the interval spans: the parts in these bins and in finer ones."""
        binned, change = self._bracket(row, quantity), _mean(self.restoration.clear, row, quantity)
        if quantity != "synergy":
            return binned, binned._replace(low=binned.low + min(change, 0), high=binned.high + max(change, 0))
        low = binned.low + change - self.restoration.unclear
        tested = Bracket(low, binned.high, binned.differences - self.restoration.differences)
        noisier = max(binned, tested, key=lambda bracket: bracket.standard_error)
        return tested, noisier._replace(low=min(low, binned.low + change))

    def _bracket(self, row: int, quantity: str) -> Bracket:
        """Each correction may be too large by half, or as much too small as it would be for a tie."""
        value, residue = _mean(self.atoms, row, quantity), _mean(self.doubt * self.residue, row, quantity)
        low, high = value + min(residue, -residue / 2), value + abs(residue) / 2
        steps = self.doubt * self.halves.step
        linear = _mean(steps, -1, quantity)
        rest = _mean(steps, row, quantity) - linear
        # Among independent rows, only thin tables raise the linear part, and their bias is smooth.
        most = SMOOTH_GAIN if linear < 0 and self.gains.rest[row] and not self.gains.linear else TIE_GAIN
        for step, gain, most_gain in (
            (linear, self.gains.linear, most),
            (rest, self.gains.rest[row], TIE_GAIN),
        ):
            doubts = -gain * step / 2, (most_gain - gain) * step
            low, high = low + min(doubts), high + max(doubts)
        # Tied sources that happen to look unequal show no step, yet turn shared information into unique.
        tie = _TIE_BIAS * _mean(np.sqrt(self.halves.variance), row, quantity)
        if quantity == "unique":
            low = min(low, _mean(self.plugin, row, quantity)) - tie
        elif quantity != MUTUAL_INFORMATION:
            high += tie
        return Bracket(low, high, quantity_of(self.halves.differences[:, row], quantity))


def _mean(atoms: np.ndarray, row: int, quantity: str) -> float:
    return float(quantity_of(mean_over_subsets(atoms[:, row]), quantity))
