"""Subsets' atoms at each stage of their correction, and the mean of those."""

from typing import NamedTuple

import numpy as np

from infoatoms.information.inference.bias import mean_over_subsets
from infoatoms.information.inference.restoration import Restoration


class Corrected(NamedTuple):
    """Arrays of (subset, measure, column). `atoms` are fully corrected, but for the `restoration`.

    The surrogates' `residue` and the halves' `step` count as far as those corrections are in doubt.
    """

    plugin: np.ndarray
    unbiased: np.ndarray
    atoms: np.ndarray
    residue: np.ndarray
    step: np.ndarray
    restoration: Restoration

    def mean(self) -> "Corrected":
        """The same of a single subset, which is the mean of these."""
        *changes, differences = self.restoration
        clear, gain, unclear = (mean_over_subsets(each)[None] for each in changes)
        plugin, unbiased, atoms, residue, step = (mean_over_subsets(each)[None] for each in self[:5])
        return Corrected(
            plugin, unbiased, atoms, residue, step, Restoration(clear, gain, unclear, differences)
        )


def mean_of_batches(batches: list[tuple[int, Corrected]]) -> Corrected:
    """From each batch's number of subsets and its mean."""
    sizes, means = zip(*batches, strict=True)
    fields = zip(*((*mean[:5], *mean.restoration) for mean in means), strict=True)
    plugin, unbiased, atoms, residue, step, *restoration = (np.average(each, 0, sizes) for each in fields)
    return Corrected(plugin, unbiased, atoms, residue, step, Restoration(*restoration))
