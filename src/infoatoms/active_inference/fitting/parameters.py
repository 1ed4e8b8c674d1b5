"""The parameters to fit: their ranges, and the model that their values make."""

import dataclasses
import functools
import inspect
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from infoatoms.errors import InputError

from ..checks import as_array
from ..lesions import lesion_likelihood, lesion_transitions
from ..model import Model
from ..settings import NUMBERS

Builder = Callable[..., Model]
_Change = Callable[[Model, float], Model]


def _between(low: float, high: float, share: float) -> float:
    """Wide ranges are logarithmic, except near 0: choices are certain over most of their length."""
    if 0 < 10 * low <= high:
        return low * (high / low) ** share
    if high - low > 10:
        return math.sinh((1 - share) * math.asinh(low) + share * math.asinh(high))
    return low + (high - low) * share


class Box:
    """Named ranges, searched as a unit cube."""

    def __init__(self, bounds: Mapping[str, tuple[float, float]]) -> None:
        if not isinstance(bounds, Mapping):
            raise InputError(
                f"parameters is {bounds!r}; expected a mapping such as {{'action_precision': (1, 32)}}."
            )
        for name, given in bounds.items():
            pair = as_array(f"parameters[{name!r}]", given)
            if pair.shape != (2,) or not -math.inf < pair[0] < pair[1] < math.inf:
                raise InputError(f"parameters[{name!r}] is {given!r}; expected finite bounds, (low, high).")
        self.bounds = {name: (float(low), float(high)) for name, (low, high) in bounds.items()}

    def values(self, point: np.ndarray) -> dict[str, float]:
        values = {}
        for (name, (low, high)), share in zip(self.bounds.items(), point.tolist(), strict=True):
            values[name] = {0: low, 1: high}.get(share, min(max(_between(low, high, share), low), high))
        return values


def _set(name: str, model: Model, value: float) -> Model:
    changes: dict[str, Any] = {name: value}
    return model.replace(settings=dataclasses.replace(model.settings, **changes))


def _prefer(g: int, outcome: int, model: Model, value: float) -> Model:
    preferences = [array.copy() for array in model.preferences]
    preferences[g][outcome] = value
    return model.replace(preferences=preferences)


def _scale_preferences(model: Model, value: float) -> Model:
    return model.replace(preferences=[value * array for array in model.preferences])


def _lesion(operation: Callable[[Model, str, float], Model], site: str, model: Model, value: float) -> Model:
    return operation(model, site, value)


def _changes_of(model: Model) -> dict[str, _Change]:
    changes: dict[str, _Change] = {name: functools.partial(_set, name) for name in NUMBERS}
    changes["preference_scale"] = _scale_preferences
    for g, (modality, outcomes) in enumerate(model.modalities.items()):
        changes[f"likelihood: {modality}"] = functools.partial(_lesion, lesion_likelihood, modality)
        for i, outcome in enumerate(outcomes):
            changes[f"preference: {modality}: {outcome}"] = functools.partial(_prefer, g, i)
    for factor in model.factors:
        changes[f"transitions: {factor}"] = functools.partial(_lesion, lesion_transitions, factor)
    return changes


def _check_keywords(build: Builder, names: list[str]) -> None:
    try:
        inspect.signature(build).bind(**dict.fromkeys(names))
    except TypeError as error:
        raise InputError(
            f"The function cannot make a model from the parameters {names}: {error}. It must take each as a "
            "keyword, except lapse, and need no others."
        ) from None


def builder_of(model: Model | Builder, names: list[str]) -> Builder:
    """A function from the parameters, as keywords, to a model."""
    if callable(model):
        _check_keywords(model, names)
        return model
    if not isinstance(model, Model):
        raise InputError(
            f"model is a {type(model).__name__}; expected a Model, or a function that makes one."
        )
    changes = _changes_of(model)
    for name in names:
        if name not in changes:
            raise InputError(
                f"There is no parameter {name!r}. Choose from {['lapse', *changes][:60]}, or pass a "
                "function that makes a model from your own parameters."
            )
    order = [name for name in changes if name in names]

    def build(**values: float) -> Model:
        return functools.reduce(lambda built, name: changes[name](built, values[name]), order, model)

    return build
