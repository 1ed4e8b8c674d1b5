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
    """Free energy and its parts, in nats. Arrays are (subject, trial, epoch, factor) unless noted.

    Redundancy is cost less degeneracy, energy is cost less accuracy, and free energy is redundancy less
    accuracy. Probabilities are floored at about exp(-16).

    Attributes
    ----------
    reading
        "default" or "published".
    degeneracy
        The entropy of the beliefs.
    cost
        Their expected negative log prior.
    accuracy
        The expected log likelihood of the outcomes. Its last axis is the modality in the default reading,
        and the factor in the published one, which scores every outcome once for each factor.
    labels
        The labels along each axis, by its name.

    Notes
    -----
    The terms are those of Sajid et al. (2020), Cerebral Cortex 30, 5750-5766.

    **The default reading** follows the paper's equations. Each policy's beliefs are scored with the counts
    held during the trial, and the terms are then averaged over the final policy posterior. Redundancy is the
    divergence of the belief about the whole path of states from that policy's prior over paths, so under
    each policy free energy is at least the surprise. The agent holds only a belief about each epoch, so the
    belief about paths is the one with those marginals and the least divergence, found by Sinkhorn's scaling.
    Where no possible move joins two epochs' beliefs, the later one stands.

    With a moving horizon, redundancy is the divergence of each step's beliefs from their prediction, and free
    energy bounds the surprise under that prediction. With one factor it is the exact surprise.

    **The published reading** gives the paper's table. Beliefs are averaged over policies first, and scored
    with the counts from after the trial. Redundancy is the divergence of each epoch's beliefs from the
    previous epoch's, moved by the action really taken. Accuracy is the log of an expected likelihood.

    Examples
    --------
    >>> import numpy as np
    >>> from infoatoms.active_inference import Model, simulate
    >>> same = np.eye(2)
    >>> coin = Model(likelihood=[same], transitions=[same], initial_states=[[1, 1]], policies=[[[0]]])
    >>> terms = simulate(coin, trials=3).terms()
    >>> terms.redundancy.shape
    (1, 3, 2, 1)
    >>> terms.to_frame()["free_energy"].round(2).tolist()
    [0.69, 0.69, 0.69]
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
        """(subject, trial, epoch): cost less accuracy, which does not divide among factors."""
        return self.cost.sum(axis=-1) - self.accuracy.sum(axis=-1)

    @property
    def free_energy(self) -> np.ndarray:
        """(subject, trial, epoch): redundancy less accuracy."""
        return self.energy - self.degeneracy.sum(axis=-1)

    def total(self, term: str) -> np.ndarray:
        """A term's sum over epochs, and over factors or modalities.

        Parameters
        ----------
        term
            "free_energy", "redundancy", "degeneracy", "cost", "energy" or "accuracy".

        Returns
        -------
        numpy.ndarray
            (subject, trial) nats.
        """
        return self._by_epoch(term).sum(axis=-1)

    def to_frame(self, by: str = "trial") -> pd.DataFrame:
        """The terms as a table.

        Parameters
        ----------
        by
            A row for each "trial" or "epoch", or for each epoch's "factor" or "modality".

        Returns
        -------
        pandas.DataFrame
            A column for each term that divides in that way.
        """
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
