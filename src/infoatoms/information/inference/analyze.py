"""Estimating a decomposition from a sample: the way in for most users."""

from collections.abc import Sequence
from typing import Any

from infoatoms.information.data.given import as_condition
from infoatoms.information.data.preparation import BinOptions
from infoatoms.information.data.sparsity import require_samples
from infoatoms.information.data.subsets import Groups, select
from infoatoms.information.data.tables import (
    column_names,
    read_blocks,
    require_same_index,
    require_same_length,
)
from infoatoms.information.inference.analysis import Analysis, analyses
from infoatoms.information.inference.estimation import estimate
from infoatoms.information.inference.inputs import Method, lagged_rows, rows_of
from infoatoms.information.inference.rebinning import keep_recipe
from infoatoms.information.inference.significance import check_confidence
from infoatoms.information.inference.surrogates import choose_surrogates
from infoatoms.information.kernels.devices import on_device
from infoatoms.information.measures.catalogue import Measure, check_measures
from infoatoms.progress import progress, step


def analyze(
    sources: Any,
    target: Any,
    order: int | None = 2,
    measure: str | Measure = "imin",
    *,
    given: Any = None,
    lag: int = 0,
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
    device: Any = None,
) -> Analysis:
    """Estimate synergy, redundancy, unique and mutual information, in bits, from a sample of any values.

    It bins the data, corrects the bias of a finite sample, and tests whether each quantity is zero. Rows that
    resemble their neighbours are taken as a time series. One source alone gets its mutual information.

    Args:
        sources: (samples, variables) values.
        target: labels or values, with a row for each sample; several columns are one joint variable.
        order, measure, groups, subsets, sample_subsets, device: as for `decompose`.
        given: a possible confound, as labels or values. The decomposition is then the mean of those within
            its values, and the surrogates keep its tie to the target.
        lag: take the target this many rows after the sources, within an episode; before them, if negative.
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
        given=given,
        lag=lag,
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
        device=device,
    )[measure]


@on_device
def analyze_measures(
    sources: Any,
    target: Any,
    order: int | None = 2,
    measures: Sequence[str | Measure] = ("imin", "mmi"),
    *,
    given: Any = None,
    lag: int = 0,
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
    device: Any = None,
) -> dict[str, Analysis]:
    """`analyze` under several measures at once, on the same bins and surrogates."""
    binning = BinOptions(edges, bins, method), BinOptions(target_edges, target_bins, method)
    how, confidence = (
        Method(check_measures(measures), binning, discrete).checked(),
        check_confidence(interval),
    )
    require_same_index(sources=sources, target=target, given=given, episodes=episodes)
    causes, effects = how.read_sources(sources), read_blocks(target, "target")
    conditions = [] if given is None else read_blocks(given, "given")
    require_same_length(sources=len(causes[0]), target=len(effects[0]))
    require_same_length(sources=len(causes[0]), given=len((conditions or causes)[0]))
    choice: dict[str, Any] = {"groups": groups, "subsets": subsets, "sample_subsets": sample_subsets}
    n_columns = sum(block.shape[1] for block in causes)
    selection = select(n_columns, column_names(sources), order, seed=seed, allow_single=True, **choice)
    require_samples(len(effects[0]))
    now, later, episodes = lagged_rows(lag, episodes, len(effects[0]))
    with progress("analyze"):
        causes, effects = [block[now] for block in causes], [block[later] for block in effects]
        with step(0.05):
            condition = as_condition([block[now] for block in conditions], effects) if conditions else None
            sample = how.sample(causes, effects, selection, condition)
        rows = rows_of(sample, episodes, surrogates)
        null = choose_surrogates(surrogates, n_surrogates, rows, sample.classes, block_length, condition)
        with step(0.95):
            found = estimate(sample, rows, null, seed)
    recipe = keep_recipe(sample, rows, surrogates, block_length, seed)
    return analyses(found, sample, rows, null, confidence, recipe)
