"""What `search` maximises on its share of the rows."""

from collections.abc import Callable
from dataclasses import replace
from math import comb

import numpy as np

from infoatoms.information.data.subsets import Selection, choose_subsets
from infoatoms.information.data.symbols import Symbols
from infoatoms.information.inference.search.annealing import Objective
from infoatoms.information.kernels.counting import IMIN, MMI, MUTUAL, REDUNDANCY, SYNERGY
from infoatoms.information.kernels.dispatch import choose_counter, counted_atoms
from infoatoms.information.kernels.gaussian import covariance_of
from infoatoms.information.kernels.logarithms import count_logs
from infoatoms.information.measures.gaussian import GaussianProblem
from infoatoms.information.measures.interactions import UNBIASED, GaussianVariables, Variables

COUNTED = {"imin": IMIN, "mmi": MMI}
# Gaussian dependence shows in pairs, so there an exhaustive scan need not go far. A parity does not.
_MOST_GAUSSIAN_GROUPS, _MOST_COUNTED_GROUPS = 200_000, 1_400_000
# A group's redundancy shows in each of its members.
_MOST_REDUNDANT_GROUPS = 5_000
_MOST_HINTS = 2_000
# A scan counts about so many rows in all, but no fewer for each group than this.
_ROWS_SCANNED, _FEWEST_ROWS_SCANNED = 200_000_000, 500
_CLEAR_STANDARD_ERRORS = 4
# What a group scores for its information: a share of that, up to a multiple of the noise.
_BONUS, _MOST_BONUS = 0.25, 2
_RIDGE = 1e-4


def of_interactions(variables: Variables, keep: np.ndarray, by: str, rng: np.random.Generator) -> Objective:
    """The O-information, negated for synergy, with the total correlation as its guide."""
    sign = -1 if by == "synergy" else 1

    def among(rows: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        dependence = variables.dependence(rows)

        def evaluate(groups: np.ndarray) -> np.ndarray:
            total, dual = dependence(groups)[UNBIASED]
            # A pair has no O-information, but may be part of a group that has.
            return np.array([sign * (total - dual), total]) if groups.shape[1] > 2 else total[None]

        return evaluate

    evaluate = among(keep)
    if isinstance(variables, GaussianVariables):
        return Objective(evaluate, evaluate, _MOST_GAUSSIAN_GROUPS)
    return Objective(evaluate, _scanning(among, keep, len(variables.values), rng), _MOST_COUNTED_GROUPS)


def of_counts(
    sources: Symbols, classes: np.ndarray, measure: str, by: str, size: int, rng: np.random.Generator
) -> Objective:
    """An atom of symbols, with the mutual information as its guide."""
    n_classes, logs = int(classes.max()) + 1, count_logs(len(classes), True)
    cells = min(float(np.median(sources.sizes)) ** size * (n_classes - 1), len(classes))
    noise = _best_by_chance(cells, len(classes))

    def among(rows: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        def evaluate(groups: np.ndarray) -> np.ndarray:
            counter = choose_counter(sources, np.where(rows, classes, -1), n_classes, groups)
            atoms = counted_atoms(counter, groups, logs)
            atom = atoms[:, COUNTED[measure], SYNERGY if by == "synergy" else REDUNDANCY]
            return _preferring_informative(atom, atoms[:, IMIN, MUTUAL], noise)

        return evaluate

    every = np.ones(len(classes), bool)
    most = _MOST_COUNTED_GROUPS if by == "synergy" else _MOST_REDUNDANT_GROUPS
    return Objective(
        among(every), _scanning(among, every, len(sources.sizes), rng), most, None, (1 + _MOST_BONUS) * noise
    )


def of_copula(problem: GaussianProblem, by: str) -> Objective:
    """As `of_counts`, under one Gaussian for each class: point masses and pieces are left to the analysis."""
    plain = problem.by_rank or replace(problem, levels=np.zeros_like(problem.levels), n_pieces=1)
    information, (n_sources, n_samples) = plain.model(True).information, plain.scores.shape
    singles, size = information(np.arange(n_sources)[:, None]), plain.selection.width
    noise = _best_by_chance(len(plain.target) + plain.classes.max() * (size + 1), n_samples)

    def evaluate(groups: np.ndarray) -> np.ndarray:
        joint = information(groups)
        if by == "redundancy":
            return _preferring_informative(singles[groups].min(axis=1), joint, noise)
        parts, rest = Selection(None, None, n_sources, groups).parts()
        return _preferring_informative(joint - information(parts)[rest].max(axis=1), joint, noise)

    most = _MOST_GAUSSIAN_GROUPS if by == "synergy" else _MOST_REDUNDANT_GROUPS
    return Objective(evaluate, evaluate, most, _regressors(plain, size), (1 + _MOST_BONUS) * noise)


def _regressors(problem: GaussianProblem, size: int) -> np.ndarray | None:
    """Groups of the sources that a regression needs most, which may cancel a noise that hides them."""
    if len(problem.scores) >= problem.n_samples:
        return None
    target = (
        problem.target if len(problem.target) else np.equal.outer(np.unique(problem.classes), problem.classes)
    )
    precision = np.linalg.inv(covariance_of(problem.scores) + _RIDGE * np.eye(len(problem.scores)))
    weights = precision @ covariance_of(problem.scores, target.astype(float))
    ranked = np.argsort(-(weights**2).sum(axis=1) / precision.diagonal())
    count = max(count for count in range(size, len(ranked) + 1) if comb(count, size) <= _MOST_HINTS)
    return ranked[choose_subsets(count, size)]


def _best_by_chance(degrees: float, n_samples: int) -> float:
    """About the most bits that noise gives any of many groups, from the tail of the G test."""
    excess = _CLEAR_STANDARD_ERRORS * np.sqrt(2 * degrees) + _CLEAR_STANDARD_ERRORS**2
    return float(excess / (2 * n_samples * np.log(2)))


def _preferring_informative(atom: np.ndarray, information: np.ndarray, noise: float) -> np.ndarray:
    """The score and the guide. Of groups that only noise tells apart, one that has information wins."""
    return np.array([atom + np.minimum(_BONUS * information, _MOST_BONUS * noise), information])


def _scanning(
    among: Callable[[np.ndarray], Callable[[np.ndarray], np.ndarray]],
    keep: np.ndarray,
    n_variables: int,
    rng: np.random.Generator,
) -> Callable[[np.ndarray], np.ndarray]:
    """Evaluation on as many of the rows, drawn at random, as a scan of all groups of that size can afford."""
    places = rng.permutation(len(keep)) * keep.mean()

    def scan(groups: np.ndarray) -> np.ndarray:
        affordable = max(_ROWS_SCANNED // comb(n_variables, groups.shape[1]), _FEWEST_ROWS_SCANNED)
        return among(keep & (places < affordable))(groups)

    return scan
