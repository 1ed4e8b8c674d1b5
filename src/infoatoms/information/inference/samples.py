"""A user's data, made ready for estimation: binned, or under the Gaussian copula."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from infoatoms.information.data.binning import discretize
from infoatoms.information.data.labels import FEW_VALUES
from infoatoms.information.data.preparation import Binned, BinOptions, as_given, bin_sources, bin_target
from infoatoms.information.data.sparsity import require_repeats
from infoatoms.information.data.subsets import Selection
from infoatoms.information.measures.gaussian_setup import gaussian_problem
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

    `sources` (samples, columns) and `classes` serve to notice time; with `is_quantity`, the classes are bins.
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

    @property
    def has_fitted_edges(self) -> bool:
        return False

    @cached_property
    def n_classes(self) -> int:
        return int(self.classes.max()) + 1

    def half(self, keep: np.ndarray, refits_sources: bool = True) -> Half:
        return Half(self.problem, keep)


@dataclass
class BinnedSample(Sample):
    problem: DiscreteProblem
    causes: Binned
    effects: Binned

    @property
    def has_fitted_edges(self) -> bool:
        return self.causes.has_fitted_edges or self.effects.has_fitted_edges

    @cached_property
    def n_classes(self) -> int:
        return self.problem.n_classes

    def half(self, keep: np.ndarray, refits_sources: bool = True) -> Half:
        """Fitted edges are part of a sample's noise, so each half fits its own."""
        half = self.problem
        if self.effects.has_fitted_edges:
            classes = np.zeros_like(half.classes)
            classes[keep], n_classes = self.effects.refitted(keep).joint()
            half = replace(half, classes=classes, n_classes=n_classes)
        if not (refits_sources and self.causes.has_fitted_edges):
            return Half(half, keep)
        sources = self.causes.refitted(keep).grouped(half.selection.groups)
        return Half(replace(half, sources=sources, classes=half.classes[keep]))


def binned_sample(
    sources: list[np.ndarray],
    target: list[np.ndarray],
    selection: Selection,
    measures: tuple[str, ...],
    options: tuple[BinOptions, BinOptions] | None,
) -> BinnedSample:
    """From checked blocks, with options for the sources and the target. Without any, all are symbols."""
    effects = as_given(target, "target") if options is None else bin_target(target, options[1])
    classes, n_classes = effects.symbols.joint()
    if options is None:
        causes = as_given(sources, "sources")
    else:
        causes = bin_sources(sources, options[0], selection.width, n_classes)
    symbols = causes.symbols.grouped(selection.groups)
    require_repeats(symbols, classes, selection)
    problem = DiscreteProblem(measures, selection, len(classes), symbols, classes, n_classes)
    factor = _refinement(problem, int(causes.symbols.sizes.max()), n_classes) if causes.has_bins else None
    return BinnedSample(
        problem,
        description=f"sources: {causes.description}; target: {effects.description} ({n_classes:,} states)",
        sources=causes.symbols.codes,
        classes=effects.symbols.codes[:, 0].astype(np.int64) if len(effects.symbols.sizes) == 1 else classes,
        is_quantity=effects.has_bins,
        finer=replace(problem, sources=causes.refined(factor).grouped(selection.groups)) if factor else None,
        has_own_bins=options is not None and not options[0].are_default,
        causes=causes,
        effects=effects,
    )


def gaussian_sample(sources: np.ndarray, target: Any, selection: Selection) -> Sample:
    """From checked numbers, and a target as the user gave it."""
    problem = gaussian_problem(sources, target, selection)
    is_quantity, n_levels = len(problem.target) > 0, int(problem.levels.max()) + problem.n_pieces
    is_cut = problem.n_pieces > 1 if is_quantity else n_levels > 1
    factor = _refinement(problem, n_levels, problem.classes.max() + 1) if is_cut else None
    ranked = problem.by_rank or problem
    pieces = f" in {problem.n_pieces} pieces" if problem.n_pieces > 1 else ""
    masses = ", point masses apart" if problem.levels.any() else ""
    kind = "Gaussian copula" if is_quantity else "classes"
    return Sample(
        problem,
        description=f"sources: Gaussian copula{pieces}{masses}; target: {kind}",
        sources=ranked.scores.T,
        classes=discretize(ranked.target.sum(axis=0)).astype(np.int64) if is_quantity else problem.classes,
        is_quantity=is_quantity,
        finer=replace(problem, n_pieces=factor * problem.n_pieces) if factor else None,
        has_own_bins=False,
    )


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
