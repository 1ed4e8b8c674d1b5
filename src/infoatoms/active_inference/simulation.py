"""Running a model for many subjects and trials."""

import math
import threading
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
from numpy.typing import ArrayLike

from infoatoms.compiled.lanes import LANES64
from infoatoms.errors import InputError

from .checks import check_memory
from .cohort import Cohort
from .history import History
from .kernels.arrays import Counts
from .kernels.perception import batch_rows
from .model import Model
from .packing import pack_counts
from .recorder import Recorder
from .schedule import Schedule, Seed, checked_seeds, make_schedule, trial_events

_CORES: int = numba.config.NUMBA_NUM_THREADS
_BLOCK_SUBJECTS = 64
_BLOCK_NUMBERS = 2**21  # a block of a large model holds fewer subjects, to keep its tables near 16 MB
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
    """Run active inference with marginal message passing, as in SPM12's `spm_MDP_VB_X`.

    Args:
        model: One model for all subjects, or one for each, differing only in their counts.
        trials: Counts carry over from each trial to the next, and nothing else does.
        seeds: One for each subject. Seed `n` draws from `numpy.random.RandomState(n)`, and gives the same
            subject whatever the other seeds. Pass a `RandomState` itself to continue an earlier run.
        states, outcomes, actions: Values fixed in advance, with -1 for those to draw. Their axes are
            (subject, trial, epoch or step, factor or modality); the first one or two may be left out.
        traces: What else to keep of every trial: any of "beliefs", "policies", "signals" and "counts",
            or True for all. `History` describes them.
        keep_last: Keep only this many final trials, so that memory does not depend on `trials` at all.
        threads: At most this many; by default, numba's count of the cores. It never affects results.

    >>> from infoatoms.active_inference import Model
    >>> same = np.eye(2)
    >>> coin = Model(likelihood=[same], transitions=[same], initial_states=[[1, 1]], policies=[[[0]]])
    >>> history = simulate(coin, trials=3, seeds=[1, 2])
    >>> history.precision.shape
    (2, 3, 2)
    >>> history.terms().total("redundancy")[0].round(2)  # seeing a coin takes ln 2 nats of belief updating
    array([0.69, 0.69, 0.69])
    """
    seeds = checked_seeds(seeds)
    for name, count in {"trials": trials, "keep_last": keep_last, "threads": threads}.items():
        if (count is not None or name == "trials") and not (
            isinstance(count, int | np.integer) and count >= 1
        ):
            raise InputError(f"{name} is {count!r}; expected a whole number of at least 1.")
    shared = _shared_model(model, len(seeds))
    _check_working_memory(shared, len(seeds))
    schedule = make_schedule(shared, (len(seeds), trials), states, outcomes, actions)
    kept = range(max(trials - (keep_last or trials), 0), trials)
    recorder = Recorder(shared, len(seeds), kept.stop - kept.start, traces)
    counts = _starting_counts(model, len(seeds))
    stopping = threading.Event()

    def run_block(block: slice) -> None:
        cohort = Cohort(shared, Counts(*(array[block] for array in counts)), recorder.traces)
        for trial, events in enumerate(trial_events(Schedule(*(a[block] for a in schedule)), seeds[block])):
            if stopping.is_set():
                return
            cohort.run_trial(events, measure=trial in kept)
            if trial in kept:
                recorder.record(block, trial - kept.start, cohort, events)

    _run_blocks(run_block, *_divide(shared, len(seeds), threads), stopping)
    labels = [int(seed) if isinstance(seed, int | np.integer) else i for i, seed in enumerate(seeds)]
    return History(shared, labels, kept, recorder.arrays, counts)


def _shared_model(model: Model | Sequence[Model], subjects: int) -> Model:
    if isinstance(model, Model):
        return model
    if (
        not isinstance(model, Sequence)
        or len(model) != subjects
        or not all(isinstance(m, Model) for m in model)
    ):
        raise InputError(f"model must be a Model, or a list of {subjects} models: one for each seed.")
    for i, other in enumerate(model):
        for name, value in vars(model[0]).items():
            if not _agree(name, value, getattr(other, name)):
                raise InputError(
                    f"model[{i}] and model[0] differ in {name}. Subjects that run together can differ only "
                    "in the values of their counts; simulate these separately."
                )
    return model[0]


def _agree(name: str, first: object, second: object) -> bool:
    if name.endswith("_counts"):
        return (first is None) == (second is None)
    if isinstance(first, tuple) and isinstance(second, tuple):
        return len(first) == len(second) and all(map(np.array_equal, first, second))
    return np.array_equal(np.asarray(first), np.asarray(second))


def _check_working_memory(model: Model, subjects: int) -> None:
    counts = sum(array.nbytes for array in (*model.likelihood, *model.transitions))
    batch = 8 * LANES64 * sum(batch_rows(model.n_levels, model.n_epochs).values())
    task = f"Simulating {subjects:,} subjects over {model.n_epochs} epochs of this model"
    check_memory(task, subjects * counts + batch, "Use fewer seeds at a time, or fewer levels or epochs.")


def _starting_counts(model: Model | Sequence[Model], subjects: int) -> Counts:
    each = (
        [pack_counts(model)] * subjects if isinstance(model, Model) else [pack_counts(one) for one in model]
    )
    return Counts(*map(np.concatenate, zip(*each, strict=True)))


def _divide(model: Model, subjects: int, threads: int | None) -> tuple[list[slice], int]:
    """Equal blocks of subjects, and the number of threads to run them on."""
    n_states, n_policies = math.prod(model.n_levels), len(model.policy_prior)
    worthwhile = max(1, subjects * n_policies * n_states // _WORK_PER_THREAD)
    threads = min(threads or _CORES, worthwhile, subjects)
    numbers = n_states * math.prod(model.n_outcomes) + n_policies * model.n_epochs * sum(model.n_levels)
    largest = min(_BLOCK_SUBJECTS, max(1, _BLOCK_NUMBERS // numbers))
    size = math.ceil(subjects / (threads * math.ceil(subjects / (threads * largest))))
    return [slice(start, start + size) for start in range(0, subjects, size)], threads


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
