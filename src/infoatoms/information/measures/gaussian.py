"""MMI atoms of real-valued sources under the Gaussian copula."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self, cast

import numpy as np

from infoatoms.information.data.ties import cut_into_pieces
from infoatoms.information.kernels.counting import MMI, atoms_of_shares, n_parts_needed
from infoatoms.information.kernels.gaussian import (
    GaussianModel,
    chi_squared_logs,
    covariance_of,
    fixes_a_source,
    residual_covariance,
    row_products,
)
from infoatoms.information.kernels.logarithms import count_logs
from infoatoms.information.kernels.moments import Strata
from infoatoms.information.kernels.states import sort_by_class
from infoatoms.information.kernels.strata import Entropies
from infoatoms.information.measures.gaussian_moments import LinearModel, MomentModel
from infoatoms.information.measures.problems import Problem, rearranged

_MOST_TARGETS = 4
_FEW_SUBSETS = 8  # for each column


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
        other._shared = self._shared
        return other

    def atoms(self, unbiased: bool = False, pairing: Any = None, keep: Any = None) -> np.ndarray:
        return self._atoms(self._model(unbiased, pairing, keep))[0]

    def information(self, groups: np.ndarray, keep: Any = None) -> np.ndarray:
        return self._model(True, None, keep).informations(self.selection.columns_of(groups))[0]

    def atoms_in(self, blocks: np.ndarray, unions: np.ndarray, pairing: Any = None) -> Iterable[np.ndarray]:
        if not self._takes_moments(True):
            return super().atoms_in(blocks, unions, pairing)
        return self._atoms(self._moment_model(True, pairing, blocks, unions))

    def information_in(
        self, groups: np.ndarray, blocks: np.ndarray, unions: np.ndarray
    ) -> Iterable[np.ndarray]:
        if not self._takes_moments(True):
            return super().information_in(groups, blocks, unions)
        return self._moment_model(True, None, blocks, unions).informations(self.selection.columns_of(groups))

    def permuted_atoms(self, rng: np.random.Generator) -> Iterator[np.ndarray]:
        if (self.by_rank or self)._takes_moments(False):
            for model in cast(MomentModel, self._model(False, None, None)).permuted(rng):
                yield from self._atoms(model)

    def model(self, unbiased: bool = False) -> GaussianModel | MomentModel:
        """The model for any groups, which with `unbiased` removes the known bias of each entropy."""
        if self.by_rank is not None and not unbiased:
            return self.by_rank.model()
        is_plain = self._strata(unbiased).are_plain
        return self._gaussian_model(unbiased, None, None) if is_plain else self._model(unbiased, None, None)

    def _atoms(self, model: GaussianModel | MomentModel) -> list[np.ndarray]:
        """For each of the model's cases. Mutual informations are the shares of a single class."""
        (parts, rest), subsets = self.parts, self.selection.subsets

        def shares(groups: np.ndarray) -> np.ndarray:
            return model.informations(self.selection.columns_of(groups))[..., None]

        joints, singles = shares(subsets), shares(np.arange(self.selection.n_sources)[:, None])
        needed = rest.T[: n_parts_needed(subsets)]
        smaller = shares(parts) if len(needed) else singles
        return [
            atoms_of_shares(joint, others.take(needed, axis=0), alone, subsets, 1)[:, MMI:]
            for joint, alone, others in zip(joints, singles, smaller, strict=True)
        ]

    def _takes_moments(self, unbiased: bool) -> bool:
        """Wider groups without strata share so many covariances that the whole matrices cost less."""
        if not self._strata(unbiased).are_plain:
            return True
        is_linear = len(self.target) <= _MOST_TARGETS and not self.classes.any()
        return self.selection.width <= 2 and (is_linear or not len(self.target))

    def _model(self, unbiased: bool, pairing: Any, keep: Any) -> GaussianModel | MomentModel:
        if self.by_rank is not None and not unbiased:
            return self.by_rank._model(False, pairing, keep)
        if not self._takes_moments(unbiased):
            return self._gaussian_model(unbiased, pairing, keep)
        if keep is None:
            one_block = np.zeros(self.n_samples, np.int64)
            return self._moment_model(unbiased, pairing, one_block, np.array([[True]]))
        return self._moment_model(unbiased, pairing, keep.astype(np.int64), np.array([[False, True]]))

    def _moment_model(
        self, unbiased: bool, pairing: Any, blocks: np.ndarray, unions: np.ndarray
    ) -> MomentModel:
        strata, (classes, target) = self._strata(unbiased), self._paired(pairing)
        is_linear = len(target) > 0 and strata.are_plain
        # Blocks that no union tells apart are one, unless their moments will serve for other unions too.
        are_reused = is_linear and len(self.selection.subsets) <= _FEW_SUBSETS * len(self.scores)
        if len(unions) > 1 and not are_reused:
            unions, merged = np.unique(unions, axis=1, return_inverse=True)
            blocks = merged.ravel()[blocks]
        n_classes = int(self.classes.max()) + 1
        labels = blocks.astype(np.int64) * n_classes + classes
        cases = np.where(unions[:, :, None], np.arange(n_classes), -1).reshape(len(unions), -1).copy()
        logs = count_logs(self.n_samples, unbiased), chi_squared_logs(self.n_samples, unbiased)
        noise = 0.0 if is_linear and not self._shared.is_copied else 1 / self.n_samples
        model = strata, target, labels, cases, Entropies(*logs, noise)
        return LinearModel(*model, self._shared.moments) if is_linear else MomentModel(*model)

    def _paired(self, pairing: Any) -> tuple[np.ndarray, np.ndarray]:
        if pairing is None:
            return self.classes, self.target
        return self.classes[pairing], self.target.take(pairing, axis=1)

    def _strata(self, unbiased: bool) -> Strata:
        return self._shared.pieces if unbiased else self._shared.masses

    @cached_property
    def _shared(self) -> "_Shared":
        return _Shared(self.scores, self.levels, self.target, self.n_pieces)

    def _gaussian_model(self, unbiased: bool, pairing: Any, keep: Any) -> GaussianModel:
        (classes, target), log_means = self._paired(pairing), chi_squared_logs(self.n_samples, unbiased)
        rows, starts = sort_by_class(rearranged(classes, None, keep), int(self.classes.max()) + 1)
        kept = self.scores if keep is None else self.scores.compress(keep, axis=1)
        covariances = [self._shared.covariance if keep is None else covariance_of(kept)]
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


@dataclass
class _Shared:
    """What the problems of all subsets have in common, each found when it is first needed."""

    scores: np.ndarray
    levels: np.ndarray
    target: np.ndarray
    n_pieces: int
    moments: dict[tuple[bytes, bytes], np.ndarray] = field(default_factory=dict)

    @cached_property
    def masses(self) -> Strata:
        return Strata.of(self.scores, self.levels)

    @cached_property
    def pieces(self) -> Strata:
        return Strata.of(*cut_into_pieces(self.scores, self.levels, self.n_pieces))

    @cached_property
    def covariance(self) -> np.ndarray:
        return covariance_of(self.scores)

    @cached_property
    def is_copied(self) -> bool:
        """Whether the target fixes a source."""
        n_samples = self.scores.shape[1]
        scatters = row_products(self.scores, self.scores) - self.scores.sum(axis=1) ** 2 / n_samples
        cross = covariance_of(self.scores, self.target)
        return fixes_a_source(scatters / (n_samples - 1), cross, covariance_of(self.target))
