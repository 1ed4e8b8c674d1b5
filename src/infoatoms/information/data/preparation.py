"""How `analyze` turns a sample into symbols, and when it refuses a sample as too small."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from infoatoms.errors import InputError
from infoatoms.information.data.binning import discretize, fit_binning
from infoatoms.information.data.subsets import Selection
from infoatoms.information.data.symbols import Symbols, is_whole, symbols_of_blocks

FEWEST_SAMPLES = 16
FEW_VALUES = 16
MOST_SEEN_ONCE = 0.5
_BIN_CHOICES = (4, 3, 2)
_SUBSETS_CHECKED = 16


class TooFewSamplesError(InputError):
    """The sample is too small, for its number of states, to support an estimate."""


class Binned(NamedTuple):
    """Symbols, and in words how they were made."""

    symbols: Symbols
    description: str


def holds_classes(column: np.ndarray) -> bool:
    """Whether a target column is labels: any but floats are, as are whole floats that recur."""
    return column.dtype.kind != "f" or _has_few_whole_values(column, max(FEW_VALUES, len(column) // 10))


def bin_target(blocks: list[np.ndarray], edges: Any, bins: int | None, method: str | None) -> Binned:
    """By default real values get the most bins, up to four, that leave four samples for each joint state."""
    if edges is not None or bins is not None:
        return _bin(blocks, "target", _is_text, edges, bins, None if edges is not None else method)
    for choice in _BIN_CHOICES:
        binned = _bin(blocks, "target", holds_classes, None, choice, method)
        if 4 * binned.symbols.joint()[1] <= len(blocks[0]):
            break
    return binned


def bin_sources(
    blocks: list[np.ndarray], edges: Any, bins: int | None, method: str | None, width: int, n_classes: int
) -> Binned:
    """By default real values get the most bins, up to four, that leave a sample for each cell of a subset.

    Whole numbers may be labels, which bins would merge, so they stay as they are if they too leave one.
    """
    most = max(FEW_VALUES, int((len(blocks[0]) / n_classes) ** (1 / width) + 1e-9))
    is_default = edges is None and bins is None and method is None
    keep: Callable[[np.ndarray], bool] = partial(_is_discrete, most=most) if is_default else _is_text
    if edges is None and bins is None:
        bins = next((choice for choice in _BIN_CHOICES if choice**width * n_classes <= len(blocks[0])), 2)
    return _bin(blocks, "sources", keep, edges, bins, method)


def as_given(blocks: list[np.ndarray], name: str) -> Binned:
    """Each distinct value is a symbol, fractions too."""
    whole = [block if is_whole(block) else discretize(block, method="distinct") for block in blocks]
    return Binned(symbols_of_blocks(whole, name), "symbols as given")


def categories_as_text(data: Any) -> Any:
    """A data frame whose categorical columns will not be binned, even if their categories are numbers."""
    if not hasattr(data, "iloc") or data.ndim != 2 or "category" not in map(str, data.dtypes):
        return data
    return data.apply(lambda column: column.cat.rename_categories(repr) if hasattr(column, "cat") else column)


def require_samples(n_samples: int) -> None:
    """Refuse a handful of rows."""
    if n_samples < FEWEST_SAMPLES:
        raise TooFewSamplesError(
            f"{n_samples} samples cannot support an estimate; at least {FEWEST_SAMPLES} are needed. If these "
            "rows are the whole distribution, as a truth table is, decompose() gives the exact answer."
        )


def require_repeats(sources: Symbols, classes: np.ndarray, selection: Selection) -> None:
    """Refuse a sample in which most rows have a state of the target, or of a subset, to themselves."""
    n_samples = len(classes)
    if (once := _seen_once(classes)) > MOST_SEEN_ONCE * n_samples:
        raise TooFewSamplesError(
            f"{once:,} of the {n_samples:,} samples have a target state that is seen only once, so any "
            "source would seem to predict it. Use fewer target columns or a lower target_bins, record more "
            "samples, or use the measure 'gaussian' on real values."
        )
    subsets = selection.subsets[:: -(-len(selection.subsets) // _SUBSETS_CHECKED)]
    if np.log2(sources.sizes[subsets]).sum(axis=1).max() <= np.log2(MOST_SEEN_ONCE * n_samples):
        return
    once = round(np.mean([_seen_once(sources.joint(subset)[0]) for subset in subsets]))
    if once > MOST_SEEN_ONCE * n_samples:
        raise TooFewSamplesError(
            f"In a subset of {subsets.shape[1]} sources, {once:,} of the {n_samples:,} samples have a joint "
            "state that is seen only once, so it would seem to predict any target. Lower the order, use "
            "fewer bins or smaller groups, record more samples, or use the measure 'gaussian' on real values."
        )


def _seen_once(states: np.ndarray) -> int:
    return int(np.count_nonzero(np.bincount(states) == 1))


def _is_text(column: np.ndarray) -> bool:
    return column.dtype.kind not in "biuf"


def _is_discrete(column: np.ndarray, most: int) -> bool:
    return _is_text(column) or _has_few_whole_values(column, most)


def _has_few_whole_values(column: np.ndarray, most: int) -> bool:
    return is_whole(column) and (
        float(column.max()) - float(column.min()) < most or len(np.unique(column)) <= most
    )


def _bin(
    blocks: list[np.ndarray],
    name: str,
    keep: Callable[[np.ndarray], bool],
    edges: Any,
    bins: int | None,
    method: str | None,
) -> Binned:
    """Bin the columns that `keep` turns down, and take the others as symbols."""
    if edges is not None and not any(map(_is_text, blocks)):
        blocks = blocks if len(blocks) == 1 else [np.hstack(blocks)]  # the edges may be one list per column
    parts, n_binned, binning = [], 0, None
    for block in blocks:
        # A block of few values passes as a whole, which spares a strided pass over each column.
        few = (
            keep is not _is_text
            and block.dtype.kind in "biu"
            and int(block.max()) - int(block.min()) < FEW_VALUES
        )
        kept = [few or keep(column) for column in block.T]
        pieces = [block] if len(set(kept)) == 1 else np.hsplit(block, len(kept))
        for piece, as_it_is in zip(pieces, kept, strict=False):
            if not as_it_is:
                binning = fit_binning(piece, edges, bins=bins, method=method)
                n_binned += piece.shape[1]
            parts.append(piece if as_it_is or binning is None else binning.apply(piece))
    symbols = symbols_of_blocks(parts, name)
    if binning is None:
        return Binned(symbols, "symbols as given")
    others = len(symbols.sizes) - n_binned
    return Binned(symbols, binning.description + (f", but {others} column(s) as given" if others else ""))
