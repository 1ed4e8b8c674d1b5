"""A few sources and a target as a table of the distinct outcomes observed."""

from functools import cached_property

import numpy as np

from infoatoms.information.data.symbols import Symbols
from infoatoms.information.kernels.states import join_columns, kernel
from infoatoms.information.measures.nodes import Nodes, members_of, nodes_of

_OUTCOMES_PER_CHUNK = 4096


class Outcomes:
    """The empirical distribution of some variables, the last of which is the target.

    A group of variables is a bit mask, and `target` is the target's bit.
    """

    def __init__(self, samples: Symbols) -> None:
        states, n_states = samples.joint()
        examples = np.empty(n_states, np.int64)
        examples[states] = np.arange(len(states))
        self._distinct = Symbols(samples.codes[examples], samples.sizes)
        self.probabilities = np.bincount(states) / len(states)
        self.n_sources = len(samples.sizes) - 1
        self.target = 1 << self.n_sources

    @property
    def nodes(self) -> Nodes:
        """The redundancy lattice over the sources."""
        return nodes_of(self.n_sources)

    def states(self, group: int) -> np.ndarray:
        """The state of a group in each outcome, numbered from 0."""
        return self._distinct.joint(members_of(group))[0]

    @cached_property
    def marginals(self) -> np.ndarray:
        """(groups, outcomes): the probability that a group is in the state that it has in an outcome."""
        return _marginals(*self._distinct, self.probabilities)

    @cached_property
    def local_information(self) -> np.ndarray:
        """(groups of sources, outcomes): log2 p(a, t) / (p(a) p(t))."""
        alone, with_target = self.marginals[: self.target], self.marginals[self.target :]
        return np.log2(with_target / (alone * with_target[0]))

    @property
    def mutual_information(self) -> np.ndarray:
        """What each group of sources tells about the target."""
        return self.local_information @ self.probabilities

    @property
    def shares(self) -> np.ndarray:
        """(groups of sources, classes): p(t) I(t; A)."""
        classes = self.states(self.target)
        return np.array(
            [np.bincount(classes, local * self.probabilities) for local in self.local_information]
        )


def marginal(states: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """For each outcome, the total probability of the outcomes that share its state."""
    return np.bincount(states, probabilities)[states]


def in_chunks(array: np.ndarray) -> list[np.ndarray]:
    """Pieces along the second axis, small enough to be repeated for every node."""
    return [
        array[:, first : first + _OUTCOMES_PER_CHUNK]
        for first in range(0, array.shape[1], _OUTCOMES_PER_CHUNK)
    ]


@kernel
def _marginals(codes: np.ndarray, sizes: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    marginals, members = np.empty((1 << len(sizes), len(codes))), np.empty(len(sizes), np.int64)
    for group in range(len(marginals)):
        count = 0
        for variable in range(len(sizes)):
            members[count] = variable
            count += group >> variable & 1
        states, n_states = join_columns(codes, sizes, members[:count])
        totals = np.zeros(n_states)
        for outcome in range(len(codes)):
            totals[states[outcome]] += probabilities[outcome]
        for outcome in range(len(codes)):
            marginals[group, outcome] = totals[states[outcome]]
    return marginals
