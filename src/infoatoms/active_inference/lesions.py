"""Damage to an agent's model. The world is never changed, and each function returns a new model.

A model's baseline is damaged with it, or forgetting would undo the lesion.
"""

import math
from collections.abc import Sequence

import numpy as np

from infoatoms.errors import InputError

from .checks import find
from .kernels.arrays import FLOOR
from .model import Model

# An agent without counts is sure of its model. Counts this large keep it so: no trial moves them, and
# they leave nothing to be curious about.
_CERTAIN = 1e30


def lesion_likelihood(
    model: Model,
    modality: int | str,
    precision: float,
    *,
    offset: float = FLOOR,
    concentration: float | None = None,
    from_world: bool = False,
) -> Model:
    """An extrinsic lesion: blur what the agent expects to observe in one modality.

    Each distribution p over outcomes becomes (p + offset) ** precision, normalised.

    Args:
        precision: 1 leaves the distributions as they are, up to the offset; 0 makes them uniform.
        offset: Lets a lesion reach outcomes of probability 0.
        concentration: The total count of each lesioned distribution. By default it keeps the total that it
            had, so that a lesion does not also make the agent readier to learn and explore.
        from_world: Blur the world's distributions, discarding the agent's own for this modality.
    """
    g = find("modality", modality, model.modalities)
    counts = _own_counts(model.likelihood_counts, model.likelihood)
    source = model.likelihood[g] if from_world else counts[g]
    counts[g] = _blurred(source, precision, offset) * _totals(counts[g], concentration)
    baseline = model.baseline and lesion_likelihood(
        model.baseline, g, precision, offset=offset, concentration=concentration, from_world=from_world
    )
    return model.replace(likelihood_counts=counts, baseline=baseline)


def lesion_transitions(
    model: Model,
    factor: int | str,
    precision: float,
    *,
    offset: float = FLOOR,
    concentration: float | None = None,
    from_world: bool = False,
) -> Model:
    """An intrinsic lesion: blur how the agent expects one factor to change. See `lesion_likelihood`."""
    f = find("factor", factor, model.factors)
    counts = _own_counts(model.transition_counts, model.transitions)
    source = model.transitions[f] if from_world else counts[f]
    counts[f] = _blurred(source, precision, offset) * _totals(counts[f], concentration)
    baseline = model.baseline and lesion_transitions(
        model.baseline, f, precision, offset=offset, concentration=concentration, from_world=from_world
    )
    return model.replace(transition_counts=counts, baseline=baseline)


def disconnect(model: Model, factor: int | str, level: int | str, count: float = 10.0) -> Model:
    """Make one level of a factor predict nothing, by giving all outcomes the same `count` in that level."""
    f = find("factor", factor, model.factors)
    s = find("level", level, list(model.factors.values())[f])
    _check_number("count", count, positive=True)

    def over_factor(arrays: Sequence[np.ndarray]) -> list[np.ndarray]:
        return [np.repeat(array, model.n_levels[f] // array.shape[f + 1], axis=f + 1) for array in arrays]

    counts = over_factor(_own_counts(model.likelihood_counts, model.likelihood))
    for array in counts:
        np.moveaxis(array, f + 1, 0)[s] = count if model.likelihood_counts else _CERTAIN
    baseline = model.baseline and disconnect(model.baseline, f, s, count)
    return model.replace(
        likelihood=over_factor(model.likelihood), likelihood_counts=counts, baseline=baseline
    )


def _own_counts(counts: Sequence[np.ndarray] | None, world: Sequence[np.ndarray]) -> list[np.ndarray]:
    return list(counts) if counts else [array * _CERTAIN for array in world]


def _normalised(weights: np.ndarray) -> np.ndarray:
    totals = weights.sum(axis=0)
    return np.divide(weights, totals, out=np.full(weights.shape, 1 / len(weights)), where=totals > 0)


def _blurred(weights: np.ndarray, precision: float, offset: float) -> np.ndarray:
    _check_number("precision", precision)
    _check_number("offset", offset)
    raised = _normalised(weights) + offset
    return _normalised((raised / raised.max(axis=0)) ** precision)


def _totals(counts: np.ndarray, concentration: float | None) -> np.ndarray | float:
    if concentration is None:
        return counts.sum(axis=0)
    _check_number("concentration", concentration, positive=True)
    return concentration


def _check_number(name: str, value: float, positive: bool = False) -> None:
    if (
        not isinstance(value, int | float | np.number)
        or not 0 <= value < math.inf
        or (positive and value == 0)
    ):
        raise InputError(
            f"{name} is {value!r}; expected a finite number {'above' if positive else 'of at least'} 0."
        )
