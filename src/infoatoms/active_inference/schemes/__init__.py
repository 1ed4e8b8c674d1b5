"""The two ways of going through a trial: with policies that span it, or over a moving horizon."""

import math
from collections.abc import Collection, Sequence

from infoatoms.compiled.lanes import LANES64

from ..checks import check_memory
from ..kernels.arrays import ITERATIONS, Counts
from ..kernels.messages import copied_rows
from ..kernels.perception import batch_rows
from ..model import Model
from .moving_horizon import MovingHorizon
from .whole_trial import WholeTrial

_BLOCK_SUBJECTS = 64
_BLOCK_NUMBERS = 2**21  # a block of a large model holds fewer subjects, to keep its tables near 16 MB


def make_cohort(
    models: Sequence[Model], counts: Counts, traces: Collection[str] = ()
) -> MovingHorizon | WholeTrial:
    """A cohort with a subject for each of `models`, which must have the same `cohort_key`."""
    return (MovingHorizon if models[0].depth else WholeTrial)(models, counts, traces)


def _numbers_per_subject(model: Model) -> int:
    """About how many numbers a cohort keeps for each subject, beside its counts."""
    by_policy = len(model.policy_prior) * model.n_epochs
    if model.depth:
        return 2 * by_policy + model.n_epochs * sum(model.n_levels)
    joint_table = math.prod(model.n_levels) * math.prod(model.n_outcomes)
    return joint_table + by_policy * (sum(model.n_levels) + ITERATIONS)


def _number_of_counts(model: Model) -> int:
    return sum(array.size for array in (*model.likelihood, *model.transitions))


def subjects_per_block(model: Model) -> int:
    numbers = _numbers_per_subject(model) + _number_of_counts(model)
    return min(_BLOCK_SUBJECTS, max(1, _BLOCK_NUMBERS // numbers))


def check_working_memory(model: Model, subjects: int) -> None:
    if model.depth:  # the tree's indices
        shared = model.policies.size + model.policies[..., 0].size * len(model.modalities)
    else:
        sizes = model.n_levels, model.n_epochs
        shared = LANES64 * (sum(batch_rows(*sizes).values()) + 2 * copied_rows(*sizes))
    task = f"Running {subjects:,} subjects over {model.n_epochs:,} epochs of this model"
    size = 8 * (subjects * _number_of_counts(model) + shared + _numbers_per_subject(model))
    check_memory(task, size, "Use fewer seeds at a time, or fewer levels, policies or epochs.")
