"""Which predictions a model's policies have in common, so that each is made and scored once."""

from typing import NamedTuple

import numpy as np

from ..kernels.arrays import Layout
from ..kernels.lookahead import FORWARD, RESULTS, TABLES, Tree
from ..model import Model


class Table(NamedTuple):
    """Modalities that depend on the same factors, which are scored together.

    Its rows are their outcomes, their ambiguity, and if the agent is curious the outcomes' novelty.
    """

    modalities: list[int]
    factors: list[int]  # its other axes. The last has the fewest predictions, and is averaged out first
    rows: int


def tables_of(model: Model, layout: Layout, curious: bool) -> list[Table]:
    groups: dict[tuple[int, ...], list[int]] = {}
    for g, strides in enumerate(layout.strides):
        groups.setdefault(tuple(np.flatnonzero(strides).tolist()), []).append(g)
    return [
        Table(
            modalities,
            sorted(factors, key=lambda f: (-model.n_actions[f], model.n_levels[f])),
            1 + (1 + curious) * sum(model.n_outcomes[g] for g in modalities),
        )
        for factors, modalities in groups.items()
    ]


def _distinct(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An example of each distinct pair, in sorted order, and which of them each pair is."""
    ranks = np.unique(first, return_inverse=True)[1]
    return np.unique(ranks * (second.max() + 1) + second, return_index=True, return_inverse=True)[1:]


class _Products:
    """The list of products, as it grows."""

    def __init__(self, size: int) -> None:
        self.size, self.n_vectors = size, 0
        self.rows: list[np.ndarray] = []
        self.vectors: list[np.ndarray] = []

    def add(
        self, where: int, matrices: np.ndarray, shape: tuple[int, int], vectors: np.ndarray
    ) -> np.ndarray:
        """Multiply each matrix by its vector, both given by their starts, and return the results' starts."""
        examples, kinds = _distinct(matrices, vectors)
        starts, firsts, counts = np.unique(matrices[examples], return_index=True, return_counts=True)
        fields = where, starts, *shape, self.n_vectors + firsts, counts, self.size + firsts * shape[0]
        self.rows.append(np.column_stack(np.broadcast_arrays(*fields)))
        self.vectors.append(vectors[examples])
        results = self.size + kinds * shape[0]
        self.size, self.n_vectors = self.size + len(examples) * shape[0], self.n_vectors + len(examples)
        return results


def _predict(model: Model, layout: Layout, products: _Products) -> list[np.ndarray]:
    """For each factor, where its (step * policy,) predicted beliefs start."""
    predictions = []
    for f, n in enumerate(model.n_levels):
        steps = [np.full(len(model.policy_prior), layout.levels[f])]
        for actions in model.policies[..., f]:
            steps.append(products.add(FORWARD, layout.entries[f] + actions * n * n, (n, n), steps[-1]))
        predictions.append(np.concatenate(steps[1:]))
    return predictions


def grow_tree(model: Model, layout: Layout, tables: list[Table]) -> Tree:
    depth, n_policies, _ = model.policies.shape
    products, steps = _Products(int(layout.levels[-1]) + 1), np.repeat(np.arange(depth), n_policies)
    predictions, one = _predict(model, layout, products), np.full(len(steps), layout.levels[-1])
    scenes: list[np.ndarray] = []
    scenes_of_policy, cell, outcome = [], 0, 0
    for table in tables:
        size = table.rows * model.likelihood[table.modalities[0]][0].size
        where, starts, cell = TABLES, np.full(len(steps), cell), cell + size
        for n, beliefs in [(model.n_levels[f], predictions[f]) for f in table.factors[::-1]] or [(1, one)]:
            size //= n
            where, starts = RESULTS, products.add(where, starts, (size, n), beliefs)
        examples, kinds = _distinct(steps, starts)
        n_outcomes = sum(model.n_outcomes[g] for g in table.modalities)
        scenes_of_policy.append(sum(len(each) for each in scenes) + kinds.reshape(depth, n_policies))
        scenes.append(
            np.column_stack(np.broadcast_arrays(starts[examples], n_outcomes, steps[examples], outcome))
        )
        outcome += n_outcomes
    rows, vectors = np.concatenate(products.rows), np.concatenate(products.vectors)
    return Tree(rows, vectors, np.concatenate(scenes), np.concatenate(scenes_of_policy), products.size)
