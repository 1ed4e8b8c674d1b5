"""Recording the named layers of any torch model."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing
from os import PathLike
from typing import Any

from numpy.typing import ArrayLike

from infoatoms.errors import InputError
from infoatoms.networks.capture import POOLS, STEP_CHOICES, Capture
from infoatoms.networks.layers import find_layers
from infoatoms.networks.rows import Rows
from infoatoms.networks.running import (
    Runner,
    as_batches,
    as_episodes,
    as_module,
    evaluating,
    is_recurrent_policy,
    refuse_shuffling,
    split_batch,
)
from infoatoms.networks.taps import hooks_honoured
from infoatoms.recordings import Recording


def record(
    model: Any,
    batches: Any,
    layers: str | Iterable[str] | None = None,
    *,
    episodes: ArrayLike | None = None,
    steps: str = "auto",
    pool: str = "mean",
    unit_axis: Mapping[str, int] | None = None,
    forward: Callable[[Any], Any] | None = None,
    batch_size: int = 256,
    max_memory: int = 2**30,
    spill_directory: str | PathLike[str] | None = None,
) -> Recording:
    """Run a model on batches and keep what its layers did, as `(samples, units)` arrays.

    The model runs in evaluation mode without gradients, on its own device. Its modes, hooks and gradients
    and torch's random state are left as they were.

    Parameters
    ----------
    model
        A `torch.nn.Module`, or a Stable-Baselines3 algorithm or policy.
    batches
        An iterable of `x`, `(x, y)` or mappings of keyword arguments; or all the data in one of those
        forms, or a dataset, to be cut into batches of `batch_size`. Targets become the label `target`,
        and a policy's greedy actions the label `action` (`action_0`, `action_1`, ... if there are several).
    layers
        Names from `model.named_modules()`, or globs. `"fc2:input"` is what enters a layer, `"attn:heads"`
        the length of each attention head's output, and `"relu#2"` a module's second call; under its plain
        name, a module's calls stand side by side. By default: blocks, activations and recurrent layers.
    episodes
        An id for each row, when consecutive rows are a time series.
    steps
        For layers that see sequences. `"all"` gives a row per step, with each sequence as an episode;
        `"mean"`, `"first"` and `"last"` give a row per sequence. Padding is left out. `"auto"` is `"all"`
        if every layer and the targets have steps, and otherwise a recurrent layer's last step and the mean
        for any other.
    pool
        `"mean"` or `"max"`: how a channel's positions become one number.
    unit_axis
        The axis of units by layer name, where the one inferred is not the one you mean.
    forward
        A function of one batch that calls the model, for other calling conventions.
    max_memory, spill_directory
        Beyond this many bytes, the arrays are mapped from temporary files in this folder.

    Examples
    --------
    >>> import torch
    >>> model = torch.nn.Sequential(torch.nn.Linear(3, 5), torch.nn.ReLU(), torch.nn.Linear(5, 2))
    >>> record(model, torch.rand(100, 3), layers=["1", "2"])
    Recording(100 samples; 1: 5 units; 2: 2 units)
    """
    if steps not in STEP_CHOICES or pool not in POOLS or batch_size < 1:
        raise InputError(
            f"`steps` is one of {STEP_CHOICES}, `pool` one of {tuple(POOLS)} and `batch_size` positive, "
            f"not {steps!r}, {pool!r} and {batch_size}."
        )
    if episodes is not None:
        refuse_shuffling(batches, "episodes")
    module = as_module(model)
    chosen, runner = find_layers(module, layers), Runner(module)
    by_episode = is_recurrent_policy(module) and forward is None
    with hooks_honoured(module), evaluating(module), ExitStack() as stack:
        capture = Capture(module, chosen, stack, pool, unit_axis or {})
        rows = stack.enter_context(closing(Rows(capture, steps, max_memory, spill_directory)))
        for batch in (
            as_episodes(batches, episodes) if by_episode else as_batches(batches, module, batch_size)
        ):
            is_observation = runner.is_policy and isinstance(batch, Mapping)
            inputs, targets = (batch, None) if is_observation else split_batch(batch)
            capture.layout.start_pass(inputs)
            output = runner(inputs) if forward is None else forward(runner.moved(batch))
            activities = capture.take()
            for activity in activities.values() if by_episode else ():
                # The LSTM's steps are the other layers' rows.
                activity.values = activity.values.flatten(0, -2)
            actions = output if runner.is_policy and forward is None else None
            rows.add(activities, {"target": targets, "action": actions})
        return rows.recording(episodes, {"model": type(module).__name__, "pool": pool})
