"""Redundancy as the common change in surprisal (Ince 2017)."""

from itertools import pairwise

import numpy as np

from infoatoms.errors import InputError
from infoatoms.information.kernels.states import kernel
from infoatoms.information.measures.nodes import union_weights
from infoatoms.information.measures.outcomes import Outcomes, examples_of, joined, marginal

MAX_CELLS = 1_000_000
_NO_SIGN = 1e-8
_TOLERANCE = 1e-13


def ccs_redundancy(outcomes: Outcomes) -> np.ndarray:
    """Each node's mean local co-information, over the outcomes where all local terms agree in sign."""
    nodes, information = outcomes.nodes.groups, outcomes.mutual_information
    return np.array(
        [
            information[node[0]] if len(node) == 1 else _common_change(outcomes, node, weights)
            for node, weights in zip(nodes, union_weights(outcomes.n_sources), strict=True)
        ]
    )


def _common_change(outcomes: Outcomes, node: tuple[int, ...], weights: np.ndarray) -> np.ndarray:
    whole = int(np.bitwise_or.reduce(node))
    examples, classes, q = _maximum_entropy(outcomes, node, whole)
    owners = outcomes.owners[examples]
    prior = marginal(owners * (classes.max() + 1) + classes, q)

    def local(group: int) -> np.ndarray:
        states = outcomes.states(group)[examples]
        pairs = joined(states, classes, classes.max() + 1)
        return np.log2(marginal(pairs, q) / (marginal(states, q) * prior))

    terms = {group: local(group) for group in {whole, *np.flatnonzero(weights).tolist()}}
    co_information = sum(weights[group] * term for group, term in terms.items())
    compared = np.array([co_information, *(terms[group] for group in (*node, whole))])
    signs = np.sign(compared) * (np.abs(compared) >= _NO_SIGN)
    common = co_information * (signs == signs[0]).all(axis=0)
    return np.bincount(owners, q * common).reshape(outcomes.shape)


def _maximum_entropy(outcomes: Outcomes, node: tuple[int, ...], whole: int) -> tuple[np.ndarray, ...]:
    """The flattest distribution that keeps the sources' joint and each group's joint with the target.

    Each of its cells is given as an outcome with the same source states, a class, and a probability.
    """
    states, (classes, n_classes) = outcomes.states(whole), outcomes.distinct.joint([outcomes.n_sources])
    examples = examples_of(states)
    if len(examples) * n_classes > MAX_CELLS:
        raise InputError(
            f"CCS is limited to {MAX_CELLS:,} combinations of source and target states; use fewer bins."
        )
    cell_states, cell_classes = np.divmod(np.arange(len(examples) * n_classes), n_classes)
    p = np.bincount(states * n_classes + classes, outcomes.probabilities, len(cell_states))
    margins = np.array(
        [outcomes.states(group)[examples][cell_states] * n_classes + cell_classes for group in node]
        + [cell_states]
    )
    cells = np.flatnonzero(np.all([marginal(margin, p) > 0 for margin in margins], axis=0))
    bounds = np.searchsorted(outcomes.owners[examples][cell_states[cells]], np.arange(len(outcomes.bounds)))
    margins, p = margins.take(cells, axis=1), p[cells]
    q = np.concatenate(
        [_fit(margins[:, first:last], p[first:last]) for first, last in pairwise(bounds.tolist())]
    )
    cells = cells[q > 0]
    return examples[cell_states[cells]], cell_classes[cells], q[q > 0]


def _fit(margins: np.ndarray, p: np.ndarray) -> np.ndarray:
    """The flattest distribution with the margins of `p`."""
    margins = (margins - margins.min(axis=1, keepdims=True)).astype(np.uint32)
    q, converged = _fit_margins(margins, p, 300)
    if not converged:
        possible = _can_be_positive(margins.astype(np.int64), p > 0)
        q[~possible] = 0.0
        q[possible], _ = _fit_margins(margins.compress(possible, axis=1), p[possible], 100_000)
    return q


@kernel
def _fit_margins(margins: np.ndarray, p: np.ndarray, most_rounds: int) -> tuple[np.ndarray, bool]:
    """Iterative proportional fitting; `margins[m, cell]` is the entry of margin m that a cell adds to."""
    wanted = np.zeros((len(margins), margins.max() + 1))
    for m in range(len(margins)):
        for cell in range(len(p)):
            wanted[m, margins[m, cell]] += p[cell]
    q, totals = np.ones(len(p)), np.empty(wanted.shape[1])
    for _ in range(most_rounds):
        error = 0.0
        for m in range(len(margins)):
            totals[:] = 0.0
            for cell in range(len(p)):
                totals[margins[m, cell]] += q[cell]
            for entry in range(len(totals)):
                ratio = wanted[m, entry] / totals[entry] if totals[entry] else 1.0
                error, totals[entry] = max(error, abs(ratio - 1)), ratio
            for cell in range(len(p)):
                q[cell] *= totals[margins[m, cell]]
        if error < _TOLERANCE:
            return q, True
    return q, False


def _can_be_positive(margins: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """The cells that the margins do not force to zero; fitting only crawls toward the others.

    An empty cell qualifies if some change that keeps the margins adds to it and takes from no empty cell.
    """
    from scipy import sparse
    from scipy.optimize import linprog

    n_cells, empty = len(observed), np.flatnonzero(~observed)
    entries = margins + (margins.max() + 1) * np.arange(len(margins))[:, None]
    sums = sparse.csc_array(
        (np.ones(margins.size), (entries.ravel(), np.tile(np.arange(n_cells), len(margins))))
    )
    # An empty cell's change has two parts: one capped at 1, whose total is maximised, and the remainder.
    solution = linprog(
        np.repeat([0, -1], [n_cells, len(empty)]),
        A_eq=sparse.hstack([sums, sums[:, empty]]),
        b_eq=np.zeros(sums.shape[0]),
        bounds=[(None if seen else 0, None) for seen in observed] + [(0, 1)] * len(empty),
    )
    if not solution.success:  # no cell is then ruled out, and the fit takes the long way
        return np.ones(n_cells, bool)
    possible = observed.copy()
    possible[empty] = solution.x[n_cells:] > 0.5
    return possible
