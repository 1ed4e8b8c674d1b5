"""BROJA's program for sources with few states, by a primal-dual interior-point method.

At the optimum q(a, b, t) = w(a, b) e(a, b, t), where e = exp(x(a, t) + y(b, t)), and

    q has the margins p(a, t) and p(b, t),    sum_t e + slack = 1,    w slack = 0.

Given w, the classes do not interact. So a step of Newton's method inverts a small matrix for each class, and
one over the joint states. Arrays by class hold x and y side by side, as (classes, states of a then of b).
"""

import numpy as np

from infoatoms.information.kernels.states import kernel, summing_loop

_TOLERANCE = 1e-9
_MOST_STEPS = 80
_LONGEST_STEP = 2.0  # in x and y, beyond which an exponential is far from its tangent
_TO_BOUNDARY = 0.99


@kernel
def largest_conditional_entropy(first: np.ndarray, second: np.ndarray) -> float:
    """The largest H(T | A, B) in nats, for (states, classes) probabilities; NaN if it is not reached."""
    n_first, n_classes = first.shape
    n_states, n_joint = n_first + len(second), n_first * len(second)
    p, z = np.zeros((n_classes, n_states)), np.zeros((n_classes, n_states))
    missing, inverses = np.zeros((n_classes, n_states)), np.zeros((n_classes, n_states, n_states))
    e, system = np.zeros((n_classes, n_first, len(second))), np.zeros((n_joint, n_joint))
    joint = np.zeros((4, n_joint))
    w, slack, excess, change = joint[0], joint[1], joint[2], joint[3]
    _start(first, second, p, z, w, slack)
    centring = 0.3
    for _ in range(_MOST_STEPS):
        error = _residuals(p, z, w, slack, e, missing, excess, inverses)
        gap = value = 0.0
        for k in range(n_joint):
            gap += w[k] * slack[k]
        if error < _TOLERANCE and gap < _TOLERANCE:
            for t in range(n_classes):
                for i in range(n_states):
                    value -= p[t, i] * z[t, i]
            return value
        aim = max(centring * gap, 0.1 * _TOLERANCE) / n_joint
        _reduce(e, inverses, missing, system, change)
        for k in range(n_joint):
            system[k, k] += slack[k] / w[k]
            change[k] += excess[k] + aim / w[k] - slack[k]
        _solve(system, change)
        length = _step(e, inverses, missing, change, aim, z, w, slack, np.zeros((n_classes, n_states)))
        centring = max(0.05, (1 - length) ** 2)
    return np.nan


@summing_loop
def _start(
    first: np.ndarray, second: np.ndarray, p: np.ndarray, z: np.ndarray, w: np.ndarray, slack: np.ndarray
) -> None:
    """Begin with sources that are independent in each class, which has the right margins."""
    for t in range(len(p)):
        prior = 0.0
        for a in range(len(first)):
            prior += first[a, t]
        for i in range(p.shape[1]):
            p[t, i] = first[i, t] if i < len(first) else second[i - len(first), t]
            z[t, i] = np.log(p[t, i] / np.sqrt(prior * len(p) / len(w))) if p[t, i] else 0.0
    for k in range(len(w)):
        w[k], slack[k] = len(p) / len(w), 0.5


@summing_loop
def _residuals(
    p: np.ndarray,
    z: np.ndarray,
    w: np.ndarray,
    slack: np.ndarray,
    e: np.ndarray,
    missing: np.ndarray,
    excess: np.ndarray,
    hessians: np.ndarray,
) -> float:
    """Write e, what the margins are `missing`, the sums' `excess` and the Hessians; return the error."""
    n_classes, n_first, n_second = e.shape
    error = 0.0
    for k in range(len(w)):
        excess[k] = slack[k] - 1
    for t in range(n_classes):
        hessian = hessians[t]
        for i in range(p.shape[1]):
            for j in range(p.shape[1]):
                hessian[i, j] = 0.0
            missing[t, i] = np.exp(z[t, i]) if p[t, i] else 0.0
        for a in range(n_first):
            for b in range(n_second):
                k, j = a * n_second + b, n_first + b
                e[t, a, b] = missing[t, a] * missing[t, j]
                hessian[a, j] = hessian[j, a] = q = w[k] * e[t, a, b]
                hessian[a, a] += q
                hessian[j, j] += q
                excess[k] += e[t, a, b]
        largest = 0
        for i in range(p.shape[1]):
            missing[t, i] = p[t, i] - hessian[i, i]
            error += abs(missing[t, i])
            hessian[i, i] += 0.0 if p[t, i] else 1.0
            largest = i if p[t, i] > p[t, largest] else largest
        hessian[largest, largest] *= 2  # a constant may move between x and y, so one of them is held
    for k in range(len(w)):
        error += abs(excess[k])
    return error


@summing_loop
def _reduce(
    e: np.ndarray, hessians: np.ndarray, missing: np.ndarray, system: np.ndarray, right: np.ndarray
) -> None:
    """Invert the Hessians in place, and write the equations for the change in w that remain."""
    n_classes, n_first, n_second = e.shape
    for k in range(len(right)):
        right[k] = 0.0
        for other in range(len(right)):
            system[k, other] = 0.0
    for t in range(n_classes):
        inverse = hessians[t]
        _invert(inverse)
        for a in range(n_first):
            for b in range(n_second):
                k, of_a, of_b, own = a * n_second + b, inverse[a], inverse[n_first + b], e[t, a, b]
                for i in range(len(inverse)):
                    right[k] += own * (of_a[i] + of_b[i]) * missing[t, i]
                for c in range(a + 1):
                    for d in range(n_second):
                        j = np.uint64(n_first + d)
                        both = of_a[c] + of_b[c] + of_a[j] + of_b[j]
                        system[k, np.uint64(c * n_second + d)] += own * e[t, c, d] * both


@summing_loop
def _step(
    e: np.ndarray,
    inverses: np.ndarray,
    missing: np.ndarray,
    change: np.ndarray,
    aim: float,
    z: np.ndarray,
    w: np.ndarray,
    slack: np.ndarray,
    moves: np.ndarray,
) -> float:
    """Go as far along the step with this `change` in w as is safe, and return what share of it that is."""
    n_classes, n_first, n_second = e.shape
    too_far = 1.0
    for t in range(n_classes):
        for a in range(n_first):
            for b in range(n_second):
                missing[t, a] -= e[t, a, b] * change[a * n_second + b]
                missing[t, n_first + b] -= e[t, a, b] * change[a * n_second + b]
        for i in range(z.shape[1]):
            move = 0.0
            for j in range(z.shape[1]):
                move += inverses[t, i, j] * missing[t, j]
            moves[t, i], too_far = move, max(too_far, abs(move) / _LONGEST_STEP)
    for k in range(len(w)):
        fall = max(-change[k] / w[k], 1 + change[k] / w[k] - aim / (w[k] * slack[k]))
        too_far = max(too_far, fall / _TO_BOUNDARY)
    for k in range(len(w)):
        slack[k] += (aim - slack[k] * (w[k] + change[k])) / (w[k] * too_far)
        w[k] += change[k] / too_far
    for t in range(n_classes):
        for i in range(z.shape[1]):
            z[t, i] += moves[t, i] / too_far
    return 1 / too_far


@summing_loop
def _invert(matrix: np.ndarray) -> None:
    """Gauss-Jordan in place, for a positive definite matrix. At this size LAPACK's calls cost more."""
    for k in range(len(matrix)):
        pivot = 1 / matrix[k, k]
        matrix[k, k] = 1.0
        for j in range(len(matrix)):
            matrix[k, j] *= pivot
        for i in range(len(matrix)):
            factor = matrix[i, k]
            if i != k and factor != 0:
                matrix[i, k] = 0.0
                for j in range(len(matrix)):
                    matrix[i, j] -= factor * matrix[k, j]


@summing_loop
def _solve(matrix: np.ndarray, right: np.ndarray) -> None:
    """Solve in place by Cholesky's method, from the lower triangle."""
    for i in range(len(right)):
        for j in range(i + 1):
            left = matrix[i, j]
            for k in range(j):
                left -= matrix[i, k] * matrix[j, k]
            matrix[i, j] = left / matrix[j, j] if j < i else np.sqrt(left)
        for k in range(i):
            right[i] -= matrix[i, k] * right[k]
        right[i] /= matrix[i, i]
    for i in range(len(right) - 1, -1, -1):
        right[i] /= matrix[i, i]
        for k in range(i):
            right[k] -= matrix[i, k] * right[i]
