"""The result of `search`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from infoatoms.information.inference.estimates import Estimate, Estimates
from infoatoms.information.measures.interactions import O_INFORMATION

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Group(Estimates):
    """The result of `search`: the group that it found, and what the held-out rows say of it.

    Attributes
    ----------
    sources
        Its members' column numbers, or their names if the input had any.
    columns
        Their column numbers.
    by
        What was sought: "synergy" or "redundancy".
    quantity
        What `value`, `p_value` and `interval` are of: "synergy", "redundancy" or "o_information".
    analysis
        The result of `analyze` or `analyze_interactions` for the group, on the held-out rows.
    held_out
        The numbers of those rows.
    n_sources
        The number of sources among which it was found.
    scanned
        Up to this size, every group was tried.

    Examples
    --------
    >>> from infoatoms import search
    >>> x = np.random.default_rng(0).normal(size=(2000, 10))
    >>> x[:, 7] += x[:, 1] + x[:, 4]
    >>> group = search(x, size=3)
    >>> group.sources, group.quantity, len(group.held_out)
    ((1, 4, 7), 'o_information', 1000)
    """

    sources: tuple[Any, ...]
    columns: tuple[int, ...]
    by: str
    quantity: str
    analysis: Estimates
    held_out: np.ndarray
    n_sources: int
    scanned: int

    @property
    def estimates(self) -> dict[str, Estimate]:
        return self.analysis.estimates

    @property
    def value(self) -> float:
        """The bias-corrected quantity in bits. The O-information of a synergistic group is negative."""
        return self[self.quantity].value

    @property
    def p_value(self) -> float:
        """Of the hypothesis that the group has none of what was sought."""
        is_opposite = self.quantity == O_INFORMATION and (self.value < 0) != (self.by == "synergy")
        return 1.0 if is_opposite else self[self.quantity].p_value

    @property
    def interval(self) -> tuple[float, float] | None:
        """A confidence interval around `value`, if one was asked for."""
        return self[self.quantity].interval

    def to_frame(self) -> "pd.DataFrame":
        """A row per quantity of the held-out analysis, with the group's `sources`."""
        frame = self.analysis.to_frame()
        return frame.assign(sources=[self.sources] * len(frame))

    def _shown(self) -> "pd.DataFrame":
        return self.analysis.to_frame()

    def _heading(self) -> list[str]:
        size, members = len(self.sources), ", ".join(map(str, self.sources))
        how = (
            "all groups tried" if self.scanned == size else f"all groups of {self.scanned} tried, then grown"
        )
        return [
            f"most {self.by}, {size} of {self.n_sources:,} sources: {members} ({how}). On the held-out rows:",
            *self.analysis._heading(),
        ]
