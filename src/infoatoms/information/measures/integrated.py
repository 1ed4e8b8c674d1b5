"""Integrated information decomposition (ΦID) under MMI, for pairs of units (Mediano et al. 2019)."""

from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from infoatoms.errors import InputError
from infoatoms.information.data.episodes import as_episodes
from infoatoms.information.data.sparsity import require_distribution, spot_checks
from infoatoms.information.data.subsets import mean_per_unit, named_subsets
from infoatoms.information.data.symbols import Symbols, as_symbols
from infoatoms.information.data.tables import as_numbers, column_names, require_same_index
from infoatoms.information.display import Tabular, count_of_subsets
from infoatoms.information.kernels.devices import on_device
from infoatoms.information.measures.decomposition import NEGLIGIBLE_BITS
from infoatoms.information.measures.nodes import nodes_of
from infoatoms.information.measures.shannon import information_between
from infoatoms.information.measures.transitions import SYMBOLS, as_transitions, check_measure, choose_pairs
from infoatoms.progress import progress, step

if TYPE_CHECKING:
    import pandas as pd

# Redundant, unique to the first, unique to the second, synergistic: the two-source lattice from the bottom.
ATOMS = tuple(f"{past}->{future}" for past in "rxys" for future in "rxys")
_FEWEST_GAUSSIAN_STEPS = 6


@dataclass(frozen=True, eq=False, repr=False)
class IntegratedDecomposition(Tabular):
    """The 16 atoms of integrated information decomposition, for each pair of units.

    An atom such as "x->s" says how information is held in the past, and then how in the future: "r" by
    both units, "x" by the first alone, "y" by the second alone, and "s" only by the two together.

    Attributes
    ----------
    measure
        "mmi", "gaussian" or "plain_gaussian".
    pairs
        (pairs, 2) unit numbers.
    per_pair
        (pairs, 16) bits, in the order of `atoms`.
    n_units
        How many units there are.
    names
        The units' names, if the input had any.

    Examples
    --------
    >>> from infoatoms import phi_id
    >>> result = phi_id([[0, 0], [1, 0], [0, 0], [1, 0], [0, 0]])
    >>> result.per_unit("x->x").tolist()
    [1.0, 0.0]
    """

    measure: str
    pairs: np.ndarray
    per_pair: np.ndarray
    n_units: int
    names: list[str] | None = None

    @property
    def atoms(self) -> dict[str, float]:
        """Means over the pairs. "r->r" is persistent redundancy, and "s->s" persistent synergy."""
        return dict(zip(ATOMS, self.per_pair.mean(axis=0, dtype=float).tolist(), strict=True))

    @property
    def mutual_information(self) -> float:
        """What a pair's past tells about its future, which the atoms sum to."""
        return sum(self.atoms.values())

    def per_subset(self, atom: str) -> np.ndarray:
        """One atom of every pair.

        Parameters
        ----------
        atom
            A name such as "s->s".

        Returns
        -------
        numpy.ndarray
            Bits for each row of `pairs`.
        """
        if atom not in ATOMS:
            raise InputError(f"Unknown atom {atom!r}; choose from {', '.join(ATOMS)}.")
        return self.per_pair[:, ATOMS.index(atom)]

    def per_unit(self, atom: str) -> np.ndarray:
        """For each unit, an atom's mean over the pairs that hold it.

        Parameters
        ----------
        atom
            A name in which the unit itself is "x", so that "x->y" is what it sends and "y->x" what it
            receives.

        Returns
        -------
        numpy.ndarray
            Bits for each unit, or NaN if no pair holds it.
        """
        by_member = np.column_stack((self.per_subset(atom), self.per_subset(mirrored(atom))))
        return mean_per_unit(self.pairs, by_member, self.n_units)

    def to_frame(self) -> "pd.DataFrame":
        """A row per pair."""
        import pandas as pd

        columns = dict(zip(ATOMS, self.per_pair.T, strict=True))
        return pd.DataFrame({"sources": named_subsets(self.pairs, self.names), **columns})

    def _heading(self) -> list[str]:
        return [f"{self.measure}, {count_of_subsets(self.pairs, 'units')}, from past (rows) to future (bits)"]

    def _shown(self) -> "pd.DataFrame":
        import pandas as pd

        table = np.reshape(list(self.atoms.values()), (4, 4))
        return pd.DataFrame({"past": list("rxys"), **dict(zip("rxys", table.T, strict=True))})


@on_device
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
    device: Any = None,
) -> IntegratedDecomposition:
    """Decompose what each pair of units tells about its own future, exactly for the rows given.

    There is no bias correction and no test. Units that never interact have large atoms too, and
    `analyze_dynamics` tells the two apart.

    Parameters
    ----------
    states
        (steps, units) symbols or real values.
    lag
        How many steps lie between past and future.
    measure
        "mmi" for symbols. For real values, "gaussian" ranks them first (the Gaussian copula), and
        "plain_gaussian" takes them as they are.
    episodes
        An episode id for each row. Steps are never paired across episodes.
    subsets, sample_subsets, seed, device
        As for `decompose`. The subsets are pairs.
    whole_distribution
        True says that the rows are no sample, so that they are taken however sparse they are.

    Returns
    -------
    IntegratedDecomposition
        The 16 atoms of each pair, in bits.

    Raises
    ------
    TooFewSamplesError
        If symbols are too sparse, by the rule of `mutual_information`.

    Notes
    -----
    This is integrated information decomposition (Mediano et al. 2019), with the minimum mutual information
    as redundancy.

    Examples
    --------
    >>> from infoatoms import phi_id
    >>> phi_id([[0, 0], [1, 1], [0, 0], [1, 1], [0, 0]]).atoms["r->r"]
    1.0
    """
    are_symbols = check_measure(measure) == SYMBOLS
    require_same_index(states=states, episodes=episodes)
    values = as_symbols(states, "states").codes if are_symbols else as_numbers(states, "states")
    pairs = choose_pairs(values.shape[1], subsets, sample_subsets, seed)
    fewest = 1 if are_symbols else _FEWEST_GAUSSIAN_STEPS
    transitions = as_transitions(values, measure, as_episodes(episodes, len(values)), lag, fewest)
    if are_symbols and not whole_distribution:
        _require_transitions(transitions.values, pairs)
    atoms = np.empty((len(ATOMS), len(pairs)))
    with progress("phi_id"):
        for chosen, tile in transitions.tiles(pairs):
            with step(len(chosen) / len(pairs)):
                atoms[:, chosen] = without_rounding(atoms_of(tile.information()))
    return IntegratedDecomposition(measure, pairs, atoms.T, values.shape[1], column_names(states))


def atoms_of(information: np.ndarray) -> np.ndarray:
    """(16, pairs) atoms from a tile's information. Under MMI, what is redundant is the lesser unit's."""
    redundancy = np.empty((4, 4, information.shape[2]))
    redundancy[1:, 1:] = information
    np.minimum(redundancy[1, 1:], redundancy[2, 1:], out=redundancy[0, 1:])
    np.minimum(redundancy[:, 1], redundancy[:, 2], out=redundancy[:, 0])
    return _inversion() @ redundancy.reshape(len(ATOMS), -1)


def without_rounding(atoms: np.ndarray) -> np.ndarray:
    """Exact zeros where only rounding errors are left."""
    return np.where(np.abs(atoms) < NEGLIGIBLE_BITS, 0.0, atoms)


def mirrored(atom: str) -> str:
    """The same atom, as the pair's other unit sees it."""
    return atom.translate(str.maketrans("xy", "yx"))


@cache
def _inversion() -> np.ndarray:
    return np.kron(nodes_of(2).inversion, nodes_of(2).inversion)


def _require_transitions(codes: np.ndarray, pairs: np.ndarray) -> None:
    remedy = (
        "Use fewer symbols, as discretize(states, bins=2) gives, record more steps, or use the measure "
        "'gaussian' on quantities."
    )
    sizes = codes.max(axis=(1, 2)).astype(np.int64) + 1
    widest = pairs[[sizes[pairs].prod(axis=1).argmax()]]
    for units in np.unique(np.vstack((spot_checks(pairs), widest)), axis=0):
        pair = Symbols(np.ascontiguousarray(codes[units].T.reshape(-1, 4)), np.tile(sizes[units], 2))
        require_distribution(pair, [slice(2), slice(2, 4)], partial(information_between, n_first=2), remedy)
