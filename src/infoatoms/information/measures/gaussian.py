"""MMI atoms of real-valued sources under the Gaussian copula."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Self

import numpy as np

from infoatoms.information.data.ties import cut_into_pieces
from infoatoms.information.kernels.counting import MMI, atoms_of_shares, n_parts_needed
from infoatoms.information.kernels.gaussian import (
    GaussianModel,
    chi_squared_logs,
    covariance_of,
    residual_covariance,
)
from infoatoms.information.kernels.logarithms import count_logs
from infoatoms.information.kernels.states import sort_by_class
from infoatoms.information.kernels.strata import StratifiedModel
from infoatoms.information.measures.problems import Problem, rearranged


@dataclass
class GaussianProblem(Problem):
    """`scores` and `target` are (columns, samples), and so are the sources' point masses in `levels`.

    A target of labels has no columns. Otherwise its `classes` are its point masses and pieces, if it has any.
    No one Gaussian fits a mixture, so unbiased atoms take each source in `n_pieces` pieces. Plug-in atoms
    about a quantity come from `by_rank`, Ince et al.'s estimator, in which ties share their mean rank.
    """

    scores: np.ndarray
    levels: np.ndarray
    classes: np.ndarray
    target: np.ndarray
    n_pieces: int = 1
    by_rank: "GaussianProblem | None" = None

    def of(self, subsets: np.ndarray) -> Self:
        other = super().of(subsets)
        other._strata = self._strata
        return other

    def atoms(self, unbiased: bool = False, pairing: Any = None, keep: Any = None) -> np.ndarray:
        model, subsets = self.model(unbiased, pairing, keep), self.selection.subsets
        parts, rest = self.parts
        joint, singles, others = (
            model.information(self.selection.columns_of(groups))[:, None]
            for groups in (subsets, np.arange(self.selection.n_sources)[:, None], parts)
        )
        # Mutual informations are the shares of a single class.
        without = others.take(rest.T[: n_parts_needed(subsets)], axis=0)
        return atoms_of_shares(joint, without, singles, subsets, 1)[:, MMI:]

    def information(self, groups: np.ndarray, keep: Any = None) -> np.ndarray:
        return self.model(True, None, keep).information(self.selection.columns_of(groups))

    def model(
        self, unbiased: bool = False, pairing: Any = None, keep: Any = None
    ) -> GaussianModel | StratifiedModel:
        """The fitted model, which with `unbiased` removes the known bias of each entropy."""
        if self.by_rank is not None and not unbiased:
            return self.by_rank.model(False, pairing, keep)
        classes = rearranged(self.classes, pairing, keep)
        target = self.target if pairing is None else self.target.take(pairing, axis=1)
        log_means = chi_squared_logs(self.n_samples, unbiased)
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
