"""Estimating a decomposition from a sample: the way in for most users."""

from collections.abc import Sequence
from typing import Any

from infoatoms.errors import InputError
from infoatoms.information.data.preparation import BinOptions
from infoatoms.information.data.sparsity import require_samples
from infoatoms.information.data.subsets import Groups, select
from infoatoms.information.data.tables import (
    as_blocks,
    as_numbers,
    categories_as_text,
    column_names,
    require_same_index,
    require_same_length,
)
from infoatoms.information.inference.analysis import Analysis, analyses
from infoatoms.information.inference.dependence import find_rows
from infoatoms.information.inference.samples import binned_sample, gaussian_sample
from infoatoms.information.inference.significance import check_confidence
from infoatoms.information.inference.surrogates import choose_surrogates
from infoatoms.information.measures.catalogue import GAUSSIAN, Measure, check_measures
from infoatoms.progress import progress


def analyze(
    sources: Any,
    target: Any,
    order: int | None = 2,
    measure: str | Measure = "imin",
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
) -> Analysis:
    """Estimate synergy, redundancy, unique and mutual information, in bits, from a sample of any values.

    It bins the data, corrects the bias of a finite sample, and tests whether each quantity is zero. Rows that
    resemble their neighbours are taken as a time series. One source alone gets its mutual information.

    Args:
        sources: (samples, variables) values.
        target: labels or values, with a row for each sample; several columns are one joint variable.
        order, measure, groups, subsets, sample_subsets: as for `decompose`.
        edges, bins, method: the sources' binning, as for `discretize`. By default text, categories and
            numbers with few values stay as they are, and other columns get two or four quantile bins.
        target_edges, target_bins: the target's binning. By default labels stay as they are.
        discrete: take both sides as symbols, whatever their number of values.
        episodes: an episode or trial id for each row of a time series; rows of one episode are in time order.
        surrogates: how the target is reordered to find chance. "permutation" also declares the rows
            independent. "episode" (the default for several), "shift" (for one), "circular" and "blocks" (of
            `block_length`) declare them a series. Or your own row orders, as an array or a function of a
            NumPy generator.
        n_surrogates: how many to draw. No p-value is below 1 / (1 + n_surrogates).
        interval: a confidence level such as 0.95, to get intervals.
        seed: fixes everything random.

    Returns:
        An `Estimate` of each quantity's mean over the subsets, and each subset's values.

    Raises:
        TooFewSamplesError: if most samples show a state that no other sample shows.

    >>> import numpy as np
    >>> x = np.random.default_rng(0).normal(size=(2000, 2))
    >>> result = analyze(x, (x[:, 0] > 0) ^ (x[:, 1] > 0))
    >>> result.synergy.value > 0.8, result.synergy.p_value < 0.01, result.redundancy.p_value > 0.05
    (True, True, True)
    """
    (measure,) = check_measures(measure)
    return analyze_measures(
        sources,
        target,
        order,
        (measure,),
        groups=groups,
        subsets=subsets,
        sample_subsets=sample_subsets,
        edges=edges,
        bins=bins,
        method=method,
        target_edges=target_edges,
        target_bins=target_bins,
        discrete=discrete,
        episodes=episodes,
        surrogates=surrogates,
        n_surrogates=n_surrogates,
        block_length=block_length,
        interval=interval,
        seed=seed,
    )[measure]


def analyze_measures(
    sources: Any,
    target: Any,
    order: int | None = 2,
    measures: Sequence[str | Measure] = ("imin", "mmi"),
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
    names, confidence = check_measures(measures), check_confidence(interval)
    binning = BinOptions(edges, bins, method), BinOptions(target_edges, target_bins, method)
    if (discrete or GAUSSIAN in names) and not all(options.are_default for options in binning):
        raise InputError(
            "Nothing is binned with discrete=True or the measure 'gaussian'; drop the binning options."
        )
    require_same_index(sources=sources, target=target, episodes=episodes)
    causes = (
        [as_numbers(sources, "sources")]
        if GAUSSIAN in names
        else as_blocks(categories_as_text(sources), "sources")
    )
    effects = as_blocks(categories_as_text(target), "target")
    require_same_length(sources=len(causes[0]), target=len(effects[0]))
    choice: dict[str, Any] = {"groups": groups, "subsets": subsets, "sample_subsets": sample_subsets}
    n_columns = sum(block.shape[1] for block in causes)
    selection = select(n_columns, column_names(sources), order, seed=seed, allow_single=True, **choice)
    require_samples(len(effects[0]))
    if GAUSSIAN in names:
        sample = gaussian_sample(causes[0], target, selection)
    else:
        sample = binned_sample(causes, effects, selection, names, None if discrete else binning)
    rows = find_rows(sample.sources, sample.classes, sample.is_quantity, episodes, surrogates)
    null = choose_surrogates(surrogates, n_surrogates, rows, sample.classes, block_length)
    with progress("analyze"):
        return analyses(sample, rows, null, confidence, seed)
