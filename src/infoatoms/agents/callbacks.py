"""Which Stable-Baselines3 callbacks can follow a rollout that runs in one compiled call."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from typing import Any

from stable_baselines3.common import callbacks as stock

from infoatoms.agents.mlp import UnsupportedError

# These count steps and look at the weights, which a rollout leaves alone, but never at a transition.
# Replaying the count to them afterwards does exactly what the stock rollout does.
_COUNTING = (
    stock.CheckpointCallback,
    stock.EvalCallback,
    stock.EveryNTimesteps,
    stock.ProgressBarCallback,
    stock.StopTrainingOnRewardThreshold,
    stock.StopTrainingOnNoModelImprovement,
)


def sort_callbacks(callback: stock.BaseCallback) -> tuple[list[Any], list[Any]]:
    """The callbacks that count steps, and those for which one call a rollout will do."""
    counting, per_rollout = [], []
    for each in _members(callback):
        if _counts_steps(each):
            counting.append(each)
        elif _needs_no_steps(each):
            per_rollout.append(each)
        else:
            raise UnsupportedError(
                f"the callback {type(each).__name__} may need every step (if once a rollout will do, give it "
                "`needs_every_step = False`)"
            )
    return counting, per_rollout


def _members(callback: stock.BaseCallback) -> Iterator[stock.BaseCallback]:
    if type(callback) is stock.CallbackList:
        for member in callback.callbacks:
            yield from _members(member)
    else:
        yield callback


def _counts_steps(callback: Any) -> bool:
    children = [getattr(callback, name, None) for name in ("callback", "callback_on_new_best")]
    return type(callback) in _COUNTING and all(
        _counts_steps(each) or _needs_no_steps(each)
        for child in children
        if child
        for each in _members(child)
    )


def _needs_no_steps(callback: Any) -> bool:
    if hasattr(callback, "needs_every_step"):
        return not callback.needs_every_step
    if type(callback) is stock.ConvertCallback:
        return callback.callback is None
    return type(callback).on_step is stock.BaseCallback.on_step and _only_returns_true(callback._on_step)


def _only_returns_true(method: Any) -> bool:
    """A method that names nothing, and runs without its object, can neither see a step nor act on one."""
    if not inspect.ismethod(method) or not inspect.isfunction(function := method.__func__):
        return False
    code = function.__code__
    if code.co_names or code.co_freevars or code.co_nlocals != 1 or any(map(inspect.iscode, code.co_consts)):
        return False
    try:
        return function(None) is True
    except TypeError:
        return False
