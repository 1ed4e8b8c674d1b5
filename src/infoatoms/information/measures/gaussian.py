"""MMI atoms of real-valued sources under the Gaussian copula."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from infoatoms.errors import InputError
from infoatoms.information.data.copula import normal_scores
from infoatoms.information.data.labels import categories_as_text, is_categorical, is_text, seen_once
from infoatoms.information.data.preparation import as_given
from infoatoms.information.data.sparsity import TooFewSamplesError
from infoatoms.information.data.subsets import Selection
from infoatoms.information.data.symbols import as_symbols, is_whole
from infoatoms.information.data.tables import as_blocks, as_numbers, require_same_length
from infoatoms.information.data.ties import cut_into_pieces, point_masses, spread_ties
from infoatoms.information.kernels.counting import MMI
from infoatoms.information.kernels.dispatch import empty_atoms
from infoatoms.information.kernels.gaussian import (
    GaussianModel,
    chi_squared_logs,
    covariance_of,
    residual_covariance,
    write_mmi_atoms,
)
from infoatoms.information.kernels.logarithms import count_logs
from infoatoms.information.kernels.states import sort_by_class
from infoatoms.information.kernels.strata import StratifiedModel
from infoatoms.information.measures.catalogue import GAUSSIAN
from infoatoms.information.measures.problems import Problem, rearranged

MAX_COVARIANCE_ENTRIES = 250_000_000
MAX_WIDTH = 512
_MOST_STRATIFIED_COLUMNS = 12
_SAMPLES_PER_VARIABLE = 2
_PIECES = (4, 2)
_SAMPLES_PER_PIECE = 25


@dataclass
class GaussianProblem(Problem):
    """`scores` and `target` are (columns, samples), and so are the sources' point masses in `levels`.

    A target of labels has no columns. Otherwise its `classes` tell its point masses apart, if it has any.
    No one Gaussian fits a mixture of classes, so unbiased atoms take each source in `n_pieces` pieces.
    """

    scores: np.ndarray
    levels: np.ndarray
    classes: np.ndarray
    target: np.ndarray
    n_pieces: int = 1

    def atoms(self, unbiased: bool = False, pairing: Any = None, keep: Any = None) -> np.ndarray:
        model, subsets = self.model(unbiased, pairing, keep), self.selection.subsets
        parts, rest = self.parts
        joint, singles, others = (
            model.information(self.selection.columns_of(groups))[:, None]
            for groups in (subsets, np.arange(self.selection.n_sources)[:, None], parts)
        )
        out = empty_atoms(subsets)
        write_mmi_atoms(joint, singles, subsets, others, rest, out)
        return out[:, MMI:]

    def information(self, groups: np.ndarray, keep: Any = None) -> np.ndarray:
        return self.model(True, None, keep).information(self.selection.columns_of(groups))

    def model(
        self, unbiased: bool = False, pairing: Any = None, keep: Any = None
    ) -> GaussianModel | StratifiedModel:
        """The fitted model, which with `unbiased` removes the known bias of each entropy."""
        classes = rearranged(self.classes, pairing, keep)
        target = self.target if pairing is None else self.target.take(pairing, axis=1)
        log_means = chi_squared_logs(self.n_samples, unbiased)
        if len(target) and not unbiased:  # Ince et al.'s estimator, in which ties share their mean rank
            return self._gaussian_model(np.minimum(classes, 0), target, keep, log_means)
        scores, levels, sizes = self._strata(self.n_pieces if unbiased else 1)
        if sizes.max() == 1:
            return self._gaussian_model(classes, target, keep, log_means)
        scores, levels, classes, target = (
            part if keep is None else part.compress(keep, axis=-1)
            for part in (scores, levels, classes, target)
        )
        logs = count_logs(self.n_samples, unbiased)
        return StratifiedModel(scores, levels, sizes, classes, target, logs, log_means, 1 / self.n_samples)

    @cached_property
    def _strata(self) -> Callable[[int], tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For a number of pieces: the scores, the levels, and how many levels each column has."""
        whole = self.scores, self.levels

        @cache
        def strata(n_pieces: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            scores, levels = cut_into_pieces(*whole, n_pieces)
            return scores, levels, levels.max(axis=1).astype(np.int64) + 1

        return strata

    def _gaussian_model(
        self, classes: np.ndarray, target: np.ndarray, keep: Any, log_means: np.ndarray
    ) -> GaussianModel:
        rows, starts = sort_by_class(classes, int(self.classes.max()) + 1)
        kept = self.scores if keep is None else self.scores.compress(keep, axis=1)
        covariances = [self._covariance if keep is None else covariance_of(kept)]
        counts = np.append(len(rows), np.diff(starts))
        degrees = counts - 1
        for number, members in enumerate(np.split(rows, starts[1:-1]), start=1):
            scores = kept if len(members) == len(rows) else self.scores.take(members, axis=1)
            within = covariances[0] if len(members) == len(rows) else covariance_of(scores)
            if len(target):
                own = target.take(members, axis=1)
                cross = covariance_of(scores, own)
                within, rank = residual_covariance(within, cross, covariance_of(own), self.n_samples)
                degrees[number] -= rank
            covariances.append(within)
        prior = counts[1:] / len(rows)
        ceiling = np.inf if len(target) else -prior @ np.log2(prior)
        return GaussianModel(np.stack(covariances), counts, degrees, log_means, ceiling)

    @cached_property
    def _covariance(self) -> np.ndarray:
        return covariance_of(self.scores)


def gaussian_problem(values: np.ndarray, target: Any, selection: Selection) -> GaussianProblem:
    """Check and transform users' data. A target of labels gives classes, any other a Gaussian variable."""
    blocks = as_blocks(categories_as_text(target), "target")
    require_same_length(sources=len(values), target=len(blocks[0]))
    scores = normal_scores(values)
    if all(_holds_labels(column, scores) for block in blocks for column in block.T):
        classes, effects = as_given(blocks, "target").symbols.joint()[0], np.empty((0, len(values)))
    else:
        effects = normal_scores(as_numbers(target, "A target with real-valued columns"))
        classes = as_symbols(point_masses(effects).T, "target").joint()[0]
        if (classes.max() + 1) * _samples_needed(selection, len(effects)) > len(values):
            classes = np.zeros_like(classes)
    _require_room(selection, len(scores), classes, len(effects))
    levels = point_masses(scores)
    if _samples_per_cell(levels, 1, selection, classes, len(effects)) < _samples_needed(
        selection, len(effects)
    ):
        levels[:] = 0
    problem = GaussianProblem((GAUSSIAN,), selection, len(values), scores, levels, classes, effects)
    if not len(effects):
        spread_ties(scores, levels)
        ample = (
            n for n in _PIECES if _samples_per_cell(levels, n, selection, classes, 0) >= _SAMPLES_PER_PIECE
        )
        problem.n_pieces = next(ample, 1)
    return problem


def _holds_labels(column: np.ndarray, scores: np.ndarray) -> bool:
    """Many whole numbers, some rare, are ids and not counts if no line fits the sources' means."""
    from scipy.special import fdtrc

    if is_categorical(column, len(column) // 10):
        return True
    if is_text(column) or not is_whole(column) or seen_once(column) > len(column) / 2:
        return False
    classes, n_classes = as_symbols(column, "target").joint()
    ranks, counts = normal_scores(column[:, None])[0], np.bincount(classes)
    centred, ranks = scores - scores.mean(axis=1, keepdims=True), ranks - ranks.mean()
    between = np.array([np.bincount(classes, row) ** 2 @ (1 / counts) for row in centred])
    within = (np.einsum("ij,ij->i", centred, centred) - between).clip(1e-9)
    degrees = n_classes - 2, len(column) - n_classes
    lack_of_fit = (between - (centred @ ranks) ** 2 / (ranks @ ranks)).clip(0) / degrees[0]
    return bool(fdtrc(*degrees, lack_of_fit * degrees[1] / within).min() * len(scores) < 1e-4)


def _samples_needed(selection: Selection, n_targets: int) -> int:
    """In the average stratum and class, to fit it a Gaussian of its own."""
    return _SAMPLES_PER_VARIABLE * (selection.width + n_targets + 1)


def _samples_per_cell(
    levels: np.ndarray, n_pieces: int, selection: Selection, classes: np.ndarray, n_targets: int
) -> float:
    """In the subset with the most strata, for each class. Too wide a subset cannot be stratified at all."""
    columns = selection.columns_of(selection.subsets)
    if columns.shape[1] + n_targets > _MOST_STRATIFIED_COLUMNS:
        return 0.0
    sizes = levels.max(axis=1) + float(n_pieces) * (levels.min(axis=1) == 0)
    return len(classes) / (np.append(sizes, 1)[columns].prod(axis=1).max() * (classes.max() + 1))


def _require_room(selection: Selection, n_columns: int, classes: np.ndarray, n_targets: int) -> None:
    counts, needed = np.bincount(classes), selection.width + n_targets + 2
    if counts[counts >= needed].sum() < len(classes) / 2:
        raise TooFewSamplesError(
            f"A covariance of {needed - 2} variables needs {needed} samples in a class of the target, but "
            f"the typical class has {int(np.median(counts[classes]))}. Add samples, lower the order, or "
            "merge rare classes."
        )
    if selection.width > MAX_WIDTH or (len(counts) + 1) * n_columns**2 > MAX_COVARIANCE_ENTRIES:
        raise InputError(
            f"'gaussian' is limited to {MAX_WIDTH} columns in a subset and {MAX_COVARIANCE_ENTRIES:,} "
            f"covariance entries; {n_columns:,} columns, {selection.width} at a time, exceed it. Pass fewer."
        )
