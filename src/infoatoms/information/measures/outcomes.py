"""A few sources and a target as a table of the distinct outcomes observed."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np

from infoatoms.information.data.symbols import Symbols
from infoatoms.information.kernels.states import renumber
from infoatoms.information.measures.nodes import Nodes, nodes_of

_OUTCOMES_PER_CHUNK = 4096


class Outcomes:
    """The observed distribution of some sources and a target, as a `Measure` receives it.

    A group of variables is a bit mask: 1 is source 0, 2 is source 1, and 3 is both. The masks index
    `mutual_information`, `local_information`, `shares` and `marginals`, and `nodes.groups` lists those of
    each node.

    Parameters
    ----------
    rows
        Coded samples, whose last column is the target. With `probabilities`, the distinct outcomes.
    probabilities
        The probability of each of the distinct outcomes.
    bounds
        Only the built-in measures take a stack of distributions. Number i has the outcomes from `bounds[i]`
        up to `bounds[i + 1]`, shares no state with another, and is on the last axis of a mean.

    Attributes
    ----------
    n_sources
        How many sources there are.
    target
        The target's bit.

    Examples
    --------
    >>> from infoatoms import Measure, lattice
    >>> def least(outcomes):
    ...     print(outcomes.nodes.groups, outcomes.mutual_information.tolist())
    ...     return outcomes.nodes.lowest(outcomes.mutual_information)
    >>> result = lattice([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0], Measure(least))
    [(1, 2), (1,), (2,), (3,)] [0.0, 0.0, 0.0, 1.0]
    """

    def __init__(
        self, rows: Symbols, probabilities: np.ndarray | None = None, bounds: np.ndarray | None = None
    ) -> None:
        if probabilities is None:
            states = rows.joint()[0]
            rows = Symbols(rows.codes[examples_of(states)], rows.sizes)
            probabilities = np.bincount(states) / len(states)
        self.distinct, self.probabilities = rows, probabilities
        self.shape: tuple[int, ...] = () if bounds is None else (len(bounds) - 1,)
        self.bounds = np.array([0, len(probabilities)]) if bounds is None else bounds
        lengths = self.bounds[1:] - self.bounds[:-1]
        self.owners = np.arange(len(lengths), dtype=np.int64).repeat(lengths)
        self.n_sources = len(rows.sizes) - 1
        self.target = 1 << self.n_sources
        self._states = {0: self.owners}

    @classmethod
    def of_tables(cls, tables: np.ndarray) -> "Outcomes":
        """A stack of distributions.

        Parameters
        ----------
        tables
            Counts, with an axis for the distributions and one for each variable.
        """
        seen, sizes = np.flatnonzero(tables), tables.shape[1:]
        bounds = np.searchsorted(seen, tables[0].size * np.arange(len(tables) + 1))
        cells = np.indices(sizes).reshape(len(sizes), -1).T
        distinct = Symbols(cells.take(seen % len(cells), axis=0), np.array(sizes))
        return cls(distinct, tables.ravel()[seen] / tables[0].sum(), bounds)

    def unstacked(self) -> Iterator["Outcomes"]:
        """Each distribution by itself."""
        codes, sizes = self.distinct
        for first, last in pairwise(self.bounds):
            yield Outcomes(Symbols(codes[first:last], sizes), self.probabilities[first:last])

    @property
    def nodes(self) -> Nodes:
        """The redundancy lattice over the sources."""
        return nodes_of(self.n_sources)

    def states(self, group: int) -> np.ndarray:
        """The state of a group in each outcome, numbered from 0.

        Parameters
        ----------
        group
            A bit mask of variables.
        """
        group = int(group)
        if group not in self._states:
            last = group.bit_length() - 1
            codes, sizes = self.distinct
            self._states[group] = joined(self.states(group ^ 1 << last), codes[:, last], sizes[last])
        return self._states[group]

    def mean(self, local: np.ndarray) -> np.ndarray:
        """The expectation of local values.

        Parameters
        ----------
        local
            An array with the outcomes on its last axis.
        """
        sums = np.add.reduceat(local * self.probabilities, self.bounds[:-1], axis=-1)
        return sums.reshape(local.shape[:-1] + self.shape)

    @cached_property
    def marginals(self) -> np.ndarray:
        """As (groups, outcomes), the probability of the state that a group has in an outcome."""
        return np.array(
            [marginal(self.states(group), self.probabilities) for group in range(2 * self.target)]
        )

    @cached_property
    def local_information(self) -> np.ndarray:
        """As (groups of sources, outcomes), log2 p(a, t) / (p(a) p(t))."""
        alone, with_target = self.marginals[: self.target], self.marginals[self.target :]
        return np.log2(with_target / (alone * with_target[0]))

    @property
    def mutual_information(self) -> np.ndarray:
        """What each group of sources tells about the target."""
        return self.mean(self.local_information)

    @property
    def shares(self) -> np.ndarray:
        """As (groups of sources, classes), p(t) times the specific information I(t; A)."""
        classes = self.states(self.target)
        return np.array(
            [np.bincount(classes, local * self.probabilities) for local in self.local_information]
        )


def joined(states: np.ndarray, symbols: np.ndarray, radix: int) -> np.ndarray:
    """Number the pairs of a state and a symbol below `radix` from 0, in order of first appearance."""
    pairs = states * radix + symbols
    renumber(pairs)
    return pairs


def examples_of(states: np.ndarray) -> np.ndarray:
    """A place at which each state occurs."""
    examples = np.empty(states.max() + 1, np.int64)
    examples[states] = np.arange(len(states))
    return examples


def marginal(states: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """For each outcome, the total probability of the outcomes that share its state."""
    return np.bincount(states, probabilities)[states]


def in_chunks(array: np.ndarray) -> list[np.ndarray]:
    """Pieces along the second axis, small enough to be repeated for every node."""
    return [
        array[:, first : first + _OUTCOMES_PER_CHUNK]
        for first in range(0, array.shape[1], _OUTCOMES_PER_CHUNK)
    ]
