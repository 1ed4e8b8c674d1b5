"""The hyperparameters of belief updating."""

import math
import sys
from dataclasses import dataclass
from numbers import Real
from typing import Literal

from infoatoms.errors import InputError

# A time constant or reset below 1/4 raises the floored messages to a power that a float cannot hold.
_LOWEST = {
    "action_precision": 0.0,
    "precision_rate": 1e-6,
    "learning_rate": 0.0,
    "time_constant": 0.25,
    "belief_reset": 0.25,
    "pruning_window": 1e-6,
    "forgetting_rate": 0.0,
    "curiosity": 0.0,
}
_HIGHEST = {"action_precision": math.inf, "pruning_window": math.inf, "forgetting_rate": 1.0}
NUMBERS = tuple(_LOWEST)


@dataclass(frozen=True)
class Settings:
    """Hyperparameters, with the defaults of SPM12's `spm_MDP_VB_X`, whose names are in brackets.

    A moving horizon does not use `time_constant`, `belief_reset` or `pruning_window`.

    Attributes
    ----------
    action_precision
        How sharply the likeliest action is preferred (`alpha`). `math.inf` always takes it, or the first of
        any that tie.
    precision_rate
        The prior rate, or inverse, of the precision of policies (`beta`).
    learning_rate
        What one observation adds to likelihood, transition and policy counts (`eta`). As in SPM, it does not
        apply to initial counts.
    time_constant
        The inverse of message passing's step size (`tau`), at least 0.25. It is fastest at 1, 2, 4, 8 or 16.
    belief_reset
        How far beliefs are flattened before each observation (`erp`), at least 0.25. At 1 they are kept.
    pruning_window
        A policy is dropped once it is this many nats behind the best (`zeta`). `math.inf` keeps every policy
        that is still possible.
    forgetting_rate
        Before each update, counts lose this share of what they have gained since the start. They therefore
        remember about 1 / `forgetting_rate` updates.
    curiosity
        The weight of novelty, which is what a policy would teach about the counts.
    choice
        Whether `action_precision` sharpens the posterior mass of each "action", or that of each "policy",
        whose next action is then taken.

    Examples
    --------
    >>> Settings(action_precision=16).action_precision
    16.0
    """

    action_precision: float = 512.0
    precision_rate: float = 1.0
    learning_rate: float = 1.0
    time_constant: float = 4.0
    belief_reset: float = 4.0
    pruning_window: float = 3.0
    forgetting_rate: float = 0.0
    curiosity: float = 1.0
    choice: Literal["action", "policy"] = "action"

    def __post_init__(self) -> None:
        for name, lowest in _LOWEST.items():
            given, highest = getattr(self, name), _HIGHEST.get(name, sys.float_info.max)
            value = given.item() if getattr(given, "size", None) == 1 else given  # as read from a file
            if not (isinstance(value, float | Real) and lowest <= float(value) <= highest):
                finite = f"a finite number of at least {lowest:g}"
                expected = f"a number from {lowest:g} to {highest:g}" if name in _HIGHEST else finite
                raise InputError(f"{name} is {given!r}; expected {expected}.")
            object.__setattr__(self, name, float(value))
        if self.choice not in ("action", "policy"):
            raise InputError(f"choice is {self.choice!r}; expected 'action' or 'policy'.")
