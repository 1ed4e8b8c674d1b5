"""The result of `analyze`."""

from dataclasses import dataclass

import numpy as np

from infoatoms.information.inference.dependence import Rows
from infoatoms.information.inference.estimates import Estimate, Estimates
from infoatoms.information.inference.estimation import estimate
from infoatoms.information.inference.multiplicity import Tests
from infoatoms.information.inference.samples import Sample
from infoatoms.information.inference.subset_tests import ALL_UNIQUE
from infoatoms.information.inference.surrogates import Surrogates
from infoatoms.information.kernels.counting import REDUNDANCY, SYNERGY, UNIQUE
from infoatoms.information.measures.decomposition import QUANTITIES, Decomposition, quantity_of


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(Estimates):
    """Estimates of the four quantities, and how they were made.

    `corrected` and `plugin` hold the same quantities for each subset and each unit. `binning` and `rows`
    say how the values were binned, and whether the rows were taken as independent or as a time series.
    """

    synergy: Estimate
    redundancy: Estimate
    unique: Estimate
    mutual_information: Estimate
    corrected: Decomposition
    plugin: Decomposition
    n_samples: int
    binning: str
    rows: str
    surrogates: str
    n_surrogates: int
    confidence: float | None
    _scores: np.ndarray

    @property
    def measure(self) -> str:
        """The measure of redundancy."""
        return self.plugin.measure

    @property
    def estimates(self) -> dict[str, Estimate]:
        return {quantity: getattr(self, quantity) for quantity in QUANTITIES}

    def _tests(self, quantity: str) -> Tests:
        scores = self._scores[:, ALL_UNIQUE] if quantity == "unique" else quantity_of(self._scores, quantity)
        found = self.corrected
        return Tests(found.subsets, found.per_subset(quantity), _p_values(scores), found.names)

    def _unit_tests(self, quantity: str, level: float) -> Tests:
        """A unit has no part in what only its partner tells."""
        if quantity not in ("unique", "mutual_information"):
            return super()._unit_tests(quantity, level)
        found, scores = self.corrected, self._scores[:, UNIQUE:ALL_UNIQUE]
        values, n_ways = found.atoms[:, UNIQUE:].ravel(), 1
        if quantity == "mutual_information":
            shared = self._scores[:, [SYNERGY, REDUNDANCY]].max(axis=1, keepdims=True)
            scores, values, n_ways = (
                np.maximum(scores, shared),
                found.per_subset(quantity).repeat(found.order),
                3,
            )
        members = found.subsets.reshape(-1, 1)
        return Tests(members, values, n_ways * _p_values(scores.ravel()), found.names).per_unit(level)

    def _heading(self) -> list[str]:
        n_subsets, order = self.plugin.subsets.shape
        interval = "" if self.confidence is None else f", {100 * self.confidence:g}% interval"
        return [
            f"{self.measure}: mean of {n_subsets:,} subset(s) of {order} sources, in bits, "
            f"{self.n_samples:,} samples, {self.n_surrogates:,} {self.surrogates} surrogates{interval}",
            self.binning,
            f"rows: {self.rows}",
        ]


def analyses(
    sample: Sample, rows: Rows, surrogates: Surrogates, confidence: float | None, seed: int
) -> dict[str, Analysis]:
    """An analysis for each measure."""
    found, problem = estimate(sample, rows, surrogates, seed, confidence is not None), sample.problem
    corrected, plugin, results = (
        problem.decompositions(found.corrected),
        problem.decompositions(found.plugin),
        {},
    )
    for row, measure in enumerate(problem.measures):
        estimates = {
            quantity: found.evidence.estimate(row, quantity, corrected[measure], plugin[measure], confidence)
            for quantity in QUANTITIES
        }
        results[measure] = Analysis(
            **estimates,
            corrected=corrected[measure],
            plugin=plugin[measure],
            n_samples=problem.n_samples,
            binning=sample.description,
            rows=rows.description,
            surrogates=surrogates.name,
            n_surrogates=surrogates.n_draws,
            confidence=confidence,
            _scores=found.scores[:, row],
        )
    return results


def _p_values(scores: np.ndarray) -> np.ndarray:
    from scipy.special import ndtr

    return ndtr(-scores.astype(float))
