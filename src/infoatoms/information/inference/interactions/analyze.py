"""Estimating from a sample how groups of variables depend on each other, with no target."""

from math import comb
from typing import Any

import numpy as np

from infoatoms.information.data.preparation import BinOptions
from infoatoms.information.data.sparsity import require_samples
from infoatoms.information.data.subsets import select
from infoatoms.information.data.tables import (
    column_names,
    read_blocks,
    require_count,
    require_same_index,
)
from infoatoms.information.inference.interactions.evidence import examine
from infoatoms.information.inference.interactions.independence import (
    Independence,
    check_surrogates,
    rows_without_target,
)
from infoatoms.information.inference.interactions.result import Interactions
from infoatoms.information.inference.significance import check_confidence
from infoatoms.information.inference.surrogates import MAX_SURROGATES
from infoatoms.information.kernels.devices import on_device
from infoatoms.information.measures.interactions import INTERACTIONS, as_variables
from infoatoms.progress import progress


@on_device
def analyze_interactions(
    variables: Any,
    order: int | None = 3,
    measure: str | None = None,
    *,
    subsets: Any = None,
    sample_subsets: int | None = None,
    edges: Any = None,
    bins: int | None = None,
    method: str | None = None,
    discrete: bool = False,
    episodes: Any = None,
    surrogates: str | None = None,
    n_surrogates: int = 200,
    interval: float | None = None,
    seed: int = 0,
    device: Any = None,
) -> Interactions:
    """Estimate the O-information, S-information, total and dual total correlation of subsets, in bits.

    The O-information is positive where redundancy dominates, and negative where synergy does. The other three
    measure any dependence. It corrects the bias of a finite sample, and tests whether each quantity is zero.
    Rows that resemble their neighbours are taken as a time series.

    Parameters
    ----------
    variables
        (samples, variables) real values or symbols.
    order
        How many variables a subset has; None for all of them.
    measure
        "gaussian" takes any numbers under the Gaussian copula, in which ties share their mean rank. By
        default the copula is used if there is no text and most columns are real. Otherwise symbols are
        counted, and any real columns are binned.
    subsets, sample_subsets
        As for `analyze`.
    edges, bins, method
        Bin the values as `discretize` does, and count them. Unlike the copula, that sees dependence which
        is not monotonic.
    discrete
        Take the values as symbols, whatever their number.
    episodes
        An episode or trial id for each row of a time series. The rows of one episode are in time order.
    surrogates
        How each variable is reordered, by itself, to find chance. "permutation" also declares the rows
        independent. "episode" (the default for several), "shift" (for one) and "circular" declare them a
        series, in which each variable keeps its own dynamics.
    n_surrogates, interval, seed, device
        As for `analyze`.

    Returns
    -------
    Interactions
        An `Estimate` of each quantity's mean over the subsets, and each subset's and variable's values.

    Raises
    ------
    TooFewSamplesError
        If most samples show a joint state that no other sample shows.

    Notes
    -----
    The quantities are those of Rosas et al. (2019). A constant adds nothing to them. Duplicates would share
    infinitely many bits under the copula, so their subsets get the noise of one stray sample.

    The copula's bias is known exactly, and counts use the entropy estimator of `analyze`. What is left in a
    series or in thin tables is taken from the surrogates.

    The three unsigned quantities share one test, of the total correlation against its surrogates. For all
    subsets of untied, independent rows, these are drawn in closed form. The O-information must also stand
    clear of zero by the noise of half-samples. Of many subsets, ten for each variable show that noise.

    Single subsets are tested when `significant` first asks. Each is scored against 60 or more surrogates, and
    the score is ranked among those of all subsets' surrogates, so p-values reach far below 1 / n_surrogates.
    The O-information also needs Student's test on up to 64 blocks of rows.

    Examples
    --------
    >>> import numpy as np
    >>> x = np.random.default_rng(0).normal(size=(2000, 6))
    >>> x[:, 5] += x[:, 0] + x[:, 1]
    >>> found = analyze_interactions(x).significant("o_information")
    >>> found.sources.tolist(), found.value.round(1).tolist()
    ([(0, 1, 5)], [-0.2])
    """
    confidence = check_confidence(interval)
    n_surrogates = require_count(n_surrogates, "n_surrogates", 1, MAX_SURROGATES)
    check_surrogates(surrogates)
    require_same_index(variables=variables, episodes=episodes)
    blocks = read_blocks(variables, "variables")
    n_variables, names = sum(block.shape[1] for block in blocks), column_names(variables)
    selection = select(n_variables, names, order, subsets=subsets, sample_subsets=sample_subsets, seed=seed)
    require_samples(len(blocks[0]))
    prepared = as_variables(blocks, selection, measure, BinOptions(edges, bins, method), discrete)
    rows = rows_without_target(prepared, episodes, surrogates)
    independence = Independence(prepared, selection.subsets, rows, surrogates, n_surrogates)
    is_complete = subsets is None and len(selection.subsets) == comb(n_variables, selection.width)
    with progress("analyze_interactions"):
        evidence = examine(independence, is_complete, np.random.default_rng(seed))
    return Interactions(
        **{quantity: evidence.estimate(quantity, confidence) for quantity in INTERACTIONS},
        subsets=selection.subsets,
        names=names,
        n_variables=n_variables,
        n_samples=rows.n_samples,
        binning=prepared.description,
        rows=rows.description,
        surrogates=evidence.chance.name,
        n_surrogates=n_surrogates,
        confidence=confidence,
        seed=seed,
        _corrected=evidence.corrected,
        _plugin=evidence.plugin,
        _independence=independence,
    )
