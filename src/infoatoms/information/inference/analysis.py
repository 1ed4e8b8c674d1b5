"""The result of `analyze`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from infoatoms.errors import InputError
from infoatoms.information.inference.dependence import Rows
from infoatoms.information.inference.estimates import Estimate, Estimates
from infoatoms.information.inference.estimation import Estimation, estimate
from infoatoms.information.inference.multiplicity import Tests
from infoatoms.information.inference.rebinning import Recipe, common_resolution
from infoatoms.information.inference.samples import Sample
from infoatoms.information.inference.subset_tests import ALL_UNIQUE
from infoatoms.information.inference.surrogates import Surrogates, choose_surrogates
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
    _recipe: Recipe | None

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
    found: Estimation,
    sample: Sample,
    rows: Rows,
    surrogates: Surrogates,
    confidence: float | None,
    recipe: Recipe | None = None,
) -> dict[str, Analysis]:
    """An analysis for each measure."""
    problem, given = sample.problem, "" if sample.given is None else f"; {sample.given.description}"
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
            binning=sample.description + given,
            rows=rows.description,
            surrogates=surrogates.name,
            n_surrogates=surrogates.n_draws,
            confidence=confidence,
            _scores=found.scores[:, row],
            _recipe=recipe,
        )
    return results


def binned_alike(results: Sequence[Analysis]) -> list[Analysis]:
    """The analyses, with those made again that have more bins than another."""
    recipes = [result._recipe for result in results if result._recipe is not None]
    if not recipes:
        return list(results)
    if len(recipes) < len(results):
        raise InputError(
            "Bins hold less than real values do. Compare results that are all binned, or all not."
        )
    resolution, alike = common_resolution(recipes), []
    for result, recipe in zip(results, recipes, strict=True):
        if (sample := recipe.sample(resolution, result.measure)) is not None:
            kind, count, rows = recipe.surrogates, result.n_surrogates, recipe.rows
            null = choose_surrogates(kind, count, rows, sample.classes, recipe.block_length, sample.given)
            (result,) = analyses(estimate(sample, rows, null, recipe.seed), sample, rows, null, None).values()
        alike.append(result)
    return alike


def _p_values(scores: np.ndarray) -> np.ndarray:
    from scipy.special import ndtr

    return ndtr(-scores.astype(float))
