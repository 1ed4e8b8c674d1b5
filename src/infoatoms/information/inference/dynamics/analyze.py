"""Estimating ΦID from a sample, and testing it against units that keep their dynamics but are uncoupled."""

from typing import Any

import numpy as np

from infoatoms.errors import InputError
from infoatoms.information.data.episodes import as_episodes
from infoatoms.information.data.labels import FEW_VALUES, MOST_SEEN_ONCE, holds_symbols, is_text, seen_once
from infoatoms.information.data.preparation import BinOptions, as_given, bin_sources
from infoatoms.information.data.sparsity import FEWEST_SAMPLES, TooFewSamplesError, spot_checks
from infoatoms.information.data.symbols import as_symbols
from infoatoms.information.data.tables import (
    as_numbers,
    column_names,
    read_blocks,
    require_count,
    require_same_index,
)
from infoatoms.information.display import count_of
from infoatoms.information.inference.dependence import Rows, memories
from infoatoms.information.inference.dynamics.estimation import Means, estimate, examine, make_plan
from infoatoms.information.inference.dynamics.result import Dynamics
from infoatoms.information.inference.dynamics.surrogates import choose_uncoupling
from infoatoms.information.inference.inputs import refuse_unused_binning
from infoatoms.information.inference.significance import check_confidence
from infoatoms.information.inference.surrogates import MAX_SURROGATES
from infoatoms.information.kernels.devices import on_device
from infoatoms.information.measures.integrated import ATOMS, IntegratedDecomposition
from infoatoms.information.measures.transitions import (
    COPULA,
    SYMBOLS,
    Transitions,
    as_transitions,
    check_measure,
    choose_pairs,
)
from infoatoms.progress import progress

_SURROGATES, _SURROGATES_OF_MANY_PAIRS = 200, 50
_MANY_PAIRS = 100_000


@on_device
def analyze_dynamics(
    states: Any,
    lag: int = 1,
    measure: str | None = None,
    *,
    episodes: Any = None,
    subsets: Any = None,
    sample_subsets: int | None = None,
    edges: Any = None,
    bins: int | None = None,
    method: str | None = None,
    discrete: bool = False,
    surrogates: str | None = None,
    n_surrogates: int | None = None,
    interval: float | None = None,
    seed: int = 0,
    device: Any = None,
) -> Dynamics:
    """Estimate how pairs of units carry information over time: the 16 atoms of ΦID under MMI, in bits.

    Slow units have large atoms even if they never interact. So each atom comes twice: `value` is the atom
    itself, bias-corrected, and `excess` is what it has beyond `chance`, where each unit keeps its own
    dynamics and only their coupling is broken. `p_value`, `significant` and `ranks` go by the excess, which
    can have either sign.

    Parameters
    ----------
    states
        (steps, units) real values or symbols, in time order.
    lag
        How many steps lie between past and future.
    measure
        "mmi" counts symbols, and bins real values as `analyze` does. "gaussian" is the Gaussian copula, in
        which ties share their mean rank. "plain_gaussian" takes the values without ranking them, as phyid
        and omegaid do. The default is "mmi" if there is text or a category, if all columns have few values,
        or if you choose bins, and otherwise "gaussian".
    episodes
        An episode or trial id for each row. Steps are never paired across episodes.
    subsets, sample_subsets
        The pairs of unit numbers to take, or how many to draw at random. By default all pairs.
    edges, bins, method
        Bin the values as `discretize` does, for "mmi".
    discrete
        Take the values as symbols, whatever their number.
    surrogates
        "episode" reads one unit of a pair from another episode of like length, step for step, so a time
        course that episodes share counts as chance. It is the default from ten episodes, or if fewer show
        such a course. "shift" moves one unit in time within each episode, so episodes' means count as
        chance. It is the default otherwise, and where one episode dwarfs the rest.
    n_surrogates
        By default 200, or 50 from 100,000 pairs. The p-value of a mean is at least 1 / (1 + n_surrogates).
    interval, seed, device
        As for `analyze`.

    Returns
    -------
    Dynamics
        An `AtomEstimate` of each atom's mean over the pairs, and each pair's and unit's values.

    Raises
    ------
    TooFewSamplesError
        If most transitions of a pair of symbols are seen only once.

    Notes
    -----
    A surrogate reorders one unit's transitions (a step with its successor) and uses each once, so what the
    unit tells about its own future stays exactly as it is. By default, ten or more episodes that resemble
    their neighbours are exchanged in their order, so that each unit's own drift counts as chance too.

    An excess must pass two tests, and gets the larger p-value. It must be rare among the surrogates, and it
    must clear its own standard error, which comes from halves of the sample, because coupling makes an excess
    noisy. Single pairs are judged against the standardised surrogates of all pairs, so their p-values reach
    far below 1 / n_surrogates. The halves also extrapolate the bias of `value`.

    Examples
    --------
    >>> import numpy as np
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 1000))
    >>> dynamics = analyze_dynamics(np.column_stack((x, np.roll(x, 1) + noise)))
    >>> round(dynamics["x->y"].value, 1), dynamics["x->y"].p_value < 0.01, dynamics["y->x"].p_value > 0.05
    (0.5, True, True)
    """
    confidence = check_confidence(interval)
    require_same_index(states=states, episodes=episodes)
    measure, values, binning = _prepare(states, measure, BinOptions(edges, bins, method), discrete)
    pairs = choose_pairs(values.shape[1], subsets, sample_subsets, seed)
    is_large = len(pairs) >= _MANY_PAIRS
    if n_surrogates is None:
        n_surrogates = _SURROGATES_OF_MANY_PAIRS if is_large else _SURROGATES
    n_surrogates = require_count(n_surrogates, "n_surrogates", 1, MAX_SURROGATES)
    transitions = as_transitions(values, measure, as_episodes(episodes, len(values)), lag, FEWEST_SAMPLES)
    if measure == SYMBOLS:
        _require_repeats(transitions, pairs)
    past = transitions.values[np.bincount(pairs.ravel(), minlength=values.shape[1]) > 0, 0].T
    uncoupling = choose_uncoupling(surrogates, past, transitions.episodes, np.random.default_rng(seed))
    memory = memories(past, np.zeros(len(past), np.int64), transitions.episodes)[1]
    description = f"{count_of(len(transitions.lengths), 'episode')}; by chance, {uncoupling.description}"
    series = as_episodes(None, len(past)) if uncoupling.drift else transitions.episodes
    rows = Rows(len(past), description, series, memory, memory)
    plan = make_plan(measure, uncoupling, n_surrogates, rows, is_large, seed)
    with progress("analyze_dynamics"):
        found = examine(transitions, pairs, plan)
    corrected, plugin, excess = (
        IntegratedDecomposition(measure, pairs, atoms.T, values.shape[1], column_names(states))
        for atoms in (found.corrected, found.plugin, found.excess)
    )
    return Dynamics(
        {
            atom: estimate(Means(*(each[..., number] for each in found.means)), plan, confidence)
            for number, atom in enumerate(ATOMS)
        },
        corrected,
        plugin,
        excess,
        n_samples=rows.n_samples,
        lag=lag,
        binning=binning,
        rows=description,
        surrogates=uncoupling.name,
        n_surrogates=n_surrogates,
        confidence=confidence,
        _evidence=found.evidence,
    )


def _prepare(
    states: Any, measure: str | None, binning: BinOptions, discrete: bool
) -> tuple[str, np.ndarray, str]:
    """The measure, the (steps, units) codes or numbers that it reads, and in words what they are."""
    blocks = read_blocks(states, "states")
    if measure is None:
        are_labels = any(map(is_text, blocks)) or all(
            holds_symbols(column, FEW_VALUES) for block in blocks for column in block.T
        )
        measure = SYMBOLS if discrete or are_labels or not binning.are_default else COPULA
    is_gaussian = check_measure(measure) != SYMBOLS
    refuse_unused_binning(discrete or is_gaussian, binning)
    if is_gaussian:
        if discrete:
            raise InputError(f"The measure {measure!r} takes real values; drop discrete=True.")
        description = "Gaussian copula" if measure == COPULA else "Gaussian, values as given"
        return measure, as_numbers(states, "states"), f"states: {description}"
    # A pair's transition has four variables.
    binned = as_given(blocks, "states") if discrete else bin_sources(blocks, binning, 4, 1)
    return measure, binned.symbols.codes, f"states: {binned.description}"


def _require_repeats(transitions: Transitions, pairs: np.ndarray) -> None:
    n_samples = transitions.values.shape[2]
    checked = (transitions.values[units].reshape(4, -1).T for units in spot_checks(pairs))
    once = round(np.mean([seen_once(as_symbols(codes, "states").joint()[0]) for codes in checked]))
    if once > MOST_SEEN_ONCE * n_samples:
        raise TooFewSamplesError(
            f"{once:,} of a pair's {n_samples:,} transitions are seen only once, so its past would seem to "
            "predict any future. Pass bins=2, record more steps, or use the measure 'gaussian' on quantities."
        )
