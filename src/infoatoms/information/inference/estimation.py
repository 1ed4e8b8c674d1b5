"""From a problem and its surrogates to corrected values, chance levels, p-values and intervals."""

import numpy as np

from infoatoms.information.inference.analysis import Analysis, Estimate
from infoatoms.information.inference.bias import (
    N_BLOCKS,
    Corrected,
    assign_blocks,
    correct,
    remove_residue,
    split_differences,
)
from infoatoms.information.inference.surrogates import Episodes, Surrogates
from infoatoms.information.measures.decomposition import NEGLIGIBLE_BITS, QUANTITIES, quantity_of
from infoatoms.information.measures.problems import Problem

# The noise of the correction falls with the sample's size, so a large one needs fewer repeats.
_LARGE_SAMPLE = 10_000


def infer(
    problem: Problem,
    surrogates: Surrogates,
    episodes: Episodes | None,
    confidence: float | None,
    binning: str,
    seed: int,
) -> dict[str, Analysis]:
    """An analysis for each measure. With episodes, intervals come from unbroken runs of time."""
    rng = np.random.default_rng(seed)
    # The correction halves at random even in a time series, whose parts may be different tasks altogether.
    blocks = assign_blocks(rng.permutation(problem.n_samples))
    n_halves, n_corrected = (4, 2) if problem.n_samples >= _LARGE_SAMPLE else (N_BLOCKS, 20)
    plugin = problem.atoms()
    null_means, *null = _run_surrogates(problem, surrogates, blocks, n_corrected, rng)
    data = correct(problem, plugin, blocks, n_halves)
    corrected = problem.decompositions(remove_residue(data, *null))
    uncorrected = problem.decompositions(plugin)
    runs = blocks if episodes is None else assign_blocks(episodes.rows)
    margins = None if confidence is None else _margins(problem, runs, data, confidence)
    analyses = {}
    for row, measure in enumerate(problem.measures):
        estimates = {
            quantity: _estimate(
                getattr(corrected[measure], quantity),
                getattr(uncorrected[measure], quantity),
                quantity_of(null_means[:, row], quantity),
                None if margins is None else float(margins[quantity][row]),
            )
            for quantity in QUANTITIES
        }
        analyses[measure] = Analysis(
            **estimates,
            corrected=corrected[measure],
            plugin=uncorrected[measure],
            n_samples=problem.n_samples,
            binning=binning,
            surrogates=surrogates.name,
            n_surrogates=surrogates.n_draws,
            confidence=confidence,
        )
    return analyses


def _run_surrogates(
    problem: Problem, surrogates: Surrogates, blocks: np.ndarray, n_corrected: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each surrogate's plug-in atoms, averaged over subsets, then their mean corrected atoms and bias.

    Only the first few are corrected, and their mean correction is applied to the mean of all.
    """
    n_corrected = min(n_corrected, surrogates.n_draws)
    means, atoms, sampling_bias = [], np.zeros(1), np.zeros(1)
    shortcut = problem.permuted_atoms(rng) if surrogates.name == "permutation" else iter(())
    for number in range(surrogates.n_draws):
        if number < n_corrected or (plugin := next(shortcut, None)) is None:
            pairing = surrogates.draw(rng)
            plugin = problem.atoms("plugin", pairing)
        means.append(np.einsum("smc->mc", plugin) / len(plugin))
        atoms = atoms + plugin[:, :-1] / surrogates.n_draws
        if number < n_corrected:
            corrected = correct(problem, plugin, blocks, 2, pairing)
            atoms += (corrected.atoms - plugin[:, :-1]) / n_corrected
            sampling_bias = sampling_bias + corrected.sampling_bias / n_corrected
    return np.array(means), atoms, sampling_bias


def _margins(
    problem: Problem, blocks: np.ndarray, data: Corrected, confidence: float
) -> dict[str, np.ndarray]:
    """Half the width of each quantity's interval, for each measure. The extrapolation counts as uncertain."""
    from scipy.special import stdtrit

    differences = np.array([atoms.mean(axis=0) for atoms in split_differences(problem, blocks)])
    factor, step = stdtrit(len(differences), (1 + confidence) / 2), data.extrapolated.mean(axis=0)
    return {
        name: factor
        * np.sqrt(np.mean(quantity_of(differences, name) ** 2, axis=0) + quantity_of(step, name) ** 2)
        for name in QUANTITIES
    }


def _estimate(value: float, plugin: float, null: np.ndarray, margin: float | None) -> Estimate:
    null = np.where(np.abs(null) < NEGLIGIBLE_BITS, 0.0, null)
    low, high = np.quantile(null, [0.025, 0.975]).tolist()
    p_value = (1 + int(np.count_nonzero(null >= plugin - NEGLIGIBLE_BITS))) / (1 + len(null))
    interval = None if margin is None else (value - margin, value + margin)
    return Estimate(value, plugin, float(null.mean()), p_value, (low, high), interval)
