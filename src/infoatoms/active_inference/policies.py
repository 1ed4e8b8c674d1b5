"""Policies: all those of a depth, and a check of the axes of those that users list."""

import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from infoatoms.errors import InputError

MAX_DEPTH = 64
MAX_POLICIES = 1_000_000


def all_policies(n_actions: Sequence[int], depth: int) -> np.ndarray:
    """Every (step, policy, factor) sequence of joint actions. The last step's last factor varies fastest."""
    n_options, depth = math.prod(map(int, n_actions)), int(depth)  # Python's, which cannot overflow
    if n_options**depth > MAX_POLICIES:
        raise InputError(
            f"{n_options:,} joint actions to a depth of {depth} make {n_options**depth:,} policies; the "
            f"limit is {MAX_POLICIES:,}. Look less far ahead, or list the policies that matter."
        )
    options = np.unravel_index(np.arange(n_options**depth), (n_options,) * depth)
    return np.stack(np.unravel_index(np.array(options), tuple(n_actions)), axis=-1)


def check_order(given: Any, policies: np.ndarray, n_actions: Sequence[int]) -> None:
    """Stop, or warn, if (step, policy, factor) `policies` look like pymdp's (policy, step, factor)."""
    first, second, _ = policies.shape
    if first < 2 or len(np.unique(policies, axis=0)) < first:  # nobody lists a policy twice
        return
    message = (
        f"policies has shape {policies.shape}, which is read as (step, policy, factor): {second} of {first} "
        f"steps each. It could also be pymdp's (policy, step, factor): {first} of {second} each. If it is, "
        f"use Model.from_pymdp or np.swapaxes(policies, 0, 1). If not, pass epochs={first + 1}."
    )
    if first > 2 and first == math.prod(n_actions) ** second:
        raise InputError(message)
    as_pymdp_lists_them = not isinstance(given, np.ndarray) and isinstance(given[0], np.ndarray)
    if first > second or as_pymdp_lists_them:
        warnings.warn(message, stacklevel=4)
