"""Maximum likelihood for each subject: computational phenotyping."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from infoatoms.errors import InputError

from ..checks import check_count
from ..model import Model, shapes_of
from .parameters import Box, Builder, builder_of
from .responses import Responses, by_subject
from .results import Fit, check_level
from .search import Search

MAX_PARAMETERS = 32
_AT_BOUND = 1e-3  # of the interval's own length
_RANGED = ("degeneracy", "redundancy")


class _Subject:
    """One subject's responses, and the models that might have made them."""

    def __init__(self, model: Model | Builder, box: Box, lapse: float) -> None:
        self.box, self.lapse = box, lapse
        self.build = builder_of(model, [name for name in box.bounds if name != "lapse"])
        self.typical = self._built(np.full(len(box.bounds), 0.5))
        for corner in (0.0, 1.0):  # so that impossible bounds fail before any search
            self.model_at(np.full(len(box.bounds), corner))
        if box.bounds.keys() - {"lapse"} and self.typical.settings.action_precision == math.inf:
            raise InputError(
                "This model always takes its best action, so its likelihood has no slope to follow. Add "
                "action_precision to the parameters, or make it finite (action_selection='stochastic')."
            )

    def _built(self, point: np.ndarray) -> Model:
        values = {name: value for name, value in self.box.values(point).items() if name != "lapse"}
        model = self.build(**values)
        if not isinstance(model, Model):
            raise InputError(
                f"The function returned a {type(model).__name__} for {values}; expected a Model."
            )
        return model

    def model_at(self, point: np.ndarray) -> Model:
        model, like = self._built(point), self.typical
        same_policies = model.policies is like.policies or np.array_equal(model.policies, like.policies)
        if not same_policies or (model.depth, shapes_of(model)) != (like.depth, shapes_of(like)):
            raise InputError(
                f"The model for {self.box.values(point)} has other shapes or policies than the rest. Fit "
                "each structure apart, and weigh them with compare_fits."
            )
        return model

    def fit(
        self, responses: Responses, level: float | None, starts: int
    ) -> tuple[Model, list[Any], dict[str, Any]]:
        """The best model, a row for each parameter, and the subject's own row."""

        def log_likelihoods(points: np.ndarray) -> np.ndarray:
            lapses = np.array([self.box.values(point).get("lapse", self.lapse) for point in points])
            return responses.log_likelihoods([self.model_at(point) for point in points], lapses)

        def ranged_terms(points: np.ndarray) -> np.ndarray:
            terms = responses.mean_terms([self.model_at(point) for point in points])
            return np.column_stack([terms[name] for name in _RANGED])

        search = Search(log_likelihoods, len(self.box.bounds), level or 0)
        search.maximise(starts)
        ends, ranges = None, None
        if level and search.size:
            ends = search.interval_ends()
            ranges = search.ranges(ranged_terms, ends)
        best = self.model_at(search.best)
        summary = {
            "log_likelihood": search.maximum,
            "choices": responses.n_choices,
            "bic": search.size * math.log(responses.n_choices) - 2 * search.maximum,
            **{name: values.item() for name, values in responses.mean_terms([best]).items()},
        }
        for i, name in enumerate(_RANGED if level else ()):
            found = [summary[name], *(() if ranges is None else ranges[:, i])]
            summary |= {f"{name}_low": min(found), f"{name}_high": max(found)}
        return best, self._rows(responses.subject, search.best, ends), summary

    def _rows(self, subject: int, best: np.ndarray, ends: np.ndarray | None) -> list[list[Any]]:
        rows = [[subject, name, value] for name, value in self.box.values(best).items()]
        if ends is not None:
            lows, highs = ends[:, 0].diagonal(), ends[:, 1].diagonal()
            identified = np.minimum(lows, 1 - highs) > _AT_BOUND * (highs - lows)
            limits = self.box.values(lows).values(), self.box.values(highs).values()
            for row, *interval in zip(rows, *limits, identified, strict=True):
                row.extend(interval)
        return rows


def _check_options(box: Box, level: Any, lapse: Any, starts: Any) -> None:
    check_count("starts", starts, 256)
    if len(box.bounds) > MAX_PARAMETERS:
        raise InputError(f"There are {len(box.bounds)} parameters; the limit is {MAX_PARAMETERS}. Fix some.")
    if level is not None:
        check_level(level)
    for value in (lapse, *box.bounds.get("lapse", ())):
        if not (isinstance(value, Real) and 0 <= float(value) <= 1):
            raise InputError(f"lapse is {value!r}; expected a probability, from 0 to 1.")


def fit(
    model: Model | Builder | Sequence[Model | Builder],
    outcomes: Any,
    actions: Any,
    parameters: Mapping[str, tuple[float, float]],
    *,
    level: float | None = 0.95,
    lapse: float = 0.001,
    starts: int = 2,
) -> Fit:
    """Find, for each subject, the parameters under which its actions are most probable.

    The model lives through the subject's outcomes, learning from them if it has counts.

    Parameters
    ----------
    model
        A model, or a function that makes one from the parameters, passed as keywords. Give a list, with one
        for each subject, if subjects differ in anything that is not fitted.
    outcomes
        (subject, trial, epoch, modality), as in a `History`; or one subject's; or a list of each subject's.
        A trial that ended early has -1 from then on.
    actions
        Likewise (subject, trial, step, factor), with -1 where none was recorded. A moving horizon needs them
        all, and may have one after the last epoch too.
    parameters
        The (low, high) bounds of each, by name, for at most 32. A model offers the numbers in `Settings`;
        "preference_scale", a factor on its preferences; "preference: MODALITY: OUTCOME", a log preference at
        every epoch; and the precisions of lesions, "likelihood: MODALITY" and "transitions: FACTOR". "lapse"
        can always be fitted. A model that always takes its best action needs "action_precision" among them.
    level
        Of the profile-likelihood intervals. None skips them, which is several times faster.
    lapse
        The share of actions taken at random, so that one slip cannot rule a model out.
    starts
        From how many points to climb. Raise it if the likelihood may have many peaks.

    Returns
    -------
    Fit
        Each subject's parameters, fitted model and free-energy terms.

    Notes
    -----
    The estimate is by maximum likelihood. A Sobol scan of the bounds, logarithmic where they are wide, gives
    L-BFGS-B its starts. The intervals of degeneracy and redundancy are their ranges over the parameters that
    the same likelihood-ratio test accepts. Trials that look alike are replayed once, so more of them cost
    little, unless the subject learns.

    Examples
    --------
    >>> import numpy as np
    >>> from infoatoms.active_inference import Model, simulate
    >>> go_to = np.stack([np.eye(2)[:, [place] * 2] for place in range(2)], axis=-1)
    >>> model = Model.from_pymdp(A=[np.eye(2)], B=[go_to], C=[[0, 1]], action_selection="stochastic")
    >>> seen = simulate(model, trials=200)
    >>> result = fit(model, seen.outcomes, seen.actions, {"preference_scale": (0, 5)})
    >>> result.parameters[["value", "low", "high"]].round(1).to_numpy().tolist()
    [[0.9, 0.6, 1.3]]
    """
    box = Box(parameters)
    _check_options(box, level, lapse, starts)
    seen, done = by_subject("outcomes", outcomes), by_subject("actions", actions)
    models = list(model) if isinstance(model, Sequence) else [model] * len(seen)
    if not len(models) == len(seen) == len(done):
        raise InputError(
            f"There are outcomes of {len(seen)} subjects, actions of {len(done)} and models for "
            f"{len(models)}; expected as many of each."
        )
    subjects = [_Subject(each, box, lapse) for each in models]
    responses = [Responses(subject.typical, seen[i], done[i], i) for i, subject in enumerate(subjects)]
    digest = hashlib.sha256(b"".join(each.outcomes.tobytes() + each.actions.tobytes() for each in responses))
    best, rows, summaries = zip(
        *(subject.fit(own, level, starts) for subject, own in zip(subjects, responses, strict=True)),
        strict=True,
    )
    columns = ["subject", "parameter", "value", *(["low", "high", "identified"] if level else [])]
    table = pd.DataFrame([row for each in rows for row in each], columns=columns).set_index(columns[:2])
    return Fit(table, pd.DataFrame(summaries).rename_axis("subject"), list(best), digest.hexdigest())
