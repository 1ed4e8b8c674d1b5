"""Free energy and its parts, in nats (Sajid et al., 2020, Cerebral Cortex 30, 5750-5766)."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from infoatoms.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from .model import Model

READINGS = ("default", "published")
TERMS = ("free_energy", "redundancy", "degeneracy", "cost", "energy", "accuracy")


def labelled_table(axes: Mapping[str, Sequence[Any]], columns: Mapping[str, Any]) -> pd.DataFrame:
    """A row for each combination of the `axes`' labels, from flat `columns` in that order."""
    import pandas as pd  # slower to import than most simulations are to run

    index = pd.MultiIndex.from_product(list(axes.values()), names=list(axes))
    return pd.DataFrame(columns, index=index)


@dataclass(frozen=True, repr=False)
class Terms:
    """The terms of one reading. Arrays are (subject, trial, epoch, factor) unless noted.

    Attributes:
        degeneracy: The entropy of the beliefs.
        cost: Their expected negative log prior. In the default reading it is redundancy plus degeneracy,
            where redundancy is that of whole paths of states, so that free energy bounds surprise.
        accuracy: The expected log likelihood of the outcomes. Its last axis is the modality in the default
            reading, and the factor in the published one, which scores every outcome once for each factor.
    """

    reading: str
    degeneracy: np.ndarray
    cost: np.ndarray
    accuracy: np.ndarray
    labels: Mapping[str, Sequence[Any]]

    @property
    def redundancy(self) -> np.ndarray:
        """Complexity: the divergence of the beliefs from their prior."""
        return self.cost - self.degeneracy

    @property
    def energy(self) -> np.ndarray:
        """(subject, trial, epoch), because accuracy does not divide among factors."""
        return self.cost.sum(axis=-1) - self.accuracy.sum(axis=-1)

    @property
    def free_energy(self) -> np.ndarray:
        """(subject, trial, epoch)."""
        return self.energy - self.degeneracy.sum(axis=-1)

    def total(self, term: str) -> np.ndarray:
        """A term's (subject, trial) sum over epochs, and over factors or modalities."""
        return self._by_epoch(term).sum(axis=-1)

    def to_frame(self, by: str = "trial") -> pd.DataFrame:
        """A row for each "trial" or "epoch", or for each epoch's "factor" or "modality", with its terms."""
        if by == "trial":
            axes, columns = ["subject", "trial"], {term: self.total(term) for term in TERMS}
        elif by == "epoch":
            axes, columns = ["subject", "trial", "epoch"], {term: self._by_epoch(term) for term in TERMS}
        else:
            axes, columns = ["subject", "trial", "epoch", by], self._parts(by)
        flat = {term: values.ravel() for term, values in columns.items()}
        return labelled_table({axis: self.labels[axis] for axis in axes}, flat)

    def _by_epoch(self, term: str) -> np.ndarray:
        if term not in TERMS:
            raise InputError(f"There is no term {term!r}. Choose from {list(TERMS)}.")
        values = getattr(self, term)
        return values.sum(axis=-1) if values.ndim == 4 else values

    def _parts(self, by: str) -> dict[str, np.ndarray]:
        parts = {"factor": {"redundancy": self.redundancy, "degeneracy": self.degeneracy, "cost": self.cost}}
        if self.reading == "published":
            energy = self.cost - self.accuracy
            parts["factor"] |= {
                "energy": energy,
                "accuracy": self.accuracy,
                "free_energy": energy - self.degeneracy,
            }
        else:
            parts["modality"] = {"accuracy": self.accuracy}
        if by not in parts:
            raise InputError(f"by is {by!r}; the {self.reading} reading has {['trial', 'epoch', *parts]}.")
        return {term: parts[by][term] for term in TERMS if term in parts[by]}


def terms_of(model: Model, reading: str, parts: np.ndarray, labels: Mapping[str, Sequence[Any]]) -> Terms:
    """Name the kernels' (subject, trial, epoch, part) array."""
    n = len(model.factors)
    names = {"factor": list(model.factors), "modality": list(model.modalities)}
    return Terms(reading, parts[..., :n], parts[..., n : 2 * n], parts[..., 2 * n :], {**labels, **names})
