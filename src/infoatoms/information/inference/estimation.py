"""From a sample and its surrogates to corrected values, chance levels, p-values and intervals."""

import numpy as np

from infoatoms.information.inference.analysis import Analysis
from infoatoms.information.inference.bias import (
    Null,
    beyond_chance,
    choose_gains,
    halve,
    mean_part,
    remaining_bias,
)
from infoatoms.information.inference.dependence import FEWEST_BLOCKS, Rows
from infoatoms.information.inference.evidence import Evidence
from infoatoms.information.inference.nulls import run_surrogates
from infoatoms.information.inference.restoration import find_restoration
from infoatoms.information.inference.samples import Sample
from infoatoms.information.inference.surrogates import Surrogates
from infoatoms.information.measures.decomposition import NEGLIGIBLE_BITS, QUANTITIES


def infer(
    sample: Sample, rows: Rows, surrogates: Surrogates, confidence: float | None, seed: int
) -> dict[str, Analysis]:
    """An analysis for each measure."""
    problem, rng = sample.problem, np.random.default_rng(seed)
    blocks, plugin = rows.blocks(rng), problem.atoms()
    gains = choose_gains(problem.measures, rows.episodes is not None, blocks)
    null = run_surrogates(problem, surrogates, blocks, gains, rng)
    halves = halve(sample.half, problem.atoms(True), blocks)
    residue = remaining_bias(plugin, halves.whole, null, surrogates.name == "permutation")
    atoms = (halves.whole + gains.extrapolation(halves.step))[:, :-1] - residue
    restoration = find_restoration(sample, atoms, mean_part(null.plugin), blocks, gains.linear)
    edge_noise = np.zeros_like(plugin) if confidence is None else _edge_noise(sample, plugin, blocks)
    doubt = beyond_chance(plugin, null) if surrogates.name == "permutation" else 1.0
    evidence = Evidence(
        plugin,
        atoms,
        residue,
        halves,
        gains,
        null,
        restoration,
        _n_independent(rows, null),
        edge_noise,
        doubt,
        rows.least_p_value,
    )
    corrected = problem.decompositions(atoms if sample.has_own_bins else atoms + restoration.clear)
    uncorrected, analyses = problem.decompositions(plugin), {}
    for row, measure in enumerate(problem.measures):
        estimates = {
            quantity: evidence.estimate(row, quantity, corrected[measure], uncorrected[measure], confidence)
            for quantity in QUANTITIES
        }
        analyses[measure] = Analysis(
            **estimates,
            corrected=corrected[measure],
            plugin=uncorrected[measure],
            n_samples=problem.n_samples,
            binning=sample.description,
            rows=rows.description,
            surrogates=surrogates.name,
            n_surrogates=surrogates.n_draws,
            confidence=confidence,
        )
    return analyses


def _edge_noise(sample: Sample, plugin: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    """How much of each atom's noise comes from fitting the bins' edges."""
    zeros = np.zeros_like(plugin)
    if not sample.has_fitted_edges:
        return zeros
    refitting = halve(lambda keep: sample.half(keep) - sample.problem.atoms(True, None, keep), zeros, blocks)
    return np.sqrt(refitting.variance)


def _n_independent(rows: Rows, null: Null) -> float:
    """How many samples the rows are worth, by their memory or by how time raises the surrogates' bias."""
    if rows.episodes is None:
        return rows.n_samples
    if_independent = max(null.sampling_bias.mean(), NEGLIGIBLE_BITS)
    steps_per_sample = max(rows.memory, rows.source_memory, null.bias / if_independent)
    return max(rows.n_samples / steps_per_sample, FEWEST_BLOCKS)
