"""Sources, a target and the subsets to decompose, checked once and then evaluated many times over."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Literal

import numpy as np

from infoatoms.information.data.subsets import Selection
from infoatoms.information.data.symbols import Symbols
from infoatoms.information.kernels.counting import AVERAGE, IMIN, MMI
from infoatoms.information.kernels.dispatch import counted_atoms, permuted_pair_atoms
from infoatoms.information.kernels.logarithms import digamma_logs, plugin_logs, sparse_logs
from infoatoms.information.measures.catalogue import DISCRETE_MEASURES, require_lattice
from infoatoms.information.measures.decomposition import NEGLIGIBLE_BITS, Decomposition
from infoatoms.information.measures.nodes import nodes_of
from infoatoms.information.measures.outcomes import Outcomes

Estimator = Literal["plugin", "digamma", "sparse"]
_LOGS: dict[str, Callable[[int], np.ndarray]] = {
    "plugin": plugin_logs,
    "digamma": digamma_logs,
    "sparse": sparse_logs,
}
_COUNTED = {"imin": IMIN, "mmi": MMI}


@dataclass
class Problem:
    """What `decompose` and `analyze` evaluate."""

    measures: tuple[str, ...]
    selection: Selection
    n_samples: int

    def atoms(self, estimator: Estimator = "plugin", pairing: Any = None, keep: Any = None) -> np.ndarray:
        """Atoms as (subset, measure, column), with the AVERAGE row after the measures.

        Row i of the sources meets row `pairing[i]` of the target, and only rows where `keep` is true count.
        """
        raise NotImplementedError

    def average(self, estimator: Estimator, pairing: Any = None, keep: Any = None) -> np.ndarray:
        """The AVERAGE row alone, with its axis."""
        return self.atoms(estimator, pairing, keep)[:, -1:]

    def permuted_atoms(self, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Plug-in atoms under random permutations of the target, if there is a shortcut to them."""
        return iter(())

    def decompositions(self, atoms: np.ndarray) -> dict[str, Decomposition]:
        """Atoms as a result for each measure, with rounding noise set to zero."""
        atoms[np.abs(atoms) < NEGLIGIBLE_BITS] = 0.0
        chosen = self.selection
        return {
            measure: Decomposition(measure, chosen.subsets, atoms[:, row], chosen.n_sources, chosen.names)
            for row, measure in enumerate(self.measures)
        }


@dataclass
class DiscreteProblem(Problem):
    """`sources` has a column for each source, and `classes` numbers the target's states."""

    sources: Symbols
    classes: np.ndarray
    n_classes: int

    def __post_init__(self) -> None:
        for measure in self.measures:
            if measure not in _COUNTED:
                require_lattice(measure, self.selection.subsets.shape[1])

    def atoms(self, estimator: Estimator = "plugin", pairing: Any = None, keep: Any = None) -> np.ndarray:
        classes = rearranged(self.classes, pairing, keep)
        counted = self._count(estimator, classes)
        atoms = self._own_rows(counted)
        rows = [row for row, measure in enumerate(self.measures) if measure not in _COUNTED]
        if rows:
            atoms[:, rows] = self._from_lattices([self.measures[row] for row in rows], classes)
        if rows and estimator != "plugin":
            # These measures are defined on frequencies, so another estimator moves only their linear part.
            atoms[:, rows] += counted[:, AVERAGE:] - self._count("plugin", classes)[:, AVERAGE:]
        return atoms

    def average(self, estimator: Estimator, pairing: Any = None, keep: Any = None) -> np.ndarray:
        return self._count(estimator, rearranged(self.classes, pairing, keep))[:, AVERAGE:]

    def permuted_atoms(self, rng: np.random.Generator) -> Iterator[np.ndarray]:
        if any(measure not in _COUNTED for measure in self.measures):
            return iter(())
        logs = plugin_logs(self.n_samples)
        return map(
            self._own_rows, permuted_pair_atoms(self.sources, self.classes, self.selection.subsets, logs, rng)
        )

    def _own_rows(self, counted: np.ndarray) -> np.ndarray:
        return counted.take([*(_COUNTED.get(measure, AVERAGE) for measure in self.measures), AVERAGE], axis=1)

    @cached_property
    def _logs(self) -> Callable[[str], np.ndarray]:
        n_samples = self.n_samples
        return cache(lambda estimator: _LOGS[estimator](n_samples))

    def _count(self, estimator: Estimator, classes: np.ndarray) -> np.ndarray:
        logs = plugin_logs(self.n_samples) if estimator == "plugin" else self._logs(estimator)
        return counted_atoms(self.sources, classes, self.n_classes, self.selection.subsets, logs)

    def _from_lattices(self, measures: list[str], classes: np.ndarray) -> np.ndarray:
        nodes, kept = nodes_of(self.selection.subsets.shape[1]), classes >= 0
        sources, target = Symbols(self.sources.codes[kept], self.sources.sizes), classes[kept]
        tables = (
            Outcomes(sources.beside(target, self.n_classes, subset)) for subset in self.selection.subsets
        )
        return np.array(
            [
                [nodes.summary(DISCRETE_MEASURES[name].redundancy(table)) for name in measures]
                for table in tables
            ]
        )


def rearranged(classes: np.ndarray, pairing: np.ndarray | None, keep: np.ndarray | None) -> np.ndarray:
    """The class that each row of the sources meets, or -1 where the row is left out."""
    classes = classes if pairing is None else classes[pairing]
    return classes if keep is None else (classes + 1) * keep - 1
