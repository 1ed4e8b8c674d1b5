"""Integrated information decomposition (ΦID) under MMI, for pairs of units (Mediano et al. 2019)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from infoatoms.errors import InputError
from infoatoms.information.data.copula import normal_scores
from infoatoms.information.data.episodes import as_episodes
from infoatoms.information.data.sparsity import TooFewSamplesError, require_distribution, spot_checks
from infoatoms.information.data.subsets import choose_subsets
from infoatoms.information.data.symbols import Symbols, as_symbols
from infoatoms.information.data.tables import as_numbers, require_count, require_same_index
from infoatoms.information.kernels.gaussian import GaussianModel, covariance_of, residual_covariance
from infoatoms.information.measures.decomposition import NEGLIGIBLE_BITS
from infoatoms.information.measures.nodes import nodes_of
from infoatoms.information.measures.outcomes import Outcomes
from infoatoms.information.measures.shannon import information_between

if TYPE_CHECKING:
    import pandas as pd

# Redundant, unique to the first, unique to the second, synergistic: the two-source lattice from the bottom.
ATOMS = tuple(f"{past}->{future}" for past in "rxys" for future in "rxys")
_FEWEST_GAUSSIAN_STEPS = 6

# For a pair of units, I(past group; future group), indexed by the groups' bit masks.
PairInformation = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False, repr=False)
class IntegratedDecomposition:
    """The 16 atoms in bits: `per_pair[i]` holds those of `pairs[i]`, in the order of `atoms`."""

    measure: str
    pairs: np.ndarray
    per_pair: np.ndarray

    @property
    def atoms(self) -> dict[str, float]:
        """Means over the pairs. "r->r" is persistent redundancy, and "s->s" persistent synergy."""
        return dict(zip(ATOMS, self.per_pair.mean(axis=0).tolist(), strict=True))

    @property
    def mutual_information(self) -> float:
        """What a pair's past tells about its future, which the atoms sum to."""
        return sum(self.atoms.values())

    def to_frame(self) -> "pd.DataFrame":
        """A row per pair."""
        import pandas as pd

        columns = dict(zip(ATOMS, self.per_pair.T, strict=True))
        return pd.DataFrame({"sources": list(map(tuple, self.pairs.tolist())), **columns})

    def __repr__(self) -> str:
        table = self.per_pair.mean(axis=0).reshape(4, 4)
        rows = (
            past + "".join(f"{atom:9.4f}" for atom in row) for past, row in zip("rxys", table, strict=True)
        )
        title = f"{self.measure}, mean of {len(self.pairs):,} pair(s), from past (rows) to future (bits)"
        return "\n".join([title, " " + "".join(f"{future:>9}" for future in "rxys"), *rows])


def phi_id(
    states: Any,
    lag: int = 1,
    measure: str = "mmi",
    *,
    episodes: Any = None,
    subsets: Any = None,
    sample_subsets: int | None = None,
    seed: int = 0,
    whole_distribution: bool = False,
) -> IntegratedDecomposition:
    """Decompose what each pair of units tells about the same pair `lag` steps later, without bias correction.

    `states` is (steps, units): symbols for the measure "mmi", real values for "gaussian". Steps are never
    paired across `episodes`. The other options choose pairs as for `decompose`. A sample of symbols that is
    too sparse for a plug-in value is refused, unless it is the `whole_distribution`.

    >>> phi_id([[0, 0], [1, 1], [0, 0], [1, 1], [0, 0]]).atoms["r->r"]
    1.0
    """
    if measure not in ("mmi", "gaussian"):
        raise InputError(f"phi_id takes the measure 'mmi' or 'gaussian', not {measure!r}.")
    require_same_index(states=states, episodes=episodes)
    symbols = as_symbols(states, "states") if measure == "mmi" else None
    values = as_numbers(states, "states") if symbols is None else symbols.codes
    pairs = choose_subsets(values.shape[1], 2, subsets, sample_subsets, seed)
    if pairs.shape[1] != 2:
        raise InputError("phi_id decomposes pairs; give subsets of two units each.")
    timeline, lag = as_episodes(episodes, len(values)), require_count(lag, "lag", 1)
    later = np.flatnonzero(timeline.steps >= lag)
    if len(later) < (_FEWEST_GAUSSIAN_STEPS if symbols is None else 1):
        raise TooFewSamplesError(
            f"Only {len(later)} steps have another {lag} step(s) later in the same episode; lower the lag, "
            "or record longer episodes."
        )
    both = np.hstack((values[timeline.rows[later - lag]], values[timeline.rows[later]]))
    columns = np.hstack((pairs, pairs + values.shape[1]))
    if symbols is None:
        information = _gaussian(both)
    else:
        transitions = Symbols(both, np.tile(symbols.sizes, 2))
        information = _discrete(transitions)
        if not whole_distribution:
            _require_transitions(transitions, columns)
    tables = np.array([information(chosen) for chosen in columns])
    nodes = nodes_of(2)
    redundancy = nodes.lowest(nodes.lowest(tables.T).swapaxes(0, 1))
    atoms = (np.kron(nodes.inversion, nodes.inversion) @ redundancy.reshape(len(ATOMS), -1)).T
    return IntegratedDecomposition(measure, pairs, np.where(np.abs(atoms) < NEGLIGIBLE_BITS, 0.0, atoms))


def _require_transitions(transitions: Symbols, columns: np.ndarray) -> None:
    remedy = (
        "Use fewer symbols, as discretize(states, bins=2) gives, record more steps, or use the measure "
        "'gaussian' on quantities."
    )
    widest = columns[[np.log(transitions.sizes)[columns].sum(axis=1).argmax()]]
    for chosen in np.unique(np.vstack((spot_checks(columns), widest)), axis=0):
        pair = Symbols(transitions.codes.take(chosen, axis=1), transitions.sizes[chosen])
        require_distribution(pair, [slice(2), slice(2, 4)], partial(information_between, n_first=2), remedy)


def _discrete(symbols: Symbols) -> PairInformation:
    def information(columns: np.ndarray) -> np.ndarray:
        outcomes = Outcomes(Symbols(symbols.codes.take(columns, axis=1), symbols.sizes[columns]))
        entropies = (-np.log2(outcomes.marginals) @ outcomes.probabilities).reshape(4, 4).T
        return entropies[:, :1] + entropies[:1] - entropies

    return information


def _gaussian(values: np.ndarray) -> PairInformation:
    covariance = covariance_of(normal_scores(values))
    n_steps, counts = len(values), np.full(2, len(values))
    past_groups = np.array([[-1, -1], [0, -1], [1, -1], [0, 1]])

    def information(columns: np.ndarray) -> np.ndarray:
        own, table = covariance[np.ix_(columns, columns)], np.zeros((4, 4))
        for group, future in enumerate((slice(2, 3), slice(3, 4), slice(2, 4)), start=1):
            residual, rank = residual_covariance(own[:2, :2], own[:2, future], own[future, future], n_steps)
            model = GaussianModel(
                np.stack((own[:2, :2], residual)), counts, counts - [1, 1 + rank], np.empty(0)
            )
            table[:, group] = model.information(past_groups)
        return table

    return information
