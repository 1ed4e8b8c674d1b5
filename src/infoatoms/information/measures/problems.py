"""Sources, a target and the subsets to decompose, checked once and then evaluated many times over."""

from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import compress
from math import prod
from typing import Any, Self

import numpy as np

from infoatoms.information.data.subsets import Selection
from infoatoms.information.data.symbols import Symbols
from infoatoms.information.kernels.counters import Counter, TableCounter
from infoatoms.information.kernels.counting import AVERAGE, IMIN, MMI
from infoatoms.information.kernels.dispatch import (
    choose_counter,
    count_blocks,
    counted_atoms,
    counted_information,
    permuted_counters,
    table_information,
)
from infoatoms.information.kernels.logarithms import count_logs
from infoatoms.information.measures.catalogue import redundancies, require_lattice
from infoatoms.information.measures.decomposition import NEGLIGIBLE_BITS, Decomposition
from infoatoms.information.measures.nodes import nodes_of
from infoatoms.information.measures.outcomes import Outcomes
from infoatoms.progress import step, steps

_SUBSETS_PER_BATCH = 1 << 19
_SHORTEST_BATCH, _SUBSETS_PER_SOURCE = 1 << 15, 128
_OUTCOMES_PER_STACK = 8192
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

    def atoms_in(self, blocks: np.ndarray, unions: np.ndarray, pairing: Any = None) -> Iterable[np.ndarray]:
        """Unbiased atoms in each of the (union, block) `unions` of the rows' `blocks`."""
        return (self.atoms(True, pairing, None if union.all() else union[blocks]) for union in unions)

    def information_in(
        self, groups: np.ndarray, blocks: np.ndarray, unions: np.ndarray
    ) -> Iterable[np.ndarray]:
        """As `atoms_in`, for `information`."""
        return (self.information(groups, None if union.all() else union[blocks]) for union in unions)

    def of(self, subsets: np.ndarray) -> Self:
        """The same data, with these subsets."""
        other = copy(self)
        other.selection = self.selection._replace(subsets=subsets)
        vars(other).pop("parts", None)
        return other

    def batches(self) -> list[slice]:
        """Ranges of subsets few enough to work on at once."""
        length = self._batch_length()
        return [slice(first, first + length) for first in range(0, len(self.selection.subsets), length)]

    def _batch_length(self) -> int:
        return _SUBSETS_PER_BATCH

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
        return self._atoms(self._counter(classes, self.selection.subsets), unbiased, classes)

    def information(self, groups: np.ndarray, keep: Any = None) -> np.ndarray:
        counter = self._counter(rearranged(self.classes, None, keep), groups)
        return counted_information(counter, groups, count_logs(self.n_samples, True))

    def information_in(
        self, groups: np.ndarray, blocks: np.ndarray, unions: np.ndarray
    ) -> Iterable[np.ndarray]:
        tables = count_blocks(self.sources, self.classes, self.n_classes, groups, blocks)
        if tables is None:
            return super().information_in(groups, blocks, unions)
        present, logs = np.unique(blocks), count_logs(self.n_samples, True)
        by_block = [tables[block] for block in present]
        return (
            table_information(reduce(np.add, compress(by_block, union[present])), logs) for union in unions
        )

    def permuted_atoms(self, rng: np.random.Generator) -> Iterator[np.ndarray]:
        counters = permuted_counters(self.sources, self.classes, self.selection.subsets, rng)
        return (self._atoms(counter, False, self.classes) for counter in counters)

    @property
    def _lattice_rows(self) -> list[int]:
        """The measures that the counting kernels do not give. On one source, all measures agree."""
        is_single = self.selection.subsets.shape[1] == 1
        return [row for row, name in enumerate(self.measures) if name not in _COUNTED and not is_single]

    def _batch_length(self) -> int:
        """Shorter batches reuse their memory, but each sorts and packs the sources anew."""
        return min(_SUBSETS_PER_BATCH, max(_SHORTEST_BATCH, _SUBSETS_PER_SOURCE * self.selection.n_sources))

    def _counter(self, classes: np.ndarray, groups: np.ndarray) -> Counter:
        return choose_counter(self.sources, classes, self.n_classes, groups)

    def _atoms(self, counter: Counter, unbiased: bool, classes: np.ndarray) -> np.ndarray:
        subsets, rows = self.selection.subsets, self._lattice_rows
        with step(0 if rows else 1):
            counted = counted_atoms(counter, subsets, count_logs(self.n_samples, unbiased))
        atoms = counted.take([*(_COUNTED.get(measure, MMI) for measure in self.measures), AVERAGE], axis=1)
        if not rows:
            return atoms
        nodes = nodes_of(subsets.shape[1])
        for block, outcomes in self._outcomes(counter, classes):
            for row in rows:
                atoms[block, row] = nodes.summary(redundancies(self.measures[row], outcomes))
        if unbiased:
            # These measures are defined on frequencies, so another estimator moves only their linear part.
            with step(0):
                plugin = counted_atoms(counter, subsets, count_logs(self.n_samples))
            atoms[:, rows] += counted[:, AVERAGE:] - plugin[:, AVERAGE:]
        return atoms

    def _outcomes(self, counter: Counter, classes: np.ndarray) -> Iterator[tuple[slice, Outcomes]]:
        """Ranges of subsets and their distributions: stacked from tables, or else singly from the rows."""
        subsets = self.selection.subsets
        if isinstance(counter, TableCounter):
            shape = (counter.radix,) * subsets.shape[1] + (len(counter.starts) - 1,)
            length = _OUTCOMES_PER_STACK // prod(shape) + 1
            for first in steps(range(0, len(subsets), length), -(-len(subsets) // length)):
                block = slice(first, first + length)
                yield block, Outcomes.of_tables(counter.tables(subsets[block]).reshape(-1, *shape))
            return
        kept = classes >= 0
        sources, target = Symbols(self.sources.codes[kept], self.sources.sizes), classes[kept]
        for place, subset in enumerate(steps(subsets, len(subsets))):
            yield slice(place, place + 1), Outcomes(sources.beside(target, self.n_classes, subset))


def rearranged(classes: np.ndarray, pairing: np.ndarray | None, keep: np.ndarray | None) -> np.ndarray:
    """The class that each row of the sources meets, or -1 where the row is left out."""
    classes = classes if pairing is None else classes[pairing]
    return classes if keep is None else (classes + 1) * keep - 1
