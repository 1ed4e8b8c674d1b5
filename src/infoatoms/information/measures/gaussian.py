"""MMI atoms of real-valued sources under the Gaussian copula."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from infoatoms.errors import InputError
from infoatoms.information.data.copula import normal_scores
from infoatoms.information.data.preparation import TooFewSamplesError, holds_classes
from infoatoms.information.data.subsets import Selection, select
from infoatoms.information.data.symbols import as_symbols
from infoatoms.information.data.tables import as_blocks, as_numbers, column_names, require_same_length
from infoatoms.information.kernels.counting import MMI
from infoatoms.information.kernels.dispatch import empty_atoms
from infoatoms.information.kernels.gaussian import (
    GaussianModel,
    class_model,
    continuous_model,
    covariance_of,
    write_mmi_atoms,
)
from infoatoms.information.measures.catalogue import GAUSSIAN
from infoatoms.information.measures.problems import Estimator, Problem, rearranged

MAX_COVARIANCE_ENTRIES = 250_000_000
MAX_WIDTH = 512


@dataclass
class GaussianProblem(Problem):
    """`scores` is (columns, samples). So is a continuous `target`; a class target is a vector of numbers."""

    scores: np.ndarray
    target: np.ndarray

    def atoms(self, estimator: Estimator = "plugin", pairing: Any = None, keep: Any = None) -> np.ndarray:
        model, subsets = self.model(estimator, pairing, keep), self.selection.subsets
        smaller, rest = self._leave_one_out
        joint, singles, others = (
            model.information(self.columns_of(groups))[:, None]
            for groups in (subsets, np.arange(self.selection.n_sources)[:, None], smaller)
        )
        out = empty_atoms(subsets)
        write_mmi_atoms(joint, singles, subsets, others, rest, out)
        return out[:, MMI:]

    def model(self, estimator: Estimator = "plugin", pairing: Any = None, keep: Any = None) -> GaussianModel:
        """The fitted covariances. Any estimator but the plug-in removes the entropies' known bias."""
        scores = self.scores if keep is None else self.scores.compress(keep, axis=1)
        covariance = self._covariance if keep is None else covariance_of(scores)
        unbiased = estimator != "plugin"
        if self.target.ndim == 1:
            classes = rearranged(self.target, pairing, keep)
            return class_model(covariance, self.scores, classes, self.selection.width, unbiased)
        target = self.target if pairing is None else self.target.take(pairing, axis=1)
        target = target if keep is None else target.compress(keep, axis=1)
        cross = covariance_of(scores, target)
        return continuous_model(covariance, cross, covariance_of(target), scores.shape[1], unbiased)

    def columns_of(self, groups: np.ndarray) -> np.ndarray:
        """The columns behind each row of source numbers, padded with -1."""
        if self.selection.groups is None:
            return groups
        width = max(map(len, self.selection.groups))
        padded = np.array([group + [-1] * (width - len(group)) for group in self.selection.groups])
        return padded[groups].reshape(len(groups), -1)

    @cached_property
    def _covariance(self) -> np.ndarray:
        return covariance_of(self.scores)

    @cached_property
    def _leave_one_out(self) -> tuple[np.ndarray, np.ndarray]:
        """Groups one source smaller than the subsets, and which of them each member's absence leaves."""
        subsets, n_sources = self.selection.subsets, self.selection.n_sources
        order = subsets.shape[1]
        without = subsets[:, [[m for m in range(order) if m != absent] for absent in range(order)]]
        if n_sources ** (order - 1) > subsets.size:
            smaller = np.ascontiguousarray(without.reshape(-1, order - 1))
            return smaller, np.arange(subsets.size).reshape(subsets.shape)
        shape = (n_sources,) * (order - 1)
        smaller = np.ascontiguousarray(np.indices(shape).reshape(order - 1, -1).T)
        return smaller, np.ascontiguousarray(np.ravel_multi_index(tuple(np.moveaxis(without, 2, 0)), shape))


def gaussian_problem(sources: Any, target: Any, order: int | None, **options: Any) -> GaussianProblem:
    """Check and transform users' data. A target of labels gives classes, any other a Gaussian variable."""
    values, blocks = as_numbers(sources, "sources"), as_blocks(target, "target")
    require_same_length(sources=len(values), target=len(blocks[0]))
    selection = select(values.shape[1], column_names(sources), order, **options)
    if all(holds_classes(column) for block in blocks for column in block.T):
        coded, n_classes = as_symbols(target, "target").joint()
        _require_room(
            selection, values.shape[1], n_classes, int(np.bincount(coded).min()), "the rarest class"
        )
    else:
        coded = normal_scores(as_numbers(target, "A target with real-valued columns"))
        _require_room(
            selection, values.shape[1], 1, len(values) - len(coded), "the data, less the target's width,"
        )
    return GaussianProblem((GAUSSIAN,), selection, len(values), normal_scores(values), coded)


def _require_room(selection: Selection, n_columns: int, n_classes: int, fewest: int, holder: str) -> None:
    if fewest <= selection.width + 1:
        raise TooFewSamplesError(
            f"A covariance of {selection.width} variables needs {selection.width + 2} samples, but {holder} "
            f"has {max(fewest, 0)}. Add samples, lower the order, or merge rare classes; pass a target that "
            "is a quantity as floats."
        )
    if selection.width > MAX_WIDTH or (n_classes + 1) * n_columns**2 > MAX_COVARIANCE_ENTRIES:
        raise InputError(
            f"'gaussian' is limited to {MAX_WIDTH} columns in a subset and {MAX_COVARIANCE_ENTRIES:,} "
            f"covariance entries; {n_columns:,} columns, {selection.width} at a time, exceed it. Pass fewer."
        )
