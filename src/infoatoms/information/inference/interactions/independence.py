"""What groups of variables show by chance, when each keeps its own dynamics and none depends on another."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from math import comb
from typing import Any, NamedTuple

import numpy as np

from infoatoms.errors import InputError
from infoatoms.information.data.sparsity import lists_every_case
from infoatoms.information.data.symbols import Symbols
from infoatoms.information.inference.dependence import FEWEST_BLOCKS, Rows, find_rows
from infoatoms.information.inference.multiplicity import gamma_scores
from infoatoms.information.inference.series_detection import is_series
from infoatoms.information.inference.significance import rare_event_error
from infoatoms.information.inference.surrogates import Surrogates, choose_surrogates
from infoatoms.information.measures.interactions import (
    PLUGIN,
    UNBIASED,
    GaussianVariables,
    SymbolVariables,
    Variables,
)
from infoatoms.progress import steps

SURROGATES = ("permutation", "episode", "shift", "circular")
_SUSPECTS = 3  # by each sign of time
_FULL_SURROGATES = 10
_POOLED_SURROGATES = 60
_NEW_ORDERS = 16  # for each surrogate
_SUBSETS_PER_CHUNK = 200_000
_SCORE_STEP, _HIGHEST_SCORE = 0.01, 200


def check_surrogates(kind: Any) -> str | None:
    """Users' own row orders cannot serve, as each variable needs another."""
    if kind is not None and not (isinstance(kind, str) and kind in SURROGATES):
        raise InputError(f"surrogates is one of {', '.join(SURROGATES)} here, not {kind!r}.")
    return kind


def rows_without_target(variables: Variables, episodes: Any, surrogates: str | None) -> Rows:
    """`find_rows`, where the variables' own memory is the only one."""
    no_classes = np.zeros(variables.n_samples, np.int64)
    is_open = episodes is None and surrogates is None
    if is_open and (not is_series(_suspects(variables.values).T, no_classes, False) or _is_table(variables)):
        surrogates = "permutation"
    rows = find_rows(variables.values.T, no_classes, False, episodes, surrogates)
    return rows._replace(memory=rows.source_memory)


def _is_table(variables: Variables) -> bool:
    """Whether the rows repeat a truth table, whose order looks like time and is none."""
    if not isinstance(variables, SymbolVariables):
        return False
    symbols = Symbols(np.ascontiguousarray(variables.values.T), variables.sizes)
    n_states = symbols.joint()[1]
    return 2 * n_states <= variables.n_samples and lists_every_case(symbols, n_states)


def _suspects(values: np.ndarray) -> np.ndarray:
    """The few variables that most resemble their past. If these show no time, the many need no look."""
    n_samples = values.shape[1]
    centred = values - values.mean(axis=1, keepdims=True)
    dot = partial(np.einsum, "vs,vs->v")
    signs = [np.abs(dot(centred[:, lag:], centred[:, :-lag])) for lag in (1, 2)]
    for n_stretches in (8, int(np.sqrt(n_samples))):
        sums = np.add.reduceat(centred, np.arange(n_stretches) * n_samples // n_stretches, axis=1)
        signs.append(dot(sums, sums))
    shares = np.array(signs) / dot(centred, centred).clip(1e-12)
    return values[np.unique(np.argsort(-shares)[:, :_SUSPECTS])]


class Sampled(NamedTuple):
    """The numbers of some subsets, and the weights with which they stand for the mean over all."""

    numbers: np.ndarray
    weights: np.ndarray


class Chance(NamedTuple):
    """What the surrogates show, each as (total | dual total correlation, ...).

    `means` has each surrogate's plug-in mean over the subsets, and `level` is the mean of those. `residue` is
    the bias that the unbiased estimator leaves in each subset.
    """

    name: str
    means: np.ndarray
    level: np.ndarray
    residue: np.ndarray


@dataclass(frozen=True)
class Independence:
    """The hypothesis that the members of each of the `subsets` are independent."""

    variables: Variables
    subsets: np.ndarray
    rows: Rows
    kind: str | None
    n_surrogates: int

    def chance(
        self, observed: np.ndarray, sampled: Sampled, is_complete: bool, rng: np.random.Generator
    ) -> Chance:
        """From the `observed` dependence. If `is_complete`, the subsets are all those of their order."""
        variables, is_plain = self.variables, is_complete and self.rows.episodes is None
        if is_plain and isinstance(variables, GaussianVariables) and variables.are_untied:
            return self._in_closed_form(variables, rng)
        return self._from_surrogates(observed, sampled, rng)

    def _in_closed_form(self, variables: GaussianVariables, rng: np.random.Generator) -> Chance:
        """Untied scores are alike, so their surrogates' means can be drawn without any rows.

        The total correlation is then a sum over pairs of r^2 / 2, and the O-information one over triplets of
        the product of their r. Subsets share pairs and triplets, which sets the variance of the mean.
        """
        from scipy.special import polygamma

        (width, n_samples), order = variables.values.shape, self.subsets.shape[1]
        level = variables.bias(n_samples, order)[:, order]
        variances = polygamma(1, (n_samples - 1 - np.arange(order)) / 2) / (2 * np.log(2)) ** 2
        variance = (variances - variances[0]).sum() * comb(order, 2) / comb(width, 2)
        total = rng.gamma(level[0] ** 2 / variance, variance / level[0], self.n_surrogates)
        spread = comb(order, 3) / np.sqrt(max(comb(width, 3), 1) * (n_samples - order) ** 3) / np.log(2)
        dual = total * level[1] / level[0] + rng.normal(0, spread, self.n_surrogates)
        return Chance("permutation (closed form)", np.array([total, dual]), level, np.zeros((2, 1)))

    def _from_surrogates(self, observed: np.ndarray, sampled: Sampled, rng: np.random.Generator) -> Chance:
        """Of many subsets, only the first few surrogates see all. The rest vary more than they would."""
        is_sampled = len(sampled.numbers) < len(self.subsets)
        n_full = min(_FULL_SURROGATES, self.n_surrogates) if is_sampled else self.n_surrogates
        first, means, few = np.zeros_like(observed), [], self.subsets[sampled.numbers]
        surrogates = self._surrogates(rng)
        for number in steps(range(self.n_surrogates), self.n_surrogates):
            dependence = next(surrogates).dependence()(self.subsets if number < n_full else few)
            if number < n_full:
                first += dependence / n_full
                dependence = dependence[..., sampled.numbers]
            means.append(dependence[PLUGIN] @ sampled.weights)
        level = first[PLUGIN].mean(axis=1)
        spread = np.transpose(means - np.mean(means, axis=0))
        # As in `analyze`, the surrogates' bias applies as far as the data's tables are as thinly spread.
        own, theirs = (each[PLUGIN, 0] - each[UNBIASED, 0] for each in (observed, first))
        share = np.divide(own, theirs, out=np.ones(len(own)), where=theirs > 0).clip(0, 1)
        if isinstance(self.variables, GaussianVariables) and self.rows.episodes is None:
            share[:] = 0  # the known bias has gone, and the surrogates could only add their noise
        return Chance(self._draws().name, level[:, None] + spread, level, share * first[UNBIASED])

    def unseen_error(self, total_correlation: np.ndarray | float = 1.0) -> np.ndarray:
        """What one event in n can tell. It cannot fake an interaction among all but independent variables.

        Symbols and ties have rare events, each of which lasts a memory. Untied scores have only outliers.
        """
        is_smooth = isinstance(self.variables, GaussianVariables) and self.variables.are_untied
        n_events = max(self.rows.n_samples / (1 if is_smooth else self.rows.memory), FEWEST_BLOCKS)
        return rare_event_error(n_events) * np.clip(total_correlation, 0, 1)

    def p_values(self, rng: np.random.Generator) -> np.ndarray:
        """Of each subset's total correlation, which is zero just when its members are independent.

        Each is scored against its own surrogates, and the score against those of all subsets' surrogates.
        That pool is as many times larger as there are tests, and has the true tails of ties and of time.
        """
        from scipy.special import ndtri, stdtr

        n_subsets, seed = len(self.subsets), rng.integers(2**63)
        n_draws = max(_POOLED_SURROGATES, min(self.n_surrogates, _SUBSETS_PER_CHUNK // n_subsets))
        chunks = np.array_split(self.subsets, -(-n_subsets // _SUBSETS_PER_CHUNK))
        found = [
            self._scores(each, n_draws, np.random.default_rng(seed)) for each in steps(chunks, len(chunks))
        ]
        p_values = _among_pool(
            np.concatenate([own for own, _ in found]), np.sum([counts for _, counts in found], axis=0)
        )
        if self.rows.episodes is None:
            return p_values
        # A series of few memories, such as a random walk, has too few different surrogates to show a tail.
        return np.maximum(
            p_values, stdtr(self.rows.n_samples / self.rows.memory / 2, ndtri(p_values.clip(1e-300)))
        )

    def _scores(self, subsets: np.ndarray, n_draws: int, rng: np.random.Generator) -> tuple[np.ndarray, Any]:
        """The data's scores, and a histogram of those that each surrogate has among the others."""
        draws, surrogates = np.empty((n_draws, len(subsets))), self._surrogates(rng)
        for draw in steps(draws, n_draws):
            draw[:] = next(surrogates).dependence()(subsets)[PLUGIN, 0]
        sums, squares = draws.sum(axis=0), np.einsum("ds,ds->s", draws, draws)
        least_scale = 1 / (self.rows.n_samples * np.log(2))  # that of the G test among independent rows

        def score(value: np.ndarray, sums: np.ndarray, squares: np.ndarray, count: int) -> np.ndarray:
            mean = sums / count
            variance = np.maximum(
                (squares - count * mean**2) / (count - 1), least_scale * mean.clip(least_scale / 2)
            )
            return gamma_scores(value - mean, mean, variance)

        theirs = (score(draw, sums - draw, squares - draw**2, n_draws - 1) for draw in draws)
        n_bins = 1 + _score_bins(np.array(np.inf))
        counts = sum(np.bincount(_score_bins(scores), minlength=n_bins) for scores in theirs)
        return score(self.variables.dependence()(subsets)[PLUGIN, 0], sums, squares, n_draws), counts

    def _draws(self) -> Surrogates:
        return choose_surrogates(self.kind, 1, self.rows, np.arange(self.rows.n_samples), None)

    def _surrogates(self, rng: np.random.Generator) -> Iterator[Variables]:
        """Each variable is reordered by itself, as `analyze` reorders a target. Each overwrites the last.

        Drawing an order costs far more than applying it. So of many orders only a few are new each time, and
        all go to the variables at random: within a surrogate they are as independent as if all were new.
        """
        values, draw = self.variables.values, self._draws().draw
        orders, reordered = [draw(rng) for _ in values], np.empty(values.shape, values.dtype)
        while True:
            for row, order, out in zip(values, orders, reordered, strict=True):
                row.take(order, out=out, mode="wrap")  # the default mode would copy through a buffer
            yield self.variables.holding(reordered)
            orders = orders[_NEW_ORDERS:] + [draw(rng) for _ in orders[:_NEW_ORDERS]]
            if len(orders) > _NEW_ORDERS:
                rng.shuffle(orders)


def _among_pool(scores: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """P-values from a histogram of scores. Past its end the tail is a normal one, stretched to meet it."""
    from scipy.special import ndtr, ndtri

    reaching = np.cumsum(counts[::-1])[::-1]
    least, as_high = 1 / (1 + reaching[0]), reaching[_score_bins(scores)]
    stretch = max(1, np.count_nonzero(reaching) * _SCORE_STEP / -ndtri(least))
    return np.where(as_high, np.maximum((1 + as_high) * least, ndtr(-scores)), ndtr(-scores / stretch))


def _score_bins(scores: np.ndarray) -> np.ndarray:
    return (scores.clip(0, _HIGHEST_SCORE) / _SCORE_STEP).astype(np.int64)
