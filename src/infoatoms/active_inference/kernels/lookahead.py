"""Expected free energy over a moving horizon: roll the beliefs forward, and score what they predict."""

import math
from typing import NamedTuple

import numpy as np

from .arrays import TINY, Parameters, dot, helper, kernel, softmax_in_place

FORWARD, TABLES, RESULTS = range(3)  # where a product's matrix lies


class Tree(NamedTuple):
    """A list of matrix products, whose results lie end to end after the present beliefs and a 1.

    The first ones move beliefs through transitions. The rest average a table over one factor's predicted
    belief after another, down to a *scene*: predicted outcomes, their ambiguity, and perhaps their novelty.
    """

    products: np.ndarray  # rows of (where, start, rows, columns, first vector, vectors, start of results)
    vectors: np.ndarray  # where each starts among the results
    scenes: np.ndarray  # rows of (start, outcomes, step, start in the preferences)
    scenes_of_policy: np.ndarray  # (table and step, policy)
    size: int


@helper
def _worth(scene: np.ndarray, n: int, preferences: np.ndarray, curious: bool) -> float:
    """Information gain, which is the outcomes' entropy less their ambiguity, plus preference and novelty."""
    total = -scene[n]
    for o in range(n):
        if scene[o] > TINY:
            total += scene[o] * (preferences[o] - math.log(scene[o]) + (scene[n + 1 + o] if curious else 0.0))
    return total


@kernel
def _multiply(tree: Tree, forward: np.ndarray, tables: np.ndarray, results: np.ndarray) -> None:
    for p in range(len(tree.products)):
        where, start, n, size, first, count, out = tree.products[p]
        matrix = (forward if where == FORWARD else tables if where == TABLES else results)[start:]
        if count < 4 or count * n * size < 2048:  # too little to repay a call of BLAS
            for i in range(count):
                vector = results[tree.vectors[first + i] :][:size]
                for row in range(n):
                    results[out + i * n + row] = dot(vector, matrix[row * size :])
        else:
            vectors, products = np.empty((count, size)), results[out : out + count * n].reshape(count, n)
            for i in range(count):
                vector = results[tree.vectors[first + i] :]
                for s in range(size):
                    vectors[i, s] = vector[s]
            np.dot(vectors, matrix[: n * size].reshape(n, size).T, products)


@kernel
def look_ahead(
    tree: Tree,
    parameters: Parameters,
    tables: np.ndarray,
    curious: bool,
    log_preferences: np.ndarray,
    rates: np.ndarray,
    beliefs: np.ndarray,
    results: np.ndarray,
    values: np.ndarray,
    posterior: np.ndarray,
) -> None:
    """Fill in each (subject, policy)'s negative expected free energy, and its posterior."""
    scores = np.empty(len(tree.scenes))
    for subject in range(len(beliefs)):
        for s in range(beliefs.shape[1]):
            results[s] = beliefs[subject, s]
        _multiply(tree, parameters.forward[subject], tables[subject], results)
        for i in range(len(scores)):
            start, n, step, first = tree.scenes[i]
            scores[i] = _worth(results[start:], n, log_preferences[subject, step, first:], curious)
        for policy in range(values.shape[1]):
            value = 0.0
            for part in range(len(tree.scenes_of_policy)):
                value += scores[tree.scenes_of_policy[part, policy]]
            values[subject, policy] = value
            posterior[subject, policy] = parameters.log_habits[subject, policy] + value / rates[subject]
        softmax_in_place(posterior[subject])
