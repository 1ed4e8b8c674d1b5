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

    Parameters
    ----------
    sources
        (samples, variables) values of any kind: an array, a tensor, a data frame or nested lists. A data
        frame's columns give the sources their names.
    target
        Labels or values, with a row for each sample. Several columns are one joint variable.
    order
        The number of sources in a subset. Every subset of this size is decomposed; None takes all sources
        at once.
    measure
        The measure of redundancy: "imin", "mmi", "broja", "ccs", "sx", or a `Measure` of your own, which
        all count symbols; or "gaussian", which takes real values under the Gaussian copula.
    given
        A possible confound, as labels or values, with a row for each sample and one or more columns. The
        result is then the mean of the decompositions within its values, by their shares of the rows.
    lag
        Take the target this many rows after the sources, within an episode; before them, if negative.
        `given` is taken with the sources.
    groups
        The columns of each source, as a list of lists or as a mapping from the source's name. By default
        each column is a source.
    subsets
        The tuples of source numbers to decompose, in place of all those of the given order.
    sample_subsets
        Decompose only this many subsets, drawn at random.
    edges
        Fixed, increasing bin edges for the sources: one list for all columns, or one for each.
    bins
        The number of bins for each numeric column of the sources. By default text and categories stay as
        they are. So do numbers with at most 16 values, or with more if that leaves a sample for each cell
        of a subset's table; fractions must also recur. Other columns get four bins if that leaves a sample
        for each cell, and otherwise two.
    method
        How bins are fitted, on both sides: "quantile" (equally full; the default), "uniform" (equally wide)
        or "distinct" (a symbol for each value).
    target_edges
        Fixed bin edges for the target.
    target_bins
        The number of bins for each numeric column of the target. By default text, categories and whole
        numbers are classes. So are recurring fractions, unless they look like a rounded quantity or like
        one measured once a trial. Other columns get four bins if that leaves four samples for each joint
        state, and otherwise two. Whole numbers that mostly occur once are binned too, but integers without
        a bell shape may be ids, and are refused.
    discrete
        Take the sources and the target as symbols, whatever their number of values.
    episodes
        An episode or trial id for each row of a time series. The rows of one episode are in time order, and
        episodes may differ in length.
    surrogates
        How the target is reordered to find what chance gives. By default this follows from the rows.

        - "permutation" shuffles it, and declares the rows independent. The other names declare a series.
        - "episode" reads it from another episode, shifted in time. This is the default for several.
        - "shift" moves it in time within each episode, and is the default for one. What runs off the end
          comes round from the start or, half of the time, back from the end.
        - "circular" only ever rotates it. The seam breaks the autocorrelation, so short episodes give too
          many false alarms.
        - "blocks" shifts it, and then shuffles it in blocks.
        - An array of row orders, or a function from a NumPy generator to one order, reorders it as you say.

        The last four test only for information beyond what their reordering keeps. Under the named ones, a
        target that is constant in every episode is always exchanged between episodes.
    n_surrogates
        How many surrogates to draw. The p-value of a mean is at least 1 / (1 + n_surrogates).
    block_length
        The rows in a block of "blocks" surrogates. By default a fifth of the episode.
    interval
        A confidence level such as 0.95, to get intervals.
    seed
        Fixes everything random.
    device
        "cuda", "cuda:1" or a `torch.device`, to count pairs and take covariances there. By default tensors
        on a GPU use it, and all else the CPU.

    Returns
    -------
    Analysis
        An `Estimate` of each quantity's mean over the subsets, and each subset's and source's values.

    Raises
    ------
    TooFewSamplesError
        For fewer than 16 samples, or if over half of them show a state of the target, or of a subset, that
        no other sample shows.

    See Also
    --------
    decompose : The exact values of rows that are a whole distribution.
    compare : Whether one result is above another.

    Notes
    -----
    **Halves.** The sample is dealt into 16 blocks: at random, by whole episodes, or as stretches of time (8
    or 4 for a short, slow series). Fifteen orthogonal splits of the blocks give 30 halves, each binned
    afresh, whose differences give the standard error.

    **Bias.** Entropies use a digamma estimator, adjusted for cells that expect less than one sample;
    "gaussian" uses the known bias of a Gaussian entropy. The bias from taking a minimum, and from rows that
    repeat their neighbours, is extrapolated from the halves. What the surrogates still show is subtracted, as
    far as the data's table is as thin as theirs, unless it is far more than bias could be.

    **Tests.** Mutual information is tested against the surrogates. An atom must pass that test and its own,
    which compares the least value that its bias leaves open with the standard error, by Student's t.
    Intervals span the doubt about each correction, Student's interval, the noise of fitted edges, and one
    event too rare to have been seen.

    **The same resolution.** A noisy copy of a unit restores some of what bins took from that unit, which is
    no synergy. So a pair in four bins each must beat its better source in sixteen, or in up to 64 in a large
    sample. The parts of a larger subset get twice the bins, if the sample can fill them. Where finer bins
    clearly add to the best part, `value` counts that as redundant or unique, unless you chose the sources'
    bins. The interval spans both readings.

    **Many subsets.** Beyond eight subsets for each source, the surrogates and the 30 halves see a sample of
    four for each source (two for "broja"), and the noisiest few. Every subset gets six halves (four beyond
    128 sources), and a chance level fitted from those of its members.

    **Time series.** A series that is long against its memory is shifted in up to 16 stretches, so that a
    periodic target falls out of step. Where the sources jump whenever the target changes, as between unmarked
    trials, surrogates change only there.

    **Confounds.** Quantile bins are fitted within each value of `given`, and surrogates exchange rows only
    there. Whole numbers are labels, unless they thin out as a measurement does. A real quantity is cut into
    about the cube root of the number of samples in ranges, and within each its linear effect is taken from
    the columns that follow it and have no point masses; of several quantities, their quadratic effect too, if
    the range has eight rows for each term. Surrogates exchange a row only among its 8 to 16 nearest
    neighbours, and so keep what the ranges leave of the confound. For several real columns, neighbours are
    rows with a like prediction of the target, by the best of a linear, a quadratic and a local regression, or
    by a spline of the raw values if that orders a real target far better. A column that is a function of one
    quantity or of that prediction, with less noise than its curve varies among such neighbours, is taken as
    constant. In a time series, episodes are exchanged with others that have the same `given`; if it changes
    within episodes, the target's quantile within its value is shifted in time. There, and for a real
    quantity, the mutual information must also pass its own test, as atoms do.

    Examples
    --------
    Neither source tells anything alone about whether their signs differ.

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
    """Run `analyze` under several measures at once, on the same bins and surrogates.

    Parameters
    ----------
    sources, target, order
        As for `analyze`.
    measures
        The measures of redundancy. "gaussian" cannot be combined with those that count symbols.
    given, lag, groups, subsets, sample_subsets, edges, bins, method, target_edges, target_bins, discrete
        As for `analyze`.
    episodes, surrogates, n_surrogates, block_length, interval, seed, device
        As for `analyze`.

    Returns
    -------
    dict of str to Analysis
        The result under each measure, by its name.

    Examples
    --------
    >>> import numpy as np
    >>> x = np.random.default_rng(0).integers(2, size=(1000, 2))
    >>> results = analyze_measures(x, x[:, 0] ^ x[:, 1])
    >>> {measure: round(result.synergy.value, 1) for measure, result in results.items()}
    {'imin': 1.0, 'mmi': 1.0}
    """
    binning = BinOptions(edges, bins, method), BinOptions(target_edges, target_bins, method)
    how = Method(check_measures(measures), binning, discrete).checked()
    confidence = check_confidence(interval)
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
