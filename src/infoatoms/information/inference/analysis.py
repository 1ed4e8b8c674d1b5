"""The result of `analyze`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from infoatoms.errors import InputError
from infoatoms.information.display import count_of_subsets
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
    """The result of `analyze`: estimates of the four quantities, and how they were made.

    Attributes
    ----------
    synergy, redundancy, unique, mutual_information
        An `Estimate` of each quantity's mean over the subsets, also as `result["synergy"]`.
    corrected
        A `Decomposition` with the bias-corrected values of each subset and each source.
    plugin
        The same without correction.
    n_samples
        The number of rows that were analysed.
    binning
        In words, how the values were binned and what was given.
    restored
        The bits that looked like synergy in the default bins, but that finer bins show in a part alone. They
        are left out of the synergy's `value`, and for pairs they count as redundant or unique.
    rows
        In words, whether the rows were taken as independent or as a time series.
    surrogates, n_surrogates
        The kind of surrogates, and their number.
    confidence
        The level of the intervals, or None if there are none.

    Notes
    -----
    The p-values of single subsets, in `significant`, reach far below what the surrogates could count, because
    they come from a gamma distribution with the surrogates' mean and the tail of the slowest sources. An atom
    must also beat the noise of whatever information cancels in it. A source has synergy or redundancy if some
    subset that holds it does, but unique or mutual information only by its own part in a subset.

    Examples
    --------
    >>> import numpy as np
    >>> from infoatoms import analyze
    >>> x = np.random.default_rng(0).integers(2, size=(1000, 4))
    >>> result = analyze(x, x[:, 1] ^ x[:, 3])
    >>> result.significant("synergy")["sources"].tolist()
    [(1, 3)]
    >>> result.rows
    'independent'
    """

    synergy: Estimate
    redundancy: Estimate
    unique: Estimate
    mutual_information: Estimate
    corrected: Decomposition
    plugin: Decomposition
    n_samples: int
    binning: str
    restored: float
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
        if quantity == "unique":
            values, p_values = found.atoms[:, UNIQUE:].ravel(), _p_values(scores)
        else:
            # The best of its unique part, the synergy and the redundancy, which are three tests.
            shared = self._scores[:, [SYNERGY, REDUNDANCY]].max(axis=1, keepdims=True)
            values = found.per_subset(quantity).repeat(found.order)
            p_values = 3 * _p_values(np.maximum(scores, shared))
        return Tests(found.subsets.reshape(-1, 1), values, p_values.ravel(), found.names).per_unit(level)

    def _heading(self) -> list[str]:
        interval = "" if self.confidence is None else f", {100 * self.confidence:g}% interval"
        restored = f"; finer bins show {self.restored:.2f} bits to be no synergy"
        return [
            f"{self.measure}: {count_of_subsets(self.plugin.subsets, 'sources')}, in bits, "
            f"{self.n_samples:,} samples, {self.n_surrogates:,} {self.surrogates} surrogates{interval}",
            self.binning + (restored if self.restored >= 0.005 else ""),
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
    problem, results = sample.problem, {}
    corrected, plugin = problem.decompositions(found.corrected), problem.decompositions(found.plugin)
    given = "" if sample.given is None else f"; {sample.given.description}"
    restored = np.abs(found.evidence.mean.restoration.clear[0, :, SYNERGY])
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
            restored=0.0 if sample.has_own_bins else float(restored[row]),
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
