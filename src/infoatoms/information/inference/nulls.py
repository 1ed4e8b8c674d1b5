"""Running the surrogates: each quantity's chance level, and the bias that correction leaves in it."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np

from infoatoms.information.inference.bias import Gains, Null, halve_at_once, mean_over_subsets, sampling_bias
from infoatoms.information.inference.surrogates import Surrogates
from infoatoms.information.kernels.counting import MUTUAL
from infoatoms.information.measures.problems import Problem
from infoatoms.progress import step, steps

# The noise of the correction falls with the sample's size, so a large one needs fewer repeats.
_LARGE_SAMPLE = 10_000
_CORRECTED_IF_SMALL, _CORRECTED_IF_LARGE = 20, 8
_COST_OF_CORRECTED = 4  # in uncorrected surrogates


def run_surrogates(
    problem: Problem, surrogates: Surrogates, blocks: np.ndarray, gains: Gains, rng: np.random.Generator
) -> Null:
    """Only the first few surrogates are corrected."""
    wanted = _CORRECTED_IF_LARGE if problem.n_samples >= _LARGE_SAMPLE else _CORRECTED_IF_SMALL
    n_corrected = min(wanted, surrogates.n_draws)
    n_plain = surrogates.n_draws - n_corrected
    share = 1 / (1 + n_plain / (_COST_OF_CORRECTED * n_corrected))
    with step(share):
        first = _run_corrected(problem, surrogates._replace(n_draws=n_corrected), blocks, gains, rng)
    means, total = list(first.means), first.plugin * n_corrected
    with step(1 - share):
        for plugin in steps(islice(_plugins(problem, surrogates, rng), n_plain), n_plain):
            means.append(mean_over_subsets(plugin))
            total += plugin
    # The other surrogates take out the noise that the corrected ones share with their own plug-in values.
    noise = first.plugin - total / surrogates.n_draws
    return first._replace(
        means=np.array(means),
        plugin=first.plugin - noise,
        unbiased=first.unbiased - noise,
        residue=first.residue - noise,
    )


def _run_corrected(
    problem: Problem, surrogates: Surrogates, blocks: np.ndarray, gains: Gains, rng: np.random.Generator
) -> Null:
    count, means, informations = surrogates.n_draws, [], []
    plugins, unbiased, step_of_halves = np.zeros(1), np.zeros(1), np.zeros(1)
    for number in steps(range(count), count):
        pairing, split = surrogates.draw(rng), 1 + number % int(blocks.max())
        plugin = problem.atoms(False, pairing)
        halves = halve_at_once(partial(problem.atoms_in, pairing=pairing), blocks, [split])
        means.append(mean_over_subsets(plugin))
        informations.append(halves.whole[:, -1, MUTUAL].copy())
        plugins, unbiased = plugins + plugin / count, unbiased + halves.whole / count
        step_of_halves = step_of_halves + halves.step / count
    return Null(
        np.array(means),
        plugins,
        unbiased,
        residue=unbiased + gains.extrapolation(step_of_halves),
        bias=float(sampling_bias(plugins, unbiased).mean() + abs(step_of_halves[:, -1, MUTUAL].mean())),
        variance=float(np.var(informations, axis=0).mean()) * count / max(count - 1, 1),
    )


def _plugins(problem: Problem, surrogates: Surrogates, rng: np.random.Generator) -> Iterator[np.ndarray]:
    if surrogates.are_any_permutations:
        yield from problem.permuted_atoms(rng)
    while True:
        yield problem.atoms(False, surrogates.draw(rng))
