"""What a fit found, and which of several fits can explain each subject."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import pandas as pd
from scipy.special import chdtri, softmax

from infoatoms.errors import InputError

from ..model import Model


@dataclass(frozen=True, eq=False)
class Fit:
    """The result of `fit`. Subjects are numbered from 0.

    Attributes
    ----------
    parameters
        A row for each (subject, parameter): its `value`, and its interval from `low` to `high`. It is
        `identified` if the data set both ends, rather than the bounds.
    subjects
        A row for each subject: `log_likelihood`, `choices`, `bic`, and the fitted model's mean `degeneracy`,
        `redundancy` and other terms in the subject's own trials, in nats and the default reading. The
        intervals of those two are `degeneracy_low` to `degeneracy_high`, and likewise.
    models
        Each subject's fitted model, as it was before the first trial.
    digest
        A hash of the responses, so that only fits of the same ones are compared.

    Examples
    --------
    >>> import numpy as np
    >>> from infoatoms.active_inference import Model, fit, simulate
    >>> go_to = np.stack([np.eye(2)[:, [place] * 2] for place in range(2)], axis=-1)
    >>> model = Model.from_pymdp(A=[np.eye(2)], B=[go_to], C=[[0, 1]], action_selection="stochastic")
    >>> seen = simulate(model, trials=200)
    >>> result = fit(model, seen.outcomes, seen.actions, {"preference_scale": (0, 5)}, level=None)
    >>> result.subjects["choices"].tolist()
    [200]
    """

    parameters: pd.DataFrame
    subjects: pd.DataFrame
    models: list[Model] = field(repr=False)
    digest: str = field(repr=False)  # of the responses

    def __repr__(self) -> str:
        return f"{self.parameters}\n\n{self.subjects[['log_likelihood', 'bic', 'degeneracy', 'redundancy']]}"


def plausible_models(fits: Mapping[str, Fit], level: float = 0.95) -> pd.DataFrame:
    """Which models each subject's responses leave open. Where there are several, the data cannot decide.

    Parameters
    ----------
    fits
        Fits of different models to the same responses, by name.
    level
        The chance with which the true model is meant to be kept, if it is among them.

    Returns
    -------
    pandas.DataFrame
        A row for each subject and a column for each name: False where that model is ruled out.

    Notes
    -----
    A model is ruled out if a likelihood-ratio test prefers any rival, with Bonferroni's correction for the
    number of rivals. The test has a degree of freedom for each parameter that only the rival fits, and at
    least one. Its chi-squared distribution is the large-sample one for nested models, and otherwise an
    approximation. A model is never ruled out by a special case of itself: if its bounds allow a harmless
    lesion, it stays plausible for an intact subject.

    Examples
    --------
    >>> import numpy as np
    >>> from infoatoms.active_inference import Model, fit, simulate
    >>> go_to = np.stack([np.eye(2)[:, [place] * 2] for place in range(2)], axis=-1)
    >>> model = Model.from_pymdp(A=[np.eye(2)], B=[go_to], C=[[0, 1]], action_selection="stochastic")
    >>> seen = simulate(model, trials=200)
    >>> bounds = {"indifferent": (0, 0.01), "keen": (0.5, 5)}
    >>> fits = {
    ...     name: fit(model, seen.outcomes, seen.actions, {"preference_scale": pair}, level=None)
    ...     for name, pair in bounds.items()
    ... }
    >>> plausible_models(fits).to_dict("list")
    {'indifferent': [False], 'keen': [True]}
    """
    _check_comparable(fits)
    check_level(level)
    heights = pd.DataFrame({name: each.subjects["log_likelihood"] for name, each in fits.items()})
    fitted = {name: set(each.parameters.index.unique("parameter")) for name, each in fits.items()}
    plausible = pd.DataFrame(True, heights.index, heights.columns)
    for name, rival in itertools.permutations(fits, 2):
        freedom = max(len(fitted[rival] - fitted[name]), 1)
        threshold = chdtri(freedom, (1 - level) / (len(fits) - 1))
        plausible[name] &= 2 * (heights[rival] - heights[name]) <= threshold
    return plausible


def compare_fits(fits: Mapping[str, Fit]) -> pd.DataFrame:
    """Weigh each subject's models by the Bayesian information criterion, with equal priors.

    The criterion charges for every parameter, even one that the responses say nothing about. Of two models
    that explain a subject equally well it therefore favours the simpler, whichever is true. Use
    `plausible_models` to learn which are ruled out.

    Parameters
    ----------
    fits
        Fits of different models to the same responses, by name.

    Returns
    -------
    pandas.DataFrame
        A row of weights for each subject, which sum to 1, and a column for each name.

    Examples
    --------
    >>> import numpy as np
    >>> from infoatoms.active_inference import Model, fit, simulate
    >>> go_to = np.stack([np.eye(2)[:, [place] * 2] for place in range(2)], axis=-1)
    >>> model = Model.from_pymdp(A=[np.eye(2)], B=[go_to], C=[[0, 1]], action_selection="stochastic")
    >>> seen = simulate(model, trials=200)
    >>> bounds = {"indifferent": (0, 0.01), "keen": (0.5, 5)}
    >>> fits = {
    ...     name: fit(model, seen.outcomes, seen.actions, {"preference_scale": pair}, level=None)
    ...     for name, pair in bounds.items()
    ... }
    >>> compare_fits(fits).round(2).to_dict("list")
    {'indifferent': [0.0], 'keen': [1.0]}
    """
    _check_comparable(fits)
    criteria = pd.DataFrame({name: each.subjects["bic"] for name, each in fits.items()})
    return pd.DataFrame(softmax(-criteria.to_numpy() / 2, axis=1), criteria.index, criteria.columns)


def check_level(level: Any) -> None:
    if not (isinstance(level, Real) and 0 < float(level) < 1):
        raise InputError(f"level is {level!r}; expected a number between 0 and 1, such as 0.95.")


def _check_comparable(fits: Mapping[str, Fit]) -> None:
    if not isinstance(fits, Mapping) or not fits or not all(isinstance(each, Fit) for each in fits.values()):
        raise InputError(
            "fits must map names to results of fit, as in {'intact': fit(...), 'lesion': fit(...)}."
        )
    if len({each.digest for each in fits.values()}) > 1:
        raise InputError(
            "These fits are of different responses. Fit each model to the same outcomes and actions."
        )
