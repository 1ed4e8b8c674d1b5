"""How `analyze` turns a sample into symbols."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from infoatoms.information.data.binning import MAX_BINS, Binning, discretize, fit_binning
from infoatoms.information.data.labels import FEW_VALUES, holds_classes, holds_symbols, is_text
from infoatoms.information.data.symbols import Symbols, is_whole, symbols_of_bins, symbols_of_blocks
from infoatoms.information.data.tables import as_numbers

# The finer choice keeps the coarser one's edge, so a larger sample never sees less.
_FINE, _COARSE = 4, 2
_SAMPLES_PER_TARGET_STATE = 4

# Replaces (samples, columns) values by others, whose quantiles are to be the bins.
Ranking = Callable[[np.ndarray], np.ndarray]


class BinOptions(NamedTuple):
    """The user's choice of bins, as for `fit_binning`."""

    edges: Any = None
    bins: int | None = None
    method: str | None = None

    @property
    def are_default(self) -> bool:
        return all(option is None for option in self)

    @property
    def are_quantiles(self) -> bool:
        return self.edges is None and self.method in (None, "quantile")

    @property
    def key(self) -> str:
        """The same for options that bin alike."""
        edges = None if self.edges is None else self.fit(np.zeros(1)).edges
        return repr((edges, self.bins, self.method))

    def fit(self, values: np.ndarray) -> Binning:
        return fit_binning(values, self.edges, bins=self.bins, method=self.method)


class Binned(NamedTuple):
    """Symbols, and what made them: each piece is some columns and their binning, or None for symbols."""

    symbols: Symbols
    description: str
    pieces: list[tuple[np.ndarray, Binning | None]]
    options: BinOptions
    most_numbers_kept: int = 0  # in a column that was not binned, though it might have been

    @property
    def has_bins(self) -> bool:
        return any(binning is not None for _, binning in self.pieces)

    @property
    def has_fitted_edges(self) -> bool:
        return self.has_bins and self.options.edges is None

    @property
    def n_bins(self) -> int:
        """How many were asked of each column, or 0 if none were fitted."""
        return (self.options.bins or 0) if self.has_fitted_edges else 0

    def condensed(self, fine: Symbols) -> "Binned":
        """The same, with the numbers of some `fine` bins in place of the values. Only zeros stay zero."""
        pieces, first = [], 0
        for values, binning in self.pieces:
            codes, first = fine.codes[:, first : first + values.shape[1]], first + values.shape[1]
            if binning is not None:
                starts_at_zero = np.array([edges[:1].tolist() == [0] for edges in binning.unit_edges(values)])
                is_lifted = ~(starts_at_zero & (values.min(axis=0) == 0))
                values = np.add(codes, is_lifted, dtype=np.min_scalar_type(fine.sizes.max()))
            pieces.append((values, binning))
        return self._replace(pieces=pieces)

    def rebinned(self, bins: int) -> "Binned":
        """With at most so many bins."""
        if not (self.n_bins and self.options.are_quantiles):
            return self
        return _bin_pieces(
            [(values, fitted is None) for values, fitted in self.pieces], self.options._replace(bins=bins)
        )

    def refitted(self, keep: np.ndarray) -> Symbols:
        """The symbols that the rows in `keep` would get as a sample of their own."""
        if not self.has_fitted_edges:
            return Symbols(self.symbols.codes.compress(keep, axis=0), self.symbols.sizes)
        kept = ((values.compress(keep, axis=0), binning) for values, binning in self.pieces)
        parts = [rows if binning is None else self.options.fit(rows).digitize(rows) for rows, binning in kept]
        return symbols_of_blocks(parts, "sample")

    def refined(self, factor: int) -> Symbols:
        """The symbols with `factor` times as many bins, which keep the present edges."""
        parts = []
        for values, binning in self.pieces:
            if binning is not None:
                bins = min(factor * max(max(map(len, binning.edges)) + 1, self.options.bins or 2), MAX_BINS)
                edges = zip(fit_binning(values, bins=bins).edges, binning.unit_edges(values), strict=True)
                values = Binning(tuple(np.union1d(*both) for both in edges), "").digitize(values)
            parts.append(values)
        return symbols_of_bins(parts)


def bin_target(blocks: list[np.ndarray], options: BinOptions, ranking: Ranking | None = None) -> Binned:
    """By default real values get four bins if that leaves four samples for each joint state, or else two."""
    if options.edges is not None:
        return _bin(blocks, "target", is_text, options._replace(method=None))
    if options.bins is not None:
        return _bin(blocks, "target", is_text, options, ranking)
    fine = _bin(blocks, "target", holds_classes, options._replace(bins=_FINE), ranking)
    if not fine.has_bins or _SAMPLES_PER_TARGET_STATE * fine.symbols.joint()[1] <= len(blocks[0]):
        return fine
    return _bin(blocks, "target", holds_classes, options._replace(bins=_COARSE), ranking)


def bin_sources(
    blocks: list[np.ndarray], options: BinOptions, width: int, n_classes: int, ranking: Ranking | None = None
) -> Binned:
    """By default real values get four bins if that leaves a sample for each cell of a subset, or else two.

    Numbers that may be labels, which bins would merge, stay as they are if they too leave one.
    """
    n_samples = len(blocks[0])
    most = int((n_samples / n_classes) ** (1 / max(width, 2)) + 1e-9)
    keep: Callable[[np.ndarray], bool] = partial(holds_symbols, most=most) if options.are_default else is_text
    if options.edges is None and options.bins is None:
        is_ample = _FINE**width * n_classes <= n_samples
        options = options._replace(bins=_FINE if is_ample else _COARSE)
    return _bin(blocks, "sources", keep, options, ranking)


def as_given(blocks: list[np.ndarray], name: str) -> Binned:
    """Each distinct value is a symbol, fractions too."""
    symbols = symbols_of_blocks([_as_whole(block) for block in blocks], name)
    return Binned(symbols, "symbols as given", [], BinOptions())


def _as_whole(block: np.ndarray) -> np.ndarray:
    return block if is_whole(block) else discretize(block, method="distinct")


def _bin(
    blocks: list[np.ndarray],
    name: str,
    keep: Callable[[np.ndarray], bool],
    options: BinOptions,
    ranking: Ranking | None = None,
) -> Binned:
    """Bin the columns that `keep` turns down, and take the others as symbols."""
    if options.edges is not None and not any(map(is_text, blocks)):
        blocks = blocks if len(blocks) == 1 else [np.hstack(blocks)]  # the edges may be one list per column
    split = [piece for block in blocks for piece in _split(block, keep)]
    if ranking is not None and options.are_quantiles:
        split = [
            (values if is_kept else ranking(as_numbers(values, name)), is_kept) for values, is_kept in split
        ]
    binned = as_given(blocks, name) if all(is_kept for _, is_kept in split) else _bin_pieces(split, options)
    are_numbers = [np.full(values.shape[1], is_kept and not is_text(values)) for values, is_kept in split]
    return binned._replace(
        most_numbers_kept=int(binned.symbols.sizes[np.concatenate(are_numbers)].max(initial=0))
    )


def _bin_pieces(split: list[tuple[np.ndarray, bool]], options: BinOptions) -> Binned:
    pieces: list[tuple[np.ndarray, Binning | None]] = [
        (as_given([values], "sample").symbols.codes, None) if is_kept else (values, options.fit(values))
        for values, is_kept in split
    ]
    parts = [values if binning is None else binning.digitize(values) for values, binning in pieces]
    description = max((binning.description for _, binning in pieces if binning is not None), key=len)
    if others := sum(values.shape[1] for values, is_kept in split if is_kept):
        description += f", but {others} column(s) as given"
    return Binned(symbols_of_blocks(parts, "sample"), description, pieces, options)


def _split(block: np.ndarray, keep: Callable[[np.ndarray], bool]) -> list[tuple[np.ndarray, bool]]:
    """The block's runs of columns that are kept, or not kept."""
    # A block of few values passes as a whole, which spares a strided pass over each column.
    if keep is not is_text and block.dtype.kind in "biu" and int(block.max()) - int(block.min()) < FEW_VALUES:
        return [(block, True)]
    kept = np.array([keep(column) for column in block.T])
    changes = np.flatnonzero(np.diff(kept)) + 1
    return list(zip(np.hsplit(block, changes), kept[np.append(0, changes)].tolist(), strict=True))
