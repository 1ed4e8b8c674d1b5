"""From a sample and its surrogates to corrected values, and to the evidence that judges their means."""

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
    halve_at_once,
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
# Among more sources than this, the noise of their fitted edges and of a split averages out of the mean.
_MANY_SOURCES, _SPLITS_OF_MANY = 128, (1, 2)
# Passes over the probe for one over all subsets, which sets the pace of the progress bar.
_PROBE_PASSES = 40


class Estimation(NamedTuple):
    """Atoms and `scores` of the subsets' tests, as (subset, measure, column), and their means' evidence."""

    plugin: np.ndarray
    corrected: np.ndarray
    scores: np.ndarray
    evidence: Evidence


def estimate(sample: Sample, rows: Rows, surrogates: Surrogates, seed: int) -> Estimation:
    """Correct and test each subset, and gather what is known of their mean."""
    problem, rng = sample.problem, np.random.default_rng(seed)
    subsets, blocks = problem.selection.subsets, rows.blocks(rng)
    gains = choose_gains(problem.measures, rows.episodes is not None, blocks)
    probe = choose_probe(problem, rng)
    probed = problem if probe is None else problem.of(probe)
    share = 0.8 / (1 + len(subsets) / (_PROBE_PASSES * len(probed.selection.subsets)))
    with step(share):
        null = run_surrogates(probed, surrogates, blocks, gains, rng)
    with step(0.04):
        parts = measure_parts(sample, mean_part(null.plugin).min(), blocks, gains.linear)
    worst = rows._replace(memory=max(rows.memory, rows.source_memory)) if surrogates.may_forget else rows
    run = _Run(sample, worst, blocks, gains, null, parts, surrogates)
    with step(0.91 - share):
        found = run.correct_all(probe, surrogates.draw(rng))
    if probe is not None:
        noisy, weights = with_standouts(probe, subsets, found.variance)
        with step(0.05):
            found.noise = run.halve_fully(noisy, len(weights) * weights)
    evidence = Evidence(
        found.mean,
        *found.noise,
        gains,
        null.means + found.offset,
        _n_independent(rows, null),
        rows.least_p_value,
        not surrogates.may_forget,
    )
    return Estimation(found.plugin, found.corrected, found.scores, evidence)


class _Noise(NamedTuple):
    """The halves, and how much of each atom's standard error comes from fitting the bins' edges."""

    halves: Halves
    of_edges: np.ndarray


@dataclass
class _Found:
    """Each subset's results, their `mean`, and the `offset` of its chance level from the probe's."""

    plugin: np.ndarray
    corrected: np.ndarray
    scores: np.ndarray
    variance: np.ndarray
    offset: np.ndarray | float = 0.0
    mean: Corrected = field(init=False)
    noise: _Noise = field(init=False)


@dataclass
class _Run:
    sample: Sample
    rows: Rows
    blocks: np.ndarray
    gains: Gains
    null: Null
    parts: Parts | None
    surrogates: Surrogates
    _halves: dict[bytes, Half] = field(default_factory=dict)

    def correct_all(self, probe: np.ndarray | None, pairing: np.ndarray) -> _Found:
        """A batch at a time. Beside a probe, one surrogate's `pairing` shows what the probe leaves out."""
        problem = self.sample.problem
        (n_subsets, order), measures = problem.selection.subsets.shape, problem.measures
        shape = n_subsets, len(measures), UNIQUE + order
        scores = np.empty((*shape[:2], shape[2] + 1), np.float32)
        found = _Found(np.empty(shape), np.empty(shape), scores, np.empty(n_subsets, np.float32))
        spread = None if probe is None else SpreadNull.fit(self.null, probe, problem.selection.n_sources)
        scales = find_scales(
            self.null if spread is None else spread.null, self.rows, not self.surrogates.may_forget
        )
        means, batches = [], [slice(n_subsets)] if probe is None else problem.batches()
        for batch in steps(batches, len(batches)):
            subsets = problem.selection.subsets[batch]
            null = self.null if spread is None else spread.of(subsets)
            corrected, found.noise = self._correct(batch, null, is_fully=probe is None)
            found.plugin[batch] = corrected.plugin[:, :-1]
            restored = 0 if self.sample.has_own_bins else corrected.restoration.clear
            found.corrected[batch] = corrected.atoms + restored
            found.variance[batch] = np.einsum("smc->s", found.noise.halves.variance)
            for row, measure in enumerate(measures):
                scores[batch, row] = subset_scores(corrected, null, scales, measure, row, self.sample.n_cases)
            means.append((len(subsets), corrected.mean()))
            if probe is not None:
                by_chance = mean_over_subsets(problem.of(subsets).atoms(False, pairing))
                found.offset += len(subsets) / n_subsets * by_chance
        if probe is not None:
            found.offset -= mean_over_subsets(problem.of(probe).atoms(False, pairing))
        found.mean = mean_of_batches(means)
        return found

    def _correct(self, batch: slice, null: Null, is_fully: bool) -> tuple[Corrected, _Noise]:
        problem = self.sample.problem
        own = problem.of(problem.selection.subsets[batch])
        with step(0.15):
            plugin = own.atoms()
        with step(0.7):
            noise = (self.halve_fully if is_fully else self._halve_briefly)(own.selection.subsets)
        unbiased, are_permutations = noise.halves.whole, self.surrogates.name == "permutation"
        residue = remaining_bias(plugin, unbiased, null, self.null, are_permutations)
        atoms = (unbiased + self.gains.extrapolation(noise.halves.step))[:, :-1] - residue
        restoration = no_restoration(atoms)
        if self.parts is not None:
            restoration = self.parts.restoration(problem.parts[1][batch], atoms, mean_part(null.plugin))
        doubt = beyond_chance(plugin, null) if are_permutations else 1.0
        doubted = doubt * residue, doubt * noise.halves.step
        return Corrected(plugin, unbiased, atoms, *doubted, restoration), noise

    def halve_fully(self, subsets: np.ndarray, weights: np.ndarray | None = None) -> _Noise:
        """With `weights` the subsets stand for others, and only the noise of their mean is of use."""
        sample, factors = self.sample, 1.0 if weights is None else weights[:, None, None]
        refits = weights is None or sample.problem.selection.n_sources <= _MANY_SOURCES
        fixed = sample.problem.of(subsets)
        if not sample.has_fitted_edges:
            halves = halve_at_once(
                lambda blocks, unions: (factors * each for each in fixed.atoms_in(blocks, unions)),
                self.blocks,
            )
            return _Noise(halves, np.zeros_like(halves.variance))
        whole = fixed.atoms(True)

        def with_and_for_edges(keep: np.ndarray) -> np.ndarray:
            half = sample.half(keep, refits)
            atoms = factors * half.atoms(subsets)
            unfitted = atoms if half.problem is sample.problem else factors * fixed.atoms(True, None, keep)
            return np.concatenate((atoms, atoms - unfitted), axis=1)

        both, n_rows = halve(with_and_for_edges, np.tile(whole, (1, 2, 1)), self.blocks), whole.shape[1]
        return _Noise(Halves(*(each[:, :n_rows] for each in both)), np.sqrt(both.variance[:, n_rows:]))

    def _halve_briefly(self, subsets: np.ndarray) -> _Noise:
        """The halves' bins are fitted once for all batches."""
        fixed = self.sample.problem.of(subsets)
        splits = _FEW_SPLITS if fixed.selection.n_sources <= _MANY_SOURCES else _SPLITS_OF_MANY
        if not self.sample.has_fitted_edges:
            return _Noise(halve_at_once(fixed.atoms_in, self.blocks, splits), np.zeros(0))

        def of_half(keep: np.ndarray) -> np.ndarray:
            if keep.tobytes() not in self._halves:
                self._halves[keep.tobytes()] = self.sample.half(keep)
            return self._halves[keep.tobytes()].atoms(subsets)

        return _Noise(halve(of_half, fixed.atoms(True), self.blocks, splits), np.zeros(0))


def _n_independent(rows: Rows, null: Null) -> float:
    """How many samples the rows are worth, by their memory or by how time raises the surrogates' bias."""
    if rows.episodes is None:
        return rows.n_samples
    if_independent = max(null.sampling_bias.mean(), NEGLIGIBLE_BITS)
    steps_per_sample = max(rows.memory, rows.source_memory, null.bias / if_independent)
    return max(rows.n_samples / steps_per_sample, FEWEST_BLOCKS)
