"""A variable to condition on, as strata of rows in which it is constant, or nearly so."""

from typing import NamedTuple

import numpy as np

from infoatoms.information.data.copula import normal_scores
from infoatoms.information.data.labels import MOST_SEEN_ONCE, holds_groups, seen_once
from infoatoms.information.data.prediction import predicted_target, sharpened
from infoatoms.information.data.preparation import BinOptions, as_given, bin_target
from infoatoms.information.data.sparsity import TooFewSamplesError
from infoatoms.information.data.ties import point_masses

_F_TEST_LEVEL = 0.01
_ROWS_PER_TERM = 8


class Given(NamedTuple):
    """Each row's stratum, and the (columns, samples) normal scores of the columns that are quantities.

    Of several quantities, the first `n_predictions` scores are what they predict of the target.
    """

    strata: np.ndarray
    scores: np.ndarray
    n_predictions: int = 0

    @property
    def members(self) -> list[np.ndarray]:
        """The rows of each stratum."""
        return members_of_strata(self.strata)

    @property
    def description(self) -> str:
        kind = "ranges, less its linear effect" if len(self.scores) else "values"
        return f"given: within {self.strata.max() + 1:,} {kind}"

    def neighbourhoods(self, fewest: float) -> np.ndarray:
        """Parts of the strata, of `fewest` rows or more, in which the target is distributed alike."""
        return _halved(self.strata, self.scores[: self.n_predictions or None], fewest)

    def detrended(self, scores: np.ndarray) -> np.ndarray:
        """(Variables, samples) normal scores, less what still follows the quantities within a stratum.

        That changes no conditional information. A variable with point masses stays as it is, to keep them.
        """
        return self._detrended(scores, self._are_dependent(scores)) if len(self.scores) else scores

    def ranked(self, values: np.ndarray) -> np.ndarray:
        """Values whose quantiles are those within each stratum. A ReLU's zeros stay zero.

        Edges fitted to a stratum are noisier, so a variable that does not follow what is given keeps its own.
        """
        scores = normal_scores(values)
        are_dependent = self._are_dependent(scores)
        ranks = (self._detrended(scores, are_dependent) if len(self.scores) else scores).T
        if are_dependent.any():
            for rows in self.members:
                cells = np.ix_(rows, are_dependent)
                ranks[cells] = normal_scores(ranks[cells]).T
        return np.where((values == 0) & (values.min(axis=0) == 0), 0.0, np.exp(ranks))

    def _detrended(self, scores: np.ndarray, are_dependent: np.ndarray) -> np.ndarray:
        smooth, scores = are_dependent & ~point_masses(scores).any(axis=1), scores.copy()
        # Rounding leaves a variable that the quantities fix as a constant, and not as noise.
        scores[smooth] = self._residuals(scores[smooth]).round(9)
        return scores

    def _residuals(self, scores: np.ndarray) -> np.ndarray:
        left = np.empty_like(scores)
        for rows in self.members:
            design = self._design(rows)
            left[:, rows] = scores[:, rows] - (scores[:, rows] @ np.linalg.pinv(design).T) @ design.T
        return left

    def _design(self, rows: np.ndarray) -> np.ndarray:
        """A range is wide in most of several quantities, so their products are fitted too, if it has room."""
        linear = np.vstack((np.ones(len(rows)), self.scores[:, rows]))
        quantities = linear[1 + self.n_predictions :]
        first, second = np.triu_indices(len(quantities))
        if len(quantities) < 2 or _ROWS_PER_TERM * (len(linear) + len(first)) > len(rows):
            return linear.T
        return np.vstack((linear, quantities[first] * quantities[second])).T

    def _are_dependent(self, scores: np.ndarray) -> np.ndarray:
        """Which variables' mean or spread changes with what is given, by an F-test."""
        from scipy.special import fdtrc

        both = np.vstack((scores, np.abs(scores)))
        fitted = sum(self._design(rows).shape[1] for rows in self.members)
        total, left = both.var(axis=1), self._residuals(both).var(axis=1)
        degrees = max(fitted - 1, 1), max(len(self.strata) - fitted, 1)
        ratios = (total - left).clip(0) / degrees[0] / (left.clip(1e-12) / degrees[1])
        return (fdtrc(*degrees, ratios) < _F_TEST_LEVEL).reshape(2, -1).any(axis=0)


def as_condition(blocks: list[np.ndarray], target: list[np.ndarray]) -> Given:
    """From checked blocks. Labels are strata as they are, and quantities are cut into ranges."""
    n_samples, columns = len(blocks[0]), [column for block in blocks for column in block.T]
    labels = [column[:, None] for column in columns if holds_groups(column)]
    quantities = [column for column in columns if not holds_groups(column)]
    strata = as_given(labels, "given").symbols.joint()[0] if labels else np.zeros(n_samples, np.int64)
    if (once := seen_once(strata)) > MOST_SEEN_ONCE * n_samples / 2:
        raise TooFewSamplesError(
            f"{once:,} of the {n_samples:,} samples have a value of `given` that no other has, so nothing "
            "can be compared within it. Pass fewer columns, or a quantity's ranges, from discretize(given)."
        )
    scores = np.reshape([normal_scores(column[:, None]) for column in quantities], (-1, n_samples))
    predictions = np.empty((0, n_samples))
    if len(scores) > 1:
        effects = bin_target(target, BinOptions())
        is_ordered = effects.has_bins and len(effects.symbols.sizes) == 1
        classes = effects.symbols.codes[:, 0] if is_ordered else effects.symbols.joint()[0]
        predictions = predicted_target(scores, classes, is_ordered)
        if is_ordered:
            predictions = sharpened(predictions, np.array(quantities, float).T, target[0][:, 0].astype(float))
    ranges = _halved(strata, np.vstack((predictions, predictions[:1], scores)), 0.9 * n_samples ** (2 / 3))
    return Given(ranges, np.vstack((predictions, scores)), len(predictions))


def _halved(groups: np.ndarray, scores: np.ndarray, fewest: float) -> np.ndarray:
    """The groups, halved at the median of each row of scores in turn while the halves keep `fewest` rows."""
    for number in range(int(np.log2(max(len(groups) / fewest, 1))) if len(scores) else 0):
        values, sizes = scores[number % len(scores)], np.bincount(groups)
        medians = values[np.lexsort((values, groups))][np.cumsum(sizes) - sizes // 2 - 1]
        is_upper = values > medians[groups]
        upper = np.bincount(groups, is_upper)
        is_upper &= (np.minimum(upper, sizes - upper) >= fewest)[groups]
        groups = np.unique(2 * groups + is_upper, return_inverse=True)[1]
    return groups


def members_of_strata(strata: np.ndarray) -> list[np.ndarray]:
    """The rows of each stratum that has any."""
    rows = np.argsort(strata, kind="stable")
    return np.split(rows, np.flatnonzero(np.diff(strata[rows])) + 1)
