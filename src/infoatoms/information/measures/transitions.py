"""Units' steps paired with those a lag later, and worked through in tiles of pairs, which bounds memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np

from infoatoms.errors import InputError
from infoatoms.information.data.copula import normal_scores
from infoatoms.information.data.episodes import Episodes
from infoatoms.information.data.sparsity import TooFewSamplesError
from infoatoms.information.data.subsets import choose_subsets
from infoatoms.information.data.symbols import Symbols
from infoatoms.information.data.tables import require_count
from infoatoms.information.kernels.devices import inner_products
from infoatoms.information.kernels.gaussian import row_products
from infoatoms.information.kernels.logarithms import count_logs
from infoatoms.information.kernels.transitions import (
    count_pairs,
    gaussian_information,
    information_of,
    margin_entropies,
)

SYMBOLS, COPULA, PLAIN = "mmi", "gaussian", "plain_gaussian"
_UNITS_PER_TILE = 128
_MOST_TABULATED_SYMBOLS = 16  # so that a transition fits a byte
_CELLS_AT_ONCE = 1 << 18
_STEPS_IN_CACHE = 2048


@dataclass
class Tile:
    """Two sets of units' (units, 2, n) transitions, and `pairs` of a unit of each."""

    first: np.ndarray
    second: np.ndarray
    pairs: np.ndarray

    def part(self, keep: np.ndarray) -> Self:
        """The same pairs, with only some transitions."""
        return replace(self, first=self.first.compress(keep, 2), second=self.second.compress(keep, 2))

    def information(self, order: np.ndarray | None = None) -> np.ndarray:
        """(3, 3, pairs) bits from the past of x, y or both to their future; `order` reorders y."""
        raise NotImplementedError

    def estimates(self) -> tuple[np.ndarray, np.ndarray]:
        """The information, and the same less whatever bias can be told from the sample's size."""
        return (self.information(),) * 2


class GaussianTile(Tile):
    @cached_property
    def _own(self) -> tuple[np.ndarray, np.ndarray]:
        return _own_covariances(self.first), _own_covariances(self.second)

    @cached_property
    def _second_by_step(self) -> np.ndarray:
        """(n, units * 2) centred scores, so that reordering them copies whole rows."""
        by_step = self.second.reshape(-1, self.second.shape[2]).T
        return np.subtract(by_step, by_step.mean(axis=0), order="C")

    def information(self, order: np.ndarray | None = None) -> np.ndarray:
        n_samples, second = self.first.shape[2], self._second_by_step
        first, order = self.first.reshape(-1, n_samples), np.arange(n_samples) if order is None else order
        cross = np.zeros((len(first), second.shape[1]))
        for start in range(0, n_samples, _STEPS_IN_CACHE):
            steps = slice(start, start + _STEPS_IN_CACHE)
            cross += inner_products(first[:, steps], second.take(order[steps], axis=0).T)
        cross = cross.reshape(-1, 2, len(self.second), 2) / (n_samples - 1)
        return gaussian_information(*self._own, cross, self.pairs, n_samples)


def _own_covariances(transitions: np.ndarray) -> np.ndarray:
    centred = transitions - transitions.mean(axis=2, keepdims=True)
    return row_products(centred[:, None], centred[:, :, None]) / (centred.shape[2] - 1)


class SymbolTile(Tile):
    def information(self, order: np.ndarray | None = None) -> np.ndarray:
        return self._information(self.second if order is None else self.second.take(order, axis=2), False)[0]

    def estimates(self) -> tuple[np.ndarray, np.ndarray]:
        plugin, unbiased = self._information(self.second, False, True)
        return plugin, unbiased

    def _information(self, second: np.ndarray, *unbiased: bool) -> list[np.ndarray]:
        n_samples, size = second.shape[2], int(max(self.first.max(), second.max())) + 1
        terms = [-np.arange(n_samples + 1) * count_logs(n_samples, each) / n_samples for each in unbiased]
        if size > _MOST_TABULATED_SYMBOLS:
            entropies = [
                _sparse_entropies(np.vstack((self.first[i], second[j])), terms) for i, j in self.pairs
            ]
            return list(map(information_of, np.stack(entropies, axis=-1)))
        x, y = ((side[:, 0] * size + side[:, 1]).astype(np.uint8) for side in (self.first, second))
        step, entropies = max(_CELLS_AT_ONCE // size**4, 16), []
        for start in range(0, len(self.pairs), step):
            counts = count_pairs(x, y, self.pairs[start : start + step], size**2).reshape(*[size] * 4, -1)
            entropies.append(np.array([margin_entropies(counts, each) for each in terms]))
        return list(map(information_of, np.concatenate(entropies, axis=-1)))


def _sparse_entropies(codes: np.ndarray, terms: list[np.ndarray]) -> np.ndarray:
    """`margin_entropies` of one pair whose table would be too large, for each of the `terms`."""
    symbols = Symbols(np.ascontiguousarray(codes.T), codes.max(axis=1).astype(np.int64) + 1)
    margins = [np.bincount(symbols.joint(np.flatnonzero(kept))[0]) for kept in product((0, 1), repeat=4)]
    return np.reshape([each[margin].sum() for each in terms for margin in margins], (-1, 2, 2, 2, 2))


class Transitions(NamedTuple):
    """(units, 2, n) symbols or standard scores, episode by episode. `lengths` counts each episode's."""

    measure: str
    values: np.ndarray
    lengths: np.ndarray

    @property
    def episodes(self) -> Episodes:
        return Episodes(np.arange(self.values.shape[2]), self.lengths)

    def tiles(self, pairs: np.ndarray) -> Iterator[tuple[np.ndarray, Tile]]:
        """Which of the pairs each tile holds, and the tile."""
        keys = (pairs // _UNITS_PER_TILE) @ [len(self.values), 1]
        by_tile = np.argsort(keys, kind="stable")
        kind = SymbolTile if self.measure == SYMBOLS else GaussianTile
        for chosen in np.split(by_tile, np.flatnonzero(np.diff(keys[by_tile])) + 1):
            (first, i), (second, j) = (np.unique(units, return_inverse=True) for units in pairs[chosen].T)
            yield chosen, kind(self.values[first], self.values[second], np.column_stack((i, j)))


def as_transitions(
    values: np.ndarray, measure: str, episodes: Episodes, lag: int, fewest: int
) -> Transitions:
    """From checked (steps, units) codes or numbers. No step is paired with one of another episode."""
    later = np.flatnonzero(episodes.steps >= require_count(lag, "lag", 1))
    if len(later) < fewest:
        raise TooFewSamplesError(
            f"Only {len(later)} steps have another {lag} step(s) later in the same episode, and {fewest} are "
            "needed; lower the lag, or record longer episodes."
        )
    prepare: Callable[[np.ndarray], np.ndarray] = np.transpose
    if measure != SYMBOLS:
        prepare = normal_scores if measure == COPULA else _standard_scores
    both = np.stack([prepare(values[episodes.rows[steps]]) for steps in (later - lag, later)], axis=1)
    return Transitions(measure, np.ascontiguousarray(both), episodes.lengths[episodes.lengths > lag] - lag)


def _standard_scores(values: np.ndarray) -> np.ndarray:
    scores = np.array(values.T, np.float64, order="C")
    scores -= scores[:, :1].copy()  # leaves a constant exactly zero
    scores /= np.abs(scores).max(axis=1, keepdims=True).clip(np.finfo(float).tiny)
    scores -= scores.mean(axis=1, keepdims=True)
    return scores / scores.std(axis=1, keepdims=True).clip(np.finfo(float).tiny)


def check_measure(measure: Any) -> str:
    if not isinstance(measure, str) or measure not in (SYMBOLS, COPULA, PLAIN):
        raise InputError(f"ΦID takes the measure 'mmi', 'gaussian' or 'plain_gaussian', not {measure!r}.")
    return measure


def choose_pairs(n_units: int, subsets: Any, sample_subsets: int | None, seed: int) -> np.ndarray:
    if n_units < 2:
        raise InputError("ΦID decomposes pairs of units, but there is one. Pass states as (steps, units).")
    pairs = choose_subsets(n_units, 2, subsets, sample_subsets, require_count(seed, "seed", 0))
    if pairs.shape[1] != 2:
        raise InputError("ΦID decomposes pairs; give subsets of two units each.")
    return pairs
