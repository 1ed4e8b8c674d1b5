"""Recording the named layers of any torch model."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing
from os import PathLike
from typing import Any

import torch
from numpy.typing import ArrayLike

from infoatoms.errors import InputError
from infoatoms.networks.activity import POOLS, STEP_CHOICES, Activity
from infoatoms.networks.batches import Slices, as_batches, as_episodes, split_batch
from infoatoms.networks.capture import Capture
from infoatoms.networks.generation import Generated, Generation
from infoatoms.networks.layers import find_layers
from infoatoms.networks.order import in_data_order
from infoatoms.networks.rows import Rows
from infoatoms.networks.running import Runner, as_module, evaluating, is_recurrent_policy
from infoatoms.networks.taps import hooks_honoured
from infoatoms.networks.token_labels import as_scored, is_labelled_tokens, takes_labels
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
    sample_axis: Mapping[str, int] | None = None,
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
        for any other. The backward half of a bidirectional layer has its last step at the sequence's start.
    pool
        `"mean"` or `"max"`: how a channel's positions become one number.
    unit_axis, sample_axis
        The axis of units, or of samples, by layer name. Both are followed through the model's operations;
        give them where that fails, which raises an error, or where you mean another axis.
    forward
        A function of one batch that calls the model, for other calling conventions. If it generates, as
        `lambda batch: model.generate(**batch, max_new_tokens=50)` does, each new token gets a row: the
        layers at the position that chose it. Each sequence is an episode that ends with its end token,
        and the labels are `token` and `prompt`, the prompt's number. Beam search is refused.
    max_memory, spill_directory
        Beyond this many bytes, the arrays are mapped from temporary files in this folder.

    Examples
    --------
    >>> model = torch.nn.Sequential(torch.nn.Linear(3, 5), torch.nn.ReLU(), torch.nn.Linear(5, 2))
    >>> record(model, torch.rand(100, 3), layers=["1", "2"])
    Recording(100 samples; 1: 5 units; 2: 2 units)
    """
    if steps not in STEP_CHOICES or pool not in POOLS or batch_size < 1:
        raise InputError(
            f"`steps` is one of {STEP_CHOICES}, `pool` one of {tuple(POOLS)} and `batch_size` positive, "
            f"not {steps!r}, {pool!r} and {batch_size}."
        )
    module = as_module(model)
    chosen, runner = find_layers(module, layers), Runner(module)
    by_episode = is_recurrent_policy(module) and forward is None
    if episodes is not None:
        batches = in_data_order(batches, "episodes")
    with hooks_honoured(module), evaluating(module), ExitStack() as stack:
        capture = Capture(module, chosen, stack, pool, unit_axis or {}, sample_axis or {})
        generation = Generation(module, capture, stack)
        rows = stack.enter_context(closing(Rows(capture, steps, max_memory, spill_directory)))
        batches = as_episodes(batches, episodes) if by_episode else as_batches(batches, module, batch_size)
        for batch in batches:
            activities, labels = _run(runner, capture, generation, batch, forward)
            if isinstance(activities, Generated):
                rows.add_generated(activities, labels["target"])
                continue
            if isinstance(batches, Slices) and capture.layout.is_time_first():
                raise InputError(
                    "The model passes information along axis 0 of its input, so the data cannot be cut into "
                    "batches there. Pass a list of whole batches, such as `[(x, y)]`."
                )
            for activity in activities.values() if by_episode else ():
                # The LSTM's steps are the other layers' rows.
                activity.values = activity.values.flatten(0, -2)
            rows.add(activities, labels)
        return rows.recording(episodes, {"model": type(module).__name__, "pool": pool})


def _run(
    runner: Runner, capture: Capture, generation: Generation, batch: Any, forward: Callable[[Any], Any] | None
) -> tuple[dict[str, Activity] | Generated, dict[str, Any]]:
    """One batch: what the layers did, and the labels."""
    is_observation = runner.is_policy and isinstance(batch, Mapping)
    inputs, targets = (batch, None) if is_observation else split_batch(batch)
    has_token_labels = is_labelled_tokens(batch)
    if forward is None and runner.is_policy:
        given = inputs
    elif forward is None and has_token_labels and takes_labels(runner.model, batch):
        given = runner.moved({**inputs, "labels": torch.as_tensor(targets).long()})
    else:
        given = runner.moved(inputs if forward is None else batch)
    generation.start(given)
    with capture.watching(given):
        output = (forward or runner)(given)
    if generated := generation.finish(output):
        return generated, {"target": None if has_token_labels else targets}
    activities = capture.take(output)
    if has_token_labels:
        targets = as_scored(runner.model, batch, capture.layout.ledger.loss_targets)
    return activities, {"target": targets, "action": output if runner.is_policy and forward is None else None}
