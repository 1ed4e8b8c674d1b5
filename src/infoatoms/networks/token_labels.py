"""The `labels` of Hugging Face's batches, which models read in their own ways.

A causal model scores each step against the next step's label, and an encoder-decoder makes its decoder's
input from them. So the model is given its labels, and its loss shows what it did with them.
"""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import nn

from infoatoms.errors import InputError
from infoatoms.networks.running import to_numpy

IGNORED_TARGET = -100  # how torch and Hugging Face mark a step that has no target
DECODER_INPUTS = {"decoder_input_ids", "decoder_inputs_embeds"}


def is_encoder_decoder(model: nn.Module) -> bool:
    return getattr(getattr(model, "config", None), "is_encoder_decoder", False) is True


def is_labelled_tokens(batch: Any) -> bool:
    labels = batch.get("labels") if isinstance(batch, Mapping) else None
    return isinstance(labels, torch.Tensor | np.ndarray) and labels.ndim == 2 and "int" in str(labels.dtype)


def takes_labels(model: nn.Module, batch: Mapping[str, Any]) -> bool:
    """Only a model that makes tokens or losses needs them; a classifier might reject labels of ours."""
    parameters = inspect.signature(model.forward).parameters
    parameter = parameters.get("labels")
    if parameter is not None and parameter.default is parameter.empty:
        return True
    if any(map(is_encoder_decoder, model.modules())) and not DECODER_INPUTS & batch.keys():
        return parameter is not None or any(one.kind is one.VAR_KEYWORD for one in parameters.values())
    if parameter is None:
        return False
    tokens = batch.get("input_ids", batch.get("inputs_embeds"))
    has_no_vocabulary = hasattr(model, "get_output_embeddings") and model.get_output_embeddings() is None  # type: ignore[operator]
    return getattr(tokens, "shape", ())[:2] == batch["labels"].shape and not has_no_vocabulary


def as_scored(model: nn.Module, batch: Mapping[str, Any], loss_targets: list[torch.Tensor]) -> np.ndarray:
    """Each step's target: its own label or, in a causal model, that of the next step."""
    labels = to_numpy(batch["labels"]).astype(np.int64)
    following = np.pad(labels[:, 1:], ((0, 0), (0, 1)), constant_values=IGNORED_TARGET)
    tokens = to_numpy(batch.get("input_ids", ()))
    is_copy = _are_tokens(labels, tokens)
    if not is_copy and _are_tokens(labels[:, :-1], tokens[..., 1:]):
        return labels  # shifted already
    scored = [to_numpy(target).ravel() for target in loss_targets]
    if any(np.array_equal(target, labels.ravel()) for target in scored):
        return labels
    is_shifted = any(np.array_equal(t, moved.ravel()) for t in scored for moved in (following, labels[:, 1:]))
    if not is_shifted and (not is_copy or any(map(is_encoder_decoder, model.modules()))):
        return labels
    if not is_shifted and not _is_causal(model):
        raise InputError(
            "The batch's `labels` are a copy of its `input_ids`, as for a model that predicts the "
            "next token, but this model computed no loss that shows so. Put each step's own target "
            "under the key `target`."
        )
    mask = to_numpy(batch.get("attention_mask", ()))
    if mask.shape == labels.shape:
        following[:, :-1][mask[:, 1:] == 0] = IGNORED_TARGET
    return following


def _are_tokens(labels: np.ndarray, tokens: np.ndarray) -> bool:
    """A masked model's labels are not: most of its labelled tokens are hidden in the input."""
    is_given = labels != IGNORED_TARGET
    return labels.shape == tokens.shape and bool(is_given.any() and (labels == tokens)[is_given].all())


def _is_causal(model: nn.Module) -> bool:
    return any(getattr(module, "is_causal", False) is True for module in model.modules())
