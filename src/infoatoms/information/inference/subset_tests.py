"""A test of each quantity in each subset, whose p-values reach low enough to pick one from millions.

Information that is due to chance follows a gamma distribution, whose mean the surrogates give. An atom is a
difference of informations. Where it is zero, its variance is that of chance, plus a part in proportion to the
information that cancels in it, as for a non-central chi-squared variable.
"""

from typing import NamedTuple

import numpy as np

from infoatoms.information.inference.bias import Null
from infoatoms.information.inference.corrections import Corrected
from infoatoms.information.inference.dependence import Rows
from infoatoms.information.inference.multiplicity import gamma_scores
from infoatoms.information.kernels.counting import MUTUAL, REDUNDANCY, SYNERGY, UNIQUE
from infoatoms.information.measures.catalogue import GAUSSIAN, is_pointwise
from infoatoms.information.measures.decomposition import NEGLIGIBLE_BITS

# The measures whose synergy and redundancy are zero only when some conditional information is.
_MINIMA = ("imin", "mmi", GAUSSIAN)
# The last column of the scores is for the members' unique information together.
ALL_UNIQUE = -1


class Scales(NamedTuple):
    """Variance for each bit of information: by `chance`, and where the sources tell something.

    Unless the `surrogates_suffice`, what they take from the mutual information is in doubt, as for an atom.
    """

    chance: float
    telling: float
    surrogates_suffice: bool


def find_scales(null: Null, rows: Rows, surrogates_suffice: bool) -> Scales:
    """The tail follows the slowest sources, so the surrogates' variance counts only where it is larger."""
    of_one_sample = 1 / (rows.n_samples * np.log(2))
    seen = null.variance / max(null.plugin[:, -1, MUTUAL].mean(), NEGLIGIBLE_BITS)
    chance = max(seen, rows.memory * of_one_sample) * (1 + 1 / len(null.means))
    return Scales(chance, max(chance, rows.source_memory * of_one_sample), surrogates_suffice)


def subset_scores(
    corrected: Corrected, null: Null, scales: Scales, measure: str, row: int, n_classes: int
) -> np.ndarray:
    """Normal scores as (subset, column) for the measure in `row`. No atom's is above its information's."""
    atoms, unbiased = corrected.atoms[:, row].T, corrected.unbiased[:, row].T
    # The null may be fitted to other subsets, and a unit that is seldom active makes a lumpy one.
    own_bias = corrected.plugin[:, -1] - corrected.unbiased[:, -1]
    chance, bias = np.maximum(null.plugin[:, -1], own_bias).clip(scales.chance / 2).T, null.unbiased[:, -1].T
    doubt = np.abs(corrected.residue[:, row].T) / 2
    excess = np.minimum(unbiased - bias, atoms) - doubt
    told = unbiased[MUTUAL] - bias[MUTUAL] if scales.surrogates_suffice else excess[MUTUAL]
    if is_pointwise(measure):
        excess = np.maximum(excess, -np.maximum(unbiased - bias, atoms) - doubt)
    in_parts = unbiased[MUTUAL] - corrected.unbiased[:, -1, SYNERGY]
    scale = np.where(in_parts > 3 * (chance[MUTUAL] - chance[SYNERGY]), scales.telling, scales.chance)

    def of_tie(excess: np.ndarray, cancelled: np.ndarray) -> np.ndarray:
        """A difference may err in each class by itself, and the errors' sizes add up."""
        variance = scale * (2 * chance[REDUNDANCY] + 4 * cancelled.clip(0))
        mean = np.sqrt(2 / np.pi * variance * (1 if measure in ("mmi", GAUSSIAN) else n_classes))
        return (excess - mean) / np.sqrt(variance.clip(NEGLIGIBLE_BITS**2))

    information = gamma_scores(told, chance[MUTUAL], scales.chance * chance[MUTUAL])
    uniques = [*excess[UNIQUE:], excess[UNIQUE:].sum(axis=0)]
    if len(atoms) == UNIQUE + 1:  # all that one source tells is unique to it
        scores = [np.full(len(information), -np.inf)] * 2 + [information] * 2
    elif measure in _MINIMA:
        gain = corrected.restoration.gain.clip(0)
        scores = [
            gamma_scores(excess[SYNERGY] - gain, chance[SYNERGY], scale * (chance[SYNERGY] + 4 * gain)),
            gamma_scores(excess[REDUNDANCY], chance[REDUNDANCY], scales.chance * chance[REDUNDANCY]),
            *(
                of_tie(unique, atoms[MUTUAL] - atoms[SYNERGY] - atoms[UNIQUE:].sum(axis=0))
                for unique in uniques
            ),
        ]
    else:
        each = [excess[SYNERGY] - corrected.restoration.gain.clip(0), excess[REDUNDANCY], *uniques]
        scores = [of_tie(own, chance[SYNERGY] + (atoms[MUTUAL] - own).clip(0)) for own in each]
    return np.minimum([information, *scores], information).T
