"""Partial information decomposition of the empirical distribution."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from infoatoms.information.data.sparsity import TooFewSamplesError
from infoatoms.information.data.subsets import Groups, resolve_groups, select
from infoatoms.information.data.symbols import as_sources_and_classes
from infoatoms.information.data.tables import as_numbers, column_names, read_blocks, require_same_index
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
    """Split what each subset of sources tells about a target into synergy, redundancy and unique information.

    The result is exact for the rows given, taken as the whole distribution. On a sample it is biased, mostly
    upward: use `analyze` there.

    Parameters
    ----------
    sources
        (samples, variables) symbols: whole numbers, booleans or text. Real values for "gaussian". Lists,
        data frames and tensors work as arrays do; pandas inputs must share one index.
    target
        Symbols with a row for each sample. Several columns are one joint variable.
    order
        The number of sources in a subset. None takes all at once.
    measure
        "imin", "mmi", "broja", "ccs", "sx", "gaussian", or a `Measure` of your own. See the notes.
    groups
        The columns of each source, by number or name: a list of lists, or a mapping from the sources' names.
        By default each column is a source.
    subsets
        The tuples of source numbers to decompose, in place of all those of the given order.
    sample_subsets
        Decompose only this many subsets, drawn at random.
    seed
        Fixes that draw.
    device
        "cuda", "cuda:1" or a `torch.device`, to count pairs and take covariances there. "cpu" runs the same
        torch code without a GPU, for checking. By default tensors on a GPU use it, and all else the CPU.

    Returns
    -------
    Decomposition
        The quantities of each subset and their means, in bits.

    Raises
    ------
    InputError
        If values are missing, if symbols have fractions, or if a measure cannot take so many sources.

    Notes
    -----
    The measures differ in what they call redundancy:

    - "imin" (Williams and Beer 2010): the least specific information among the sources, averaged over the
      target's states.
    - "mmi" (Barrett 2015): the least mutual information among the sources.
    - "broja" (Bertschinger et al. 2014): what follows from the least joint information among distributions
      that keep each source's joint with the target. Clarabel solves it, to within about 1e-6 bits.
    - "ccs" (Ince 2017): the mean local co-information, where all local terms agree in sign.
    - "sx" (Makkeh et al. 2021): the information in the event that at least one source shows its value.
    - "gaussian" (Ince et al. 2017): MMI after each variable is replaced by the normal quantile of its rank.

    Under "gaussian", a target of classes gets one Gaussian for each class. Text and pandas categories are
    classes. So are numbers with up to 16 values, numbers that all recur, and numbers that mostly recur if no
    line fits the sources' means. Any other target is a quantity. A target that copies a source would hold
    infinite information, and counts log2(N) / 2 bits for N samples.

    A value that 8% or more of the samples share, such as a ReLU's zero, is a point mass. Which point mass
    each variable is on is counted, and a Gaussian is fitted to the rest, provided that each combination has
    on average 2 (variables + 1) samples in each class. `decompose` does so only for a target of classes.
    Where there are classes or point masses, `analyze` also cuts each variable at its quartiles or its median
    and fits each piece, provided that each combination has 25 samples. Other ties share their mean rank or,
    about classes and in pieces, are ranked at random.

    A `device` counts pairs of sources with up to 32 symbols, as an integer matrix product for each class,
    and takes covariances in double precision. The CPU keeps larger subsets, few or scattered pairs, small
    covariances, point masses and pieces, and every check, bin, rank and test. It reads one copy of your
    tensors, as bytes if they hold whole numbers from 0 to 255.

    Examples
    --------
    >>> from infoatoms import decompose
    >>> bits = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> decompose(bits, [0, 1, 1, 0]).synergy
    1.0
    >>> round(decompose(bits, [0, 0, 0, 1]).redundancy, 3)
    0.311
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
    groups: Groups | None = None,
    subsets: Any = None,
    sample_subsets: int | None = None,
    seed: int = 0,
    device: Any = None,
) -> dict[str, Decomposition]:
    """`decompose` under several measures, from one pass over the rows.

    Parameters
    ----------
    sources, target, order
        As for `decompose`.
    measures
        Names or `Measure` objects. "gaussian" takes other data than the rest, and so must come alone.
    groups, subsets, sample_subsets, seed, device
        As for `decompose`.

    Returns
    -------
    dict
        A `Decomposition` for each measure's name.

    Examples
    --------
    >>> from infoatoms import decompose_measures
    >>> bits = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> results = decompose_measures(bits, [0, 1, 1, 0], measures=["imin", "sx"])
    >>> {name: round(result.synergy, 3) for name, result in results.items()}
    {'imin': 1.0, 'sx': 0.415}
    """
    names = check_measures(measures)
    require_same_index(sources=sources, target=target)
    options: dict[str, Any] = {"groups": groups, "subsets": subsets, "sample_subsets": sample_subsets}
    if GAUSSIAN in names:
        problem: Problem = _gaussian(sources, target, order, seed=seed, **options)
    else:
        symbols, classes, n_classes = as_sources_and_classes(sources, target)
        chosen = select(len(symbols.sizes), column_names(sources), order, seed=seed, **options)
        grouped = symbols.grouped(chosen.groups)
        problem = DiscreteProblem(names, chosen, len(classes), grouped, classes, n_classes)
    subsets, batches = problem.selection.subsets, problem.batches()
    atoms = np.empty((len(subsets), len(names), UNIQUE + subsets.shape[1]))
    with progress("decompose"):
        for batch in steps(batches, len(batches)):
            atoms[batch] = problem.of(subsets[batch]).atoms()[:, :-1]
    return problem.decompositions(atoms)


@dataclass(frozen=True, repr=False)
class Lattice:
    """Every node of a redundancy lattice, from bottom to top.

    A node's name lists groups of sources: "{0}{1,2}" is what source 0 shares with sources 1 and 2 together.

    Attributes
    ----------
    measure
        The name of the measure of redundancy.
    n_sources
        How many sources there are.
    redundancy
        For each node, the bits that all its groups tell about the target.
    atoms
        For each node, the part of those bits that no node below it has.

    Examples
    --------
    >>> from infoatoms import lattice
    >>> lattice([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1])
    imin    redundancy     atom
    {0}{1}      0.3113   0.3113
    {0}         0.3113   0.0000
    {1}         0.3113   0.0000
    {0,1}       0.8113   0.5000
    """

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
    """Every atom of the decomposition of two to four sources, exact for the rows given.

    Parameters
    ----------
    sources, target, groups
        As for `decompose`. All sources are taken at once.
    measure
        As for `decompose`. "broja" takes two sources, and "ccs" two or three.

    Returns
    -------
    Lattice
        The redundancy and the atom of each of the 4, 18 or 166 nodes, in bits.

    Examples
    --------
    >>> from infoatoms import lattice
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
    symbols, classes, n_classes = as_sources_and_classes(sources, target)
    symbols = symbols.grouped(resolve_groups(groups, len(symbols.sizes), column_names(sources))[0])
    require_lattice(measure, len(symbols.sizes))
    outcomes = Outcomes(symbols.beside(classes, n_classes))
    return outcomes.nodes, redundancies(measure, outcomes)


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
    problem = gaussian_problem(values, read_blocks(target, "target"), selection, plugin_only=True)
    if not len(problem.target) and (rarest := np.bincount(problem.classes).min()) < selection.width + 2:
        raise TooFewSamplesError(
            f"A covariance of {selection.width} variables needs {selection.width + 2} samples, but the "
            f"rarest class has {rarest}. Merge rare classes, or call analyze(), which allows for them."
        )
    return problem
