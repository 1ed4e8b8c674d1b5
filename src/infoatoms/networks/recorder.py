"""Recording the named layers of any torch model."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from os import PathLike
from typing import Any

import torch
from numpy.typing import ArrayLike

from infoatoms.errors import InputError
from infoatoms.networks.activity import POOLS, STEP_CHOICES, Activity
from infoatoms.networks.batches import Slices, as_batches, as_episodes, expected_count, split_batch
from infoatoms.networks.capture import Capture
from infoatoms.networks.generation import Generated, Generation
from infoatoms.networks.layers import find_layers
from infoatoms.networks.order import in_data_order
from infoatoms.networks.rows import Rows
from infoatoms.networks.running import Runner, as_module, evaluating, is_recurrent_policy
from infoatoms.networks.taps import running_eagerly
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

    The model runs once per batch, in evaluation mode without gradients. Batches are moved to its device and
    precision. Its modes, hooks and gradients and torch's random state are left as they were.

    Parameters
    ----------
    model
        A `torch.nn.Module`, or a Stable-Baselines3 algorithm or policy. A policy takes observations as its
        `predict` does. TorchScript takes no hooks, and is refused.
    batches
        An iterable of batches, such as a `DataLoader`; or a dataset or all the data at once. A batch is `x`,
        `(x, y, ...)`, where a tuple `x` holds several arguments, or a mapping of keyword arguments whose
        `labels`, `label` or `target` is the target.
    layers
        Names from `model.named_modules()`, or globs, in which `*` stays within one part of a name and `**`
        does not. `"fc2:input"` is what enters a layer, `"attn:heads"` the length of each attention head's
        output before the output projection, and `"relu#2"` a module's second call. Of a tuple or mapping,
        the first tensor is taken. By default: blocks, activations and recurrent layers, without a critic's.
    episodes
        An id for each row, when consecutive rows are a time series. A loader must then keep its order.
    steps
        For layers that see sequences. `"all"` gives a row per step, with each sequence as an episode;
        `"mean"`, `"first"` and `"last"` give a row per sequence. `"auto"` is `"all"` if every layer and the
        targets have steps, and otherwise a recurrent layer's last step and the mean for any other. The
        backward half of a bidirectional layer has its last step at the sequence's start.
    pool
        `"mean"` or `"max"`: how a channel's positions become one number.
    unit_axis, sample_axis
        The axis of units, or of samples, by layer name. Give them where an error asks for them, or where you
        mean another axis than the one described in the notes.
    forward
        A function of one batch that calls the model, for other calling conventions or to generate.
    batch_size
        The samples in each batch that is cut from a dataset or from all the data. Data for torch's
        time-first layers is left whole.
    max_memory, spill_directory
        Beyond this many bytes, the arrays are mapped from unnamed temporary files in this folder. Name a
        folder on disk if your temporary one is held in memory.

    Returns
    -------
    Recording
        A `(samples, units)` array for each layer, in the order of the batches; 16-bit activations become
        `float32`. Targets are the label `target`, or `target_0`, `target_1` and so on up to 64 columns. A
        policy's greedy actions are the label `action`, numbered likewise.

    Raises
    ------
    InputError
        If a layer is unknown or does not run, or if the meaning of the data or of an axis is in doubt.

    Notes
    -----
    **Axes** are followed through torch's operations as the model runs, so transposed, flattened and sorted
    tensors are read correctly even where sizes coincide. This about doubles the time of a Python loop over a
    small recurrent cell.

    - Units are what the latest weights wrote or, before any, what the next ones read. Where no weights settle
      it, they are axis 1 of images and otherwise the last. A vector reshaped into an image has its channels.
    - Samples are the input's first axis, or its second if the model passes information along the first.
    - Steps are the one other axis. If that follows the units, or there are several, they are positions and
      are pooled. Labels with as many steps as samples are laid out as the inputs are.
    - NumPy, TorchScript functions and `vmap` hide their operations. Their result takes the axes of the latest
      tensor of its shape, unless axes other than positions share a size.

    **Batches** that could be read two ways are refused. A tuple of two like arrays may be `(x, y)` or two
    batches, so pass `[(x, y)]` or `[one, other]`.

    **Several calls** of one module stand side by side under its plain name. Found by a glob or by default,
    they are separate layers, `relu#1` and `relu#2`. The calls of a recurrent cell are steps.

    **Padding** is left out. It is read from packed sequences, an `attention_mask`, a `key_padding_mask` and,
    with a row per step, targets of -100. Without these, a step that every attention layer masks is padding.
    A mask applies only to the steps of its own input, so an encoder's leaves the decoder alone.

    **Token labels** under the key `labels` are paired with steps as the model's own loss pairs them. A step
    of a causal model gets the next step's label, unless the labels are shifted already. A step of a masked
    model, a token classifier or the decoder of an encoder-decoder gets its own. Without a loss, labels that
    copy `input_ids` are shifted if the attention is causal, and otherwise refused. Values under the key
    `target` are never shifted.

    **Generation** gives a row per new token: the layers at the position that chose it, starting with the
    prompt's last. Each sequence is an episode, up to and including its end token. The labels are `token`,
    `prompt`, which numbers the prompts across batches, and the prompt's target. Pad prompts on the left.

    - `generate` may be greedy or sample, with any cache, stopping criteria or `num_return_sequences`. Beam
      search, assisted decoding and `guidance_scale` are refused.
    - Of an encoder-decoder, only the decoder is recorded; globs skip the layers that read only the prompt.
    - A loop of your own must decode one batch and return the tokens. Each call adds one token, after the
      earlier ones or with the cache that the last call returned. Only padding after the end token of
      `model.generation_config` is left out.

    Examples
    --------
    >>> import torch
    >>> import infoatoms as ia
    >>> model = torch.nn.Sequential(torch.nn.Linear(3, 5), torch.nn.ReLU(), torch.nn.Linear(5, 2))
    >>> ia.record(model, torch.rand(100, 3), layers=["1", "2"])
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
    with running_eagerly(module), evaluating(module), ExitStack() as stack:
        capture = Capture(module, chosen, stack, pool, unit_axis or {}, sample_axis or {})
        generation = Generation(module, capture, stack)
        batches = as_episodes(batches, episodes) if by_episode else as_batches(batches, module, batch_size)
        rows = Rows(capture, steps, expected_count(batches), max_memory, spill_directory)
        stack.callback(rows.close)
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
