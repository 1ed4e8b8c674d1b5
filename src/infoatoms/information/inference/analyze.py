"""Estimating a decomposition from a sample: the way in for most users."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

from infoatoms.errors import InputError
from infoatoms.information.data.preparation import (
    as_given,
    bin_sources,
    bin_target,
    categories_as_text,
    require_repeats,
    require_samples,
)
from infoatoms.information.data.subsets import Groups, select
from infoatoms.information.data.tables import as_blocks, column_names, require_same_length
from infoatoms.information.inference.analysis import Analysis
from infoatoms.information.inference.estimation import infer
from infoatoms.information.inference.surrogates import as_episodes, choose_surrogates
from infoatoms.information.measures.catalogue import GAUSSIAN, check_measures
from infoatoms.information.measures.gaussian import gaussian_problem
from infoatoms.information.measures.problems import DiscreteProblem, Problem


def analyze(
    sources: Any, target: Any, order: int | None = 2, measure: str = "imin", **options: Any
) -> Analysis:
    """Estimate synergy, redundancy, unique and mutual information, in bits, from a sample of any values.

    It bins the data, corrects the bias of a finite sample, and tests each quantity against surrogates in
    which the target is reordered. Rows are taken as independent unless `episodes` is given.

    Args:
        sources: (samples, variables) values.
        target: labels or values, with a row for each sample; several columns are one joint variable.
        order, measure, groups, subsets, sample_subsets: as for `decompose`.
        episodes: an episode id for each row of a time series; rows of one episode are in time order.
        edges, bins, method: the sources' binning, as for `discretize`. By default text, categories and whole
            numbers with few enough values stay as they are, and other columns get two to four quantile bins.
        target_edges, target_bins: the target's binning. By default labels stay as they are.
        discrete: take both sides as symbols, whatever their number of values.
        surrogates: "permutation"; within episodes, "shift" (their default), "circular" or "blocks" (of
            `block_length`); or your own row orders, as an array or a function of a NumPy generator.
        n_surrogates: how many to draw (default 200).
        interval: a confidence level such as 0.95, to get intervals.
        seed: fixes everything random.

    Raises:
        TooFewSamplesError: if most samples show a state that no other sample shows.

    >>> import numpy as np
    >>> x = np.random.default_rng(0).normal(size=(2000, 2))
    >>> result = analyze(x, (x[:, 0] > 0) ^ (x[:, 1] > 0))
    >>> result.synergy.value > 0.8, result.synergy.p_value < 0.01
    (True, True)
    """
    return analyze_measures(sources, target, order, (measure,), **options)[measure]


def analyze_measures(
    sources: Any,
    target: Any,
    order: int | None = 2,
    measures: Sequence[str] = ("imin", "mmi"),
    *,
    groups: Groups | None = None,
    subsets: Any = None,
    sample_subsets: int | None = None,
    edges: Any = None,
    bins: int | None = None,
    method: str | None = None,
    target_edges: Any = None,
    target_bins: int | None = None,
    discrete: bool = False,
    episodes: Any = None,
    surrogates: Any = None,
    n_surrogates: int = 200,
    block_length: int | None = None,
    interval: float | None = None,
    seed: int = 0,
) -> dict[str, Analysis]:
    """`analyze` under several measures at once, on the same bins and surrogates."""
    measures, confidence = check_measures(measures), _confidence(interval)
    choice = {"groups": groups, "subsets": subsets, "sample_subsets": sample_subsets, "seed": seed}
    binning = (edges, bins, method, target_edges, target_bins)
    if (discrete or GAUSSIAN in measures) and any(setting is not None for setting in binning):
        raise InputError(
            "Nothing is binned with discrete=True or the measure 'gaussian'; drop the binning options."
        )
    problem: Problem
    if GAUSSIAN in measures:
        problem = gaussian = gaussian_problem(sources, target, order, **choice)
        require_samples(problem.n_samples)
        coded = gaussian.target
        description = (
            f"sources: Gaussian copula; target: {'classes' if coded.ndim == 1 else 'Gaussian copula'}"
        )
    else:
        problem, description = _binned_problem(
            sources, target, order, measures, choice, None if discrete else binning
        )
        coded = problem.classes
    timeline = as_episodes(episodes, problem.n_samples)
    null = choose_surrogates(surrogates, n_surrogates, timeline, episodes is not None, coded, block_length)
    return infer(
        problem, null, None if null.name == "permutation" else timeline, confidence, description, seed
    )


def _binned_problem(
    sources: Any,
    target: Any,
    order: int | None,
    measures: tuple[str, ...],
    choice: dict[str, Any],
    binning: Any,
) -> tuple[DiscreteProblem, str]:
    """The problem, and how it was binned. Without `binning`, both sides are symbols."""
    source_blocks = as_blocks(categories_as_text(sources), "sources")
    target_blocks = as_blocks(target, "target")
    require_same_length(sources=len(source_blocks[0]), target=len(target_blocks[0]))
    selection = select(sum(block.shape[1] for block in source_blocks), column_names(sources), order, **choice)
    require_samples(len(target_blocks[0]))
    if binning is None:
        effects = as_given(target_blocks, "target")
        classes, n_classes = effects.symbols.joint()
        causes = as_given(source_blocks, "sources")
    else:
        edges, bins, method, target_edges, target_bins = binning
        effects = bin_target(target_blocks, target_edges, target_bins, method)
        classes, n_classes = effects.symbols.joint()
        causes = bin_sources(source_blocks, edges, bins, method, selection.width, n_classes)
    symbols = causes.symbols.grouped(selection.groups)
    require_repeats(symbols, classes, selection)
    description = f"sources: {causes.description}; target: {effects.description} ({n_classes:,} states)"
    return DiscreteProblem(measures, selection, len(classes), symbols, classes, n_classes), description


def _confidence(interval: Any) -> float | None:
    if interval is None or isinstance(interval, bool):
        return 0.95 if interval else None
    if not isinstance(interval, Real) or not 0 < float(interval) < 1:
        raise InputError(f"interval is a confidence level between 0 and 1, such as 0.95, not {interval!r}.")
    return float(interval)
