"""Running a model for many subjects and trials."""

import itertools
import math
import threading
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
from numpy.typing import ArrayLike

from infoatoms.errors import InputError

from .checks import check_count
from .history import History
from .kernels.arrays import Counts
from .model import COUNTS, OF_SUBJECT, Model
from .packing import stack_counts
from .recorder import Recorder
from .schedule import Schedule, Seed, checked_seeds, make_schedule, trial_events
from .schemes import check_working_memory, make_cohort, subjects_per_block
from .schemes.cohort import cohort_key

_CORES: int = numba.config.NUMBA_NUM_THREADS
_WORK_PER_THREAD = 2_000  # subjects times policies times joint states; with less, threads queue for Python


def simulate(
    model: Model | Sequence[Model],
    trials: int = 1,
    seeds: Sequence[Seed] = (1,),
    *,
    states: ArrayLike | None = None,
    outcomes: ArrayLike | None = None,
    actions: ArrayLike | None = None,
    traces: Collection[str] | bool = False,
    keep_last: int | None = None,
    threads: int | None = None,
) -> History:
    """Run subjects in the model's own world: as SPM12's `spm_MDP_VB_X` does, or over a moving horizon.

    Parameters
    ----------
    model
        One model for all subjects, or a list with one for each. Those may differ in their settings,
        preferences, policy priors and the values of their counts.
    trials
        How many each subject does. Counts carry over from each trial to the next, and nothing else does.
    seeds
        One for each subject. Seed `n` draws from `numpy.random.RandomState(n)`, and gives the same subject
        whatever the other seeds. Pass a `RandomState` itself to continue an earlier run.
    states, outcomes, actions
        Values fixed in advance, with -1 for those to draw. Their axes are (subject, trial, epoch or step,
        factor or modality), and the first one or two may be left out.
    traces
        What else to keep of every trial: any of "beliefs", "policies", "signals" and "counts", or True for
        all. `History` describes them.
    keep_last
        Keep only this many final trials, so that memory does not depend on `trials`.
    threads
        At most this many; by default, numba's count of the cores. It never affects results.

    Returns
    -------
    History
        The events, free-energy terms and traces of each subject's trials.

    Notes
    -----
    Each epoch takes one random number for each factor, then one for each modality, then one for the joint
    action. A value that is fixed in advance takes none.

    Examples
    --------
    Seeing a coin takes ln 2 nats of belief updating.

    >>> import numpy as np
    >>> from infoatoms.active_inference import Model
    >>> same = np.eye(2)
    >>> coin = Model(likelihood=[same], transitions=[same], initial_states=[[1, 1]], policies=[[[0]]])
    >>> history = simulate(coin, trials=3, seeds=[1, 2])
    >>> history.terms().total("redundancy").round(2).tolist()
    [[0.69, 0.69, 0.69], [0.69, 0.69, 0.69]]
    """
    seeds = checked_seeds(seeds)
    for name, count in {"trials": trials, "keep_last": keep_last, "threads": threads}.items():
        if count is not None or name == "trials":
            check_count(name, count)
    models = _subject_models(model, len(seeds))
    shared = models[0]
    check_working_memory(shared, len(seeds))
    schedule = make_schedule(shared, (len(seeds), trials), states, outcomes, actions)
    kept = range(max(trials - (keep_last or trials), 0), trials)
    recorder = Recorder(shared, len(seeds), kept.stop - kept.start, traces)
    counts = stack_counts(models)
    stopping = threading.Event()

    def run_block(block: slice) -> None:
        cohort = make_cohort(models[block], Counts(*(array[block] for array in counts)), recorder.traces)
        for trial, events in enumerate(trial_events(Schedule(*(a[block] for a in schedule)), seeds[block])):
            if stopping.is_set():
                return
            cohort.run_trial(events, measure=trial in kept)
            if trial in kept:
                recorder.record(block, trial - kept.start, cohort, events)

    _run_blocks(run_block, *_divide(models, threads), stopping)
    labels = [int(seed) if isinstance(seed, int | np.integer) else i for i, seed in enumerate(seeds)]
    return History(models, labels, kept, recorder.arrays, counts)


def _subject_models(model: Model | Sequence[Model], subjects: int) -> list[Model]:
    if isinstance(model, Model):
        return [model] * subjects
    is_list = isinstance(model, Sequence) and all(isinstance(each, Model) for each in model)
    if not is_list or len(model) != subjects:
        raise InputError(f"model must be a Model, or a list of {subjects} models: one for each seed.")
    for i, other in enumerate(model):
        for name, value in (vars(model[0]) | {"n_epochs": model[0].n_epochs}).items():
            if name != "epochs" and not _agree(name, value, getattr(other, name)):
                raise InputError(
                    f"model[{i}] and model[0] differ in {name}. Subjects that run together share a world "
                    "and its policies, and have the same kinds of counts; simulate these separately."
                )
    return list(model)


def _agree(name: str, first: object, second: object) -> bool:
    if name in OF_SUBJECT:
        return name not in COUNTS or (first is None) == (second is None)
    if isinstance(first, tuple) and isinstance(second, tuple):
        return len(first) == len(second) and all(map(np.array_equal, first, second))
    return np.array_equal(np.asarray(first), np.asarray(second))


def _divide(models: Sequence[Model], threads: int | None) -> tuple[list[slice], int]:
    """Blocks of subjects, equal unless their settings part them, and the number of threads to run them on."""
    model, subjects = models[0], len(models)
    n_states = max(array[0].size for array in model.likelihood)
    worthwhile = max(1, subjects * len(model.policy_prior) * n_states // _WORK_PER_THREAD)
    threads = min(threads or _CORES, worthwhile, subjects)
    largest = subjects_per_block(model)
    size = math.ceil(subjects / (threads * math.ceil(subjects / (threads * largest))))
    changes = [i for i in range(1, subjects) if cohort_key(models[i]) != cohort_key(models[i - 1])]
    bounds = sorted({*range(0, subjects, size), *changes, subjects})
    return [slice(*pair) for pair in itertools.pairwise(bounds)], threads


def _run_blocks(
    run: Callable[[slice], None], blocks: list[slice], threads: int, stopping: threading.Event
) -> None:
    if threads == 1:
        for block in blocks:
            run(block)
        return
    with ThreadPoolExecutor(threads) as pool:
        try:
            list(pool.map(run, blocks))
        finally:
            stopping.set()  # so that Ctrl-C does not wait for the remaining trials
