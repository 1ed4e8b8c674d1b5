"""When a sample is too thinly spread over its states for a number to mean anything."""

from collections.abc import Callable

import numpy as np

from infoatoms.errors import InputError
from infoatoms.information.data.labels import MOST_SEEN_ONCE, seen_once
from infoatoms.information.data.subsets import Selection
from infoatoms.information.data.symbols import Symbols

FEWEST_SAMPLES = 16
_SUBSETS_CHECKED = 16
_LARGEST_HANDWRITTEN_TABLE = 40
_AMPLE_ROWS_PER_STATE = 10
_MOST_BITS_BY_CHANCE = 0.35


class TooFewSamplesError(InputError):
    """The sample is too small, for its number of states, to support an estimate."""


def require_samples(n_samples: int) -> None:
    """Refuse a handful of rows."""
    if n_samples < FEWEST_SAMPLES:
        raise TooFewSamplesError(
            f"{n_samples} samples cannot support an estimate; at least {FEWEST_SAMPLES} are needed. If these "
            "rows are the whole distribution, as a truth table is, decompose() gives the exact answer."
        )


def require_repeats(
    sources: Symbols, classes: np.ndarray, selection: Selection, strata: np.ndarray | None = None
) -> None:
    """Refuse a sample in which most rows have a state of the target, or of a subset, to themselves."""
    n_samples = len(classes)
    if (once := seen_once(classes)) > MOST_SEEN_ONCE * n_samples:
        raise TooFewSamplesError(
            f"{once:,} of the {n_samples:,} samples have a target state that is seen only once, so any "
            "source would seem to predict it. Use fewer target columns, bin a quantity with target_bins=4, "
            "record more samples, or use the measure 'gaussian' on real values."
        )
    subsets = spot_checks(selection.subsets)
    within, n_strata = (0, 1) if strata is None else (strata, strata.max() + 1)
    if np.log2(sources.sizes[subsets]).sum(axis=1).max() <= np.log2(MOST_SEEN_ONCE * n_samples / n_strata):
        return
    once = round(np.mean([seen_once(sources.joint(subset)[0] * n_strata + within) for subset in subsets]))
    if once > MOST_SEEN_ONCE * n_samples:
        raise TooFewSamplesError(
            f"In a subset of {subsets.shape[1]} sources, {once:,} of the {n_samples:,} samples have a joint "
            f"state that is seen only once{' in its stratum of `given`' if n_strata > 1 else ''}, so it "
            "would seem to predict any target. Lower the order, use fewer bins or smaller groups, record "
            "more samples, or use the measure 'gaussian' on real values."
        )


def spot_checks(subsets: np.ndarray) -> np.ndarray:
    """A few subsets, evenly spread, to stand for all."""
    return subsets[:: -(-len(subsets) // _SUBSETS_CHECKED)]


def require_distribution(
    symbols: Symbols, parts: list[slice], statistic: Callable[[Symbols], float], remedy: str
) -> None:
    """Refuse rows whose `statistic` is largely what they would give with the `parts` shuffled apart.

    A truth table is as sparse as any sample, so it is known by being short or by listing every case.
    """
    n_rows, n_states = len(symbols.codes), symbols.joint()[1]
    if n_rows <= FEWEST_SAMPLES or n_states * _AMPLE_ROWS_PER_STATE <= n_rows:
        return
    if n_rows <= _LARGEST_HANDWRITTEN_TABLE and all(seen_once(c) <= n_rows / 4 for c in symbols.codes.T):
        return
    rng = np.random.default_rng(0)
    shuffled = np.hstack([symbols.codes[rng.permutation(n_rows), part] for part in parts])
    chance = statistic(Symbols(shuffled, symbols.sizes))
    is_negligible = abs(chance) <= _MOST_BITS_BY_CHANCE or abs(chance) <= abs(statistic(symbols)) / 4
    if not is_negligible and not lists_every_case(symbols, n_states):
        raise TooFewSamplesError(
            f"These {n_rows:,} rows show {n_states:,} different states, so thinly that shuffled columns "
            f"would give {chance:.2f} bits. {remedy} If the rows are the whole distribution and no "
            "sample, pass whole_distribution=True."
        )


def lists_every_case(symbols: Symbols, n_states: int) -> bool:
    """Whether two or more columns are exactly independent, as no sample's are, and settle the whole row."""
    n_rows, n_columns = symbols.codes.shape
    for columns in (range(n_columns), reversed(range(n_columns))):  # the inputs may come first or last
        inputs: list[int] = []
        states, n_cases = np.zeros(n_rows, np.int64), 1
        for column in columns:
            (own, n_own), (joint, n_joint) = symbols.joint([column]), symbols.joint([*inputs, column])
            expected = np.bincount(states)[states] * np.bincount(own)[own]
            if n_own > 1 and np.array_equal(np.bincount(joint)[joint] * n_rows, expected):
                inputs, states, n_cases = [*inputs, column], joint, n_joint
        if len(inputs) > 1 and n_cases == n_states:
            return True
    return False
