"""A variable to condition on, as strata of rows in which it is constant, or nearly so."""

from typing import NamedTuple

import numpy as np

from infoatoms.information.data.copula import normal_scores
from infoatoms.information.data.labels import MOST_SEEN_ONCE, holds_classes, seen_once
from infoatoms.information.data.preparation import as_given
from infoatoms.information.data.sparsity import TooFewSamplesError
from infoatoms.information.data.ties import point_masses


class Given(NamedTuple):
    """Each row's stratum, and the (columns, samples) normal scores of the columns that are quantities."""

    strata: np.ndarray
    scores: np.ndarray

    @property
    def members(self) -> list[np.ndarray]:
        """The rows of each stratum."""
        return members_of_strata(self.strata)

    @property
    def description(self) -> str:
        kind = "ranges, less its linear effect" if len(self.scores) else "values"
        return f"given: within {self.strata.max() + 1:,} {kind}"

    def neighbourhoods(self, fewest: float) -> np.ndarray:
        """The strata, halved at the median of each quantity in turn while the halves keep `fewest` rows."""
        groups, n_rounds = self.strata, int(np.log2(max(len(self.strata) / fewest, 1)))
        for number in range(n_rounds if len(self.scores) else 0):
            values, sizes = self.scores[number % len(self.scores)], np.bincount(groups)
            medians = values[np.lexsort((values, groups))][np.cumsum(sizes) - sizes // 2 - 1]
            is_upper = values > medians[groups]
            upper = np.bincount(groups, is_upper)
            is_upper &= (np.minimum(upper, sizes - upper) >= fewest)[groups]
            groups = np.unique(2 * groups + is_upper, return_inverse=True)[1]
        return groups

    def detrended(self, scores: np.ndarray) -> np.ndarray:
        """(Variables, samples) normal scores, less what still follows the quantities within a stratum.

        That changes no conditional information. A variable with point masses stays as it is, to keep them.
        """
        if not len(self.scores):
            return scores
        smooth, scores = np.flatnonzero(~point_masses(scores).any(axis=1)), scores.copy()
        for rows in self.members:
            design, cells = (
                np.column_stack((np.ones(len(rows)), self.scores[:, rows].T)),
                np.ix_(smooth, rows),
            )
            # Rounding leaves a variable that the quantities fix as a constant, and not as noise.
            scores[cells] = (scores[cells] - (scores[cells] @ np.linalg.pinv(design).T) @ design.T).round(9)
        return scores

    def ranked(self, values: np.ndarray) -> np.ndarray:
        """Values whose quantiles are those within each stratum. A ReLU's zeros stay zero."""
        scores = self.detrended(normal_scores(values)).T
        ranks = np.empty(values.shape)
        for rows in self.members:
            ranks[rows] = np.exp(normal_scores(scores[rows]).T)
        return np.where((values == 0) & (values.min(axis=0) == 0), 0.0, ranks)


def as_condition(blocks: list[np.ndarray]) -> Given:
    """From checked blocks. Labels are strata as they are, and quantities are cut into ranges."""
    n_samples, columns = len(blocks[0]), [column[:, None] for block in blocks for column in block.T]
    are_labels = [holds_classes(column[:, 0]) for column in columns]
    labels = [column for column, is_label in zip(columns, are_labels, strict=True) if is_label]
    scores = [
        normal_scores(each)[0] for each, is_label in zip(columns, are_labels, strict=True) if not is_label
    ]
    strata = as_given(labels, "given").symbols.joint()[0] if labels else np.zeros(n_samples, np.int64)
    if (once := seen_once(strata)) > MOST_SEEN_ONCE * n_samples / 2:
        raise TooFewSamplesError(
            f"{once:,} of the {n_samples:,} samples have a value of `given` that no other has, so nothing "
            "can be compared within it. Pass fewer columns, or a quantity's ranges, from discretize(given)."
        )
    given = Given(strata, np.reshape(scores, (len(scores), n_samples)))
    return given._replace(strata=given.neighbourhoods(0.9 * n_samples ** (2 / 3)))


def members_of_strata(strata: np.ndarray) -> list[np.ndarray]:
    """The rows of each stratum that has any."""
    rows = np.argsort(strata, kind="stable")
    return np.split(rows, np.flatnonzero(np.diff(strata[rows])) + 1)
