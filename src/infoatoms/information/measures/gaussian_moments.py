"""Gaussian informations from the moments of labelled rows, so that one pass serves many samples.

A label is a class within a block of rows. A half of the sample is then a union of labels, and a permutation
gives runs of rows other classes.
"""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from infoatoms.information.kernels.devices import inner_products
from infoatoms.information.kernels.moments import (
    Strata,
    insert_target,
    multiplied_moments,
    n_moments,
    summed_moments,
)
from infoatoms.information.kernels.strata import Entropies
from infoatoms.information.kernels.threads import run_in_slices
from infoatoms.progress import steps

_MOMENTS_IN_CACHE, _MOMENTS_IN_MEMORY = 1 << 18, 1 << 24
# A matrix product is about this many times faster for each pair than a pass over the rows.
_PRODUCT_SPEED = 32
_SURROGATES_PER_PASS = 32
_RUNS_IN_RAREST_CLASS, _FEWEST_RUNS, _SHORTEST_RUN = 16, 128, 8


@dataclass
class MomentModel:
    """Each row has one of the `labels`, and each row of `cases` gives each label a class, or -1 for none."""

    strata: Strata
    target: np.ndarray
    labels: np.ndarray
    cases: np.ndarray
    entropies: Entropies

    _most_moments = _MOMENTS_IN_CACHE

    def informations(self, groups: np.ndarray) -> np.ndarray:
        """As (case, group), the bits that each row of column numbers tells; -1 pads a row."""
        if groups.shape[1] == 1:  # as padded pairs, they need no kernels of their own
            groups = np.column_stack((groups, np.full(len(groups), -1)))
        out, n_labels = np.empty((len(self.cases), len(groups))), self.cases.shape[1]
        size = n_labels * self.strata.most_in(groups) * n_moments(1 + len(self.target) + groups.shape[1])
        is_dense = self._is_dense(groups)
        length = max(1, (_MOMENTS_IN_MEMORY if is_dense else self._most_moments) // size)

        def work(part: slice) -> None:
            for first in range(part.start, part.stop, length):
                batch = slice(first, min(first + length, part.stop))
                moments = self._moments(groups[batch], is_dense)
                out[:, batch] = self.entropies.information(
                    moments, self.cases, len(self.target), groups.shape[1]
                )

        if is_dense or self._most_moments > _MOMENTS_IN_CACHE:
            for first in steps(range(0, len(groups), length), -(-len(groups) // length)):
                work(slice(first, min(first + length, len(groups))))
        else:
            run_in_slices(work, len(groups), steps=len(groups) * len(self.labels))
        return out

    def information(self, groups: np.ndarray) -> np.ndarray:
        return self.informations(groups)[0]

    def permuted(self, rng: np.random.Generator) -> Iterator["MomentModel"]:
        """Models whose cases are permutations of the `labels`, if each class can fill many runs of rows.

        Rows go to runs at random, and runs to classes. What is left over of a class keeps that class.
        """
        counts, n_samples = np.bincount(self.labels), len(self.labels)
        length = min(int(counts.min()) // _RUNS_IN_RAREST_CLASS, n_samples // _FEWEST_RUNS)
        while length >= _SHORTEST_RUN and not len(self.target):
            classes = np.arange(len(counts))
            whole = np.tile(classes.repeat(counts // length), (_SURROGATES_PER_PASS, 1))
            cases = np.hstack((rng.permuted(whole, axis=1), np.tile(classes, (len(whole), 1))))
            lengths = np.append(np.full(whole.shape[1], length), counts % length)
            yield replace(self, labels=rng.permutation(np.arange(len(lengths)).repeat(lengths)), cases=cases)

    def _is_dense(self, groups: np.ndarray) -> bool:
        """Whether these are plain pairs, and enough of all those among their columns to be multiplied."""
        if groups.shape[1] != 2 or not self.strata.are_plain or groups.min() < 0:
            return False
        n_firsts, n_columns = groups[:, 0].max() + 1 - groups.min(), np.ptp(groups) + 1
        return len(groups) > n_columns * (4 + n_firsts / _PRODUCT_SPEED)

    def _moments(self, groups: np.ndarray, is_dense: bool) -> np.ndarray:
        return self._from_rows(groups, is_dense, self.target)

    def _from_rows(self, groups: np.ndarray, is_dense: bool, target: np.ndarray) -> np.ndarray:
        if is_dense:
            return multiplied_moments(self.strata.scores, groups, self.labels, self.cases.shape[1])
        return summed_moments(self.strata, groups, self.labels, self.cases.shape[1], target)


@dataclass
class LinearModel(MomentModel):
    """Sources without strata and a target without classes. Only their products depend on the pairing.

    So the sources' moments are `remembered` from one model to the next.
    """

    remembered: dict[tuple[bytes, bytes], np.ndarray]

    _most_moments = _MOMENTS_IN_MEMORY

    def __post_init__(self) -> None:
        n_labels, variables = self.cases.shape[1], np.vstack((np.ones(len(self.labels)), self.target))
        rows, columns = np.tril_indices(len(variables))
        products = variables[rows] * variables[columns]
        self._own = np.column_stack([np.bincount(self.labels, each, n_labels) for each in products])
        self._label_key = self.labels.astype(np.uint8).tobytes()

    def permuted(self, rng: np.random.Generator) -> Iterator["LinearModel"]:
        """The products of many permutations are one matrix product."""
        n_draws = min(_SURROGATES_PER_PASS, 1 + _MOMENTS_IN_MEMORY // self.target.size)
        drawn = np.empty((n_draws, *self.target.shape))
        while True:
            for target in drawn:
                self.target.take(rng.permutation(len(self.labels)), axis=1, out=target, mode="wrap")
            for cross in self._products(drawn).swapaxes(0, 1):
                other = copy(self)
                other._cross = cross[:, None].copy()
                yield other

    @cached_property
    def _cross(self) -> np.ndarray:
        """The sums of XY, as (column, label, target)."""
        return self._products((self.labels == np.arange(len(self._own))[:, None, None]) * self.target)

    def _products(self, targets: np.ndarray) -> np.ndarray:
        products = inner_products(self.strata.scores, targets.reshape(-1, len(self.labels)))
        return products.reshape(-1, *targets.shape[:2])

    def _moments(self, groups: np.ndarray, is_dense: bool) -> np.ndarray:
        key = groups.tobytes(), self._label_key
        sources = self.remembered.pop(key, None)
        if sources is None:
            sources = self._from_rows(groups, is_dense, self.target[:0])
        self.remembered[key] = sources  # last in the order, so that it is forgotten last
        out = np.zeros((len(groups), len(self._own), 1, n_moments(1 + len(self.target) + groups.shape[1])))
        insert_target(sources, groups, self._own, self._cross, out)
        while sum(each.size for each in self.remembered.values()) > _MOMENTS_IN_MEMORY:
            del self.remembered[next(iter(self.remembered))]
        return out
