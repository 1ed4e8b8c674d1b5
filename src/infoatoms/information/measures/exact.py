"""Partial information decomposition of the empirical distribution."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from infoatoms.information.data.sparsity import TooFewSamplesError
from infoatoms.information.data.subsets import Groups, resolve_groups, select
from infoatoms.information.data.symbols import as_symbols
from infoatoms.information.data.tables import (
    as_numbers,
    column_names,
    read_blocks,
    require_same_index,
    require_same_length,
)
from infoatoms.information.kernels.counting import UNIQUE
from infoatoms.information.kernels.devices import on_device
from infoatoms.information.measures.catalogue import (
    GAUSSIAN,
    Measure,
    check_measures,
    redundancies,
    require_lattice,
)
from infoatoms.information.measures.decomposition import NEGLIGIBLE_BITS, Decomposition
from infoatoms.information.measures.gaussian import GaussianProblem
from infoatoms.information.measures.gaussian_setup import gaussian_problem
from infoatoms.information.measures.nodes import Nodes, members_of, nodes_of
from infoatoms.information.measures.outcomes import Outcomes
from infoatoms.information.measures.problems import DiscreteProblem, Problem
from infoatoms.progress import progress, steps


def decompose(
    sources: Any,
    target: Any,
    order: int | None = 2,
    measure: str | Measure = "imin",
    *,
    groups: Groups | None = None,
    subsets: Any = None,
    sample_subsets: int | None = None,
    seed: int = 0,
    device: Any = None,
) -> Decomposition:
    """Split the bits that each subset of sources tells about a target into synergy, redundancy and unique.

    The result is exact for the rows given, taken as the whole distribution. On a sample it is biased, mostly
    upward: use `analyze` there.

    Args:
        sources: (samples, variables) symbols: whole numbers, booleans or text. Real values for "gaussian".
        target: symbols with a row for each sample; several columns are one joint variable.
        order: the number of sources in a subset; None takes all at once.
        measure: "imin", "mmi", "broja", "ccs", "sx", "gaussian", or a `Measure` of your own.
        groups: the columns of each source, as lists or by the source's name. Default: a source per column.
        subsets: the tuples of source numbers to decompose, in place of all those of the given order.
        sample_subsets: decompose only this many subsets, drawn with `seed`.
        device: "cuda", "cuda:1" or a `torch.device`, to count pairs and take covariances there; "cpu" runs
            the same torch code without a GPU. By default tensors on a GPU use it, and all else the CPU.

    >>> decompose([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]).synergy
    1.0
    """
    options: dict[str, Any] = {"groups": groups, "subsets": subsets, "sample_subsets": sample_subsets}
    (measure,) = check_measures(measure)
    results = decompose_measures(sources, target, order, (measure,), seed=seed, device=device, **options)
    return results[measure]


@on_device
def decompose_measures(
    sources: Any,
    target: Any,
    order: int | None = 2,
    measures: Sequence[str | Measure] = ("imin", "mmi"),
    *,
    device: Any = None,
    **options: Any,
) -> dict[str, Decomposition]:
    """`decompose`, with its options, under several measures. I_min and MMI share one counting pass."""
    names = check_measures(measures)
    require_same_index(sources=sources, target=target)
    if GAUSSIAN in names:
        problem: Problem = _gaussian(sources, target, order, **options)
    else:
        symbols, (classes, n_classes) = as_symbols(sources, "sources"), as_symbols(target, "target").joint()
        require_same_length(sources=len(symbols.codes), target=len(classes))
        chosen = select(len(symbols.sizes), column_names(sources), order, **options)
        problem = DiscreteProblem(
            names, chosen, len(classes), symbols.grouped(chosen.groups), classes, n_classes
        )
    subsets, batches = problem.selection.subsets, problem.batches()
    atoms = np.empty((len(subsets), len(names), UNIQUE + subsets.shape[1]))
    with progress("decompose"):
        for batch in steps(batches, len(batches)):
            atoms[batch] = problem.of(subsets[batch]).atoms()[:, :-1]
    return problem.decompositions(atoms)


@dataclass(frozen=True, repr=False)
class Lattice:
    """Each node's redundancy and atom in bits, from bottom to top. "{0}{1,2}" names two groups of sources."""

    measure: str
    n_sources: int
    redundancy: dict[str, float]
    atoms: dict[str, float]

    @property
    def mutual_information(self) -> float:
        """What all sources tell about the target, which the atoms sum to."""
        return next(reversed(self.redundancy.values()))

    @property
    def covers(self) -> list[tuple[str, str]]:
        """The (lower, upper) edges of the Hasse diagram."""
        return nodes_of(self.n_sources).covers()

    def __repr__(self) -> str:
        width = max(map(len, [self.measure, *self.atoms]))
        rows = (
            f"{node:<{width}}{self.redundancy[node]:12.4f}{atom:9.4f}" for node, atom in self.atoms.items()
        )
        return "\n".join([f"{self.measure:<{width}}{'redundancy':>12}{'atom':>9}", *rows])


def lattice(
    sources: Any, target: Any, measure: str | Measure = "imin", *, groups: Groups | None = None
) -> Lattice:
    """Every atom of the decomposition of two to four sources, with arguments as for `decompose`.

    >>> lattice([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]).atoms
    {'{0}{1}': 0.0, '{0}': 0.0, '{1}': 0.0, '{0,1}': 1.0}
    """
    (measure,) = check_measures(measure)
    require_same_index(sources=sources, target=target)
    compute = _gaussian_redundancy if measure == GAUSSIAN else _discrete_redundancy
    nodes, redundancy = compute(sources, target, measure, groups)
    values = np.array([redundancy, nodes.inversion @ redundancy])
    values[np.abs(values) < NEGLIGIBLE_BITS] = 0.0
    named = (dict(zip(nodes.names, row, strict=True)) for row in values.tolist())
    return Lattice(measure, len(nodes.groups[0]), *named)


def _discrete_redundancy(
    sources: Any, target: Any, measure: str, groups: Groups | None
) -> tuple[Nodes, np.ndarray]:
    symbols, (classes, n_classes) = as_symbols(sources, "sources"), as_symbols(target, "target").joint()
    require_same_length(sources=len(symbols.codes), target=len(classes))
    symbols = symbols.grouped(resolve_groups(groups, len(symbols.sizes), column_names(sources))[0])
    require_lattice(measure, len(symbols.sizes))
    outcomes = Outcomes(symbols.beside(classes, n_classes))
    return nodes_of(outcomes.n_sources), redundancies(measure, outcomes)


def _gaussian_redundancy(
    sources: Any, target: Any, measure: str, groups: Groups | None
) -> tuple[Nodes, np.ndarray]:
    problem = _gaussian(sources, target, None, groups=groups)
    require_lattice(measure, problem.selection.n_sources)
    model, nodes = problem.model(), nodes_of(problem.selection.n_sources)
    information = np.zeros(1 << problem.selection.n_sources)
    for group in range(1, len(information)):
        information[group] = model.information(problem.selection.columns_of(np.array([members_of(group)])))[0]
    return nodes, nodes.lowest(information)


def _gaussian(sources: Any, target: Any, order: int | None, **options: Any) -> GaussianProblem:
    values = as_numbers(sources, "sources")
    selection = select(values.shape[1], column_names(sources), order, **options)
    problem = gaussian_problem(values, read_blocks(target, "target"), selection)
    if not len(problem.target) and (rarest := np.bincount(problem.classes).min()) < selection.width + 2:
        raise TooFewSamplesError(
            f"A covariance of {selection.width} variables needs {selection.width + 2} samples, but the "
            f"rarest class has {rarest}. Merge rare classes, or call analyze(), which allows for them."
        )
    return problem
