"""Dependence within groups of variables, with no target (Rosas et al. 2019).

All four quantities follow from two: the total correlation, sum H(X_i) - H(X), and the dual total
correlation, H(X) - sum H(X_i | the rest).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from infoatoms.errors import InputError
from infoatoms.information.data.copula import normal_scores
from infoatoms.information.data.labels import holds_symbols, is_text
from infoatoms.information.data.preparation import BinOptions, as_given, bin_sources
from infoatoms.information.data.sparsity import TooFewSamplesError, require_repeats
from infoatoms.information.data.subsets import Selection
from infoatoms.information.data.ties import tied_rows
from infoatoms.information.kernels.gaussian import SINGULAR, chi_squared_logs, covariance_of
from infoatoms.information.kernels.interactions import counted_entropies, gaussian_dependence
from infoatoms.information.kernels.logarithms import count_logs
from infoatoms.information.measures.catalogue import GAUSSIAN
from infoatoms.information.measures.gaussian_setup import MAX_COVARIANCE_ENTRIES, MAX_WIDTH

O_INFORMATION = "o_information"
# Each quantity's weights on the total and the dual total correlation.
INTERACTIONS = {
    O_INFORMATION: (1, -1),
    "s_information": (1, 1),
    "total_correlation": (1, 0),
    "dual_total_correlation": (0, 1),
}
PLUGIN, UNBIASED = range(2)
# Times 1 / n: twice the variance of a normal score's error, as further noise takes less than the first did.
_RANK_NOISE = 3
_COLUMNS_JUDGED = 48
_MEMBERS_PER_BATCH = 1 << 20
_MOST_BLOCK_ENTRIES = 1 << 24

# From rows of variable numbers to bits, as (PLUGIN | UNBIASED, total | dual total correlation, group).
Dependence = Callable[[np.ndarray], np.ndarray]


def interaction_of(dependence: np.ndarray, quantity: str) -> np.ndarray:
    """One quantity, from the total and the dual total correlation on the first axis."""
    if quantity not in INTERACTIONS:
        raise InputError(f"Unknown quantity {quantity!r}; choose from {', '.join(INTERACTIONS)}.")
    on_total, on_dual = INTERACTIONS[quantity]
    return on_total * dependence[0] + on_dual * dependence[1]


@dataclass(frozen=True)
class Variables:
    """`values` is (variables, samples), and never the user's own array."""

    values: np.ndarray
    description: str

    @property
    def n_samples(self) -> int:
        return self.values.shape[1]

    def dependence(self, keep: np.ndarray | None = None) -> Dependence:
        """Among the rows where `keep` is true (default: all)."""
        raise NotImplementedError

    def by_blocks(self, blocks: np.ndarray) -> Callable[[np.ndarray], Dependence]:
        """`dependence`, as a function of which of the rows' blocks are kept."""
        return lambda kept: self.dependence(kept[blocks])

    def blurred(self, groups: np.ndarray) -> np.ndarray:
        """(total | dual, group): about how much the noise of ranks has taken from a tight dependence."""
        return np.zeros((2, len(groups)))

    def holding(self, values: np.ndarray) -> "Variables":
        """The same variables with other rows, such as a surrogate's."""
        return replace(self, values=values)


@dataclass(frozen=True)
class GaussianVariables(Variables):
    """Normal scores, in which ties share their mean rank."""

    @cached_property
    def are_untied(self) -> bool:
        return bool(self.values.any(axis=1).all()) and not len(tied_rows(self.values))

    def dependence(self, keep: np.ndarray | None = None) -> Dependence:
        scores = self.values if keep is None else self.values.compress(keep, axis=1)
        return self._of_covariance(covariance_of(scores), scores.shape[1])

    def by_blocks(self, blocks: np.ndarray) -> Callable[[np.ndarray], Dependence]:
        """The blocks' covariances add up, so each row is read once, however many halves there are."""
        counts, width = np.bincount(blocks), len(self.values)
        if len(counts) * width**2 > _MOST_BLOCK_ENTRIES:
            return super().by_blocks(blocks)
        parts = np.split(
            self.values.take(np.argsort(blocks, kind="stable"), 1), np.cumsum(counts)[:-1], axis=1
        )
        sums = np.array([part.sum(axis=1) for part in parts])
        scatters = np.array([covariance_of(part).ravel() for part in parts]) * (counts - 1)[:, None]
        means = sums / counts[:, None]

        def of_blocks(kept: np.ndarray) -> Dependence:
            n_samples = int(counts @ kept)
            apart = means[kept] - kept @ sums / n_samples
            scatter = (kept @ scatters).reshape(width, width) + (apart.T * counts[kept]) @ apart
            return self._of_covariance(scatter / max(n_samples - 1, 1), n_samples)

        return of_blocks

    def blurred(self, groups: np.ndarray) -> np.ndarray:
        covariance = covariance_of(self.values)
        noisier = covariance + np.diag(covariance.diagonal() * _RANK_NOISE / self.n_samples)
        own, blurred = (self._of_covariance(each, self.n_samples)(groups) for each in (covariance, noisier))
        return (own - blurred)[PLUGIN]

    def bias(self, n_samples: int, order: int) -> np.ndarray:
        """(total | dual, members that vary): the plug-in values' bias, the same at any covariance."""
        logs = chi_squared_logs(self.n_samples, True)[(n_samples - 1 - np.arange(order)).clip(1)]
        lost = np.append(0, logs[0] - logs) / (2 * np.log(2))
        return np.array([np.cumsum(lost), np.arange(order + 1) * lost - np.cumsum(lost)])

    def _of_covariance(self, covariance: np.ndarray, n_samples: int) -> Dependence:
        """A constant is independent of everything, and adds no bias."""
        varies = covariance.diagonal() > SINGULAR
        scale = varies / np.sqrt(covariance.diagonal().clip(SINGULAR))
        covariance *= scale
        covariance *= scale[:, None]
        np.fill_diagonal(covariance, 1.0)

        def dependence(groups: np.ndarray) -> np.ndarray:
            out, order = np.empty((2, 2, len(groups))), groups.shape[1]
            gaussian_dependence(covariance, groups, 1 / self.n_samples, out[PLUGIN])
            n_varying = [order] if varies.all() else varies[groups].sum(axis=1)
            np.subtract(out[PLUGIN], self.bias(n_samples, order)[:, n_varying], out=out[UNBIASED])
            return out

        return dependence


@dataclass(frozen=True)
class SymbolVariables(Variables):
    """Variable j has symbols below `sizes[j]`."""

    sizes: np.ndarray

    def dependence(self, keep: np.ndarray | None = None) -> Dependence:
        columns = self.values if keep is None else self.values.compress(keep, axis=1)
        logs = np.array([count_logs(self.n_samples, unbiased) for unbiased in (False, True)])
        singles = counted_entropies(columns, self.sizes, np.arange(len(columns))[:, None], logs)

        def of_batch(groups: np.ndarray) -> np.ndarray:
            parts, rest = Selection(None, None, len(columns), groups).parts()
            joint, without = (counted_entropies(columns, self.sizes, each, logs) for each in (groups, parts))
            total = sum(singles[:, member] for member in groups.T) - joint
            dual = sum(without[:, part] for part in rest.T) - (groups.shape[1] - 1) * joint
            return np.stack((total, dual), axis=1)

        def dependence(groups: np.ndarray) -> np.ndarray:
            batches = np.array_split(groups, -(-groups.size // _MEMBERS_PER_BATCH))
            return np.concatenate([of_batch(batch) for batch in batches], axis=2)

        return dependence


def as_variables(
    blocks: list[np.ndarray], selection: Selection, measure: Any, options: BinOptions, discrete: bool
) -> Variables:
    """Checked blocks under the copula or as symbols: as the options say, or else as the data suggest."""
    if measure not in (None, GAUSSIAN):
        raise InputError(
            f"Without a target, measure is 'gaussian' or None (chosen from the data), not {measure!r}. "
            "To count real values, pass bins."
        )
    if is_gaussian(blocks, selection.width, measure, options, discrete):
        _require_room(selection, len(blocks[0]))
        return GaussianVariables(normal_scores(side_by_side(blocks)), "Gaussian copula")
    binned = as_given(blocks, "variables") if discrete else bin_sources(blocks, options, selection.width, 1)
    symbols = binned.symbols
    require_repeats(symbols, np.zeros(len(symbols.codes), np.int64), selection)
    return SymbolVariables(symbols.codes.T.copy(), binned.description, symbols.sizes)


def is_gaussian(
    blocks: list[np.ndarray], order: int, measure: Any, options: BinOptions, discrete: bool
) -> bool:
    """Unless the options settle it: whether all columns are numbers, and most that vary are no symbols."""
    if discrete + (measure == GAUSSIAN) + (not options.are_default) > 1:
        raise InputError("Pass only one of discrete=True, the measure 'gaussian' and the binning options.")
    has_text = any(map(is_text, blocks))
    if measure == GAUSSIAN and has_text:
        raise InputError(
            "The measure 'gaussian' takes numbers, not text or categories; leave such columns out."
        )
    if measure is not None or discrete or has_text or not options.are_default:
        return measure == GAUSSIAN
    columns = [block[:, j] for block in blocks for j in np.flatnonzero((block != block[0]).any(axis=0))]
    judged, most = columns[:: 1 + len(columns) // _COLUMNS_JUDGED], int(len(blocks[0]) ** (1 / order) + 1e-9)
    return 2 * sum(holds_symbols(column, most) for column in judged) < len(judged)


def side_by_side(blocks: list[np.ndarray]) -> np.ndarray:
    """Blocks of numbers as one array."""
    return blocks[0] if len(blocks) == 1 else np.hstack(blocks)


def _require_room(selection: Selection, n_samples: int) -> None:
    """Each half of the sample must give a covariance."""
    order, n_variables = selection.width, selection.n_sources
    if order > MAX_WIDTH or n_variables**2 > MAX_COVARIANCE_ENTRIES:
        raise InputError(
            f"Real values are limited to {MAX_WIDTH} variables in a subset and {MAX_COVARIANCE_ENTRIES:,} "
            f"covariance entries; {n_variables:,} variables, {order} at a time, exceed it. Pass fewer."
        )
    if n_samples < (needed := 3 * (order + 1)):
        raise TooFewSamplesError(
            f"The dependence of {order} real variables needs {needed} samples, not {n_samples}. Add samples, "
            "or take fewer variables at a time."
        )
