"""The result of decomposing many subsets of sources."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from infoatoms.errors import InputError
from infoatoms.information.data.subsets import mean_per_unit, named_subsets
from infoatoms.information.display import count_of_subsets
from infoatoms.information.kernels.counting import MUTUAL, REDUNDANCY, SYNERGY, UNIQUE

if TYPE_CHECKING:
    import pandas as pd

QUANTITIES = ("synergy", "redundancy", "unique", "mutual_information")
NORMALISED = ("normalised_synergy", "normalised_redundancy", "normalised_unique")
NEGLIGIBLE_BITS = 1e-12
_COLUMNS = {"synergy": SYNERGY, "redundancy": REDUNDANCY, "mutual_information": MUTUAL}


def quantity_of(atoms: np.ndarray, quantity: str) -> np.ndarray:
    """One quantity, such as "synergy" or "normalised_synergy", from rows of atoms."""
    plain = quantity.removeprefix("normalised_")
    if plain not in QUANTITIES:
        raise InputError(f"Unknown quantity {quantity!r}; choose from {', '.join(QUANTITIES)}.")
    if plain != quantity:
        atoms = _normalise(atoms)
    return atoms[..., UNIQUE:].sum(axis=-1) if plain == "unique" else atoms[..., _COLUMNS[plain]]


def _normalise(atoms: np.ndarray) -> np.ndarray:
    mutual = atoms[..., MUTUAL, None]
    return atoms / np.where(mutual < NEGLIGIBLE_BITS, np.inf, mutual)


@dataclass(frozen=True, eq=False, repr=False)
class Decomposition:
    """Synergy, redundancy, unique and mutual information of each subset of sources, and their means.

    The properties `synergy`, `redundancy`, `unique` and `mutual_information` are means over the subsets.
    For pairs the first three sum to the last. At higher orders, other atoms of the lattice hold the rest.

    Attributes
    ----------
    measure
        The name of the measure of redundancy.
    subsets
        (subsets, order) source numbers.
    atoms
        (subsets, 3 + order): mutual information, synergy, redundancy, and each member's unique information.
    n_sources
        How many sources there are.
    names
        The sources' names, if the input had any.
    unit
        "bits", unless the result is `normalised`.

    Examples
    --------
    >>> from infoatoms import decompose
    >>> sources = [[0, 0, 0], [0, 1, 0], [1, 0, 0], [1, 1, 0]]
    >>> result = decompose(sources, [0, 1, 1, 0])
    >>> result.subsets.tolist(), result.per_subset("synergy").tolist()
    ([[0, 1], [0, 2], [1, 2]], [1.0, 0.0, 0.0])
    >>> result.per_unit("synergy").tolist()
    [0.5, 0.5, 0.0]
    """

    measure: str
    subsets: np.ndarray
    atoms: np.ndarray
    n_sources: int
    names: list[str] | None = None
    unit: str = "bits"

    @property
    def order(self) -> int:
        """The number of sources in each subset."""
        return self.subsets.shape[1]

    @property
    def synergy(self) -> float:
        """What only a whole subset carries: the top atom of its lattice."""
        return self._mean("synergy")

    @property
    def redundancy(self) -> float:
        """What every source of a subset carries: the bottom atom."""
        return self._mean("redundancy")

    @property
    def unique(self) -> float:
        """What one source carries and the rest of its subset does not, summed over the subset's sources."""
        return self._mean("unique")

    @property
    def mutual_information(self) -> float:
        """All that a subset carries about the target."""
        return self._mean("mutual_information")

    @property
    def normalised(self) -> "Decomposition":
        """The same, with each subset divided by its own mutual information before any mean is taken.

        A subset with less than 1e-12 bits of mutual information counts as 0.
        """
        return replace(self, atoms=_normalise(self.atoms), unit="of the mutual information")

    def per_subset(self, quantity: str) -> np.ndarray:
        """One quantity of every subset.

        Parameters
        ----------
        quantity
            "synergy", "redundancy", "unique" or "mutual_information". With the prefix in
            "normalised_synergy", it is divided by the subset's mutual information.

        Returns
        -------
        numpy.ndarray
            A value for each row of `subsets`.
        """
        return quantity_of(self.atoms, quantity)

    def per_unit(self, quantity: str) -> np.ndarray:
        """For each source, a quantity's mean over the subsets that hold it.

        Parameters
        ----------
        quantity
            As for `per_subset`, except that unique information is the source's own and not the subset's.

        Returns
        -------
        numpy.ndarray
            A value for each source, or NaN if no subset holds it.
        """
        if quantity == "normalised_unique":
            return self.normalised.per_unit("unique")
        values = self.atoms[:, UNIQUE:] if quantity == "unique" else self.per_subset(quantity)
        return mean_per_unit(self.subsets, values, self.n_sources)

    def to_dict(self) -> dict[str, float]:
        """Each quantity's mean over the subsets."""
        return {quantity: self._mean(quantity) for quantity in QUANTITIES}

    def to_frame(self) -> "pd.DataFrame":
        """A row per subset: its sources, each quantity, also normalised, and each member's unique part."""
        import pandas as pd

        return pd.DataFrame(
            {"sources": named_subsets(self.subsets, self.names)}
            | {quantity: self.per_subset(quantity) for quantity in QUANTITIES + NORMALISED}
            | {f"unique_{member}": self.atoms[:, UNIQUE + member] for member in range(self.order)}
        )

    def __repr__(self) -> str:
        title = f"{self.measure}, {count_of_subsets(self.subsets, 'sources')} ({self.unit})"
        return "\n".join([title, *(f"  {name:<20}{value:8.4f}" for name, value in self.to_dict().items())])

    def _mean(self, quantity: str) -> float:
        return float(self.per_subset(quantity).sum()) / len(self.atoms)
