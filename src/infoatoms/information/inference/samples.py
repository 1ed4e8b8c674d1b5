"""A user's data, made ready for estimation: binned, or under the Gaussian copula."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from infoatoms.information.data.binning import discretize
from infoatoms.information.data.given import Given
from infoatoms.information.data.labels import FEW_VALUES
from infoatoms.information.data.preparation import Binned, BinOptions, as_given, bin_sources, bin_target
from infoatoms.information.data.sparsity import require_repeats
from infoatoms.information.data.subsets import Selection
from infoatoms.information.data.symbols import Symbols
from infoatoms.information.measures.conditional import ConditionalProblem, within_strata
from infoatoms.information.measures.gaussian import GaussianProblem
from infoatoms.information.measures.gaussian_setup import gaussian_problem, gaussian_strata
from infoatoms.information.measures.problems import DiscreteProblem, Problem

_SAMPLES_PER_FINER_CELL = 50


class Half(NamedTuple):
    """Some rows as a sample of their own: those of `problem`, or only those in `keep`."""

    problem: Problem
    keep: np.ndarray | None = None

    def atoms(self, subsets: np.ndarray) -> np.ndarray:
        return self.problem.of(subsets).atoms(True, None, self.keep)


@dataclass
class Sample:
    """A problem, and in words how it was made.

    `sources` (samples, columns) and `classes` would show a time series. With `is_quantity`, classes are bins.
    `finer` sees the sources so finely that a subset without one member has at least the cells of a whole one.
    With `has_own_bins` the user chose the bins, and so wants the values of those.
    """

    problem: Problem
    description: str
    sources: np.ndarray
    classes: np.ndarray
    is_quantity: bool
    finer: Problem | None
    has_own_bins: bool
    given: Given | None

    @property
    def has_fitted_edges(self) -> bool:
        return False

    @cached_property
    def n_cases(self) -> int:
        """The states of the target, in each stratum apart."""
        return _count_cases(self.classes, self.given)

    def half(self, keep: np.ndarray, refits_sources: bool = True) -> Half:
        return Half(self.problem, keep)


@dataclass
class BinnedSample(Sample):
    """`counted` is the problem without what is given, and `fine` the symbols behind `finer`, if any."""

    counted: DiscreteProblem
    causes: Binned
    effects: Binned
    fine: Symbols | None

    @property
    def has_fitted_edges(self) -> bool:
        return self.causes.has_fitted_edges or self.effects.has_fitted_edges

    def half(self, keep: np.ndarray, refits_sources: bool = True) -> Half:
        """Fitted edges are part of a sample's noise, so each half fits its own."""
        refits_sources = refits_sources and self.causes.has_fitted_edges
        if not (refits_sources or self.effects.has_fitted_edges):
            return super().half(keep)
        half, strata = self.counted, None if self.given is None else self.given.strata
        if self.effects.has_fitted_edges:
            classes = np.zeros_like(half.classes)
            classes[keep], n_classes = self.effects.refitted(keep).joint()
            half = replace(half, classes=classes, n_classes=n_classes)
        if not refits_sources:
            return Half(within_strata(half, strata), keep)
        sources = self.causes.refitted(keep).grouped(half.selection.groups)
        half = replace(half, sources=sources, classes=half.classes.compress(keep))
        return Half(within_strata(half, None if strata is None else strata[keep]))


def binned_sample(
    sources: list[np.ndarray],
    target: list[np.ndarray],
    selection: Selection,
    measures: tuple[str, ...],
    options: tuple[BinOptions, BinOptions] | None,
    given: Given | None = None,
) -> BinnedSample:
    """From checked blocks, with options for the sources and the target. Without any, all are symbols."""
    if options is None:
        causes, effects = as_given(sources, "sources"), as_given(target, "target")
    else:
        ranking = None if given is None else given.ranked
        effects = bin_target(target, options[1], ranking)
        n_cases = _count_cases(effects.symbols.joint()[0], given)
        causes = bin_sources(sources, options[0], selection.width, n_cases, ranking)
    has_own_bins = options is not None and not options[0].are_default
    return sample_of_bins(causes, effects, selection, measures, has_own_bins, given)


def sample_of_bins(
    causes: Binned,
    effects: Binned,
    selection: Selection,
    measures: tuple[str, ...],
    has_own_bins: bool,
    given: Given | None,
) -> BinnedSample:
    (classes, n_classes), strata = effects.symbols.joint(), None if given is None else given.strata
    symbols = causes.symbols.grouped(selection.groups)
    require_repeats(symbols, classes, selection, strata)
    counted = DiscreteProblem(measures, selection, len(classes), symbols, classes, n_classes)
    factor = _refinement(counted, int(causes.symbols.sizes.max()), _count_cases(classes, given))
    fine = causes.refined(factor) if factor and causes.has_bins else None
    return BinnedSample(
        within_strata(counted, strata),
        description=f"sources: {causes.description}; target: {effects.description} ({n_classes:,} states)",
        sources=causes.symbols.codes,
        classes=ordered_classes(effects.symbols, classes),
        is_quantity=effects.has_bins,
        finer=fine and within_strata(replace(counted, sources=fine.grouped(selection.groups)), strata),
        has_own_bins=has_own_bins,
        given=given,
        counted=counted,
        causes=causes,
        effects=effects,
        fine=fine,
    )


def gaussian_sample(
    sources: np.ndarray, target: list[np.ndarray], selection: Selection, given: Given | None = None
) -> Sample:
    """From checked numbers, and checked blocks of the target."""
    whole = gaussian_problem(sources, target, selection)
    is_quantity, ranked = len(whole.target) > 0, whole.by_rank or whole
    problem: Problem = whole
    finer: Problem | None = _finer(whole)
    if given is not None:
        strata = gaussian_strata(sources, ranked, given)
        problem = conditional = ConditionalProblem(whole.measures, selection, whole.n_samples, [*strata])
        finer = replace(conditional, strata=[(rows, _finer(each) or each) for rows, each in strata])
    pieces = f" in {whole.n_pieces} pieces" if whole.n_pieces > 1 and given is None else ""
    masses = ", point masses apart" if whole.levels.any() else ""
    classes = discretize(ranked.target.sum(axis=0)) if is_quantity else whole.classes
    kind = "Gaussian copula" if is_quantity else "classes"
    return Sample(
        problem,
        description=f"sources: Gaussian copula{pieces}{masses}; target: {kind}",
        sources=ranked.scores.T,
        classes=classes.astype(np.int64),
        is_quantity=is_quantity,
        finer=finer if selection.subsets.shape[1] > 1 else None,
        has_own_bins=False,
        given=given,
    )


def ordered_classes(target: Symbols, states: np.ndarray) -> np.ndarray:
    """The joint `states`, or a single column's bins, whose order shows a slow quantity better."""
    return target.codes[:, 0].astype(np.int64) if len(target.sizes) == 1 else states


def _finer(problem: GaussianProblem) -> GaussianProblem | None:
    n_levels = int(problem.levels.max()) + problem.n_pieces
    is_cut = problem.n_pieces > 1 if len(problem.target) else n_levels > 1
    factor = _refinement(problem, n_levels, problem.classes.max() + 1) if is_cut else None
    return replace(problem, n_pieces=factor * problem.n_pieces) if factor else None


def _count_cases(classes: np.ndarray, given: Given | None) -> int:
    if given is None:
        return int(classes.max()) + 1
    return len(np.unique(classes * len(classes) + given.strata))


def _refinement(problem: Problem, n_symbols: int, n_classes: int) -> int | None:
    """How many times as many bins a subset's parts get, if any more."""
    order, width = problem.selection.subsets.shape[1], problem.selection.width
    if order == 1:
        return None
    if width == 2:
        affordable = problem.n_samples // (_SAMPLES_PER_FINER_CELL * n_symbols * n_classes)
        return int(min(max(n_symbols, affordable, 2), FEW_VALUES))
    # Here only doubling keeps the edges, and that may take more cells than the sample can fill.
    cells = (2 * n_symbols) ** (width - width // order)
    return 2 if cells <= max(n_symbols**width, problem.n_samples / n_classes) else None
