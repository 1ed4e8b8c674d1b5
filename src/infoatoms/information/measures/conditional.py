"""A decomposition given a variable: the mean of those within its strata, by their shares of the rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from infoatoms.information.data.given import members_of_strata
from infoatoms.information.data.symbols import Symbols
from infoatoms.information.kernels.counting import UNIQUE
from infoatoms.information.measures.problems import DiscreteProblem, Problem


@dataclass
class ConditionalProblem(Problem):
    """The rows of each stratum that can tell anything, and their problem. A pairing stays within strata."""

    strata: list[tuple[np.ndarray, Problem]]

    def of(self, subsets: np.ndarray) -> Self:
        strata = [(rows, problem.of(subsets)) for rows, problem in self.strata]
        return replace(self, selection=self.selection._replace(subsets=subsets), strata=strata)

    def atoms(self, unbiased: bool = False, pairing: Any = None, keep: Any = None) -> np.ndarray:
        def within(problem: Problem, rows: np.ndarray, kept: Any) -> np.ndarray:
            return problem.atoms(unbiased, None if pairing is None else places[pairing[rows]], kept)

        places = np.zeros(self.n_samples, np.int64)
        for rows, _ in self.strata:
            places[rows] = np.arange(len(rows))
        n_subsets, order = self.selection.subsets.shape
        return self._mean(within, (n_subsets, len(self.measures) + 1, UNIQUE + order), keep)

    def information(self, groups: np.ndarray, keep: Any = None) -> np.ndarray:
        return self._mean(lambda problem, _, kept: problem.information(groups, kept), (len(groups),), keep)

    def _mean(
        self, statistic: Callable[[Problem, np.ndarray, Any], np.ndarray], shape: tuple[int, ...], keep: Any
    ) -> np.ndarray:
        total = np.zeros(shape)
        for rows, problem in self.strata:
            kept = None if keep is None else keep[rows]
            if (count := len(rows) if kept is None else np.count_nonzero(kept)) > 1:
                total += count * statistic(problem, rows, kept)
        return total / (self.n_samples if keep is None else np.count_nonzero(keep))


def within_strata(problem: DiscreteProblem, strata: np.ndarray | None) -> Problem:
    """The problem given each row's stratum, if there are any."""
    if strata is None:
        return problem
    (codes, sizes), classes = problem.sources, problem.classes
    parts: list[tuple[np.ndarray, Problem]] = [
        (rows, replace(problem, sources=Symbols(codes[rows], sizes), classes=classes[rows]))
        for rows in members_of_strata(strata)
        if np.ptp(classes[rows])
    ]
    return ConditionalProblem(problem.measures, problem.selection, len(classes), parts)
