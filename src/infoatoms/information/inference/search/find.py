"""Searching one half of a sample for the most synergistic or redundant group, and judging it on the other."""

from dataclasses import replace
from typing import Any

import numpy as np

from infoatoms.errors import InputError
from infoatoms.information.data.preparation import BinOptions
from infoatoms.information.data.sparsity import FEWEST_SAMPLES, TooFewSamplesError
from infoatoms.information.data.subsets import Selection, select
from infoatoms.information.data.tables import (
    column_names,
    read_blocks,
    require_count,
    require_same_index,
)
from infoatoms.information.inference.analyze import analyze
from infoatoms.information.inference.estimates import Estimates
from infoatoms.information.inference.interactions.analyze import analyze_interactions
from infoatoms.information.inference.interactions.independence import check_surrogates
from infoatoms.information.inference.search.choice import Choice, Request
from infoatoms.information.inference.search.result import Group
from infoatoms.information.inference.significance import check_confidence
from infoatoms.information.inference.surrogates import MAX_SURROGATES
from infoatoms.information.kernels.devices import on_device
from infoatoms.information.measures.interactions import O_INFORMATION
from infoatoms.progress import progress, step

MAX_SIZE = 64
MAX_SOURCES = 8_192  # every pair is tried
_GROUPS_CHECKED = 16


@on_device
def search(
    sources: Any,
    target: Any = None,
    size: int = 3,
    by: str = "synergy",
    *,
    measure: str | None = None,
    edges: Any = None,
    bins: int | None = None,
    method: str | None = None,
    target_edges: Any = None,
    target_bins: int | None = None,
    discrete: bool = False,
    episodes: Any = None,
    surrogates: str | None = None,
    n_surrogates: int = 200,
    interval: float | None = None,
    seed: int = 0,
    device: Any = None,
) -> Group:
    """Find the most synergistic or redundant group of `size` sources, and test it on rows it did not see.

    Half the rows serve the search. The other half gives the value and the p-value, so the choice among so
    many groups inflates neither.

    Parameters
    ----------
    sources
        (samples, variables) real values or symbols, with at least 48 samples and up to 8,192 variables.
    target
        Labels or values, with a row for each sample. Without one, groups go by their O-information.
    size
        How many sources the group has: up to 64, and at least 2 with a target or 3 without.
    by
        "synergy" (what only the whole group tells, or the lowest O-information) or "redundancy" (what every
        member tells, or the highest).
    measure
        "imin", "mmi" (both with a target only) or "gaussian". By default symbols are counted, and real
        values are taken under the copula. With a target, real values, and counts too many for a table, are
        searched in both ways, and the better group is judged.
    edges, bins, method, target_edges, target_bins, discrete
        As for `analyze`.
    episodes, surrogates, n_surrogates, interval
        As for `analyze_interactions`.
    seed
        Fixes the split and the search.
    device
        As for `analyze`.

    Returns
    -------
    Group
        The group's `sources`, with their held-out `value` in bits, `p_value` and `interval`.

    Notes
    -----
    Both halves get about the same classes. A time series is split by whole episodes, or by long stretches
    with a gap between them.

    The search tries every group of the largest size that has up to 1.4 million (200,000 under the copula), on
    as few as 500 rows. It grows the best by one member or by another group, anneals them, and ends with the
    best single swaps. Redundancy about a target shows in each member, and needs no such scan.

    Examples
    --------
    >>> import numpy as np
    >>> x = np.random.default_rng(0).normal(size=(1000, 30))
    >>> group = search(x[:, 1:], x[:, 0] + x[:, 5:9].sum(axis=1), size=4, measure="gaussian")
    >>> group.sources, round(group.value, 1), group.p_value < 0.01
    ((4, 5, 6, 7), 0.5, True)
    """
    inference = {
        "surrogates": check_surrogates(surrogates),
        "n_surrogates": require_count(n_surrogates, "n_surrogates", 1, MAX_SURROGATES),
        "interval": check_confidence(interval),
        "seed": seed,
    }
    require_same_index(sources=sources, target=target, episodes=episodes)
    blocks, names = read_blocks(sources, "sources"), column_names(sources)
    effects = None if target is None else read_blocks(target, "target")
    selection = _some_groups(blocks, size, 3 if target is None else 2, seed)
    binning = BinOptions(edges, bins, method), BinOptions(target_edges, target_bins, method)
    request = Request(blocks, effects, selection, by, measure, *binning, discrete, episodes, surrogates)
    with progress("search"):
        with step(0.9):
            choice = request.choose(np.random.default_rng(seed))
        analysis = _judge(request, choice, inference)
    columns = tuple(choice.found.members.tolist())
    return Group(
        sources=columns if names is None else tuple(names[column] for column in columns),
        columns=columns,
        by=by,
        quantity=O_INFORMATION if target is None else by,
        analysis=analysis,
        held_out=np.flatnonzero(choice.is_held),
        n_sources=selection.n_sources,
        scanned=choice.found.scanned,
    )


def _some_groups(blocks: list[np.ndarray], size: int, smallest: int, seed: int) -> Selection:
    """A few groups, which stand for all where the sample must be large enough."""
    n_sources = sum(block.shape[1] for block in blocks)
    if not smallest <= n_sources <= MAX_SOURCES:
        raise InputError(
            f"This search takes {smallest} to {MAX_SOURCES:,} sources as columns, not {n_sources:,}."
        )
    size = require_count(size, "size", smallest, min(n_sources, MAX_SIZE))
    if len(blocks[0]) < 3 * FEWEST_SAMPLES:
        raise TooFewSamplesError(
            f"{len(blocks[0])} samples are too few to split; a search needs {3 * FEWEST_SAMPLES} or more."
        )
    return select(n_sources, None, size, sample_subsets=_GROUPS_CHECKED, seed=seed)


def _judge(request: Request, choice: Choice, inference: dict[str, Any]) -> Estimates:
    """Analyse the held-out rows, in the episodes that the whole sample was found to have."""
    options, episodes = choice.options | inference, choice.rows.episodes
    if episodes is None:
        held = np.flatnonzero(choice.is_held)
    else:
        is_held, numbers = choice.is_held[episodes.rows], np.arange(len(episodes.lengths))
        held, options["episodes"] = episodes.rows[is_held], numbers.repeat(episodes.lengths)[is_held]
    group = _table_of(choice.sources, held, choice.found.members)
    if request.target is None:
        return replace(analyze_interactions(group, None, **options), binning=choice.description)
    return analyze(group, _table_of(request.target, held), None, **options)


def _table_of(blocks: list[np.ndarray], rows: np.ndarray, columns: Any = slice(None)) -> np.ndarray:
    """Some rows and columns of blocks as one array, in which each column keeps its kind."""
    if len(blocks) == 1:
        return blocks[0][:, columns][rows]
    return np.hstack([block[rows].astype(object) for block in blocks])[:, columns]
