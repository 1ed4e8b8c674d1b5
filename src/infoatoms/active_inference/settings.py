"""The hyperparameters of belief updating."""

import math
from dataclasses import dataclass, fields
from numbers import Real

from infoatoms.errors import InputError

# A time constant or reset below 1/4 raises the floored messages to a power that a float cannot hold.
_LOWEST = {
    "action_precision": 0.0,
    "precision_rate": 1e-6,
    "learning_rate": 0.0,
    "time_constant": 0.25,
    "belief_reset": 0.25,
    "pruning_window": 1e-6,
}


@dataclass(frozen=True)
class Settings:
    """Hyperparameters, with the defaults of SPM12's `spm_MDP_VB_X`, whose names are in brackets.

    Attributes:
        action_precision: How sharply the likeliest action is preferred (`alpha`).
        precision_rate: The prior rate, or inverse, of the precision of policies (`beta`).
        learning_rate: What one observation adds to likelihood and transition counts (`eta`).
        time_constant: The inverse of message passing's step size (`tau`).
        belief_reset: How far beliefs are flattened before each observation; 1 leaves them alone (`erp`).
        pruning_window: A policy is dropped once it is this many nats behind the best (`zeta`).
            `math.inf` keeps every policy that is still possible.
    """

    action_precision: float = 512.0
    precision_rate: float = 1.0
    learning_rate: float = 1.0
    time_constant: float = 4.0
    belief_reset: float = 4.0
    pruning_window: float = 3.0

    def __post_init__(self) -> None:
        for name in (field.name for field in fields(self)):
            given = getattr(self, name)
            value = given.item() if getattr(given, "size", None) == 1 else given  # as read from a file
            allowed = isinstance(value, Real) and float(value) >= _LOWEST[name]
            if not allowed or (value == math.inf and name != "pruning_window"):
                raise InputError(
                    f"{name} is {given!r}; expected a finite number of at least {_LOWEST[name]:g}."
                )
            object.__setattr__(self, name, float(value))
