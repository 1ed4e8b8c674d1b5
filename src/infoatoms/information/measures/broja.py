"""The measure of Bertschinger, Rauh, Olbrich, Jost and Ay (2014), for two sources.

The largest H(T | A, B) among distributions that keep p(a, t) and p(b, t) is found through its dual,

    minimise -sum p(a, t) x(a, t) - sum p(b, t) y(b, t)
    subject to sum_t exp(x(a, t) + y(b, t)) <= 1 for all a, b,

an exponential cone program with half the variables of the primal.
"""

import threading
from collections.abc import Iterator
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np

from infoatoms.errors import InfoatomsError, InputError
from infoatoms.information.measures.outcomes import Outcomes

MAX_CELLS = 50_000
_TOLERANCE = 1e-7
_LARGEST_GAP = 2e-7
_COST_SCALE = 8  # brings the costs near 1, which saves the solver a tenth of its steps
# Each thread's last solver. Pairs and surrogates mostly differ in their costs alone, and setting up is slow.
_latest = threading.local()

# Which (state, class) pairs occur for each source, and the number of classes.
Pattern = tuple[bytes, bytes, int]


def broja_redundancy(outcomes: Outcomes) -> np.ndarray:
    """Redundancies of the nodes {0}{1}, {0}, {1} and {0,1}."""
    _, first, second, joint = outcomes.mutual_information.reshape(4, -1)
    # The least joint information lies between these bounds, which often meet: then there is nothing to solve.
    least, most = np.maximum(first, second), np.minimum(joint, first + second)
    if len(unsettled := np.flatnonzero(most - least > 1e-12)):
        firsts, seconds = _tables(outcomes, 0), _tables(outcomes, 1)
        prior = firsts[unsettled[0]].sum(axis=0)  # a stack has one target
        target_entropy = -prior @ np.log2(prior)
        for each in unsettled.tolist():
            found = target_entropy - _largest_conditional_entropy(firsts[each], seconds[each])
            least[each] = min(max(found, least[each]), most[each])
    return np.array([first + second - least, first, second, joint]).reshape(4, *outcomes.shape)


def _tables(outcomes: Outcomes, source: int) -> np.ndarray:
    """One source's probabilities, as (distributions, states, classes)."""
    (states, n_states), (classes, n_classes) = _numbered(outcomes, source), _numbered(outcomes, 2)
    if n_states * n_classes > 100 * MAX_CELLS:
        _refuse_size()
    shape = len(outcomes.bounds) - 1, n_states, n_classes
    cells = (outcomes.owners * n_states + states) * n_classes + classes
    return np.bincount(cells, outcomes.probabilities, prod(shape)).reshape(shape)


def _numbered(outcomes: Outcomes, variable: int) -> tuple[np.ndarray, int]:
    """A variable's states, numbered alike in all distributions of a stack, and how many there are."""
    if outcomes.shape:
        return outcomes.distinct.joint([variable])
    states = outcomes.states(1 << variable)  # known already, from the mutual informations
    return states, int(states.max()) + 1


def _largest_conditional_entropy(first: np.ndarray, second: np.ndarray) -> float:
    import clarabel

    seen = first > 0, second > 0
    if seen[0].sum(axis=0) @ seen[1].sum(axis=0) > MAX_CELLS:
        _refuse_size()
    pattern = seen[0].tobytes(), seen[1].tobytes(), first.shape[1]
    weights = np.concatenate((first[seen[0]], second[seen[1]]))
    for solver in _solvers(pattern, -_COST_SCALE * weights):
        solution = solver.solve()
        gap = max(abs(solution.obj_val - solution.obj_val_dual), solution.r_prim, solution.r_dual)
        if solution.status == clarabel.SolverStatus.Solved or gap < _LARGEST_GAP:
            return solution.obj_val_dual / (_COST_SCALE * np.log(2))
    raise InfoatomsError(
        f"The BROJA solver stopped with {solution.status}; use fewer bins or another measure."
    )


def _solvers(pattern: Pattern, costs: np.ndarray) -> Iterator[Any]:
    """The problem under each of the settings in turn. `costs` are those of x and y."""
    import clarabel

    quadratic, constraints, *rest = _program(*pattern)
    padded = costs.tolist() + [0.0] * (constraints.shape[1] - len(costs))
    quick, *careful = _attempts()
    if getattr(_latest, "pattern", None) == pattern:
        _latest.solver.update(q=padded)
    else:
        solver = clarabel.DefaultSolver(quadratic, padded, constraints, *rest, quick)
        _latest.solver, _latest.pattern = solver, pattern
    yield _latest.solver
    for settings in careful:
        yield clarabel.DefaultSolver(quadratic, padded, constraints, *rest, settings)


@lru_cache(maxsize=1)
def _attempts() -> list[Any]:
    """Solver settings to try in turn. The safeguards cost a third of the time and are seldom needed."""
    import clarabel

    quick, _, cautious = attempts = [clarabel.DefaultSettings() for _ in range(3)]
    for settings in attempts:
        settings.verbose = False
    quick.presolve_enable = quick.equilibrate_enable = False
    quick.iterative_refinement_enable = quick.static_regularization_enable = False
    quick.direct_solve_method = "qdldl"
    quick.max_step_fraction, quick.linesearch_backtrack_step = 0.999, 0.9
    quick.tol_gap_abs = quick.tol_gap_rel = quick.tol_feas = _TOLERANCE
    cautious.max_step_fraction = 0.8
    return attempts


@lru_cache(maxsize=16)
def _program(
    first_seen: bytes, second_seen: bytes, n_classes: int
) -> tuple[Any, Any, list[float], list[Any]]:
    """The constraints, which depend only on which (state, class) pairs occur.

    The variables are x, y, and for each cell (a, b, t) a bound u on exp(x + y).
    """
    import clarabel
    from scipy.sparse import csc_matrix

    first, second = (np.frombuffer(seen, bool).reshape(-1, n_classes) for seen in (first_seen, second_seen))
    (a, a_class), (b, b_class) = np.nonzero(first), np.nonzero(second)
    x, y = np.nonzero(a_class[:, None] == b_class)
    sums = np.unique(a[x] * len(second) + b[y], return_inverse=True)[1]
    n_sums, n_cells, n_free = int(sums.max()) + 1, len(x), len(a) + len(b)
    u, cone = n_free + np.arange(n_cells), n_sums + 3 * np.arange(n_cells)
    places = np.concatenate((sums, cone, cone, cone + 2)), np.concatenate((u, x, len(a) + y, u))
    shape = n_sums + 3 * n_cells, n_free + n_cells
    constraints = csc_matrix((np.repeat([1.0, -1.0, -1.0, -1.0], n_cells), places), shape)
    bounds = [1.0] * n_sums + [0.0, 1.0, 0.0] * n_cells
    cones = [clarabel.NonnegativeConeT(n_sums)] + [clarabel.ExponentialConeT()] * n_cells
    return csc_matrix((shape[1], shape[1])), constraints, bounds, cones


def _refuse_size() -> None:
    raise InputError(
        f"BROJA is limited to {MAX_CELLS:,} combinations of source and target states; use fewer bins, "
        "or the measure 'imin' or 'mmi'."
    )
