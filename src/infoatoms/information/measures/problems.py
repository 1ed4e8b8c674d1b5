"""Sources, a target and the subsets to decompose, checked once and then evaluated many times over."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from infoatoms.information.data.subsets import Selection
from infoatoms.information.data.symbols import Symbols
from infoatoms.information.kernels.counting import AVERAGE, IMIN, MMI
from infoatoms.information.kernels.dispatch import counted_atoms, counted_information, permuted_pair_atoms
from infoatoms.information.kernels.logarithms import count_logs
from infoatoms.information.measures.catalogue import redundancies, require_lattice
from infoatoms.information.measures.decomposition import NEGLIGIBLE_BITS, Decomposition
from infoatoms.information.measures.nodes import nodes_of
from infoatoms.information.measures.outcomes import Outcomes

_SUBSETS_PER_BATCH = 1 << 19
_COUNTED = {"imin": IMIN, "mmi": MMI}


@dataclass
class Problem:
    """What `decompose` and `analyze` evaluate."""

    measures: tuple[str, ...]
    selection: Selection
    n_samples: int

    def atoms(self, unbiased: bool = False, pairing: Any = None, keep: Any = None) -> np.ndarray:
        """Atoms as (subset, measure, column), with the AVERAGE row after the measures.

        Row i of the sources meets row `pairing[i]` of the target, and only rows where `keep` is true count.
        With `unbiased`, entropies come from an estimator for samples in place of the frequencies.
        """
        raise NotImplementedError

    def information(self, groups: np.ndarray, keep: Any = None) -> np.ndarray:
        """What each row of source numbers tells about the target, by the unbiased estimator."""
        raise NotImplementedError

    def of(self, subsets: np.ndarray) -> Self:
        """The same data, with these subsets."""
        other = copy(self)
        other.selection = self.selection._replace(subsets=subsets)
        vars(other).pop("parts", None)
        return other

    def batches(self) -> list[slice]:
        """Ranges of subsets few enough to work on at once."""
        firsts = range(0, len(self.selection.subsets), _SUBSETS_PER_BATCH)
        return [slice(first, first + _SUBSETS_PER_BATCH) for first in firsts]

    @cached_property
    def parts(self) -> tuple[np.ndarray, np.ndarray]:
        """See `Selection.parts`."""
        return self.selection.parts()

    def permuted_atoms(self, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Plug-in atoms under random permutations of the target, if there is a shortcut to them."""
        return iter(())

    def decompositions(self, atoms: np.ndarray) -> dict[str, Decomposition]:
        """Atoms as a result for each measure, with rounding noise set to zero."""
        for batch in self.batches():
            atoms[batch][np.abs(atoms[batch]) < NEGLIGIBLE_BITS] = 0.0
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
        for row in self._lattice_rows:
            require_lattice(self.measures[row], self.selection.subsets.shape[1])

    def atoms(self, unbiased: bool = False, pairing: Any = None, keep: Any = None) -> np.ndarray:
        classes = rearranged(self.classes, pairing, keep)
        counted = self._count(unbiased, classes)
        atoms = self._own_rows(counted)
        rows = self._lattice_rows
        if rows:
            atoms[:, rows] = self._from_lattices([self.measures[row] for row in rows], classes)
        if rows and unbiased:
            # These measures are defined on frequencies, so another estimator moves only their linear part.
            atoms[:, rows] += counted[:, AVERAGE:] - self._count(False, classes)[:, AVERAGE:]
        return atoms

    def information(self, groups: np.ndarray, keep: Any = None) -> np.ndarray:
        classes, logs = rearranged(self.classes, None, keep), count_logs(self.n_samples, True)
        return counted_information(self.sources, classes, self.n_classes, groups, logs)

    def permuted_atoms(self, rng: np.random.Generator) -> Iterator[np.ndarray]:
        if self._lattice_rows:
            return iter(())
        logs = count_logs(self.n_samples)
        return map(
            self._own_rows, permuted_pair_atoms(self.sources, self.classes, self.selection.subsets, logs, rng)
        )

    @property
    def _lattice_rows(self) -> list[int]:
        """The measures that the counting kernels do not give. On one source, all measures agree."""
        is_single = self.selection.subsets.shape[1] == 1
        return [row for row, name in enumerate(self.measures) if name not in _COUNTED and not is_single]

    def _own_rows(self, counted: np.ndarray) -> np.ndarray:
        return counted.take([*(_COUNTED.get(measure, MMI) for measure in self.measures), AVERAGE], axis=1)

    def _count(self, unbiased: bool, classes: np.ndarray) -> np.ndarray:
        logs = count_logs(self.n_samples, unbiased)
        return counted_atoms(self.sources, classes, self.n_classes, self.selection.subsets, logs)

    def _from_lattices(self, measures: list[str], classes: np.ndarray) -> np.ndarray:
        nodes, kept = nodes_of(self.selection.subsets.shape[1]), classes >= 0
        sources, target = Symbols(self.sources.codes[kept], self.sources.sizes), classes[kept]
        tables = (
            Outcomes(sources.beside(target, self.n_classes, subset)) for subset in self.selection.subsets
        )
        return np.array([[nodes.summary(redundancies(name, table)) for name in measures] for table in tables])


def rearranged(classes: np.ndarray, pairing: np.ndarray | None, keep: np.ndarray | None) -> np.ndarray:
    """The class that each row of the sources meets, or -1 where the row is left out."""
    classes = classes if pairing is None else classes[pairing]
    return classes if keep is None else (classes + 1) * keep - 1
