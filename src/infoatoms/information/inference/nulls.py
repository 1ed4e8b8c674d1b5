"""Running the surrogates: each quantity's chance level, and the bias that correction leaves in it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from infoatoms.information.inference.bias import Gains, Null, halve, mean_over_subsets, sampling_bias
from infoatoms.information.inference.surrogates import Surrogates
from infoatoms.information.kernels.counting import MUTUAL
from infoatoms.information.measures.problems import Problem

# The noise of the correction falls with the sample's size, so a large one needs fewer repeats.
_LARGE_SAMPLE = 10_000
_CORRECTED_SURROGATES = {"small": 20, "large": 8}
# The mean over many subsets varies with its sources, and this many subsets for each all but show how.
_SUBSETS_PER_SOURCE = 10
_QUICKLY_COUNTED = 300_000  # subsets times samples


def run_surrogates(
    problem: Problem, surrogates: Surrogates, blocks: np.ndarray, gains: Gains, rng: np.random.Generator
) -> Null:
    """Only the first few surrogates are corrected. Of very many subsets, the others see only a sample."""
    size = "large" if problem.n_samples >= _LARGE_SAMPLE else "small"
    n_corrected = min(_CORRECTED_SURROGATES[size], surrogates.n_draws)
    sampled = _sample_subsets(problem, rng)
    means, first, residue, biases, step = [], np.zeros(1), np.zeros(1), np.zeros(1), 0.0
    for number in range(n_corrected):
        pairing, split = surrogates.draw(rng), 1 + number % int(blocks.max())
        plugin, unbiased = problem.atoms(False, pairing), partial(problem.atoms, True, pairing)
        halves = halve(unbiased, unbiased(), blocks, [split])
        means.append(mean_over_subsets(plugin))
        first = first + plugin / n_corrected
        residue = residue + (halves.whole + gains.extrapolation(halves.step)) / n_corrected
        biases = biases + sampling_bias(plugin, halves.whole) / n_corrected
        step += halves.step[:, -1, MUTUAL].mean() / n_corrected

    offset, rest = mean_over_subsets(first) - mean_over_subsets(first[sampled]), np.zeros_like(first[sampled])
    smaller = replace(
        problem, selection=problem.selection._replace(subsets=problem.selection.subsets[sampled])
    )
    for _, plugin in zip(
        range(surrogates.n_draws - n_corrected), _plugins(smaller, surrogates, rng), strict=False
    ):
        means.append(mean_over_subsets(plugin) + offset)
        rest += plugin
    # The other surrogates take out the noise that the corrected ones share with their own plug-in values.
    noise = (first[sampled] * (surrogates.n_draws - n_corrected) - rest) / surrogates.n_draws
    residue -= noise if len(noise) == len(residue) else mean_over_subsets(noise)
    return Null(np.array(means), first, residue, biases, float(biases.mean() + abs(step)))


def _sample_subsets(problem: Problem, rng: np.random.Generator) -> np.ndarray | slice:
    n_subsets = len(problem.selection.subsets)
    wanted = max(_SUBSETS_PER_SOURCE * problem.selection.n_sources, _QUICKLY_COUNTED // problem.n_samples)
    return slice(None) if n_subsets <= 2 * wanted else np.sort(rng.choice(n_subsets, wanted, replace=False))


def _plugins(problem: Problem, surrogates: Surrogates, rng: np.random.Generator) -> Iterator[np.ndarray]:
    if surrogates.name == "permutation":
        yield from problem.permuted_atoms(rng)
    while True:
        yield problem.atoms(False, surrogates.draw(rng))
