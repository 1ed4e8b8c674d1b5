"""From users' data to a Gaussian problem: labels or a quantity, and as many strata as the sample can fill."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from infoatoms.errors import InputError
from infoatoms.information.data.copula import normal_scores
from infoatoms.information.data.given import Given
from infoatoms.information.data.labels import (
    FEW_VALUES,
    MOST_SEEN_ONCE,
    holds_classes,
    is_categorical,
    seen_once,
)
from infoatoms.information.data.preparation import as_given
from infoatoms.information.data.sparsity import TooFewSamplesError
from infoatoms.information.data.subsets import Selection
from infoatoms.information.data.symbols import as_symbols
from infoatoms.information.data.tables import as_numbers, require_same_length
from infoatoms.information.data.ties import cut_into_pieces, point_masses, spread_ties
from infoatoms.information.measures.catalogue import GAUSSIAN
from infoatoms.information.measures.gaussian import GaussianProblem

MAX_COVARIANCE_ENTRIES = 250_000_000
MAX_WIDTH = 512
_MOST_STRATIFIED_COLUMNS = 12
_SAMPLES_PER_VARIABLE = 2
_PIECES = (4, 2)
_SAMPLES_PER_PIECE = 25
_LEAST_SHARE_IN_STRATA = 0.9


def gaussian_problem(
    values: np.ndarray, blocks: list[np.ndarray], selection: Selection, plugin_only: bool = False
) -> GaussianProblem:
    """From checked numbers, and the target's blocks. Labels give classes, and others a Gaussian variable.

    With `plugin_only`, a quantity gets no point masses or pieces, which only unbiased atoms would use.
    """
    require_same_length(sources=len(values), target=len(blocks[0]))
    scores, n_samples = normal_scores(values), len(values)
    if all(_holds_labels(column, scores) for block in blocks for column in block.T):
        classes, effects = as_given(blocks, "target").symbols.joint()[0], np.empty((0, n_samples))
    else:
        classes = np.zeros(n_samples, np.int64)
        name = "A target with real-valued columns"
        effects = np.vstack([normal_scores(as_numbers(block, name)) for block in blocks])
    return _from_scores(scores, classes, effects, selection, plugin_only)


def gaussian_strata(
    values: np.ndarray, whole: GaussianProblem, given: Given
) -> list[tuple[np.ndarray, GaussianProblem]]:
    """The rows and problem of each stratum that has enough, with the target taken as in the `whole`."""
    scores, effects = given.detrended(normal_scores(values)), whole.target
    effects, strata = given.detrended(effects) if len(effects) else effects, []
    for rows in given.members:
        classes = np.unique(whole.classes[rows], return_inverse=True)[1]
        target = normal_scores(effects[:, rows].T) if len(effects) else effects[:, rows]
        with suppress(TooFewSamplesError):
            strata.append(
                (rows, _from_scores(normal_scores(scores[:, rows].T), classes, target, whole.selection))
            )
    if sum(len(rows) for rows, _ in strata) < _LEAST_SHARE_IN_STRATA * len(values):
        raise TooFewSamplesError(
            "Too many strata of `given` have too few samples for a covariance in each class of the target. "
            "Add samples, lower the order, or merge values of `given`."
        )
    return strata


def _from_scores(
    scores: np.ndarray,
    classes: np.ndarray,
    effects: np.ndarray,
    selection: Selection,
    plugin_only: bool = False,
) -> GaussianProblem:
    _require_room(selection, len(scores), classes, len(effects))
    no_masses = np.zeros(scores.shape, np.uint8)
    problem = GaussianProblem((GAUSSIAN,), selection, len(classes), scores, no_masses, classes, effects)
    if not len(effects):
        return _about_labels(problem)
    return problem if plugin_only else _about_quantity(problem)


def _about_labels(problem: GaussianProblem) -> GaussianProblem:
    problem = _with_masses(problem)
    spread_ties(problem.scores, problem.levels)
    pieced = (replace(problem, n_pieces=n_pieces) for n_pieces in _PIECES)
    return next((each for each in pieced if _samples_per_cell(each) >= _SAMPLES_PER_PIECE), problem)


def _about_quantity(by_rank: GaussianProblem) -> GaussianProblem:
    target_levels = point_masses(by_rank.target)
    problem = replace(by_rank, classes=as_symbols(target_levels.T, "target").joint()[0], by_rank=by_rank)
    if problem.n_samples < (problem.classes.max() + 1) * _samples_needed(problem):
        problem.classes, target_levels[:] = by_rank.classes, 0
    problem = _with_masses(problem)
    if not (problem.levels.any() or target_levels.any()):
        return by_rank
    target = problem.target.copy()
    spread_ties(target, target_levels)
    for n_pieces in _PIECES:
        pieces, levels = cut_into_pieces(target, target_levels, n_pieces)
        pieced = replace(
            problem,
            target=pieces.astype(float),
            classes=as_symbols(levels.T, "target").joint()[0],
            n_pieces=n_pieces,
        )
        if _samples_per_cell(pieced) >= _SAMPLES_PER_PIECE:
            pieced.scores = problem.scores.copy()
            spread_ties(pieced.scores, pieced.levels)
            return pieced
    return problem


def _with_masses(problem: GaussianProblem) -> GaussianProblem:
    stratified = replace(problem, levels=point_masses(problem.scores))
    return stratified if _samples_per_cell(stratified) >= _samples_needed(problem) else problem


def _holds_labels(column: np.ndarray, scores: np.ndarray) -> bool:
    """Many recurring numbers, some rare, are ids and not counts if no line fits the sources' means."""
    from scipy.special import fdtrc

    if is_categorical(column, FEW_VALUES):
        return True
    if not holds_classes(column) or (once := seen_once(column)) > MOST_SEEN_ONCE * len(column):
        return False
    classes, n_classes = as_given([column[:, None]], "target").symbols.joint()
    if not once and 10 * n_classes <= len(column):
        return True
    ranks, counts = normal_scores(column[:, None])[0], np.bincount(classes)
    centred, ranks = scores - scores.mean(axis=1, keepdims=True), ranks - ranks.mean()
    between = np.array([np.bincount(classes, row) ** 2 @ (1 / counts) for row in centred])
    within = (np.einsum("ij,ij->i", centred, centred) - between).clip(1e-9)
    degrees = n_classes - 2, len(column) - n_classes
    lack_of_fit = (between - (centred @ ranks) ** 2 / (ranks @ ranks)).clip(0) / degrees[0]
    return bool(fdtrc(*degrees, lack_of_fit * degrees[1] / within).min() * len(scores) < 1e-4)


def _samples_needed(problem: GaussianProblem) -> int:
    """In the average stratum and class, to fit it a Gaussian of its own."""
    return _SAMPLES_PER_VARIABLE * (problem.selection.width + len(problem.target) + 1)


def _samples_per_cell(problem: GaussianProblem) -> float:
    """In the subset with the most strata, for each class. Too wide a subset cannot be stratified at all."""
    columns = problem.selection.columns_of(problem.selection.subsets)
    if columns.shape[1] + len(problem.target) > _MOST_STRATIFIED_COLUMNS:
        return 0.0
    sizes = problem.levels.max(axis=1) + float(problem.n_pieces) * (problem.levels.min(axis=1) == 0)
    return problem.n_samples / (np.append(sizes, 1)[columns].prod(axis=1).max() * (problem.classes.max() + 1))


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
