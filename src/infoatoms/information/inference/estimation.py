"""From a sample and its surrogates to corrected values, and to the evidence that judges their means."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from infoatoms.information.inference.bias import (
    Gains,
    Halves,
    Null,
    beyond_chance,
    choose_gains,
    halve,
    mean_over_subsets,
    mean_part,
    remaining_bias,
)
from infoatoms.information.inference.corrections import Corrected, mean_of_batches
from infoatoms.information.inference.dependence import FEWEST_BLOCKS, Rows
from infoatoms.information.inference.evidence import Evidence
from infoatoms.information.inference.nulls import run_surrogates
from infoatoms.information.inference.probes import SpreadNull, choose_probe, with_standouts
from infoatoms.information.inference.restoration import Parts, measure_parts, no_restoration
from infoatoms.information.inference.samples import Half, Sample
from infoatoms.information.inference.subset_tests import find_scales, subset_scores
from infoatoms.information.inference.surrogates import Surrogates
from infoatoms.information.kernels.counting import UNIQUE
from infoatoms.information.measures.decomposition import NEGLIGIBLE_BITS
from infoatoms.progress import step, steps

# Beside a probe, every subset is halved only in the three ways that four quarters allow.
_FEW_SPLITS = (1, 2, 3)
# Among more sources than this, the noise of their fitted edges averages out of the mean.
_MOST_REFITTED = 128
# Passes over the probe for one over all subsets, which sets the pace of the progress bar.
_PROBE_PASSES = 40


class Estimation(NamedTuple):
    """Atoms and `scores` of the subsets' tests, as (subset, measure, column), and their means' evidence."""

    plugin: np.ndarray
    corrected: np.ndarray
    scores: np.ndarray
    evidence: Evidence


def estimate(
    sample: Sample, rows: Rows, surrogates: Surrogates, seed: int, wants_intervals: bool
) -> Estimation:
    """Correct and test each subset, and gather what is known of their mean."""
    problem, rng = sample.problem, np.random.default_rng(seed)
    subsets, blocks = problem.selection.subsets, rows.blocks(rng)
    gains = choose_gains(problem.measures, rows.episodes is not None, blocks)
    probe = choose_probe(problem.selection, problem.n_samples, rng)
    probed = problem if probe is None else problem.of(probe)
    share = 0.9 / (1 + len(subsets) / (_PROBE_PASSES * len(probed.selection.subsets)))
    with step(share):
        null = run_surrogates(probed, surrogates, blocks, gains, rng)
    parts = measure_parts(sample, mean_part(null.plugin).min(), blocks, gains.linear)
    run = _Run(sample, rows, blocks, gains, null, parts, surrogates.name == "permutation")
    with step(0.95 - share):
        found = run.correct_all(probe, surrogates.draw(rng))
    noisy = (subsets, None) if probe is None else with_standouts(probe, subsets, found.noise)
    refits = probe is None or problem.selection.n_sources <= _MOST_REFITTED
    evidence = Evidence(
        found.mean,
        found.halves if probe is None else run.halves_of_mean(*noisy, refits),
        gains,
        null.means + found.offset,
        _n_independent(rows, null),
        run.edge_noise(*noisy, refits) if wants_intervals else np.zeros_like(found.mean.plugin),
        rows.least_p_value,
    )
    return Estimation(found.plugin, found.corrected, found.scores, evidence)


@dataclass
class _Found:
    """Each subset's results and `noise`, their `mean`, and how far its chance level is from the probe's."""

    plugin: np.ndarray
    corrected: np.ndarray
    scores: np.ndarray
    noise: np.ndarray
    offset: np.ndarray | float = 0.0
    mean: Corrected = field(init=False)
    halves: Halves = field(init=False)


@dataclass
class _Run:
    sample: Sample
    rows: Rows
    blocks: np.ndarray
    gains: Gains
    null: Null
    parts: Parts | None
    are_permutations: bool
    _halves: dict[bytes, Half] = field(default_factory=dict)

    def correct_all(self, probe: np.ndarray | None, pairing: np.ndarray) -> _Found:
        """A batch at a time. Beside a probe, one surrogate's `pairing` shows what the probe leaves out."""
        problem = self.sample.problem
        (n_subsets, order), measures = problem.selection.subsets.shape, problem.measures
        shape = n_subsets, len(measures), UNIQUE + order
        scores = np.empty((*shape[:2], shape[2] + 1), np.float32)
        found = _Found(np.empty(shape), np.empty(shape), scores, np.empty(n_subsets, np.float32))
        spread = None if probe is None else SpreadNull.fit(self.null, probe, problem.selection.n_sources)
        scales = find_scales(self.null if spread is None else spread.null, self.rows)
        means, batches = [], [slice(n_subsets)] if probe is None else problem.batches()
        for batch in steps(batches, len(batches)):
            subsets = problem.selection.subsets[batch]
            null = self.null if spread is None else spread.of(subsets)
            corrected, found.halves = self._correct(batch, null, None if probe is None else _FEW_SPLITS)
            found.plugin[batch] = corrected.plugin[:, :-1]
            restored = 0 if self.sample.has_own_bins else corrected.restoration.clear
            found.corrected[batch] = corrected.atoms + restored
            found.noise[batch] = np.einsum("smc->s", found.halves.variance)
            for row, measure in enumerate(measures):
                scores[batch, row] = subset_scores(
                    corrected, null, scales, measure, row, self.sample.n_classes
                )
            means.append((len(subsets), corrected.mean()))
            if probe is not None:
                found.offset += problem.of(subsets).atoms(False, pairing).sum(axis=0) / n_subsets
        if probe is not None:
            found.offset -= mean_over_subsets(problem.of(probe).atoms(False, pairing))
        found.mean = mean_of_batches(means)
        return found

    def _correct(self, batch: slice, null: Null, splits: tuple[int, ...] | None) -> tuple[Corrected, Halves]:
        problem = self.sample.problem
        subsets = problem.selection.subsets[batch]
        own, is_last = problem.of(subsets), batch.stop >= len(problem.selection.subsets)

        def of_half(keep: np.ndarray) -> np.ndarray:
            half = self._halves.pop(keep.tobytes(), None) or self.sample.half(keep)
            if not is_last:
                self._halves[keep.tobytes()] = half
            return half.atoms(subsets)

        with step(0.3):
            plugin, unbiased = own.atoms(), own.atoms(True)
        with step(0.55):
            halves = halve(of_half, unbiased, self.blocks, splits)
        residue = remaining_bias(plugin, unbiased, null, self.null, self.are_permutations)
        atoms = (unbiased + self.gains.extrapolation(halves.step))[:, :-1] - residue
        restoration = no_restoration(atoms)
        if self.parts is not None:
            restoration = self.parts.restoration(problem.parts[1][batch], atoms, mean_part(null.plugin))
        doubt = beyond_chance(plugin, null) if self.are_permutations else 1.0
        return Corrected(plugin, unbiased, atoms, doubt * residue, doubt * halves.step, restoration), halves

    def halves_of_mean(self, subsets: np.ndarray, weights: np.ndarray | None, refits: bool) -> Halves:
        return self._halve(lambda keep: self.sample.half(keep, refits).atoms(subsets), weights)

    def edge_noise(self, subsets: np.ndarray, weights: np.ndarray | None, refits: bool) -> np.ndarray:
        """How much of each atom's noise comes from fitting the bins' edges."""

        def refitting(keep: np.ndarray) -> np.ndarray:
            fixed = Half(self.sample.problem, keep)
            return self.sample.half(keep, refits).atoms(subsets) - fixed.atoms(subsets)

        if not self.sample.has_fitted_edges:
            return np.zeros_like(self.null.plugin[:1])
        return np.sqrt(self._halve(refitting, weights).variance)

    def _halve(self, statistic: Callable[[np.ndarray], np.ndarray], weights: np.ndarray | None) -> Halves:
        """For the noise alone, of a mean over subsets that may have weights."""
        factors = 1.0 if weights is None else len(weights) * weights[:, None, None]
        return halve(lambda keep: factors * statistic(keep), np.zeros(1), self.blocks)


def _n_independent(rows: Rows, null: Null) -> float:
    """How many samples the rows are worth, by their memory or by how time raises the surrogates' bias."""
    if rows.episodes is None:
        return rows.n_samples
    if_independent = max(null.sampling_bias.mean(), NEGLIGIBLE_BITS)
    steps_per_sample = max(rows.memory, rows.source_memory, null.bias / if_independent)
    return max(rows.n_samples / steps_per_sample, FEWEST_BLOCKS)
