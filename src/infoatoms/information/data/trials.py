"""Trials as a (trial, unit, time) array, from NumPy, xarray or MNE, none of which is imported."""

from typing import Any, NamedTuple

import numpy as np

from infoatoms.errors import InputError
from infoatoms.information.data.sparsity import FEWEST_SAMPLES
from infoatoms.information.data.tables import as_array

_AUXILIARY_CHANNELS = ("stim", "eog", "ecg")
_AXIS_NAMES = {
    0: ("trial", "trials", "epoch", "epochs"),
    1: ("unit", "units", "channel", "channels", "roi", "neuron", "neurons"),
    2: ("time", "times"),
}


class Trials(NamedTuple):
    values: np.ndarray
    names: list[str] | None
    times: np.ndarray


def as_trials(trials: Any, times: Any = None) -> Trials:
    """The values, and the names and times that came with them. `times` replaces those."""
    names: list[str] | None = None
    own_times: Any = None
    if isinstance(trials, Trials):
        values, names, own_times = trials
    elif hasattr(trials, "get_data") and hasattr(trials, "ch_names"):
        values, names, own_times = _from_epochs(trials)
    elif hasattr(trials, "dims") and hasattr(trials, "coords") and len(trials.dims) == 3:
        values, names, own_times = _from_labelled(trials)
    else:
        values = as_array(trials, "trials")
    if values.ndim != 3 or not values.size:
        raise InputError(
            f"trials has shape {values.shape}; pass (trial, unit, time). One unit is trials[:, None]."
        )
    if times is None:
        times = range(values.shape[2]) if own_times is None else own_times
    times = np.asarray(times)
    if times.shape != values.shape[2:]:
        raise InputError(
            f"There are {times.size} times, but the last axis of trials has {values.shape[2]} steps. Pass "
            "trials as (trial, unit, time)."
        )
    return Trials(values, names, times)


def per_trial(trials: Any, variable: Any, name: str) -> Any:
    """A variable as it is given or, by its name, a coordinate of an xarray or a column of MNE's metadata."""
    known: Any = getattr(trials, "coords", getattr(trials, "metadata", None))
    are_names = (
        isinstance(variable, list) and 0 < len(variable) < FEWEST_SAMPLES and isinstance(variable[0], str)
    )
    if not (are_names or isinstance(variable, str)):
        return variable
    import pandas as pd

    for each in (names := variable if are_names else [variable]):
        if known is None or each not in known:
            raise InputError(
                f"{name} is {each!r}, but the trials have no coordinate or metadata of that name. Pass a "
                "value for each trial."
            )
    return pd.DataFrame({each: np.asarray(known[each]) for each in names})


def _from_epochs(epochs: Any) -> tuple[np.ndarray, list[str], Any]:
    """Bad channels are left out, and so are those of the events themselves, the eyes and the heart."""
    values, names = np.asarray(epochs.get_data()), list(epochs.ch_names)
    kinds = epochs.get_channel_types() if hasattr(epochs, "get_channel_types") else [""] * len(names)
    bad = getattr(epochs, "info", {}).get("bads", ())
    kept = [i for i, name in enumerate(names) if kinds[i] not in _AUXILIARY_CHANNELS and name not in bad]
    return values[:, kept], [names[i] for i in kept], epochs.times


def _from_labelled(array: Any) -> tuple[np.ndarray, list[str] | None, Any]:
    """Dimensions with a known name go to their place, and the others keep their order."""
    dims = list(array.dims)
    known = {axis: dim for axis, names in _AXIS_NAMES.items() for dim in dims if str(dim).lower() in names}
    others = (dim for dim in dims if dim not in known.values())
    ordered = [known[axis] if axis in known else next(others) for axis in range(3)]
    names, times = (np.asarray(array.coords[dim]) if dim in array.coords else None for dim in ordered[1:])
    values = np.asarray(array).transpose([dims.index(dim) for dim in ordered])
    return values, None if names is None else list(map(str, names)), times
