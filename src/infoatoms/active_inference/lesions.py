"""Damage to an agent's model. The world is never changed, and each function returns a new model."""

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

    Each probability of an outcome has `offset` added and is raised to the power `precision`, and the
    distribution is then normalised.

    Parameters
    ----------
    model
        The intact model.
    modality
        Its name or number.
    precision
        1 leaves the distributions as they are, up to the offset, and 0 makes them uniform.
    offset
        Lets a lesion reach outcomes of probability 0.
    concentration
        The total count of each lesioned distribution. By default it keeps the total that it had, so that a
        lesion does not also make the agent readier to learn and explore.
    from_world
        Blur the world's distributions, discarding the agent's own for this modality.

    Returns
    -------
    Model
        A new model with the same world. Its baseline is damaged too, or forgetting would undo the lesion.

    Examples
    --------
    >>> import numpy as np
    >>> from infoatoms.active_inference import Model
    >>> clear = 10 * np.array([[0.9, 0.1], [0.1, 0.9]])
    >>> model = Model(
    ...     likelihood=[clear], transitions=[clear], initial_states=[[1, 1]], depth=1,
    ...     likelihood_counts=[clear], transition_counts=[clear],
    ... )
    >>> lesion_likelihood(model, 0, precision=0.5).likelihood_counts[0].round(1).tolist()
    [[7.5, 2.5], [2.5, 7.5]]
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
    """An intrinsic lesion: blur how the agent expects one factor to change.

    Parameters
    ----------
    model
        The intact model.
    factor
        Its name or number.
    precision, offset, concentration, from_world
        As for `lesion_likelihood`.

    Returns
    -------
    Model
        A new model with the same world.

    Examples
    --------
    >>> import numpy as np
    >>> from infoatoms.active_inference import Model
    >>> clear = 10 * np.array([[0.9, 0.1], [0.1, 0.9]])
    >>> model = Model(
    ...     likelihood=[clear], transitions=[clear], initial_states=[[1, 1]], depth=1,
    ...     likelihood_counts=[clear], transition_counts=[clear],
    ... )
    >>> lesion_transitions(model, 0, precision=0).transition_counts[0][..., 0].tolist()
    [[5.0, 5.0], [5.0, 5.0]]
    """
    f = find("factor", factor, model.factors)
    counts = _own_counts(model.transition_counts, model.transitions)
    source = model.transitions[f] if from_world else counts[f]
    counts[f] = _blurred(source, precision, offset) * _totals(counts[f], concentration)
    baseline = model.baseline and lesion_transitions(
        model.baseline, f, precision, offset=offset, concentration=concentration, from_world=from_world
    )
    return model.replace(transition_counts=counts, baseline=baseline)


def disconnect(model: Model, factor: int | str, level: int | str, count: float = 10.0) -> Model:
    """Make one level of a factor predict nothing, by giving all outcomes the same count in that level.

    Parameters
    ----------
    model
        The intact model.
    factor, level
        Their names or numbers.
    count
        The count of each outcome. If the agent had no likelihood counts, it stays sure of its model instead.

    Returns
    -------
    Model
        A new model with the same world.

    Examples
    --------
    >>> import numpy as np
    >>> from infoatoms.active_inference import Model
    >>> clear = 10 * np.array([[0.9, 0.1], [0.1, 0.9]])
    >>> model = Model(
    ...     likelihood=[clear], transitions=[clear], initial_states=[[1, 1]], depth=1,
    ...     likelihood_counts=[clear], transition_counts=[clear],
    ... )
    >>> disconnect(model, 0, level=1).likelihood_counts[0].tolist()
    [[9.0, 10.0], [1.0, 10.0]]
    """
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
    is_weight = isinstance(value, int | float | np.number) and 0 <= value < math.inf
    if not is_weight or (positive and value == 0):
        bound = "above" if positive else "of at least"
        raise InputError(f"{name} is {value!r}; expected a finite number {bound} 0.")
