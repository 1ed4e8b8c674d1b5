"""What a fit found, and which of several fits explains each subject best."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd
from scipy.special import softmax

from infoatoms.errors import InputError

from ..model import Model


@dataclass(frozen=True, eq=False)
class Fit:
    """The result of `fit`. Subjects are numbered from 0.

    Attributes:
        parameters: A row for each (subject, parameter): its `value`, and its interval from `low` to `high`.
            It is `identified` if the data set both ends, rather than the bounds.
        subjects: A row for each subject: `log_likelihood`, `choices`, `bic`, and the fitted model's mean
            `degeneracy`, `redundancy` and other terms in the subject's own trials. The intervals of those two
            are `degeneracy_low` to `degeneracy_high`, and likewise.
        models: Each subject's fitted model, as it was before the first trial.
    """

    parameters: pd.DataFrame
    subjects: pd.DataFrame
    models: list[Model] = field(repr=False)
    digest: str = field(repr=False)  # of the responses

    def __repr__(self) -> str:
        return f"{self.parameters}\n\n{self.subjects[['log_likelihood', 'bic', 'degeneracy', 'redundancy']]}"


def compare_fits(fits: Mapping[str, Fit]) -> pd.DataFrame:
    """How probable each model is for each subject, by the Bayesian information criterion and equal priors.

    Args:
        fits: Fits of different models to the same responses, by name.

    Returns:
        A row for each subject and a column for each name. `.idxmax(axis=1)` names each subject's best.
    """
    if not isinstance(fits, Mapping) or not fits or not all(isinstance(each, Fit) for each in fits.values()):
        raise InputError(
            "fits must map names to results of fit, as in {'intact': fit(...), 'lesion': fit(...)}."
        )
    if len({each.digest for each in fits.values()}) > 1:
        raise InputError(
            "These fits are of different responses. Fit each model to the same outcomes and actions."
        )
    criteria = pd.DataFrame({name: each.subjects["bic"] for name, each in fits.items()})
    return pd.DataFrame(softmax(-criteria.to_numpy() / 2, axis=1), criteria.index, criteria.columns)
