"""When in a trial the units tell about a target."""

from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np

from infoatoms.errors import InputError
from infoatoms.information.data.given import as_condition
from infoatoms.information.data.preparation import BinOptions
from infoatoms.information.data.sparsity import require_samples
from infoatoms.information.data.subsets import Groups, select
from infoatoms.information.data.tables import as_matrix, read_blocks, require_same_index, require_same_length
from infoatoms.information.data.trials import as_trials, per_trial
from infoatoms.information.inference.analysis import analyses
from infoatoms.information.inference.estimation import estimate
from infoatoms.information.inference.inputs import Method, rows_of
from infoatoms.information.inference.over_time.correction import (
    CORRECTIONS,
    corrected_p_values,
    with_best_subsets,
)
from infoatoms.information.inference.over_time.result import TimeCourse
from infoatoms.information.inference.rebinning import keep_recipe
from infoatoms.information.inference.samples import Sample
from infoatoms.information.inference.significance import check_confidence
from infoatoms.information.inference.surrogates import choose_surrogates
from infoatoms.information.kernels.devices import on_device
from infoatoms.information.measures.catalogue import Measure, check_measures, is_pointwise
from infoatoms.information.measures.decomposition import QUANTITIES
from infoatoms.progress import progress, steps

_TIMES_SEARCHED_FOR_DRIFT = 16


@on_device
def analyze_over_time(
    trials: Any,
    target: Any,
    order: int | None = 2,
    measure: str | Measure = "imin",
    *,
    times: Any = None,
    correction: str = "maximum",
    given: Any = None,
    groups: Groups | None = None,
    subsets: Any = None,
    sample_subsets: int | None = None,
    edges: Any = None,
    bins: int | None = None,
    method: str | None = None,
    target_edges: Any = None,
    target_bins: int | None = None,
    discrete: bool = False,
    episodes: Any = None,
    surrogates: Any = None,
    n_surrogates: int = 200,
    interval: float | None = None,
    seed: int = 0,
    device: Any = None,
) -> TimeCourse:
    """Run `analyze` at each time, with the trials as samples, and correct the p-values across times.

    Parameters
    ----------
    trials
        (trial, unit, time) values. An xarray keeps its names and times, and its dimensions may be in any
        order if they have the usual names ("trial", "unit" or "roi", "time"). MNE's `Epochs` keeps its names
        and times too, less its bad, stimulus, EOG and ECG channels.
    target
        A row for each trial, or (trial, column, time) if it changes within one. It may name a coordinate of
        the xarray or a column of the metadata of the `Epochs`, as `given` and `episodes` may.
    order, measure
        As for `analyze`.
    times
        A label for each time, such as seconds.
    correction
        "maximum" tests each time against the greatest score that chance gives at any. "cluster" tests each
        run of high scores against the heaviest by chance. It finds weaker effects that last, but does not
        say exactly when they begin and end.
    given
        A possible confound, with a row for each trial.
    groups, subsets, sample_subsets, edges, bins, method, target_edges, target_bins, discrete
        As for `analyze`.
    episodes
        A session or block id for each trial, if trials of one session resemble each other.
    surrogates, n_surrogates
        As for `analyze`. Each surrogate reorders the trials in the same way at all times.
    interval
        A confidence level, which holds for each time by itself.
    seed, device
        As for `analyze`.

    Returns
    -------
    TimeCourse
        The analysis at each time, and the corrected p-values.

    Notes
    -----
    A time is also significant if one subset stands out among those of all times, at a twentieth of the level.

    Examples
    --------
    >>> trials = np.random.default_rng(0).integers(2, size=(300, 2, 5))
    >>> course = analyze_over_time(trials, trials[:, 0, 3] ^ trials[:, 1, 3])
    >>> course.significant("synergy")["time"].tolist()
    [3]
    """
    if correction not in CORRECTIONS:
        raise InputError(f"correction is 'maximum' or 'cluster', not {correction!r}.")
    binning = BinOptions(edges, bins, method), BinOptions(target_edges, target_bins, method)
    how, confidence = Method(check_measures(measure), binning, discrete).checked(), check_confidence(interval)
    values, names, times = as_trials(trials, times)
    target, given = per_trial(trials, target, "target"), per_trial(trials, given, "given")
    episodes = per_trial(trials, episodes, "episodes")
    require_same_index(target=target, given=given, episodes=episodes)
    targets = _target_at_each_time(target, len(values), len(times))
    conditions = [] if given is None else read_blocks(given, "given")
    require_same_length(trials=len(values), given=len(conditions[0] if conditions else values))
    require_samples(len(values))
    condition = as_condition(conditions, targets[len(times) // 2]) if conditions else None
    choice: dict[str, Any] = {"groups": groups, "subsets": subsets, "sample_subsets": sample_subsets}
    selection = select(values.shape[1], names, order, seed=seed, allow_single=True, **choice)

    def sample_at(time: int) -> Sample:
        sources = how.read_sources(as_matrix(values[:, :, time], f"trials at time {times[time]}"))
        return how.sample(sources, targets[time], selection, condition)

    stride = ceil(len(times) / _TIMES_SEARCHED_FOR_DRIFT)
    overall = _over_all_times([sample_at(time) for time in range(0, len(times), stride)])
    rows, results, course = rows_of(overall, episodes, surrogates), [], []
    with progress("analyze_over_time"):
        for time in steps(range(len(times)), len(times)):
            null = choose_surrogates(surrogates, n_surrogates, rows, overall.classes, None, condition)
            sample = sample_at(time)
            found = estimate(sample, rows, null._replace(are_any_permutations=False), seed)
            recipe = keep_recipe(sample, rows, surrogates, None, seed)
            results.append(analyses(found, sample, rows, null, confidence, recipe)[how.measures[0]])
            course.append(found.evidence)
    rng, is_signed = np.random.default_rng(seed), is_pointwise(how.measures[0])
    p_values = {name: corrected_p_values(course, name, is_signed, correction, rng) for name in QUANTITIES}
    p_values = {name: with_best_subsets(p_values[name], results, name) for name in QUANTITIES}
    return TimeCourse(times, results, p_values, correction)


def _target_at_each_time(target: Any, n_trials: int, n_times: int) -> list[list[np.ndarray]]:
    if len(shape := getattr(target, "shape", ())) == 3:
        changing = as_trials(target, range(n_times)).values
        targets = [read_blocks(changing[:, :, time], "target") for time in range(n_times)]
    else:
        targets = [read_blocks(target, "target")] * n_times
    if shape == (n_trials, n_times) and n_times > 1 and not hasattr(target, "columns"):
        raise InputError(
            f"target has shape {shape}, which may be one value for each time or {n_times} columns. For the "
            "first pass target[:, None, :], and for the second a data frame."
        )
    require_same_length(trials=n_trials, target=len(targets[0][0]))
    return targets


def _over_all_times(samples: list[Sample]) -> Sample:
    """For detecting drift from trial to trial, which shows best in each unit's mean over time."""
    return replace(samples[len(samples) // 2], sources=np.mean([each.sources for each in samples], axis=0))
