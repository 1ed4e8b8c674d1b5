"""From transitions and their surrogates to ΦID's corrected atoms, their excess over chance and its tests."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from infoatoms.information.inference.bias import (
    MINIMUM_GAIN,
    SMOOTH_GAIN,
    TIE_BIAS,
    TIE_GAIN,
    Halves,
    extrapolation_doubt,
    halve,
)
from infoatoms.information.inference.dependence import N_BLOCKS, Rows
from infoatoms.information.inference.dynamics.pairs import N_LEVELS, PairEvidence, Standard
from infoatoms.information.inference.dynamics.result import AtomEstimate
from infoatoms.information.inference.dynamics.surrogates import Uncoupling
from infoatoms.information.inference.significance import (
    Bracket,
    agreeing,
    chance_band,
    rare_event_error,
    rejects,
    surrogate_p_value,
)
from infoatoms.information.measures.integrated import ATOMS, atoms_of, without_rounding
from infoatoms.information.measures.transitions import SYMBOLS, Tile, Transitions
from infoatoms.progress import step, steps

# What the halves are asked for, side by side.
_ATOMS, _EXCESS, _INFORMATION = slice(16), slice(16, 32), slice(32, 41)
_WIDENING_PER_MEMORY = 10
_ROUNDING = 1e-9  # bits, which nearly singular covariances can lose


class Plan(NamedTuple):
    """What all tiles share. Seams may take up to `seam_loss` of a covariance's variance by chance."""

    uncoupling: Uncoupling
    n_surrogates: int
    rows: Rows
    blocks: np.ndarray
    smooth_gain: float
    seam_loss: float
    seed: int

    @property
    def widening(self) -> float:
        """How much further than its surrogates a pair may stray: they have seams, and slow ones are alike."""
        return 1 + self.seam_loss + _WIDENING_PER_MEMORY * self.rows.memory / self.rows.n_samples


def make_plan(
    measure: str, uncoupling: Uncoupling, n_surrogates: int, rows: Rows, is_large: bool, seed: int
) -> Plan:
    """A large problem is halved in fewer ways."""
    rng = np.random.default_rng([seed, 0])
    blocks = rows.blocks(rng)
    seam_loss = min(uncoupling.seams_per_step(rng) * rows.memory, 1.0)
    blocks = blocks // 2 if is_large and blocks.max() + 1 == N_BLOCKS else blocks
    # The estimator for symbols leaves only the bias of steps that repeat their neighbours.
    smooth_gain = SMOOTH_GAIN * (1 - 1 / rows.memory if measure == SYMBOLS else 1)
    return Plan(uncoupling, n_surrogates, rows, blocks, smooth_gain, seam_loss, seed)


class Means(NamedTuple):
    """Means over pairs, with the atoms on the last axis.

    `surrogates` has a row for each, and the `differences` of `Halves` one for each split. `spread` is a
    pair's by chance and `noise` its standard error. The halves' step has a `smooth` part and one from `ties`.
    """

    plugin: np.ndarray
    value: np.ndarray
    surrogates: np.ndarray
    spread: np.ndarray
    noise: np.ndarray
    smooth: np.ndarray
    ties: np.ndarray
    differences: np.ndarray
    excess_step: np.ndarray
    excess_differences: np.ndarray


@dataclass
class Findings:
    """(16, pairs) arrays, and their means."""

    plugin: np.ndarray
    corrected: np.ndarray
    excess: np.ndarray
    evidence: PairEvidence
    means: Means


def examine(transitions: Transitions, pairs: np.ndarray, plan: Plan) -> Findings:
    """Work through the pairs a tile at a time, each under the same surrogates and halves."""
    shape, pool = (len(ATOMS), len(pairs)), np.zeros((len(ATOMS), N_LEVELS), np.int64)
    plugin, corrected, excess = np.empty(shape), np.empty(shape, np.float32), np.empty(shape, np.float32)
    levels, scores, shares = np.empty(shape, np.uint16), np.empty(shape, np.float16), []
    in_surrogates = plan.n_surrogates / (plan.n_surrogates + 4 * int(plan.blocks.max()))
    for chosen, tile in transitions.tiles(pairs):
        share, (information, unbiased) = len(chosen) / len(pairs), tile.estimates()
        plugin[:, chosen] = atoms = without_rounding(atoms_of(information))
        with step(share * in_surrogates):
            surrogates, chance, standard = _run_surrogates(tile, plan, pool)
        excess[:, chosen] = beyond = without_rounding(atoms - chance)
        with step(share * (1 - in_surrogates)):
            halves = _halve(tile, plan, _side_by_side(unbiased, beyond))
        corrected[:, chosen], means = _correct(halves, plan.smooth_gain, atoms, surrogates, standard.spread)
        levels[:, chosen] = standard.levels(atoms, 1 / plan.widening)
        scores[:, chosen] = _scores(halves, plan.seam_loss * standard.spread)
        shares.append([share * each for each in means])
    evidence = PairEvidence(levels, pool, scores, int(plan.blocks.max()), plan.uncoupling.least_p_value)
    totals = (np.sum(each, axis=0) for each in zip(*shares, strict=True))
    return Findings(plugin, corrected, excess, evidence, Means(*totals))


def _run_surrogates(tile: Tile, plan: Plan, pool: np.ndarray) -> tuple[np.ndarray, np.ndarray, Standard]:
    """Each surrogate's mean atoms, and each pair's mean and standard. The later half joins the `pool`."""
    rng, n_first = np.random.default_rng([plan.seed, 1]), (plan.n_surrogates + 1) // 2
    total, squares = np.zeros((2, len(ATOMS), len(tile.pairs)))
    means = np.empty((plan.n_surrogates, len(ATOMS)))
    for number in steps(range(plan.n_surrogates), plan.n_surrogates):
        atoms = atoms_of(tile.information(plan.uncoupling.draw(rng)))
        means[number] = atoms.mean(axis=1)
        total += atoms
        if number < n_first:
            squares += np.square(atoms, out=atoms)
        if number == n_first - 1:
            spread = np.sqrt((squares / n_first - (total / n_first) ** 2).clip(0))
            standard = Standard(total / n_first, spread.astype(np.float32)).steadied()
        if number >= n_first:
            for counts, levels in zip(pool, standard.levels(atoms), strict=True):
                found = np.bincount(levels)
                counts[: len(found)] += found
    return means, total / plan.n_surrogates, standard


def _halve(tile: Tile, plan: Plan, whole: np.ndarray) -> Halves:
    """A half's excess is over a surrogate of its own, so the noise of the units' own dynamics cancels."""
    rng, share = np.random.default_rng([plan.seed, 2]), 0.5 / int(plan.blocks.max())

    def statistic(keep: np.ndarray) -> np.ndarray:
        with step(share):
            half = tile.part(keep)
            information, unbiased = half.estimates()
            chance = half.information(plan.uncoupling.part(keep).draw(rng))
            return _side_by_side(unbiased, atoms_of(information) - atoms_of(chance))

    return halve(statistic, whole, plan.blocks)


def _side_by_side(unbiased: np.ndarray, excess: np.ndarray) -> np.ndarray:
    return np.vstack((atoms_of(unbiased), excess, unbiased.reshape(9, -1))).T


def _correct(
    halves: Halves, smooth_gain: float, plugin: np.ndarray, surrogates: np.ndarray, spread: np.ndarray
) -> tuple[np.ndarray, Means]:
    """Each information has a smooth bias. The rest of an atom's comes from taking the least of them."""
    whole, change = halves.whole.T, halves.step.T
    smooth = atoms_of((whole[_INFORMATION] + change[_INFORMATION]).reshape(3, 3, -1)) - whole[_ATOMS]
    ties = change[_ATOMS] - smooth
    corrected = without_rounding(whole[_ATOMS] + smooth_gain * smooth + MINIMUM_GAIN * ties)
    return corrected, Means(
        plugin=plugin.mean(axis=1),
        value=corrected.mean(axis=1),
        surrogates=surrogates,
        spread=spread.mean(axis=1, dtype=float),
        noise=np.sqrt(halves.variance[:, _ATOMS]).mean(axis=0),
        smooth=smooth.mean(axis=1),
        ties=ties.mean(axis=1),
        differences=halves.differences[:, _ATOMS],
        excess_step=change[_EXCESS].mean(axis=1),
        excess_differences=halves.differences[:, _EXCESS],
    )


def _excess_bounds(
    excess: np.ndarray, change: np.ndarray, seams: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """What the excess may be without the bias that the halves show, and that of the seams."""
    doubt = TIE_GAIN * change
    return excess + np.minimum(doubt, 0) - seams, excess + np.maximum(doubt, 0) + seams


def _scores(halves: Halves, seams: np.ndarray) -> np.ndarray:
    """By how many standard errors each pair's excess clears zero."""
    low, high = _excess_bounds(halves.whole.T[_EXCESS], halves.step.T[_EXCESS], seams)
    error = np.sqrt(halves.variance.T[_EXCESS] + _ROUNDING**2)
    return (np.maximum(low, -high) / error).clip(0, np.finfo(np.float16).max)


def estimate(means: Means, plan: Plan, confidence: float | None) -> AtomEstimate:
    """One atom, from its own `means`."""
    chance = without_rounding(means.surrogates)
    excess = float(without_rounding(means.plugin - chance.mean()))
    low, high = _excess_bounds(np.array(excess), means.excess_step, plan.seam_loss * means.spread)
    beyond = Bracket(float(low), float(high), means.excess_differences)
    centre = np.append(chance, means.plugin).mean()
    p_value = max(
        surrogate_p_value(abs(means.plugin - centre), np.abs(chance - centre)),
        beyond.p_value(_ROUNDING, True),
        plan.rows.least_p_value,
        plan.uncoupling.least_p_value,
    )
    interval = excess_interval = None
    if confidence is not None:
        unseen = rare_event_error(plan.rows.n_samples / plan.rows.memory)
        interval = _bracket(means, plan.smooth_gain).interval(unseen, confidence)
        is_significant = rejects(p_value, confidence)
        excess_interval = agreeing(beyond.interval(_ROUNDING, confidence), is_significant, excess < 0)
    values = float(means.value), float(means.plugin), float(chance.mean())
    return AtomEstimate(*values, p_value, chance_band(chance), interval, beyond, excess, excess_interval)


def _bracket(means: Means, smooth_gain: float) -> Bracket:
    """The values that the doubts about each correction leave open."""
    low = high = float(means.value)
    for change, gain in ((means.smooth, smooth_gain), (means.ties, MINIMUM_GAIN)):
        below, above = extrapolation_doubt(float(change), gain)
        low, high = low + below, high + above
    # Tied values that happen to look unequal show hardly a step, but for its sign.
    tie = float(TIE_BIAS * means.noise * np.sign(without_rounding(means.ties)))
    return Bracket(low + min(tie, 0), high + max(tie, 0), means.differences)
