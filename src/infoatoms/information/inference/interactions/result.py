"""The result of `analyze_interactions`, and the tests of its subsets."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from infoatoms.information.data.subsets import mean_per_unit, named_subsets
from infoatoms.information.display import COPULA_NOTE, count_of_subsets
from infoatoms.information.inference.bias import halve
from infoatoms.information.inference.estimates import Estimate, Estimates
from infoatoms.information.inference.interactions.independence import Independence
from infoatoms.information.inference.multiplicity import Tests
from infoatoms.information.measures.decomposition import NEGLIGIBLE_BITS
from infoatoms.information.measures.interactions import (
    INTERACTIONS,
    O_INFORMATION,
    UNBIASED,
    GaussianVariables,
    interaction_of,
)
from infoatoms.progress import progress, step

if TYPE_CHECKING:
    import pandas as pd

# Student's tail is too heavy to pick one subset of 100,000 unless the standard error rests on many blocks.
_BLOCKS_PER_SUBSET_TEST = 64
_ROWS_PER_BLOCK = 4
_MAYBE_DEPENDENT = 0.1


@dataclass(frozen=True, eq=False, repr=False)
class Interactions(Estimates):
    """The result of `analyze_interactions`: estimates of the four quantities, and how they were made.

    Attributes
    ----------
    o_information, s_information, total_correlation, dual_total_correlation
        An `Estimate` of each quantity's mean over the subsets.
    subsets
        (subsets, order) variable numbers.
    names
        The variables' names, if the input had any.
    n_variables, n_samples
        The numbers of columns and of rows.
    binning, rows
        In words, how the values were taken, and whether the rows were taken as a time series.
    surrogates, n_surrogates
        The kind of surrogates, and their number.
    confidence
        The level of the intervals, or None if there are none.
    seed
        What fixes the tests of single subsets.

    Examples
    --------
    >>> from infoatoms import analyze_interactions
    >>> x = np.random.default_rng(0).normal(size=(2000, 4))
    >>> x[:, 3] += x[:, 0] + x[:, 1]
    >>> result = analyze_interactions(x)
    >>> result.subsets[result.per_subset("o_information").argmin()].tolist()
    [0, 1, 3]
    """

    o_information: Estimate
    s_information: Estimate
    total_correlation: Estimate
    dual_total_correlation: Estimate
    subsets: np.ndarray
    names: list[str] | None
    n_variables: int
    n_samples: int
    binning: str
    rows: str
    surrogates: str
    n_surrogates: int
    confidence: float | None
    seed: int
    _corrected: np.ndarray
    _plugin: np.ndarray
    _independence: Independence

    @property
    def estimates(self) -> dict[str, Estimate]:
        return {quantity: getattr(self, quantity) for quantity in INTERACTIONS}

    def per_subset(self, quantity: str = O_INFORMATION, *, plugin: bool = False) -> np.ndarray:
        """A quantity for each row of `subsets`.

        Parameters
        ----------
        quantity
            "o_information", "s_information", "total_correlation" or "dual_total_correlation".
        plugin
            Give the values without bias correction.

        Returns
        -------
        numpy.ndarray
            (subsets,) bits.
        """
        return interaction_of(self._plugin if plugin else self._corrected, quantity)

    def per_unit(self, quantity: str = O_INFORMATION, *, plugin: bool = False) -> np.ndarray:
        """For each variable, a quantity's mean over the subsets that hold it.

        Parameters
        ----------
        quantity
            "o_information", "s_information", "total_correlation" or "dual_total_correlation".
        plugin
            Give the values without bias correction.

        Returns
        -------
        numpy.ndarray
            (variables,) bits; NaN for a variable that no subset holds.
        """
        return mean_per_unit(self.subsets, self.per_subset(quantity, plugin=plugin), self.n_variables)

    def subsets_frame(self) -> "pd.DataFrame":
        """A row per subset: its `sources` as a tuple, and each corrected quantity."""
        import pandas as pd

        values = {quantity: self.per_subset(quantity) for quantity in INTERACTIONS}
        return pd.DataFrame({"sources": named_subsets(self.subsets, self.names)} | values)

    def _heading(self) -> list[str]:
        interval = "" if self.confidence is None else f", {100 * self.confidence:g}% interval"
        return [
            f"{count_of_subsets(self.subsets, 'variables')}, in bits, {self.n_samples:,} samples, "
            f"{self.n_surrogates:,} {self.surrogates} surrogates{interval}",
            f"variables: {self.binning}; rows: {self.rows}",
            *([COPULA_NOTE] if isinstance(self._independence.variables, GaussianVariables) else []),
        ]

    def _tests(self, quantity: str) -> Tests:
        """The three unsigned quantities are zero together, and so share a test."""
        with progress("significant"):
            with step(0.5 if quantity == O_INFORMATION else 1.0):
                p_values = self._of_dependence
            if quantity == O_INFORMATION:
                p_values = np.maximum(p_values, self._of_o_information)
        return Tests(self.subsets, self.per_subset(quantity), p_values, self.names)

    @cached_property
    def _of_dependence(self) -> np.ndarray:
        return self._independence.p_values(np.random.default_rng([self.seed, 1]))

    @cached_property
    def _of_o_information(self) -> np.ndarray:
        """Student's test of each subset that may be dependent at all, by its half-samples."""
        from scipy.special import stdtr

        rows, p_values = self._independence.rows, np.ones(len(self.subsets))
        if not len(tested := np.flatnonzero(self._of_dependence <= _MAYBE_DEPENDENT)):
            return p_values
        most = min(_BLOCKS_PER_SUBSET_TEST, 2 ** int(np.log2(rows.n_samples / _ROWS_PER_BLOCK)))
        blocks, subsets = rows.blocks(np.random.default_rng([self.seed, 2]), most), self.subsets[tested]
        of_blocks, numbers = self._independence.variables.by_blocks(blocks), np.arange(int(blocks.max()) + 1)

        def o_information(kept: np.ndarray) -> np.ndarray:
            with step(0.25 / len(numbers)):
                return interaction_of(of_blocks(kept)(subsets)[UNBIASED], O_INFORMATION)

        halves, values = halve(o_information, o_information(numbers >= 0), numbers), self.per_subset()[tested]
        # Both corrections must leave it on the same side of zero: the surrogates', and the halves'.
        distance = np.minimum(np.abs(values), np.sign(values) * (halves.whole + halves.step))
        unseen = self._independence.unseen_error(self._corrected[0, tested])
        error = np.sqrt(halves.variance + unseen**2).clip(NEGLIGIBLE_BITS)
        p_values[tested] = np.where(
            distance > NEGLIGIBLE_BITS, 2 * stdtr(len(numbers) - 1, -distance / error), 1
        )
        return p_values
