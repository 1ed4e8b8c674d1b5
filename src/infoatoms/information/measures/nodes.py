"""The redundancy lattice of Williams and Beer (2010). A group is a bit mask, and a node a tuple of groups."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np

from infoatoms.information.kernels.counting import MUTUAL, REDUNDANCY, SYNERGY, UNIQUE

MAX_LATTICE_SOURCES = 4


@dataclass(frozen=True, eq=False)
class Nodes:
    """The nodes over some sources, from bottom to top.

    `below[i, j]` says that node j is at or below node i, and `inversion` turns redundancies into atoms.
    """

    groups: list[tuple[int, ...]]
    names: list[str]
    below: np.ndarray
    inversion: np.ndarray

    def lowest(self, values: np.ndarray) -> np.ndarray:
        """For each node, the least of its groups' values; `values` is indexed by group first."""
        return np.minimum.reduce(values[_padded(self)], axis=1)

    def covers(self) -> list[tuple[str, str]]:
        """The (lower, upper) edges of the Hasse diagram."""
        steps = self.below.astype(float)
        return [(self.names[low], self.names[up]) for up, low in np.argwhere(steps @ steps == 2)]

    def summary(self, redundancy: np.ndarray) -> np.ndarray:
        """The row of results that the counting kernels would write, for each column of redundancies."""
        atoms = self.inversion @ redundancy
        rows = np.empty((UNIQUE + len(self.groups[0]), *redundancy.shape[1:]))
        rows[[MUTUAL, SYNERGY, REDUNDANCY]] = redundancy[-1], atoms[-1], atoms[0]
        rows[UNIQUE:] = [atoms[self.groups.index((source,))] for source in self.groups[0]]
        return rows.T


def members_of(group: int) -> list[int]:
    """The sources in a group."""
    return [source for source in range(group.bit_length()) if group >> source & 1]


@cache
def nodes_of(n_sources: int) -> Nodes:
    """The lattice over one to four sources."""
    groups = sorted(range(1, 1 << n_sources), key=lambda group: (group.bit_count(), members_of(group)))
    antichains: list[tuple[int, ...]] = [()]
    for group in groups:
        antichains += [(*chain, group) for chain in antichains if all(g & group != g for g in chain)]
    contains = {
        node: [any(g & group == g for g in node) for group in range(1 << n_sources)]
        for node in antichains[1:]
    }
    ordered = sorted(contains, key=lambda node: (-sum(contains[node]), [members_of(g) for g in node]))
    above = np.array([contains[node] for node in ordered])
    below = np.asarray((above[:, None] <= above[None]).all(axis=2))
    names = ["".join("{" + ",".join(map(str, members_of(g))) + "}" for g in node) for node in ordered]
    return Nodes(ordered, names, below, np.rint(np.linalg.inv(below)))


@cache
def union_weights(n_sources: int) -> np.ndarray:
    """(nodes, groups) weights of inclusion and exclusion, for the union of events on a node's groups."""
    nodes = nodes_of(n_sources).groups
    weights = np.zeros((len(nodes), 1 << n_sources))
    for row, node in zip(weights, nodes, strict=True):
        for size in range(1, len(node) + 1):
            for chosen in combinations(node, size):
                row[np.bitwise_or.reduce(chosen)] -= (-1) ** size
    return weights


@cache
def _padded(nodes: Nodes) -> np.ndarray:
    width = max(map(len, nodes.groups))
    return np.array([(node * width)[:width] for node in nodes.groups])
